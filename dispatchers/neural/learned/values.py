"""The learned weights, and how they correct one tick's valuation."""

import math

import numpy as np

from desim.training.arrays import Arrays

from ...lookahead.pricing import with_eagerness
from ...lookahead.tuning import Tuning
from ...lookahead.valuation import scarcity_of
from ...lookahead.workload import Gauges
from .networks import CLAIM_FEATURES, COURIER_FEATURES

POLICY = "learned"
HIDDEN_UNITS = 6

# The look-ahead's constants that get a factor, with how far training varies its logarithm.
CONSTANTS = {
    **dict.fromkeys(("scarce_load", "long_wait", "longest_trips"), 0.12),
    **dict.fromkeys(("scarcity_slope", "idle_relief", "scarce_price", "overload_slope"), 0.3),
    **dict.fromkeys(("overtime_price", "overtime_guard", "travel_price", "lateness_price"), 0.3),
    **dict.fromkeys(("long_wait_guard", "longest_favour", "old_claim_doubt", "reach"), 0.3),
    **dict.fromkeys(("backlog_price", "charger_price", "few_claims_allowance", "loss"), 0.5),
    **dict.fromkeys(("short_first", "deadline_urgency", "promise_doubt", "prudence"), 0.5),
    **dict.fromkeys(("preorder_lead", "readiness", "early_start", "patience_span"), 0.4),
    **dict.fromkeys(("flexibility", "idle_flexibility", "least_improvement"), 0.7),
    **dict.fromkeys(("moving_price", "standby_weight", "background"), 0.7),
}
# Those that also change from tick to tick: by a factor, or by an amount.
_SCALED = ("scarce_price", "overtime_share", "moving_price", "ample_allowance")
_SHIFTED = ("allowance", "long_trip_doubt", "travel_price", "ample_price")
_SHIFT_UNIT = 0.15
CONTEXT = ("load", "idle_share", "leaving_share")
TRENDS = ("claims_in_a_job", "demand_rising", "fleet_rising")

FEATURES = {
    "courier": list(COURIER_FEATURES),
    "claim": list(CLAIM_FEATURES),
    "context": list(CONTEXT),
    "trends": list(TRENDS),
    "prices": [*_SCALED, *_SHIFTED],
    "constants": list(CONSTANTS),
}
WITH_PRICES = ("completion", "worth")  # arrays that only a training with prices changes
NETWORKS = {"courier": len(COURIER_FEATURES), "claim": len(CLAIM_FEATURES)}


def blank_weights(rng: np.random.Generator) -> Arrays:
    """Random hidden units with silent outputs: the dispatcher starts as `lookahead`."""
    prices = len(FEATURES["prices"])
    weights: Arrays = {
        "constants": np.zeros(len(CONSTANTS)),
        "prices": np.zeros((prices, 1 + len(CONTEXT))),
        "trends": np.zeros((prices, 1 + len(TRENDS))),
        "kitchens": np.zeros(1),
        "completion": np.zeros(1),  # as the option, but a logarithm
        "worth": np.zeros(2 + len(CONTEXT) + len(TRENDS)),  # of a claim, when it may be rejected
    }
    for name, inputs in NETWORKS.items():
        weights[f"{name}.hidden"] = rng.normal(0, 0.5, (HIDDEN_UNITS, inputs + len(CONTEXT)))
        weights[f"{name}.output"] = np.zeros(HIDDEN_UNITS)
        weights[f"{name}.direct"] = np.zeros(inputs)  # while couriers are scarce
        weights[f"{name}.ample"] = np.zeros(inputs)  # and while they are not
    return weights


class Values:
    def __init__(self, weights: Arrays) -> None:
        self._factors = dict(zip(CONSTANTS, np.exp(weights["constants"]).tolist(), strict=True))
        self._completion = math.exp(weights["completion"][0])
        prices = np.hstack([weights["prices"], weights["trends"]])
        self._prices = np.vstack([prices, weights["worth"]]).astype(float)
        self._networks = [_Network(weights, name) for name in NETWORKS]
        self.trust_in_kitchens = 1 + float(weights["kitchens"][0])

    def correct(
        self, tuning: Tuning, gauges: Gauges, trends: tuple[float, float]
    ) -> tuple[Tuning, float, list[np.ndarray]]:
        """This tick's constants, its factor on a lost claim's price, and its networks.

        `trends` are those of demand and of the fleet.
        """
        constants = with_eagerness(tuning, self._completion, self._completion)._asdict()
        for name, factor in self._factors.items():
            constants[name] *= factor
        scarcity = scarcity_of(Tuning(*constants.values()), gauges)
        load, crowd = (
            math.log(max(x, 1e-9)) for x in (gauges.load / 1.5, gauges.rate * gauges.job)
        )
        context = [1.0, 2 * load, 8 * gauges.idle - 1, 5 * gauges.leaving - 1]
        terms = np.array([*context, 1.0, crowd / 2 - 2, 2 * trends[0], 4 * trends[1]]).clip(-2, 2)
        networks = [each.given(terms[1 : len(context)], scarcity) for each in self._networks]

        terms[: len(context)] *= scarcity
        terms[len(context) : -2] *= 1 - scarcity, scarcity
        *changes, worth = (self._prices @ terms).tolist()
        for name, change in zip(_SCALED, changes, strict=False):
            constants[name] *= math.exp(change)
        for name, change in zip(_SHIFTED, changes[len(_SCALED) :], strict=True):
            constants[name] += _SHIFT_UNIT * change
        constants["travel_price"] = max(constants["travel_price"], 0.0)
        constants["ample_price"] = max(constants["ample_price"], tuning.ample_price / 10)
        return Tuning(*constants.values()), math.exp(worth), networks


class _Network:
    def __init__(self, weights: Arrays, name: str) -> None:
        inputs, hidden = NETWORKS[name], weights[f"{name}.hidden"]
        self._of_context = hidden[:, inputs:].astype(float)
        self._ample, self._more = np.zeros((2, HIDDEN_UNITS + 1, inputs + 1))
        self._ample[:-1, :-1] = hidden[:, :inputs]
        self._ample[-1, :-1] = weights[f"{name}.ample"]
        self._more[:-1, -1] = weights[f"{name}.output"]
        self._more[-1, :-1] = weights[f"{name}.direct"] - weights[f"{name}.ample"]

    def given(self, context: np.ndarray, scarcity: float) -> np.ndarray:
        """The context is the same for all in a tick, so it joins the weight of the input `one`."""
        network = self._ample + scarcity * self._more
        network[:-1, -2] += self._of_context @ context
        return network
