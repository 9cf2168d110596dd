"""Streets as the engine and dispatchers see them: `free_leg` and `turning_point`."""

from typing import Any, NamedTuple

import numba
import numpy as np
from numba.experimental import structref
from numba.extending import intrinsic

from ...compiled import inline, inner, kernel
from ...model import TOLERANCE, Place, Record
from ..ground import free_leg, implements, turning_point
from .search import CELL, Search, as_int, leg_key, next_arc, open_leg, quickest, store

# A courier's trail holds the next nodes of their leg, and the cost left at each. Before those
# come the whole leg, and the node before the first.
_TRAIL_CELLS = 256
_WHOLE, _BEFORE, _FIRST_NODE = range(3)


@structref.register
class _HeldType(numba.types.StructRef):
    pass


class _Held(structref.StructRefProxy):
    """Keeps arrays alive for as long as the tables that point to them."""


structref.define_proxy(_Held, _HeldType, ["search", "trails"])


class Roads(NamedTuple):
    """Plans are passed by value, so with the arrays in here all code would compile far slower."""

    least_stretch: float
    held: _Held


def make_tables(least_stretch: float, search: Search, couriers: int) -> Roads:
    return Roads(least_stretch, _hold(search, np.zeros((couriers, _TRAIL_CELLS), CELL)))


@kernel
def _hold(search: Search, trails: np.ndarray) -> _Held:
    return _Held(search, trails)


def _unwrap(_: Any, held: Any) -> Any:
    """The search and the trails. `held.search` would need reference counting, which is slow."""
    contents = numba.types.Tuple(list(held.field_dict.values()))

    def load(context: Any, builder: Any, _: Any, arguments: Any) -> Any:
        counting = context.subtarget(enable_nrt=True)
        fields = structref._Utils(counting, builder, held).get_data_struct(arguments[0])
        return context.make_tuple(builder, contents, [fields.search, fields.trails])

    return contents(held), load


_contents: Any = intrinsic(_unwrap)


@implements(free_leg, Roads)
def _free_leg(ground: Roads, courier: Record, origin: Place, target: Place) -> tuple[float, float]:
    return _leg(ground.held, as_int(courier.type), as_int(origin.node), as_int(target.node))


@implements(turning_point, Roads)
def _turning_point(
    ground: Roads, courier: Record, origin: Place, target: Place, share: float
) -> tuple[Place, float, float]:
    return _next_junction(ground.held, courier, as_int(origin.node), as_int(target.node), share)


@inner
def _leg(held: _Held, vehicle: int, origin: int, target: int) -> tuple[float, float]:
    return quickest(_contents(held)[0], vehicle, origin, target)


@inner
def _next_junction(
    held: _Held, courier: Record, origin: int, target: int, share: float
) -> tuple[Place, float, float]:
    search, trails = _contents(held)
    if origin == target:
        return _place(search, target), 1.0, 1.0
    trail, vehicle = trails[courier.number], as_int(courier.type)
    key, whole = leg_key(search, vehicle, origin, target), trail[_WHOLE]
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
    key = leg_key(search, vehicle, junction.owner, target)
    store(search.legs[key % len(search.legs)], junction, key)
    time_share = max(share, 1 - junction.seconds / whole.seconds)
    metre_share = 1 - junction.metres / whole.metres if whole.metres else time_share
    return _place(search, junction.owner), time_share, metre_share


@inline
def _place(search: Search, node: int) -> Place:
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
        if rest.seconds > left:
            store(trail[_BEFORE], rest, node)
        else:
            store(trail[at], rest, node)
            at += 1
        if node == target:
            break
        node = as_int(search.arcs[next_arc(search, vehicle, node, target)].node)
