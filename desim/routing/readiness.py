"""Holding claims back until it is time for a courier to set out for them."""

import math
from typing import Any

import numpy as np

from ..compiled import inline, kernel
from ..model import PREORDER_NOTICE, Record
from ..travel.ground import free_leg
from ..travel.traffic import arrival
from .nearest import NO_POINT, Index, index_couriers, next_nearest, search_from
from .plan import (
    Plan,
    destination_of,
    has_room,
    is_scheduled,
    may_take,
    place_of,
    source_of,
    window_end,
)

# A lead is how many seconds before a claim is ready a courier may be sent to be there. For a
# scheduled claim it counts from a little way into the window, so that few wait at the door.
Leads = tuple[float, float]  # for ordinary claims, and for pre-orders
_PREORDER_LEAD = _INTO_WINDOW = 600.0


def usual_leads(gamble: Any) -> Leads:
    """Ordinary claims are never held back."""
    if not gamble.has_preorders:
        return math.inf, math.inf
    return math.inf, _PREORDER_LEAD + (gamble.interval or 0.0)


@kernel
def due_claims(
    plan: Plan, claims: np.ndarray, couriers: np.ndarray, now: float, leads: Leads
) -> tuple[np.ndarray, float]:
    """The claims that the nearest of these couriers would reach no more than their lead early.

    Also gives the time at which the next of the others falls due.
    """
    for first_early in range(len(claims) if min(leads) < math.inf else 0):
        if max(_times_to_be_there(plan.claims[claims[first_early]], leads)) > now:
            break
    else:
        return claims.copy(), math.inf

    index, due = index_couriers(plan, couriers), np.empty(len(claims), np.int64)
    count, next_due = 0, math.inf
    for number in claims:
        claim = plan.claims[number]
        at_source, at_door = _times_to_be_there(claim, leads)
        spare = max(at_source, at_door) - now
        if spare > 0:
            reached, delivered = _nearest_arrivals(plan, claim, couriers, index, now)
            spare = max(at_source - reached, at_door - delivered)
        if spare > 0:
            next_due = min(next_due, math.ceil(now + spare + 1e-6))
        else:
            due[count] = number
            count += 1
    return due[:count], next_due


@inline
def is_preorder(claim: Record) -> bool:
    return claim.ready - claim.created >= PREORDER_NOTICE or is_scheduled(claim)


@inline
def _times_to_be_there(claim: Record, leads: Leads) -> tuple[float, float]:
    """The earliest that are of use: at the source, and done at the door."""
    lead, door = leads[1] if is_preorder(claim) else leads[0], claim.deliver_after + _INTO_WINDOW
    return claim.ready - lead, min(door, window_end(claim)) - lead


@inline
def _nearest_arrivals(
    plan: Plan, claim: Record, couriers: np.ndarray, index: Index, now: float
) -> tuple[float, float]:
    source, destination, rules = source_of(claim), destination_of(claim), plan.rules
    search_from(index, plan.ground, source)
    while True:
        slot = next_nearest(index)[0]
        if slot == NO_POINT:
            return now, now
        courier = plan.couriers[couriers[slot]]
        if has_room(courier) and may_take(courier, claim):
            leg = free_leg(plan.ground, courier, place_of(courier), source)[0]
            reached = arrival(plan.traffic, place_of(courier), source, courier.free_at, leg)
            if not is_scheduled(claim):
                return reached, reached
            left = reached + rules.pickup_entry + claim.pickup_service + rules.pickup_exit
            leg = free_leg(plan.ground, courier, source, destination)[0]
            arrived = arrival(plan.traffic, source, destination, left, leg)
            return reached, arrived + rules.dropoff_entry + claim.dropoff_service
