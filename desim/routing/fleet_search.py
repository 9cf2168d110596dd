"""The couriers whose routes could take the claim in hand for less than a bound. None is missed.

A route stands in the search as a disc that holds all its legs. To fetch a claim from outside it,
the courier must go there and back, or else go there and ride the claim's trip as well.
"""

import math
from typing import NamedTuple

import numpy as np

from ..compiled import allocating, inline, inner
from ..model import DROPOFF, TOLERANCE, WHEN_EMPTY, Place, Record, as_int, record
from ..travel.ground import is_stated
from .nearest import (
    NO_POINT,
    Index,
    add_point,
    blank_index,
    drop_last,
    in_crowd,
    leave_crowd,
    next_nearest,
    search_from,
)
from .plan import Plan, depot_of, has_room, place_of, straight_line
from .screening import least_waiting, leg_back
from .timing import Costs

# For fewer claims, drawing the discs would take longer than asking every busy courier.
_FEWEST_CLAIMS = 8
_IDLE, _BUSY, _LISTED = range(3)
_STATE = record(
    pace="f8",  # the fewest free seconds that a straight metre can take
    earliest="f8",  # at which any route can change
    trip="f8",  # the fewest free seconds from the source to the destination
    alike="?",  # whether idle couriers at one place would all add the same travel
    **dict.fromkeys(("stage", "turn", "listed", "with_room", "most_listed"), "i8"),
)


class FleetSearch(NamedTuple):
    """Couriers are named by their positions in `couriers`."""

    couriers: np.ndarray
    indexes: tuple[Index, Index]  # of the idle and the busy
    listed: np.ndarray  # those who are always asked, such as the ones whose routes have changed
    is_listed: np.ndarray
    state: np.ndarray


@allocating
def map_fleet(plan: Plan, couriers: np.ndarray, claims: int) -> FleetSearch:
    """Of the couriers with room, to be searched for about that many claims."""
    size = len(couriers)
    indexes, state = (blank_index(size), blank_index(size)), np.empty(1, _STATE)
    search = FleetSearch(
        couriers, indexes, np.empty(size, np.int64), np.empty(size, np.int64), state
    )
    state, drawn, sample = search.state[0], claims >= _FEWEST_CLAIMS, -1
    state.pace = state.earliest = math.inf
    state.alike, state.listed, state.with_room = True, 0, 0
    for slot in range(size):
        courier, search.is_listed[slot] = plan.couriers[couriers[slot]], False
        if not has_room(courier):
            continue
        state.with_room += 1
        state.pace = min(state.pace, plan.ground.least_stretch / courier.speed)
        state.earliest = min(state.earliest, courier.free_at)
        goes_back = courier.returns == WHEN_EMPTY and depot_of(courier) != place_of(courier)
        idle = courier.stops == courier.locked and not goes_back
        if is_stated(plan.ground) or not (idle or drawn):
            _list(search, slot)
            continue
        centre, radius = (place_of(courier), 0.0) if idle else _disc(plan, courier)
        add_point(indexes[_IDLE if idle else _BUSY], centre, radius, slot)
        if idle:
            sample = couriers[slot] if sample < 0 else sample
            state.alike &= _travel_alike(courier, plan.couriers[sample])
    # Asking the listed for each claim then costs about as much as mapping anew now and then.
    state.most_listed = state.listed + 16 + 3 * int(math.sqrt(size)) if drawn else size
    return search


@inline
def begin_search(search: FleetSearch, plan: Plan) -> None:
    state, source = search.state[0], place_of(plan.spare[0])
    state.trip = straight_line(source, place_of(plan.spare[1])) * state.pace
    state.stage = state.turn = 0
    for stage in range(_LISTED):
        search_from(search.indexes[stage], plan.ground, source)


@inline
def next_courier(search: FleetSearch, plan: Plan, costs: Costs, bound: float) -> int:
    """The next one with room, or `NO_POINT`. The bound may fall from call to call."""
    state = search.state[0]
    while state.stage < _LISTED:
        index = search.indexes[state.stage]
        slot, distance = next_nearest(index)
        if slot == NO_POINT or _least_cost(state, plan, costs, distance) >= bound + TOLERANCE:
            state.stage += 1
        elif search.is_listed[slot]:
            drop_last(index)
        else:
            return slot
    while state.turn < state.listed:
        slot = search.listed[state.turn]
        if has_room(plan.couriers[search.couriers[slot]]):
            state.turn += 1
            return slot
        state.listed -= 1
        search.listed[state.turn] = search.listed[state.listed]
    return NO_POINT


@inline
def among_twins(search: FleetSearch) -> bool:
    """Whether the last courier is one of a crowd of the idle, who would all add the same travel."""
    state = search.state[0]
    return state.alike and state.stage == _IDLE and in_crowd(search.indexes[_IDLE])


@inline
def leave_twins(search: FleetSearch) -> None:
    leave_crowd(search.indexes[_IDLE])


@inline
def note_change(search: FleetSearch, plan: Plan, slot: int) -> bool:
    """The courier has been given a claim. Returns whether it is time to map the fleet anew."""
    state = search.state[0]
    state.with_room -= not has_room(plan.couriers[search.couriers[slot]])
    if not search.is_listed[slot]:
        _list(search, slot)
    return state.listed > state.most_listed


@inline
def _list(search: FleetSearch, slot: int) -> None:
    search.listed[search.state[0].listed], search.is_listed[slot] = slot, True
    search.state[0].listed += 1


@inline
def _travel_alike(courier: Record, other: Record) -> bool:
    return (courier.type, courier.speed, courier.returns) == (
        other.type,
        other.speed,
        other.returns,
    )


@inline
def _least_cost(state: Record, plan: Plan, costs: Costs, distance: float) -> float:
    pickup, dropoff, approach = plan.spare[0], plan.spare[1], distance * state.pace
    picked_up = state.earliest + approach / plan.traffic.fastest
    delivered = max(picked_up, pickup.ready) + state.trip / plan.traffic.fastest
    if picked_up > pickup.latest + TOLERANCE or delivered > dropoff.latest + TOLERANCE:
        return math.inf
    onward = state.trip if state.stage == _IDLE else min(approach, state.trip)
    return costs.travel * (approach + onward) + least_waiting(plan, costs, delivered)


@inner
def _disc(plan: Plan, courier: Record) -> tuple[Place, float]:
    """Its centre and radius. A leg's own disc has its middle for centre, and its length across."""
    route, first = plan.routes[courier.number], as_int(courier.locked)
    x, y = courier.x, courier.y
    for position in range(first, courier.stops):
        x, y = x + route[position].x, y + route[position].y
    count = courier.stops - first + 1
    centre, origin, radius = Place(x / count, y / count, as_int(-1)), place_of(courier), 0.0
    for position in range(first, courier.stops + (courier.returns == WHEN_EMPTY)):
        if position < courier.stops:
            stop = route[position]
            target, seconds = place_of(stop), stop.leg_seconds
            if plan.rules.share_dropoffs and stop.kind == DROPOFF and stop.ready > courier.free_at:
                return centre, math.inf  # A service could be done during that wait, and save time.
        else:
            target, seconds = depot_of(courier), leg_back(plan, courier)
        middle = Place((origin.x + target.x) / 2, (origin.y + target.y) / 2, as_int(-1))
        metres = seconds * courier.speed / plan.ground.least_stretch
        across = max(metres, straight_line(origin, target))
        origin, radius = target, max(radius, straight_line(centre, middle) + across / 2)
    return centre, radius * (1 + 1e-6)  # It is kept in single precision.
