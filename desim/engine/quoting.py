"""The time of delivery that the operation would promise for a claim, from what it knows now."""

import math

import numpy as np

from ..compiled import inline, inner, kernel
from ..model import DROPOFF, IN_PROGRESS, NO_STOP, WAITING, Record, as_int, record
from ..routing.editing import position_of
from ..routing.insertion import cheapest_insertion
from ..routing.nearest import NO_POINT, add_point, blank_index, next_nearest, search_from
from ..routing.plan import (
    Plan,
    has_room,
    may_take,
    place_of,
    source_of,
    take_in_hand,
)
from ..routing.timing import Costs, Stand, cursor_at, step, time_route
from ..travel.ground import free_leg, span
from .motion import target_of
from .observing import observe_now
from .world import Handle, World

_COURIERS_ASKED = 40
_SOONEST = Costs(0.0, 0.0, 0.0, 1.0, 0.0)
# A courier, and when and where they will be free. `queued` once a waiting claim counts on them.
_FREE = record(number="i8", time="f8", x="f8", y="f8", node="i8", queued="?")


@kernel
def quote_delivery(handle: Handle, number: int, now: float) -> float:
    """The claims ahead of it each take the near courier who can deliver them soonest; so does it.

    Infinite if no courier on shift may take it.
    """
    world = handle.world
    plan, fate = world.plan, world.fates[number]
    if fate.status == IN_PROGRESS:
        courier = plan.couriers[fate.courier]
        observe_now(world, courier, now)
        return plan.routes[fate.courier, position_of(plan, courier, number, DROPOFF)].done

    claim, index, count = plan.claims[number], blank_index(world.tally[0].active), 0
    for slot in range(world.tally[0].active):
        courier, leg = plan.couriers[world.active[slot]], world.legs[world.active[slot]]
        if now < courier.end and may_take(courier, claim):
            add_point(index, target_of(leg), 0.0, world.active[slot])
            count += 1
    free, radius = np.empty(min(count, _COURIERS_ASKED), _FREE), 0.0
    search_from(index, plan.ground, source_of(claim))
    for slot in range(len(free)):
        label, radius = next_nearest(index)
        _note_route_end(world, plan.couriers[label], now, free[slot])
    if next_nearest(index)[0] == NO_POINT:
        radius = math.inf

    for slot in range(world.tally[0].listed):
        ahead = world.waiting[slot]
        if ahead == number:
            break
        other = plan.claims[ahead]
        competes = other.ready <= max(claim.ready, now) and now <= min(
            other.pickup_by, other.deliver_by
        )
        competes &= other.deliver_after <= max(claim.ready, claim.deliver_after, now)
        near = span(plan.ground, source_of(other), source_of(claim)) <= radius
        if world.fates[ahead].status == WAITING and competes and near:
            _serve_next(plan, ahead, free)

    soonest = math.inf
    take_in_hand(plan, number)
    for slot in range(len(free)):
        courier = plan.couriers[free[slot].number]
        if courier.stops > 0 and has_room(courier) and not free[slot].queued:
            best = cheapest_insertion(plan, courier, _SOONEST, math.inf, courier.locked)
            soonest = min(soonest, best.delivered if best.pickup_at >= 0 else math.inf)
    return min(soonest, _serve_next(plan, number, free))


@inline
def _note_route_end(world: World, courier: Record, now: float, free: Record) -> None:
    observe_now(world, courier, now)
    end = time_route(world.plan, courier, False)[0].stand
    free.number, free.time, free.queued = courier.number, end.time + end.exit, False
    free.time += world.motions[courier.number].break_owed
    free.x, free.y, free.node = end.place


@inner
def _serve_next(plan: Plan, claim: int, free: np.ndarray) -> float:
    """Put the claim after the work of whoever delivers it soonest, and return that time."""
    take_in_hand(plan, claim)
    soonest, chosen = math.inf, -1
    for slot in range(len(free)):
        courier = plan.couriers[free[slot].number]
        if free[slot].time < min(soonest, courier.end) and may_take(courier, plan.claims[claim]):
            stand = Stand(place_of(free[slot]), free[slot].time, as_int(NO_STOP), 0.0, 0.0)
            cursor = cursor_at(stand, 0.0, 0.0, as_int(0))
            for position in range(2):
                stop = plan.spare[position]
                leg = free_leg(plan.ground, courier, cursor.stand.place, place_of(stop))[0]
                cursor = step(plan, courier, cursor, stop, leg)
            if cursor.stand.time < soonest:
                soonest, chosen = cursor.stand.time, slot
    if chosen >= 0:
        free[chosen].time, free[chosen].queued = soonest + plan.rules.dropoff_exit, True
        free[chosen].x, free[chosen].y, free[chosen].node = place_of(plan.spare[1])
    return soonest
