"""Training the Transformer: cloning first, then PPO."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import replace

import numpy as np
import torch

from desim.errors import InputError
from desim.learning.days import training_days
from desim.learning.deliberation import Offer
from desim.results.metrics import Metrics
from desim.results.recording import result_of
from desim.scenario.scenario import Scenario
from desim.training.arrays import Arrays, part_of, prefixed
from desim.training.checkpoint import Row
from desim.training.scores import mean_scores

from ..learner import NetworkLearner
from ..weights import Weights
from . import cloning, ppo
from .batch import collate
from .optimiser import Optimiser
from .options import Options
from .policy import Policy
from .rollout import Play, play_together
from .settings import Architecture

_DAYS_AT_ONCE = 32
_LAST_RATE = 0.1  # as a share of the first


class TransformerLearner(NetworkLearner):
    def __init__(
        self, scenario: Scenario, options: Options, device: torch.device, seed: int
    ) -> None:
        # Where nobody can hold two claims, the network learns nothing about orders.
        can_insert = scenario.settings.rules.insert and any(
            (scenario.day(day).couriers["max_claims"] > 1).any()
            for day in training_days(np.random.default_rng(seed), 1)
        )
        options = options.model_copy(update={"insert": options.insert and can_insert})
        architecture = Architecture(**options.model_dump(include=set(Architecture.model_fields)))
        self._scenario, self._options = scenario, options
        self._policy = Policy(architecture, device, seed)
        self._optimiser = Optimiser(self._policy, clip=options.clip is not None)
        self._calibrated = self._reinforcing = False
        self._spread: ppo.Spread | None = None

    def improve(self, rng: np.random.Generator, progress: float) -> Row:
        options, days = self._options, training_days(rng, self._options.days)
        lessons = []
        if not self._reinforcing and (progress < options.cloning or not self._calibrated):
            lessons = [each for day in days for each in cloning.watch(self._scenario, day, options)]
        if not self._calibrated:
            self._calibrate([lesson.offer for lesson in lessons])
        if not self._reinforcing and progress >= options.cloning:
            self._reinforcing = True
            self._policy.network.soften(options.softening)
        if not self._reinforcing:
            self._optimiser.set_rate(options.cloning_rate * _fading(progress / options.cloning))
            return cloning.clone(self._optimiser, lessons, options, rng) if lessons else {}

        done = max(0.0, progress - options.cloning) / (1 - options.cloning)
        plays = play_together(self._policy, self._scenario, days, options, rng)
        self._optimiser.set_rate(options.learning_rate * _fading(done))
        figures, self._spread = ppo.improve(
            self._optimiser, plays, self._spread, options, options.entropy * (1 - done), rng
        )
        return figures | _describe(plays)

    def weights(self) -> Weights:
        return self._policy.weights()

    def play(self, policy: Arrays, days: Sequence[int]) -> list[Metrics]:
        weights = replace(self.weights(), arrays=policy)
        network, metrics = Policy.from_weights(weights, self._policy.device), []
        for first in range(0, len(days), _DAYS_AT_ONCE):
            some = days[first : first + _DAYS_AT_ONCE]
            metrics += _metrics(play_together(network, self._scenario, some, self._options))
        return metrics

    def state(self) -> Arrays:
        state = prefixed(self.policy(), "network/") | prefixed(self._optimiser.state(), "adam/")
        spread = np.array(self._spread or (), float)
        return state | {"reinforcing": np.array(self._reinforcing), "spread": spread}

    def restore(self, state: Arrays) -> None:
        self._policy.load(part_of(state, "network/"))
        self._optimiser.restore(part_of(state, "adam/"))
        self._calibrated, self._reinforcing = True, bool(state["reinforcing"])
        self._spread = ppo.Spread(*state["spread"].tolist()) if len(state["spread"]) else None

    def _calibrate(self, offers: Sequence[Offer]) -> None:
        if not offers:
            raise InputError(
                f"{self._scenario.name}: no claim ever had a courier to choose, so there is "
                "nothing to learn. Check its claims and shifts with `desim run`."
            )
        self._policy.network.calibrate(
            collate(offers, self._policy.device), self._options.normalise
        )
        self._calibrated = True


def _fading(done: float) -> float:
    return 1 - (1 - _LAST_RATE) * done


def _metrics(plays: Sequence[Play]) -> list[Metrics]:
    return [result_of(play.episode.simulation).metrics for play in plays]


def _describe(plays: Sequence[Play]) -> Row:
    earned: Counter[str] = Counter()
    for play in plays:
        for decision in play.decisions:
            earned.update(decision.terms)
    row: Row = {f"reward/{name}": total / len(plays) for name, total in earned.items()}
    return row | prefixed(mean_scores(_metrics(plays), NetworkLearner.shown), "training/")
