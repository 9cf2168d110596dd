"""The one interface to the ground that couriers cover, be it a plane, streets or stated times.

A kind of ground has two halves: a `Ground` for Python, and its `Tables` for compiled code. Open
ground is worked out here. Any other kind has kernels of its own, which are called by address, so
the engine and the dispatchers are compiled once for all kinds.

No leg is shorter than `least_stretch` times its `span`: searches rely on it to skip far couriers.
Unless the ground `is_stated`, they also rely on this: no courier goes faster than their `speed`,
and no leg is quicker by way of a third place.
"""

import math
from typing import Any, NamedTuple, Protocol

import numba
import numpy as np

from ..compiled import inline
from ..model import COURIER, Place, Record
from ..references import Callback, Held, by_reference

_PLACE, _PAIR = numba.typeof(Place(0.0, 0.0, 0)), numba.typeof((0.0, 0.0))
_TURN = numba.types.Tuple([_PLACE, numba.float64, numba.float64])
_LEG = Callback(_PAIR(numba.int64, _PLACE, _PLACE))
_TURNING = Callback(_TURN(numba.from_dtype(COURIER), _PLACE, _PLACE, numba.float64))
_ROAD = Callback(numba.typeof((0, 0, 0.0))(numba.int64, numba.int64))
_leg, _turning, _road = _LEG.call, _TURNING.call, _ROAD.call


@by_reference
class Tables(NamedTuple):
    least_stretch: float
    manhattan: bool = False
    round_up: float = 0.0  # legs take whole multiples of this many seconds
    stated: bool = False
    # Off open ground: the addresses of its arrays, and of the kernels that work on them.
    contents: int = 0
    leg: int = 0
    least: int = 0
    turning: int = 0
    road: int = 0


class _OwningTables(Tables):
    held: Held


def tables_of(least_stretch: float, contents: Any, leg: Any, *of_streets: Any) -> Tables:
    """For a ground with these kernels, in the order of their fields. Stated times have only one."""
    held, kernels = Held(contents), (leg, *(of_streets or [leg]))
    calls = zip((_LEG, _LEG, _TURNING, _ROAD), kernels, strict=False)
    addresses = [callback.address(kernel, held) for callback, kernel in calls]
    tables = _OwningTables(least_stretch, False, 0.0, not of_streets, int(held), *addresses)
    tables.held = held
    return tables


class Ground(Protocol):
    def tables(self, couriers: int) -> Tables:
        """For one run with this many couriers; they may hold that run's caches."""

    def locate(self, x: np.ndarray, y: np.ndarray, what: str) -> tuple[np.ndarray, ...]:
        """The x, y and node at which couriers serve these places. `what` names them in errors."""

    def drag(self, types: np.ndarray, speeds: np.ndarray) -> np.ndarray:
        """The field `drag` of couriers with these types and speeds."""


@inline
def free_leg(ground: Tables, courier: Record, origin: Place, target: Place) -> tuple[float, float]:
    """Seconds without traffic, and metres, on the courier's quickest way."""
    if ground.contents:
        seconds, metres = _leg(ground.leg, ground.contents, (courier.type, origin, target))
        return seconds * (1 + courier.drag), metres
    east, north = target.x - origin.x, target.y - origin.y
    direct = abs(east) + abs(north) if ground.manhattan else math.sqrt(east * east + north * north)
    metres = direct * ground.least_stretch
    seconds = metres / courier.speed
    if ground.round_up > 0:
        # A speed such as 320 m/min is inexact in m/s, which must not cost a whole minute.
        seconds = math.ceil(seconds / ground.round_up - 1e-9) * ground.round_up
    return seconds, metres


@inline
def least_leg(ground: Tables, courier: Record, origin: Place, target: Place) -> float:
    """Seconds that `free_leg` is sure to take, found without a search."""
    if not ground.contents:
        east, north = target.x - origin.x, target.y - origin.y
        return math.sqrt(east * east + north * north) * (ground.least_stretch / courier.speed)
    seconds = _leg(ground.least, ground.contents, (courier.type, origin, target))[0]
    return seconds * (1 + courier.drag * ground.stated)


@inline
def turning_point(
    ground: Tables, courier: Record, origin: Place, target: Place, share: float
) -> tuple[Place, float, float]:
    """Where a courier who has done `share` of a leg's free time can first change course.

    Also gives the share of the leg's free time, and of its metres, done at that place.
    """
    if not ground.contents:
        x = origin.x + share * (target.x - origin.x)
        y = origin.y + share * (target.y - origin.y)
        return Place(x, y, -1), share, share
    if ground.stated:  # Nothing is known of the way between two places.
        return target, 1.0, 1.0
    return _turning(ground.turning, ground.contents, (courier, origin, target, share))


@inline
def whole_road(ground: Tables, start: int, end: int) -> tuple[int, int, float]:
    """For two successive nodes of a leg, the junctions before and after them. Streets only.

    Also gives the share of the road between those junctions that lies between the two nodes.
    """
    return _road(ground.road, ground.contents, (start, end))


@inline
def is_stated(ground: Tables) -> bool:
    """Whether times are a user's own, which obey no geometry."""
    return ground.stated


@inline
def span(ground: Tables, origin: Place, target: Place) -> float:
    """Metres that tell near from far without a search: the stated ones, or the straight line."""
    if ground.stated:
        return _leg(ground.leg, ground.contents, (0, origin, target))[1]
    return math.sqrt((target.x - origin.x) ** 2 + (target.y - origin.y) ** 2)
