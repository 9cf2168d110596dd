"""An assignment in three steps: it is checked, its claims are offered, and it is committed."""

import numpy as np

from ..compiled import borrowing, inline, inner
from ..gamble.assignment import ASSIGN, BEST, MOVE, REJECT, ROUTE, SEND
from ..model import (
    CANCELLED,
    DROPOFF,
    IN_PROGRESS,
    PICKUP,
    REJECTED,
    WAITING,
    Place,
    Record,
    as_int,
)
from ..routing.battery import can_visit
from ..routing.editing import (
    KeptRoute,
    insert_claim,
    keep_route,
    link,
    position_of,
    remove_claim,
    restore_route,
)
from ..routing.insertion import least_travel_insertion
from ..routing.plan import has_refused, place_of, source_of, straight_line, suits, write_stop
from ..routing.timing import FEASIBLE, STRANDED, time_route
from ..travel.ground import free_leg
from . import faults
from .lifecycle import note_refusal
from .motion import redirect
from .observing import is_on_shift, observe_now, whereabouts
from .reasons import explain_waiting
from .world import Handle, World

# A fault is the rule, the claim and the courier; -1 where there is none.
Fault = tuple[int, int, int]
_HALF_THE_GLOBE = 20e6  # metres


@borrowing
def apply_edits(
    handle: Handle, edits: np.ndarray, places: np.ndarray, next_tick: float, only_check: bool
) -> tuple[int, int, int, int]:
    """Rows of `edits` are action, claim, courier and two details; `SEND` points into `places`.

    Returns how many couriers, listed in `world.touched`, have a new `due` time, and then any fault.
    With `only_check` it returns how many have changed routes, which `undo_edits` must restore.
    """
    world = handle.world
    rule, claim, number, touched = _check(world, edits, places)
    if rule != faults.NONE:
        _undo(world, edits, touched)
    if rule != faults.NONE or only_check:
        return touched, rule, claim, number
    for row in range(len(edits)):
        claim = edits[row, 1]
        if edits[row, 0] == REJECT:
            fate, tally = world.fates[claim], world.tally[0]
            fate.status, fate.reason, fate.cancelled = CANCELLED, REJECTED, tally.now
            tally.waiting -= 1
        elif claim >= 0 and world.fates[claim].mark == world.tally[0].tick:
            _offer(world, handle.draft.claims[claim], claim, world.plan.couriers[edits[row, 2]])
    changed = _commit(world, edits, places, touched)
    explain_waiting(world, next_tick)
    return changed, faults.NONE, -1, -1


@borrowing
def undo_edits(handle: Handle, edits: np.ndarray, touched: int) -> None:
    _undo(handle.world, edits, touched)


@inline
def _check(world: World, edits: np.ndarray, places: np.ndarray) -> tuple[int, int, int, int]:
    """Make the changes in the plan alone. Returns any fault, and how many routes were touched."""
    plan = world.plan
    rule, claim, number, touched = _release(world, edits)
    if rule == faults.NONE:
        rule, claim, number = _place(world, edits)
    if rule != faults.NONE:
        return rule, claim, number, touched
    for slot in range(touched):
        courier = plan.couriers[world.touched[slot]]
        cursor, position = time_route(plan, courier, False)
        if cursor.broken != FEASIBLE:
            claim = plan.routes[courier.number, position].claim
            return faults.LIMIT + cursor.broken, claim, courier.number, touched
    for row in range(len(edits)):
        if edits[row, 0] == SEND:
            courier, target = plan.couriers[edits[row, 2]], _place_at(places, edits[row, 3])
            if courier.claims > 0:
                return faults.NOT_IDLE, -1, courier.number, touched
            if straight_line(place_of(courier), target) > _HALF_THE_GLOBE:
                return faults.TOO_FAR, -1, courier.number, touched
            if not can_visit(plan, courier, target):
                return faults.LIMIT + STRANDED, -1, courier.number, touched
    return faults.NONE, -1, -1, touched


@inline
def _commit(world: World, edits: np.ndarray, places: np.ndarray, touched: int) -> int:
    """Couriers set out on their new routes and errands."""
    plan, tally, count = world.plan, world.tally[0], 0
    for row in range(len(edits)):
        if edits[row, 0] == SEND:
            courier = plan.couriers[edits[row, 2]]
            redirect(world, courier, tally.now, True, _place_at(places, edits[row, 3]))
            world.motions[courier.number].touched = -tally.tick
    for slot in range(touched):
        courier = plan.couriers[world.touched[slot]]
        sent = world.motions[courier.number].touched < 0
        world.touched[count] = courier.number
        count += sent or redirect(world, courier, tally.now, False, place_of(courier))
    return count


@inline
def _place_at(places: np.ndarray, row: int) -> Place:
    return Place(places[row, 0], places[row, 1], int(places[row, 2]))


@inline
def _touch(world: World, courier: Record, count: int) -> int:
    """Keep a copy of the route before it first changes."""
    motion, tally = world.motions[courier.number], world.tally[0]
    if motion.touched == tally.tick:
        return count
    motion.touched, world.touched[count] = tally.tick, courier.number
    observe_now(world, courier, tally.now)
    world.kept_couriers[count] = courier
    keep_route(world.plan, courier, world.kept_routes[count])
    return count + 1


@inner
def _undo(world: World, edits: np.ndarray, touched: int) -> None:
    for slot in range(touched):
        kept = world.kept_couriers[slot]
        world.plan.couriers[kept.number], world.motions[kept.number].touched = kept, 0
        route = KeptRoute(world.kept_routes[slot], kept.stops, kept.claims)
        restore_route(world.plan, world.plan.couriers[kept.number], route)
    for row in range(len(edits)):
        if 0 <= edits[row, 1] < world.tally[0].created:
            world.fates[edits[row, 1]].mark = 0


@inner
def _release(world: World, edits: np.ndarray) -> tuple[int, int, int, int]:
    """Check who is named, and take moved claims from their couriers. Also counts those touched."""
    plan, tally, count = world.plan, world.tally[0], 0
    for row in range(len(edits)):
        action, claim, number = edits[row, 0], edits[row, 1], edits[row, 2]
        if action == REJECT:
            rule = _may_reject(world, claim)
            if rule != faults.NONE:
                return rule, claim, -1, count
            continue
        if not 0 <= number < len(plan.couriers):
            return faults.UNKNOWN_COURIER, claim, number, count
        courier = plan.couriers[number]
        count = _touch(world, courier, count)
        if action == SEND:
            rule = _may_send(world, courier)
        elif action == ROUTE:
            rule = faults.NONE if plan.rules.replace else faults.NO_REPLACING
        elif not 0 <= claim < tally.created:
            rule = faults.UNKNOWN_CLAIM
        else:
            fate, rule = world.fates[claim], faults.NONE
            own = fate.status == IN_PROGRESS and fate.courier == number
            if action != ASSIGN and action != MOVE and (own or edits[row, 3] == DROPOFF):
                continue  # `_replace` checks the stops that stay in a route.
            if fate.mark == tally.tick:
                rule = faults.USED_TWICE
            elif fate.status == IN_PROGRESS and action != ASSIGN:
                holder = plan.couriers[fate.courier]
                count = _touch(world, holder, count)
                if not (plan.rules.replace if own else plan.rules.move):
                    rule = faults.NO_MOVING
                elif position_of(plan, holder, claim, PICKUP) < holder.locked:
                    rule = faults.PICKUP_BEGUN
                else:
                    remove_claim(plan, holder, claim)
            elif fate.status != WAITING:
                rule = faults.NOT_WAITING
            if rule == faults.NONE and not own:
                rule = _may_give(world, courier, plan.claims[claim])
            fate.mark = tally.tick
        if rule != faults.NONE:
            return rule, claim, number, count
    return faults.NONE, -1, -1, count


@inline
def _may_reject(world: World, claim: int) -> int:
    if not 0 <= claim < world.tally[0].created:
        return faults.UNKNOWN_CLAIM
    fate, tick = world.fates[claim], world.tally[0].tick
    used, fate.mark = fate.mark == tick, tick
    return (
        faults.USED_TWICE
        if used
        else faults.NONE
        if fate.status == WAITING
        else faults.TOO_LATE_TO_REJECT
    )


@inline
def _may_send(world: World, courier: Record) -> int:
    if not world.plan.rules.reposition:
        return faults.NO_REPOSITIONING
    if not is_on_shift(world, courier, world.tally[0].now):
        return faults.OFF_SHIFT
    if courier.paused:
        return faults.PAUSED
    if courier.repositioning and not world.plan.rules.divert:
        return faults.NO_DIVERTING
    return faults.NONE


@inline
def _may_give(world: World, courier: Record, claim: Record) -> int:
    if not is_on_shift(world, courier, world.tally[0].now):
        return faults.OFF_SHIFT
    if not courier.accepts:
        return faults.PAUSED if courier.paused else faults.NO_INSERTING
    if courier.max_claims == 0:
        return faults.TOO_MANY_CLAIMS
    if not suits(courier, claim):
        return faults.UNSUITED
    return faults.ALREADY_REFUSED if has_refused(courier, claim) else faults.NONE


@inner
def _place(world: World, edits: np.ndarray) -> Fault:
    plan = world.plan
    for row in range(len(edits)):
        if edits[row, 0] == REJECT:
            continue
        action, claim, courier = edits[row, 0], edits[row, 1], plan.couriers[edits[row, 2]]
        if action == ROUTE:
            rule, claim = _replace(world, courier, edits, row + 1, edits[row, 3])
            if rule != faults.NONE:
                return rule, claim, courier.number
        elif action in (ASSIGN, MOVE):
            pickup_at, dropoff_at = edits[row, 3], edits[row, 4]
            if courier.claims >= courier.max_claims:
                return faults.TOO_MANY_CLAIMS, claim, courier.number
            if pickup_at == BEST:
                pickup_at = dropoff_at = -1
                if courier.stops > 0:
                    time_route(plan, courier, False)
                    pickup_at, dropoff_at = least_travel_insertion(plan, courier, claim)
                if pickup_at < 0:  # If it fits nowhere, timing will name a limit that it breaks.
                    pickup_at = dropoff_at = as_int(courier.stops)
            if not 0 <= pickup_at <= dropoff_at <= courier.stops:
                return faults.BAD_POSITION, claim, courier.number
            if pickup_at < courier.locked:
                return faults.LOCKED_STOP, claim, courier.number
            insert_claim(plan, courier, claim, pickup_at, dropoff_at)
    return faults.NONE, -1, -1


@inline
def _replace(
    world: World, courier: Record, edits: np.ndarray, first: int, stops: int
) -> tuple[int, int]:
    """Build the route in the plan's spare stops, keeping what is known of those that stay."""
    plan, route = world.plan, world.plan.routes[courier.number]
    claims = 0
    for position in range(stops):
        claims += edits[first + position, 3] == DROPOFF
    if claims > courier.max_claims or stops > len(route):
        return faults.TOO_MANY_CLAIMS, edits[first + stops - 1, 1]
    for position in range(stops):
        claim, kind = edits[first + position, 1], edits[first + position, 3]
        before, twin = position_of(plan, courier, claim, kind), -1
        for other in range(stops):
            if other != position and edits[first + other, 1] == claim:
                if edits[first + other, 3] == kind:
                    return faults.USED_TWICE, claim
                twin = other
        out_of_order = twin < position if kind == PICKUP else twin > position
        if out_of_order or (before < 0 and twin < 0):
            return faults.STOP_ORDER, claim
        fate = world.fates[claim]
        if before >= 0:
            plan.spare[2 + position] = route[before]
        elif fate.mark != world.tally[0].tick:
            return faults.PICKUP_BEGUN, claim
        elif fate.status == IN_PROGRESS and fate.courier == courier.number:
            return faults.USED_TWICE, claim  # Another change has taken it out of this route.
        else:
            write_stop(plan, plan.spare[2 + position], claim, kind)
    for before in range(courier.stops):
        now_at = -1
        for position in range(stops):
            stop = plan.spare[2 + position]
            if stop.claim == route[before].claim and stop.kind == route[before].kind:
                now_at = position
        if now_at < 0:
            return faults.LEFT_OUT, route[before].claim
        if before < courier.locked and now_at != before:
            return faults.LOCKED_STOP, route[before].claim

    same_head = courier.stops > 0 and route[0].claim == plan.spare[2].claim
    courier.stops, courier.claims = stops, claims
    for position in range(stops):
        route[position] = plan.spare[2 + position]
        if position > 0 or not same_head:
            link(plan, courier, position)
    return faults.NONE, -1


@inner
def _offer(world: World, drafted: Record, number: int, courier: Record) -> None:
    """The courier takes a claim that is now in their route, unless they refuse a first offer."""
    fate, claim, tally = world.fates[number], world.plan.claims[number], world.tally[0]
    fate.mark = 0
    if fate.status == WAITING:
        if world.refusal > 0 and _chance(world, number, courier.number) < world.refusal:
            note_refusal(world, drafted, number, as_int(courier.number))
            fate.mark = -tally.tick
            remove_claim(world.plan, courier, number)
            time_route(world.plan, courier, True)
            return
        fate.status, fate.assigned = IN_PROGRESS, tally.now
        tally.waiting -= 1
        tally.in_progress += 1
        tally.assigned += 1
    elif fate.courier == courier.number:
        return
    else:
        fate.moves += 1
    place = whereabouts(world, courier, tally.now)
    fate.arrival_distance = free_leg(world.plan.ground, courier, place, source_of(claim))[1]
    fate.courier, fate.last_assigned, fate.given = courier.number, tally.now, tally.tick


@inline
def _chance(world: World, claim: int, courier: int) -> float:
    """A uniform draw fixed by seed, claim and courier, so every dispatcher meets the same one."""
    # Once earlier refusals are forgotten the draw is new, or the same few could refuse for ever.
    forgotten = world.fates[claim].refusals // len(world.plan.claims[claim].refused_by)
    state = np.uint64(0)
    for part in (world.seed, world.fates[claim].key, as_int(courier), forgotten):
        state = (state + np.uint64(part) + np.uint64(1)) * np.uint64(0x9E3779B97F4A7C15)
        state = (state ^ (state >> np.uint64(31))) * np.uint64(0xBF58476D1CE4E5B9)
        state ^= state >> np.uint64(29)
    return float(state >> np.uint64(11)) / 2.0**53
