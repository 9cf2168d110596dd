"""How a policy scores on a set of days."""

from collections.abc import Iterable, Sequence

import numpy as np

from ..results.metrics import Metrics
from ..statistics.measures import PRICED_COST, headline_of

Scores = dict[str, float | None]


def mean_scores(days: Sequence[Metrics], also: Iterable[str] = ()) -> Scores:
    """CR and CTD, what may have bought them, and the priced cost, over the days that have them."""
    priced = [PRICED_COST] * any(day.get(PRICED_COST) is not None for day in days)
    scores: Scores = {}
    for name in (*headline_of(days), *priced, *also):
        known = [value for day in days if (value := day.get(name)) is not None]
        scores[name] = float(np.mean(known)) if known else None
    return scores
