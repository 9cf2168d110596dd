"""The one interface to the ground that couriers cover, be it a plane or a street network.

A kind of ground has two halves: a `Ground` for Python, and its `tables`, a named tuple for
compiled code, for which it implements `free_leg`, `least_leg` and `turning_point`. Each kind is
compiled only when a scenario uses it.

Every `tables` has a field `least_stretch`. No leg is shorter than that times the straight line,
and no courier goes faster than their `speed`: searches rely on both to skip far couriers.
"""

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


def implements(operation: Callable[..., Any], tables: type) -> Callable[[Any], Any]:
    """Make the decorated function what compiled code runs for `operation` on such `tables`."""

    def register(function: Any) -> Any:
        def choose(ground: Any, *arguments: Any) -> Any:
            return function if ground.instance_class is tables else None

        options: Any = INLINE_OPTIONS
        overload(operation, jit_options=options, strict=False)(choose)
        return function

    return register
