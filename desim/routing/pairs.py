"""Distances and insertions for every pair of a claim and a courier."""

import math

import numpy as np

from ..compiled import inline, kernel
from ..model import Record, record
from ..travel.ground import free_leg
from .insertion import Insertion, cheapest_insertion, fits
from .plan import Plan, has_room, place_of, source_of, take_in_hand
from .timing import Costs, work_ends

PAIR = record(
    feasible="?",
    pickup_at="i2",
    dropoff_at="i2",
    cost="f8",
    added_travel="f8",
    added_time="f8",
    picked_up="f8",
    delivered="f8",
    delay="f8",
    free_at="f8",
    free_x="f8",
    free_y="f8",
)


@inline
def describe_pair(plan: Plan, courier: Record, insertion: Insertion, pair: Record) -> None:
    before, after = insertion.before, insertion.after
    pair.feasible = insertion.pickup_at >= 0
    pair.pickup_at, pair.dropoff_at = insertion.pickup_at, insertion.dropoff_at
    pair.cost = insertion.cost
    pair.free_at = after.stand.time + after.stand.exit
    pair.free_x, pair.free_y = after.stand.place.x, after.stand.place.y
    if pair.feasible:
        pair.picked_up, pair.delivered = insertion.picked_up, insertion.delivered
        pair.added_travel = after.travel - before.travel
        pair.added_time = work_ends(courier, after) - work_ends(courier, before)
        own_waiting = max(0.0, insertion.delivered - plan.spare[1].waits_from)
        pair.delay = after.waiting - before.waiting - own_waiting
    else:
        pair.picked_up = pair.delivered = pair.free_at = math.inf
        pair.added_travel = pair.added_time = pair.delay = math.inf


@kernel
def all_insertions(
    plan: Plan, claims: np.ndarray, couriers: np.ndarray, costs: Costs, pairs: np.ndarray
) -> None:
    for row in range(len(claims)):
        take_in_hand(plan, claims[row])
        for column in range(len(couriers)):
            courier = plan.couriers[couriers[column]]
            bound = math.inf if has_room(courier) else -math.inf
            insertion = cheapest_insertion(plan, courier, costs, bound, courier.locked)
            describe_pair(plan, courier, insertion, pairs[row, column])


@kernel
def all_feasible(plan: Plan, claims: np.ndarray, couriers: np.ndarray) -> np.ndarray:
    feasible = np.empty((len(claims), len(couriers)), np.bool_)
    for row in range(len(claims)):
        for column in range(len(couriers)):
            courier = plan.couriers[couriers[column]]
            feasible[row, column] = has_room(courier) and fits(plan, courier, claims[row])
    return feasible


@kernel
def all_approaches(plan: Plan, claims: np.ndarray, couriers: np.ndarray, part: int) -> np.ndarray:
    """The free seconds (part 0) or metres (part 1) from each courier to each source."""
    legs = np.empty((len(claims), len(couriers)))
    for row in range(len(claims)):
        source = source_of(plan.claims[claims[row]])
        for column in range(len(couriers)):
            courier = plan.couriers[couriers[column]]
            legs[row, column] = free_leg(plan.ground, courier, place_of(courier), source)[part]
    return legs


@kernel
def deal(plan: Plan, claims: np.ndarray, couriers: np.ndarray) -> np.ndarray:
    """Each claim in turn takes the first courier left who may carry it. It reorders `couriers`."""
    pairs = np.empty((len(couriers), 2), np.int64)
    made = 0
    for claim in claims:
        for slot in range(made, len(couriers)):
            courier = plan.couriers[couriers[slot]]
            if has_room(courier) and fits(plan, courier, claim):
                pairs[made, 0], pairs[made, 1] = claim, courier.number
                couriers[slot] = couriers[made]
                made += 1
                break
        if made == len(couriers):
            break
    return pairs[:made]
