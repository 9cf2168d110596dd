"""The times along a route, the limits it must keep, and what it costs."""

import math
from typing import NamedTuple

from ..compiled import inline, inner
from ..model import DROPOFF, NO_STOP, PICKUP, TOLERANCE, WHEN_EMPTY, Place, Record, Rules, as_int
from ..travel.ground import free_leg
from ..travel.traffic import Traffic, arrival
from .battery import battery_lasts
from .plan import Plan, depot_of, place_of

FEASIBLE, TOO_LATE, TOO_LONG_ABOARD, OVER_CAPACITY, PICKUP_AFTER_SHIFT, MIXED_SOURCES = range(6)
STRANDED, OVER_VOLUME, INTO_BREAK = range(6, 9)


class Stand(NamedTuple):
    """A courier between two stops."""

    place: Place
    time: float
    joins: int  # the kind of stop that can share the visit under way
    service_spent: float  # on that visit
    exit: float  # seconds it takes to leave


class Visit(NamedTuple):
    """The moments of one stop, up to the start of its service."""

    departed: float
    arrived: float
    entered: float
    started: float
    service_spent: float  # before this stop, on the same visit
    shared: bool


class Cursor(NamedTuple):
    """A courier part of the way through a route, with running totals."""

    stand: Stand
    load: float
    volume: float
    aboard: int
    travel: float  # seconds without traffic
    waiting: float  # of customers
    lateness: float  # seconds past promises
    way_back: float  # seconds from the route's end to the depot
    broken: int  # the limit that the last stop broke, or FEASIBLE


class Costs(NamedTuple):
    """What a second of each kind costs. The default counts travel time alone."""

    travel: float = 1.0
    busy: float = 0.0  # until the route ends, within the shift
    overtime: float = 0.0
    waiting: float = 0.0  # of customers
    lateness: float = 0.0


TRAVEL_ONLY = Costs()


@inline
def exit_seconds(rules: Rules, kind: int) -> float:
    return rules.pickup_exit if kind == PICKUP else rules.dropoff_exit if kind == DROPOFF else 0.0


@inline
def reach(
    traffic: Traffic,
    rules: Rules,
    stand: Stand,
    target: Place,
    kind: int,
    leg: float,
    ready: float,
) -> Visit:
    """Travel for `leg` free seconds, get in, and wait until `ready`."""
    if kind == stand.joins and target == stand.place:
        now = stand.time
        return Visit(now, now, now, max(now, ready), stand.service_spent, True)
    departed = stand.time + stand.exit
    arrived = arrival(traffic, stand.place, target, departed, leg)
    entry = rules.pickup_entry if kind == PICKUP else rules.dropoff_entry if kind == DROPOFF else 0
    return Visit(departed, arrived, arrived + entry, max(arrived + entry, ready), 0.0, False)


@inline
def serve(rules: Rules, visit: Visit, target: Place, kind: int, service: float) -> Stand:
    """Stops that share a visit take as long together as the longest of them."""
    shares = rules.share_pickups if kind == PICKUP else kind == DROPOFF and rules.share_dropoffs
    return Stand(
        target,
        visit.started + max(0.0, service - visit.service_spent),
        kind if shares else NO_STOP,
        max(service, visit.service_spent),
        exit_seconds(rules, kind),
    )


@inline
def set_out(courier: Record) -> Cursor:
    """The cursor before the first stop that can still change."""
    stand = Stand(
        place_of(courier), courier.free_at, courier.joins, courier.service_spent, courier.exit
    )
    return cursor_at(stand, courier.load, courier.volume, as_int(courier.aboard))


@inline
def cursor_at(stand: Stand, load: float, volume: float, aboard: int) -> Cursor:
    return Cursor(stand, load, volume, aboard, 0.0, 0.0, 0.0, 0.0, as_int(FEASIBLE))


@inline
def step(plan: Plan, courier: Record, cursor: Cursor, stop: Record, leg: float) -> Cursor:
    """The cursor after one more stop, `leg` free seconds away."""
    rules, target = plan.rules, place_of(stop)
    visit = reach(plan.traffic, rules, cursor.stand, target, stop.kind, leg, stop.ready)
    stand = serve(rules, visit, target, stop.kind, stop.service)
    done, broken = stand.time, FEASIBLE
    load, volume = cursor.load + stop.load_change, cursor.volume + stop.volume_change

    if done > max(min(stop.latest, courier.break_at - stand.exit), stop.excused) + TOLERANCE:
        broken = TOO_LATE if done > stop.latest + TOLERANCE else INTO_BREAK
    if stop.kind == PICKUP:
        if stop.longest_aboard < math.inf:
            plan.claims[stop.claim].planned_pickup = done
        if load > courier.capacity + TOLERANCE:
            broken = OVER_CAPACITY
        elif volume > courier.max_volume + TOLERANCE:
            broken = OVER_VOLUME
        elif rules.single_source and cursor.aboard > 0 and not visit.shared:
            broken = MIXED_SOURCES
        elif rules.pickup_within_shift and done > max(courier.end, stop.excused) + TOLERANCE:
            broken = PICKUP_AFTER_SHIFT
    elif (
        stop.longest_aboard < math.inf
        and done - pickup_time(plan, stop) > stop.longest_aboard + TOLERANCE
    ):
        broken = TOO_LONG_ABOARD
    return Cursor(
        stand,
        load,
        volume,
        cursor.aboard + (1 if stop.kind == PICKUP else -1),
        cursor.travel + leg,
        cursor.waiting + max(0.0, done - stop.waits_from),
        cursor.lateness + max(0.0, done - stop.promised),
        0.0,
        broken,
    )


@inline
def close_route(plan: Plan, courier: Record, cursor: Cursor, broken: int) -> Cursor:
    """Add the way back to the depot. It is travel only for a courier who goes back at once."""
    stand, load, volume, aboard, travel, waiting, lateness, way_back, _ = cursor
    if courier.returns:
        leg, way_back = _way_back(plan, courier, stand)
        travel += leg * (courier.returns == WHEN_EMPTY)
    return Cursor(stand, load, volume, aboard, travel, waiting, lateness, way_back, broken)


@inner
def _way_back(plan: Plan, courier: Record, stand: Stand) -> tuple[float, float]:
    """Its seconds without traffic, and with."""
    depot, departed = depot_of(courier), stand.time + stand.exit
    leg = free_leg(plan.ground, courier, stand.place, depot)[0]
    return leg, arrival(plan.traffic, stand.place, depot, departed, leg) - departed


@inline
def pickup_time(plan: Plan, dropoff: Record) -> float:
    if math.isnan(dropoff.picked_up):
        return plan.claims[dropoff.claim].planned_pickup
    return dropoff.picked_up


@inner
def time_route(plan: Plan, courier: Record, excuse: bool) -> tuple[Cursor, int]:
    """Note the expected time on each stop. Returns the last cursor and the last stop's position.

    Timing ends at the first broken limit. With `excuse`, limits that delays have already broken
    move to the expected times instead: later changes may not make them worse.
    """
    cursor = set_out(courier)
    for position in range(courier.locked, courier.stops):
        stop = plan.routes[courier.number, position]
        cursor = step(plan, courier, cursor, stop, stop.leg_seconds)
        stop.done = cursor.stand.time
        if excuse:
            stop.excused = stop.done
            if stop.kind == DROPOFF and stop.longest_aboard < math.inf:
                aboard = stop.done - pickup_time(plan, stop)
                stop.longest_aboard = max(plan.claims[stop.claim].max_aboard, aboard)
        elif cursor.broken != FEASIBLE:
            return cursor, position
    lasts = excuse or courier.stops == 0 or battery_lasts(plan, courier, -1, -1)
    broken = cursor.broken if lasts else as_int(STRANDED)
    return close_route(plan, courier, cursor, broken), courier.stops - 1


@inline
def work_ends(courier: Record, cursor: Cursor) -> float:
    end = cursor.stand.time + cursor.stand.exit
    return end + cursor.way_back if courier.returns == WHEN_EMPTY else end


@inline
def cost_of(costs: Costs, courier: Record, cursor: Cursor) -> float:
    """The cost of a route that ends at `cursor`. Only differences between such costs matter."""
    back = cursor.stand.time + cursor.stand.exit + cursor.way_back
    return (
        costs.travel * cursor.travel
        + costs.busy * min(work_ends(courier, cursor), courier.end)
        + costs.overtime * max(0.0, back - courier.end)
        + costs.waiting * cursor.waiting
        + costs.lateness * cursor.lateness
    )
