"""What really happens to a courier: legs begin, are cut short, and end in a stop."""

import math

import numpy as np

from ..compiled import borrowing, inline, inner
from ..model import (
    BREAK,
    DELIVERED,
    DROPOFF,
    NO_CHARGER,
    NO_STOP,
    PAUSE,
    PICKUP,
    REPOSITION,
    RETURN,
    TOLERANCE,
    WHEN_EMPTY,
    Place,
    Record,
    as_int,
)
from ..routing.battery import charge_lasts
from ..routing.editing import drop_stop, position_of
from ..routing.plan import depot_of, place_of
from ..routing.timing import Stand, Visit, exit_seconds, reach, serve
from ..travel.ground import free_leg, turning_point
from ..travel.traffic import arrival, progress
from .crowding import book_leg, cancel_bookings, next_junction_time, share_done
from .world import Handle, World


@inline
def origin_of(leg: Record) -> Place:
    return Place(leg.from_x, leg.from_y, as_int(leg.from_node))


@inline
def target_of(leg: Record) -> Place:
    return Place(leg.to_x, leg.to_y, as_int(leg.to_node))


@inline
def turn_of(motion: Record) -> Place:
    return Place(motion.turn_x, motion.turn_y, motion.turn_node)


@inline
def _tidy(time: float) -> float:
    """Rounding error must not move a round time across a tick."""
    rounded = np.floor(time * 1000 + 0.5) / 1000
    return rounded if abs(rounded - time) < 1e-8 else time


@inline
def look_ahead(world: World, courier: Record, now: float) -> float:
    """Note where a travelling courier can next turn. Returns the share of the leg behind them."""
    leg, motion = world.legs[courier.number], world.motions[courier.number]
    if now <= leg.departed:
        return 0.0
    origin, target, free = origin_of(leg), target_of(leg), motion.free * motion.noise
    share = progress(world.traffic, origin, target, leg.departed, free, now) / free
    share = share_done(world.crowd, as_int(courier.number), now, share)
    if share > motion.turn_time:
        turn, motion.turn_time, motion.turn_distance = turning_point(
            world.plan.ground, courier, origin, target, share
        )
        motion.turn_x, motion.turn_y, motion.turn_node = turn
    return share


@inline
def stand_at_target(world: World, number: int, now: float) -> Stand:
    """Where a courier is who has no leg, or has arrived but not begun to serve."""
    leg = world.legs[number]
    if leg.kind == NO_STOP:
        return Stand(target_of(leg), max(now, leg.left), NO_STOP, 0.0, 0.0)
    spent, exit = world.motions[number].spent_before, exit_seconds(world.plan.rules, leg.kind)
    return Stand(target_of(leg), max(now, leg.entered), as_int(leg.kind), spent, exit)


@inner
def begin_leg(world: World, courier: Record, stand: Stand, errand: bool, place: Place) -> None:
    """Set off for the route's first stop, on an errand for `place`, or for the depot. Or rest."""
    leg, motion = world.legs[courier.number], world.motions[courier.number]
    kind, target, ready, service, motion.noise = as_int(REPOSITION), place, -math.inf, 0.0, 1.0
    leg.claim, motion.purpose, world.sketched[courier.number] = -1, NO_STOP, False
    cancel_bookings(world.crowd, as_int(courier.number), stand.time)
    if motion.rest > 0:
        kind, target, service, motion.rest = PAUSE, stand.place, motion.rest, 0.0
    elif courier.stops > 0:
        stop = world.plan.routes[courier.number, 0]
        fate = world.fates[stop.claim]
        kind, target, leg.claim = stop.kind, place_of(stop), stop.claim
        if kind == PICKUP:
            ready, service, motion.noise = fate.ready, fate.pickup_service, fate.pickup_travel
        else:
            ready, service, motion.noise = stop.ready, fate.dropoff_service, fate.dropoff_travel
    elif motion.break_owed > 0:
        kind, target, service, motion.break_owed = PAUSE, stand.place, motion.break_owed, 0.0
        motion.purpose = BREAK
    elif not errand and courier.returns and _heads_back(world, courier, stand):
        target, motion.purpose = depot_of(courier), RETURN
    elif not errand:
        leg.to_x, leg.to_y, leg.to_node = stand.place
        leg.kind, leg.left = NO_STOP, stand.time + stand.exit
        leg.departed, world.due[courier.number] = leg.left, math.inf
        return

    if motion.purpose == NO_STOP:
        motion.purpose = kind
    rules, motion.posted = world.plan.rules, motion.purpose == REPOSITION
    motion.free, leg.distance = free_leg(world.plan.ground, courier, stand.place, target)
    visit = reach(world.traffic, rules, stand, target, kind, motion.free * motion.noise, ready)
    times = visit.departed, visit.arrived
    leg.delay = book_leg(world.crowd, world, courier, (stand.place, target), times)
    if leg.delay > 0:
        arrived, entered = visit.arrived + leg.delay, visit.entered + leg.delay
        visit = Visit(visit.departed, arrived, entered, max(entered, ready), 0.0, False)
    leg.kind = kind
    leg.from_x, leg.from_y, leg.from_node = stand.place
    leg.to_x, leg.to_y, leg.to_node = target
    leg.departed = visit.departed
    leg.arrived = max(_tidy(visit.arrived), leg.departed)
    leg.entered = max(_tidy(visit.entered), leg.arrived)
    time_service(world, as_int(courier.number), visit, service)
    if motion.free == 0:
        leg.arrived = leg.departed
    motion.shared, motion.spent_before = visit.shared, visit.service_spent
    if kind != PAUSE and (leg.distance > 0 or leg.claim * 2 + kind != motion.last_stop):
        motion.announced, motion.last_stop = False, leg.claim * 2 + kind
    motion.turn_x, motion.turn_y, motion.turn_node = stand.place
    motion.turn_time = motion.turn_distance = 0.0


@inline
def _heads_back(world: World, courier: Record, stand: Stand) -> bool:
    plan, way = world.plan, (stand.place, depot_of(courier))
    at_once = courier.returns == WHEN_EMPTY and not world.motions[courier.number].posted
    return (
        (at_once or stand.time >= courier.end)
        and way[0] != way[1]
        and courier.charger == NO_CHARGER
        and charge_lasts(plan, courier, way, world.legs[courier.number].charge)
    )


@inline
def time_service(world: World, number: int, visit: Visit, service: float) -> None:
    """Whatever makes a stop end off its plan, now or in some later model, is noticed here."""
    leg, motion = world.legs[number], world.motions[number]
    after = serve(world.plan.rules, visit, target_of(leg), leg.kind, service)
    leg.started = max(_tidy(visit.started), leg.entered)
    leg.finished = world.due[number] = max(_tidy(after.time), leg.started)
    motion.joins_after, motion.spent_after = after.joins, after.service_spent
    if leg.claim >= 0 and abs(leg.finished - world.plan.routes[number, 0].done) > TOLERANCE:
        world.tally[0].surprised = 1


@inline
def is_serving(leg: Record, now: float) -> bool:
    return leg.claim >= 0 and leg.kind != NO_STOP and now > leg.started


@inline
def _log_leg(world: World, number: int, served: bool, share: float) -> Record:
    """Log the present leg, of which that share of the metres was covered."""
    tally = world.tally[0]
    world.legs[number].charge -= world.legs[number].distance * share
    world.log[tally.logged] = world.legs[number]
    entry = world.log[tally.logged]
    entry.served, entry.distance = served, entry.distance * share
    entry.kind = world.motions[number].purpose
    tally.logged += 1
    return entry


@inner
def cut_leg(world: World, courier: Record, now: float) -> Stand:
    """End the present leg, unserved, at the first chance. Returns where that leaves the courier."""
    leg, motion = world.legs[courier.number], world.motions[courier.number]
    if leg.kind == NO_STOP:
        return stand_at_target(world, courier.number, now)
    if now <= leg.departed and not motion.shared:
        return Stand(origin_of(leg), leg.departed, NO_STOP, 0.0, 0.0)
    if now >= leg.arrived or motion.shared:
        entry = _log_leg(world, courier.number, False, 1.0)
        stand = stand_at_target(world, courier.number, now)
        entry.started = min(entry.started, stand.time)
        entry.finished = entry.left = stand.time
        return stand
    look_ahead(world, courier, now)
    free = motion.turn_time * motion.free * motion.noise
    unhindered = arrival(world.traffic, origin_of(leg), target_of(leg), leg.departed, free)
    turn = next_junction_time(
        world.crowd, as_int(courier.number), now, motion.turn_time, unhindered
    )
    entry = _log_leg(world, courier.number, False, motion.turn_distance)
    entry.delay = max(0.0, turn - unhindered)
    turn = now if turn < now + 1e-8 else turn
    entry.to_x, entry.to_y, entry.to_node = turn_of(motion)
    entry.arrived = entry.entered = entry.started = entry.finished = entry.left = turn
    return Stand(turn_of(motion), turn, NO_STOP, 0.0, 0.0)


@inner
def redirect(world: World, courier: Record, now: float, errand: bool, place: Place) -> bool:
    """Follow a changed route, or go on an errand. Returns whether `due` has changed."""
    leg, head = world.legs[courier.number], world.plan.routes[courier.number, 0]
    world.sketched[courier.number] = False
    same_stop = courier.stops > 0 and head.claim == leg.claim and head.kind == leg.kind
    if same_stop or leg.kind == PAUSE:
        return False
    if not world.plan.rules.divert and leg.kind != NO_STOP and leg.departed < now < leg.arrived:
        motion = world.motions[courier.number]
        motion.purpose = REPOSITION if leg.claim >= 0 else motion.purpose
        leg.kind, leg.claim = REPOSITION, -1
        leg.entered = leg.started = leg.finished = world.due[courier.number] = leg.arrived
        motion.joins_after = NO_STOP
        return True
    restart_leg(world, courier, now, errand, place)
    return True


@inline
def restart_leg(world: World, courier: Record, now: float, errand: bool, place: Place) -> None:
    logged = world.tally[0].logged
    begin_leg(world, courier, cut_leg(world, courier, now), errand, place)
    if world.tally[0].logged > logged:
        world.log[logged].left = world.legs[courier.number].departed


@borrowing
def finish_stop(handle: Handle, number: int) -> tuple[int, int]:
    """Hand over the parcel and set off again. Returns the stop's claim, or -1, and its kind."""
    world = handle.world
    plan, tally = world.plan, world.tally[0]
    courier, leg, motion = plan.couriers[number], world.legs[number], world.motions[number]
    entry = _log_leg(world, number, leg.kind < REPOSITION, 1.0)
    now = leg.finished
    if leg.kind == PAUSE:
        courier.paused = motion.break_owed > 0
        tally.wants_tick |= tally.waiting > 0
    elif leg.kind != REPOSITION:
        fate, stop = world.fates[leg.claim], plan.routes[number, 0]
        leg.aboard += 1 if leg.kind == PICKUP else -1
        leg.load = leg.load + stop.load_change if leg.aboard > 0 else 0.0
        leg.volume = leg.volume + stop.volume_change if leg.aboard > 0 else 0.0
        tally.served[leg.kind] += 1
        if leg.kind == PICKUP:
            if leg.aboard == 1:
                motion.batch = tally.batches
                tally.batches += 1
            fate.picked_up, fate.batch = now, motion.batch
            plan.routes[number, position_of(plan, courier, leg.claim, DROPOFF)].picked_up = now
            tally.service[PICKUP] += fate.pickup_service
        else:
            fate.delivered, fate.status = now, DELIVERED
            tally.service[DROPOFF] += fate.dropoff_service
            courier.claims -= 1
            tally.in_progress -= 1
            if tally.waiting > 0 and now < courier.end:
                tally.wants_tick = 1
        drop_stop(plan, courier, 0)

    place, exit = target_of(leg), exit_seconds(plan.rules, leg.kind)
    stand = Stand(place, now, motion.joins_after, motion.spent_after, exit)
    begin_leg(world, courier, stand, False, place)
    entry.left = leg.departed
    return as_int(entry.claim), as_int(entry.kind)


@borrowing
def halt(handle: Handle, horizon: float) -> None:
    """Log the legs that the horizon cuts short."""
    world = handle.world
    for number in range(len(world.legs)):
        cut_leg(world, world.plan.couriers[number], horizon)
