"""The `transformer` dispatcher."""

import math
from typing import TYPE_CHECKING

import numpy as np

from desim.gamble import Assignment, Gamble
from desim.learning.deliberation import Deliberation
from desim.learning.patience import Patience

from .rounds import Rounds, take_turns
from .settings import POLICY

if TYPE_CHECKING:
    from .policy import Policy

_LONGEST_HOLD = 0.25  # typical jobs
_MANY_IDLE = 0.2  # of the fleet


class Transformer:
    """Each claim, oldest first, takes the near courier that a network likes best, or waits.

    `weights` is a file or folder from `desim train`. The default is the shipped weights: those
    trained on `hard` or, if couriers may hold several claims, on `hard-pooled`. They meet days
    unlike those, so with them an overdue claim takes its nearest courier while many are idle.
    """

    rests_until = math.inf

    def __init__(self, weights: str | None = None, device: str = "cpu") -> None:
        from ..devices import find_device

        self._device = find_device(device)
        self._given = None if weights is None else self._load(str(weights))
        self._shipped: dict[str, Policy] = {}
        self._tick = math.inf

    def __call__(self, gamble: Gamble) -> Assignment:
        from .policy import choose

        if gamble.tick <= self._tick:
            self._patience = Patience()
        self._tick = gamble.tick
        if not (gamble.claims or self._given):
            return Assignment()
        policy = self._given or self._shipped_for(gamble)
        rounds = Rounds(gamble, policy.architecture, self._patience)
        while offer := rounds.offer:
            (logits,), _ = policy.read([offer], decisive=True)
            rounds.answer(choose(offer, logits))
        if not self._given:
            _serve_overdue(rounds.deliberation)
        return rounds.deliberation.assignment

    def _shipped_for(self, gamble: Gamble) -> "Policy":
        from ..weights import SHIPPED

        pooled = gamble.rules.insert and (gamble.fleet.max_claims > 1).any()
        name = f"{POLICY}-pooled" if pooled else POLICY
        if name not in self._shipped:
            self._shipped[name] = self._load(str(SHIPPED / f"{name}.safetensors"))
        return self._shipped[name]

    def _load(self, source: str) -> "Policy":
        from ..weights import load_weights
        from .policy import Policy

        return Policy.from_weights(load_weights(source, POLICY), self._device)


def _serve_overdue(deliberation: Deliberation) -> None:
    claims = deliberation.overdue(_LONGEST_HOLD, _MANY_IDLE)
    if len(claims) and (offer := deliberation.offer(claims, deliberation.with_room())):
        nearest_first = np.tile(-np.arange(offer.slots.shape[1] + 1.0), (len(offer.claims), 1))
        turns = take_turns(offer.slots, len(offer.couriers), nearest_first)
        deliberation.accept(offer, turns.choices)
