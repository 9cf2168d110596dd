"""From what is really happening to what a dispatcher may know: the plan."""

import numpy as np

from ..compiled import borrowing, inline, inner
from ..model import DROPOFF, NO_STOP, PAUSE, PICKUP, REPOSITION, Place, Record, as_int
from ..routing.editing import link, position_of
from ..routing.timing import Stand, exit_seconds, set_out, step, time_route
from ..travel.traffic import arrival
from .motion import look_ahead, origin_of, stand_at_target, target_of, turn_of
from .world import Handle, World


@inline
def _put(courier: Record, stand: Stand) -> None:
    courier.x, courier.y, courier.node = stand.place
    courier.free_at, courier.joins = stand.time, stand.joins
    courier.service_spent, courier.exit = stand.service_spent, stand.exit


@inline
def is_on_shift(world: World, courier: Record, now: float) -> bool:
    return courier.start <= now < courier.end and not world.motions[courier.number].absent


@inline
def observe(world: World, courier: Record, now: float) -> None:
    """Bring the courier's part of the plan up to date."""
    leg, motion = world.legs[courier.number], world.motions[courier.number]
    plan = world.plan
    courier.load, courier.aboard, courier.locked = leg.load, leg.aboard, 0
    courier.volume = leg.volume
    at_work = is_on_shift(world, courier, now) and not courier.paused
    courier.accepts = at_work and (plan.rules.insert or courier.claims == 0)
    courier.repositioning = leg.kind == REPOSITION
    stand, remaining, courier.charge = unlocked_stand(world, courier, now)
    _put(courier, stand)
    if leg.kind == NO_STOP:
        return
    if leg.kind == PAUSE:
        link(plan, courier, 0)
    else:
        if leg.kind != REPOSITION:
            plan.routes[courier.number, 0].leg_seconds = remaining
        committed = not plan.rules.divert and (leg.kind != REPOSITION or now > leg.departed)
        if committed or now >= leg.started:
            _lock(world, courier, now, remaining)
            courier.exit += motion.rest
    if world.tally[0].surprised or leg.kind == REPOSITION:
        time_route(plan, courier, True)


@inline
def unlocked_stand(world: World, courier: Record, now: float) -> tuple[Stand, float, float]:
    """The first place at which the courier could turn; the free seconds on, and charge there."""
    leg, motion = world.legs[courier.number], world.motions[courier.number]
    if leg.kind == PAUSE:
        return Stand(target_of(leg), leg.finished, NO_STOP, 0.0, 0.0), 0.0, leg.charge
    if leg.kind == NO_STOP or now >= leg.arrived or motion.shared:
        used = 0.0 if leg.kind == NO_STOP else leg.distance
        return stand_at_target(world, courier.number, now), 0.0, leg.charge - used
    share = look_ahead(world, courier, now)
    to_turn, since = (motion.turn_time - share) * motion.free, max(now, leg.departed)
    time = arrival(world.plan.traffic, origin_of(leg), target_of(leg), since, to_turn)
    charge = leg.charge - leg.distance * motion.turn_distance
    return (
        Stand(turn_of(motion), time, NO_STOP, 0.0, 0.0),
        (1 - motion.turn_time) * motion.free,
        charge,
    )


@inner
def _lock(world: World, courier: Record, now: float, remaining: float) -> None:
    """The present leg will be seen through, so the route can change only from its end."""
    leg, plan = world.legs[courier.number], world.plan
    cursor, courier.charge = set_out(courier), leg.charge - leg.distance
    if leg.kind == REPOSITION:
        target = target_of(leg)
        time = arrival(plan.traffic, cursor.stand.place, target, cursor.stand.time, remaining)
        _put(courier, Stand(target, time, NO_STOP, 0.0, 0.0))
        return
    head = plan.routes[courier.number, 0]
    if now >= leg.started:
        head.ready = leg.started
        spent, exit = cursor.stand.service_spent, exit_seconds(plan.rules, leg.kind)
        _put(courier, Stand(target_of(leg), leg.started, as_int(leg.kind), spent, exit))
    cursor = step(plan, courier, set_out(courier), head, remaining)
    _put(courier, cursor.stand)
    head.done = courier.free_at = (
        max(now, cursor.stand.time) if world.tally[0].surprised else leg.finished
    )
    courier.load, courier.aboard, courier.locked = cursor.load, cursor.aboard, 1
    courier.volume = cursor.volume
    if leg.kind == PICKUP:
        dropoff_at = position_of(plan, courier, head.claim, DROPOFF)
        plan.routes[courier.number, dropoff_at].picked_up = head.done


@inner
def observe_now(world: World, courier: Record, now: float) -> None:
    """`observe`, for callers that are not worth their own copy of its code."""
    observe(world, courier, now)


@borrowing
def refresh(handle: Handle, numbers: np.ndarray, into_draft: bool) -> None:
    world, draft = handle.world, handle.draft
    plan, now = world.plan, world.tally[0].now
    for slot in range(len(numbers)):
        number = numbers[slot]
        courier = plan.couriers[number]
        observe(world, courier, now)
        world.motions[number].observed = world.tally[0].tick
        if into_draft:
            # On a day that goes as planned, only the leg under way changes by itself.
            settled = not (world.tally[0].surprised or courier.locked or courier.repositioning)
            same = settled and not (courier.edited or draft.couriers[number].edited)
            courier.edited = False
            draft.couriers[number] = courier
            if same:
                draft.routes[number, 0].leg_seconds = plan.routes[number, 0].leg_seconds
            for position in range(0 if same else courier.stops):
                draft.routes[number, position] = plan.routes[number, position]


@inline
def whereabouts(world: World, courier: Record, now: float) -> Place:
    """The courier's place; on streets, the next junction."""
    leg = world.legs[courier.number]
    if leg.kind == NO_STOP or now >= leg.arrived:
        return target_of(leg)
    look_ahead(world, courier, now)
    return turn_of(world.motions[courier.number])


@borrowing
def locate_courier(handle: Handle, number: int, now: float) -> tuple[float, float]:
    place = whereabouts(handle.world, handle.world.plan.couriers[number], now)
    return place.x, place.y


@borrowing
def sight(handle: Handle, numbers: np.ndarray, sightings: np.ndarray) -> None:
    world = handle.world
    plan, now = world.plan, world.tally[0].now
    for slot in range(len(numbers)):
        courier, sighting = plan.couriers[numbers[slot]], sightings[slot]
        leg = world.legs[courier.number]
        observe_now(world, courier, now)
        sighting.x, sighting.y, _ = whereabouts(world, courier, now)
        sighting.load, sighting.volume, sighting.aboard = leg.load, leg.volume, leg.aboard
        end = time_route(plan, courier, False)[0].stand
        sighting.free_at = end.time + end.exit + world.motions[courier.number].break_owed
        sighting.free_x, sighting.free_y, _ = end.place
