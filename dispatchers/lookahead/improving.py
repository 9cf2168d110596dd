"""Local search: a claim not yet picked up changes its place, or swaps with another."""

import math

import numpy as np

from desim.compiled import allocating, inline, inner
from desim.model import PICKUP, Record, as_int
from desim.routing.editing import keep_route, position_of, remove_claim, restore_route
from desim.routing.plan import Plan, has_room, place_of, source_of, waits_from
from desim.routing.timing import FEASIBLE, cost_of, time_route
from desim.travel.ground import span

from .entries import KEPT, NOBODY, PLACED, QUEUED, place, take_up
from .neighbours import Neighbours, find_near
from .offers import offer
from .tuning import IMPROVEMENT_PASSES, SWAPS_TIMES_STOPS
from .valuation import Valuation, costs_for, future_cost


@allocating
def improve(
    plan: Plan, valuation: Valuation, neighbours: Neighbours, entries: np.ndarray, review: bool
) -> None:
    """Try the claims placed in this tick and, in a `review`, those of earlier ticks too."""
    room = np.empty((2, plan.routes.shape[1]), plan.routes.dtype)
    to_try = np.empty(len(entries), np.int64)
    for row in range(len(entries)):
        to_try[row] = entries[row].state == PLACED or (review and entries[row].state == KEPT)
    for _ in range(IMPROVEMENT_PASSES):
        for row in range(len(entries)):
            if to_try[row] and entries[row].state != QUEUED:
                to_try[row] = False
                _improve_one(plan, valuation, neighbours, entries, row, to_try, room)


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
    row: int,
    to_try: np.ndarray,
    room: np.ndarray,
) -> None:
    entry = entries[row]
    holder, claim = plan.couriers[entry.holder], plan.claims[entry.claim]
    kept, position = (
        keep_route(plan, holder, room[0]),
        position_of(plan, holder, entry.claim, PICKUP),
    )
    picked_up = kept.route[position].done
    saving = _take_out(plan, valuation, holder, entry.claim)
    bound = saving - valuation.tuning.least_improvement * valuation.job
    near = find_near(plan, neighbours, entry, valuation.now) if bound > 0 else 0

    least, taker, pickup_at, dropoff_at = bound, as_int(NOBODY), -1, -1
    take_up(plan, entry)
    for index in range(near):
        courier = plan.couriers[neighbours.fleet[neighbours.found[entry.first_near + index]]]
        if _may_go(plan, entry, courier):
            cost, first, second, _ = offer(plan, valuation, courier, least, as_int(courier.locked))
            if cost < least:
                least, taker, pickup_at, dropoff_at = cost, as_int(courier.number), first, second
    if taker != NOBODY:
        place(plan, entry, plan.couriers[taker], pickup_at, dropoff_at)
        for position in range(holder.locked, holder.stops):
            other = _entry_at(plan, valuation, holder, position)
            if other >= 0:
                to_try[other] = True
        return

    excess = bound - _ideal(plan, valuation, entry.claim)
    for index in range(near if excess > 0 else 0):
        courier = plan.couriers[neighbours.fleet[neighbours.found[entry.first_near + index]]]
        if courier.number == holder.number or not _could_be_sooner(plan, claim, courier, picked_up):
            continue
        stride = 1 + courier.stops * courier.stops // (2 * SWAPS_TIMES_STOPS)
        for position in range(courier.locked + row % stride, courier.stops, stride):
            other = _entry_at(plan, valuation, courier, position)
            if other < 0 or entries[other].state == QUEUED:
                continue
            yields = plan.claims[entries[other].claim].priority <= claim.priority
            if yields and _swap(plan, valuation, entry, entries[other], bound, room[1]):
                to_try[row] = to_try[other] = True
                return
    restore_route(plan, holder, kept)


@inline
def _entry_at(plan: Plan, valuation: Valuation, courier: Record, position: int) -> int:
    stop = plan.routes[courier.number, position]
    return valuation.estimates.notes[stop.claim].entry if stop.kind == PICKUP else -1


@inline
def _ideal(plan: Plan, valuation: Valuation, number: int) -> float:
    """About the least that a claim costs: its waiting, if a courier were at the door."""
    claim = plan.claims[number]
    note = valuation.estimates.notes[number]
    return max(0.0, max(valuation.now, note.wanted) + note.quickest_job - waits_from(claim))


@inline
def _could_be_sooner(plan: Plan, claim: Record, courier: Record, picked_up: float) -> bool:
    """In a good swap one of the two claims is picked up sooner; that one will propose it."""
    metres = span(plan.ground, place_of(courier), source_of(claim))
    arrival = courier.free_at + metres * plan.ground.least_stretch / courier.speed
    return arrival + plan.rules.pickup_entry + claim.pickup_service <= picked_up


@inner
def _swap(
    plan: Plan, valuation: Valuation, entry: Record, other: Record, bound: float, room: np.ndarray
) -> bool:
    """`entry` is already out of its holder's route, which has saved `bound`."""
    holder, courier = plan.couriers[entry.holder], plan.couriers[other.holder]
    if not _may_go(plan, other, holder):
        return False
    kept = keep_route(plan, courier, room)
    bound += _take_out(plan, valuation, courier, other.claim)
    if _may_go(plan, entry, courier):
        take_up(plan, entry)
        limit = bound - _ideal(plan, valuation, other.claim)
        there = offer(plan, valuation, courier, limit, as_int(courier.locked))
        if there.cost < limit:
            take_up(plan, other)
            back = offer(plan, valuation, holder, bound - there.cost, as_int(holder.locked))
            if there.cost + back.cost < bound:
                place(plan, entry, courier, there.pickup_at, there.dropoff_at)
                place(plan, other, holder, back.pickup_at, back.dropoff_at)
                return True
    restore_route(plan, courier, kept)
    return False


@inner
def _route_cost(plan: Plan, valuation: Valuation, courier: Record) -> float:
    end = time_route(plan, courier, False)[0]
    if end.broken != FEASIBLE:
        return math.inf
    future = future_cost(valuation, courier, end, as_int(courier.claims))
    return cost_of(costs_for(valuation, courier), courier, end) + future


@inner
def _take_out(plan: Plan, valuation: Valuation, courier: Record, number: int) -> float:
    """Remove the claim. Returns the cost that this saves."""
    before = _route_cost(plan, valuation, courier)
    remove_claim(plan, courier, number)
    return before - _route_cost(plan, valuation, courier)
