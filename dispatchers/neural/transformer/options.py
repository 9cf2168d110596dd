"""The options of `desim train --policy transformer`."""

from typing import Annotated, Literal

from pydantic import Field

from desim.learning.rewards import RewardSettings
from desim.settings import PositiveDuration, Share
from desim.training.learner import TrainingSettings
from desim.units import HOUR

from .settings import Architecture

Positive = Annotated[float, Field(gt=0)]


class Options(TrainingSettings, Architecture, RewardSettings):
    iterations: Annotated[int, Field(ge=1)] = 16
    days: Annotated[int, Field(ge=1, le=1024)] = 8  # played side by side in an iteration
    minibatch: Annotated[int, Field(ge=1)] = 128  # offers
    epochs: Annotated[int, Field(ge=1, le=100)] = 2

    teacher: str = "hungarian"
    cloning: Share = 0.1  # of the budget, spent before PPO
    cloning_rate: Positive = 3e-3
    softening: Positive = 1.5  # A clone is too sure of itself to explore: its logits are divided.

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

    @property
    def half_lives(self) -> tuple[float, float]:
        """Deliveries pay long after the choice that earned them, so ratios need longer ones."""
        usual = (180.0, 20.0) if self.reward == "additive" else (HOUR, HOUR / 2)
        return self.half_life or usual[0], self.trace_half_life or usual[1]
