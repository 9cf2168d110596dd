"""The learned weights, and how they correct one tick's valuation."""

import math

import numpy as np

from ...lookahead.tuning import Tuning
from ...lookahead.valuation import Operation, Valuation, appraise, scarcity_of
from ...lookahead.workload import Estimates, Gauges
from .networks import CLAIM_FEATURES, COURIER_FEATURES, Foresight

POLICY = "learned"
HIDDEN_UNITS = 6

Arrays = dict[str, np.ndarray]

CONTEXT = ("load", "idle_share", "leaving_share")
# Constants of the look-ahead that the context corrects: by a factor, or by an amount.
_SCALED = ("scarce_price", "overtime_share", "moving_price", "ample_allowance")
_SHIFTED = ("allowance", "long_trip_doubt", "travel_price")
_SHIFT_UNIT = 0.15

FEATURES = {
    "courier": list(COURIER_FEATURES),
    "claim": list(CLAIM_FEATURES),
    "context": list(CONTEXT),
    "prices": [*_SCALED, *_SHIFTED],
}
NETWORKS = {"courier": len(COURIER_FEATURES), "claim": len(CLAIM_FEATURES)}


def blank_weights(rng: np.random.Generator) -> Arrays:
    """Random hidden units with silent outputs: the dispatcher starts as `lookahead`."""
    weights: Arrays = {"prices": np.zeros((len(FEATURES["prices"]), 1 + len(CONTEXT)))}
    for name, inputs in NETWORKS.items():
        weights[f"{name}.hidden"] = rng.normal(0, 0.5, (HIDDEN_UNITS, inputs + len(CONTEXT)))
        weights[f"{name}.output"] = np.zeros(HIDDEN_UNITS)
        weights[f"{name}.direct"] = np.zeros(inputs)
    return weights


class Values:
    def __init__(self, weights: Arrays) -> None:
        self._prices = weights["prices"].astype(float)
        self._networks = {name: _Network(weights, name) for name in NETWORKS}

    def appraise(
        self,
        tuning: Tuning,
        operation: Operation,
        estimates: Estimates,
        maps: np.ndarray,
        frame: np.ndarray,
    ) -> Valuation:
        """Corrections fade with scarcity: a courier's future is worth little among many idle."""
        gauges = Gauges(*estimates.gauges.item())
        strength = scarcity_of(tuning, gauges)
        features = (2 * math.log(max(gauges.load, 1e-9) / 1.5), 8 * gauges.idle - 1)
        context = np.array([1.0, *features, 5 * gauges.leaving - 1]).clip(-2, 2)

        changes = dict(
            zip(FEATURES["prices"], (strength * (self._prices @ context)).tolist(), strict=True)
        )
        scaled = {name: getattr(tuning, name) * math.exp(changes[name]) for name in _SCALED}
        shifted = {name: getattr(tuning, name) + _SHIFT_UNIT * changes[name] for name in _SHIFTED}
        shifted["travel_price"] = max(shifted["travel_price"], 0.0)
        courier, claim = (net.given(context[1:], strength) for net in self._networks.values())
        foresight = Foresight(courier, claim, maps, frame)
        return appraise(tuning._replace(**scaled, **shifted), operation, estimates, foresight)


class _Network:
    def __init__(self, weights: Arrays, name: str) -> None:
        inputs, hidden = NETWORKS[name], weights[f"{name}.hidden"]
        self._of_context = hidden[:, inputs:].astype(float)
        self._fixed, self._faded = np.zeros((2, HIDDEN_UNITS + 1, inputs + 1))
        self._fixed[:-1, :-1] = hidden[:, :inputs]
        self._faded[:-1, -1] = weights[f"{name}.output"]
        self._faded[-1, :-1] = weights[f"{name}.direct"]

    def given(self, context: np.ndarray, strength: float) -> np.ndarray:
        """The context is the same for all in a tick, so it joins the weight of the input `one`."""
        network = self._fixed + strength * self._faded
        network[:-1, -2] += self._of_context @ context
        return network
