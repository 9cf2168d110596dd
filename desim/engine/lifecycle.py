"""Claims appear and cancel; shifts start; a tick takes stock."""

import numpy as np

from ..compiled import borrowing, inline
from ..model import CANCELLED, DROPOFF, NO_CHARGER, PICKUP, UNSEEN, WAITING, Record
from ..routing.readiness import is_preorder
from .world import Handle, World


@borrowing
def admit_claims(handle: Handle, first: int, end: int) -> None:
    world = handle.world
    for number in range(first, end):
        expect_services(world, number)  # for quotes; the first tick has the last word
        if world.fates[number].status == UNSEEN:
            list_as_waiting(world, number, False)
    world.tally[0].created, world.tally[0].wants_tick = end, 1


@inline
def list_as_waiting(world: World, number: int, again: bool) -> None:
    """By priority, then age. A claim that waits `again` may still be listed from before."""
    claims, tally = world.plan.claims, world.tally[0]
    world.fates[number].status = WAITING
    tally.waiting += 1
    for slot in range(tally.listed if again else 0):
        if world.waiting[slot] == number:
            return
    slot, rank = tally.listed, (-claims[number].priority, number)
    while slot > 0 and (-claims[world.waiting[slot - 1]].priority, world.waiting[slot - 1]) > rank:
        world.waiting[slot] = world.waiting[slot - 1]
        slot -= 1
    world.waiting[slot] = number
    tally.listed, tally.explained = tally.listed + 1, min(tally.explained, slot)


@inline
def expect_services(world: World, number: int) -> None:
    """With nothing stated, a dispatcher can only expect services like those seen so far."""
    claim, unstated, tally = world.plan.claims[number], world.fates[number].unstated, world.tally[0]
    if unstated[PICKUP]:
        claim.pickup_service = tally.service[PICKUP] / max(1.0, tally.served[PICKUP])
    if unstated[DROPOFF]:
        claim.dropoff_service = tally.service[DROPOFF] / max(1.0, tally.served[DROPOFF])


@inline
def note_refusal(world: World, drafted: Record, number: int, courier: int) -> None:
    fate, claim, tally = world.fates[number], world.plan.claims[number], world.tally[0]
    slot = fate.refusals % len(claim.refused_by)
    claim.refused_by[slot] = drafted.refused_by[slot] = courier
    fate.refusals += 1
    tally.wants_tick = tally.surprised = 1
    tally.explained = 0


@borrowing
def start_shifts(handle: Handle, numbers: np.ndarray, first: int, end: int) -> None:
    world = handle.world
    tally = world.tally[0]
    for index in range(first, end):
        slot = tally.active
        while slot > 0 and world.active[slot - 1] > numbers[index]:
            slot -= 1
        if slot == 0 or world.active[slot - 1] < numbers[index]:  # Not since an earlier shift.
            for later in range(tally.active, slot, -1):
                world.active[later] = world.active[later - 1]
            world.active[slot] = numbers[index]
            tally.active += 1
        tally.highest_courier = max(tally.highest_courier, numbers[index])
        tally.most_claims = max(tally.most_claims, world.plan.couriers[numbers[index]].max_claims)
    tally.started += end - first
    if tally.waiting > 0:
        tally.wants_tick = 1


@borrowing
def cancel_claims(handle: Handle, numbers: np.ndarray, first: int, end: int) -> None:
    world = handle.world
    for index in range(first, end):
        fate = world.fates[numbers[index]]
        if fate.status <= WAITING:
            world.tally[0].waiting -= fate.status == WAITING
            fate.status, fate.cancelled = CANCELLED, fate.cancel_at


@borrowing
def open_tick(handle: Handle, now: float) -> None:
    world = handle.world
    tally = world.tally[0]
    tally.now, tally.tick, tally.assigned, tally.wants_tick = now, tally.tick + 1, 0, 0
    for number in range(tally.drafted, tally.created):
        expect_services(world, number)
        handle.draft.claims[number] = world.plan.claims[number]
        tally.preorders |= is_preorder(world.plan.claims[number])
    tally.drafted = tally.created

    if tally.listed > tally.waiting:
        _strike_off(world)

    kept = idle = 0
    for slot in range(tally.active):
        number = world.active[slot]
        courier = world.plan.couriers[number]
        world.active[kept] = world.idle[idle] = number
        on_shift = (courier.start <= now) & (now < courier.end)
        kept += on_shift | (courier.claims > 0)
        free = (courier.claims == 0) & (courier.charger == NO_CHARGER) & (not courier.paused)
        idle += on_shift & free
    tally.active, tally.idle = kept, idle

    for index in range(len(world.traffic.slowdowns)):
        if world.traffic.slowdowns[index].start <= now:
            tally.surprised = 1
            world.plan.traffic.slowdowns[index] = world.traffic.slowdowns[index]


@inline
def _strike_off(world: World) -> None:
    """Those who wait no more. Once they are all found, the rest of a long queue just moves up."""
    tally, waiting = world.tally[0], world.waiting
    listed, explained, gone = tally.listed, tally.explained, tally.listed - tally.waiting
    slot = kept = 0
    while slot < listed and slot - kept < gone:
        number = waiting[kept] = waiting[slot]
        stays = world.fates[number].status == WAITING
        tally.explained -= slot < explained and not stays
        slot, kept = slot + 1, kept + stays
    rest, room = waiting[slot:listed], waiting[kept:listed]
    for position in range(len(rest)):
        room[position] = rest[position]
    tally.listed = kept + len(rest)
