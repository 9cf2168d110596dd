"""What a trainer is handed, and what it hands back."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np

from ..learning.days import FIRST_TRAINING_DAY
from ..results.metrics import Metrics
from ..running import simulate
from ..scenario.scenario import Scenario

Summary = dict[str, Any]  # plain values, of which "dispatcher" is what to give to `-d`


@dataclass(frozen=True)
class Job:
    """One training seed's work."""

    scenario_of: Callable[[int], Scenario]  # for each day, by its seed
    out: Path  # It exists, and the trainer may replace its own files there.
    seed: int
    seconds: float | None  # the wall-clock budget of this call; None leaves it to the trainer
    device: str
    resume: bool  # Go on from what `out` holds, if anything.
    report: Callable[[str], None]  # shows a line of progress

    @cached_property
    def scenario(self) -> Scenario:
        """One that stands for them all."""
        return self.scenario_of(0)

    def play(self, dispatcher: Any, days: Iterable[int]) -> list[Metrics]:
        return [simulate(self.scenario_of(day), dispatcher, day).metrics for day in days]

    def repeats_its_claims(self) -> bool:
        """Whether every seed gives the same claims, so that test days are no news to a policy."""
        first, second = (self.scenario_of(day).day(day).claims for day in (0, FIRST_TRAINING_DAY))
        return all(np.array_equal(first[name], second[name]) for name in ("created", "source_x"))
