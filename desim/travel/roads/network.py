"""A street network as a `Ground`: loading it, snapping places to it, and its ways for maps."""

from collections.abc import Sequence
from functools import cached_property
from os import PathLike
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from ...errors import InputError
from ...geography import Projection
from ..ground import Tables
from .build import connected_nodes, ends_of, fans_and_arcs, least_per_metre, stopping_places
from .frame import choose_frame
from .hierarchy import ARC, contract, rank_nodes
from .layout import Layout
from .lines import Lines, starts
from .readers import read_file, read_graph
from .search import NODE, Search, new_search
from .streets import join_roads
from .survey import Survey
from .tables import make_tables, measure, trace
from .vehicles import Vehicle

__all__ = ["Network", "Paths", "Vehicle", "load_network"]

_ARCS_AT_A_TIME = 2**20


class Paths(NamedTuple):
    """Leg `i` passes the nodes from `start[i]` up to, but without, `start[i + 1]`."""

    start: np.ndarray
    nodes: np.ndarray


def load_network(
    source: Any,
    *,
    projection: Projection | None,
    types: Sequence[Vehicle],
    snap_limit: float,
    nodes_only: bool = False,
) -> "Network":
    """The network in a GraphML or OpenStreetMap file, or in a NetworkX graph.

    With `nodes_only`, couriers stop nowhere between its nodes.
    """
    is_file = isinstance(source, str | PathLike)
    try:
        survey = read_file(Path(source)) if is_file else read_graph(source)
        return Network(survey, projection, types, snap_limit, nodes_only)
    except InputError as error:
        raise InputError(f"The network {source if is_file else 'graph'}: {error}") from None


class Network:
    """Junctions at `x` and `y` in the run's metres, and the quickest ways between any nodes."""

    def __init__(
        self,
        survey: Survey,
        projection: Projection | None,
        types: Sequence[Vehicle],
        snap_limit: float,
        nodes_only: bool,
    ) -> None:
        roads, (x, y) = survey.roads(), survey.places()
        self.frame = choose_frame(survey.stated_crs(), x, y, roads, projection)
        self.projection = self.frame.projection
        self.snap_limit = snap_limit
        self._top_speeds = np.array([vehicle.speed for vehicle in types])
        shapes = survey.shapes(roads, x, y)
        shapes = Lines(shapes.start, *self.frame.to_metres(shapes.x, shapes.y))
        x, y = self.frame.to_metres(x, y)
        if not np.isfinite(x.sum() + y.sum() + shapes.x.sum() + shapes.y.sum()):
            raise InputError("some of it lies far across the globe. Check the nodes' x and y.")
        streets = join_roads(roads, shapes, list(survey.signs), types)
        del roads, shapes

        shared, kept = connected_nodes(len(x), streets)
        allow_stops, served = stopping_places(streets, shared)
        is_open = np.isfinite(streets.seconds).any(axis=(0, 1))
        self.nodes_left_out = int((ends_of(streets, is_open, len(x)) & ~kept).sum())
        used = np.flatnonzero(is_open & kept[streets.tail] & kept[streets.head])
        streets = streets._replace(allow_stops=allow_stops & (not nodes_only)).take(used)

        number = np.cumsum(kept) - 1
        ranked = rank_nodes(
            x[kept], y[kept], number[streets.tail], number[streets.head], streets.seconds
        )
        order = np.flatnonzero(kept)[ranked]
        number[order] = np.arange(len(order))
        streets = streets._replace(tail=number[streets.tail], head=number[streets.head])
        hierarchy = contract(len(order), streets.tail, streets.head)
        self._fans, self._arcs = fans_and_arcs(hierarchy, streets)

        self.x, self.y, self._parent = x[order], y[order], hierarchy.parent
        junctions = self.x + 1j * self.y
        self._least_stretch = least_per_metre(streets.metres, streets, junctions)
        # A hair less, so that rounding never hides a node that is just within a row's reach.
        self._pace = least_per_metre(streets.seconds, streets, junctions) * (1 - 1e-9)
        self._layout = Layout(junctions, streets, number[served])
        self.served = self._layout.served
        kerbs = streets.shapes.take(np.flatnonzero(streets.allow_stops))
        x, y = np.append(x[served], kerbs.x), np.append(y[served], kerbs.y)
        self._corners = np.array([(x.min(), y.min()), (x.max(), y.max())])

    def __getstate__(self) -> dict[str, Any]:
        return {key: value for key, value in vars(self).items() if key != "_search"}

    def tables(self, couriers: int) -> Tables:
        return make_tables(self._least_stretch, self._search, couriers)

    def locate(self, x: np.ndarray, y: np.ndarray, what: str) -> tuple[np.ndarray, ...]:
        """The nearest stopping places, for places up to `snap_limit` outside the network's extent.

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
        nodes = self._layout.nearest(x + 1j * np.asarray(y))
        points = self._layout.points_of(nodes)
        return points.real.copy(), points.imag.copy(), nodes

    def drag(self, types: np.ndarray, speeds: np.ndarray) -> np.ndarray:
        """Roads are timed once for each type. A slower courier is slower on all of them alike."""
        return self._top_speeds[types] / speeds - 1

    def gaps(self, x: np.ndarray, y: np.ndarray) -> np.ndarray:
        """The metres from each place to where it would be served."""
        points = x + 1j * np.asarray(y)
        return np.abs(self._layout.points_of(self._layout.nearest(points)) - points)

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
        return self._layout.draw(legs[:, 1], *self._trace(legs))

    def streets(self) -> Lines:
        """Every street once, with its bends."""
        return self._layout.shapes

    @cached_property
    def _search(self) -> Search:
        """Runs share the caches, as nothing depends on what they hold."""
        nodes = np.zeros(len(self.x), NODE)
        nodes["x"], nodes["y"], nodes["parent"] = self.x, self.y, self._parent
        spots = self._layout.spots
        return new_search(self._pace, spots, nodes, self._fans, self._arcs, self.served)

    def _as_legs(self, origins: Any, targets: Any, types: Any) -> np.ndarray:
        legs = np.column_stack(np.broadcast_arrays(types, origins, targets)).astype(np.int64)
        known_type = (legs[:, 0] >= 0) & (legs[:, 0] < len(self._fans))
        if not (known_type.all() and self._layout.can_stop_at(legs[:, 1:]).all()):
            raise InputError("Legs need the network's courier types, and nodes from `locate`.")
        return legs

    def _trace(self, legs: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """The arcs driven, and where each leg's begin."""
        counts = np.zeros(len(legs), np.int64)
        driven = np.empty(len(self.x) + _ARCS_AT_A_TIME, ARC)
        batches, done = [self._arcs[:0]], 0
        while done < len(legs):
            traced = trace(self._search, legs[done:], counts[done:], driven)
            batches.append(driven[: counts[done:].sum()].copy())
            done += traced
        return starts(counts), np.concatenate(batches)
