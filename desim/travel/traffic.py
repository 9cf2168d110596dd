"""Speeds that change with the hour, and slowdowns over a period and an area.

A courier uses up a leg's free time at the pace of the moment, so leaving later never arrives
earlier.
"""

import math
from typing import NamedTuple

import numpy as np

from ..compiled import inline, inner
from ..model import MOST_MATRIX_PLACES, Place, Record, record
from ..references import by_reference

SLOWDOWN = record(start="f8", end="f8", factor="f8", x="f8", y="f8", radius="f8")


@by_reference
class PairPaces(NamedTuple):
    """A matrix by hour, as factors of at most 1 on speed."""

    periods: np.ndarray  # for each entry of the traffic's `hourly`
    paces: np.ndarray  # by origin, target and period


def pair_paces(periods: np.ndarray, paces: np.ndarray) -> PairPaces:
    """Read-only: dispatchers share them with the engine, as a copy for each would be too large."""
    views = [np.array(periods, np.int64), np.ascontiguousarray(paces).view()]
    for view in views:
        view.flags.writeable = False
    return PairPaces(*views)


NO_PAIR_PACES = pair_paces(np.zeros(0), np.zeros((0, 0, 0)))


@by_reference
class Traffic(NamedTuple):
    steady: bool  # speeds never change
    fastest: float  # the largest factor on speed
    clock: float  # seconds after midnight at time 0
    hourly: np.ndarray  # by hours passed since that midnight; its last day repeats
    slowdowns: np.ndarray
    by_pair: PairPaces = NO_PAIR_PACES


@inline
def arrival(traffic: Traffic, origin: Place, target: Place, departure: float, free: float) -> float:
    """When a leg of `free` seconds without traffic ends."""
    if traffic.steady:
        return departure + free
    return _drive(traffic, origin, target, departure, free, math.inf)[0]


@inline
def progress(
    traffic: Traffic, origin: Place, target: Place, departure: float, free: float, now: float
) -> float:
    """How many of the leg's free seconds are behind the courier."""
    if traffic.steady:
        return min(free, now - departure)
    return _drive(traffic, origin, target, departure, free, now)[1]


@inner
def _drive(
    traffic: Traffic, origin: Place, target: Place, time: float, free: float, until: float
) -> tuple[float, float]:
    done = 0.0
    while time < until:
        hour = math.floor((time + traffic.clock + 1e-6) / 3600)
        slot = min(hour, len(traffic.hourly) - 24 + hour % 24)
        pace = traffic.hourly[slot] * _pair_pace(traffic.by_pair, origin, target, slot)
        change = min(until, (hour + 1) * 3600 - traffic.clock)
        for index in range(len(traffic.slowdowns)):
            slowdown = traffic.slowdowns[index]
            if time < slowdown.start:
                change = min(change, slowdown.start)
            elif time < slowdown.end:
                change = min(change, slowdown.end)
                inside = _share_inside(slowdown, origin, target)
                pace /= 1 - inside + inside / slowdown.factor
        if free - done <= (change - time) * pace:
            return time + (free - done) / pace, free
        done += (change - time) * pace
        time = change
    return time, done


@inline
def _pair_pace(by_pair: PairPaces, origin: Place, target: Place, slot: int) -> float:
    if not len(by_pair.periods):
        return 1.0
    start, end = origin.node % MOST_MATRIX_PLACES, target.node % MOST_MATRIX_PLACES
    return by_pair.paces[start, end, by_pair.periods[slot]]


@inline
def _share_inside(area: Record, origin: Place, target: Place) -> float:
    """The share of the straight line between two places that lies within a circle."""
    east, north = target.x - origin.x, target.y - origin.y
    squared_length = east * east + north * north
    if area.radius == math.inf or squared_length == 0:  # The latter is a trip within a zone.
        return 1.0 if math.hypot(origin.x - area.x, origin.y - area.y) <= area.radius else 0.0
    nearest = ((area.x - origin.x) * east + (area.y - origin.y) * north) / squared_length
    gap = math.hypot(origin.x + nearest * east - area.x, origin.y + nearest * north - area.y)
    half_chord = math.sqrt(max(0.0, area.radius**2 - gap**2) / squared_length)
    return max(0.0, min(1.0, nearest + half_chord) - max(0.0, nearest - half_chord))
