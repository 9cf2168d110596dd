"""The greedy dispatcher."""

import math

import numpy as np

from desim.compiled import kernel
from desim.gamble import Assignment, Gamble
from desim.model import TOLERANCE
from desim.routing.insertion import fits
from desim.routing.nearest import (
    NO_POINT,
    drop_last,
    index_couriers,
    leave_crowd,
    next_nearest,
    search_from,
)
from desim.routing.pinning import pinned_by_run
from desim.routing.plan import Plan, has_room, place_of, source_of
from desim.routing.readiness import Leads, due_claims, usual_leads
from desim.travel.ground import free_leg


class Greedy:
    """Each claim, oldest first, takes the nearest idle courier who may carry it."""

    rests_until = math.inf

    def __call__(self, gamble: Gamble) -> Assignment:
        if not len(claims := gamble.claims.number) or not len((couriers := gamble.couriers).number):
            return Assignment()
        pairs, next_due = _take_nearest_pinned(
            gamble.draft(couriers),
            claims,
            couriers.number,
            gamble.now,
            usual_leads(gamble),
        )
        return Assignment().assign_many(pairs).ask_again(next_due)


@kernel
def _take_nearest(
    plan: Plan, waiting: np.ndarray, couriers: np.ndarray, now: float, leads: Leads
) -> tuple[np.ndarray, float]:
    claims, next_due = due_claims(plan, waiting, couriers, now, leads)
    index = index_couriers(plan, couriers)
    pairs, made = np.empty((len(couriers), 2), np.int64), 0
    same_ways = True  # On streets, each type of courier has its own.
    for number in couriers:
        courier = plan.couriers[number]
        same_ways &= courier.node < 0 or courier.type == plan.couriers[couriers[0]].type
    for claim in claims:
        source, nearest, least = source_of(plan.claims[claim]), -1, math.inf
        search_from(index, plan.ground, source)
        while True:
            slot, distance = next_nearest(index)
            if slot == NO_POINT or distance * plan.ground.least_stretch > least + TOLERANCE:
                break
            courier = plan.couriers[couriers[slot]]
            if not has_room(courier):
                drop_last(index)
                continue
            metres = free_leg(plan.ground, courier, place_of(courier), source)[1]
            closer = metres < least or (metres == least and courier.number < nearest)
            if closer and fits(plan, courier, claim):
                nearest, least = courier.number, metres
            if same_ways and (nearest == courier.number or not closer):
                leave_crowd(index)
        if nearest >= 0:
            pairs[made, 0], pairs[made, 1] = claim, nearest
            plan.couriers[nearest].accepts = False
            made += 1
            if made == len(couriers):
                break
    return pairs[:made], next_due


_take_nearest_pinned = pinned_by_run(_take_nearest)
