"""From the draft to an assignment: what must be settled now, and what can stay open."""

import math

import numpy as np

from desim.compiled import inline, inner, kernel
from desim.model import DROPOFF, PICKUP, Record
from desim.routing.changes import note_positions
from desim.routing.editing import keep_route, position_of, remove_claim, restore_route
from desim.routing.plan import Plan, place_of
from desim.routing.timing import FEASIBLE, time_route
from desim.travel.traffic import arrival

from .entries import KEPT, NOBODY, PLACED, PUT_OFF, QUEUED, SETTLED
from .hooks import kitchen_delay
from .patience import chance_lost
from .valuation import Valuation


@kernel
def commit(plan: Plan, valuation: Valuation, entries: np.ndarray) -> tuple[np.ndarray, int]:
    """Rows of claim, courier and two positions; and how many come before the moved claims.

    Claims that can wait for a later tick are taken out of the draft again.
    """
    for row in range(len(entries)):
        if entries[row].state == PLACED and entries[row].owner != NOBODY:
            entries[row].state = SETTLED
    for row in range(len(entries)):
        if entries[row].state in (PLACED, QUEUED):
            _settle(plan, valuation, entries, plan.couriers[entries[row].holder])

    changes, count, fresh = np.empty((len(entries), 4), np.int64), 0, 0
    for row in range(len(entries)):
        if entries[row].state == SETTLED:
            changes[count, 0], changes[count, 1] = entries[row].claim, entries[row].holder
            count, fresh = count + 1, fresh + (entries[row].owner == NOBODY)
    note_positions(plan, changes, count)
    return changes[:count], fresh


@inner
def _settle(plan: Plan, valuation: Valuation, entries: np.ndarray, courier: Record) -> None:
    """Settle the route's new claims that cannot wait, and remove the others."""
    route, notes = plan.routes[courier.number], valuation.estimates.notes
    kept = keep_route(plan, courier, plan.spare[2:])
    last_settled = -1
    for position in range(courier.stops):
        row = notes[route[position].claim].entry
        if row < 0 or entries[row].state in (KEPT, SETTLED):
            last_settled = position
    for position in range(courier.locked, courier.stops):
        row = notes[route[position].claim].entry
        if row >= 0 and entries[row].state in (PLACED, QUEUED):
            entry = entries[row]
            dropoff_at = position_of(plan, courier, entry.claim, DROPOFF)
            stops = position, dropoff_at, last_settled
            urgent = entry.state == PLACED and _cannot_wait(plan, valuation, entry, courier, stops)
            entry.state = SETTLED if urgent else PUT_OFF
            last_settled = max(last_settled, dropoff_at if urgent else -1)

    for position in range(courier.locked, kept.stops):
        stop = kept.route[position]
        row = notes[stop.claim].entry
        if row >= 0 and stop.kind == PICKUP and entries[row].state == PUT_OFF:
            remove_claim(plan, courier, stop.claim)
    if time_route(plan, courier, False)[0].broken != FEASIBLE:
        # Without its open claims the route breaks a limit, as when a parcel then boards too early.
        restore_route(plan, courier, kept)
        for position in range(courier.stops):
            row = notes[route[position].claim].entry
            if row >= 0 and entries[row].state == PUT_OFF:
                entries[row].state = SETTLED


@inline
def _cannot_wait(
    plan: Plan, valuation: Valuation, entry: Record, courier: Record, stops: tuple[int, int, int]
) -> bool:
    """`stops` has the positions of the claim's two, and of the last one that is settled."""
    position, dropoff_at, last_settled = stops
    route, tuning, wait = plan.routes[courier.number], valuation.tuning, valuation.next_look
    pickup, dropoff, next_tick = route[position], route[dropoff_at], valuation.now + wait
    # While many are idle, a claim can always be moved to one of them: little is given up.
    movable = plan.rules.move and plan.rules.divert
    tight = (1 - valuation.estimates.gauges[0].idle) ** tuning.idle_flexibility if movable else 1.0
    flexibility = tuning.flexibility * tight * (tuning.priority_flexibility if entry.bonus else 1)
    lost = chance_lost(plan, valuation.estimates, entry.claim, wait)
    if lost * tuning.loss * valuation.job > flexibility * wait:
        return True
    if next_tick >= courier.end or (courier.accepts and not plan.rules.insert and position > 0):
        return True

    first = position == courier.locked
    free_at = courier.free_at if first else route[position - 1].done
    origin = place_of(courier) if first else place_of(route[position - 1])
    slack = min(pickup.latest - pickup.done, min(dropoff.latest, courier.break_at) - dropoff.done)
    at_door = _wait_at_first_door(plan, courier, position)
    slack += at_door
    margin = _margin(plan, valuation, pickup, free_at, slack)
    if position < last_settled:  # The courier would set out for a later stop.
        return free_at - margin <= next_tick
    if free_at - margin >= next_tick:
        return False
    there = arrival(plan.traffic, origin, place_of(pickup), next_tick + margin, pickup.leg_seconds)
    early = _margin_for_kitchen(plan, valuation, pickup)
    wanted = pickup.done - pickup.service + at_door if at_door else pickup.ready - early
    return there + plan.rules.pickup_entry > wanted


@inline
def _wait_at_first_door(plan: Plan, courier: Record, position: int) -> float:
    """How much later the pickup could be, because the next drop-off's window is not yet open."""
    route = plan.routes[courier.number]
    while route[position].kind == PICKUP:
        position += 1
    last, door = route[position - 1], route[position]
    if door.ready < last.done:
        return 0.0
    left = last.done + plan.rules.pickup_exit
    arrived = arrival(plan.traffic, place_of(last), place_of(door), left, door.leg_seconds)
    return max(0.0, door.ready - arrived - plan.rules.dropoff_entry)


@inline
def _margin(
    plan: Plan, valuation: Valuation, pickup: Record, free_at: float, slack: float
) -> float:
    """Seconds to keep in hand for refusals and slow roads, and more before a deadline."""
    spreads, tuning = valuation.operation.spreads, valuation.tuning
    retry = valuation.next_look + tuning.refusal_delay * valuation.job
    road = spreads.travel * (free_at - valuation.now + pickup.leg_seconds)
    usual = _prudence(valuation) * (road + spreads.refusal * retry)
    retries = math.log(tuning.refusal_risk) / math.log(spreads.refusal) if spreads.refusal else 0.0
    return max(usual, retries * retry + 2 * road + tuning.deadline_margin * valuation.job - slack)


@inline
def _margin_for_kitchen(plan: Plan, valuation: Valuation, pickup: Record) -> float:
    """A parcel may be ready before its stated time, unless its kitchen is known to run late."""
    claim = plan.claims[pickup.claim]
    spread = valuation.operation.spreads.preparation * max(0.0, pickup.ready - claim.created)
    return _prudence(valuation) * spread - kitchen_delay(valuation.foresight, claim)


@inline
def _prudence(valuation: Valuation) -> float:
    """The standard deviations of a delay that are worth a courier's time to guard against."""
    return max(0.0, -valuation.tuning.prudence * math.log(valuation.costs.busy))
