"""Ruling out insertions by lower bounds alone, before any route is timed."""

from ..compiled import inline, inner
from ..model import PICKUP, TOLERANCE, WHEN_EMPTY, Record, as_int
from ..travel.ground import free_leg, is_stated, least_leg
from .plan import Plan, depot_of, place_of, route_end
from .timing import Costs

# On a route of more stops, only so many are looked at from each position. `floors` do the rest.
SHORT_ROUTE = 16


@inline
def may_save_time(plan: Plan, courier: Record, first: int) -> bool:
    """Whether the claim in hand could bring forward a stop from `first` on. Then no bound holds.

    Stated times may have short cuts, and a shared service can be done during a wait.
    """
    if is_stated(plan.ground):
        return first < courier.stops + (courier.returns > 0)
    if plan.rules.share_pickups:
        for position in range(first, courier.stops):
            stop = plan.routes[courier.number, position]
            own = plan.spare[0 if stop.kind == PICKUP else 1]
            if stop.ready > own.ready and place_of(stop) == place_of(own):
                return True
    return False


@inline
def saving_on_way_back(plan: Plan, courier: Record, costs: Costs) -> float:
    """The most that a route's new end can take off its cost."""
    return costs.travel * leg_back(plan, courier) if courier.returns == WHEN_EMPTY else 0.0


@inner
def leg_back(plan: Plan, courier: Record) -> float:
    return free_leg(plan.ground, courier, route_end(plan, courier)[0], depot_of(courier))[0]


@inline
def least_waiting(plan: Plan, costs: Costs, delivered: float) -> float:
    """What it costs that the claim in hand is delivered no sooner than this."""
    return costs.waiting * max(0.0, delivered - plan.spare[1].waits_from)


@inline
def first_promising(plan: Plan, courier: Record, costs: Costs, bound: float, first: int) -> int:
    """The first pickup position that lower bounds do not rule out. Most couriers have none."""
    if may_save_time(plan, courier, first):
        return as_int(first)
    pickup, dropoff = plan.spare[0], plan.spare[1]
    source, destination = place_of(pickup), place_of(dropoff)
    ground = plan.ground
    hurry = 1.0 / plan.traffic.fastest
    trip = least_leg(ground, courier, source, destination)
    bound += saving_on_way_back(plan, courier, costs)

    position = as_int(first)
    if position == courier.locked:
        approach, time = least_leg(ground, courier, place_of(courier), source), courier.free_at
    else:
        last = plan.routes[courier.number, position - 1]
        approach, time = least_leg(ground, courier, place_of(last), source), last.done
    while True:
        picked_up = max(time + approach * hurry, pickup.ready)
        delivered = max(picked_up + trip * hurry, dropoff.ready)
        waiting = least_waiting(plan, costs, delivered)
        late = picked_up > pickup.latest + TOLERANCE or delivered > dropoff.latest + TOLERANCE
        if late or waiting >= bound:
            return courier.stops + 1  # Later positions are later still.
        if position == courier.stops:
            return position if costs.travel * (approach + trip) + waiting < bound else position + 1
        stop = plan.routes[courier.number, position]
        onward = least_leg(ground, courier, source, place_of(stop))
        added = approach + onward - stop.leg_seconds
        if costs.travel * added + waiting < bound:
            from_door = least_leg(ground, courier, destination, place_of(stop))
            direct = approach + trip + from_door - stop.leg_seconds
            time = delivered + from_door * hurry
            if costs.travel * direct + waiting < bound and _in_time(plan, courier, position, time):
                return position
            time = picked_up + onward * hurry
            if _later_dropoff_promising(plan, courier, costs, bound, position, added, time):
                return position
        approach = least_leg(ground, courier, place_of(stop), source)
        position, time = position + 1, stop.done


@inline
def _later_dropoff_promising(
    plan: Plan, courier: Record, costs: Costs, bound: float, first: int, added: float, time: float
) -> bool:
    """After a pickup that adds `added` and brings the courier to stop `first` at `time`."""
    dropoff, route = plan.spare[1], plan.routes[courier.number]
    ground = plan.ground
    hurry = 1.0 / plan.traffic.fastest
    to_door = least_leg(ground, courier, place_of(route[first]), place_of(dropoff))
    for position in range(first, courier.stops):
        if position == first + SHORT_ROUTE:
            return True
        stop = route[position]
        delivered = max(time + to_door * hurry, dropoff.ready)
        late = time > max(stop.latest, stop.excused) + TOLERANCE
        if late or delivered > dropoff.latest + TOLERANCE:
            return False
        detour, from_door = to_door, 0.0
        if position + 1 < courier.stops:
            following = route[position + 1]
            to_door = least_leg(ground, courier, place_of(following), place_of(dropoff))
            from_door = least_leg(ground, courier, place_of(dropoff), place_of(following))
            detour += from_door - following.leg_seconds
            time = max(time, stop.ready) + following.leg_seconds * hurry
        cheap = costs.travel * (added + detour) + least_waiting(plan, costs, delivered) < bound
        if cheap and _in_time(plan, courier, position + 1, delivered + from_door * hurry):
            return True
    return False


@inline
def _in_time(plan: Plan, courier: Record, first: int, time: float) -> bool:
    """Whether the stops from `first` on could keep their limits, if it is reached at `time`."""
    for position in range(first, min(courier.stops, first + SHORT_ROUTE)):
        stop = plan.routes[courier.number, position]
        if position > first:
            time += stop.leg_seconds / plan.traffic.fastest
        if time > max(stop.latest, stop.excused) + TOLERANCE:
            return False
    return True
