"""The couriers worth asking about a claim: those who may take it and come near its source."""

import math
from typing import NamedTuple

import numpy as np

from desim.compiled import allocating, inline, inner
from desim.model import Record
from desim.routing.nearest import (
    NO_POINT,
    POINT,
    Index,
    index_points,
    next_nearest,
    put_point,
    search_from,
)
from desim.routing.plan import Plan, may_take, place_of, source_of

from .tuning import MOST_PASSED_OVER, NEIGHBOURS, SMALL_FLEET, SOON

# Each kind of point is searched apart, or the plentiful kinds would crowd out the others.
_IDLE, _UNDER_WAY, _SOON, _LATER = range(4)


class Neighbours(NamedTuple):
    indexes: tuple[Index, Index, Index, Index]  # labels are positions in `fleet`
    fleet: np.ndarray
    top_speed: float
    listed: np.ndarray  # scratch: whether each of `fleet` is in `found`
    found: np.ndarray  # positions in `fleet`


@allocating
def map_couriers(plan: Plan, fleet: np.ndarray, gauges: Record) -> Neighbours:
    size, now, job = len(fleet), gauges.now, gauges.job
    for number in fleet:
        size += plan.couriers[number].stops
    points, counts = np.empty((4, size), POINT), np.zeros(4, np.int64)
    for slot in range(len(fleet) if len(fleet) > SMALL_FLEET else 0):
        courier = plan.couriers[fleet[slot]]
        for position in range(courier.locked - 1, courier.stops):
            if position < courier.locked:
                place, time = place_of(courier), courier.free_at
                kind = _IDLE if courier.stops == courier.locked else _UNDER_WAY
            else:
                stop = plan.routes[courier.number, position]
                place, time = place_of(stop), stop.done
                kind = _SOON if time < now + SOON * job else _LATER
            if now < courier.end and (courier.claims < courier.max_claims or time < courier.end):
                put_point(points[kind, counts[kind]], place, slot)
                counts[kind] += 1
    indexes = (
        index_points(points[0, : counts[0]]),
        index_points(points[1, : counts[1]]),
        index_points(points[2, : counts[2]]),
        index_points(points[3, : counts[3]]),
    )
    listed, found = np.zeros(len(fleet), np.int64), np.empty(len(fleet), np.int64)
    return Neighbours(indexes, fleet, gauges.top_speed, listed, found)


@inner
def find_near(plan: Plan, neighbours: Neighbours, claim: Record, now: float) -> int:
    """Fill `found`, and count them."""
    count = 0
    if len(neighbours.fleet) <= SMALL_FLEET:
        for slot in range(len(neighbours.fleet)):
            neighbours.found[count] = slot
            count += now < plan.couriers[neighbours.fleet[slot]].end
        return count
    for kind in range(4):
        count = _add_nearest(plan, neighbours, kind, claim, count)
    for index in range(count):
        neighbours.listed[neighbours.found[index]] = 0
    return count


@inline
def _add_nearest(plan: Plan, neighbours: Neighbours, kind: int, claim: Record, count: int) -> int:
    """The nearest few, and then any faster courier who is further away yet would come sooner."""
    index, seen, soonest = neighbours.indexes[kind], 0, math.inf
    search_from(index, plan.ground, source_of(claim))
    while seen < NEIGHBOURS[kind] + MOST_PASSED_OVER:
        slot, distance = next_nearest(index)
        enough = seen >= NEIGHBOURS[kind]
        if slot == NO_POINT or (enough and distance / neighbours.top_speed >= soonest):
            break
        courier = plan.couriers[neighbours.fleet[slot]]
        if may_take(courier, claim):
            seconds = (distance + claim.trip) / courier.speed - claim.trip / neighbours.top_speed
            if not neighbours.listed[slot] and (seconds < soonest or not enough):
                neighbours.listed[slot], neighbours.found[count] = 1, slot
                count += 1
            seen, soonest = seen + 1, min(soonest, seconds)
    return count
