"""A customisable contraction hierarchy (Dibbelt, Strasser and Wagner, 2016).

Nodes are ranked by cutting the map in two again and again, the nodes on a cut ranking above those
beside it. Shortcuts are then added so that some quickest way between any two nodes first only
climbs in rank and then only descends. All that a node can climb to lies on its one line of
ancestors, so a search needs no queue. The ranks and shortcuts serve every vehicle; only their
costs differ.
"""

from typing import NamedTuple

import numpy as np

from ...compiled import inline, kernel
from ...errors import InputError
from ...model import Record, record
from .lines import starts

# The arcs of a node: those that climb from it, those that descend to it, and its own roads.
UP, DOWN, ROADS = range(3)
ARC = record(seconds="f8", metres="f8", node="u4", road="i4")

# In this order, or Numba takes an arc for a subtype of it, and warns.
_COST = record(metres="f8", seconds="f8")
_DIRECTIONS = 8
_LARGE_GRID = 5000  # nodes
_MAX_SHORTCUTS = 60_000_000
_MAX_TRIANGLES = 2e10


class Hierarchy(NamedTuple):
    """For nodes numbered by rank: each one's parent, and its higher neighbours in order."""

    parent: np.ndarray
    first: np.ndarray
    higher: np.ndarray


def rank_nodes(
    x: np.ndarray, y: np.ndarray, tail: np.ndarray, head: np.ndarray, seconds: np.ndarray
) -> np.ndarray:
    """The nodes from least to most important. `seconds` are by vehicle, way and street."""
    regular = len(x) >= _LARGE_GRID and _is_regular(x[head] - x[tail], y[head] - y[tail], seconds)
    directions = 2 if regular else _DIRECTIONS
    angles = np.arange(directions) * np.pi / directions
    # Whole-number directions keep the order the same on every processor.
    sweeps = [
        np.argsort(x * round(100 * np.cos(angle)) + y * round(100 * np.sin(angle)), kind="stable")
        for angle in angles
    ]
    return _dissect(np.array(sweeps), *_neighbours(len(x), tail, head))


def _is_regular(east: np.ndarray, north: np.ndarray, seconds: np.ndarray) -> bool:
    """Whether it is a grid with one speed, whose ways tie.

    Cuts along its streets are longer than slanting ones, but leave a tenth of the shortcuts needed.
    """
    with np.errstate(all="ignore"):
        paces = seconds[0].min(axis=0) / np.hypot(east, north)
    usual = np.isclose(paces, np.median(paces), rtol=1e-6) & (east * north == 0)
    return bool(usual.mean() > 0.95)


def contract(nodes: int, tail: np.ndarray, head: np.ndarray) -> Hierarchy:
    neighbours = _neighbours(nodes, tail, head)
    parent, counts = np.full(nodes, -1), np.zeros(nodes, np.int64)
    fits = _fill_in(*neighbours, parent, counts, np.empty(0, np.uint32))
    if not fits or np.square(counts, dtype=float).sum() / 2 > _MAX_TRIANGLES:
        raise InputError(
            "too many of its edges join far-apart nodes for it to be searched as a map. "
            "Check the nodes' x and y, or cut it down to the area you serve."
        )
    first = starts(counts)
    higher = np.empty(first[-1], np.uint32)
    _fill_in(*neighbours, parent, first.copy(), higher)
    return Hierarchy(parent, first, higher)


def customise(
    hierarchy: Hierarchy, tail: np.ndarray, roads: np.ndarray
) -> list[tuple[np.ndarray, np.ndarray]]:
    """For UP, DOWN and ROADS, the arcs that one vehicle needs and how many each node has.

    `roads` are the vehicle's arcs, in the order of their `tail`.
    """
    nodes = len(hierarchy.parent)
    costs = np.full((len(hierarchy.higher), 2, 2), np.inf).view(_COST)[..., 0]
    needless = np.zeros(costs.shape, bool)
    _price(hierarchy, tail, roads, costs, needless)
    fans = []
    for way in (UP, DOWN):
        kept = np.flatnonzero(~needless[:, way] & np.isfinite(costs["seconds"][:, way]))
        arcs = np.zeros(len(kept), ARC)
        arcs[["metres", "seconds"]] = costs[kept, way]
        arcs["node"] = hierarchy.higher[kept]
        fans.append((arcs, np.diff(np.searchsorted(kept, hierarchy.first))))
    return [*fans, (roads, np.bincount(tail, minlength=nodes))]


@inline
def improve(best: Record, one: Record, other: Record) -> bool:
    """Lower `best` to the sum of two costs if that is quicker, or as quick and no longer."""
    seconds = one.seconds + other.seconds
    if seconds > best.seconds:
        return False
    metres = one.metres + other.metres
    if seconds == best.seconds and metres > best.metres:
        return False
    best.seconds, best.metres = seconds, metres
    return True


def _neighbours(nodes: int, tail: np.ndarray, head: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    pairs = np.sort(np.concatenate([tail * nodes + head, head * nodes + tail]))
    pairs = pairs[np.diff(pairs, prepend=-1) > 0]
    return starts(np.bincount(pairs // nodes, minlength=nodes)), pairs % nodes


@kernel
def _dissect(sweeps: np.ndarray, first: np.ndarray, neighbours: np.ndarray) -> np.ndarray:
    """Cut each cell where fewest nodes part it evenly. `sweeps` sort the nodes by direction."""
    nodes = sweeps.shape[1]
    place = np.empty(nodes, np.int64)  # in the sweep at hand; -1 once on a cut
    reach = np.empty(sweeps.shape, np.int64)  # of a place: its farthest neighbour's place
    closing = np.empty(nodes, np.int64)
    side = np.empty(nodes, np.int64)
    spare = np.empty(nodes, np.int64)
    cell_end = np.empty(nodes + 1, np.int64)  # at its first place; negative if on a cut
    low, cell_end[0] = 0, nodes
    while low < nodes:
        high = abs(cell_end[low])
        if cell_end[low] < 0 or high - low <= 2:
            low = high
            continue
        best, best_sweep, best_cut = np.inf, 0, 0
        margin = (high - low) // 4
        for sweep in range(len(sweeps)):
            for at in range(low, high):
                place[sweeps[sweep, at]], closing[at] = at, 0
            crossing = 0
            for at in range(low, high - 1):
                node, farthest = sweeps[sweep, at], at
                for index in range(first[node], first[node + 1]):
                    farthest = max(farthest, place[neighbours[index]])
                reach[sweep, at] = farthest
                closing[farthest] += 1
                crossing += 1 - closing[at]
                before, after = at + 1 - low, high - at - 1
                score = (crossing + 0.1) / ((before - crossing + 0.1) * after)
                if score < best and min(before, after) >= margin:
                    best, best_sweep, best_cut = score, sweep, at + 1
        middle, end = low, high
        for at in range(low, high):
            node = sweeps[best_sweep, at]
            if at >= best_cut:
                side[node] = 1
            elif reach[best_sweep, at] < best_cut:
                side[node], middle = 0, middle + 1
            else:
                side[node], place[node], end = 2, -1, end - 1
        for sweep in range(len(sweeps)):
            filled = low
            for part in range(3):
                for at in range(low, high):
                    if side[sweeps[sweep, at]] == part:
                        spare[filled] = sweeps[sweep, at]
                        filled += 1
            for at in range(low, high):
                sweeps[sweep, at] = spare[at]
        if end < high:
            cell_end[end] = -high
        cell_end[low] = middle
        cell_end[middle] = end
    return sweeps[0]


@kernel
def _fill_in(
    first: np.ndarray,
    neighbours: np.ndarray,
    parent: np.ndarray,
    cursor: np.ndarray,
    higher: np.ndarray,
) -> bool:
    """Advance each node's `cursor` by its higher neighbours, listing them if there is room."""
    joined_to = np.empty(len(parent), np.int64)
    total = 0
    for node in range(len(parent)):
        joined_to[node] = node
        for index in range(first[node], first[node + 1]):
            lower = neighbours[index]
            while lower < node and joined_to[lower] != node:
                joined_to[lower] = node
                if len(higher):
                    higher[cursor[lower]] = node
                cursor[lower] += 1
                total += 1
                if parent[lower] < 0:
                    parent[lower] = node
                lower = parent[lower]
        if total > _MAX_SHORTCUTS:
            return False
    return True


@kernel
def _price(
    hierarchy: Hierarchy,
    tail: np.ndarray,
    roads: np.ndarray,
    costs: np.ndarray,
    needless: np.ndarray,
) -> None:
    """Give each shortcut its cost, and mark those that a way over a higher node can replace."""
    _, first, higher = hierarchy
    for index in range(len(roads)):
        road, start = roads[index], tail[index]
        stop = np.int64(road.node)
        arc = first[min(start, stop)]
        while higher[arc] != max(start, stop):
            arc += 1
        cost = costs[arc, UP if start < stop else DOWN]
        cost.seconds, cost.metres = road.seconds, road.metres

    for low in range(len(first) - 1):
        _join_ends(hierarchy, costs, low)
    needed = np.empty(len(first), np.uint64)
    for low in range(len(first) - 2, -1, -1):
        _replace_arcs(hierarchy, costs, needless, needed, low)


# A node's higher neighbours are all joined, so any two of its arcs are sides of a triangle: one
# to a middle node, one to a top node, and the arc across. Unsigned indexes are quicker.
_ONE = np.uint64(1)


@inline
def _join_ends(hierarchy: Hierarchy, costs: np.ndarray, low: int) -> None:
    """Lower the cost between the node's higher neighbours to that of the way through it."""
    _, first, higher = hierarchy
    end = np.uint64(first[low + 1])
    for to_middle in range(np.uint64(first[low]), end):
        across = np.uint64(first[higher[to_middle]])
        up, down = costs[to_middle, UP], costs[to_middle, DOWN]
        for to_top in range(to_middle + _ONE, end):
            while higher[across] != higher[to_top]:
                across += _ONE
            improve(costs[across, UP], down, costs[to_top, UP])
            improve(costs[across, DOWN], costs[to_top, DOWN], up)
            across += _ONE


@inline
def _replace_arcs(
    hierarchy: Hierarchy, costs: np.ndarray, needless: np.ndarray, needed: np.ndarray, low: int
) -> None:
    """Try ways that begin with another of the node's arcs. A needless one begins no better way."""
    _, first, higher = hierarchy
    start, end, count = np.uint64(first[low]), np.uint64(first[low + 1]), 0
    for to_middle in range(start, end):
        if needless[to_middle, UP] and needless[to_middle, DOWN]:
            continue
        needed[count], count = to_middle, count + 1
        across = np.uint64(first[higher[to_middle]])
        up, down = costs[to_middle, UP], costs[to_middle, DOWN]
        for to_top in range(to_middle + _ONE, end):
            while higher[across] != higher[to_top]:
                across += _ONE
            if improve(costs[to_top, UP], up, costs[across, UP]):
                needless[to_top, UP] = True
            if improve(costs[to_top, DOWN], costs[across, DOWN], down):
                needless[to_top, DOWN] = True
            across += _ONE
    above = 0
    for to_middle in range(start, end):
        above += above < count and needed[above] == to_middle
        across, last = np.uint64(first[higher[to_middle]]) - _ONE, to_middle
        up, down = costs[to_middle, UP], costs[to_middle, DOWN]
        for index in range(np.uint64(above), np.uint64(count)):
            to_top = needed[index]
            across, last = across + (to_top - last), to_top
            while higher[across] != higher[to_top]:
                across += _ONE
            if improve(up, costs[to_top, UP], costs[across, DOWN]):
                needless[to_middle, UP] = True
            if improve(down, costs[across, UP], costs[to_top, DOWN]):
                needless[to_middle, DOWN] = True
