"""Evolution strategies: try opposite changes of the weights on one day, and follow the better.

The aim is completion rate at a delivery time no higher than the reference dispatcher's. A price
on delivery time, raised while it is too high and lowered while it is not, holds it there.
"""

import math
from collections.abc import Sequence
from typing import Annotated, Any

import numpy as np
from joblib import Parallel, delayed
from pydantic import Field

from desim.learning.days import MOST_DAYS, training_days, validation_days
from desim.results.metrics import Metrics
from desim.running import simulate
from desim.scenario.parsing import parse_override
from desim.scenario.scenario import Scenario
from desim.statistics.measures import CR, CTD
from desim.training.checkpoint import Row
from desim.training.learner import Days, TrainingSettings
from desim.training.scores import Scores, mean_scores

from ..learner import NetworkLearner
from ..weights import Weights
from .calibration import calibrated
from .dispatcher import Learned
from .values import FEATURES, POLICY, Arrays, blank_weights

REFERENCE = "lookahead"
# How far each kind of weight is varied.
_SPREADS = {"hidden": 0.15, "output": 0.045, "direct": 0.035, "prices": 0.2}
# Points of completion rate for 1% of delivery time: at first, and how it answers an excess.
USUAL_PRICE, _PRICE_DRIFT, _PRICE_SPRING, _SMOOTHING = 0.5, 0.01, 0.25, 0.25
_LARGEST_GAP = 2.0  # points; one freak day must not throw the weights

Positive = Annotated[float, Field(gt=0)]


class Options(TrainingSettings):
    iterations: Annotated[int, Field(ge=1)] = 150
    validation_days: Days = 16
    baselines: list[str] = ["hungarian", REFERENCE]  # noqa: RUF012
    pairs: Annotated[int, Field(ge=1, le=1000)] = 8  # of opposite changes, in an iteration
    days: Days = 24  # to train on; the reference is run once on each
    also: str | None = None  # KEY=VALUE: a variant of the scenario, given one more pair
    also_limit: str = REFERENCE  # the dispatcher whose delivery time the variant may have
    learning_rate: Positive = 1.5  # It falls over the budget.
    margin: float = 0.3  # % by which delivery time should undercut the reference's
    workers: Annotated[int, Field(ge=1)] | None = None  # default: every core


class Evolution(NetworkLearner):
    def __init__(self, scenario: Scenario, options: Options, seed: int) -> None:
        self._options = options
        self._variants = [(scenario, options.pairs)]
        if options.also:
            self._variants.append(
                (scenario.with_overrides(dict([parse_override(options.also)])), 1)
            )
        rng = np.random.default_rng(seed)
        self._arrays = blank_weights(rng)
        self._days = list(training_days(rng, options.days))
        self._drift, self._excess = np.zeros((2, len(self._variants)))
        self._references: dict[tuple[int, int], Metrics] = {}

    def improve(self, rng: np.random.Generator, progress: float) -> Row:
        step = {name: np.zeros_like(array) for name, array in self._arrays.items()}
        figures: Row = {}
        for variant, (scenario, pairs) in enumerate(self._variants):
            day = int(rng.choice(self._days_of(variant)))
            changes = [self._draw_change(rng) for _ in range(pairs)]
            trials = [_added(self._arrays, change, sign) for change in changes for sign in (1, -1)]
            if (variant, day) not in self._references:
                self._references[variant, day] = simulate(scenario, REFERENCE, day).metrics
            played = self._play(scenario, [(trial, day) for trial in trials])
            gained, slower = _against(played, self._references[variant, day])

            price = self._update_price(variant, slower.mean() + self._options.margin)
            merit = gained - price * slower
            gaps = np.clip((merit[::2] - merit[1::2]) / 2, -_LARGEST_GAP, _LARGEST_GAP)
            for change, gap in zip(changes, gaps, strict=True):
                step = _added(step, change, gap * (2 if variant else 1))
            where = "also/" if variant else "reward/"
            figures[f"{where}completion_points"] = float(gained.mean())
            figures[f"{where}delivery_time"] = float(-price * slower.mean())
            figures[f"price/{variant}"] = price

        rate = self._options.learning_rate * (1 - 0.9 * progress)
        self._arrays = _added(self._arrays, step, rate / sum(pairs for _, pairs in self._variants))
        return figures

    def merit(self, scores: Scores) -> tuple[float]:
        return ((scores[CR] or 0.0) - USUAL_PRICE * math.log(scores[CTD] or 1.0),)

    def finish(self, selected: Arrays) -> Arrays:
        """Set how choosy the weights are, so that each variant just keeps its limit on time."""
        limits, count = (REFERENCE, self._options.also_limit), self._options.validation_days
        trials = [
            (
                scenario,
                validation_days(count if variant else min(3 * count, MOST_DAYS)),
                limits[variant],
            )
            for variant, (scenario, _) in enumerate(self._variants)
        ]
        allowed = [
            _mean_time([simulate(on, limit, day).metrics for day in days])
            for on, days, limit in trials
        ]

        def excess(weights: Arrays) -> np.ndarray:
            played = [self._play(on, [(weights, day) for day in days]) for on, days, _ in trials]
            times = np.array([_mean_time(days) for days in played])
            return 100 * (times / allowed - 1) + self._options.margin

        return calibrated(selected, excess)

    def weights(self) -> Weights:
        return Weights(POLICY, dict(self._arrays), FEATURES, {})

    def play(self, policy: Arrays, days: Sequence[int]) -> list[Metrics]:
        return self._play(self._variants[0][0], [(policy, day) for day in days])

    def state(self) -> Arrays:
        return self._arrays | {"drift": self._drift, "excess": self._excess}

    def restore(self, state: Arrays) -> None:
        self._arrays = {name: state[name] for name in self._arrays}
        self._drift, self._excess = state["drift"].copy(), state["excess"].copy()

    def _days_of(self, variant: int) -> list[int]:
        """A variant is likely to be long, so fewer of its days are worth a reference run."""
        return self._days[: len(self._days) // 3 + 1 if variant else None]

    def _draw_change(self, rng: np.random.Generator) -> Arrays:
        return {
            name: rng.normal(0, _SPREADS[name.rpartition(".")[2]], array.shape)
            for name, array in self._arrays.items()
        }

    def _update_price(self, variant: int, excess: float) -> float:
        self._excess[variant] += _SMOOTHING * (np.clip(excess, -4, 4) - self._excess[variant])
        self._drift[variant] += _PRICE_DRIFT * self._excess[variant]
        change = self._drift[variant] + _PRICE_SPRING * self._excess[variant]
        return float(USUAL_PRICE * np.exp(np.clip(change, -3, 3)))

    def _play(self, scenario: Scenario, runs: list[tuple[Arrays, int]]) -> list[Metrics]:
        parallel = Parallel(self._options.workers or -1)
        return parallel(delayed(_play_one)(scenario, arrays, day) for arrays, day in runs)


def _play_one(scenario: Scenario, arrays: Arrays, day: int) -> Metrics:
    return simulate(scenario, Learned(arrays), day).metrics


def _mean_time(days: list[Metrics]) -> float:
    return mean_scores(days)[CTD] or 1.0


def _added(arrays: Arrays, change: Arrays, factor: Any) -> Arrays:
    return {name: array + factor * change[name] for name, array in arrays.items()}


def _against(played: list[Metrics], reference: Metrics) -> tuple[np.ndarray, np.ndarray]:
    """Points of completion rate gained, and % of delivery time lost."""
    rates, times = (np.array([run[name] or 0.0 for run in played]) for name in (CR, CTD))
    usual = reference[CTD] or 1.0
    return 100 * (rates - (reference[CR] or 0.0)), np.where(times > 0, 100 * (times / usual - 1), 0)
