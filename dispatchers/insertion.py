"""The insertion dispatcher."""

import math

import numpy as np

from desim.compiled import inline, kernel
from desim.gamble import Assignment, Gamble
from desim.routing.editing import insert_claim
from desim.routing.insertion import TIE, cheapest_insertion
from desim.routing.pinning import pinned_by_run
from desim.routing.plan import Plan, has_room, place_of, source_of, straight_line, take_in_hand
from desim.routing.readiness import Leads, due_claims, usual_leads
from desim.routing.timing import TRAVEL_ONLY, time_route


class Insertion:
    """Each claim, oldest first, goes to the feasible position that adds least travel time.

    Existing stops keep their order. Ties go to the first courier and the earliest position.
    """

    def __call__(self, gamble: Gamble) -> Assignment:
        claims = gamble.claims.number
        if not len(claims):
            return Assignment()
        fleet = gamble.fleet
        plan, leads = gamble.draft(fleet), usual_leads(gamble.interval)
        choices, next_due = _insert_pinned(plan, claims, fleet.number, gamble.now, leads)
        return Assignment().assign_many(choices).ask_again(next_due)


@kernel
def _insert(
    plan: Plan, waiting: np.ndarray, couriers: np.ndarray, now: float, leads: Leads
) -> tuple[np.ndarray, float]:
    claims, next_due = due_claims(plan, waiting, couriers, now, leads)
    choices, made = np.empty((len(claims), 4), np.int64), 0
    for claim in claims:
        take_in_hand(plan, claim)
        least, chosen, pickup_at, dropoff_at = math.inf, -1, -1, -1
        # A trial on the nearest courier bounds the cost, which spares searching for far ones.
        nearest = _nearest_with_room(plan, claim, couriers)
        for slot in range(-1, len(couriers) if nearest >= 0 else -1):
            courier = plan.couriers[couriers[slot] if slot >= 0 else nearest]
            if has_room(courier):
                best = cheapest_insertion(plan, courier, TRAVEL_ONLY, least, courier.locked)
                if slot < 0:
                    least = best.cost + 10 * TIE
                elif best.pickup_at >= 0:
                    least, chosen = best.cost, courier.number
                    pickup_at, dropoff_at = best.pickup_at, best.dropoff_at
        if chosen >= 0:
            insert_claim(plan, plan.couriers[chosen], claim, pickup_at, dropoff_at)
            time_route(plan, plan.couriers[chosen], False)
            choices[made, 0], choices[made, 1] = claim, chosen
            choices[made, 2], choices[made, 3] = pickup_at, dropoff_at
            made += 1
    return choices[:made], next_due


_insert_pinned = pinned_by_run(_insert)


@inline
def _nearest_with_room(plan: Plan, claim: int, couriers: np.ndarray) -> int:
    source, least, nearest = source_of(plan.claims[claim]), math.inf, -1
    for slot in range(len(couriers)):
        courier = plan.couriers[couriers[slot]]
        metres = straight_line(place_of(courier), source)
        if metres < least and has_room(courier):
            least, nearest = metres, couriers[slot]
    return nearest
