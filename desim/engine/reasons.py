"""Why a claim still waits."""

import math

from ..compiled import inline, inner
from ..model import (
    COURIERS_FULL,
    INFEASIBLE,
    LEFT_WAITING,
    NO_CHARGER,
    NO_COURIER,
    NO_TICK,
    NOT_ELIGIBLE,
    REFUSED,
    WAITING,
    Record,
    as_int,
)
from ..routing.insertion import least_travel_insertion
from ..routing.plan import has_refused, place_of, suits, take_in_hand
from ..travel.ground import free_leg
from .observing import observe_now
from .world import World


@inner
def explain_waiting(world: World, until: float) -> None:
    """Note why claims still wait: those that are ready, and all that no later tick may see."""
    tally = world.tally[0]
    room = tally.waiting > 0 and _anyone_has_room(world)
    for slot in range(0 if room or until == math.inf else tally.explained, tally.listed):
        number = world.waiting[slot]
        fate = world.fates[number]
        if fate.status != WAITING:
            tally.explained += slot == tally.explained
            continue
        claim = world.plan.claims[number]
        due = tally.now >= max(claim.ready, claim.deliver_after, fate.explain_at)
        may_differ = due and (room or fate.reason < COURIERS_FULL)
        if may_differ or fate.cancel_at < until or until == math.inf:
            _explain(world, number, tally.now, room)
        if fate.mark == -tally.tick:  # The dispatcher did offer it.
            fate.reason, fate.explain_at = REFUSED, 0.0
        settled = fate.reason >= COURIERS_FULL and fate.cancel_at == math.inf
        tally.explained += settled and slot == tally.explained


@inline
def _explain(world: World, number: int, now: float, room: bool) -> None:
    """The nearest that the claim came to a courier counts: shifts and deadlines end anyway."""
    claim, fate = world.plan.claims[number], world.fates[number]
    deadline = min(claim.pickup_by, claim.deliver_by)
    overdue = now > deadline
    fate.obstacle = INFEASIBLE if overdue else _obstacle(world, number, now, room)
    if fate.obstacle == COURIERS_FULL > fate.reason and _out_of_reach(world, number, now):
        fate.reason = INFEASIBLE
    too_late = fate.obstacle == INFEASIBLE and fate.reason == COURIERS_FULL and deadline < math.inf
    if not (overdue or too_late) or fate.reason == NO_TICK:
        fate.reason = max(fate.reason, fate.obstacle)
    if overdue or fate.reason == LEFT_WAITING:
        fate.explain_at = math.inf
    elif fate.obstacle == INFEASIBLE:  # Every route was tried, so try again after twice the wait.
        fate.explain_at = now + (now - claim.ready)


@inline
def _anyone_has_room(world: World) -> bool:
    for slot in range(world.tally[0].active):
        courier = world.plan.couriers[world.active[slot]]
        if world.tally[0].now < courier.end and not _is_full(world, courier):
            return True
    return False


@inline
def _obstacle(world: World, number: int, now: float, room: bool) -> int:
    """The furthest that any courier gets towards taking the claim."""
    claim, reason = world.plan.claims[number], as_int(NO_COURIER)
    for slot in range(world.tally[0].active):
        courier = world.plan.couriers[world.active[slot]]
        if now >= courier.end or (reason >= COURIERS_FULL and _is_full(world, courier)):
            continue
        if not suits(courier, claim):
            reason = max(reason, NOT_ELIGIBLE)
        elif has_refused(courier, claim):
            reason = max(reason, REFUSED)
        elif _is_full(world, courier):
            reason = COURIERS_FULL
            if not room:
                break
        else:
            _refresh(world, courier, now)
            if least_travel_insertion(world.plan, courier, number)[0] >= 0:
                return LEFT_WAITING
            reason = INFEASIBLE
    return reason


@inner
def _out_of_reach(world: World, number: int, now: float) -> bool:
    """Whether every courier would miss the claim's deadline even with nothing else to do."""
    plan, claim = world.plan, world.plan.claims[number]
    if min(claim.pickup_by, claim.deliver_by) == math.inf:
        return False
    take_in_hand(plan, number)
    source, destination = place_of(plan.spare[0]), place_of(plan.spare[1])
    for slot in range(world.tally[0].active):
        courier = plan.couriers[world.active[slot]]
        if now < courier.end and suits(courier, claim):
            _refresh(world, courier, now)
            approach = free_leg(plan.ground, courier, place_of(courier), source)[0]
            picked_up = max(now + approach, claim.ready) + claim.pickup_service
            ride = free_leg(plan.ground, courier, source, destination)[0] + claim.dropoff_service
            if picked_up <= min(claim.pickup_by, claim.deliver_by - ride):
                return False
    return True


@inline
def _refresh(world: World, courier: Record, now: float) -> None:
    motion, tick = world.motions[courier.number], world.tally[0].tick
    if motion.observed != tick or abs(motion.touched) == tick:
        observe_now(world, courier, now)


@inline
def _is_full(world: World, courier: Record) -> bool:
    most = courier.max_claims if world.plan.rules.insert else 1
    return courier.claims >= most or courier.charger != NO_CHARGER or courier.paused
