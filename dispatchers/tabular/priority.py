"""Priorities as scores for a matching."""

from typing import Any

import numpy as np

from desim.gamble import Claims

_STEP = 1e6  # more than any score that a table or a travel time gives


def priority_bonus(claims: Claims) -> Any:
    """A column by which a higher priority always wins."""
    if claims.priority[0] == claims.priority[-1]:
        return 0.0
    return np.unique(claims.priority, return_inverse=True)[1][:, None] * _STEP
