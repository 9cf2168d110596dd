"""The random dispatcher: a floor for the others."""

import numpy as np

from desim.compiled import kernel
from desim.gamble import Assignment, Gamble
from desim.routing.insertion import fits
from desim.routing.plan import Plan, has_room
from desim.routing.readiness import due_claims, usual_leads


class Random:
    """Each claim, oldest first, takes a random idle courier who may carry it."""

    def __call__(self, gamble: Gamble) -> Assignment:
        claims, couriers = gamble.claims, gamble.couriers
        if not claims or not couriers:
            return Assignment()
        shuffled = gamble.rng.permutation(couriers.number)
        plan, leads = gamble.draft(couriers), usual_leads(gamble.interval)
        due, next_due = due_claims(plan, claims.number, couriers.number, gamble.now, leads)
        return Assignment().assign_many(_deal(plan, due, shuffled)).ask_again(next_due)


@kernel
def _deal(plan: Plan, claims: np.ndarray, couriers: np.ndarray) -> np.ndarray:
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
    return pairs[:made]
