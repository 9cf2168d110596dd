"""What the loop asks of a learner, and the settings that all learners share."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from pathlib import Path
from typing import Annotated, Any

import numpy as np
from pydantic import Field

from ..learning.days import MOST_DAYS
from ..results.metrics import Metrics
from ..settings import Section
from ..statistics.measures import CR, CTD, PRICED_COST
from .arrays import Arrays
from .checkpoint import Row
from .scores import Scores

Days = Annotated[int, Field(ge=1, le=MOST_DAYS)]


class TrainingSettings(Section):
    """What every policy's settings begin with."""

    # With a time budget, this limit applies only if it is given.
    iterations: Annotated[int, Field(ge=1)] = 100
    validation_days: Days = 8
    test_days: Days = 20
    baselines: list[str] = ["greedy", "hungarian"]  # noqa: RUF012

    def recipe(self) -> dict[str, Any]:
        """The settings that resuming must not change."""
        return self.model_dump(mode="json", exclude={"iterations", "test_days", "workers"})


class Learner(ABC):
    """A policy is named arrays, whether they are a network's weights or a table's cells."""

    step = "iteration"  # what users are told that `improve` makes
    shown: tuple[str, ...] = ()  # metrics to report beside the usual ones
    files: tuple[str, str]  # of the selected policy, and of the last
    untrained: Arrays | None = None  # the start, if it is a policy worth reporting

    @abstractmethod
    def improve(self, rng: np.random.Generator, progress: float) -> Row:
        """One iteration, on `training_days(rng, …)`. `progress` goes from 0 to 1.

        All its randomness comes from `rng`, so that a resumed training equals an unbroken one.
        It returns figures to log, of which "reward/…", "entropy" and "kl" are plotted too.
        """

    @abstractmethod
    def policy(self) -> Arrays:
        """A copy of the policy as it is now."""

    @abstractmethod
    def play(self, policy: Arrays, days: Sequence[int]) -> list[Metrics]:
        """The metrics of this policy on each day; `Job.play` will do."""

    @abstractmethod
    def save(self, policy: Arrays, path: Path, origin: dict[str, Any]) -> str:
        """Write the policy, and return what to give to `-d` for it."""

    @abstractmethod
    def state(self) -> Arrays:
        """All that `restore` needs to carry on."""

    @abstractmethod
    def restore(self, state: Arrays) -> None: ...

    def objective(self, scores: Scores) -> tuple[float, ...]:
        """Higher is better, and earlier figures count first."""
        cost = scores.get(PRICED_COST)
        return self.merit(scores) if cost is None else (-cost,)

    def merit(self, scores: Scores) -> tuple[float, ...]:
        """The objective where the scenario has no prices."""
        return scores[CR] or 0.0, -(scores[CTD] or 0.0)

    def finish(self, selected: Arrays) -> Arrays:
        """The last word on the selected policy, before it is saved and tested."""
        return selected
