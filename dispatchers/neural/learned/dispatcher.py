"""The `learned` dispatcher."""

from typing import TYPE_CHECKING, Any

import numpy as np

from desim.routing.plan import Plan

from ...lookahead import Lookahead
from ...lookahead.coverage import Coverage
from ...lookahead.tuning import Tuning
from ...lookahead.valuation import Operation, Valuation
from ...lookahead.workload import Estimates
from ..weights import SHIPPED, load_weights
from .networks import draw_maps
from .values import FEATURES, POLICY, Values, blank_weights

if TYPE_CHECKING:
    from .values import Arrays


class Learned(Lookahead):
    """`lookahead`, with networks that tell what a courier's state and a waiting claim are worth.

    `weights` is a file or folder from `desim train`; the default is the shipped weights.
    The other options are as for `lookahead`.
    """

    def __init__(
        self, weights: "str | Arrays | None" = None, completion: float = 1.0, **options: Any
    ) -> None:
        super().__init__(completion, **options)
        self._values = Values(weights if isinstance(weights, dict) else _load(weights))

    def line_up(self, plan: Plan, couriers: np.ndarray) -> np.ndarray:
        """By shift and place, so that the order of the couriers' table changes nothing."""
        keys = [plan.couriers[name][couriers] for name in ("speed", "y", "x", "end", "start")]
        return couriers[np.lexsort(keys)]

    def appraise(
        self,
        tuning: Tuning,
        operation: Operation,
        estimates: Estimates,
        coverage: Coverage,
        surveyed: bool,
    ) -> Valuation:
        if surveyed:
            self._maps = draw_maps(coverage)
        return self._values.appraise(tuning, operation, estimates, self._maps, coverage.frame)


def _load(source: str | None) -> "Arrays":
    weights = load_weights(str(source or SHIPPED / f"{POLICY}.safetensors"), POLICY)
    weights.check_features(FEATURES)
    weights.check_shapes(blank_weights(np.random.default_rng(0)))
    return weights.arrays
