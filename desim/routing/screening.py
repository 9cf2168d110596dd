"""Ruling out insertions by lower bounds alone, before any route is timed."""

from ..compiled import inline
from ..model import TOLERANCE, Record, as_int
from ..travel.ground import is_stated, least_leg
from .plan import Plan, place_of
from .timing import Costs


@inline
def may_save_time(plan: Plan, courier: Record, first: int) -> bool:
    """Whether the claim in hand could bring forward a stop from `first` on. Then no bound holds.

    Stated times may have short cuts, and a shared service can be done while a parcel is awaited.
    """
    if is_stated(plan.ground):
        return first < courier.stops
    if plan.rules.share_pickups:
        pickup = plan.spare[0]
        for position in range(first, courier.stops):
            stop = plan.routes[courier.number, position]
            if stop.ready > pickup.ready and place_of(stop) == place_of(pickup):
                return True
    return False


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
    created = plan.claims[pickup.claim].created

    position = as_int(first)
    if position == courier.locked:
        approach, time = least_leg(ground, courier, place_of(courier), source), courier.free_at
    else:
        last = plan.routes[courier.number, position - 1]
        approach, time = least_leg(ground, courier, place_of(last), source), last.done
    while True:
        picked_up = max(time + approach * hurry, pickup.ready)
        delivered = picked_up + trip * hurry
        waiting = costs.waiting * (delivered - created)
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
    hurry, created = 1.0 / plan.traffic.fastest, plan.claims[dropoff.claim].created
    to_door = least_leg(ground, courier, place_of(route[first]), place_of(dropoff))
    for position in range(first, courier.stops):
        stop = route[position]
        delivered = time + to_door * hurry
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
        waiting = costs.waiting * (delivered - created)
        cheap = costs.travel * (added + detour) + waiting < bound
        if cheap and _in_time(plan, courier, position + 1, delivered + from_door * hurry):
            return True
    return False


@inline
def _in_time(plan: Plan, courier: Record, first: int, time: float) -> bool:
    """Whether the stops from `first` on could keep their limits, if it is reached at `time`."""
    for position in range(first, courier.stops):
        stop = plan.routes[courier.number, position]
        if position > first:
            time += stop.leg_seconds / plan.traffic.fastest
        if time > max(stop.latest, stop.excused) + TOLERANCE:
            return False
    return True
