"""The Gymnasium environment: one step for each claim that has a courier to choose."""

from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Annotated, Any

import gymnasium
import numpy as np
from gymnasium import spaces
from pydantic import Field

from ..errors import InputError
from ..results.recording import result_of
from ..results.result import Result
from ..scenario.loading import load_scenario
from ..scenario.parsing import checked
from ..scenario.scenario import Scenario
from .candidates import NOBODY
from .days import training_days
from .deliberation import SKIP, Deliberation, Offer
from .episode import Episode
from .features import FEATURES, LIMIT
from .rewards import RewardSettings

ENVIRONMENT_ID = "desim/Dispatch-v0"
# Features are computed anew after each assignment, so only for so many claims ahead.
_CLAIMS_AHEAD = 256

Observation = dict[str, np.ndarray]


class EnvironmentSettings(RewardSettings):
    candidates: Annotated[int, Field(ge=1, le=1000)] = 8
    insert: bool = True  # whether couriers who hold claims are candidates too


class _NoRendering(InputError, TypeError):
    """Stable-Baselines3 always asks for pictures, and does without them after a `TypeError`."""


class DispatchEnv(gymnasium.Env):
    """Action `k` gives the claim to its k-th nearest courier; the last is the fake courier.

    `reset(seed=n)` plays the day that `simulate(…, seed=n)` plays.
    """

    def __init__(
        self,
        scenario: Scenario | str | Path = "hard",
        overrides: Mapping[str, Any] | None = None,
        render_mode: str | None = None,
        processes: Iterable[Any] = (),
        **settings: Any,
    ) -> None:
        if render_mode is not None:
            raise _NoRendering("The environment does not render. Plot its `result()` instead.")
        self.scenario = load_scenario(scenario, overrides).with_processes(processes)
        self.settings = checked(EnvironmentSettings, settings)
        most = self.settings.candidates
        self._shapes = {
            kind: (most, len(names)) if kind in ("courier", "pair") else (len(names),)
            for kind, names in FEATURES.items()
        }
        boxes = {kind: spaces.Box(-LIMIT, LIMIT, shape) for kind, shape in self._shapes.items()}
        self.observation_space = spaces.Dict({**boxes, "action_mask": spaces.MultiBinary(most + 1)})
        self.action_space = spaces.Discrete(most + 1)
        self._episode: Episode | None = None
        self._offer: Offer | None = None
        self._ended = False

    def reset(
        self, *, seed: int | None = None, options: dict[str, Any] | None = None
    ) -> tuple[Observation, dict[str, Any]]:
        super().reset(seed=seed)
        day = training_days(self.np_random, 1)[0] if seed is None else seed
        self._episode = episode = Episode(self.scenario, day, self.settings, "environment")
        self._offer, self._ended = None, False
        self._observation = {
            kind: np.zeros(size, np.float32) for kind, size in self._shapes.items()
        }
        self._begin_gamble(episode)
        self._find_choice(episode)
        return self._observe(), {"day": day, "time": episode.now}

    def step(self, action: Any) -> tuple[Observation, float, bool, bool, dict[str, Any]]:
        episode = self._episode
        if episode is None or self._ended:
            raise gymnasium.error.ResetNeeded("There is no episode under way. Call reset().")
        if not self.action_space.contains(action):
            raise InputError(f"{action!r} is no action. Give 0 to {self.settings.candidates}.")
        began, legal = episode.now, bool(self.action_masks()[action])
        if self._offer is not None:
            self._choose(self._offer, int(action) if legal else self.settings.candidates)
            self._find_choice(episode)
        terms, self._ended = episode.collect(), episode.simulation.over
        info = {"time": episode.now, "elapsed": episode.now - began}
        details = {"reward_terms": terms, "masked_action": not legal}
        outcome = {"metrics": self.result().metrics} if self._ended else {}
        ends = self._ended and not episode.truncated, episode.truncated
        return self._observe(), float(sum(terms.values())), *ends, info | details | outcome

    def action_masks(self) -> np.ndarray:
        """Which actions are legal. The fake courier always is."""
        mask = np.zeros(self.settings.candidates + 1, bool)
        mask[-1] = True
        if self._offer is not None:
            mask[:-1] = self._offer.slots[self._row] != NOBODY
        return mask

    def result(self) -> Result:
        """The finished episode, as `simulate` would return it."""
        if self._episode is None:
            raise gymnasium.error.ResetNeeded("No episode has been played. Call reset().")
        return result_of(self._episode.simulation)

    def _begin_gamble(self, episode: Episode) -> None:
        if gamble := episode.simulation.gamble:
            settings = self.settings
            self._deliberation = Deliberation(gamble, settings.candidates, settings.insert)
            self._to_come = self._deliberation.claims

    def _choose(self, offer: Offer, action: int) -> None:
        row, assigns = self._row, action < self.settings.candidates
        self._to_come = self._to_come[np.argmax(self._to_come == offer.claims[row]) + 1 :]
        if assigns:
            choices = np.where(np.arange(len(offer.claims)) == row, action, SKIP)
            self._deliberation.accept(offer, choices)
        self._row += 1
        if assigns or self._row == len(offer.claims):
            self._offer = None

    def _find_choice(self, episode: Episode) -> None:
        """Go on, through as many ticks as it takes, to the next claim that has a candidate."""
        while self._offer is None and not episode.simulation.over:
            deliberation = self._deliberation
            couriers = deliberation.with_room()
            if len(self._to_come) and len(couriers):
                self._offer = deliberation.offer(self._to_come[:_CLAIMS_AHEAD], couriers)
                self._row = 0
                if self._offer is None:
                    self._to_come = self._to_come[_CLAIMS_AHEAD:]
            else:
                episode.advance(deliberation)
                self._begin_gamble(episode)

    def _observe(self) -> Observation:
        """At the end it is the last choice once more, whose value stands for what was cut off."""
        if (offer := self._offer) is not None:
            seen, slots = offer.features, offer.slots[self._row]
            self._observation = {
                "claim": seen.claims[self._row],
                "courier": seen.couriers[slots] * (slots != NOBODY)[:, None],
                "pair": seen.pairs[self._row],
                "gamble": seen.gamble,
            }
        copies = {kind: array.copy() for kind, array in self._observation.items()}
        return copies | {"action_mask": self.action_masks().astype(np.int8)}


gymnasium.register(ENVIRONMENT_ID, f"{__name__}:{DispatchEnv.__name__}")
