"""How a policy scores on a set of days."""

from collections.abc import Iterable, Sequence
from typing import Any

import numpy as np

from ..learning.days import validation_days
from ..results.metrics import Metrics
from ..running import simulate
from ..scenario.scenario import Scenario
from ..statistics.measures import headline_of

PRICED_COST = "priced_cost"  # the objective wherever the scenario has prices

Scores = dict[str, float | None]


def play_days(scenario: Scenario, dispatcher: Any, days: Iterable[int]) -> list[Metrics]:
    return [simulate(scenario, dispatcher, day).metrics for day in days]


def mean_scores(days: Sequence[Metrics], also: Iterable[str] = ()) -> Scores:
    """CR and CTD, what may have bought them, and the priced cost, over the days that have them."""
    priced = [PRICED_COST] * any(day.get(PRICED_COST) is not None for day in days)
    scores: Scores = {}
    for name in (*headline_of(days), *priced, *also):
        known = [value for day in days if (value := day.get(name)) is not None]
        scores[name] = float(np.mean(known)) if known else None
    return scores


def repeats_its_claims(scenario: Scenario) -> bool:
    """Whether every seed gives the same claims, so that test days are no news to a policy."""
    first, second = (scenario.day(day).claims for day in validation_days(2))
    return all(np.array_equal(first[name], second[name]) for name in ("created", "source_x"))
