"""The search for the cheapest way to add a claim to a route."""

import math
from typing import NamedTuple

from ..compiled import inline, inner
from ..model import Place, Record, as_int
from ..travel.ground import free_leg
from .battery import battery_lasts
from .floors import least_from, set_floors
from .plan import Plan, may_take, place_of, take_in_hand
from .screening import (
    SHORT_ROUTE,
    first_promising,
    least_waiting,
    may_save_time,
    saving_on_way_back,
)
from .timing import (
    FEASIBLE,
    TRAVEL_ONLY,
    Costs,
    Cursor,
    close_route,
    cost_of,
    set_out,
    step,
    time_route,
)

# Costs closer than this are a tie, which the earlier candidate wins.
TIE = 1e-7


class Insertion(NamedTuple):
    """Positions count the existing stops that come first. `pickup_at` is -1 if there is no way."""

    cost: float
    pickup_at: int
    dropoff_at: int
    picked_up: float
    delivered: float
    before: Cursor  # at the end of the route as it is
    after: Cursor  # and as it would be


@inline
def cheapest_insertion(
    plan: Plan, courier: Record, costs: Costs, bound: float, first: int
) -> Insertion:
    """The cheapest feasible insertion of the claim in hand that costs less than `bound`.

    Existing stops keep their order, and the pickup goes at position `first` or later. Whether the
    courier has room for another claim is the caller's concern.
    """
    start = first_promising(plan, courier, costs, bound, first)
    if start <= courier.stops and may_take(courier, plan.claims[plan.spare[0].claim]):
        return _search(plan, courier, costs, bound, start)
    return _no_insertion(courier)


@inner
def least_travel_insertion(plan: Plan, courier: Record, claim: int) -> tuple[int, int]:
    """The positions that add least travel time, or -1 twice."""
    take_in_hand(plan, claim)
    best = cheapest_insertion(plan, courier, TRAVEL_ONLY, math.inf, courier.locked)
    return best.pickup_at, best.dropoff_at


@inline
def fits(plan: Plan, courier: Record, number: int) -> bool:
    """Whether the claim can go anywhere in the route, room for claims aside."""
    claim, rules = plan.claims[number], plan.rules
    limit = min(claim.pickup_by, claim.deliver_by, claim.max_aboard, courier.break_at)
    if limit < math.inf or rules.pickup_within_shift or courier.battery < math.inf:
        return least_travel_insertion(plan, courier, number)[0] >= 0
    return may_take(courier, claim)  # With no limit on time, the end of the route will do.


@inline
def _no_insertion(courier: Record) -> Insertion:
    start = set_out(courier)
    return Insertion(math.inf, -1, -1, math.nan, math.nan, start, start)


@inline
def _detour(plan: Plan, courier: Record, via: Place, position: int) -> tuple[float, float]:
    """The leg from `via` to the stop at `position`, and the leg that it replaces."""
    if position == courier.stops:
        return 0.0, 0.0
    stop = plan.routes[courier.number, position]
    return free_leg(plan.ground, courier, via, place_of(stop))[0], stop.leg_seconds


@inner
def _search(plan: Plan, courier: Record, costs: Costs, bound: float, first: int) -> Insertion:
    before, best = time_route(plan, courier, False)[0], _no_insertion(courier)
    if courier.stops - first <= SHORT_ROUTE or may_save_time(plan, courier, first):
        return _scan(plan, courier, costs, before, (bound, math.nan), first)
    # The positions with the lowest floor come first. Mostly they cost just that.
    ceiling = set_floors(plan, courier, costs, before, first) + 10 * TIE
    if ceiling - 10 * TIE < bound - TIE:
        best = _scan(plan, courier, costs, before, (bound, ceiling), first)
    if min(best.cost, bound) > ceiling:
        limits = min(bound, best.cost + 10 * TIE), math.inf
        best = _scan(plan, courier, costs, before, limits, first)
    return best


@inner
def _scan(
    plan: Plan,
    courier: Record,
    costs: Costs,
    before: Cursor,
    limits: tuple[float, float],
    pickup_at: int,
) -> Insertion:
    """`limits` are the bound on the cost, and the highest floor to try: NaN if none are set."""
    pickup, dropoff = plan.spare[0], plan.spare[1]
    source, destination = place_of(pickup), place_of(dropoff)
    route, stops, floors = plan.routes[courier.number], courier.stops, plan.floors
    (bound, ceiling), base = limits, cost_of(costs, courier, before)
    best, floored = _no_insertion(courier), not math.isnan(ceiling)
    # Where a further stop can save time, part of the cost is no floor on the whole.
    margin = math.inf if not floored and may_save_time(plan, courier, pickup_at) else -TIE
    margin += saving_on_way_back(plan, courier, costs)
    head, passed = set_out(courier), as_int(courier.locked)
    while pickup_at <= stops:
        if floored and least_from(plan, courier, pickup_at) >= min(ceiling, bound - TIE):
            pickup_at += 1
            continue
        while passed < pickup_at:
            head = step(plan, courier, head, route[passed], route[passed].leg_seconds)
            passed += 1
        approach = free_leg(plan.ground, courier, head.stand.place, source)[0]
        middle = step(plan, courier, head, pickup, approach)
        picked_up = middle.stand.time
        onward, replaced = _detour(plan, courier, source, pickup_at)
        added = approach + onward - replaced

        for dropoff_at in range(pickup_at, stops + 1):
            if dropoff_at > pickup_at:
                stop = route[dropoff_at - 1]
                leg = onward if dropoff_at - 1 == pickup_at else stop.leg_seconds
                middle = step(plan, courier, middle, stop, leg)
            waiting = least_waiting(plan, costs, middle.stand.time)
            if middle.broken != FEASIBLE or costs.travel * added + waiting >= bound + margin:
                break
            if floored:
                highest, floor = min(ceiling, bound - TIE), floors[pickup_at]
                apart = floor.pickup + floors[dropoff_at].dropoff
                if dropoff_at > pickup_at and floor.pickup + floors[dropoff_at].later >= highest:
                    break
                if (apart if dropoff_at > pickup_at else floor.both) >= highest:
                    continue
            leg = free_leg(plan.ground, courier, middle.stand.place, destination)[0]
            tail = step(plan, courier, middle, dropoff, leg)
            delivered = tail.stand.time
            if tail.broken != FEASIBLE or least_waiting(plan, costs, delivered) >= bound + margin:
                continue
            leg = _detour(plan, courier, destination, dropoff_at)[0]
            for position in range(dropoff_at, stops):
                stop = route[position]
                tail = step(
                    plan, courier, tail, stop, leg if position == dropoff_at else stop.leg_seconds
                )
                if tail.broken != FEASIBLE:
                    break
            tail = close_route(plan, courier, tail, tail.broken)
            cost = cost_of(costs, courier, tail) - base
            better = tail.broken == FEASIBLE and cost < bound - TIE
            if better and battery_lasts(plan, courier, pickup_at, dropoff_at):
                best = Insertion(cost, pickup_at, dropoff_at, picked_up, delivered, before, tail)
                bound = cost
        pickup_at += 1
        if pickup_at <= stops and not floored:
            pickup_at = first_promising(plan, courier, costs, bound, pickup_at)
    return best
