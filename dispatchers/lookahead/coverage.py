"""Where couriers are wanted, going by recent sources and by who is free near them.

A source's cover is the sum of every courier's nearness to it. The expected wait there falls
like the logarithm of the cover, so a courier is worth most where cover is thin.
"""

import math
from typing import NamedTuple

import numpy as np

from desim.compiled import borrowing, inline, inner
from desim.model import Record
from desim.references import by_reference
from desim.routing.plan import Plan, route_end, source_of
from desim.vectorising import vectorised

from .tuning import SOURCES, Tuning
from .workload import Estimates

X, Y, _COVER, NODE, _SCRATCH = range(5)
WEST, SOUTH, SIDE, _REACH, _STAKE, COUNT = range(6)


@by_reference
class Coverage(NamedTuple):
    sources: np.ndarray  # recent or expected ones: a row each for x, y, cover, node and scratch
    frame: np.ndarray  # the square that holds recent claims, and the scales in use


NO_FORECAST = np.empty((0, 3)), 0.0


def blank_coverage() -> Coverage:
    return Coverage(np.zeros((5, SOURCES)), np.ones(6))


@vectorised
def _note_nearness(sources: np.ndarray, frame: np.ndarray, x: float, y: float, own: float) -> int:
    """Of each source, as its scratch. Unless `own` is NaN, as a share of the cover."""
    reach, count = frame[_REACH], int(frame[COUNT])
    for source in range(count):
        east, north = sources[X, source] - x, sources[Y, source] - y
        nearness = (reach * reach / (reach * reach + east * east + north * north)) ** 2
        cover = 1.0 if math.isnan(own) else sources[_COVER, source] + nearness * (0.5 - own)
        sources[_SCRATCH, source] = nearness / cover
    return count


@inline
def _sum_scratch(coverage: Coverage, count: int) -> float:
    terms, first, second, third = coverage.sources[_SCRATCH], 0.0, 0.0, 0.0
    for source in range(0, count - 2, 3):
        first, second = first + terms[source], second + terms[source + 1]
        third += terms[source + 2]
    for source in range(count - count % 3, count):
        first += terms[source]
    return first + second + third


@inner
def add_cover(coverage: Coverage, x: float, y: float, weight: float) -> None:
    for source in range(_note_nearness(coverage.sources, coverage.frame, x, y, math.nan)):
        coverage.sources[_COVER, source] += weight * coverage.sources[_SCRATCH, source]


@inner
def demand_at(coverage: Coverage, x: float, y: float) -> float:
    return _sum_scratch(coverage, _note_nearness(coverage.sources, coverage.frame, x, y, math.nan))


@inner
def worth_at(coverage: Coverage, x: float, y: float, own: float) -> float:
    """Seconds of customers' waiting that one more free courier would save there.

    `own` is how much of the cover there is that courier's already.
    """
    count = _note_nearness(coverage.sources, coverage.frame, x, y, own)
    return _sum_scratch(coverage, count) * coverage.frame[_STAKE]


@borrowing
def survey(
    plan: Plan,
    estimates: Estimates,
    tuning: Tuning,
    coverage: Coverage,
    fleet: np.ndarray,
    forecast: tuple[np.ndarray, float],
) -> None:
    """A `forecast` of sources and their rate, if it has any, stands in for the recent ones."""
    expected, rate = forecast
    gauges, sources, frame = estimates.gauges[0], coverage.sources, coverage.frame
    count = min(SOURCES, gauges.seen)
    west = south = math.inf
    east = north = -math.inf
    for source in range(count):
        claim = plan.claims[estimates.history[gauges.seen - 1 - source]]
        sources[X, source], sources[Y, source], sources[NODE, source] = source_of(claim)
        for x, y in ((claim.source_x, claim.source_y), (claim.destination_x, claim.destination_y)):
            west, east, south, north = min(west, x), max(east, x), min(south, y), max(north, y)
    count, rate = (len(expected), rate) if len(expected) else (count, gauges.rate)
    for source in range(count):
        sources[_COVER, source] = tuning.background
        if len(expected):
            sources[X, source], sources[Y, source] = expected[source, 0], expected[source, 1]
            sources[NODE, source] = expected[source, 2]
    side = max(east - west, north - south, 1.0)
    # A reach below the sample's spacing would chase its noise. Where that is far too coarse, as
    # in a large city, the sample says little.
    natural = tuning.reach * gauges.job * gauges.speed
    reach = max(natural, side / math.sqrt(SOURCES))
    trust = min(1.0, (2 * natural / reach) ** 2)
    frame[WEST], frame[SOUTH], frame[SIDE], frame[_REACH] = west, south, side, reach
    frame[_STAKE] = trust * rate * gauges.job * reach / gauges.speed / count
    frame[COUNT] = count

    for number in fleet:
        courier = plan.couriers[number]
        place, free_at = route_end(plan, courier)
        soon = readiness(tuning, gauges, courier, free_at)
        if soon > 0:
            add_cover(coverage, place.x, place.y, soon)


@borrowing
def value_standby(
    plan: Plan, estimates: Estimates, tuning: Tuning, coverage: Coverage, fleet: np.ndarray
) -> None:
    """Note what each courier is worth where their route ends, were they free there now."""
    gauges = estimates.gauges[0]
    for number in fleet:
        courier = plan.couriers[number]
        place, free_at = route_end(plan, courier)
        soon = readiness(tuning, gauges, courier, free_at)
        estimates.standby[number] = 0.0
        if soon > 0:
            estimates.standby[number] = worth_at(coverage, place.x, place.y, soon)


@inline
def readiness(tuning: Tuning, gauges: Record, courier: Record, free_at: float) -> float:
    """How much a courier who is free at that time counts as cover."""
    soon = math.exp((gauges.now - free_at) / (tuning.readiness * gauges.job))
    return soon if free_at < courier.end and soon > 0.05 else 0.0
