"""From the draft to an assignment: what must be settled now, and what can stay open."""

import numpy as np

from desim.compiled import inline, inner, kernel
from desim.model import PICKUP, Record
from desim.routing.editing import remove_claim
from desim.routing.plan import Plan
from desim.routing.timing import FEASIBLE, time_route

from .entries import NOBODY
from .estimates import chance_lost
from .valuation import Valuation


@kernel
def commit(
    plan: Plan, valuation: Valuation, entries: np.ndarray, interval: float
) -> tuple[np.ndarray, int]:
    """Rows of claim, courier and two positions; and how many come before the moved claims.

    Claims that can wait for a later tick are taken out of the draft again.
    """
    for row in range(len(entries)):
        entry = entries[row]
        entry.told = entry.owner != NOBODY
        entry.open = entry.placed
    for row in range(len(entries)):
        if entries[row].open:
            _settle(plan, valuation, entries, plan.couriers[entries[row].holder], interval)

    for row in range(len(entries)):
        entries[row].placed &= entries[row].told
        entries[row].told = False
    changes, count, fresh = np.empty((len(entries), 4), np.int64), 0, 0
    for row in range(len(entries)):
        entry = entries[row]
        if entry.placed:
            courier, before = plan.couriers[entry.holder], 0
            for position in range(courier.stops):
                stop = plan.routes[courier.number, position]
                other = valuation.estimates.notes[stop.claim].entry
                if other == row:
                    changes[count, 2 if stop.kind == PICKUP else 3] = before
                else:
                    before += other < 0 or not entries[other].placed or entries[other].told
            changes[count, 0], changes[count, 1] = entry.claim, entry.holder
            fresh += entry.owner == NOBODY
            entry.told, count = True, count + 1
    return changes[:count], fresh


@inner
def _settle(
    plan: Plan, valuation: Valuation, entries: np.ndarray, courier: Record, interval: float
) -> None:
    """Mark as `told` the route's new claims that cannot wait, and remove the others."""
    route, notes = plan.routes[courier.number], valuation.estimates.notes
    stops, claims = courier.stops, courier.claims
    for position in range(stops):
        plan.spare[2 + position] = route[position]

    last_settled = -1
    for position in range(stops):
        row = notes[route[position].claim].entry
        if row < 0 or entries[row].told:
            last_settled = position
    for position in range(courier.locked, stops):
        stop = route[position]
        row = notes[stop.claim].entry
        if row >= 0 and stop.kind == PICKUP:
            entry = entries[row]
            entry.open = False
            if not entry.told and not entry.queued:
                entry.told = _cannot_wait(
                    plan, valuation, courier, position, last_settled, interval
                )
                for later in range(position, stops if entry.told else 0):
                    if route[later].claim == stop.claim:
                        last_settled = max(last_settled, later)

    for position in range(courier.locked, stops):
        stop = plan.spare[2 + position]
        row = notes[stop.claim].entry
        if row >= 0 and stop.kind == PICKUP and not entries[row].told:
            remove_claim(plan, courier, stop.claim)
    if time_route(plan, courier, False)[0].broken != FEASIBLE:
        _settle_all(plan, entries, notes, courier, stops, claims)


@inline
def _settle_all(
    plan: Plan, entries: np.ndarray, notes: np.ndarray, courier: Record, stops: int, claims: int
) -> None:
    """Without its open claims the route breaks a limit, as when a parcel then boards too early."""
    courier.stops, courier.claims = stops, claims
    for position in range(stops):
        plan.routes[courier.number, position] = plan.spare[2 + position]
        row = notes[plan.spare[2 + position].claim].entry
        if row >= 0:
            entries[row].told = True


@inline
def _cannot_wait(
    plan: Plan,
    valuation: Valuation,
    courier: Record,
    position: int,
    last_settled: int,
    interval: float,
) -> bool:
    route, tuning = plan.routes[courier.number], valuation.tuning
    stop, next_tick = route[position], valuation.now + interval
    lost = chance_lost(plan, valuation.estimates, stop.claim, interval)
    if interval == 0 or lost * tuning.loss * valuation.job > tuning.flexibility * interval:
        return True
    if next_tick >= courier.end or (courier.accepts and not plan.rules.insert and position > 0):
        return True
    free_at = courier.free_at if position == courier.locked else route[position - 1].done
    if position < last_settled:  # The courier would set out for a later stop.
        return free_at <= next_tick
    leave_by = stop.ready - plan.rules.pickup_entry - stop.leg_seconds
    return max(free_at, leave_by) < next_tick
