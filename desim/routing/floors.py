"""Lower bounds for each position of a long route, so that few insertions have to be timed in full.

A stop that is reached later makes the following ones later by as much, less what the courier would
have waited anyway. So each position has a price for delay. That holds only at steady speeds;
otherwise the bounds count no delays.
"""

import math
from typing import NamedTuple

from ..compiled import inline, inner
from ..model import PICKUP, WHEN_EMPTY, Place, Record
from ..travel.ground import free_leg
from .plan import Plan, depot_of, place_of
from .screening import least_waiting, leg_back
from .timing import Costs, Cursor, exit_seconds

_NEAR_END_OF_SHIFT = 1800.0  # seconds; then a delay may be partly overtime


class _Call(NamedTuple):
    """At one more stop. All are free seconds, at the least."""

    there: float
    onward: float
    handling: float
    wait: float
    done: float  # a time


class _Delay(NamedTuple):
    """What it costs to reach some position later."""

    rate: float  # for each second, counting the stops before the next wait
    full_rate: float  # and counting all
    spared: float  # what the waits take off the latter
    waits: float  # their seconds, at most
    longest: float  # the seconds up to which all this holds


@inner
def set_floors(plan: Plan, courier: Record, costs: Costs, end: Cursor, first: int) -> float:
    """For the claim in hand, from position `first` on. The route has just been timed to `end`.

    Returns the least that any insertion costs.
    """
    route, pickup, dropoff = plan.routes[courier.number], plan.spare[0], plan.spare[1]
    trip = _leg(plan, courier, place_of(pickup), place_of(dropoff))
    delay = _delay_at_end(courier, costs, end)
    own_rate = costs.waiting * (max(dropoff.waits_from, dropoff.ready) <= courier.free_at)
    later = least = math.inf
    for position in range(courier.stops, first - 1, -1):
        floor, at_end = plan.floors[position], position == courier.stops
        if at_end:
            replaced = leg_back(plan, courier) if courier.returns else 0.0
        else:
            replaced = route[position].leg_seconds
            left = route[position - 1].done if position > courier.locked else courier.free_at
            delay = _delay_before(delay, costs, route[position], left + replaced)
        source, door = (
            _call(plan, courier, pickup, position),
            _call(plan, courier, dropoff, position),
        )
        fetching, pause = source.there + source.onward - replaced, source.handling + source.wait
        floor.pickup = costs.travel * fetching + _price(plan, delay, fetching + pause)
        floor.pickup += plan.traffic.steady * own_rate * max(0.0, fetching + pause - delay.waits)

        rest = paid = door.onward - replaced
        if at_end and courier.returns != WHEN_EMPTY:  # The way back is no part of the work.
            rest, paid = min(rest, 0.0), 0.0
        floor.dropoff = costs.travel * (door.there + paid) + _own_cost(plan, costs, door.done)
        floor.dropoff += _price(plan, delay, door.there + rest + door.handling)
        delivered = max(source.done + trip / plan.traffic.fastest, dropoff.ready)
        if door.handling:
            delivered += dropoff.service
        way = source.there + trip
        floor.both = costs.travel * (way + paid) + _own_cost(plan, costs, delivered)
        floor.both += _price(plan, delay, way + rest + pause + door.handling)
        least = min(least, floor.both, floor.pickup + later)
        floor.later = later = min(later, floor.dropoff)
    return least


@inline
def least_from(plan: Plan, courier: Record, pickup_at: int) -> float:
    floor = plan.floors[pickup_at]
    if pickup_at == courier.stops:
        return floor.both
    return min(floor.both, floor.pickup + plan.floors[pickup_at + 1].later)


@inline
def _delay_at_end(courier: Record, costs: Costs, end: Cursor) -> _Delay:
    shift_left = courier.end - (end.stand.time + end.stand.exit + end.way_back)
    if shift_left > _NEAR_END_OF_SHIFT:  # The two new stops must not add up to overtime.
        return _Delay(costs.busy, costs.busy, 0.0, 0.0, shift_left / 2)
    rate = costs.overtime if shift_left <= 0 else min(costs.busy, costs.overtime)
    return _Delay(rate, rate, 0.0, 0.0, math.inf)


@inline
def _delay_before(delay: _Delay, costs: Costs, stop: Record, reached: float) -> _Delay:
    own = costs.waiting * (stop.done >= stop.waits_from)
    own += costs.lateness * (stop.done >= stop.promised)
    full_rate, wait = delay.full_rate + own, max(0.0, stop.ready - reached)
    rate, spared = 0.0 if wait else delay.rate + own, delay.spared + full_rate * wait
    return _Delay(rate, full_rate, spared, delay.waits + wait, delay.longest)


@inline
def _price(plan: Plan, delay: _Delay, seconds: float) -> float:
    seconds = min(seconds, delay.longest) * plan.traffic.steady
    return max(delay.rate * seconds, delay.full_rate * seconds - delay.spared)


@inline
def _own_cost(plan: Plan, costs: Costs, delivered: float) -> float:
    lateness = max(0.0, delivered - plan.spare[1].promised)
    return least_waiting(plan, costs, delivered) + costs.lateness * lateness


@inline
def _leg(plan: Plan, courier: Record, origin: Place, target: Place) -> float:
    return free_leg(plan.ground, courier, origin, target)[0]


@inner
def _call(plan: Plan, courier: Record, new: Record, position: int) -> _Call:
    rules, route, place = plan.rules, plan.routes[courier.number], place_of(new)
    origin, time, exit = place_of(courier), courier.free_at, courier.exit
    if position > courier.locked:
        last = route[position - 1]
        origin, time, exit = place_of(last), last.done, exit_seconds(rules, last.kind)
    target = place_of(route[position]) if position < courier.stops else depot_of(courier)
    there, onward = _leg(plan, courier, origin, place), 0.0
    if position < courier.stops or courier.returns:
        onward = _leg(plan, courier, place, target)
    time += there / plan.traffic.fastest
    shares = rules.share_pickups if new.kind == PICKUP else rules.share_dropoffs
    same_place = (place == origin) | (place == target)
    if same_place and (shares or position == courier.locked):
        return _Call(there, onward, 0.0, 0.0, max(time, new.ready))  # It may join a visit.
    entry = rules.pickup_entry if new.kind == PICKUP else rules.dropoff_entry
    entered, handling = time + exit + entry, entry + new.service + exit_seconds(rules, new.kind)
    wait = max(0.0, new.ready - entered)
    return _Call(there, onward, handling, wait, entered + wait + new.service)
