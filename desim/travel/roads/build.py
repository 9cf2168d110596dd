"""From streets to what is searched: those that connect, and each vehicle's arcs."""

import numpy as np
from scipy.sparse import coo_array
from scipy.sparse.csgraph import connected_components

from ...errors import InputError
from .hierarchy import ARC, Hierarchy, customise
from .lines import starts
from .search import FAN
from .streets import Streets, best_of_each


def connected_nodes(nodes: int, streets: Streets) -> tuple[np.ndarray, np.ndarray]:
    """The largest set of nodes between which every vehicle can go, and all that any may pass."""
    tail, head = streets.both_ways()
    parts = []
    together = np.zeros(nodes, np.int64)
    for usable in np.isfinite(streets.seconds).reshape(-1, len(tail)):
        links = coo_array((np.ones(usable.sum()), (tail[usable], head[usable])), (nodes, nodes))
        parts.append(connected_components(links, connection="strong")[1])
        together = np.unique(together * nodes + parts[-1], return_inverse=True)[1]
    shared = together == np.bincount(together).argmax()
    if shared.sum() < 2:
        raise InputError(
            "it has no two nodes between which every type of courier can go and come back. "
            "Give two-way streets an edge each way, and check `vehicle` and `road_speeds`."
        )
    return shared, np.any([part == part[shared.argmax()] for part in parts], axis=0)


def stopping_places(streets: Streets, shared: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Which streets, and which of the `shared` junctions, every vehicle can stop at."""
    is_open = np.isfinite(streets.seconds).any(axis=1)
    # A network of nothing but motorways has to be served from them.
    for usable in (is_open & streets.allow_stops, is_open):
        served = shared & np.all([ends_of(streets, own, len(shared)) for own in usable], axis=0)
        if served.sum() >= 2:
            break
    return usable.all(axis=0) & served[streets.tail] & served[streets.head], served


def ends_of(streets: Streets, chosen: np.ndarray, nodes: int) -> np.ndarray:
    """Which nodes are an end of one of the chosen streets."""
    ends = np.zeros(nodes, bool)
    ends[streets.tail[chosen]] = ends[streets.head[chosen]] = True
    return ends


def least_per_metre(costs: np.ndarray, streets: Streets, junctions: np.ndarray) -> float:
    """The least that any way costs for a metre as the crow flies."""
    direct = np.abs(junctions[streets.tail] - junctions[streets.head])
    # Part of a winding street can be quite straight.
    span = np.where(streets.allow_stops, streets.shapes.totals(streets.shapes.steps()), direct)
    apart = span > 0
    return float((costs.min(axis=(0, 1))[apart] / span[apart]).min()) if apart.any() else 0.0


def fans_and_arcs(hierarchy: Hierarchy, streets: Streets) -> tuple[np.ndarray, np.ndarray]:
    """All vehicles' arcs in one array, and where each node's are."""
    nodes, (tail, head) = len(hierarchy.parent), streets.both_ways()
    parts = []
    for seconds, metres in zip(streets.seconds, streets.metres, strict=True):
        seconds, metres = np.where(tail != head, seconds.ravel(), np.inf), metres.ravel()
        best = best_of_each(tail * nodes + head, seconds, metres)
        roads = np.zeros(len(best), ARC)
        roads["seconds"], roads["metres"] = seconds[best], metres[best]
        roads["node"], roads["road"] = head[best], best
        parts += customise(hierarchy, tail[best], roads)
    first = starts(np.concatenate([counts for _, counts in parts]))
    fans = np.zeros((len(streets.seconds), 3, nodes), FAN)
    fans["first"], fans["end"] = first[:-1].reshape(fans.shape), first[1:].reshape(fans.shape)
    return fans, np.concatenate([arcs for arcs, _ in parts], dtype=ARC)
