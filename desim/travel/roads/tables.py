"""Streets as the engine and dispatchers see them: legs, the ways taken and turning points."""

import math
from typing import Any, NamedTuple

import numba
import numpy as np
from numba.extending import intrinsic

from ...compiled import inline, inner, kernel
from ...model import TOLERANCE, Place, Record
from ..ground import free_leg, implements, least_leg, turning_point, whole_road
from .hierarchy import ARC
from .search import (
    CELL,
    FAN,
    HEADING,
    NODE,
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
from .spots import STREET, Spots, street_and_mark

# A courier's trail holds the next nodes of their leg, and the cost left at each. Before those
# come the whole leg, and the node before the first.
_TRAIL_CELLS = 256
_WHOLE, _BEFORE, _FIRST_NODE = range(3)


_PACKED_WORDS = 128  # room for the descriptions of a dozen arrays


class Roads(NamedTuple):
    """Plans are passed by value, so with all the arrays in here code would compile far slower."""

    least_stretch: float
    packed: np.ndarray  # the bytes of a `Search` and the trails, as compiled code lays them out


class _Owner(np.ndarray):
    """Keeps alive the arrays that its bytes point to."""

    _contents: tuple[Search, np.ndarray]


def make_tables(least_stretch: float, search: Search, couriers: int) -> Roads:
    owner = _Owner(_PACKED_WORDS, np.int64)  # It must own its bytes to be the base of their view.
    owner._contents = search, np.zeros((couriers, _TRAIL_CELLS), CELL)
    packed = owner.view(np.ndarray)
    _pack(packed.ctypes.data, owner._contents)
    return Roads(least_stretch, packed)


def _contents_type() -> Any:
    def array(dtype: Any, dimensions: int) -> Any:
        return numba.types.Array(numba.from_dtype(np.dtype(dtype)), dimensions, "C")

    spots = numba.types.NamedTuple([numba.int64, numba.int64, array(STREET, 2)], Spots)
    kinds = [
        (NODE, 1),
        (FAN, 3),
        (ARC, 1),
        (float, 3),
        ("i8", 1),
        (HEADING, 3),
        (CELL, 2),
        (CELL, 1),
    ]
    fields = [numba.float64, numba.float64, spots, *(array(*kind) for kind in kinds)]
    return numba.types.Tuple([numba.types.NamedTuple(fields, Search), array(CELL, 2)])


def _write(_: Any, address: Any, contents: Any) -> Any:
    def write(context: Any, builder: Any, _: Any, arguments: Any) -> Any:
        pointer = builder.inttoptr(arguments[0], arguments[1].type.as_pointer())
        builder.store(arguments[1], pointer)
        return context.get_dummy_value()

    return numba.void(address, _contents_type()), write


def _read(_: Any, packed: Any) -> Any:
    def read(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        data = context.make_array(packed)(context, builder, arguments[0]).data
        kind = context.get_value_type(signature.return_type)
        return builder.load(builder.bitcast(data, kind.as_pointer()))

    return _contents_type()(packed), read


_store_at: Any = intrinsic(_write)
_unpack: Any = intrinsic(_read)  # for `inner` functions only, as it counts no references


@kernel
def _pack(address: int, contents: tuple[Search, np.ndarray]) -> None:
    _store_at(address, contents)


@kernel
def measure(search: Search, legs: np.ndarray, costs: np.ndarray) -> None:
    """Fill in the seconds and metres of legs given as rows of type, origin and target."""
    for leg in range(len(legs)):
        costs[leg, 0], costs[leg, 1] = quickest(search, legs[leg, 0], legs[leg, 1], legs[leg, 2])


@kernel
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


@implements(free_leg, Roads)
def _free_leg(ground: Roads, courier: Record, origin: Place, target: Place) -> tuple[float, float]:
    vehicle = as_int(courier.type)
    seconds, metres = _leg(ground.packed, vehicle, as_int(origin.node), as_int(target.node))
    return seconds * (1 + courier.drag), metres


@implements(least_leg, Roads)
def _least_leg(ground: Roads, courier: Record, origin: Place, target: Place) -> float:
    return _least(ground.packed, as_int(courier.type), as_int(origin.node), as_int(target.node))


@implements(turning_point, Roads)
def _turning_point(
    ground: Roads, courier: Record, origin: Place, target: Place, share: float
) -> tuple[Place, float, float]:
    start, end = as_int(origin.node), as_int(target.node)
    turn, time_share, metre_share = _next_junction(ground.packed, courier, start, end, share)
    if math.isnan(turn.x):  # a spot, which only an end of the leg can be
        known = origin if turn.node == start else target
        turn = Place(known.x, known.y, turn.node)
    return turn, time_share, metre_share


@implements(whole_road, Roads)
def _whole_road(ground: Roads, start: int, end: int) -> tuple[int, int, float]:
    return _road_around(ground.packed, as_int(start), as_int(end))


@inner
def _road_around(packed: np.ndarray, start: int, end: int) -> tuple[int, int, float]:
    spots = _unpack(packed)[0].spots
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


@inner
def _leg(packed: np.ndarray, vehicle: int, origin: int, target: int) -> tuple[float, float]:
    return quickest(_unpack(packed)[0], vehicle, origin, target)


@inner
def _least(packed: np.ndarray, vehicle: int, origin: int, target: int) -> float:
    return least_seconds(_unpack(packed)[0], vehicle, origin, target)


@inner
def _next_junction(
    packed: np.ndarray, courier: Record, origin: int, target: int, share: float
) -> tuple[Place, float, float]:
    search, trails = _unpack(packed)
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
