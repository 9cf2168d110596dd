"""Holding claims back until it is time for a courier to set out for them."""

import math

import numpy as np

from ..compiled import inline, kernel
from ..model import PREORDER_NOTICE, Record
from ..travel.ground import free_leg
from ..travel.traffic import arrival
from .nearest import NO_POINT, Index, index_couriers, next_nearest, search_from
from .plan import Plan, has_room, may_take, place_of, source_of

# A lead is how many seconds before a claim is ready a courier may be sent to be there.
Leads = tuple[float, float]  # for ordinary claims, and for pre-orders
_PREORDER_LEAD = 600.0


def usual_leads(interval: float | None) -> Leads:
    """Ordinary claims are never held back."""
    return math.inf, _PREORDER_LEAD + (interval or 0.0)


@kernel
def due_claims(
    plan: Plan, claims: np.ndarray, couriers: np.ndarray, now: float, leads: Leads
) -> tuple[np.ndarray, float]:
    """The claims that the nearest of these couriers would reach no more than their lead early.

    Also gives the time at which the next of the others falls due.
    """
    for first_early in range(len(claims)):
        if _time_to_be_there(plan.claims[claims[first_early]], leads) > now:
            break
    else:
        return claims.copy(), math.inf

    index, due = index_couriers(plan, couriers), np.empty(len(claims), np.int64)
    count, next_due = 0, math.inf
    for number in claims:
        claim = plan.claims[number]
        spare = _time_to_be_there(claim, leads) - now
        if spare > 0:
            spare += now - _nearest_arrival(plan, claim, couriers, index, now)
        if spare > 0:
            next_due = min(next_due, math.ceil(now + spare + 1e-6))
        else:
            due[count] = number
            count += 1
    return due[:count], next_due


@inline
def is_preorder(claim: Record) -> bool:
    return claim.ready - claim.created >= PREORDER_NOTICE


@inline
def _time_to_be_there(claim: Record, leads: Leads) -> float:
    return claim.ready - (leads[1] if is_preorder(claim) else leads[0])


@inline
def _nearest_arrival(
    plan: Plan, claim: Record, couriers: np.ndarray, index: Index, now: float
) -> float:
    source = source_of(claim)
    search_from(index, plan.ground, source)
    while True:
        slot = next_nearest(index)[0]
        if slot == NO_POINT:
            return now
        courier = plan.couriers[couriers[slot]]
        if has_room(courier) and may_take(courier, claim):
            leg = free_leg(plan.ground, courier, place_of(courier), source)[0]
            return arrival(plan.traffic, place_of(courier), source, courier.free_at, leg)
