"""Claims appear, cancel and are withdrawn; shifts start; a tick takes stock."""

import math

import numpy as np

from ..compiled import kernel
from ..model import (
    CANCELLED,
    DROPOFF,
    IN_PROGRESS,
    NO_CHARGER,
    PICKUP,
    UNSEEN,
    WAITING,
    WITHDRAWN,
)
from ..routing.editing import remove_claim
from ..routing.plan import place_of
from ..routing.timing import time_route
from .motion import redirect
from .observing import observe_now
from .world import Handle


@kernel
def admit_claims(handle: Handle, numbers: np.ndarray, first: int, end: int) -> None:
    world = handle.world
    claims, tally = world.plan.claims, world.tally[0]
    for number in range(first, end):
        claim = claims[number]
        # With nothing stated, a dispatcher can only expect services like those seen so far.
        if math.isnan(claim.pickup_service):
            claim.pickup_service = tally.service[PICKUP] / max(1.0, tally.served[PICKUP])
        if math.isnan(claim.dropoff_service):
            claim.dropoff_service = tally.service[DROPOFF] / max(1.0, tally.served[DROPOFF])
        if world.fates[number].status == UNSEEN:
            world.fates[number].status = WAITING
            slot = tally.listed
            while slot > 0 and claims[world.waiting[slot - 1]].priority < claim.priority:
                world.waiting[slot] = world.waiting[slot - 1]
                slot -= 1
            world.waiting[slot] = number
            tally.listed += 1
            tally.waiting += 1
    tally.created, tally.wants_tick = end, 1


@kernel
def start_shifts(handle: Handle, numbers: np.ndarray, first: int, end: int) -> None:
    world = handle.world
    tally = world.tally[0]
    for index in range(first, end):
        slot = tally.active
        while slot > 0 and world.active[slot - 1] > numbers[index]:
            world.active[slot] = world.active[slot - 1]
            slot -= 1
        world.active[slot] = numbers[index]
        tally.active += 1
    tally.started = end
    if tally.waiting > 0:
        tally.wants_tick = 1


@kernel
def cancel_claims(handle: Handle, numbers: np.ndarray, first: int, end: int) -> None:
    world = handle.world
    for index in range(first, end):
        fate = world.fates[numbers[index]]
        if fate.status <= WAITING:
            world.tally[0].waiting -= fate.status == WAITING
            fate.status, fate.cancelled = CANCELLED, fate.cancel_at


@kernel
def withdraw_claim(handle: Handle, number: int, now: float) -> int:
    """The customer calls it off, unless pickup has begun. Returns a courier who changes course."""
    world = handle.world
    fate, tally, changed = world.fates[number], world.tally[0], -1
    if fate.status == IN_PROGRESS:
        courier, leg = world.plan.couriers[fate.courier], world.legs[fate.courier]
        if fate.picked_up <= now or (leg.claim == number and now >= leg.started):
            return -1
        observe_now(world, courier, now)
        remove_claim(world.plan, courier, number)
        if redirect(world, courier, now, False, place_of(courier)):
            changed = courier.number
        observe_now(world, courier, now)
        time_route(world.plan, courier, True)
        tally.in_progress -= 1
        if tally.waiting > 0:
            tally.wants_tick = 1
    elif fate.status > WAITING or fate.cancel_at < now:
        return -1
    tally.waiting -= fate.status == WAITING
    fate.status, fate.reason, fate.cancelled = CANCELLED, WITHDRAWN, now
    return changed


@kernel
def open_tick(handle: Handle, now: float) -> None:
    world = handle.world
    tally = world.tally[0]
    tally.now, tally.tick, tally.assigned, tally.wants_tick = now, tally.tick + 1, 0, 0
    for number in range(tally.drafted, tally.created):
        handle.draft.claims[number] = world.plan.claims[number]
    tally.drafted = tally.created

    kept = 0
    for slot in range(tally.listed):
        number = world.waiting[slot]
        world.waiting[kept] = number
        kept += world.fates[number].status == WAITING
    tally.listed = kept

    kept = idle = 0
    for slot in range(tally.active):
        number = world.active[slot]
        courier = world.plan.couriers[number]
        world.active[kept] = world.idle[idle] = number
        kept += (now < courier.end) | (courier.claims > 0)
        idle += (now < courier.end) & (courier.claims == 0) & (courier.charger == NO_CHARGER)
    tally.active, tally.idle = kept, idle

    for index in range(len(world.traffic.slowdowns)):
        if world.traffic.slowdowns[index].start <= now:
            world.plan.traffic.slowdowns[index] = world.traffic.slowdowns[index]
