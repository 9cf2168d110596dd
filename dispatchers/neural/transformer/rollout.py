"""Playing days side by side, so that the network reads all their gambles at once."""

from collections.abc import Sequence
from dataclasses import dataclass, field

import numpy as np

from desim.learning.deliberation import Offer
from desim.learning.episode import Episode
from desim.learning.rewards import RewardSettings
from desim.scenario.scenario import Scenario

from .policy import Policy, choose
from .rounds import Rounds, Turns
from .settings import POLICY, Architecture


@dataclass
class Decision:
    """One offer and its answer."""

    offer: Offer
    turns: Turns
    logits: np.ndarray
    value: float
    time: float
    terms: dict[str, float] = field(default_factory=dict)  # earned until the next decision


class Play:
    """A day that waits at its next offer. Gambles with no choice pass without the network."""

    def __init__(self, episode: Episode, architecture: Architecture, remember: bool) -> None:
        self.episode, self._architecture, self._remember = episode, architecture, remember
        self.decisions: list[Decision] = []
        self._rounds: Rounds | None = None
        self.offer = self._next_offer()
        episode.collect()  # No choice earned it.

    def answer(self, decision: Decision) -> None:
        assert self._rounds
        self._rounds.answer(decision.turns)
        self.offer = self._next_offer()
        decision.terms = self.episode.collect()
        if self._remember:
            self.decisions.append(decision)

    def _next_offer(self) -> Offer | None:
        while not (self._rounds and self._rounds.offer):
            if self._rounds:
                self.episode.advance(self._rounds.deliberation)
            if (gamble := self.episode.simulation.gamble) is None:
                return None
            self._rounds = Rounds(gamble, self._architecture)
        return self._rounds.offer


def play_together(
    policy: Policy,
    scenario: Scenario,
    days: Sequence[int],
    reward: RewardSettings,
    rng: np.random.Generator | None = None,
) -> list[Play]:
    """With `rng` it explores, and remembers its decisions."""
    plays = [
        Play(Episode(scenario, day, reward, POLICY), policy.architecture, rng is not None)
        for day in days
    ]
    while waiting := [(play, play.offer) for play in plays if play.offer]:
        readings = policy.read([offer for _, offer in waiting], decisive=rng is None)
        for (play, offer), logits, value in zip(waiting, *readings, strict=True):
            turns = choose(offer, logits, rng)
            play.answer(Decision(offer, turns, logits, float(value), play.episode.now))
    return plays
