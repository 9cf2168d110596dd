"""A street network as a `Ground`: loading it, snapping places to it, and its ways for maps."""

from collections.abc import Sequence
from functools import cached_property
from os import PathLike
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from ...errors import InputError
from ...geography import Projection
from .build import connected_nodes, fans_and_arcs, road_seconds, to_grain, vehicle_arcs
from .frame import choose_frame
from .hierarchy import contract, rank_nodes
from .lines import Lines, starts
from .readers import read_file, read_graph
from .search import GRAIN, NODE, Search, measure, new_search, trace
from .speeds import Vehicle
from .survey import Survey
from .tables import Roads, make_tables

__all__ = ["Network", "Paths", "Vehicle", "load_network"]

_ARCS_AT_A_TIME = 2**20


class Paths(NamedTuple):
    """Leg `i` passes the nodes from `start[i]` up to, but without, `start[i + 1]`."""

    start: np.ndarray
    nodes: np.ndarray


def load_network(
    source: Any, *, projection: Projection | None, types: Sequence[Vehicle], snap_limit: float
) -> "Network":
    """The network in a GraphML or OpenStreetMap file, or in a NetworkX graph."""
    is_file = isinstance(source, str | PathLike)
    try:
        survey = read_file(Path(source)) if is_file else read_graph(source)
        return Network(survey, projection, types, snap_limit)
    except InputError as error:
        raise InputError(f"The network {source if is_file else 'graph'}: {error}") from None


class Network:
    """Junctions at `x` and `y` in the run's metres, and the quickest ways between them."""

    def __init__(
        self,
        survey: Survey,
        projection: Projection | None,
        types: Sequence[Vehicle],
        snap_limit: float,
    ) -> None:
        roads, (x, y) = survey.roads(), survey.places()
        self.frame = choose_frame(survey.stated_crs(), x, y, roads, projection)
        self.projection = self.frame.projection
        self.snap_limit = snap_limit
        shapes = survey.shapes(roads, x, y)
        shapes = Lines(shapes.start, *self.frame.to_metres(shapes.x, shapes.y))
        x, y = self.frame.to_metres(x, y)
        if not np.isfinite(x.sum() + y.sum() + shapes.x.sum() + shapes.y.sum()):
            raise InputError("some of it lies far across the globe. Check the nodes' x and y.")
        stated, drawn = roads["metres"], shapes.totals(shapes.steps())
        roads["metres"] = to_grain(np.where(np.isnan(stated), drawn, stated))

        # From here on each road counts twice: forwards, and in the second half backwards.
        tail = np.concatenate([roads["tail"], roads["head"]])
        head = np.concatenate([roads["head"], roads["tail"]])
        seconds = np.array([road_seconds(roads, list(survey.kinds), each) for each in types])
        served, kept = connected_nodes(len(x), tail, head, np.isfinite(seconds))
        seconds[:, ~(kept[tail] & kept[head])] = np.inf
        used = np.isfinite(seconds).any(axis=0)
        metres = np.tile(roads["metres"], 2)
        direct = np.hypot(x[tail] - x[head], y[tail] - y[head])[used]
        self._least_stretch = _least_ratio(metres[used], direct)
        # A hair less, so that rounding never hides a node that is just within a row's reach.
        self._pace = _least_ratio(seconds.min(axis=0)[used], direct) * (1 - 1e-9)

        number = np.cumsum(kept) - 1
        ranked = rank_nodes(x[kept], y[kept], number[tail[used]], number[head[used]])
        order = np.flatnonzero(kept)[ranked]
        number[order] = np.arange(len(order))
        tail, head = number[tail], number[head]
        hierarchy = contract(len(order), tail[used], head[used])
        vehicles = [vehicle_arcs(tail, head, times, metres) for times in seconds]
        self._fans, self._arcs = fans_and_arcs(hierarchy, vehicles)

        self.x, self.y, self._parent = x[order], y[order], hierarchy.parent
        # The nodes that places snap to, from west to east.
        self.served = number[served][np.lexsort((y[served], x[served]))]
        self._junctions = (self.x + 1j * self.y)[self.served]
        self._corners = np.array([(end(x[served]), end(y[served])) for end in (np.min, np.max)])
        self.nodes_left_out = int((~kept).sum())
        self._shapes = shapes
        self._drawn = _one_of_each_street(tail, head, shapes, used)

    def __getstate__(self) -> dict[str, Any]:
        return {key: value for key, value in vars(self).items() if key not in ("_search", "_tree")}

    def tables(self, couriers: int) -> Roads:
        return make_tables(self._least_stretch, self._search, couriers)

    def locate(self, x: np.ndarray, y: np.ndarray, what: str) -> tuple[np.ndarray, ...]:
        """The nearest junctions, for places up to `snap_limit` outside the network's extent.

        Generators and dispatchers may well pick a spot in a park or a river. The rows of a table
        are held to the limit itself when the scenario is loaded.
        """
        places = np.column_stack([x, y])
        low, high = self._corners[0] - self.snap_limit, self._corners[1] + self.snap_limit
        outside = ~np.all((low <= places) & (places <= high), axis=1)
        if outside.any():
            first = places[outside.argmax()]
            raise InputError(
                f"{what}: {outside.sum():,} of {len(places):,} lie more than "
                f"{self.snap_limit:,.0f} m (travel.snap_limit) outside the network, the first at "
                f"x = {first[0]:.0f}, y = {first[1]:.0f}. Keep them on it: {self.extent()}."
            )
        nodes = self.nearest(x, y)[1]
        return self.x[nodes], self.y[nodes], nodes

    def nearest(self, x: np.ndarray, y: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """The metres from each place to the nearest junction that is served, and that junction."""
        # Generated places are junctions already, and importing the tree outlasts many a run.
        places = x + 1j * np.asarray(y)
        found = np.searchsorted(self._junctions, places).clip(max=len(self.served) - 1)
        gaps, off = np.zeros(len(places)), self._junctions[found] != places
        if off.any():
            gaps[off], found[off] = self._tree.query(np.column_stack([x, y])[off])
        return gaps, self.served[found]

    def extent(self, in_degrees: bool = False) -> str:
        x, y = self._corners.T
        if self.projection and in_degrees:
            x, y = self.projection.to_degrees(x, y)
            return (
                f"it spans latitudes {y[0]:.3f} to {y[1]:.3f}, longitudes {x[0]:.3f} to {x[1]:.3f}"
            )
        return f"it spans x = {x[0]:.0f} to {x[1]:.0f}, y = {y[0]:.0f} to {y[1]:.0f}"

    def legs(self, origins: Any, targets: Any, types: Any = 0) -> tuple[np.ndarray, np.ndarray]:
        """The seconds and metres of the quickest ways between nodes, for these courier types."""
        legs = self._as_legs(origins, targets, types)
        costs = np.empty((len(legs), 2))
        measure(self._search, legs, costs)
        return costs[:, 0], costs[:, 1]

    def paths(self, origins: Any, targets: Any, types: Any = 0) -> Paths:
        """The nodes that couriers pass on these legs, both ends included."""
        legs = self._as_legs(origins, targets, types)
        start, arcs = self._trace(legs)
        nodes = np.insert(arcs["node"].astype(np.int64), start[:-1], legs[:, 1])
        return Paths(start + np.arange(len(start)), nodes)

    def driven(self, legs: np.ndarray) -> tuple[Lines, np.ndarray]:
        """The lines, bends included, of a run's legs given as rows of type, origin and target.

        Also gives the seconds to each point from the one before it.
        """
        start, arcs = self._trace(legs)
        backwards, road = np.divmod(arcs["road"], len(self._shapes.start) - 1)
        roads = self._shapes.take(road, backwards > 0)
        points, steps = np.diff(roads.start), roads.steps() + GRAIN
        steps[roads.start[:-1]] = 0.0
        seconds = steps * np.repeat(arcs["seconds"] / roads.totals(steps), points)
        # Each road's first point repeats the last of the road before.
        onward, start = steps > 0, starts(points - 1)[start]
        x, y, seconds = (
            np.insert(values[onward], start[:-1], first)
            for values, first in [
                (roads.x, self.x[legs[:, 1]]),
                (roads.y, self.y[legs[:, 1]]),
                (seconds, 0.0),
            ]
        )
        return Lines(start + np.arange(len(start)), x, y), seconds

    def streets(self) -> Lines:
        """Every street once, with its bends."""
        return self._shapes.take(self._drawn)

    @cached_property
    def _search(self) -> Search:
        """Runs share the caches, as nothing depends on what they hold."""
        nodes = np.zeros(len(self.x) + 1, NODE)
        nodes["x"][:-1], nodes["y"][:-1], nodes["parent"][:-1] = self.x, self.y, self._parent
        return new_search(self._pace, nodes, self._fans, self._arcs, self.served)

    @cached_property
    def _tree(self) -> Any:
        from scipy.spatial import KDTree

        return KDTree(np.column_stack([self.x, self.y])[self.served])

    def _as_legs(self, origins: Any, targets: Any, types: Any) -> np.ndarray:
        legs = np.column_stack(np.broadcast_arrays(types, origins, targets)).astype(np.int64)
        known_type = (legs[:, 0] >= 0) & (legs[:, 0] < len(self._fans))
        if not (known_type.all() and np.isin(legs[:, 1:], self.served).all()):
            raise InputError("Legs need the network's courier types, and nodes from `locate`.")
        return legs

    def _trace(self, legs: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """The arcs driven, and where each leg's begin."""
        counts = np.zeros(len(legs), np.int64)
        driven = np.empty(len(self.x) + _ARCS_AT_A_TIME, np.int64)
        batches, done = [self._arcs[:0]], 0
        while done < len(legs):
            traced = trace(self._search, legs[done:], counts[done:], driven)
            batches.append(self._arcs[driven[: counts[done:].sum()]])
            done += traced
        return starts(counts), np.concatenate(batches)


def _least_ratio(costs: np.ndarray, direct: np.ndarray) -> float:
    apart = direct > 0
    return float((costs[apart] / direct[apart]).min()) if apart.any() else 0.0


def _one_of_each_street(
    tail: np.ndarray, head: np.ndarray, shapes: Lines, used: np.ndarray
) -> np.ndarray:
    """The roads in use, without the second edge by which a directed graph states a two-way one."""
    roads = np.flatnonzero(used.reshape(2, -1).any(axis=0))
    ends = np.minimum(tail, head)[roads] * (head.max() + 1) + np.maximum(tail, head)[roads]
    course = shapes.totals(np.round(shapes.x * 1e4) + 3 * np.round(shapes.y * 1e4))[roads]
    return roads[np.unique(ends + 1j * course, return_index=True)[1]]
