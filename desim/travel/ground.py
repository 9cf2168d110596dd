"""The one interface to the ground that couriers cover, be it a plane, streets or stated times.

A kind of ground has two halves: a `Ground` for Python, and its `tables`, a named tuple for
compiled code, for which it implements `free_leg`, `least_leg` and `turning_point`. Each kind is
compiled only when a scenario uses it.

Every `tables` has a field `least_stretch`. No leg is shorter than that times its `span`: searches
rely on it to skip far couriers. Unless the ground `is_stated`, they also rely on this: no courier
goes faster than their `speed`, and no leg is quicker by way of a third place.
"""

import math
from collections.abc import Callable
from typing import Any, Protocol

import numpy as np
from numba.extending import overload

from ..compiled import INLINE_OPTIONS
from ..model import Place, Record


class Ground(Protocol):
    def tables(self, couriers: int) -> Any:
        """The named tuple for one run with this many couriers; it may hold that run's caches."""

    def locate(self, x: np.ndarray, y: np.ndarray, what: str) -> tuple[np.ndarray, ...]:
        """The x, y and node at which couriers serve these places. `what` names them in errors."""

    def drag(self, types: np.ndarray, speeds: np.ndarray) -> np.ndarray:
        """The field `drag` of couriers with these types and speeds."""


def free_leg(ground: Any, courier: Record, origin: Place, target: Place) -> tuple[float, float]:
    """Seconds without traffic, and metres, on the courier's quickest way."""
    raise NotImplementedError("compiled code only")


def least_leg(ground: Any, courier: Record, origin: Place, target: Place) -> float:
    """Seconds that `free_leg` is sure to take, found without a search."""
    raise NotImplementedError("compiled code only")


def turning_point(
    ground: Any, courier: Record, origin: Place, target: Place, share: float
) -> tuple[Place, float, float]:
    """Where a courier who has done `share` of a leg's free time can first change course.

    Also gives the share of the leg's free time, and of its metres, done at that place.
    """
    raise NotImplementedError("compiled code only")


def whole_road(ground: Any, start: int, end: int) -> tuple[int, int, float]:
    """For two successive nodes of a leg, the junctions before and after them. Streets only.

    Also gives the share of the road between those junctions that lies between the two nodes.
    """
    raise NotImplementedError("compiled code only")


def stated_leg(ground: Any, origin: Place, target: Place) -> tuple[float, float]:
    """Seconds and metres as a user's matrix or function states them."""
    raise NotImplementedError("compiled code only")


def is_stated(ground: Any) -> bool:
    """Whether times are a user's own, which obey no geometry. It is settled when code compiles."""
    raise NotImplementedError("compiled code only")


def span(ground: Any, origin: Place, target: Place) -> float:
    """Metres that tell near from far without a search: the stated ones, or the straight line."""
    raise NotImplementedError("compiled code only")


def _states_legs(tables: Any) -> bool:
    return hasattr(tables.instance_class, "STATED")


_OPTIONS: Any = {"jit_options": INLINE_OPTIONS, "strict": False}


@overload(is_stated, **_OPTIONS)
def _is_stated(ground: Any) -> Any:
    return (lambda ground: True) if _states_legs(ground) else (lambda ground: False)


@overload(span, **_OPTIONS)
def _span(ground: Any, origin: Any, target: Any) -> Any:
    if _states_legs(ground):
        return lambda ground, origin, target: stated_leg(ground, origin, target)[1]
    return lambda ground, origin, target: math.sqrt(
        (target.x - origin.x) ** 2 + (target.y - origin.y) ** 2
    )


def implements(operation: Callable[..., Any], tables: type) -> Callable[[Any], Any]:
    """Make the decorated function what compiled code runs for `operation` on such `tables`."""

    def register(function: Any) -> Any:
        def choose(ground: Any, *arguments: Any) -> Any:
            return function if ground.instance_class is tables else None

        overload(operation, **_OPTIONS)(choose)
        return function

    return register
