"""One tick's planning, from the waiting claims to the changes worth making."""

import numpy as np

from desim.compiled import allocating, kernel
from desim.model import PICKUP
from desim.routing.plan import Plan

from .entries import ENTRY, NOBODY
from .improving import improve
from .matching import match_waiting
from .neighbours import map_couriers
from .valuation import Valuation, claim_worth

# A queue far longer than the fleet can take on is planned from its head only.
_LEAST_CLAIMS, _CLAIMS_PER_COURIER = 300, 4


@kernel
def plan_routes(
    plan: Plan,
    valuation: Valuation,
    waiting: np.ndarray,
    fleet: np.ndarray,
    interval: float,
    review: bool,
) -> np.ndarray:
    """Change the draft, and return the entries."""
    entries, fresh = _list_entries(plan, valuation, waiting, fleet)
    neighbours = map_couriers(plan, fleet, valuation.now, valuation.job)
    match_waiting(plan, valuation, neighbours, entries[:fresh], interval)
    improve(plan, valuation, neighbours, entries, review)
    return entries


@allocating
def _list_entries(
    plan: Plan, valuation: Valuation, waiting: np.ndarray, fleet: np.ndarray
) -> tuple[np.ndarray, int]:
    held, heaviest, longest, types = 0, 0.0, 0.0, 0
    for number in fleet:
        courier = plan.couriers[number]
        held += courier.claims
        heaviest = max(heaviest, min(courier.capacity, courier.max_weight))
        longest, types = max(longest, courier.range), types | 1 << courier.type
    most = min(len(waiting), _LEAST_CLAIMS + _CLAIMS_PER_COURIER * len(fleet))
    entries, count = np.zeros(most + held, ENTRY), 0
    for number in waiting:
        claim = plan.claims[number]
        possible = (
            claim.weight <= heaviest and claim.trip <= longest and claim.allowed_types & types
        )
        if possible and count < most and valuation.now <= min(claim.pickup_by, claim.deliver_by):
            entry = entries[count]
            entry.claim, entry.holder, entry.owner, entry.open = number, NOBODY, NOBODY, True
            entry.worth = claim_worth(plan, valuation, number)
            count += 1
    fresh = count
    for number in fleet:
        courier = plan.couriers[number]
        for position in range(courier.locked, courier.stops):
            stop = plan.routes[number, position]
            if stop.kind == PICKUP:
                entries[count].claim = stop.claim
                entries[count].holder = entries[count].owner = number
                count += 1
    for row in range(count):
        valuation.estimates.notes[entries[row].claim].entry = row
    return entries[:count], fresh
