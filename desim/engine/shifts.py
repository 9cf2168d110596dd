"""What the rota does to a courier: a new shift, a break, the way back to the depot.

Those that may change the courier's next stop or its time say whether they have.
"""

import math

from ..compiled import borrowing, inline
from ..model import NO_CHARGER, NO_STOP, RETURN, Record
from ..routing.plan import place_of
from ..routing.timing import time_route
from .motion import redirect
from .observing import observe_now
from .world import Handle, World


@borrowing
def take_up_shift(handle: Handle, number: int, shift: Record) -> None:
    """A later one. It begins at its own place, unless the courier is still at work."""
    world = handle.world
    courier, leg, motion = world.plan.couriers[number], world.legs[number], world.motions[number]
    courier.start, courier.end, motion.absent = shift.start, shift.end, shift.no_show
    at_rest = leg.kind == NO_STOP and courier.charger == NO_CHARGER
    if at_rest and leg.left < shift.start and not (shift.no_show or math.isnan(shift.x)):
        leg.to_x, leg.to_y, leg.to_node = shift.x, shift.y, shift.node
        leg.left, leg.charge, world.sketched[number] = shift.start, shift.charge, False


@borrowing
def expect_break(handle: Handle, number: int, due: float, now: float) -> None:
    world = handle.world
    courier = world.plan.couriers[number]
    courier.break_at = due
    if courier.stops > 0:  # Work that they have already may run into it.
        observe_now(world, courier, now)
        time_route(world.plan, courier, True)


@borrowing
def call_break(handle: Handle, number: int, seconds: float, now: float) -> bool:
    """They get no more claims, and rest as soon as they hold none."""
    world = handle.world
    courier = world.plan.couriers[number]
    courier.paused = True
    world.motions[number].break_owed += seconds
    return _reconsider(world, courier, now)


@borrowing
def head_back(handle: Handle, number: int, now: float) -> bool:
    """To the depot, if it is time for that and they have nothing else to do."""
    world = handle.world
    courier, motion = world.plan.couriers[number], world.motions[number]
    on_the_way = world.legs[number].kind != NO_STOP and motion.purpose == RETURN
    if on_the_way or courier.charger != NO_CHARGER:
        return False
    motion.posted = False
    return _reconsider(world, courier, now)


@inline
def _reconsider(world: World, courier: Record, now: float) -> bool:
    return courier.stops == 0 and redirect(world, courier, now, False, place_of(courier))
