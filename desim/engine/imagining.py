"""A run that starts from what the dispatcher knows, with an invented future."""

import math
from dataclasses import replace

import numpy as np

from ..compiled import borrowing
from ..model import (
    CANCELLED,
    NO_STOP,
    PAUSE,
    PICKUP,
    REPOSITION,
    RETURN,
    WAITING,
    Columns,
    Place,
    as_int,
)
from ..routing.timing import Stand
from ..scenario.inventing import Knowledge, invent_day
from ..scenario.scenario import Scenario
from .drafting import Drafter
from .forking import carry_on
from .motion import begin_leg, is_serving, target_of
from .observing import observe_now, unlocked_stand
from .run import Run
from .world import ACTIVE, CREATED, IDLE, LEG, LISTED, LOGGED, Handle, World, build_world, tally_of

_PAST = (
    *("status", "assigned", "last_assigned", "picked_up", "delivered", "cancelled"),
    *("arrival_distance", "courier", "batch", "moves", "refusals"),
)
_IF_ANY = ("deliver_after", "max_aboard", "volume")
_COUNTS = (
    *("now", "tick", "created", "listed", "waiting", "in_progress", "active", "idle", "batches"),
    "preorders",
    *("served", "service", "highest_courier", "most_claims"),
)


def imagine(run: Run, scenario: Scenario, seed: int, ahead: float) -> Run:
    """Only what is past, and the plan, pass from the real world to the invented one."""
    assert run.gamble
    state, real, now = run.state, run.world, run.gamble.now
    created, active = state.tally[CREATED], real.active[: state.tally[ACTIVE]].copy()
    begun = np.zeros(len(real.legs), LEG)
    _look(state.handle, active, now, begun)
    day = invent_day(_knowledge(run, begun[active]), scenario, seed, ahead)
    world, couriers = build_world(day), len(day.couriers["start"])

    world.plan.claims[:created] = real.plan.claims[:created]
    for name in _PAST:
        world.fates[name][:created] = real.fates[name][:created]
    gone = np.flatnonzero(real.fates["status"][:created] == CANCELLED)
    world.fates["reason"][gone] = real.fates["reason"][gone]
    for name in _COUNTS:
        world.tally[name] = real.tally[name]
    world.tally["scheduled"], world.tally["surprised"] = created, 1
    world.tally["started"] = np.count_nonzero(day.shift_starts <= now)
    for name, count in (("waiting", LISTED), ("active", ACTIVE), ("idle", IDLE)):
        getattr(world, name)[: state.tally[count]] = getattr(real, name)[: state.tally[count]]
    width = min(world.plan.routes.shape[1], real.plan.routes.shape[1])
    world.plan.couriers[active] = real.plan.couriers[active]
    world.plan.couriers["edited"] = True
    world.plan.routes[active, :width] = real.plan.routes[active, :width]
    for name in ("batch", "rest", "spent_before", "posted", "absent", "break_owed"):
        world.motions[name][active] = real.motions[name][active]
    world.plan.traffic.slowdowns[:] = day.traffic.slowdowns

    drafter = Drafter(day, world)
    drafter.keep_up(tally_of(world), now)
    drafter.draft.claims[:created], world.tally["drafted"] = world.plan.claims[:created], created
    _set_out(world, active, begun[:couriers], now)
    imagined = carry_on(run, day, world, drafter)
    imagined.state.leg_log = [_past_legs(run, begun[active], now)]
    imagined.ticker.rhythm.next_tick = now + (day.interval or math.inf)
    if imagined.chargers:
        imagined.chargers.expect_arrivals(now)
    return imagined


def _knowledge(run: Run, begun: np.ndarray) -> Knowledge:
    assert run.gamble
    state, world, now = run.state, run.world, run.gamble.now
    day, created = state.cast.as_played(world), state.tally[CREATED]
    stated, fates = world.plan.claims[:created], world.fates[:created]
    claims: Columns = {name: stated[name].copy() for name in stated.dtype.names or ()}
    for name in _IF_ANY:
        del claims[name]
    claims |= {
        name: day.claims[name][:created]
        for name in ("source_id", "courier_types", *_IF_ANY)
        if name in day.claims
    }
    claims["id"] = day.claim_ids[:created]
    couriers = day.couriers | {"id": day.courier_ids}
    scheduled = np.arange(len(day.working)) < len(state.day.working)  # and not added by a process
    shown = np.where(couriers["start"] <= now, day.working, scheduled & day.schedule_revealed)
    later = day.later_shifts
    known = np.where(later["start"] <= now, ~later["no_show"], day.schedule_revealed)
    shown[later["courier"][known]] = True
    day = replace(day, later_shifts=later[known])
    not_ready = begun["claim"][
        (begun["kind"] == PICKUP) & (begun["entered"] < now) & ~begun["served"]
    ]
    return Knowledge(
        now,
        replace(day, spreads=run.observer.spreads),
        claims,
        fates["status"] == WAITING,
        np.fmin(fates["assigned"], fates["cancelled"]),
        fates["status"] == CANCELLED,
        ~np.isnan(fates["picked_up"]),
        ~np.isin(np.arange(created), state.cast.unseen),
        not_ready,
        couriers,
        shown,
    )


@borrowing
def _look(handle: Handle, couriers: np.ndarray, now: float, begun: np.ndarray) -> None:
    """Describe each leg as far as it is known: up to `to_x` and `to_y`, reached at `finished`.

    `from_x`, `from_y` and `departed` are its past. A leg in service is `served`, since `started`.
    """
    world = handle.world
    for number in couriers:
        courier, leg, motion = (
            world.plan.couriers[number],
            world.legs[number],
            world.motions[number],
        )
        observe_now(world, courier, now)
        stand, _, left = unlocked_stand(world, courier, now)
        begun[number] = leg
        known = begun[number]
        known.kind = RETURN if leg.kind == REPOSITION and motion.purpose == RETURN else leg.kind
        known.to_x, known.to_y, known.to_node = stand.place
        known.distance, known.charge, known.delay = leg.charge - left, left, 0.0
        if leg.charge == math.inf:
            moving = now < leg.arrived and not motion.shared
            known.distance = leg.distance * (motion.turn_distance if moving else 1.0)
        known.served = is_serving(leg, now)
        known.started = leg.started if known.served else stand.time
        known.arrived = leg.arrived if leg.arrived <= now else stand.time
        known.entered = leg.entered if leg.arrived <= now else stand.time
        known.finished = known.started
        known.left = stand.time + stand.exit if stand.joins == NO_STOP else stand.time
        if leg.kind == REPOSITION:  # An errand has no claim to say where it leads.
            known.from_x, known.from_y, known.from_node = target_of(leg)


@borrowing
def _set_out(world: World, couriers: np.ndarray, begun: np.ndarray, now: float) -> None:
    for number in couriers:
        courier, leg, known = world.plan.couriers[number], world.legs[number], begun[number]
        leg.load, leg.aboard, leg.charge = known.load, known.aboard, known.charge
        leg.volume = known.volume
        inside = known.kind < REPOSITION and known.arrived <= now
        joins = as_int(known.kind if inside else NO_STOP)
        spent = world.motions[number].spent_before if inside else 0.0
        stand = Stand(target_of(known), known.started if inside else known.left, joins, spent, 0.0)
        rest = world.motions[number].rest
        if known.served:
            fate, world.motions[number].rest = world.fates[known.claim], 0.0
            fate.ready = min(fate.ready, known.started)
            if known.kind == PICKUP:
                fate.pickup_service = max(fate.pickup_service, spent + now - known.started)
            else:
                fate.dropoff_service = max(fate.dropoff_service, spent + now - known.started)
        elif known.kind == PAUSE:
            world.motions[number].rest = max(known.left - now, 1e-6)
            stand = Stand(stand.place, now, as_int(NO_STOP), 0.0, 0.0)
        target = Place(known.from_x, known.from_y, as_int(known.from_node))
        begin_leg(world, courier, stand, known.kind == REPOSITION, target)
        world.motions[number].rest = rest


def _past_legs(run: Run, begun: np.ndarray, now: float) -> np.ndarray:
    """Those that are over, and the part so far of those on the way to a claim."""
    over = np.concatenate([*run.state.leg_log, run.world.log[: run.state.tally[LOGGED]]])
    partly = begun[(begun["kind"] >= 0) & (begun["kind"] < REPOSITION) & (begun["departed"] < now)]
    partly["served"] = False
    return np.concatenate([over[over["finished"] <= now], partly])
