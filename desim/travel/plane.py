"""Open ground: straight lines or city blocks."""

import math
from typing import NamedTuple

import numpy as np

from ..model import Place, Record
from .ground import free_leg, implements, least_leg, turning_point


class Plane(NamedTuple):
    least_stretch: float = 1.0  # the detour factor
    manhattan: bool = False
    round_up: float = 0.0  # legs take whole multiples of this many seconds

    def tables(self, couriers: int) -> "Plane":
        return self

    def locate(self, x: np.ndarray, y: np.ndarray, what: str) -> tuple[np.ndarray, ...]:
        return x, y, np.full(len(x), -1)

    def drag(self, types: np.ndarray, speeds: np.ndarray) -> np.ndarray:
        return np.zeros(len(types))


@implements(free_leg, Plane)
def _free_leg(ground: Plane, courier: Record, origin: Place, target: Place) -> tuple[float, float]:
    east, north = target.x - origin.x, target.y - origin.y
    direct = abs(east) + abs(north) if ground.manhattan else math.sqrt(east * east + north * north)
    metres = direct * ground.least_stretch
    seconds = metres / courier.speed
    if ground.round_up > 0:
        # A speed such as 320 m/min is inexact in m/s, which must not cost a whole minute.
        seconds = math.ceil(seconds / ground.round_up - 1e-9) * ground.round_up
    return seconds, metres


@implements(least_leg, Plane)
def _least_leg(ground: Plane, courier: Record, origin: Place, target: Place) -> float:
    east, north = target.x - origin.x, target.y - origin.y
    return math.sqrt(east * east + north * north) * (ground.least_stretch / courier.speed)


@implements(turning_point, Plane)
def _turning_point(
    ground: Plane, courier: Record, origin: Place, target: Place, share: float
) -> tuple[Place, float, float]:
    x = origin.x + share * (target.x - origin.x)
    y = origin.y + share * (target.y - origin.y)
    return Place(x, y, -1), share, share
