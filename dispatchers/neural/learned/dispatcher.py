"""The `learned` dispatcher."""

from dataclasses import replace
from typing import Any

import numpy as np

from desim.gamble import Gamble
from desim.routing.plan import Plan
from desim.training.arrays import Arrays, part_of

from ...lookahead import Lookahead
from ...lookahead.coverage import Coverage
from ...lookahead.pricing import Stakes
from ...lookahead.tuning import Tuning
from ...lookahead.workload import Gauges
from ..weights import SHIPPED, Weights, load_weights
from .habits import NO_KITCHENS, Habits
from .networks import Foresight, draw_maps
from .values import FEATURES, POLICY, WITH_PRICES, Values, blank_weights

HABITS = "habits."  # before the names of their arrays
_RECENT_CLAIMS = 20


class Learned(Lookahead):
    """`lookahead`, with networks that tell what a courier's state and a waiting claim are worth.

    `weights` is a file or folder from `desim train`; the default is the shipped weights.
    The other options are as for `lookahead`.
    """

    def __init__(
        self, weights: str | Arrays | None = None, completion: float = 1.0, **options: Any
    ) -> None:
        super().__init__(completion, **options)
        arrays = weights if isinstance(weights, dict) else read_arrays(weights)
        self._values = Values(arrays)
        self._habits = Habits(habits) if (habits := part_of(arrays, HABITS)) else None
        self._given_forecast = self.forecast

    def line_up(self, plan: Plan, couriers: np.ndarray) -> np.ndarray:
        """By shift and place, so that the order of the couriers' table changes nothing."""
        keys = [plan.couriers[name][couriers] for name in ("speed", "y", "x", "end", "start")]
        return couriers[np.lexsort(keys)]

    def correct(
        self, tuning: Tuning, stakes: Stakes, gamble: Gamble, gauges: Gauges, surveying: bool
    ) -> tuple[Tuning, Stakes]:
        if surveying:
            self._recall_habits(gamble, gauges.job)
        tuning, worth, self._networks = self._values.correct(tuning, gauges, self._trends)
        return tuning, stakes._replace(
            lost=worth * stakes.lost, lost_metre=worth * stakes.lost_metre
        )

    def foresee(self, coverage: Coverage, surveyed: bool) -> Foresight:
        if surveyed:
            self._maps = draw_maps(coverage)
        courier, claim = self._networks
        return Foresight(courier, claim, self._maps, coverage.frame, self._kitchens)

    def _recall_habits(self, gamble: Gamble, job: float) -> None:
        """Those of another city would only mislead."""
        self.forecast, self._trends, self._kitchens = self._given_forecast, (0.0, 0.0), NO_KITCHENS
        if not (habits := self._habits):
            return
        habits.forecast.move_to(gamble.origin)
        recent = gamble.history[-_RECENT_CLAIMS:]
        if habits.cover(np.column_stack([recent.source_x, recent.source_y])):
            self.forecast = self.forecast or habits.forecast
            self._trends, trust = habits.trends(gamble.clock, job), self._values.trust_in_kitchens
            self._kitchens = habits.kitchens(gamble.clock) * (1, 1, max(trust, 0.0))


def read_arrays(source: str | None) -> Arrays:
    weights = load_weights(str(source or SHIPPED / f"{POLICY}.safetensors"), POLICY)
    blank = blank_weights(np.random.default_rng(0))
    if "constants" not in weights.features:
        weights = _from_first_release(weights, blank)
    weights.check_features(FEATURES)
    habits = {name: array for name, array in weights.arrays.items() if name.startswith(HABITS)}
    weights.check_shapes(blank | habits)
    return weights.arrays


def _from_first_release(weights: Weights, blank: Arrays) -> Weights:
    """Those had one price less, and none of the arrays that are added here. Zeros leave them so."""
    added = ("constants", "trends", "kitchens", *WITH_PRICES, "courier.ample", "claim.ample")
    arrays = {name: blank[name] for name in added} | weights.arrays
    if "prices" in arrays and arrays["prices"].ndim == 2:
        arrays["prices"] = np.pad(arrays["prices"], ((0, 1), (0, 0)))
    features = {**weights.features, **{kind: FEATURES[kind] for kind in ("trends", "constants")}}
    if features.get("prices") == FEATURES["prices"][:-1]:
        features["prices"] = FEATURES["prices"]
    return replace(weights, arrays=arrays, features=features)
