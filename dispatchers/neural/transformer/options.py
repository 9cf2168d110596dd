"""The options of `desim train --policy transformer`."""

from typing import Annotated, Any, Literal

from pydantic import Field, model_validator

from desim.errors import InputError
from desim.learning.rewards import RewardSettings
from desim.settings import Positive, PositiveDuration, Share
from desim.training.learner import TrainingSettings
from desim.units import HOUR

from .settings import Architecture

_ONLY_FOR = {
    "gamble": {*RewardSettings.model_fields, "half_life", "trace_half_life", "most_kl"}
    | {"discount", "bootstrap"},
    "claim": {"waiting", "scarcity", "fairness"},
}
_SETTLED_BY_START = {*Architecture.model_fields, "teacher", "cloning", "cloning_rate", "softening"}
# The defaults that differ with credit by claim, and then with weights to start from.
_BY_CLAIM = {
    "size": "small",
    "features": "job,time,distance,rivalry,route,fleet,prospects",
    "candidates": 6,
    "refill": True,
    "teacher": "greedy",  # Its days only set the scales of the features.
    "cloning": 0,
    "learning_rate": 2e-3,
    "entropy": 0.003,
}
_FROM_START = {"learning_rate": 3e-4}


class Options(TrainingSettings, Architecture, RewardSettings):
    iterations: Annotated[int, Field(ge=1)] = 16
    days: Annotated[int, Field(ge=1, le=1024)] = 8  # played side by side in an iteration
    minibatch: Annotated[int, Field(ge=1)] = 128  # offers
    epochs: Annotated[int, Field(ge=1, le=100)] = 2
    workers: Annotated[int, Field(ge=1, le=256)] = 1  # processes that play days

    start: str | None = None  # weights to go on from
    teacher: str = "hungarian"
    cloning: Share = 0.1  # of the budget, spent before reinforcement
    cloning_rate: Positive = 3e-3
    softening: Positive = 1.5  # A clone is too sure of itself to explore: its logits are divided.

    credit: Literal["gamble", "claim"] = "gamble"
    # With credit by claim, in claims: what a typical job of a customer's waiting costs; a factor
    # on the price of scarce couriers; and the share of it that a long trip is let off.
    waiting: Annotated[float, Field(gt=0, le=10)] = 0.5
    scarcity: Annotated[float, Field(ge=0, le=10)] = 1.0
    fairness: Share = 0.7

    learning_rate: Positive = 3e-3  # It falls over the budget, and so does `entropy`.
    entropy: Annotated[float, Field(ge=0)] = 0.01
    half_life: PositiveDuration | None = None  # of the discount
    trace_half_life: PositiveDuration | None = None  # of GAE's λ

    # Each of these is a safeguard, to be switched off only in order to study it.
    discount: Literal["time", "claim"] = "time"
    bootstrap: bool = True
    normalise: bool = True
    clip: Positive | None = 0.2
    most_kl: Positive | None = 0.02

    @model_validator(mode="before")
    @classmethod
    def _suit_the_method(cls, given: Any) -> Any:
        started = bool(given.get("start"))
        credit = given.get("credit", "claim" if started else "gamble")
        for other, names in _ONLY_FOR.items():
            for name in sorted(given.keys() & names) if credit != other else ():
                raise InputError(
                    f"`{name}` counts only with credit={other}. Give that, or drop it."
                )
        for name in sorted(given.keys() & _SETTLED_BY_START) if started else ():
            raise InputError(f"`{name}` is settled by the weights in `start`. Drop one of the two.")
        usual = (_BY_CLAIM if credit == "claim" else {}) | (_FROM_START if started else {})
        return usual | {"credit": credit} | given

    @property
    def half_lives(self) -> tuple[float, float]:
        """Deliveries pay long after the choice that earned them, so ratios need longer ones."""
        usual = (180.0, 20.0) if self.reward == "additive" else (HOUR, HOUR / 2)
        return self.half_life or usual[0], self.trace_half_life or usual[1]
