"""The near couriers that each claim may choose among."""

import math
from typing import NamedTuple

import numpy as np

from ..compiled import inline, kernel
from ..model import Record
from ..routing.editing import insert_claim
from ..routing.fleet_search import begin_search, map_fleet, next_courier
from ..routing.insertion import cheapest_insertion
from ..routing.nearest import NO_POINT
from ..routing.pairs import PAIR, describe_pair
from ..routing.plan import Plan, has_room, take_in_hand
from ..routing.timing import Costs, time_route

NOBODY = -1
# The search drops what ties with its bound, but ties must be settled by the couriers' own facts.
_ROOM_FOR_TIES = 1e-3


class Candidates(NamedTuple):
    """A row for each claim, nearest courier first."""

    courier: np.ndarray  # numbers, then NOBODY
    pair: np.ndarray  # of PAIR: the cheapest insertion
    # Seconds lost against a courier idle at the source: for an idle one, the time to get there.
    remoteness: np.ndarray


@kernel
def with_room(plan: Plan, couriers: np.ndarray, insert: bool) -> np.ndarray:
    kept, count = np.empty(len(couriers), np.int64), 0
    for number in couriers:
        kept[count] = number
        count += has_room(plan.couriers[number]) and (insert or plan.couriers[number].claims == 0)
    return kept[:count]


@kernel
def near_candidates(
    plan: Plan, claims: np.ndarray, couriers: np.ndarray, most: int, now: float
) -> Candidates:
    numbers = np.empty((len(claims), most), np.int64)
    pairs, remoteness = np.empty((len(claims), most), PAIR), np.empty((len(claims), most))
    costs = Costs(0.5, 0.0, 0.0, 0.5, 0.0)
    search = map_fleet(plan, couriers, len(claims))
    for row in range(len(claims)):
        take_in_hand(plan, claims[row])
        for slot in range(most):
            numbers[row, slot], pairs[row, slot].cost = NOBODY, math.inf
        begin_search(search, plan)
        while True:
            bound = pairs[row, most - 1].cost + _ROOM_FOR_TIES
            found = next_courier(search, plan, costs, bound)
            if found == NO_POINT:
                break
            courier = plan.couriers[couriers[found]]
            insertion = cheapest_insertion(plan, courier, costs, bound, courier.locked)
            if insertion.pickup_at < 0:
                continue
            slot = most
            while slot > 0 and _nearer(
                insertion.cost, courier, pairs[row, slot - 1], plan.couriers[numbers[row, slot - 1]]
            ):
                slot -= 1
                if slot + 1 < most:
                    numbers[row, slot + 1] = numbers[row, slot]
                    pairs[row, slot + 1] = pairs[row, slot]
            if slot < most:
                numbers[row, slot] = courier.number
                describe_pair(plan, courier, insertion, pairs[row, slot])
        for slot in range(most):
            remoteness[row, slot] = math.inf
            if numbers[row, slot] != NOBODY:
                claim, courier = plan.claims[claims[row]], plan.couriers[numbers[row, slot]]
                remoteness[row, slot] = _remoteness(claim, courier, pairs[row, slot], now)
    return Candidates(numbers, pairs, remoteness)


@inline
def _nearer(cost: float, courier: Record, pair: Record, other: Record) -> bool:
    """Ties go by the couriers' own facts, so that their order does not matter."""
    ours = (cost, -courier.end, courier.x, courier.y, courier.start, -courier.capacity)
    theirs = (pair.cost, -other.end, other.x, other.y, other.start, -other.capacity)
    return ours < theirs or (ours == theirs and courier.number < other.number)


@inline
def _remoteness(claim: Record, courier: Record, pair: Record, now: float) -> float:
    trip = claim.trip / courier.speed
    soonest = max(now, claim.ready) + claim.pickup_service + trip + claim.dropoff_service
    waiting = pair.delivered - soonest + pair.delay
    return (pair.added_travel - trip + waiting) / 2


@kernel
def rivals_of(candidates: Candidates, couriers: int) -> tuple[np.ndarray, np.ndarray]:
    """For each pair, how many claims are nearer to its courier, and the nearest other claim's
    remoteness. Of claims equally near, the earlier counts as nearer.
    """
    numbers, remoteness = candidates.courier.ravel(), candidates.remoteness.ravel()
    rank, rival = np.zeros(len(numbers), np.int64), np.empty(len(numbers))
    seen, nearest = np.zeros(couriers, np.int64), np.empty(couriers, np.int64)
    for pair in np.argsort(remoteness, kind="mergesort"):
        number, rival[pair] = numbers[pair], math.inf
        if number != NOBODY:
            rank[pair] = seen[number]
            seen[number] += 1
            if rank[pair] == 0:
                nearest[number] = pair
            else:
                rival[pair] = remoteness[nearest[number]]
            if rank[pair] == 1:
                rival[nearest[number]] = remoteness[pair]
    return rank.reshape(candidates.courier.shape), rival.reshape(candidates.courier.shape)


@kernel
def make_insertions(plan: Plan, insertions: np.ndarray) -> None:
    """Rows of claim, courier and the two positions."""
    for row in range(len(insertions)):
        courier = plan.couriers[insertions[row, 1]]
        insert_claim(plan, courier, insertions[row, 0], insertions[row, 2], insertions[row, 3])
        time_route(plan, courier, False)
