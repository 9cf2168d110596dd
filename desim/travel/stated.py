"""What the two kinds of stated travel times, a matrix and a function, have in common.

Stated times say nothing of the way between two places, so a courier turns only at a leg's end.
"""

from typing import Any

import numpy as np

from ..model import Place, Record
from .ground import free_leg, implements, least_leg, stated_leg, turning_point


class StatedTimes:
    """The times hold for couriers of this `speed`. Slower ones are slower on every leg alike."""

    speed: float

    def drag(self, types: np.ndarray, speeds: np.ndarray) -> np.ndarray:
        return self.speed / speeds - 1


def follows_stated_legs(tables: Any) -> Any:
    """Make a kind of ground of `tables` for which only `stated_leg` is implemented."""
    tables.STATED = True
    implements(free_leg, tables)(_free_leg)
    implements(least_leg, tables)(_least_leg)
    implements(turning_point, tables)(_turning_point)
    return tables


def _free_leg(ground: Any, courier: Record, origin: Place, target: Place) -> tuple[float, float]:
    seconds, metres = stated_leg(ground, origin, target)
    return seconds * (1 + courier.drag), metres


def _least_leg(ground: Any, courier: Record, origin: Place, target: Place) -> float:
    return free_leg(ground, courier, origin, target)[0]


def _turning_point(
    ground: Any, courier: Record, origin: Place, target: Place, share: float
) -> tuple[Place, float, float]:
    return target, 1.0, 1.0
