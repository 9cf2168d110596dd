"""The random dispatcher: a floor for the others."""

import math

from desim.gamble import Assignment, Gamble
from desim.routing.pairs import deal
from desim.routing.readiness import due_claims, usual_leads


class Random:
    """Each claim, oldest first, takes a random idle courier who may carry it."""

    rests_until = math.inf

    def __call__(self, gamble: Gamble) -> Assignment:
        claims, couriers = gamble.claims, gamble.couriers
        if not claims or not couriers:
            return Assignment()
        shuffled = gamble.rng.permutation(couriers.number)
        plan, leads = gamble.draft(couriers), usual_leads(gamble)
        due, next_due = due_claims(plan, claims.number, couriers.number, gamble.now, leads)
        return Assignment().assign_many(deal(plan, due, shuffled)).ask_again(next_due)
