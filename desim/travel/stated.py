"""What the two kinds of stated travel times, a matrix and a function, have in common.

Stated times say nothing of the way between two places, so a courier turns only at a leg's end.
"""

import numpy as np


class StatedTimes:
    """The times hold for couriers of this `speed`. Slower ones are slower on every leg alike."""

    speed: float

    def drag(self, types: np.ndarray, speeds: np.ndarray) -> np.ndarray:
        return self.speed / speeds - 1
