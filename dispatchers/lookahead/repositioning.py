"""Sending couriers with nothing to do towards where they are wanted."""

import math

import numpy as np

from desim.compiled import inner, kernel
from desim.model import PICKUP, WHEN_EMPTY, Place, Record
from desim.routing.battery import can_visit
from desim.routing.plan import Plan, place_of
from desim.travel.ground import free_leg

from .coverage import COUNT, NODE, Coverage, X, Y, add_cover, readiness, worth_at
from .tuning import MOST_REPOSITIONS, Tuning
from .workload import Estimates


@kernel
def choose_repositions(
    plan: Plan, estimates: Estimates, tuning: Tuning, coverage: Coverage, fleet: np.ndarray
) -> np.ndarray:
    """Rows of a courier and the x and y that they should go to, if they end up with no claim."""
    gauges, sources = estimates.gauges[0], coverage.sources
    moves, made = np.empty((MOST_REPOSITIONS, 3)), 0
    worths, stale = np.empty(int(coverage.frame[COUNT])), True
    for number in fleet:
        courier, goes = plan.couriers[number], False
        if courier.repositioning or not courier.accepts or made == MOST_REPOSITIONS:
            continue
        here = worth_at(coverage, courier.x, courier.y, 0.0) if courier.aboard == 0 else math.inf
        if courier.stops == 0 and courier.returns != WHEN_EMPTY:
            for source in range(len(worths) if stale else 0):
                worths[source] = worth_at(coverage, sources[X, source], sources[Y, source], 0.0)
            best = _better_source(plan, gauges, tuning, coverage, worths, courier, here)
            goes = stale = best >= 0
            moves[made, 1], moves[made, 2] = sources[X, best], sources[Y, best]
        elif here < math.inf and courier.locked == 0 < courier.stops:
            # Kept free for a parcel that is not ready: they have to go there anyway.
            stop = plan.routes[number, 0]
            there = worth_at(coverage, stop.x, stop.y, 0.0)
            goes = stop.kind == PICKUP and there > tuning.early_start * here
            moves[made, 1], moves[made, 2] = stop.x, stop.y
        moves[made, 0] = number
        made += goes
    return moves[:made]


@inner
def _better_source(
    plan: Plan,
    gauges: Record,
    tuning: Tuning,
    coverage: Coverage,
    worths: np.ndarray,
    courier: Record,
    here: float,
) -> int:
    """A source that is worth the way there, or -1. The cover moves with them."""
    price = tuning.moving_price * plan.ground.least_stretch / courier.speed
    best, most = -1, here
    for source in range(len(worths)):
        east, north = (
            coverage.sources[X, source] - courier.x,
            coverage.sources[Y, source] - courier.y,
        )
        squared, lead = east * east + north * north, max(worths[source] - most, 0.0)
        if lead * lead > price * price * squared:
            best, most = source, worths[source] - price * math.sqrt(squared)
    if best < 0:
        return -1

    sources = coverage.sources
    target = Place(sources[X, best], sources[Y, best], int(sources[NODE, best]))
    seconds = free_leg(plan.ground, courier, place_of(courier), target)[0]
    own = readiness(tuning, gauges, courier, courier.free_at)
    add_cover(coverage, courier.x, courier.y, -own)
    gain = worth_at(coverage, target.x, target.y, 0.0) - worth_at(
        coverage, courier.x, courier.y, 0.0
    )
    goes = (
        gain > tuning.moving_price * seconds + tuning.least_improvement * gauges.job
        and courier.free_at + 2 * seconds < min(courier.end, courier.break_at)
        and can_visit(plan, courier, target)
    )
    place = target if goes else place_of(courier)
    add_cover(coverage, place.x, place.y, own)
    return best if goes else -1
