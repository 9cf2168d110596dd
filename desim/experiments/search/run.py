"""A search whose points are judged by runs."""

from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np

from ...errors import DesimError, DispatcherError, InputError
from ...results.metrics import Metrics
from ..runs.jobs import Setup
from ..runs.runner import Runner, seed_list
from ..variants import Point
from .evolution import Loss, minimise
from .space import Space

MOST_TRIALS = 10_000


class Trial(NamedTuple):
    point: Point
    runs: list[Metrics]  # by seed; none if it failed
    loss: Loss | None  # None if it failed, or if its loss is undefined
    error: str | None = None

    @property
    def rank(self) -> tuple[Loss, ...]:
        """Less is better, and those without a loss come last."""
        return (1,) if self.loss is None else (0, self.loss)


def search(
    runner: Runner,
    setup_at: Callable[[Point], Setup],
    space: Space,
    seeds: Sequence[int],
    loss_of: Callable[[list[Metrics]], Loss],
    trials: int,
) -> list[Trial]:
    """Try so many points on the same seeds. Gives them in the order tried; the best has least rank.

    `setup_at` is usually `Variants.setup`, whose measures can add what `loss_of` needs to each
    run's metrics. Call it within `with runner`, which has the pool and resumes from its cache.
    """
    check_trials(trials, seeds)
    tried: list[Trial] = []

    def ranks_of(points: list[Point]) -> list[Loss]:
        tried.extend(try_points(runner, setup_at, points, seeds, loss_of))
        if all(trial.error for trial in tried) and len(tried) >= min(trials, 10):
            raise DispatcherError(f"every trial failed. The first: {tried[0].error}")
        return [trial.rank for trial in tried[-len(points) :]]

    runner.expect(trials * len(seeds))
    minimise(ranks_of, space, trials)
    return tried


def check_trials(trials: int, seeds: int | Sequence[int]) -> None:
    if not isinstance(trials, int) or not 1 <= trials <= MOST_TRIALS:
        raise InputError(f"trials: {trials!r} should be from 1 to {MOST_TRIALS:,}.")
    seed_list(seeds, trials)


def try_points(
    runner: Runner,
    setup_at: Callable[[Point], Setup],
    points: list[Point],
    seeds: Sequence[int],
    loss_of: Callable[[list[Metrics]], Loss] = lambda _: 0.0,
) -> list[Trial]:
    """A point that the scenario refuses, or on which a run fails, is a trial with an error."""
    setups, trials = {}, {}
    for at, point in enumerate(points):
        try:
            setups[at] = setup_at(point)
        except DesimError as error:
            trials[at] = Trial(point, [], None, str(error))
    for at, outcomes in zip(setups, runner.run(list(setups.values()), seeds), strict=True):
        if fault := next(filter(None, (outcome.error for outcome in outcomes)), None):
            trials[at] = Trial(points[at], [], None, fault)
        else:
            loss = loss_of(runs := [outcome.metrics for outcome in outcomes])
            trials[at] = Trial(points[at], runs, None if np.isnan(loss).any() else loss)
    return [trials[at] for at in range(len(points))]
