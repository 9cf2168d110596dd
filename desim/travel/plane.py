"""Open ground: straight lines or city blocks."""

from typing import NamedTuple

import numpy as np

from .ground import Tables


class Plane(NamedTuple):
    least_stretch: float = 1.0  # the detour factor
    manhattan: bool = False
    round_up: float = 0.0  # legs take whole multiples of this many seconds

    def tables(self, couriers: int) -> Tables:
        return Tables(*self)

    def locate(self, x: np.ndarray, y: np.ndarray, what: str) -> tuple[np.ndarray, ...]:
        return x, y, np.full(len(x), -1)

    def drag(self, types: np.ndarray, speeds: np.ndarray) -> np.ndarray:
        return np.zeros(len(types))
