"""Training the Transformer: cloning first, then reinforcement by gamble (PPO) or by claim."""

from collections import Counter
from collections.abc import Callable, Iterable, Sequence
from dataclasses import replace
from typing import Any

import numpy as np
import torch
from joblib import Parallel, delayed

from desim.errors import InputError
from desim.learning.days import training_days
from desim.learning.deliberation import Offer
from desim.results.metrics import Metrics
from desim.scenario.scenario import Scenario
from desim.training.arrays import Arrays, part_of, prefixed
from desim.training.checkpoint import Row
from desim.training.scores import mean_scores

from ..learner import NetworkLearner
from ..weights import Weights, load_weights
from . import cloning, ppo, practice
from .batch import collate
from .optimiser import Optimiser
from .options import Options
from .policy import Policy
from .rollout import play_together
from .settings import POLICY, Architecture

ScenarioOf = Callable[[int], Scenario]

_DAYS_AT_ONCE = 6  # in a worker's task
_DAYS_TO_CALIBRATE = 32
_LAST_RATE, _LAST_BOLDNESS = 0.1, 0.04  # as shares of the first
# Every third task takes the likeliest choices, as the dispatcher will, once those are sensible.
_DECISIVE_EVERY, _DECISIVE_FROM = 3, 0.1


class TransformerLearner(NetworkLearner):
    def __init__(
        self, scenario_of: ScenarioOf, options: Options, device: torch.device, seed: int
    ) -> None:
        if options.start:
            self._policy = Policy.from_weights(load_weights(options.start, POLICY), device)
            shape = self._policy.architecture.model_dump()
        else:
            # Where nobody can hold two claims, the network learns nothing about orders.
            days = training_days(np.random.default_rng(seed), _DAYS_TO_CALIBRATE)
            insert = options.insert and any(_can_insert(scenario_of(day), day) for day in days)
            shape = options.model_dump(include=set(Architecture.model_fields)) | {"insert": insert}
            self._policy = Policy(Architecture(**shape), device, seed)
        self._scenario_of, self._options = scenario_of, options.model_copy(update=shape)
        if options.credit == "claim" and not self._options.has_prospects:
            raise InputError(
                "credit=claim needs a network with the `prospects` features. Add them to "
                "`features`, or give credit=gamble."
            )
        self._optimiser = Optimiser(self._policy, clip=options.clip is not None)
        self._calibrated = self._reinforcing = bool(options.start)
        self._spread: ppo.Spread | None = None
        self.untrained = self.policy() if options.start else None

    def improve(self, rng: np.random.Generator, progress: float) -> Row:
        options, days = self._options, training_days(rng, self._options.days)
        share = 0.0 if options.start else options.cloning
        clones, lessons = not self._reinforcing and progress < share, []
        if clones or not self._calibrated:
            for day in days if clones else days[:_DAYS_TO_CALIBRATE]:
                lessons += cloning.watch(self._scenario_of(day), day, options)
        if not self._calibrated:
            self._calibrate([lesson.offer for lesson in lessons])
        if clones:
            self._optimiser.set_rate(options.cloning_rate * _fading(progress / share))
            return cloning.clone(self._optimiser, lessons, options, rng) if lessons else {}

        if not self._reinforcing:
            self._reinforcing = True
            self._policy.network.soften(options.softening)
        done = max(0.0, progress - share) / (1 - share)
        self._optimiser.set_rate(options.learning_rate * _fading(done))
        reinforce = self._by_claim if options.credit == "claim" else self._by_gamble
        figures, metrics = reinforce(days, done, rng)
        return figures | prefixed(mean_scores(metrics, self.shown), "training/")

    def _by_gamble(
        self, days: list[int], done: float, rng: np.random.Generator
    ) -> tuple[Row, list[Metrics]]:
        options = self._options
        plays = play_together(self._policy, self._scenario_of, days, options, rng, "gamble")
        figures, self._spread = ppo.improve(
            self._optimiser, plays, self._spread, options, options.entropy * (1 - done), rng
        )
        earned: Counter[str] = Counter()
        for play in plays:
            for decision in play.decisions:
                earned.update(decision.terms)
        rewards = {f"reward/{name}": total / len(plays) for name, total in earned.items()}
        return figures | rewards, [play.metrics() for play in plays]

    def _by_claim(
        self, days: list[int], done: float, rng: np.random.Generator
    ) -> tuple[Row, list[Metrics]]:
        options, weights, tasks = self._options, self.weights(), []
        turn = rng.integers(_DECISIVE_EVERY)
        for number, some in enumerate(_in_tasks(days)):
            sampled = done < _DECISIVE_FROM or number % _DECISIVE_EVERY != turn
            tasks.append((weights, self._scenario_of, some, options, rng.spawn(1)[0], sampled))
        played = self._in_workers(practice.practise, tasks)
        lessons = [lesson for _, some in played for lesson in some]
        figures = practice.climb(self._optimiser, lessons, options, _LAST_BOLDNESS**done, rng)
        return figures, [metrics for metrics, _ in played]

    def weights(self) -> Weights:
        return self._policy.weights()

    def play(self, policy: Arrays, days: Sequence[int]) -> list[Metrics]:
        given = replace(self.weights(), arrays=policy), self._scenario_of
        return self._in_workers(_play, [(*given, some, self._options) for some in _in_tasks(days)])

    def state(self) -> Arrays:
        state = prefixed(self.policy(), "network/") | prefixed(self._optimiser.state(), "adam/")
        spread = np.array(self._spread or (), float)
        return state | {"reinforcing": np.array(self._reinforcing), "spread": spread}

    def restore(self, state: Arrays) -> None:
        self._policy.load(part_of(state, "network/"))
        self._optimiser.restore(part_of(state, "adam/"))
        self._calibrated, self._reinforcing = True, bool(state["reinforcing"])
        self._spread = ppo.Spread(*state["spread"].tolist()) if len(state["spread"]) else None

    def _in_workers(self, work: Callable[..., list[Any]], tasks: Iterable[Any]) -> list[Any]:
        parallel = Parallel(self._options.workers, batch_size=1)
        return [day for days in parallel(delayed(work)(*task) for task in tasks) for day in days]

    def _calibrate(self, offers: Sequence[Offer]) -> None:
        if not offers:
            raise InputError(
                f"{self._scenario_of(0).name}: no claim ever had a courier to choose, so there is "
                "nothing to learn. Check its claims and shifts with `desim run`."
            )
        self._policy.network.calibrate(
            collate(offers, self._policy.device), self._options.normalise
        )
        self._calibrated = True


def _can_insert(scenario: Scenario, day: int) -> bool:
    most = scenario.day(day).couriers["max_claims"].max(initial=0)
    return bool(scenario.settings.rules.insert and most > 1)


def _fading(done: float) -> float:
    return 1 - (1 - _LAST_RATE) * done


def _in_tasks(days: Sequence[int]) -> list[Sequence[int]]:
    return [days[first : first + _DAYS_AT_ONCE] for first in range(0, len(days), _DAYS_AT_ONCE)]


def _play(
    weights: Weights, scenario_of: ScenarioOf, days: Sequence[int], options: Options
) -> list[Metrics]:
    policy = Policy.from_weights(weights, torch.device("cpu"))
    return [play.metrics() for play in play_together(policy, scenario_of, days, options)]
