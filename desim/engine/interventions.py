"""What changes a run besides its dispatcher: withdrawals, and the actions of users' processes.

Those that may change a courier's next stop or its time return that courier, or -1.
"""

import math

from ..compiled import borrowing, inline, inner
from ..model import (
    CANCELLED,
    DROPOFF,
    IN_PROGRESS,
    PAUSE,
    PICKUP,
    REFUSED,
    REPOSITION,
    WAITING,
    Record,
    as_int,
)
from ..routing.editing import link, position_of, remove_claim
from ..routing.plan import place_of
from ..routing.timing import Visit, time_route
from .lifecycle import list_as_waiting, note_refusal
from .motion import is_serving, redirect, restart_leg, time_service
from .observing import observe_now
from .world import Handle, World


@borrowing
def withdraw_claim(
    handle: Handle, number: int, now: float, even_in_service: bool, reason: int
) -> int:
    world = handle.world
    fate, tally, changed = world.fates[number], world.tally[0], -1
    if fate.status == IN_PROGRESS:
        leg = world.legs[fate.courier]
        in_service = leg.claim == number and now >= leg.started
        if fate.picked_up <= now or (in_service and not even_in_service):
            return -1
        changed = _take_back(world, number, now)
    elif fate.status > WAITING or (fate.cancel_at <= now and not even_in_service):
        return -1
    tally.waiting -= fate.status == WAITING
    fate.status, fate.reason, fate.cancelled = CANCELLED, reason, now
    return changed


@borrowing
def hand_back(handle: Handle, number: int, now: float) -> int:
    """The claim, which is assigned and not picked up, waits again as if it had been refused."""
    world = handle.world
    fate, changed = world.fates[number], _take_back(world, number, now)
    note_refusal(world, handle.draft.claims[number], number, as_int(fate.courier))
    fate.courier, fate.reason, fate.explain_at = -1, REFUSED, 0.0
    fate.assigned = fate.last_assigned = fate.arrival_distance = math.nan
    fate.moves = 0
    if fate.cancel_at < now:
        fate.status, fate.cancelled = CANCELLED, now
    else:
        list_as_waiting(world, number, True)
    return changed


@inner
def _take_back(world: World, number: int, now: float) -> int:
    plan, tally = world.plan, world.tally[0]
    courier = plan.couriers[world.fates[number].courier]
    tally.surprised = 1
    observe_now(world, courier, now)
    remove_claim(plan, courier, number)
    changed = redirect(world, courier, now, False, place_of(courier))
    _replan(world, courier, now)
    tally.in_progress -= 1
    if tally.waiting > 0:
        tally.wants_tick = 1
    return courier.number if changed else -1


@inline
def _replan(world: World, courier: Record, now: float) -> None:
    observe_now(world, courier, now)
    on_a_claim = world.legs[courier.number].kind < REPOSITION
    for position in range(on_a_claim, courier.stops):
        link(world.plan, courier, position)
    time_route(world.plan, courier, True)


@borrowing
def set_ready(handle: Handle, number: int, ready: float) -> int:
    """When the parcel is really ready. Its pickup has not begun."""
    world = handle.world
    fate = world.fates[number]
    fate.ready = ready
    if fate.status != IN_PROGRESS:
        return -1
    leg, motion = world.legs[fate.courier], world.motions[fate.courier]
    if leg.claim != number or leg.kind != PICKUP:
        return -1
    started, spent = max(leg.entered, ready), motion.spent_before
    visit = Visit(leg.departed, leg.arrived, leg.entered, started, spent, motion.shared)
    time_service(world, as_int(fate.courier), visit, fate.pickup_service)
    return fate.courier


@borrowing
def pause_courier(handle: Handle, number: int, seconds: float, now: float) -> int:
    """They stop at the first chance: at the next junction, or after the service under way."""
    world = handle.world
    courier, leg = world.plan.couriers[number], world.legs[number]
    courier.paused, world.tally[0].surprised = True, 1
    if leg.kind == PAUSE:
        leg.finished = world.due[number] = leg.finished + seconds
        return number
    world.motions[number].rest += seconds
    if is_serving(leg, now):
        return -1
    if leg.kind == PICKUP:  # The plan may have counted on that pickup, and its time.
        dropoff_at = position_of(world.plan, courier, leg.claim, DROPOFF)
        world.plan.routes[number, dropoff_at].picked_up = math.nan
    restart_leg(world, courier, now, False, place_of(courier))
    return number
