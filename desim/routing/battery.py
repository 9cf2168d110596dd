"""No route may strand a courier: its end must be within the charge left of some charger."""

import math

from ..compiled import inline, inner
from ..model import TOLERANCE, Place, Record, as_int
from ..travel.ground import free_leg, span
from .plan import Plan, depot_of, place_of


@inline
def battery_lasts(plan: Plan, courier: Record, pickup_at: int, dropoff_at: int) -> bool:
    """For the route with the claim in hand at these positions or, with -1 twice, as it is."""
    return courier.battery == math.inf or _route_lasts(plan, courier, pickup_at, dropoff_at)


@inline
def can_visit(plan: Plan, courier: Record, place: Place) -> bool:
    """Whether a courier without a route can go to the place, and on to a charger."""
    return charge_lasts(plan, courier, (place_of(courier), place), courier.charge)


@inner
def charge_lasts(plan: Plan, courier: Record, way: tuple[Place, Place], charge: float) -> bool:
    """Whether that charge is enough for the way, and on to a charger."""
    if not len(plan.chargers):
        return True
    metres = free_leg(plan.ground, courier, way[0], way[1])[1]
    return charger_within(plan, courier, way[1], charge - metres)


@inner
def charger_within(plan: Plan, courier: Record, place: Place, metres: float) -> bool:
    metres += TOLERANCE
    for index in range(len(plan.chargers)):
        charger = place_of(plan.chargers[index])
        near = span(plan.ground, place, charger) * plan.ground.least_stretch <= metres
        if near and free_leg(plan.ground, courier, place, charger)[1] <= metres:
            return True
    return False


@inner
def _route_lasts(plan: Plan, courier: Record, pickup_at: int, dropoff_at: int) -> bool:
    place, left, position = place_of(courier), courier.charge, as_int(courier.locked)
    while position < courier.stops or dropoff_at >= 0:
        if position == pickup_at:
            target, pickup_at = place_of(plan.spare[0]), -1
        elif position == dropoff_at:
            target, dropoff_at = place_of(plan.spare[1]), -1
        else:
            target, position = place_of(plan.routes[courier.number, position]), position + 1
        left -= free_leg(plan.ground, courier, place, target)[1]
        place = target
    last = depot_of(courier) if courier.returns else place
    return charge_lasts(plan, courier, (place, last), left)
