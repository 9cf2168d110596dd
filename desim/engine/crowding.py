"""Congestion: couriers book the roads of a leg when they set out, and give way to earlier bookings.

A scenario without congestion has None for its crowd, and none of this is compiled for it.
"""

import math
from typing import Any, NamedTuple

import numpy as np

from ..compiled import borrowing, inline, inner
from ..model import Congestion, Place, Record, as_int, record
from ..references import by_reference
from ..routing.plan import enlarged
from ..travel.ground import turning_point, whole_road
from ..travel.traffic import arrival

# One courier's booking of one road. Passages are numbered from 1, so that 0 can end a list.
PASSAGE = record(
    road="i8",
    enters="f8",
    leaves="f8",
    from_share="f8",  # of the leg's free time
    to_share="f8",
    onward="i4",  # the courier's next passage; or the next spare one
    earlier="i4",  # its neighbours in the list of its road's bucket
    later="i4",
    slowed="?",
)
_MOST_PASSAGES = 2**24
_SPARE, _USED = range(2)
# Seconds past a junction, which is enough to be on the next road.
_NUDGE = 1e-5


@by_reference
class Crowd(NamedTuple):
    rules: Congestion
    passages: np.ndarray
    ways: np.ndarray  # each courier's first passage
    buckets: np.ndarray  # a hash table of roads
    pool: np.ndarray  # the first spare passage, and how many have ever been used


def build_crowd(rules: Congestion | None, ground: Any) -> Crowd | None:
    """One without couriers yet."""
    if rules is None:
        return None
    buckets = np.zeros(4 * len(ground.x) + 1, np.int64)
    return Crowd(rules, np.zeros(1, PASSAGE), np.zeros(0, np.int64), buckets, np.zeros(2, np.int64))


def crowd_with_room(crowd: Crowd | None, couriers: int) -> Crowd | None:
    if crowd is None:
        return None
    passages = min(couriers * (len(crowd.buckets) // 4 + 1) + 1, _MOST_PASSAGES)
    return crowd._replace(
        passages=enlarged(crowd.passages, passages), ways=enlarged(crowd.ways, couriers)
    )


@inline
def cancel_bookings(crowd: Any, number: int, since: float) -> None:
    """The courier changes course at a junction at that time. The road up to it stays booked."""
    if crowd is not None:
        passage, crowd.ways[number] = crowd.ways[number], 0
        while passage:
            onward = crowd.passages[passage].onward
            if abs(crowd.passages[passage].leaves - since) < _NUDGE and not crowd.ways[number]:
                crowd.ways[number], crowd.passages[passage].onward = passage, 0
            else:
                _release(crowd, as_int(passage))
            passage = onward


@inline
def book_leg(crowd: Any, world: Any, courier: Record, ends: tuple, times: tuple) -> float:
    """Book the way between `ends`. Returns the seconds lost on `times`, departure and arrival."""
    if crowd is None:
        return 0.0
    return max(0.0, _book(world, courier, ends[0], ends[1], times[0]) - times[1])


@inline
def share_done(crowd: Any, number: int, now: float, unhindered: float) -> float:
    """The share of the leg's free time that is behind a travelling courier."""
    if crowd is None:
        return unhindered
    passage = _present(crowd, number, now)
    if now <= passage.enters:
        return passage.from_share
    along = min(1.0, (now - passage.enters) / max(passage.leaves - passage.enters, 1e-12))
    return passage.from_share + along * (passage.to_share - passage.from_share)


@inline
def next_junction_time(crowd: Any, number: int, now: float, turn: float, otherwise: float) -> float:
    """When a travelling courier is at the junction `turn` of the way along their leg."""
    if crowd is None:
        return otherwise
    passage = _present(crowd, number, now)
    return passage.leaves if 2 * turn > passage.from_share + passage.to_share else now


@borrowing
def held_up_share(crowd: Crowd, numbers: np.ndarray, legs: np.ndarray, now: float) -> float:
    travelling = held = 0
    for number in numbers:
        if legs[number].departed <= now < legs[number].arrived and crowd.ways[number]:
            passage = _present(crowd, number, now)
            travelling += 1
            held += passage.slowed or now < passage.enters
    return held / max(travelling, 1)


@inner
def _present(crowd: Crowd, number: int, now: float) -> Record:
    """The passage that the courier is on or waits for. Those behind them are given up."""
    while True:
        first = crowd.ways[number]
        passage = crowd.passages[first]
        if passage.leaves > now or not passage.onward:
            return passage
        crowd.ways[number] = passage.onward
        _release(crowd, first)


@inner
def _book(world: Any, courier: Record, origin: Place, target: Place, time: float) -> float:
    crowd, motion, ground = world.crowd, world.motions[courier.number], world.plan.ground
    whole = world.legs[courier.number].distance
    last, node, share, covered = crowd.ways[courier.number], origin.node, 0.0, 0.0
    while motion.free > 0 and node != target.node:
        beyond = min(1.0, share + _NUDGE / motion.free)
        junction, next_share, next_covered = turning_point(ground, courier, origin, target, beyond)
        low, high, part = whole_road(ground, node, junction.node)
        if crowd.rules.shared and low > high:
            low, high = high, low
        road = low * 2_147_483_647 + high
        length = (next_covered - covered) * whole / part
        room = max(1, math.floor(length / crowd.rules.spacing + 1e-6))
        free = (next_share - share) * motion.free * motion.noise
        while True:
            others = _present_on(crowd, road, time)
            slower = 1 + crowd.rules.slowdown * others / room
            leaves = arrival(world.traffic, origin, target, time, free * slower)
            if not crowd.rules.block or _has_room(crowd, road, time, leaves, room):
                break
            time = _next_to_leave(crowd, road, time)

        booked = _take(crowd, road)
        passage = crowd.passages[booked]
        passage.enters, passage.leaves, passage.slowed = time, leaves, slower > 1
        passage.from_share, passage.to_share = share, next_share
        if last:
            crowd.passages[last].onward = booked
        else:
            crowd.ways[courier.number] = booked
        last, node, share, covered, time = booked, junction.node, next_share, next_covered, leaves
        if beyond == 1:
            break
    return time


@inline
def _first_in_bucket(crowd: Crowd, road: int) -> int:
    return crowd.buckets[road % len(crowd.buckets)]


@inner
def _present_on(crowd: Crowd, road: int, time: float) -> int:
    count, other = 0, _first_in_bucket(crowd, road)
    while other:
        passage = crowd.passages[other]
        count += passage.road == road and passage.enters <= time + _NUDGE < passage.leaves
        other = passage.later
    return count


@inline
def _has_room(crowd: Crowd, road: int, enters: float, leaves: float, room: int) -> bool:
    """Throughout the passage: at its start, and whenever another courier comes in."""
    other = _first_in_bucket(crowd, road)
    while other:
        passage = crowd.passages[other]
        moment = max(enters, passage.enters)
        meets = passage.road == road and moment + _NUDGE < min(leaves, passage.leaves)
        if meets and _present_on(crowd, road, moment) >= room:
            return False
        other = passage.later
    return True


@inline
def _next_to_leave(crowd: Crowd, road: int, time: float) -> float:
    soonest, other = math.inf, _first_in_bucket(crowd, road)
    while other:
        passage = crowd.passages[other]
        if passage.road == road and passage.leaves > time:
            soonest = min(soonest, passage.leaves)
        other = passage.later
    return soonest


@inline
def _take(crowd: Crowd, road: int) -> int:
    taken = crowd.pool[_SPARE]
    if taken:
        crowd.pool[_SPARE] = crowd.passages[taken].onward
    else:
        taken = crowd.pool[_USED] = crowd.pool[_USED] + 1
        if taken == len(crowd.passages):
            raise MemoryError("congestion: over 16 million roads are booked at once")
    passage, first = crowd.passages[taken], _first_in_bucket(crowd, road)
    passage.road, passage.onward, passage.earlier, passage.later = road, 0, 0, first
    crowd.passages[first].earlier = crowd.buckets[road % len(crowd.buckets)] = taken
    return taken


@inner
def _release(crowd: Crowd, number: int) -> None:
    passage = crowd.passages[number]
    if passage.earlier:
        crowd.passages[passage.earlier].later = passage.later
    else:
        crowd.buckets[passage.road % len(crowd.buckets)] = passage.later
    crowd.passages[passage.later].earlier = passage.earlier
    passage.onward, crowd.pool[_SPARE] = crowd.pool[_SPARE], number
