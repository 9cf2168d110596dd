"""What a tuning found."""

from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np

from ...results.metrics import Metrics
from ...scenario.scenario import Scenario
from ...statistics.measures import frame, mean_of, names_in
from ...statistics.targets import Target, requirements
from ..compare.findings import UNCHANGED
from ..compare.result import Comparison
from ..differences import Difference
from ..search.run import Trial
from ..variants import Point, point_cells

if TYPE_CHECKING:
    import pandas as pd

TUNED = "tuned"


class Aim(NamedTuple):
    metric: str
    way: int  # 1 to maximise it, -1 to minimise it
    targets: list[Target]

    def shortfall(self, runs: list[Metrics], caution: float = 0.0) -> float:
        rooms = (each.room(runs, caution) for each in requirements(self.targets))
        return sum(np.inf if np.isnan(room) else max(-room, 0.0) for room in rooms)

    def loss(self, runs: list[Metrics], caution: float) -> tuple[float, float]:
        """Meeting the targets comes first."""
        return self.shortfall(runs, caution), -self.way * mean_of(runs, self.metric)


@dataclass(frozen=True, repr=False)
class Findings:
    aim: Aim
    trials: list[Trial]
    best: Point  # the winner of the search
    confirmation: Comparison  # of "tuned" with "unchanged", on days that the search never saw
    start: Scenario  # with its dispatcher, if that is built in
    candidate: Scenario  # likewise, at the best point
    own_dispatchers: tuple[str, ...]  # at the start and at the best point, if they are the user's
    runs: int
    notes: list[str]

    @property
    def gain(self) -> Difference:
        return self.confirmation.change(TUNED, UNCHANGED, self.aim.metric)

    @property
    def improved(self) -> bool:
        """Whether the gain is established on fresh days, or is that of the only day there is."""
        return self.gain.sign == self.aim.way

    def meets(self, label: str = TUNED) -> bool:
        """Whether "tuned" or "unchanged" met the targets on the fresh days."""
        runs = self.confirmation.values[label]
        return all(each.met(runs) for each in requirements(self.aim.targets))

    @cached_property
    def adopted(self) -> bool:
        """Whether the best point is to be preferred to the start."""
        runs = self.confirmation.values
        if not all(runs[TUNED]):
            return False
        if self.meets(UNCHANGED):
            return self.improved and self.meets()
        after, before = (self.aim.shortfall(runs[label]) for label in (TUNED, UNCHANGED))
        nearer = any(map(self._nearer, self.aim.targets))
        return self.meets() or (nearer and after < before)

    def _nearer(self, target: Target) -> bool:
        change = self.confirmation.change(TUNED, UNCHANGED, target.metric)
        return change.sign == (1 if target.at_least else -1)

    @property
    def scenario(self) -> Scenario:
        """The one to use: at the best point if that is `adopted`, and otherwise the start."""
        return self.candidate if self.adopted else self.start

    @cached_property
    def table(self) -> "pd.DataFrame":
        """A row for each trial: its keys, whether it met the targets, mean metrics, any `error`."""
        names = names_in(run for trial in self.trials for run in trial.runs)
        rows = [
            (
                *point_cells(point),
                bool(runs) and not self.aim.shortfall(runs),
                *(mean_of(runs, name) for name in names),
                error,
            )
            for point, runs, _, error in self.trials
        ]
        return frame(rows, *self.best, "meets_targets", *names, "error")

    def to_dict(self) -> dict[str, Any]:
        facts = {name: getattr(self, name) for name in ("best", "improved", "adopted", "runs")}
        return {
            "scenario": self.confirmation.scenario,
            "maximise" if self.aim.way > 0 else "minimise": self.aim.metric,
            "targets": [target._asdict() for target in self.aim.targets],
            **facts,
            "meets_targets": self.meets(),
            "gain": self.gain.estimate._asdict() | {"verdict": self.gain.verdict},
            "trials": len(self.trials),
            "confirmation": self.confirmation.to_dict(),
            "notes": self.notes,
        }
