"""Playing days side by side, so that the network reads all their gambles at once."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from typing import Any, Literal

import numpy as np

from desim.gamble import Gamble
from desim.learning.deliberation import Offer
from desim.learning.episode import Episode
from desim.learning.patience import Patience
from desim.learning.rewards import RewardSettings
from desim.results.metrics import Metrics
from desim.results.recording import result_of
from desim.scenario.scenario import Scenario

from .policy import Policy, choose
from .rounds import Rounds, Turns
from .settings import POLICY, Architecture

Credit = Literal["gamble", "claim"]  # who answers for a choice


@dataclass
class Decision:
    """One offer and its answer."""

    offer: Offer
    turns: Turns
    logits: np.ndarray
    value: Any  # the offer's, or each claim's
    time: float
    job: float
    terms: dict[str, float] = field(default_factory=dict)  # earned until the next decision


class Play:
    """A day that waits at its next offer. Gambles with no choice pass without the network."""

    def __init__(self, episode: Episode, architecture: Architecture, credit: Credit | None) -> None:
        self.episode, self._architecture, self._credit = episode, architecture, credit
        self.decisions: list[Decision] = []
        self.ticks: list[tuple[float, int, int]] = []  # time, couriers left idle, and the fleet
        self._patience = Patience()
        self._rounds: Rounds | None = None
        self.offer = self._next_offer()
        episode.collect()  # No choice earned it.

    def answer(self, turns: Turns, logits: np.ndarray, value: Any) -> None:
        assert self.offer and self._rounds
        job = self._rounds.deliberation.job
        decision = Decision(self.offer, turns, logits, value, self.episode.now, job)
        self._rounds.answer(turns)
        self.offer = self._next_offer()
        decision.terms = self.episode.collect()
        if self._credit:
            self.decisions.append(decision)

    def metrics(self) -> Metrics:
        return result_of(self.episode.simulation).metrics

    def _next_offer(self) -> Offer | None:
        simulation = self.episode.simulation
        while not (self._rounds and self._rounds.offer):
            if self._rounds:
                if self._credit == "claim" and simulation.gamble:
                    self._note_tick(simulation.gamble, self._rounds.taken)
                self.episode.advance(self._rounds.deliberation)
            if simulation.gamble is None:
                return None
            self._rounds = Rounds(simulation.gamble, self._architecture, self._patience)
        return self._rounds.offer

    def _note_tick(self, gamble: Gamble, taken: set[int]) -> None:
        idle = gamble.couriers
        spare = {*idle.number[idle.accepts].tolist()} - taken
        self.ticks.append((gamble.now, len(spare), len(gamble.fleet)))


def play_together(
    policy: Policy,
    scenario_of: Callable[[int], Scenario],
    days: Sequence[int],
    reward: RewardSettings,
    rng: np.random.Generator | None = None,
    credit: Credit | None = None,
) -> list[Play]:
    """With `rng` it explores. With `credit` it remembers what that way of learning needs."""
    plays = [
        Play(Episode(scenario_of(day), day, reward, POLICY), policy.architecture, credit)
        for day in days
    ]
    while waiting := [(play, play.offer) for play in plays if play.offer]:
        readings = policy.read([offer for _, offer in waiting], rng is None, credit == "claim")
        for (play, offer), logits, value in zip(waiting, *readings, strict=True):
            play.answer(choose(offer, logits, rng), logits, value)
    return plays
