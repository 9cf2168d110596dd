"""The couriers worth asking about a claim: those who may take it and come near its source."""

import math
from typing import NamedTuple

import numpy as np

from desim.compiled import allocating, inline, inner
from desim.model import Record
from desim.routing.nearest import NO_POINT, Index, add_point, blank_index, next_nearest, search_from
from desim.routing.plan import Plan, may_take, place_of, source_of

from .tuning import MOST_PASSED_OVER, NEIGHBOURS, SMALL_FLEET, SOON

# Each kind of point is searched apart, or the plentiful kinds would crowd out the others.
_IDLE, _UNDER_WAY, _SOON, _LATER = range(4)


class Neighbours(NamedTuple):
    indexes: tuple[Index, Index, Index, Index]  # labels are positions in `fleet`
    fleet: np.ndarray
    top_speed: float
    listed: np.ndarray  # scratch: whether each of `fleet` is in `found`
    found: np.ndarray  # positions in `fleet`, claim after claim
    used: np.ndarray  # how much of it


@allocating
def map_couriers(plan: Plan, fleet: np.ndarray, gauges: Record, claims: int) -> Neighbours:
    size, now, job = 0, gauges.now, gauges.job
    for number in fleet:
        size += plan.couriers[number].stops
    indexes = blank_index(len(fleet)), blank_index(len(fleet)), blank_index(size), blank_index(size)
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
                add_point(indexes[kind], place, 0.0, slot)
    most = min(len(fleet), sum(NEIGHBOURS) + 4 * MOST_PASSED_OVER)
    listed, found = np.zeros(len(fleet), np.int64), np.empty(most * claims + 1, np.int64)
    return Neighbours(indexes, fleet, gauges.top_speed, listed, found, np.zeros(1, np.int64))


@inner
def find_near(plan: Plan, neighbours: Neighbours, entry: Record, now: float) -> int:
    """List them in `found` from the entry's `first_near`, unless they are, and count them."""
    if entry.near:
        return entry.near
    first = end = neighbours.used[0]
    if len(neighbours.fleet) <= SMALL_FLEET:
        for slot in range(len(neighbours.fleet)):
            neighbours.found[end] = slot
            end += now < plan.couriers[neighbours.fleet[slot]].end
    else:
        for kind in range(4):
            end = _add_nearest(plan, neighbours, kind, plan.claims[entry.claim], end)
        for index in range(first, end):
            neighbours.listed[neighbours.found[index]] = 0
    entry.first_near, entry.near, neighbours.used[0] = first, end - first, end
    return entry.near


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
