"""One tick's planning, from the waiting claims to the changes worth making."""

import numpy as np

from desim.compiled import allocating, inline, kernel
from desim.model import AT_SHIFT_END, DROPOFF, WHEN_EMPTY, as_int
from desim.routing.plan import Plan
from desim.routing.priority import priority_bonus

from .entries import ENTRY, KEPT, NOBODY, TURNED_DOWN, UNMATCHED
from .improving import improve
from .matching import match_waiting
from .neighbours import map_couriers
from .patience import chance_lost
from .tuning import BOUNDLESS, CLAIMS_PER_COURIER, LEAST_CLAIMS
from .valuation import Valuation
from .worth import claim_worth, promise_to_keep


@kernel
def plan_routes(
    plan: Plan, valuation: Valuation, due: np.ndarray, fleet: np.ndarray, review: bool
) -> np.ndarray:
    """Change the draft, and return the entries."""
    entries, fresh = _list_entries(plan, valuation, due, fleet)
    neighbours = map_couriers(plan, fleet, valuation.estimates.gauges[0], len(entries))
    match_waiting(plan, valuation, neighbours, entries[:fresh])
    improve(plan, valuation, neighbours, entries, review)
    return entries


@allocating
def _list_entries(
    plan: Plan, valuation: Valuation, due: np.ndarray, fleet: np.ndarray
) -> tuple[np.ndarray, int]:
    held, room, heaviest, longest, types = 0, 0, 0.0, 0.0, 0
    for number in fleet:
        courier = plan.couriers[number]
        held, room = held + courier.claims, room + courier.max_claims - courier.claims
        if courier.returns == WHEN_EMPTY and plan.rules.divert and not valuation.returning:
            courier.returns = AT_SHIFT_END
        heaviest = max(heaviest, min(courier.capacity, courier.max_weight))
        longest, types = max(longest, courier.range), types | 1 << courier.type
    now, job, costs, estimates = valuation.now, valuation.job, valuation.costs, valuation.estimates
    tuning = valuation.tuning
    step = 10 * BOUNDLESS * job * (1 + costs.busy + costs.travel)
    bonus = priority_bonus(plan, due, estimates.gauges[0].lowest_priority, step)
    most = min(len(due), LEAST_CLAIMS + max(CLAIMS_PER_COURIER * len(fleet), room))
    entries, count = np.zeros(most + held, ENTRY), 0
    for slot in range(len(due)):
        if count == most:
            break
        number = due[slot]
        claim = plan.claims[number]
        possible = (
            claim.weight <= heaviest and claim.trip <= longest and claim.allowed_types & types
        )
        if possible and now <= min(claim.pickup_by, claim.deliver_by):
            entry = entries[count]
            entry.claim, entry.holder, entry.owner = number, NOBODY, NOBODY
            # Priority holds no courier for a claim that is neither nearly ready nor at risk.
            nearly_ready = estimates.notes[number].wanted < now + tuning.priority_lead * job
            if bonus[slot] and (nearly_ready or _at_risk(plan, valuation, number)):
                entry.bonus = bonus[slot]
            entry.promised = promise_to_keep(plan, valuation, number)
            entry.worth, worthwhile = claim_worth(plan, valuation, entry)
            entry.state = UNMATCHED if worthwhile else TURNED_DOWN
            count += 1
    fresh = count
    for number in fleet:
        courier = plan.couriers[number]
        for position in range(courier.locked, courier.stops):
            stop = plan.routes[number, position]
            promised = promise_to_keep(plan, valuation, as_int(stop.claim))
            if stop.kind == DROPOFF:
                stop.promised = promised
            else:
                entries[count].promised = promised
                entries[count].claim, entries[count].state = stop.claim, KEPT
                entries[count].holder = entries[count].owner = number
                count += 1
    for row in range(count):
        estimates.notes[entries[row].claim].entry = row
    return entries[:count], fresh


@inline
def _at_risk(plan: Plan, valuation: Valuation, claim: int) -> bool:
    wait = max(valuation.tuning.priority_lead * valuation.job, valuation.next_look)
    return chance_lost(plan, valuation.estimates, claim, wait) > valuation.tuning.priority_risk
