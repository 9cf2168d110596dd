"""Local search: a claim not yet picked up changes its place, or swaps with another."""

import math

import numpy as np

from desim.compiled import allocating, inline, inner
from desim.model import PICKUP, Record
from desim.routing.editing import remove_claim
from desim.routing.plan import Plan, has_room, take_in_hand, urgency_of
from desim.routing.timing import FEASIBLE, cost_of, time_route

from .entries import NOBODY, place
from .matching import offer
from .neighbours import Neighbours, find_near
from .valuation import Valuation, future_cost

_PASSES = 3


@allocating
def improve(
    plan: Plan, valuation: Valuation, neighbours: Neighbours, entries: np.ndarray, review: bool
) -> None:
    """Try the claims placed in this tick and, in a `review`, those of earlier ticks too."""
    kept = np.empty((2, plan.routes.shape[1]), plan.routes.dtype)
    for row in range(len(entries)):
        entry = entries[row]
        entry.open = entry.holder != NOBODY and not entry.queued and (review or entry.placed)
    for _ in range(_PASSES):
        for row in range(len(entries)):
            if entries[row].open:
                entries[row].open = False
                _improve_one(plan, valuation, neighbours, entries, entries[row], kept)


@inline
def _may_go(plan: Plan, entry: Record, courier: Record) -> bool:
    if courier.number == entry.owner:
        return plan.rules.replace and courier.claims < courier.max_claims
    return has_room(courier) and (entry.owner == NOBODY or plan.rules.move)


@inner
def _improve_one(
    plan: Plan,
    valuation: Valuation,
    neighbours: Neighbours,
    entries: np.ndarray,
    entry: Record,
    kept: np.ndarray,
) -> None:
    holder, claim = plan.couriers[entry.holder], plan.claims[entry.claim]
    saving = _take_out(plan, valuation, holder, entry.claim, kept[0])
    bound = saving - valuation.tuning.least_improvement * valuation.job
    near = find_near(neighbours, claim.source_x, claim.source_y, 1)[0] if bound > 0 else 0

    least, taker, pickup_at, dropoff_at = bound, NOBODY + 0, -1, -1
    take_in_hand(plan, entry.claim)
    for index in range(near):
        courier = plan.couriers[neighbours.fleet[neighbours.found[index]]]
        if _may_go(plan, entry, courier):
            cost, first, second = offer(plan, valuation, courier, least, courier.locked + 0)
            if cost < least:
                least, taker, pickup_at, dropoff_at = cost, courier.number + 0, first, second
    if taker != NOBODY:
        place(plan, entry, plan.couriers[taker], pickup_at, dropoff_at)
        _reopen(plan, valuation, entries, holder)
        return

    excess = bound - _ideal(plan, valuation, entry.claim)
    for index in range(near if excess > 0 else 0):
        courier = plan.couriers[neighbours.fleet[neighbours.found[index]]]
        if courier.number == holder.number or not _could_be_sooner(plan, entry, courier, kept[0]):
            continue
        for position in range(courier.locked, courier.stops):
            other = _entry_at(plan, valuation, courier, position)
            if other < 0 or entries[other].queued or not _may_go(plan, entries[other], holder):
                continue
            if _swap(plan, valuation, entry, entries[other], bound, kept[1]):
                entry.open = entries[other].open = True
                return
    _put_back(plan, holder, kept[0])


@inline
def _entry_at(plan: Plan, valuation: Valuation, courier: Record, position: int) -> int:
    stop = plan.routes[courier.number, position]
    return valuation.estimates.notes[stop.claim].entry if stop.kind == PICKUP else -1


@inline
def _reopen(plan: Plan, valuation: Valuation, entries: np.ndarray, courier: Record) -> None:
    for position in range(courier.locked, courier.stops):
        row = _entry_at(plan, valuation, courier, position)
        if row >= 0:
            entries[row].open = not entries[row].queued


@inline
def _ideal(plan: Plan, valuation: Valuation, number: int) -> float:
    """About the least that a claim costs: its waiting, if a courier were at the door."""
    claim = plan.claims[number]
    delivered = max(valuation.now, claim.ready) + valuation.estimates.notes[number].job
    return urgency_of(claim) * (delivered - claim.created)


@inline
def _could_be_sooner(plan: Plan, entry: Record, courier: Record, old_route: np.ndarray) -> bool:
    """In a good swap one of the two claims is picked up sooner; that one will propose it."""
    claim, position = plan.claims[entry.claim], 0
    while old_route[position].claim != entry.claim:
        position += 1
    metres = math.hypot(courier.x - claim.source_x, courier.y - claim.source_y)
    arrival = courier.free_at + metres * plan.ground.least_stretch / courier.speed
    return arrival + plan.rules.pickup_entry + claim.pickup_service <= old_route[position].done


@inner
def _swap(
    plan: Plan, valuation: Valuation, entry: Record, other: Record, bound: float, kept: np.ndarray
) -> bool:
    """`entry` is already out of its holder's route, which has saved `bound`."""
    holder, courier = plan.couriers[entry.holder], plan.couriers[other.holder]
    bound += _take_out(plan, valuation, courier, other.claim, kept)
    if _may_go(plan, entry, courier):
        take_in_hand(plan, entry.claim)
        limit = bound - _ideal(plan, valuation, other.claim)
        cost, pickup_at, dropoff_at = offer(plan, valuation, courier, limit, courier.locked + 0)
        if cost < limit:
            take_in_hand(plan, other.claim)
            back, first, second = offer(plan, valuation, holder, bound - cost, holder.locked + 0)
            if cost + back < bound:
                place(plan, entry, courier, pickup_at, dropoff_at)
                place(plan, other, holder, first, second)
                return True
    _put_back(plan, courier, kept)
    return False


@inner
def _route_cost(plan: Plan, valuation: Valuation, courier: Record) -> float:
    end = time_route(plan, courier, False)[0]
    if end.broken != FEASIBLE:
        return math.inf
    future = future_cost(valuation, courier, end, courier.claims + 0)
    return cost_of(valuation.costs, courier, end) + future


@inner
def _take_out(
    plan: Plan, valuation: Valuation, courier: Record, number: int, kept: np.ndarray
) -> float:
    """Remove the claim, keeping a copy of the route. Returns the cost that this saves."""
    claim, before = plan.claims[number], _route_cost(plan, valuation, courier)
    for position in range(courier.stops):
        kept[position] = plan.routes[courier.number, position]
    remove_claim(plan, courier, number)
    return before - _route_cost(plan, valuation, courier) - urgency_of(claim) * claim.created


@inline
def _put_back(plan: Plan, courier: Record, kept: np.ndarray) -> None:
    courier.stops += 2
    courier.claims += 1
    for position in range(courier.stops):
        plan.routes[courier.number, position] = kept[position]
