"""Finding the winner: a broad search, a closer one, and finals on more days."""

import math
from collections.abc import Callable, Sequence

import numpy as np

from ...errors import InputError
from ...results.metrics import Metrics
from ...statistics.intervals import special
from ...statistics.measures import unit_of
from ...statistics.targets import Requirement, Target, requirements
from ..runs.jobs import Setup
from ..runs.runner import Runner
from ..search.evolution import Loss
from ..search.run import Trial, search, try_points
from ..search.space import Space
from ..search.surface import promising
from ..variants import Point
from .findings import Aim

_BROAD = 0.5  # of the trials
_BATCH = 3
_FINALISTS = 7
# Standard errors that are kept in hand, so that the fresh days should meet the targets too.
_IN_HAND = 1.0


class Contest:
    """The search's few days may all be hard, or all easy, and are so for every trial alike.

    The finalists' further days show by how much, which corrects the targets for all the others.
    """

    def __init__(
        self,
        runner: Runner,
        setup_at: Callable[[Point], Setup],
        aim: Aim,
        seeds: Sequence[int],
        further: Sequence[int],
    ) -> None:
        self._runner, self._setup_at, self._seeds, self._further = runner, setup_at, seeds, further
        self._aim = self._corrected = aim
        self._caution = _IN_HAND / math.sqrt(len(seeds) + len(further))
        self._finals: dict[str, tuple[Trial, Trial]] = {}  # on the search's days, and on all
        self.tried: list[Trial] = []

    def winner(self, space: Space, trials: int) -> Point:
        every = math.prod(values.count for values in space.values()) <= trials
        broad = trials if every else math.ceil(_BROAD * trials)
        self._runner.expect(_FINALISTS * len(self._further) + (trials - broad) * len(self._seeds))
        self.tried = search(self._runner, self._setup_at, space, self._seeds, self._loss, broad)
        if all(trial.loss is None for trial in self.tried):
            raise InputError(f"{self._aim.metric} is undefined in every trial. Try other ranges.")
        self._promote()
        for most in ((broad + trials) // 2, trials):
            while points := self._closer(space, min(_BATCH, most - len(self.tried))):
                more = try_points(self._runner, self._setup_at, points, self._seeds, self._loss)
                self.tried += more
            self._promote()
        for _ in range(_FINALISTS - len(self._finals)):
            self._promote()
        return min((every for _, every in self._finals.values()), key=lambda t: t.rank).point

    def _loss(self, runs: list[Metrics]) -> Loss:
        return self._corrected.loss(runs, 0)

    def _closer(self, space: Space, count: int) -> list[Point]:
        if count <= 0:
            return []
        limits = requirements(self._corrected.targets)
        outcomes = [
            [trial.loss[1], *(each.room(trial.runs) for each in limits)]
            if trial.loss is not None
            else [math.nan] * (1 + len(limits))
            for trial in self.tried
        ]
        best, points = min(self.tried, key=lambda t: t.rank), [t.point for t in self.tried]
        return promising(space, points, np.array(outcomes), best.point, count)

    def _promote(self) -> None:
        """Run the best trial that is not yet a finalist on the further days."""
        left = [t for t in self.tried if t.loss is not None and repr(t.point) not in self._finals]
        if not left:
            return
        trial = min(left, key=lambda trial: trial.rank)
        (more,) = try_points(self._runner, self._setup_at, [trial.point], self._further)
        runs = trial.runs + more.runs
        loss = None if more.error else self._aim.loss(runs, self._caution)
        self._finals[repr(trial.point)] = trial, Trial(trial.point, runs, loss)
        self._corrected = self._aim._replace(
            targets=list(map(self._corrected_target, self._aim.targets))
        )
        self.tried = [
            each if each.loss is None else each._replace(loss=self._loss(each.runs))
            for each in self.tried
        ]

    def _corrected_target(self, target: Target) -> Target:
        """The bound that a trial must meet on the search's days to meet the target on all days.

        It is moved by as much as those days flattered or wronged the finalist nearest to it.
        """
        scale = (abs(target.bound) or 1) * (1 if target.at_least else -1)

        def level(runs: list[Metrics], days: float | None = None, caution: float = 0) -> float:
            return target.bound + scale * Requirement([target], days).room(runs, caution)

        levels = [
            (level(few.runs), level(every.runs, target.days, self._caution))
            for few, every in self._finals.values()
        ]
        few, every = min(
            levels, key=lambda both: np.nan_to_num(abs(both[1] - target.bound), nan=np.inf)
        )
        bound = target.bound + few - every
        if unit_of(target.metric) == "%":  # Luck moves a share less, the nearer it is to its end.
            odds = special().logit(np.clip([target.bound, few, every], 1e-3, 1 - 1e-3))
            bound = special().expit(odds @ [1, 1, -1]) if 0 < target.bound < 1 else target.bound
        return target._replace(bound=target.bound if np.isnan(bound) else float(bound), days=None)
