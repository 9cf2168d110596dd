"""Quickest ways on a contraction hierarchy, remembered in bounded caches.

Dispatchers ask about one place against many. So the cache is rows of a travel matrix, each to or
from one anchor node, whose cells are filled when asked for, from the cells of their ancestors. A
small network's whole matrix fits. On a large one the oldest row makes way, and a row is true only
up to its `reach` in seconds, so that a short leg does not search the whole city.

Costs are whole multiples of `GRAIN`, so sums are exact in any order, and no answer depends on
what happens to be cached.
"""

import math
from typing import Any, NamedTuple

import numpy as np

from ...compiled import inline, inner, kernel
from ...model import Record, record
from .hierarchy import DOWN, ROADS, UP, improve

GRAIN = 2.0**-30

NODE = record(x="f8", y="f8", parent="i8", asked_at="i8", below="i8")
# A node's arcs of one sort, and the ticket of the row whose cells are filled over such arcs:
# the row to the node for UP, and from it for DOWN.
FAN = record(first="u4", end="u4", ticket="i8", reach="f8")
# A cost, and what it belongs to: a row's ticket, a leg's key, or a node on a trail.
CELL = record(seconds="f8", metres="f8", owner="i8")

_ROW_BYTES = 256 * 2**20
_FEWEST_ROWS, _MOST_ROWS = 16, 64
_SMALL_NETWORK = 20_000
_WHOLE_ROW_SHARE = 0.4  # of the way across the network
# The outermost nodes in these directions are landmarks.
_BEARINGS = ((1, 0), (1, 1), (0, 1), (-1, 1), (-1, 0), (-1, -1), (0, -1), (1, -1))
_MOST_LEGS = 1_000_003
# The spare node and fan past the last hold the counts of questions and of tickets.
_COUNTER = -1
# One kind of integer, so that each function is compiled once.
as_int: Any = np.int64


class Search(NamedTuple):
    pace: float  # no road takes fewer seconds for a metre as the crow flies
    whole_rows_from: float  # seconds of reach
    nodes: np.ndarray
    fans: np.ndarray  # by courier type, sort of arc and node
    arcs: np.ndarray
    landmarks: np.ndarray  # by type and node: seconds to each landmark, then minus those from it
    rows: np.ndarray
    legs: np.ndarray  # a hash table of single answers, which outlive their rows


def new_search(
    pace: float, nodes: np.ndarray, fans: np.ndarray, arcs: np.ndarray, served: np.ndarray
) -> Search:
    types, count = len(fans), len(nodes)
    rows, room = 2 * types * count, _ROW_BYTES // (count * CELL.itemsize)
    if rows > room:  # Few rows are used again, and fresh memory is slow.
        rows = min(max(room, _FEWEST_ROWS), _MOST_ROWS * types)
    width = math.hypot(np.ptp(nodes["x"][:-1]), np.ptp(nodes["y"][:-1]))
    whole_rows_from = _WHOLE_ROW_SHARE * width * pace if count > _SMALL_NETWORK else 0.0
    legs = np.zeros(min(types * count**2, _MOST_LEGS), CELL)
    cells = np.zeros((rows, count), CELL)
    landmarks = np.zeros((types, count, 2 * len(_BEARINGS)))
    search = Search(pace, whole_rows_from, nodes, fans.copy(), arcs, landmarks, cells, legs)
    x, y = nodes["x"][served], nodes["y"][served]
    outermost = [served[np.argmax(east * x + north * y)] for east, north in _BEARINGS]
    _measure_landmarks(search, np.array(outermost))
    return search


@kernel
def _measure_landmarks(search: Search, landmarks: np.ndarray) -> None:
    for vehicle in range(len(search.fans)):
        for column in range(2 * len(landmarks)):
            way, landmark = column // len(landmarks), landmarks[column % len(landmarks)]
            search.fans[vehicle, way, landmark].reach = np.inf
            _begin_row(search, vehicle, way, landmark)
            for node in range(len(search.nodes) - 2, -1, -1):
                seconds = _cell(search, vehicle, way, landmark, node).seconds
                search.landmarks[vehicle, node, column] = seconds if way == UP else -seconds


@inline
def least_seconds(search: Search, vehicle: int, origin: int, target: int) -> float:
    """A lower bound, by the triangle inequality with each landmark."""
    start, end = search.landmarks[vehicle, origin], search.landmarks[vehicle, target]
    least = 0.0
    for column in range(np.uint64(2 * len(_BEARINGS))):
        least = max(least, start[column] - end[column])
    return least


@kernel
def measure(search: Search, legs: np.ndarray, costs: np.ndarray) -> None:
    """Fill in the seconds and metres of legs given as rows of type, origin and target."""
    for leg in range(len(legs)):
        costs[leg, 0], costs[leg, 1] = quickest(search, legs[leg, 0], legs[leg, 1], legs[leg, 2])


@kernel
def trace(search: Search, legs: np.ndarray, counts: np.ndarray, driven: np.ndarray) -> int:
    """List the arcs driven on as many legs as surely fit in `driven`; return how many legs."""
    filled = 0
    for leg in range(len(legs)):
        if filled + len(search.nodes) > len(driven):
            return leg
        vehicle, node, target = legs[leg, 0], legs[leg, 1], legs[leg, 2]
        open_leg(search, vehicle, node, target)
        while node != target:
            driven[filled] = next_arc(search, vehicle, node, target)
            node = as_int(search.arcs[driven[filled]].node)
            filled += 1
            counts[leg] += 1
    return len(legs)


@inner
def quickest(search: Search, vehicle: int, origin: int, target: int) -> tuple[float, float]:
    if origin == target:
        return 0.0, 0.0
    start, end, counter = search.nodes[origin], search.nodes[target], search.nodes[_COUNTER]
    # The end that came up more lately is the likelier to come up again.
    way = DOWN if start.asked_at > end.asked_at else UP
    counter.asked_at += 1
    start.asked_at = end.asked_at = counter.asked_at

    anchor, other = (target, origin) if way == UP else (origin, target)
    fan = search.fans[vehicle, way, anchor]
    cell = search.rows[fan.ticket % len(search.rows), other]
    if fan.ticket and cell.owner == fan.ticket and cell.seconds <= fan.reach:
        return cell.seconds, cell.metres
    key = leg_key(search, vehicle, origin, target)
    known = search.legs[key % len(search.legs)]
    if known.owner != key:
        opposite = search.fans[vehicle, 1 - way, other]
        if not _is_held(search, fan) and _is_held(search, opposite):
            way, anchor, other = 1 - way, other, anchor
        cell = _true_cell(search, vehicle, way, anchor, other)
        store(known, cell, key)
    return known.seconds, known.metres


@inline
def leg_key(search: Search, vehicle: int, origin: int, target: int) -> int:
    return (vehicle * len(search.nodes) + origin) * len(search.nodes) + target


@inline
def store(cell: Record, cost: Record, owner: int) -> None:
    cell.seconds, cell.metres, cell.owner = cost.seconds, cost.metres, owner


@inline
def _is_held(search: Search, fan: Record) -> bool:
    return fan.ticket > max(0, search.fans[0, UP, _COUNTER].ticket - len(search.rows))


@inline
def _as_the_crow_flies(search: Search, one: int, other: int) -> float:
    start, end = search.nodes[one], search.nodes[other]
    return math.sqrt((end.x - start.x) ** 2 + (end.y - start.y) ** 2) * search.pace


@inline
def open_leg(search: Search, vehicle: int, origin: int, target: int) -> Record:
    """Hold a row to the target that reaches the origin, and give the origin's cell."""
    return _true_cell(search, vehicle, as_int(UP), target, origin)


@inner
def _true_cell(search: Search, vehicle: int, way: int, anchor: int, node: int) -> Record:
    """The node's cell in the row to (UP) or from (DOWN) the anchor, widened until it is true."""
    fan, least = search.fans[vehicle, way, anchor], _as_the_crow_flies(search, anchor, node)
    reach = 0.0 if _is_held(search, fan) and least <= fan.reach else 3 * least + 1
    while True:
        if reach:
            fan.reach = reach if reach < search.whole_rows_from else np.inf
            _begin_row(search, vehicle, way, anchor)
        cell = _cell(search, vehicle, way, anchor, node)
        if cell.seconds <= fan.reach:
            return cell
        reach = min(2 * cell.seconds, 4 * fan.reach)


@inline
def _begin_row(search: Search, vehicle: int, way: int, anchor: int) -> None:
    own, counter = search.fans[vehicle, way, anchor], search.fans[0, UP, _COUNTER]
    counter.ticket += 1
    own.ticket = counter.ticket
    row = search.rows[own.ticket % len(search.rows)]
    top = _clear_ancestors(search, row, own.ticket, anchor)
    row[anchor].seconds = row[anchor].metres = 0.0
    node = anchor
    while node >= 0:
        fan, cell = search.fans[vehicle, 1 - way, node], row[node]
        if cell.seconds < own.reach:
            for index in range(fan.first, fan.end):
                arc = search.arcs[index]
                improve(row[arc.node], arc, cell)
        node = search.nodes[node].parent
    _fill_down(search, row, search.fans[vehicle, way], anchor, top)


@inner
def _cell(search: Search, vehicle: int, way: int, anchor: int, node: int) -> Record:
    fans = search.fans[vehicle, way]
    ticket = fans[anchor].ticket
    row = search.rows[ticket % len(search.rows)]
    _fill_down(search, row, fans, anchor, _clear_ancestors(search, row, ticket, node))
    return row[node]


@inline
def _clear_ancestors(search: Search, row: np.ndarray, ticket: int, node: int) -> int:
    """Claim the unfilled cells from `node` up, linked by `below`; return the highest, or -1."""
    top = -1
    while node >= 0 and row[node].owner != ticket:
        row[node].seconds, row[node].metres, row[node].owner = np.inf, np.inf, ticket
        search.nodes[node].below = top
        top, node = node, search.nodes[node].parent
    return top


@inline
def _fill_down(search: Search, row: np.ndarray, fans: np.ndarray, anchor: int, node: int) -> None:
    while node >= 0:
        cell = row[node]
        if _as_the_crow_flies(search, anchor, node) <= fans[anchor].reach:
            for index in range(fans[node].first, fans[node].end):
                arc = search.arcs[index]
                improve(cell, arc, row[arc.node])
        node = search.nodes[node].below


@inner
def next_arc(search: Search, vehicle: int, node: int, target: int) -> int:
    """The first of the node's roads that starts a best way, on a leg that is open."""
    here, fan = _cell(search, vehicle, as_int(UP), target, node), search.fans[vehicle, ROADS, node]
    for index in range(as_int(fan.first), fan.end - 1):
        arc = search.arcs[index]
        rest = _cell(search, vehicle, as_int(UP), target, as_int(arc.node))
        if arc.seconds + rest.seconds == here.seconds and arc.metres + rest.metres == here.metres:
            return index
    return fan.end - 1
