"""Which couriers could take a claim with least added travel, without observing the whole fleet.

A sketch of a route is its places and legs, kept from tick to tick and drawn anew when it changes.
Part of a leg may be behind the courier by now, but a detour from there on is never the shorter for
it. So sketches give lower bounds, and are laid out for the processor to do many couriers at once.
"""

import math

import numpy as np

from ..compiled import inner, kernel
from ..model import NO_STOP, REPOSITION, WHEN_EMPTY, Place, Record, as_int
from ..routing.insertion import TIE, cheapest_insertion
from ..routing.plan import depot_of, has_room, place_of, straight_line, take_in_hand
from ..routing.timing import TRAVEL_ONLY
from ..travel.ground import free_leg, is_stated
from ..vectorising import vectorised
from .motion import origin_of, target_of
from .observing import observe_now
from .world import Handle, World

_MOST_PLACES = 20  # A courier with more is always asked.
_X, _Y, _LEG = range(3)  # for each place; legs are in metres
# Rows after the last place: seconds a metre, and what the search knows so far.
_PACE, _TO_SOURCE, _TO_DOOR, _FETCHING, _LEAST = range(3 * _MOST_PLACES, 3 * _MOST_PLACES + 5)
_ROUNDING = 1e-5  # of single precision, generously
_Single = np.float32


def blank_sketches(world: World) -> np.ndarray:
    """A column for each courier. The last holds how many places the longest sketch has had."""
    world.sketched[:] = False
    return np.zeros((_LEAST + 1, len(world.sketched) + 1), _Single)


@kernel
def find_contenders(
    handle: Handle, sketches: np.ndarray, numbers: np.ndarray, claim: int
) -> np.ndarray:
    """Those of these couriers, whose numbers ascend, who tie for the least added travel."""
    world, plan = handle.world, handle.world.plan
    if is_stated(plan.ground) or not len(numbers):
        return numbers.copy()
    slot = _next_unsketched(world.sketched, numbers, 0)
    while slot < len(numbers):
        _sketch(world, plan.couriers[numbers[slot]], sketches)
        slot = _next_unsketched(world.sketched, numbers, slot + 1)
    take_in_hand(plan, claim)
    source, door = place_of(plan.spare[0]), place_of(plan.spare[1])
    _bound_detours(sketches, numbers[-1] + 1, source, door, straight_line(source, door))

    found, tied, least, slot = np.empty(len(numbers), np.int64), 0, math.inf, -1
    while True:
        slot = _next_within(sketches, numbers, slot + 1, least)
        if slot == len(numbers):
            return found[:tied]
        number = numbers[slot]
        courier = plan.couriers[number]
        observe_now(world, courier, world.tally[0].now)
        if has_room(courier):
            bound = least + 4 * TIE
            cost = cheapest_insertion(plan, courier, TRAVEL_ONLY, bound, courier.locked).cost
            if cost < least - 4 * TIE:
                tied = 0
            if cost < math.inf:
                found[tied], tied, least = number, tied + 1, min(least, cost)


@inner
def _next_unsketched(sketched: np.ndarray, numbers: np.ndarray, slot: int) -> int:
    while slot < len(numbers) and sketched[np.uint64(numbers[np.uint64(slot)])]:
        slot += 1
    return slot


@inner
def _next_within(sketches: np.ndarray, numbers: np.ndarray, slot: int, bound: float) -> int:
    """Unsigned indexes spare the check for counting from the end."""
    least = sketches[_LEAST]
    while slot < len(numbers) and least[np.uint64(numbers[np.uint64(slot)])] > bound:
        slot += 1
    return slot


@inner
def _sketch(world: World, courier: Record, sketches: np.ndarray) -> None:
    """Its last place is repeated to fill the column."""
    plan, number = world.plan, as_int(courier.number)
    leg, route = world.legs[number], plan.routes[number]
    places = courier.stops + 1 + (courier.returns == WHEN_EMPTY)
    # An errand or a pause may end anywhere, and the route is linked to that only when observed.
    plain = places <= _MOST_PLACES and leg.kind < REPOSITION
    pace = plan.ground.least_stretch / courier.speed
    world.sketched[number], sketches[_PACE, number] = True, pace if plain else 0.0
    place = target_of(leg) if leg.kind == NO_STOP else origin_of(leg)
    for position in range(_MOST_PLACES):
        seconds = 0.0
        if 0 < position <= courier.stops:
            place, seconds = place_of(route[position - 1]), route[position - 1].leg_seconds
            seconds = world.motions[number].free if position == 1 else seconds
        elif 0 < position < places:
            seconds = free_leg(plan.ground, courier, place, depot_of(courier))[0]
            place = depot_of(courier)
        sketches[3 * position + _X, number], sketches[3 * position + _Y, number] = place.x, place.y
        sketches[3 * position + _LEG, number] = seconds / pace * (1 + _ROUNDING)
    sketches[0, -1] = max(sketches[0, -1], places * plain)


@vectorised
def _bound_detours(
    sketches: np.ndarray, count: int, source: Place, door: Place, metres: float
) -> None:
    """Note the fewest seconds that the claim adds to each route, whatever its limits."""
    trip, places = _Single(metres), max(1, int(sketches[0, -1]))
    to_source, to_door = sketches[_TO_SOURCE], sketches[_TO_DOOR]
    fetching, least = sketches[_FETCHING], sketches[_LEAST]
    for column in range(count):
        to_source[column] = to_door[column] = fetching[column] = least[column] = math.inf
    for position in range(places):
        x, y = sketches[3 * position + _X], sketches[3 * position + _Y]
        legs = sketches[3 * position + _LEG]
        for column in range(count):
            from_source = _metres(x[column], y[column], source)
            from_door = _metres(x[column], y[column], door)
            onward = min(to_source[column] + trip, fetching[column] + to_door[column])
            least[column] = min(least[column], onward + from_door - legs[column])
            fetching[column] = min(fetching[column], to_source[column] + from_source - legs[column])
            to_source[column], to_door[column] = from_source, from_door
    error = _Single(_ROUNDING * (abs(source.x) + abs(source.y) + abs(door.x) + abs(door.y) + 1000))
    paces, shrink = sketches[_PACE], _Single(1 - _ROUNDING)
    for column in range(count):
        at_end = min(to_source[column] + trip, fetching[column] + to_door[column])
        least[column] = paces[column] * (min(least[column], at_end) * shrink - error)


@vectorised
def _metres(x: float, y: float, place: Place) -> float:
    east, north = x - _Single(place.x), y - _Single(place.y)
    return np.sqrt(east * east + north * north)
