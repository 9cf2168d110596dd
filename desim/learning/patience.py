"""How patient a day's customers are, going by the claims that were left waiting."""

import math

import numpy as np

from ..compiled import inline, kernel
from ..model import Record, record
from ..routing.plan import is_scheduled, window_end
from ..routing.readiness import is_preorder

# Ages are seconds. A cancelled claim's is that of the first tick that it did not live to see.
SEEN = record(
    now="f8",
    waited="f8",  # by all claims together
    cancelled="f8",
    cancelled_ages="f8",  # their sum
    youngest_cancelled="f8",
    oldest_waiting="f8",
    # These two fade, so that their ratio is that of the last few jobs.
    lately_cancelled="f8",
    lately_served="f8",
)
_MEMORY = 2.0  # typical jobs


class Patience:
    """One day's record. A claim that was left waiting, and waits no more, has cancelled."""

    def __init__(self) -> None:
        self.seen = np.zeros(1, SEEN)
        self.seen["youngest_cancelled"] = math.inf
        self._claims, self._ages = np.empty(0, np.int64), np.empty(0)
        self._served: list[int] = []
        self._job = 1.0

    def look(self, waiting: np.ndarray, now: float) -> None:
        """At every tick, before `watch`."""
        served = np.array(self._served, np.int64)
        _count(self.seen, (self._claims, self._ages), served, waiting, now, self._job)
        self._claims, self._served = self._claims[:0], []

    def watch(self, table: np.ndarray, claims: np.ndarray, now: float, job: float) -> None:
        self._claims, self._ages, self._job = claims, _ages(table, claims, now), job

    def note_served(self, claims: list[int]) -> None:
        self._served += claims


@inline
def age_of(claim: Record, now: float) -> float:
    """Nobody tires of waiting for a pre-order before it is due."""
    if not is_preorder(claim):
        return now - claim.created
    return max(0.0, now - (window_end(claim) if is_scheduled(claim) else claim.ready))


@kernel
def _ages(table: np.ndarray, claims: np.ndarray, now: float) -> np.ndarray:
    ages = np.empty(len(claims))
    for row in range(len(claims)):
        ages[row] = age_of(table[claims[row]], now)
    return ages


@kernel
def _count(
    records: np.ndarray,
    watched: tuple[np.ndarray, np.ndarray],
    served: np.ndarray,
    waiting: np.ndarray,
    now: float,
    job: float,
) -> None:
    seen, (claims, ages) = records[0], watched
    elapsed, seen.now = now - seen.now, now
    fading = math.exp(-elapsed / (_MEMORY * job))
    seen.lately_cancelled *= fading
    seen.lately_served = seen.lately_served * fading + len(served)
    taken, still_there = set(served), set(waiting)
    for row in range(len(claims)):
        if claims[row] in taken:
            continue
        age = ages[row] + elapsed
        seen.waited += elapsed
        if claims[row] in still_there:
            seen.oldest_waiting = max(seen.oldest_waiting, age)
        else:
            seen.cancelled += 1
            seen.lately_cancelled += 1
            seen.cancelled_ages += age
            seen.youngest_cancelled = min(seen.youngest_cancelled, age)
