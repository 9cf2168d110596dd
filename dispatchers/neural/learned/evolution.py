"""Evolution strategies: play opposite changes of the weights on one day, and follow the better."""

import math
from collections.abc import Callable, Sequence
from typing import Annotated, Any, NamedTuple

import numpy as np
from joblib import Parallel, delayed
from pydantic import Field

from desim.learning.days import MOST_DAYS, training_days
from desim.results.metrics import Metrics
from desim.running import simulate
from desim.scenario.prices import prices_of
from desim.scenario.scenario import Scenario
from desim.settings import Positive
from desim.statistics.measures import CR, CTD, P95
from desim.training.arrays import Arrays, part_of, prefixed
from desim.training.checkpoint import Row
from desim.training.learner import Days, TrainingSettings
from desim.training.scores import Scores

from ..learner import NetworkLearner
from ..weights import Weights
from . import aims
from .dispatcher import HABITS, Learned
from .values import CONSTANTS, FEATURES, POLICY, WITH_PRICES, blank_weights

REFERENCE = "lookahead"
# How far each kind of weight is varied.
_SPREADS: dict[str, Any] = {
    **{"hidden": 0.15, "output": 0.04, "direct": 0.04, "ample": 0.02},
    **{"prices": 0.18, "trends": 0.18, "kitchens": 0.4, "completion": 0.6, "worth": 0.07},
    "constants": np.array(list(CONSTANTS.values())),
}
_FIRST_PAIRS = 300  # Steps shrink with the root of the pairs played, as if so many had been.
_STEP = 0.4  # At the usual rate, chance alone then moves a weight by under one spread.
_LEAST_GAP = 0.05  # % or points. A day on which no change matters more teaches little.
_FURTHER = 2.5  # for the few weights that adapt it to prices: their best values lie far off
_AVERAGING = 4  # The policy is a mean of the steps, of which about the last quarter counts.


class Options(TrainingSettings):
    iterations: Annotated[int, Field(ge=1)] = 300
    validation_days: Days = 16
    baselines: list[str] = ["hungarian", REFERENCE]  # noqa: RUF012
    pairs: Annotated[int, Field(ge=1, le=1000)] = 4  # of opposite changes, in an iteration
    days: Annotated[int, Field(ge=0, le=MOST_DAYS)] = 16  # to learn the operation's habits from
    also: str | None = None  # KEY=VALUE: a variant of the scenario, played in every fourth
    also_limit: str = REFERENCE  # the dispatcher who sets the variant's limits
    learning_rate: Positive = 1.5
    margin: float = 0.3  # % by which delivery time should undercut its limit
    workers: Annotated[int, Field(ge=1)] | None = None  # default: every core


class Course(NamedTuple):
    """One kind of day to train on."""

    scenario_of: Callable[[int], Scenario]
    turns: int = 1  # its share of the iterations
    limit: str = REFERENCE  # the dispatcher whose figures may not be exceeded
    tail: float = 0.0  # except the 95th percentile, by this %
    weight: float = 1.0  # of a turn; a longer day says more


class Evolution(NetworkLearner):
    """The first course is the one that is validated and tested."""

    shown = (P95, "overtime_s")

    def __init__(self, courses: list[Course], habits: Arrays, options: Options, seed: int) -> None:
        self._courses, self._habits, self._options = courses, prefixed(habits, HABITS), options
        self._turns = [at for at, course in enumerate(courses) for _ in range(course.turns)]
        self._arrays = self._mean = blank_weights(np.random.default_rng(seed))
        self._pressures, self._done = np.zeros((len(courses), 2, aims.FIGURES)), 0
        self.untrained = self.policy()

    def improve(self, rng: np.random.Generator, progress: float) -> Row:
        options, at = self._options, self._turns[self._done % len(self._turns)]
        course, (day,) = self._courses[at], training_days(rng, 1)
        scenario = course.scenario_of(day)
        aim, limited = aims.aim_and_limits(prices_of(scenario.settings))
        changes = [self._draw_change(rng, bool(aim[aims.COST])) for _ in range(options.pairs)]
        entrants: list[Any] = [_added(self._arrays, c, sign) for c in changes for sign in (1, -1)]
        entrants += [self._arrays, course.limit] if limited.any() else []
        figures = np.array(self._run(_figures, [(scenario, each, day) for each in entrants]))

        prices, row = aim, {}
        if limited.any():
            excess = figures[-2] - figures[-1]
            excess[[aims.TIME, aims.TAIL]] += options.margin, -course.tail
            prices = aim + limited * aims.prices_on_limits(self._pressures[at], excess)
            row = {f"excess/{at}/{name}": float(excess[n]) for n, name in enumerate(aims.NAMES)}
            row = {name: value for name, value in row.items() if math.isfinite(value)}
        trials = figures[: 2 * options.pairs]
        gains = np.nan_to_num(trials[1::2] - trials[::2]) @ prices / 2
        # Every day counts alike, however large its gains are by chance.
        size = math.hypot(math.sqrt(np.mean(gains**2)), _LEAST_GAP)
        self._follow(changes, course.weight * gains / size)
        return row

    def _follow(self, changes: list[Arrays], gains: np.ndarray) -> None:
        played = _FIRST_PAIRS + self._done * len(changes)
        rate = self._options.learning_rate * _STEP / math.sqrt(played)
        for change, gain in zip(changes, gains, strict=True):
            step = change | {name: _FURTHER * change[name] for name in WITH_PRICES}
            self._arrays = _added(self._arrays, step, rate * gain)
        self._done += 1
        share = _AVERAGING / (self._done + _AVERAGING - 1)
        self._mean = _added(self._mean, _added(self._arrays, self._mean, -1), share)

    def merit(self, scores: Scores) -> tuple[float]:
        price = aims.USUAL_PRICES[aims.TIME]
        return ((scores[CR] or 0.0) - price * math.log(scores[CTD] or 1.0),)

    def weights(self) -> Weights:
        return Weights(POLICY, self._mean | self._habits, FEATURES, {})

    def play(self, policy: Arrays, days: Sequence[int]) -> list[Metrics]:
        scenario_of = self._courses[0].scenario_of
        return self._run(_metrics, [(scenario_of(day), policy, day) for day in days])

    def state(self) -> Arrays:
        state = prefixed(self._arrays, "last/") | prefixed(self._mean, "mean/")
        return state | {"pressures": self._pressures, "done": np.array(self._done)}

    def restore(self, state: Arrays) -> None:
        last, mean = part_of(state, "last/"), part_of(state, "mean/")
        self._arrays, self._mean = ({n: each[n] for n in self._arrays} for each in (last, mean))
        self._pressures, self._done = state["pressures"].copy(), int(state["done"])

    def _draw_change(self, rng: np.random.Generator, priced: bool) -> Arrays:
        spreads = _SPREADS if priced else _SPREADS | dict.fromkeys(WITH_PRICES, 0.0)
        return {
            name: rng.normal(size=array.shape) * spreads[name.rpartition(".")[2]]
            for name, array in self._arrays.items()
        }

    def _run(self, measure: Callable[..., Any], runs: list[tuple[Scenario, Any, int]]) -> list[Any]:
        return Parallel(self._options.workers or -1)(
            delayed(measure)(scenario, who | self._habits if isinstance(who, dict) else who, day)
            for scenario, who, day in runs
        )


def _metrics(scenario: Scenario, arrays: Arrays, day: int) -> Metrics:
    return simulate(scenario, Learned(arrays), day).metrics


def _figures(scenario: Scenario, who: Arrays | str, day: int) -> np.ndarray:
    result = simulate(scenario, who if isinstance(who, str) else Learned(who), day)
    return aims.figures_of(result, by_trip=not any(prices_of(scenario.settings)))


def _added(arrays: Arrays, change: Arrays, factor: float) -> Arrays:
    return {name: array + factor * change[name] for name, array in arrays.items()}
