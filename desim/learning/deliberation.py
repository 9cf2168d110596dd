"""One gamble's assignment, built from choices among near candidates."""

from typing import NamedTuple

import numpy as np

from ..compiled import kernel
from ..gamble import Assignment, Gamble
from ..routing.plan import Plan
from ..routing.readiness import due_claims, usual_leads
from . import features
from .candidates import NOBODY, Candidates, make_insertions, near_candidates, rivals_of, with_room
from .features import Features
from .patience import Patience
from .prospects import Scene, Setting, describe_prospects

SKIP = -1  # The fake courier: the claim goes on waiting.
# What the choices are expected to cost, in typical jobs: couriers' time, their travel beyond the
# claims' own trips, and customers' time. The first two count as far as couriers are scarce.
EXPECTED = ("effort", "detour", "delay")
_IDLE_SHARE = list(features.FEATURES["gamble"]).index("idle_share")
_OWN_INTERVAL = (
    0.05  # With ticks on arrival, typical jobs until a claim that was left is seen again.
)


class Offer(NamedTuple):
    """Claims in the order of their turns, each with at least one courier who may take it."""

    claims: np.ndarray  # numbers
    couriers: np.ndarray  # numbers
    slots: np.ndarray  # by claim and candidate: a position in `couriers`, or NOBODY
    pairs: np.ndarray  # likewise, of PAIR
    features: Features


class Deliberation:
    """Each offer allows for the choices accepted before it.

    Given the day's `patience`, which it keeps up to date, its features include the prospects.
    """

    def __init__(
        self, gamble: Gamble, candidates: int, insert: bool = True, patience: Patience | None = None
    ) -> None:
        self.assignment = Assignment()
        self.expected = dict.fromkeys(EXPECTED, 0.0)
        self.claims, self._gamble, self._most = gamble.claims.number, gamble, candidates
        self._insert, self._patience = insert, patience
        if patience:
            patience.look(self.claims, gamble.now)
        self._assigned: list[int] = []
        self._fleet = gamble.fleet.number if len(self.claims) else self.claims
        if len(self._fleet):
            self._plan = plan = gamble.draft(gamble.fleet)
            leads = usual_leads(gamble)
            self.claims, next_due = due_claims(plan, self.claims, self._fleet, gamble.now, leads)
            self.assignment.ask_again(next_due)
            self._scale = features.scale_of(plan, self._fleet, gamble.history.number, gamble.now)
            if patience:
                patience.watch(plan.claims, self.claims, gamble.now, self.job)

    @property
    def job(self) -> float:
        """The seconds of a typical job, the features' unit of time."""
        return self._scale.job

    def with_room(self) -> np.ndarray:
        """The numbers of the couriers who can still be given a claim."""
        return with_room(self._plan, self._fleet, self._insert) if len(self._fleet) else self._fleet

    def offer(
        self, claims: np.ndarray, couriers: np.ndarray, reach: int | None = None
    ) -> Offer | None:
        """With `reach`, a courier is offered to only so many claims, besides those of priority."""
        if not len(claims) or not len(couriers):
            return None
        plan, scale = self._plan, self._scale
        candidates = near_candidates(plan, claims, couriers, self._most, scale.now)
        rivals = rivals_of(candidates, len(plan.couriers))
        described = features.describe_pairs(plan, claims, candidates, rivals, scale)
        rows, couriers, slots = _within(plan, claims, candidates, rivals[0], reach or len(claims))
        if not len(rows):
            return None
        claims = claims[rows]
        entities = features.describe_entities(plan, claims, couriers, scale)
        seen = Features(*entities, described[rows], self._describe_gamble())
        pairs = candidates.pair[rows]
        if self._patience:
            seen = self._with_prospects(
                seen, (claims, candidates.courier[rows], pairs), self._patience
            )
        return Offer(claims, couriers, slots, pairs, seen)

    def look_again(self) -> None:
        """With ticks on arrival, a claim that is left waiting would depend on the next one."""
        soon = self._scale.now + _OWN_INTERVAL * self.job
        self.assignment.ask_again(min(self.assignment.again_at, soon))

    def _with_prospects(
        self, seen: Features, offered: tuple[np.ndarray, np.ndarray, np.ndarray], patience: Patience
    ) -> Features:
        gamble, waiting = self._gamble, len(self.claims) - len(self._assigned)
        scene = Scene(self._fleet, gamble.history.number, waiting, patience.seen)
        tick = float(gamble.interval or _OWN_INTERVAL * self.job)
        setting = Setting(tick, not gamble.interval, bool(gamble.impatient), gamble.uncertainty)
        claims, pairs = describe_prospects(self._plan, offered, scene, setting, self._scale)
        return seen._replace(
            claims=np.concatenate([seen.claims, claims], 1),
            pairs=np.concatenate([seen.pairs, pairs], 2),
        )

    def overdue(self, jobs: float, idle_share: float) -> np.ndarray:
        """The claims still waiting after so many typical jobs, if that share of the fleet idles."""
        if not len(self._fleet) or self._describe_gamble()[_IDLE_SHARE] < idle_share:
            return self.claims[:0]
        waited = self._scale.now - self._plan.claims["created"][self.claims]
        late = self.claims[waited > jobs * self._scale.job]
        return late[~np.isin(late, self._assigned)] if len(late) else late

    def _describe_gamble(self) -> np.ndarray:
        waiting, clock = len(self.claims) - len(self._assigned), self._gamble.clock
        return features.describe_gamble(self._plan, self._fleet, waiting, clock, self._scale)

    def accept(self, offer: Offer, choices: np.ndarray) -> None:
        """Take each claim's choice of a candidate, or SKIP. No two may name one courier."""
        insertions, *costs = _insertions(self._plan, offer[:4], choices, self._scale.now)
        make_insertions(self._plan, insertions)
        self.assignment.assign_many(insertions)
        self._assigned += insertions[:, 0].tolist()
        if self._patience:
            self._patience.note_served(insertions[:, 0].tolist())
        scarcity = (1 - float(offer.features.gamble[_IDLE_SHARE])) ** 4
        for name, seconds, weight in zip(EXPECTED, costs, (scarcity, scarcity, 1), strict=True):
            self.expected[name] += weight * seconds / self._scale.job


@kernel
def _within(
    plan: Plan, claims: np.ndarray, candidates: Candidates, rank: np.ndarray, reach: int
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """The rows that keep a candidate, the couriers among those, and each row's slots."""
    numbers = candidates.courier
    rows, slots = np.empty(len(claims), np.int64), np.empty(numbers.shape, np.int64)
    couriers, place = np.empty(numbers.size, np.int64), np.zeros(len(plan.couriers), np.int64)
    kept = listed = 0
    least_priority = plan.claims[claims[-1]].priority
    for row in range(len(claims)):
        urgent, any_kept = plan.claims[claims[row]].priority > least_priority, False
        for slot in range(numbers.shape[1]):
            number, slots[kept, slot] = numbers[row, slot], NOBODY
            if number != NOBODY and (urgent or rank[row, slot] < reach):
                if not place[number]:
                    couriers[listed] = number
                    place[number] = listed = listed + 1
                slots[kept, slot], any_kept = place[number] - 1, True
        rows[kept] = row
        kept += any_kept
    return rows[:kept], couriers[:listed], slots[:kept]


@kernel
def _insertions(
    plan: Plan, offered: tuple[np.ndarray, ...], choices: np.ndarray, now: float
) -> tuple[np.ndarray, float, float, float]:
    claims, couriers, slots, pairs = offered
    insertions, made = np.empty((len(claims), 4), np.int64), 0
    effort = detour = delay = 0.0
    for row in range(len(claims)):
        if choices[row] != SKIP:
            pair, courier = pairs[row, choices[row]], couriers[slots[row, choices[row]]]
            insertions[made, 0], insertions[made, 1] = claims[row], courier
            insertions[made, 2], insertions[made, 3] = pair.pickup_at, pair.dropoff_at
            made += 1
            trip = plan.claims[claims[row]].trip / plan.couriers[courier].speed
            effort, detour = effort + pair.added_time, detour + pair.added_travel - trip
            delay += pair.delivered - now + pair.delay
    return insertions[:made], effort, detour, delay
