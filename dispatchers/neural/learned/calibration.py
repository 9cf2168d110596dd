"""Moving trained weights along the trade between completion rate and delivery time.

Training finds the trade's best curve, but wanders along it, since all its points score alike.
"""

from collections.abc import Callable

import numpy as np

from .values import CONTEXT, FEATURES, Arrays

# The prices that make the dispatcher more or less choosy, and what they are multiplied with.
_KNOBS = (("ample_allowance", "one"), ("allowance", "one"), ("allowance", "load"))
_PROBE, _LARGEST_TURN = 0.3, 1.0
_ROUNDS = 2
_DAMPING = 0.3  # % of delivery time for a whole turn; a knob that does less is left alone


def calibrated(arrays: Arrays, excess: Callable[[Arrays], np.ndarray]) -> Arrays:
    """Newton steps to where `excess`, in % of delivery time for each variant, is zero."""

    def turned(turns: np.ndarray) -> Arrays:
        prices = arrays["prices"].copy()
        for (price, context), turn in zip(_KNOBS, turns, strict=True):
            prices[FEATURES["prices"].index(price), ("one", *CONTEXT).index(context)] += turn
        return arrays | {"prices": prices}

    turns, gap = np.zeros(len(_KNOBS)), excess(arrays)
    probes = _PROBE * np.eye(len(_KNOBS))
    slopes = np.column_stack([(excess(turned(probe)) - gap) / _PROBE for probe in probes])
    for attempt in range(_ROUNDS):
        gap = excess(turned(turns)) if attempt else gap
        step = slopes.T @ np.linalg.solve(slopes @ slopes.T + _DAMPING**2 * np.eye(len(gap)), gap)
        turns = np.clip(turns - step, -_LARGEST_TURN, _LARGEST_TURN)
    return turned(turns)
