"""From a survey to what is searched: the connected streets, priced for each vehicle."""

from collections.abc import Sequence

import numpy as np
from scipy.sparse import coo_array
from scipy.sparse.csgraph import connected_components

from ...errors import InputError, suggestion
from .hierarchy import ARC, Hierarchy, customise
from .lines import starts
from .search import FAN, GRAIN
from .speeds import MOTOR_ROADS, OTHER_WAYS, Vehicle, main_kind

# Beyond this, sums of a few roads would no longer be exact.
_LONGEST_ROAD = 2.0**20


def road_seconds(roads: np.ndarray, kinds: Sequence[str], vehicle: Vehicle) -> np.ndarray:
    """The vehicle's time on each road, then on each road backwards; infinite where it may not."""
    known = {*MOTOR_ROADS, *OTHER_WAYS, *kinds} - {""}
    for highway in vehicle.road_speeds:
        if highway not in known and main_kind(highway) not in known:
            raise InputError(
                f"road_speeds names '{highway}', which is no kind of road in it. "
                + suggestion(highway, known)
            )
    chosen = np.array([vehicle.speed_on(kind) for kind in kinds])[roads["kind"]]
    is_chosen = ~np.isnan(chosen)
    speed = np.where(is_chosen, chosen, roads["speed"])
    timed = ~is_chosen & ~np.isnan(roads["seconds"])
    with np.errstate(divide="ignore", invalid="ignore"):
        seconds = np.where(timed, roads["seconds"], roads["metres"] / speed)
    # Even a road of no length takes a grain of time, so that no best way runs in circles.
    seconds = np.maximum(to_grain(np.maximum(seconds, roads["metres"] / vehicle.speed)), GRAIN)
    seconds[np.isnan(seconds) | (roads["by_request"] & ~is_chosen)] = np.inf
    if max(seconds[np.isfinite(seconds)].max(initial=0), roads["metres"].max()) > _LONGEST_ROAD:
        raise InputError(
            "an edge is over 1,000 km long or takes over 12 days. Check that length is in metres, "
            "travel_time in seconds, and the couriers' speeds. To close a road, remove its edge."
        )
    backwards = np.where(roads["two_way"] | vehicle.ignores_one_way, seconds, np.inf)
    return np.concatenate([seconds, backwards])


def to_grain(values: np.ndarray) -> np.ndarray:
    return np.round(values / GRAIN) * GRAIN


def connected_nodes(
    nodes: int, tail: np.ndarray, head: np.ndarray, is_open: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """The largest set of nodes between which every vehicle can go, and all that any may pass.

    `is_open` has a row for each vehicle.
    """
    parts = []
    together = np.zeros(nodes, np.int64)
    for usable in is_open:
        links = coo_array((np.ones(usable.sum()), (tail[usable], head[usable])), (nodes, nodes))
        parts.append(connected_components(links, connection="strong")[1])
        together = np.unique(together * nodes + parts[-1], return_inverse=True)[1]
    served = together == np.bincount(together).argmax()
    if served.sum() < 2:
        raise InputError(
            "it has no two nodes between which every type of courier can go and come back. "
            "Give two-way streets an edge each way, and check road_speeds."
        )
    return served, np.any([part == part[served.argmax()] for part in parts], axis=0)


def vehicle_arcs(
    tail: np.ndarray, head: np.ndarray, seconds: np.ndarray, metres: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """The tails and arcs of the best open road between each two nodes, in order."""
    usable = np.flatnonzero(np.isfinite(seconds) & (tail != head))
    pair = (tail * (head.max() + 1) + head)[usable]
    order = np.lexsort((metres[usable], seconds[usable], pair))
    best = usable[order[np.diff(pair[order], prepend=-1) > 0]]
    arcs = np.zeros(len(best), ARC)
    arcs["seconds"], arcs["metres"] = seconds[best], metres[best]
    arcs["node"], arcs["road"] = head[best], best
    return tail[best], arcs


def fans_and_arcs(
    hierarchy: Hierarchy, vehicles: Sequence[tuple[np.ndarray, np.ndarray]]
) -> tuple[np.ndarray, np.ndarray]:
    """All vehicles' arcs in one array, and where each node's are."""
    nodes = len(hierarchy.parent)
    parts = [part for tail, arcs in vehicles for part in customise(hierarchy, tail, arcs)]
    first = starts(np.concatenate([counts for _, counts in parts]))
    fans = np.zeros((len(vehicles), 3, nodes + 1), FAN)
    fans["first"][..., :nodes] = first[:-1].reshape(-1, 3, nodes)
    fans["end"][..., :nodes] = first[1:].reshape(-1, 3, nodes)
    return fans, np.concatenate([arcs for arcs, _ in parts], dtype=ARC)
