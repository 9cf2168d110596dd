"""Rounds of matching waiting claims to insertions. Later rounds build bundles."""

import math

import numpy as np

from desim.compiled import allocating, inline, inner
from desim.model import DROPOFF, Record
from desim.routing.insertion import cheapest_insertion
from desim.routing.matching import Candidates, match_candidates
from desim.routing.plan import Plan, has_room, take_in_hand

from .entries import place
from .estimates import chance_lost
from .neighbours import Neighbours, find_near
from .valuation import Valuation, future_cost

_ROUNDS = 4
_OFFERS = 8
# In jobs: how much dearer than a claim's best offer another may be, and the most that the
# future can plausibly take off a cost.
_SPREAD, _HOPE = 0.5, 0.1
# In jobs: a claim worth more than this looks further when nobody near can take it.
_FAR = 6.0


@inner
def offer(
    plan: Plan, valuation: Valuation, courier: Record, bound: float, first: int
) -> tuple[float, int, int]:
    """The cost of the claim in hand with this courier, the future included, and its positions."""
    bound += _HOPE * valuation.job
    best = cheapest_insertion(plan, courier, valuation.costs, bound, first)
    if best.pickup_at < 0:
        return math.inf, -1, -1
    future = future_cost(valuation, courier, best.after, courier.claims + 1)
    future -= future_cost(valuation, courier, best.before, courier.claims + 0)
    return best.cost + future, best.pickup_at, best.dropoff_at


@inline
def _when_room(plan: Plan, courier: Record, now: float) -> tuple[int, float]:
    """The first position, and the time, at which a courier without room could be given a claim."""
    route = plan.routes[courier.number]
    if courier.start > now and courier.claims == 0:
        return 0, courier.start
    if courier.start > now or courier.claims > courier.max_claims or courier.stops == 0:
        return -1, math.inf
    position = 0 if plan.rules.insert else courier.stops - 1
    while route[position].kind != DROPOFF:
        position += 1
    return position + 1, route[position].done


@inner
def _gather_offers(
    plan: Plan,
    valuation: Valuation,
    neighbours: Neighbours,
    entry: Record,
    interval: float,
    offers: np.ndarray,
    gains: np.ndarray,
) -> int:
    """Write the claim's best offers as rows of courier slot and two positions, and count them."""
    claim, job = plan.claims[entry.claim], valuation.job
    take_in_hand(plan, entry.claim)
    count, breadth, least_gain = 0, 1, 0.0
    while True:
        near, everyone = find_near(neighbours, claim.source_x, claim.source_y, breadth)
        for index in range(near):
            slot = neighbours.found[index]
            courier = plan.couriers[neighbours.fleet[slot]]
            first, risk = courier.locked + 0, 0.0
            if not has_room(courier):
                first, time = _when_room(plan, courier, valuation.now)
                if time + interval >= courier.end:
                    continue
                wait = time + interval - valuation.now
                lost = chance_lost(plan, valuation.estimates, entry.claim, wait)
                risk = lost * valuation.tuning.loss * job * (1 - valuation.selectivity)
                if interval > 0:  # They cannot be told before the tick after that.
                    risk += (valuation.now - time) % interval
            bound = entry.worth - risk - least_gain
            cost, pickup_at, dropoff_at = offer(plan, valuation, courier, bound, first)
            if cost >= bound:
                continue
            row = count
            if count == _OFFERS:
                row = _worst(gains)
            count = min(count + 1, _OFFERS)
            gains[row] = entry.worth - risk - cost
            offers[row, 0], offers[row, 1], offers[row, 2] = slot, pickup_at, dropoff_at
            least_gain = max(least_gain, gains[row] - _SPREAD * job)
            if count == _OFFERS:
                least_gain = max(least_gain, gains[_worst(gains)])
        patient = entry.worth > valuation.now - claim.created + _FAR * job
        if count > 0 or everyone or not patient:
            return count
        breadth *= 8


@inline
def _worst(gains: np.ndarray) -> int:
    worst = 0
    for row in range(1, _OFFERS):
        if gains[row] < gains[worst]:
            worst = row
    return worst


@allocating
def match_waiting(
    plan: Plan, valuation: Valuation, neighbours: Neighbours, entries: np.ndarray, interval: float
) -> None:
    starts = np.zeros(len(entries) + 1, np.int64)
    offers, gains = (
        np.empty((_OFFERS * len(entries), 3), np.int64),
        np.empty(_OFFERS * len(entries)),
    )
    slots = np.empty(len(gains), np.int64)
    for _ in range(_ROUNDS):
        size = 0
        for row in range(len(entries)):
            entry = entries[row]
            if entry.open:
                count = _gather_offers(
                    plan, valuation, neighbours, entry, interval, offers[size:], gains[size:]
                )
                entry.open = count > 0
                size += count
            starts[row + 1] = size
        if size == 0:
            return
        for pair in range(size):
            slots[pair] = offers[pair, 0]
        chosen = match_candidates(Candidates(starts, slots, gains), len(neighbours.fleet))[0]
        for row in range(len(entries)):
            if chosen[row] >= 0:
                courier = plan.couriers[neighbours.fleet[slots[chosen[row]]]]
                entries[row].queued = not has_room(courier)
                place(plan, entries[row], courier, offers[chosen[row], 1], offers[chosen[row], 2])
