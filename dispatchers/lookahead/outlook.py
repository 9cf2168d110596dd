"""Where couriers are wanted, going by recent sources and by who is free near them.

A source's cover is the sum of every courier's nearness to it. The expected wait there falls
like the logarithm of the cover, so a courier is worth most where cover is thin.
"""

import math
from typing import NamedTuple

import numpy as np

from desim.compiled import inline, inner, kernel
from desim.model import Place, Record
from desim.routing.battery import can_visit
from desim.routing.plan import Plan, place_of, source_of
from desim.travel.ground import free_leg

from .estimates import Estimates
from .tuning import Tuning

_SOURCES = 96
_MOST_MOVES = 32
_X, _Y, _COVER, _WORTH = range(4)
WEST, SOUTH, SIDE, _REACH, _STAKE, _COUNT = range(6)


class Outlook(NamedTuple):
    sources: np.ndarray  # a row each for x, y, cover and the worth of one more courier there
    frame: np.ndarray  # the square that holds recent claims, and the scales in use


def blank_outlook() -> Outlook:
    return Outlook(np.zeros((4, _SOURCES)), np.ones(6))


@inline
def route_end(plan: Plan, courier: Record) -> tuple[Place, float]:
    if courier.stops == 0:
        return place_of(courier), courier.free_at
    last = plan.routes[courier.number, courier.stops - 1]
    return place_of(last), last.done


@inline
def _nearness(outlook: Outlook, source: int, x: float, y: float) -> float:
    east, north = outlook.sources[_X, source] - x, outlook.sources[_Y, source] - y
    reach = outlook.frame[_REACH]
    closeness = reach * reach / (reach * reach + east * east + north * north)
    return closeness * closeness


@inner
def _add_cover(outlook: Outlook, x: float, y: float, weight: float) -> None:
    for source in range(int(outlook.frame[_COUNT])):
        outlook.sources[_COVER, source] += weight * _nearness(outlook, source, x, y)


@inner
def demand_at(outlook: Outlook, x: float, y: float) -> float:
    total = 0.0
    for source in range(int(outlook.frame[_COUNT])):
        total += _nearness(outlook, source, x, y)
    return total


@inner
def worth_at(outlook: Outlook, x: float, y: float) -> float:
    """Seconds of customers' waiting that one more free courier would save there."""
    total = 0.0
    for source in range(int(outlook.frame[_COUNT])):
        nearness = _nearness(outlook, source, x, y)
        total += nearness / (outlook.sources[_COVER, source] + nearness / 2)
    return total * outlook.frame[_STAKE]


@kernel
def survey(
    plan: Plan, estimates: Estimates, tuning: Tuning, outlook: Outlook, fleet: np.ndarray
) -> None:
    gauges, sources, frame = estimates.gauges[0], outlook.sources, outlook.frame
    count = min(_SOURCES, gauges.seen)
    west = south = math.inf
    east = north = -math.inf
    for source in range(count):
        claim = plan.claims[gauges.seen - 1 - source]
        sources[_X, source], sources[_Y, source] = claim.source_x, claim.source_y
        sources[_COVER, source] = tuning.background
        for x, y in ((claim.source_x, claim.source_y), (claim.destination_x, claim.destination_y)):
            west, east, south, north = min(west, x), max(east, x), min(south, y), max(north, y)
    side = max(east - west, north - south, 1.0)
    # A reach below the sample's spacing would chase its noise.
    reach = max(tuning.reach * gauges.job * gauges.speed, side / math.sqrt(_SOURCES))
    frame[WEST], frame[SOUTH], frame[SIDE], frame[_REACH] = west, south, side, reach
    frame[_STAKE], frame[_COUNT] = gauges.rate * gauges.job * reach / gauges.speed / count, count

    for number in fleet:
        courier = plan.couriers[number]
        place, free_at = route_end(plan, courier)
        soon = math.exp((gauges.now - free_at) / (tuning.readiness * gauges.job))
        if free_at < courier.end and soon > 0.05:
            _add_cover(outlook, place.x, place.y, soon)


@kernel
def choose_repositions(
    plan: Plan, estimates: Estimates, tuning: Tuning, outlook: Outlook, fleet: np.ndarray
) -> np.ndarray:
    """Rows of a free courier, and a recent claim whose source they should go to."""
    gauges, sources = estimates.gauges[0], outlook.sources
    count = int(outlook.frame[_COUNT])
    moves, made, stale = np.empty((_MOST_MOVES, 2), np.int64), 0, True
    for number in fleet:
        courier = plan.couriers[number]
        if courier.stops > 0 or courier.repositioning or not courier.accepts:
            continue
        if stale:
            for source in range(count):
                sources[_WORTH, source] = worth_at(
                    outlook, sources[_X, source], sources[_Y, source]
                )
            stale = False
        price = tuning.moving_price * plan.ground.least_stretch / courier.speed
        best, most = -1, 0.0
        for source in range(count):
            metres = math.hypot(sources[_X, source] - courier.x, sources[_Y, source] - courier.y)
            if sources[_WORTH, source] - price * metres > most:
                best, most = source, sources[_WORTH, source] - price * metres
        if best < 0 or most <= worth_at(outlook, courier.x, courier.y):
            continue

        claim = gauges.seen - 1 - best
        target = source_of(plan.claims[claim])
        seconds = free_leg(plan.ground, courier, place_of(courier), target)[0]
        soon = math.exp((gauges.now - courier.free_at) / (tuning.readiness * gauges.job))
        _add_cover(outlook, courier.x, courier.y, -soon)
        gain = worth_at(outlook, target.x, target.y) - worth_at(outlook, courier.x, courier.y)
        worthwhile = gain > tuning.moving_price * seconds + tuning.least_improvement * gauges.job
        worthwhile = worthwhile and can_visit(plan.chargers, plan, courier, target)
        if worthwhile and courier.free_at + 2 * seconds < courier.end:
            moves[made, 0], moves[made, 1] = number, claim
            made, stale = made + 1, True
            _add_cover(outlook, target.x, target.y, soon)
            if made == _MOST_MOVES:
                break
        else:
            _add_cover(outlook, courier.x, courier.y, soon)
    return moves[:made]
