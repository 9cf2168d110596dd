"""The insertion dispatcher."""

import math

import numpy as np

from desim.compiled import kernel
from desim.gamble import Assignment, Gamble
from desim.routing.editing import insert_claim
from desim.routing.insertion import cheapest_insertion
from desim.routing.plan import Plan, has_room, take_in_hand
from desim.routing.timing import Costs, time_route


class Insertion:
    """Each claim, oldest first, goes to the feasible position that adds least travel time.

    Existing stops keep their order. Ties go to the first courier and the earliest position.
    """

    def __call__(self, gamble: Gamble) -> Assignment:
        claims = gamble.claims.number
        if not len(claims):
            return Assignment()
        fleet = gamble.fleet
        return Assignment().assign_many(_insert(gamble.draft(fleet), claims, fleet.number))


@kernel
def _insert(plan: Plan, claims: np.ndarray, couriers: np.ndarray) -> np.ndarray:
    travel_only = Costs(1.0, 0.0, 0.0, 0.0, 0.0)
    choices, made = np.empty((len(claims), 4), np.int64), 0
    for claim in claims:
        take_in_hand(plan, claim)
        least, chosen, pickup_at, dropoff_at = math.inf, -1, -1, -1
        for slot in range(len(couriers)):
            courier = plan.couriers[couriers[slot]]
            if has_room(courier):
                best = cheapest_insertion(plan, courier, travel_only, least, courier.locked)
                if best.pickup_at >= 0:
                    least, chosen = best.cost, courier.number
                    pickup_at, dropoff_at = best.pickup_at, best.dropoff_at
        if chosen >= 0:
            insert_claim(plan, plan.couriers[chosen], claim, pickup_at, dropoff_at)
            time_route(plan, plan.couriers[chosen], False)
            choices[made, 0], choices[made, 1] = claim, chosen
            choices[made, 2], choices[made, 3] = pickup_at, dropoff_at
            made += 1
    return choices[:made]
