"""Quickest ways on a contraction hierarchy, remembered in bounded caches.

Dispatchers ask about one place against many. So the cache is rows of a travel matrix, each to or
from one anchor, with a cell for each junction that is filled when asked for, from the cells of its
ancestors. A small network's whole matrix fits. On a large one the oldest row makes way, and a row
is true only up to its `reach` in seconds, so that a short leg does not search the whole city.

One end of a street is an ancestor of the other, so a spot between them costs little more than a
junction does. Costs are whole multiples of `GRAIN`, so no answer depends on what is cached.
"""

import math
from typing import Any, NamedTuple

import numpy as np

from ...compiled import inline, inner, kernel
from ...model import Record, record
from ...references import by_reference
from .hierarchy import DOWN, ROADS, UP, improve
from .spots import Hop, Spots, direct_hop, gates

NODE = record(x="f8", y="f8", parent="i8", below="i8")
FAN = record(first="u4", end="u4")  # a node's arcs of one sort
# The row to (UP) or from (DOWN) an anchor. Its cells are filled for the junctions within `radius`
# seconds of `centre`, as the crow flies.
HEADING = record(anchor="i4", centre="i4", ticket="i8", reach="f8", radius="f8")
# A cost, and what it belongs to: a row's ticket, a leg's key, or a node on a trail.
CELL = record(seconds="f8", metres="f8", owner="i8")

_ROW_BYTES = 256 * 2**20
_FEWEST_ROWS, _MOST_ROWS = 16, 64
_SMALL_NETWORK = 20_000
_WHOLE_ROW_SHARE = 0.4  # of the way across the network
# The outermost nodes in these directions are landmarks.
_BEARINGS = ((1, 0), (1, 1), (0, 1), (-1, 1), (-1, 0), (-1, -1), (0, -1), (1, -1))
_MOST_LEGS = 1_000_003
_SPOT_SLOTS = 8191  # Each junction has a slot for its headings, and all spots share these.
_QUESTIONS, _TICKETS = -1, -2  # counted at the end of `asked_at`
# One kind of integer, so that each function is compiled once.
as_int: Any = np.int64

Cost = tuple[float, float]  # seconds and metres


@by_reference
class Search(NamedTuple):
    pace: float  # no way takes fewer seconds for a metre as the crow flies
    whole_rows_from: float  # seconds of reach
    spots: Spots
    nodes: np.ndarray
    fans: np.ndarray  # by courier type, sort of arc and node
    arcs: np.ndarray
    landmarks: np.ndarray  # by type and node: seconds to each landmark, then minus those from it
    asked_at: np.ndarray  # by slot
    headings: np.ndarray  # by type, way and slot
    rows: np.ndarray
    legs: np.ndarray  # a hash table of single answers, which outlive their rows


def new_search(
    pace: float, spots: Spots, nodes: np.ndarray, fans: np.ndarray, arcs: np.ndarray, served: Any
) -> Search:
    types, count = len(fans), len(nodes)
    rows, room = 2 * types * count, _ROW_BYTES // (count * CELL.itemsize)
    if rows > room:  # Few rows are used again, and fresh memory is slow.
        rows = min(max(room, _FEWEST_ROWS), _MOST_ROWS * types)
    width = math.hypot(np.ptp(nodes["x"]), np.ptp(nodes["y"]))
    search = Search(
        pace=pace,
        whole_rows_from=_WHOLE_ROW_SHARE * width * pace if count > _SMALL_NETWORK else 0.0,
        spots=spots,
        nodes=nodes,
        fans=fans,
        arcs=arcs,
        landmarks=np.zeros((types, count, 2 * len(_BEARINGS))),
        asked_at=np.zeros(count + _SPOT_SLOTS + 2, np.int64),
        headings=np.zeros((types, 2, count + _SPOT_SLOTS), HEADING),
        rows=np.zeros((rows, count), CELL),
        legs=np.zeros(_MOST_LEGS, CELL),
    )
    x, y = nodes["x"][served], nodes["y"][served]
    outermost = [served[np.argmax(east * x + north * y)] for east, north in _BEARINGS]
    _measure_landmarks(search, np.array(outermost))
    return search


@kernel
def _measure_landmarks(search: Search, landmarks: np.ndarray) -> None:
    for vehicle in range(len(search.fans)):
        for column in range(2 * len(landmarks)):
            way, landmark = column // len(landmarks), landmarks[column % len(landmarks)]
            _begin_row(search, vehicle, way, landmark, np.inf)
            heading = _heading(search, vehicle, way, landmark)
            for node in range(len(search.nodes) - 1, -1, -1):
                seconds = _cell(search, vehicle, way, heading, node).seconds
                search.landmarks[vehicle, node, column] = seconds if way == UP else -seconds


@inline
def least_seconds(search: Search, vehicle: int, origin: int, target: int) -> float:
    """A lower bound, by the triangle inequality with each landmark."""
    landmarks, least = search.landmarks[vehicle], 0.0
    if max(origin, target) < search.spots.first:
        for column in range(np.uint64(2 * len(_BEARINGS))):
            least = max(least, landmarks[origin, column] - landmarks[target, column])
        return least
    for leaving, sign in ((True, 1.0), (False, -1.0)):
        starts = gates(search.spots, vehicle, origin, leaving)
        ends = gates(search.spots, vehicle, target, leaving)
        for bearing in range(len(_BEARINGS)):
            column = bearing + (0 if leaving else len(_BEARINGS))
            start = _landmark_seconds(landmarks, starts, column, sign)
            least = max(least, sign * (start - _landmark_seconds(landmarks, ends, column, sign)))
    return least


@inline
def _landmark_seconds(landmarks: np.ndarray, hops: Any, column: int, sign: float) -> float:
    one, other = hops
    return min(
        one.seconds + sign * landmarks[np.uint64(one.node), np.uint64(column)],
        other.seconds + sign * landmarks[np.uint64(other.node), np.uint64(column)],
    )


@inner
def quickest(search: Search, vehicle: int, origin: int, target: int) -> Cost:
    if origin == target:
        return 0.0, 0.0
    start, end, asked_at = _slot(search, origin), _slot(search, target), search.asked_at
    # The end that came up more lately is the likelier to come up again.
    way = DOWN if asked_at[start] > asked_at[end] else UP
    asked_at[start] = asked_at[end] = asked_at[_QUESTIONS] = asked_at[_QUESTIONS] + 1

    anchor, other = (target, origin) if way == UP else (origin, target)
    heading = _heading(search, vehicle, way, anchor)
    if other < search.spots.first and heading.ticket and heading.anchor == anchor:
        cell = search.rows[heading.ticket % len(search.rows), other]
        if cell.owner == heading.ticket and cell.seconds <= heading.reach:
            return cell.seconds, cell.metres
    known, key = known_leg(search, vehicle, origin, target), leg_key(origin, target)
    if known.owner != key:
        if not _is_held(search, vehicle, way, anchor) and _is_held(search, vehicle, 1 - way, other):
            way, anchor, other = 1 - way, other, anchor
        store(known, _true_cost(search, vehicle, way, anchor, other), key)
    return known.seconds, known.metres


@inline
def leg_key(origin: int, target: int) -> int:
    return origin << 31 | target


@inline
def known_leg(search: Search, vehicle: int, origin: int, target: int) -> Record:
    """Where the leg is kept. No two types have the same cell, so the key need not tell the type."""
    return search.legs[(leg_key(origin, target) + vehicle) % len(search.legs)]


@inline
def store(cell: Record, cost: Cost, owner: int) -> None:
    cell.seconds, cell.metres, cell.owner = cost[0], cost[1], owner


@inline
def _slot(search: Search, node: int) -> int:
    return node if node < search.spots.first else search.spots.first + node % _SPOT_SLOTS


@inline
def _heading(search: Search, vehicle: int, way: int, anchor: int) -> Record:
    return search.headings[vehicle, way, _slot(search, anchor)]


@inline
def _is_held(search: Search, vehicle: int, way: int, anchor: int) -> bool:
    heading, newest = _heading(search, vehicle, way, anchor), search.asked_at[_TICKETS]
    return heading.anchor == anchor and heading.ticket > max(0, newest - len(search.rows))


@inline
def _as_the_crow_flies(search: Search, one: int, other: int) -> float:
    start, end = search.nodes[one], search.nodes[other]
    return math.sqrt((end.x - start.x) ** 2 + (end.y - start.y) ** 2) * search.pace


@inline
def open_leg(search: Search, vehicle: int, origin: int, target: int) -> Cost:
    """Hold a row to the target that reaches the origin, and give the leg's cost."""
    return _true_cost(search, vehicle, as_int(UP), target, origin)


@inner
def _true_cost(search: Search, vehicle: int, way: int, anchor: int, node: int) -> Cost:
    """The node's cost by the row to (UP) or from (DOWN) the anchor, widened until it is true."""
    heading, spots = _heading(search, vehicle, way, anchor), search.spots
    one, other = gates(spots, vehicle, anchor, True)[0], gates(spots, vehicle, node, True)[0]
    about = _as_the_crow_flies(search, one.node, other.node)
    reach = 0.0
    if not (_is_held(search, vehicle, way, anchor) and about <= heading.reach):
        reach = 3 * about + 1
    while True:
        if reach:
            _begin_row(search, vehicle, way, anchor, reach)
        cost = _cost(search, vehicle, way, anchor, node)
        if cost[0] <= heading.reach:
            return cost
        reach = min(2 * cost[0], 4 * heading.reach)


@inner
def _begin_row(search: Search, vehicle: int, way: int, anchor: int, reach: float) -> None:
    own = _heading(search, vehicle, way, anchor)
    one, other = gates(search.spots, vehicle, anchor, way == DOWN)
    search.asked_at[_TICKETS] += 1
    own.anchor, own.centre, own.ticket = anchor, one.node, search.asked_at[_TICKETS]
    own.reach = reach if reach < search.whole_rows_from else np.inf
    own.radius = own.reach + _as_the_crow_flies(search, one.node, other.node)
    row, node = search.rows[own.ticket % len(search.rows)], min(one.node, other.node)
    top = _clear_ancestors(search, row, own.ticket, node)
    for gate in (one, other):
        improve(row[gate.node], gate, Hop(0, 0, 0.0, 0.0))
    while node >= 0:
        fan, cell = search.fans[vehicle, 1 - way, node], row[node]
        if cell.seconds < own.reach:
            for index in range(fan.first, fan.end):
                arc = search.arcs[index]
                improve(row[arc.node], arc, cell)
        node = search.nodes[node].parent
    _fill_down(search, row, search.fans[vehicle, way], own, top)


@inner
def _cost(search: Search, vehicle: int, way: int, anchor: int, node: int) -> Cost:
    """Of the best way between any node and the anchor of a row that is held."""
    if node == anchor:
        return 0.0, 0.0
    origin, target = (node, anchor) if way == UP else (anchor, node)
    direct = direct_hop(search.spots, vehicle, origin, target)
    best, heading = (direct.seconds, direct.metres), _heading(search, vehicle, way, anchor)
    for gate in gates(search.spots, vehicle, node, way == UP):
        if gate.seconds < math.inf:
            cell = _cell(search, vehicle, way, heading, gate.node)
            cost = gate.seconds + cell.seconds, gate.metres + cell.metres
            best = cost if cost < best else best
    return best


@inline
def _cell(search: Search, vehicle: int, way: int, heading: Record, node: int) -> Record:
    row = search.rows[heading.ticket % len(search.rows)]
    top = _clear_ancestors(search, row, heading.ticket, node)
    _fill_down(search, row, search.fans[vehicle, way], heading, top)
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
def _fill_down(search: Search, row: Any, fans: np.ndarray, heading: Record, node: int) -> None:
    centre, radius = as_int(heading.centre), heading.radius
    while node >= 0:
        cell = row[node]
        if _as_the_crow_flies(search, centre, node) <= radius:
            for index in range(fans[node].first, fans[node].end):
                arc = search.arcs[index]
                improve(cell, arc, row[arc.node])
        node = search.nodes[node].below


@inner
def next_hop(search: Search, vehicle: int, node: int, target: int) -> Hop:
    """The first of the hops from this node that start a best way, on a leg that is open."""
    spots, up = search.spots, as_int(UP)
    left = _cost(search, vehicle, up, target, node)
    if node >= spots.first:
        direct = direct_hop(spots, vehicle, node, target)
        one, other = gates(spots, vehicle, node, True)
        if (direct.seconds, direct.metres) == left:
            return direct
        return one if _by_way_of(search, vehicle, one, target) == left else other
    for gate in gates(spots, vehicle, target, False):
        if gate.node == node and (gate.seconds, gate.metres) == left:
            return Hop(target, gate.road, gate.seconds, gate.metres)
    fan = search.fans[vehicle, ROADS, node]
    index = as_int(fan.first)
    while True:
        arc, index = search.arcs[index], index + 1
        hop = Hop(as_int(arc.node), as_int(arc.road), arc.seconds, arc.metres)
        if index == fan.end or _by_way_of(search, vehicle, hop, target) == left:
            return hop


@inline
def _by_way_of(search: Search, vehicle: int, hop: Hop, target: int) -> Cost:
    seconds, metres = _cost(search, vehicle, as_int(UP), target, hop.node)
    return hop.seconds + seconds, hop.metres + metres
