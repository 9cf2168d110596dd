"""Turning one reading of a gamble into choices, claim by claim, under masks."""

from typing import NamedTuple

import numpy as np

from desim.compiled import kernel
from desim.gamble import Gamble
from desim.learning.candidates import NOBODY
from desim.learning.deliberation import SKIP, Deliberation, Offer
from desim.learning.patience import Patience
from desim.model import as_int

from .settings import Architecture


class Turns(NamedTuple):
    """What each claim of an offer could choose, the fake courier last, and what it chose."""

    legal: np.ndarray
    choices: np.ndarray  # SKIP is -1, and so names the last column


@kernel
def take_turns(slots: np.ndarray, couriers: int, scores: np.ndarray) -> Turns:
    """Each claim takes its best-scoring choice among the couriers that earlier ones left."""
    rows, most = slots.shape
    legal, choices = np.zeros((rows, most + 1), np.bool_), np.empty(rows, np.int64)
    taken = np.zeros(couriers, np.bool_)
    for row in range(rows):
        legal[row, most], best = True, as_int(SKIP)
        for slot in range(most):
            legal[row, slot] = slots[row, slot] != NOBODY and not taken[slots[row, slot]]
            if legal[row, slot] and scores[row, slot] > scores[row, best]:
                best = slot
        choices[row] = best
        if best != SKIP:
            taken[slots[row, best]] = True
    return Turns(legal, choices)


class Rounds:
    """A gamble's offers. A courier takes one claim in each, and most gambles need only one.

    A further round is for claims that had no courier to choose, and couriers nobody passed over.
    With `refill`, it is for all that are left if a courier who was taken still has room.
    """

    def __init__(
        self, gamble: Gamble, architecture: Architecture, patience: Patience | None = None
    ) -> None:
        """`patience` is the day's so far. Without it, the day is taken to begin here."""
        self._architecture = architecture
        patience = (patience or Patience()) if architecture.has_prospects else None
        self.deliberation = Deliberation(
            gamble, architecture.candidates, architecture.insert, patience
        )
        self._claims, self._reach = self.deliberation.claims, architecture.reach
        self.taken: set[int] = set()  # couriers
        self._passed_over: set[int] = set()
        self.offer: Offer | None = self.deliberation.offer(
            self._claims, self.deliberation.with_room(), self._reach
        )

    def answer(self, turns: Turns) -> None:
        offer, self.offer = self.offer, None
        assert offer
        (rows,) = (turns.choices != SKIP).nonzero()
        if self._architecture.has_prospects and len(rows) < len(offer.claims):
            self.deliberation.look_again()
        if not len(rows):
            return
        self.deliberation.accept(offer, turns.choices)
        taken = {*offer.couriers[offer.slots[rows, turns.choices[rows]]].tolist()}
        self.taken |= taken
        if len(rows) == len(self._claims) or not len(couriers := self.deliberation.with_room()):
            return
        if self._architecture.refill and not taken.isdisjoint(couriers.tolist()):
            settled = offer.claims[rows]
        else:
            settled = offer.claims[turns.legal[:, :-1].any(1)]
            self._passed_over |= {*offer.couriers.tolist()} - taken
        self._claims = _without(self._claims, {*settled.tolist()})
        if len(self._claims):
            couriers = _without(couriers, self._passed_over)
            self.offer = self.deliberation.offer(self._claims, couriers, self._reach)


def _without(numbers: np.ndarray, unwanted: set[int]) -> np.ndarray:
    return np.array([number for number in numbers.tolist() if number not in unwanted], np.int64)
