"""Quickest ways on a contraction hierarchy, remembered in bounded caches.

Dispatchers ask about one place against many. So the cache is rows of a travel matrix, each to or
from one anchor node, whose cells are filled when asked for, from the cells of their ancestors. A
small network's whole matrix fits; on a large one the oldest row makes way.

Costs are whole multiples of `GRAIN`, so sums are exact in any order, and no answer depends on
what happens to be cached.
"""

from typing import Any, NamedTuple

import numpy as np

from ...compiled import inline, inner, kernel
from ...model import TOLERANCE, Place, Record, record
from ..ground import free_leg, implements, turning_point
from .hierarchy import DOWN, ROADS, UP, improve

GRAIN = 2.0**-30

NODE = record(x="f8", y="f8", parent="i8", asked_at="i8", below="i8")
# A node's arcs of one sort, and the ticket of the row whose cells are filled over such arcs:
# the row to the node for UP, and from it for DOWN.
FAN = record(first="u4", end="u4", ticket="i8")
# A cost, and what it belongs to: a row's ticket, a leg's key, or a node on a trail.
CELL = record(seconds="f8", metres="f8", owner="i8")

_ROW_BYTES = 256 * 2**20
_FEWEST_ROWS = 16
_MOST_LEGS = 1_000_003
_TRAIL_CELLS = 256
# A trail starts with the whole leg and with the time left at the node before its first one.
_WHOLE, _BEFORE, _FIRST_NODE = range(3)
# The spare node and fan past the last hold the counts of questions and of tickets.
_COUNTER = -1
# One kind of integer, so that each function is compiled once.
_int: Any = np.int64


class Roads(NamedTuple):
    least_stretch: float
    nodes: np.ndarray
    fans: np.ndarray  # by courier type, sort of arc and node
    arcs: np.ndarray
    rows: np.ndarray
    legs: np.ndarray  # a hash table of single answers, which outlive their rows
    trails: np.ndarray  # for each courier, the next nodes of their leg and the cost left at each


def make_tables(
    least_stretch: float, nodes: np.ndarray, fans: np.ndarray, arcs: np.ndarray
) -> Roads:
    """Tables with empty caches, and no couriers yet."""
    types, count = len(fans), len(nodes)
    rows = min(2 * types * count, max(_FEWEST_ROWS, _ROW_BYTES // (count * CELL.itemsize)))
    legs = np.zeros(min(types * count**2, _MOST_LEGS), CELL)
    cells = np.zeros((rows, count), CELL)
    return Roads(least_stretch, nodes.copy(), fans.copy(), arcs, cells, legs, make_trails(0))


def make_trails(couriers: int) -> np.ndarray:
    return np.zeros((couriers, _TRAIL_CELLS), CELL)


@implements(free_leg, Roads)
def _free_leg(ground: Roads, courier: Record, origin: Place, target: Place) -> tuple[float, float]:
    return _leg(ground, _int(courier.type), _int(origin.node), _int(target.node))


@implements(turning_point, Roads)
def _turning_point(
    ground: Roads, courier: Record, origin: Place, target: Place, share: float
) -> tuple[Place, float, float]:
    node, time_share, metre_share = _next_junction(
        ground,
        ground.trails[courier.number],
        _int(courier.type),
        _int(origin.node),
        _int(target.node),
        share,
    )
    return Place(ground.nodes[node].x, ground.nodes[node].y, node), time_share, metre_share


@kernel
def measure(roads: Roads, legs: np.ndarray, costs: np.ndarray) -> None:
    """Fill in the seconds and metres of legs given as rows of type, origin and target."""
    for leg in range(len(legs)):
        costs[leg, 0], costs[leg, 1] = _leg(roads, legs[leg, 0], legs[leg, 1], legs[leg, 2])


@kernel
def trace(roads: Roads, legs: np.ndarray, counts: np.ndarray, driven: np.ndarray) -> int:
    """List the arcs driven on as many legs as surely fit in `driven`; return how many legs."""
    filled = 0
    for leg in range(len(legs)):
        if filled + len(roads.nodes) > len(driven):
            return leg
        vehicle, node, target = legs[leg, 0], legs[leg, 1], legs[leg, 2]
        ticket = _open_row(roads, vehicle, _int(UP), target)
        while node != target:
            driven[filled] = _next_arc(roads, vehicle, ticket, node)
            node = _int(roads.arcs[driven[filled]].node)
            filled += 1
            counts[leg] += 1
    return len(legs)


@inner
def _leg(roads: Roads, vehicle: int, origin: int, target: int) -> tuple[float, float]:
    if origin == target:
        return 0.0, 0.0
    start, end, counter = roads.nodes[origin], roads.nodes[target], roads.nodes[_COUNTER]
    # The end that came up more lately is the likelier to come up again.
    way = DOWN if start.asked_at > end.asked_at else UP
    counter.asked_at += 1
    start.asked_at = end.asked_at = counter.asked_at

    anchor, other = (target, origin) if way == UP else (origin, target)
    ticket = roads.fans[vehicle, way, anchor].ticket
    cell = roads.rows[ticket % len(roads.rows), other]
    if ticket and cell.owner == ticket:
        return cell.seconds, cell.metres
    key = _key(roads, vehicle, origin, target)
    known = roads.legs[key % len(roads.legs)]
    if known.owner != key:
        if not _is_held(roads, ticket) and _is_held(
            roads, roads.fans[vehicle, 1 - way, other].ticket
        ):
            way, anchor, other = 1 - way, other, anchor
        cell = _cell(roads, vehicle, way, _open_row(roads, vehicle, way, anchor), other)
        _store(known, cell, key)
    return known.seconds, known.metres


@inline
def _key(roads: Roads, vehicle: int, origin: int, target: int) -> int:
    return (vehicle * len(roads.nodes) + origin) * len(roads.nodes) + target


@inline
def _store(cell: Record, cost: Record, owner: int) -> None:
    cell.seconds, cell.metres, cell.owner = cost.seconds, cost.metres, owner


@inline
def _is_held(roads: Roads, ticket: int) -> bool:
    return ticket > max(0, roads.fans[0, UP, _COUNTER].ticket - len(roads.rows))


@inner
def _open_row(roads: Roads, vehicle: int, way: int, anchor: int) -> int:
    """The ticket of the row to (UP) or from (DOWN) the anchor, begun now if it isn't held."""
    own, counter = roads.fans[vehicle, way, anchor], roads.fans[0, UP, _COUNTER]
    if _is_held(roads, own.ticket):
        return own.ticket
    counter.ticket += 1
    own.ticket = counter.ticket
    row = roads.rows[own.ticket % len(roads.rows)]
    top = _clear_ancestors(roads, row, own.ticket, anchor)
    row[anchor].seconds = row[anchor].metres = 0.0
    node = anchor
    while node >= 0:
        fan, cell = roads.fans[vehicle, 1 - way, node], row[node]
        if cell.seconds < np.inf:
            for index in range(fan.first, fan.end):
                arc = roads.arcs[index]
                improve(row[arc.node], arc, cell)
        node = roads.nodes[node].parent
    _fill_down(roads, row, roads.fans[vehicle, way], top)
    return own.ticket


@inner
def _cell(roads: Roads, vehicle: int, way: int, ticket: int, node: int) -> Record:
    row = roads.rows[ticket % len(roads.rows)]
    _fill_down(roads, row, roads.fans[vehicle, way], _clear_ancestors(roads, row, ticket, node))
    return row[node]


@inline
def _clear_ancestors(roads: Roads, row: np.ndarray, ticket: int, node: int) -> int:
    """Claim the unfilled cells from `node` up, linked by `below`; return the highest, or -1."""
    top = -1
    while node >= 0 and row[node].owner != ticket:
        row[node].seconds, row[node].metres, row[node].owner = np.inf, np.inf, ticket
        roads.nodes[node].below = top
        top, node = node, roads.nodes[node].parent
    return top


@inline
def _fill_down(roads: Roads, row: np.ndarray, fans: np.ndarray, node: int) -> None:
    while node >= 0:
        cell = row[node]
        for index in range(fans[node].first, fans[node].end):
            arc = roads.arcs[index]
            improve(cell, arc, row[arc.node])
        node = roads.nodes[node].below


@inner
def _next_arc(roads: Roads, vehicle: int, ticket: int, node: int) -> int:
    """The first of the node's roads that starts a best way to the row's anchor."""
    fan = roads.fans[vehicle, ROADS, node]
    best, chosen = (np.inf, np.inf), 0
    for index in range(_int(fan.first), _int(fan.end)):
        arc = roads.arcs[index]
        rest = _cell(roads, vehicle, _int(UP), ticket, _int(arc.node))
        cost = arc.seconds + rest.seconds, arc.metres + rest.metres
        if cost < best:
            best, chosen = cost, index
    return chosen


@inner
def _next_junction(
    roads: Roads, trail: np.ndarray, vehicle: int, origin: int, target: int, share: float
) -> tuple[int, float, float]:
    if origin == target:
        return target, 1.0, 1.0
    key, whole = _key(roads, vehicle, origin, target), trail[_WHOLE]
    if whole.owner != key:
        whole.seconds, whole.metres = _leg(roads, vehicle, origin, target)
        whole.owner, trail[_BEFORE].seconds = key, -np.inf
    # Rounding must not carry a courier who stands on a junction to the next one.
    left = whole.seconds * max(0.0, 1 - share) + TOLERANCE / 2
    at = _FIRST_NODE
    while at < len(trail) and trail[at].seconds > left:
        at += 1
    if at == len(trail) or trail[_BEFORE].seconds <= left:
        _lay_trail(roads, trail, vehicle, origin, target, left)
        at = _FIRST_NODE
    junction = trail[at]
    # The rest of the leg is asked for next, and no row is likely to hold it.
    key = _key(roads, vehicle, junction.owner, target)
    _store(roads.legs[key % len(roads.legs)], junction, key)
    time_share = max(share, 1 - junction.seconds / whole.seconds)
    metre_share = 1 - junction.metres / whole.metres if whole.metres else time_share
    return junction.owner, time_share, metre_share


@inner
def _lay_trail(
    roads: Roads, trail: np.ndarray, vehicle: int, node: int, target: int, left: float
) -> None:
    """Note the leg's nodes from the first that is within `left` seconds of its end."""
    ticket = _open_row(roads, vehicle, _int(UP), target)
    trail[_BEFORE].seconds = np.inf
    at = _FIRST_NODE
    while at < len(trail):
        rest = _cell(roads, vehicle, _int(UP), ticket, node)
        if rest.seconds > left:
            _store(trail[_BEFORE], rest, node)
        else:
            _store(trail[at], rest, node)
            at += 1
        if node == target:
            break
        node = _int(roads.arcs[_next_arc(roads, vehicle, ticket, node)].node)
