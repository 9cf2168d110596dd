"""The insertion dispatcher."""

import math

import numpy as np

from desim.compiled import inline, kernel
from desim.gamble import Assignment, Gamble
from desim.routing.editing import insert_claim
from desim.routing.fleet_search import (
    FleetSearch,
    among_twins,
    begin_search,
    leave_twins,
    map_fleet,
    next_courier,
    note_change,
)
from desim.routing.insertion import TIE, cheapest_insertion
from desim.routing.nearest import NO_POINT
from desim.routing.pinning import pinned_by_run
from desim.routing.plan import Plan, take_in_hand
from desim.routing.readiness import Leads, due_claims, usual_leads
from desim.routing.timing import TRAVEL_ONLY, time_route

_LARGE_FLEET = 200  # A smaller one is as quickly observed whole.


class Insertion:
    """Each claim, oldest first, goes to the feasible position that adds least travel time.

    Existing stops keep their order. Ties go to the first courier and the earliest position.
    """

    rests_until = math.inf

    def __call__(self, gamble: Gamble) -> Assignment:
        claims = gamble.claims.number
        if not len(claims):
            return Assignment()
        fleet = gamble.fleet
        if len(claims) == 1 and len(fleet.number) >= _LARGE_FLEET and not gamble.has_preorders:
            fleet = gamble.contenders()
        plan, leads = gamble.draft(fleet), usual_leads(gamble)
        choices, next_due = _insert_pinned(plan, claims, fleet.number, gamble.now, leads)
        return Assignment().assign_many(choices).ask_again(next_due)


@kernel
def _insert(
    plan: Plan, waiting: np.ndarray, couriers: np.ndarray, now: float, leads: Leads
) -> tuple[np.ndarray, float]:
    claims, next_due = due_claims(plan, waiting, couriers, now, leads)
    choices, made = np.empty((len(claims), 4), np.int64), 0
    search = map_fleet(plan, couriers, len(claims))
    for turn in range(len(claims)):
        if not search.state[0].with_room:
            break
        take_in_hand(plan, claims[turn])
        slot, pickup_at, dropoff_at = _cheapest(plan, search)
        if slot != NO_POINT:
            courier = plan.couriers[couriers[slot]]
            insert_claim(plan, courier, claims[turn], pickup_at, dropoff_at)
            time_route(plan, courier, False)
            choices[made, 0], choices[made, 1] = claims[turn], courier.number
            choices[made, 2], choices[made, 3] = pickup_at, dropoff_at
            made += 1
            if note_change(search, plan, slot):
                search = map_fleet(plan, couriers, len(claims) - turn)
    return choices[:made], next_due


_insert_pinned = pinned_by_run(_insert)


@inline
def _cheapest(plan: Plan, search: FleetSearch) -> tuple[int, int, int]:
    """The courier's position in the search, and the two in their route."""
    least, chosen, pickup_at, dropoff_at = math.inf, NO_POINT, -1, -1
    begin_search(search, plan)
    while True:
        slot = next_courier(search, plan, TRAVEL_ONLY, least)
        if slot == NO_POINT:
            return chosen, pickup_at, dropoff_at
        courier, twins = plan.couriers[search.couriers[slot]], among_twins(search)
        bound = least + 2 * TIE * (slot < chosen)
        best = cheapest_insertion(
            plan, courier, TRAVEL_ONLY, math.inf if twins else bound, courier.locked
        )
        if best.cost < bound - TIE:
            least, chosen, pickup_at, dropoff_at = best.cost, slot, best.pickup_at, best.dropoff_at
        if twins and best.pickup_at >= 0:
            leave_twins(search)
