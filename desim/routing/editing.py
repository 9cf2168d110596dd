"""Changes to a route. Each keeps legs and counts right; the caller times the route afterwards."""

from typing import NamedTuple

import numpy as np

from ..compiled import inline, inner
from ..model import DROPOFF, PICKUP, Record
from ..travel.ground import free_leg
from .plan import Plan, place_of, write_stop


class KeptRoute(NamedTuple):
    route: np.ndarray
    stops: int
    claims: int


@inline
def keep_route(plan: Plan, courier: Record, room: np.ndarray) -> KeptRoute:
    """Copy the route into `room`, so that changes to it can be undone."""
    for position in range(courier.stops):
        room[position] = plan.routes[courier.number, position]
    return KeptRoute(room, courier.stops, courier.claims)


@inline
def restore_route(plan: Plan, courier: Record, kept: KeptRoute) -> None:
    courier.stops, courier.claims = kept.stops, kept.claims
    for position in range(kept.stops):
        plan.routes[courier.number, position] = kept.route[position]


@inline
def position_of(plan: Plan, courier: Record, claim: int, kind: int) -> int:
    """Where the stop is in the courier's route, or -1."""
    for position in range(courier.stops):
        stop = plan.routes[courier.number, position]
        if stop.claim == claim and stop.kind == kind:
            return position
    return -1


@inner
def link(plan: Plan, courier: Record, position: int) -> None:
    """Measure the leg to the stop at `position`, if there is one."""
    courier.edited = True
    if courier.locked <= position < courier.stops:
        route = plan.routes[courier.number]
        first = position == courier.locked
        origin = place_of(courier) if first else place_of(route[position - 1])
        leg = free_leg(plan.ground, courier, origin, place_of(route[position]))[0]
        route[position].leg_seconds = leg


@inner
def insert_claim(plan: Plan, courier: Record, claim: int, pickup_at: int, dropoff_at: int) -> None:
    route = plan.routes[courier.number]
    for position in range(courier.stops - 1, pickup_at - 1, -1):
        route[position + (2 if position >= dropoff_at else 1)] = route[position]
    write_stop(plan, route[pickup_at], claim, PICKUP)
    write_stop(plan, route[dropoff_at + 1], claim, DROPOFF)
    courier.stops += 2
    courier.claims += 1
    link(plan, courier, pickup_at)
    if dropoff_at > pickup_at:
        link(plan, courier, pickup_at + 1)
    link(plan, courier, dropoff_at + 1)
    link(plan, courier, dropoff_at + 2)


@inline
def drop_stop(plan: Plan, courier: Record, position: int) -> None:
    route = plan.routes[courier.number]
    courier.stops, courier.edited = courier.stops - 1, True
    for later in range(position, courier.stops):
        route[later] = route[later + 1]


@inner
def remove_claim(plan: Plan, courier: Record, claim: int) -> tuple[int, int]:
    """Take out a claim not yet picked up. Returns the positions that would put it back."""
    pickup_at = position_of(plan, courier, claim, PICKUP)
    drop_stop(plan, courier, pickup_at)
    dropoff_at = position_of(plan, courier, claim, DROPOFF)
    drop_stop(plan, courier, dropoff_at)
    courier.claims -= 1
    link(plan, courier, pickup_at)
    if dropoff_at > pickup_at:
        link(plan, courier, dropoff_at)
    return pickup_at, dropoff_at
