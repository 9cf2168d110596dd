"""Streets as the engine and dispatchers see them: legs, the ways taken and turning points."""

import math
from typing import NamedTuple

import numpy as np

from ...compiled import borrowing, inline
from ...model import TOLERANCE, Place, Record
from ...references import by_reference
from ..ground import Tables, tables_of
from .search import (
    CELL,
    Search,
    as_int,
    known_leg,
    least_seconds,
    leg_key,
    next_hop,
    open_leg,
    quickest,
    store,
)
from .spots import Spots, street_and_mark

# A courier's trail holds the next nodes of their leg, and the cost left at each. Before those
# come the whole leg, and the node before the first.
_TRAIL_CELLS = 256
_WHOLE, _BEFORE, _FIRST_NODE = range(3)


@by_reference
class Roads(NamedTuple):
    search: Search
    trails: np.ndarray


def make_tables(least_stretch: float, search: Search, couriers: int) -> Tables:
    roads = Roads(search, np.zeros((couriers, _TRAIL_CELLS), CELL))
    return tables_of(least_stretch, roads, _leg, _least, _turning_point, _whole_road)


@borrowing
def measure(search: Search, legs: np.ndarray, costs: np.ndarray) -> None:
    """Fill in the seconds and metres of legs given as rows of type, origin and target."""
    for leg in range(len(legs)):
        costs[leg, 0], costs[leg, 1] = quickest(search, legs[leg, 0], legs[leg, 1], legs[leg, 2])


@borrowing
def trace(search: Search, legs: np.ndarray, counts: np.ndarray, driven: np.ndarray) -> int:
    """List the hops of as many legs as surely fit in `driven`, as arcs; return how many legs."""
    filled = 0
    for leg in range(len(legs)):
        if filled + len(search.nodes) >= len(driven):
            return leg
        vehicle, node, target = legs[leg, 0], legs[leg, 1], legs[leg, 2]
        open_leg(search, vehicle, node, target)
        while node != target:
            arc, hop = driven[filled], next_hop(search, vehicle, node, target)
            arc.node, arc.road, arc.seconds, arc.metres = hop
            node = hop.node
            filled += 1
            counts[leg] += 1
    return len(legs)


@borrowing
def _leg(roads: Roads, vehicle: int, origin: Place, target: Place) -> tuple[float, float]:
    return quickest(roads.search, vehicle, origin.node, target.node)


@borrowing
def _least(roads: Roads, vehicle: int, origin: Place, target: Place) -> tuple[float, float]:
    return least_seconds(roads.search, vehicle, origin.node, target.node), 0.0


@borrowing
def _turning_point(
    roads: Roads, courier: Record, origin: Place, target: Place, share: float
) -> tuple[Place, float, float]:
    turn, time_share, metre_share = _next_junction(roads, courier, origin.node, target.node, share)
    if math.isnan(turn.x):  # a spot, which only an end of the leg can be
        known = origin if turn.node == origin.node else target
        turn = Place(known.x, known.y, turn.node)
    return turn, time_share, metre_share


@borrowing
def _whole_road(roads: Roads, start: int, end: int) -> tuple[int, int, float]:
    spots = roads.search.spots
    if max(start, end) < spots.first:
        return start, end, 1.0
    street = spots.streets[0, street_and_mark(spots, max(start, end))[0]]
    driven = _share_along(spots, street, end) - _share_along(spots, street, start)
    tail, head = as_int(street.tail), as_int(street.head)
    return (tail, head, driven) if driven > 0 else (head, tail, -driven)


@inline
def _share_along(spots: Spots, street: Record, node: int) -> float:
    if node < spots.first:
        return 0.0 if node == street.tail else 1.0
    return street_and_mark(spots, node)[1] * street.step


@inline
def _next_junction(
    roads: Roads, courier: Record, origin: int, target: int, share: float
) -> tuple[Place, float, float]:
    search, trails = roads.search, roads.trails
    if origin == target:
        return _place(search, target), 1.0, 1.0
    trail, vehicle = trails[courier.number], as_int(courier.type)
    key, whole = leg_key(origin, target), trail[_WHOLE]
    if whole.owner != key:
        store(whole, open_leg(search, vehicle, origin, target), key)
        trail[_BEFORE].seconds = -np.inf
    # Rounding must not carry a courier who stands on a junction to the next one.
    left = whole.seconds * max(0.0, 1 - share) + TOLERANCE / 2
    at = _FIRST_NODE
    while at < len(trail) and trail[at].seconds > left:
        at += 1
    if at == len(trail) or trail[_BEFORE].seconds <= left:
        _lay_trail(search, trail, vehicle, origin, target, left)
        at = _FIRST_NODE
    junction = trail[at]
    # The rest of the leg is asked for next, and no row is likely to hold it.
    rest, key = (junction.seconds, junction.metres), leg_key(junction.owner, target)
    store(known_leg(search, vehicle, junction.owner, target), rest, key)
    time_share = max(share, 1 - junction.seconds / whole.seconds) if whole.seconds else share
    metre_share = 1 - junction.metres / whole.metres if whole.metres else time_share
    return _place(search, junction.owner), time_share, metre_share


@inline
def _place(search: Search, node: int) -> Place:
    if node >= search.spots.first:
        return Place(np.nan, np.nan, node)
    return Place(search.nodes[node].x, search.nodes[node].y, node)


@inline
def _lay_trail(
    search: Search, trail: np.ndarray, vehicle: int, node: int, target: int, left: float
) -> None:
    """Note the leg's nodes from the first that is within `left` seconds of its end."""
    trail[_BEFORE].seconds = np.inf
    at = _FIRST_NODE
    while at < len(trail):
        rest = open_leg(search, vehicle, node, target)
        if rest[0] > left:
            store(trail[_BEFORE], rest, node)
        else:
            store(trail[at], rest, node)
            at += 1
        if node == target:
            break
        node = next_hop(search, vehicle, node, target).node
