"""The length of each claim's own trip."""

from typing import Any

import numpy as np

from ..compiled import kernel
from ..model import COURIER, Columns, Place
from .function import Function
from .ground import Ground, free_leg


def trip_metres(ground: Ground, claims: Columns) -> np.ndarray:
    """On streets, along the quickest way of the first courier type."""
    if isinstance(ground, Function):  # One call, where compiled code would make one for each.
        ends = [f"{end}_{axis}" for end in ("source", "destination") for axis in "xy"]
        return ground.measure(*(claims[end] for end in ends))[1]
    courier = np.zeros(1, COURIER)
    courier["speed"] = 1.0
    ends = [f"{end}_{part}" for end in ("source", "destination") for part in ("x", "y", "node")]
    return _measure(ground.tables(1), courier, np.array([claims[end] for end in ends], float))


@kernel
def _measure(ground: Any, courier: np.ndarray, ends: np.ndarray) -> np.ndarray:
    metres = np.empty(ends.shape[1])
    for claim in range(len(metres)):
        source = Place(ends[0, claim], ends[1, claim], int(ends[2, claim]))
        destination = Place(ends[3, claim], ends[4, claim], int(ends[5, claim]))
        metres[claim] = free_leg(ground, courier[0], source, destination)[1]
    return metres
