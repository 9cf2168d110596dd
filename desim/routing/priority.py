"""What priority means: a higher one gets a courier first. Only the order counts, not the size."""

import numpy as np

from ..compiled import kernel
from .plan import Plan


@kernel
def priority_bonus(plan: Plan, claims: np.ndarray, lowest: float, step: float) -> np.ndarray:
    """What to add to each claim's score in a matching: `step` for each level above `lowest`.

    `claims` are in the gamble's order, highest first. `step` must outweigh all other scores.
    """
    bonus, earned = np.empty(len(claims)), 0.0
    for slot in range(len(claims) - 1, -1, -1):
        priority = plan.claims[claims[slot]].priority
        earned += step * (priority > lowest)
        bonus[slot], lowest = earned, priority
    return bonus
