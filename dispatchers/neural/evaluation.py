"""How a policy scores on a set of days."""

from collections.abc import Iterable, Mapping, Sequence
from typing import Any

import numpy as np

from desim.learning.days import validation_days
from desim.results.metrics import Metrics
from desim.running import simulate
from desim.scenario.scenario import Scenario

CR, CTD, ARRIVAL = SCORES = ("completion_rate", "click_to_delivery_s", "arrival_distance_m")
Scores = dict[str, float | None]


def play_days(scenario: Scenario, dispatcher: Any, days: Iterable[int]) -> list[Metrics]:
    return [simulate(scenario, dispatcher, day).metrics for day in days]


def mean_scores(days: Sequence[Metrics]) -> Scores:
    """Each score's mean over the days on which it is defined."""
    known = {name: [day[name] for day in days if day[name] is not None] for name in SCORES}
    return {
        name: float(np.mean(np.array(found))) if found else None for name, found in known.items()
    }


def completion_first(scores: Scores, baselines: Mapping[str, Scores]) -> tuple[float, ...]:
    """The usual merit of a checkpoint: its CR, then its CTD."""
    return scores[CR] or 0.0, -(scores[CTD] or 0.0)


def repeats_its_claims(scenario: Scenario) -> bool:
    """Whether every seed gives the same claims, so that test days are no news to a policy."""
    first, second = (scenario.day(day).claims for day in validation_days(2))
    return all(np.array_equal(first[name], second[name]) for name in ("created", "source_x"))
