"""The `learned` dispatcher."""

from typing import TYPE_CHECKING

import numpy as np

from desim.routing.plan import Plan

from ...lookahead import Lookahead
from ...lookahead.coverage import Coverage
from ...lookahead.foresight import draw_maps
from ...lookahead.valuation import Valuation
from ...lookahead.workload import Estimates
from ..weights import SHIPPED, load_weights
from .values import FEATURES, POLICY, Values, blank_weights

if TYPE_CHECKING:
    from .values import Arrays


class Learned(Lookahead):
    """`lookahead`, with networks that tell what a courier's state and a waiting claim are worth.

    `weights` is a file or folder from `desim train`; the default is the shipped weights.
    `completion` is as for `lookahead`.
    """

    def __init__(self, weights: "str | Arrays | None" = None, completion: float = 1.0) -> None:
        super().__init__(completion)
        self._values = Values(weights if isinstance(weights, dict) else _load(weights))

    def line_up(self, plan: Plan, couriers: np.ndarray) -> np.ndarray:
        """By shift and place, so that the order of the couriers' table changes nothing."""
        keys = [plan.couriers[name][couriers] for name in ("speed", "y", "x", "end", "start")]
        return couriers[np.lexsort(keys)]

    def appraise(self, estimates: Estimates, coverage: Coverage, surveyed: bool) -> Valuation:
        if surveyed:
            self._maps = draw_maps(coverage)
        return self._values.appraise(
            self.tuning, self.operation, estimates, self._maps, coverage.frame
        )


def _load(source: str | None) -> "Arrays":
    weights = load_weights(str(source or SHIPPED / f"{POLICY}.safetensors"), POLICY)
    weights.check_features(FEATURES)
    weights.check_shapes(blank_weights(np.random.default_rng(0)))
    return weights.arrays
