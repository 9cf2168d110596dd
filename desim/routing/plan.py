"""The plan: every route under way, as a dispatcher may know it."""

import math
from typing import Any, NamedTuple

import numpy as np

from ..compiled import inline
from ..model import DROPOFF, PICKUP, Place, Record, Rules, as_int
from ..references import by_reference
from ..travel.traffic import Traffic

by_reference(Rules)


@by_reference
class Plan(NamedTuple):
    """What compiled routing code works on. Claims and couriers are indexed by their numbers.

    A draft's arrays grow during the day. Keep arrays of your own in step with `enlarged`.
    """

    ground: Any
    traffic: Traffic
    rules: Rules
    claims: np.ndarray  # of CLAIM
    couriers: np.ndarray  # of COURIER
    routes: np.ndarray  # of STOP, a row for each courier
    spare: np.ndarray  # of STOP: the two stops of the claim in hand, then room for one route
    floors: np.ndarray  # of FLOOR: scratch for the route that is being searched
    chargers: np.ndarray  # of CHARGER; empty without batteries


def enlarged(array: np.ndarray, *shape: int) -> np.ndarray:
    """The array, or a copy that zeros fill out to this shape."""
    if array.shape == shape:
        return array
    larger = np.zeros(shape, array.dtype)
    if array.size:
        whole = f"V{array.itemsize}" if array.dtype.names else array.dtype  # not field by field
        larger.view(whole)[tuple(map(slice, array.shape))] = array.view(whole)
    return larger


def route_room(claims: int, max_claims: int) -> int:
    """Stops for as many claims as a courier can hold, and one more for planners' trials."""
    return 2 * min(claims, max_claims) + 2


@inline
def place_of(thing: Record) -> Place:
    """The place of a stop, or where a courier's route can next change."""
    return Place(thing.x, thing.y, as_int(thing.node))


@inline
def source_of(claim: Record) -> Place:
    return Place(claim.source_x, claim.source_y, as_int(claim.source_node))


@inline
def destination_of(claim: Record) -> Place:
    return Place(claim.destination_x, claim.destination_y, as_int(claim.destination_node))


@inline
def depot_of(courier: Record) -> Place:
    return Place(courier.depot_x, courier.depot_y, as_int(courier.depot_node))


@inline
def route_end(plan: Plan, courier: Record) -> tuple[Place, float]:
    if courier.stops == courier.locked:
        return place_of(courier), courier.free_at
    last = plan.routes[courier.number, courier.stops - 1]
    return place_of(last), last.done


@inline
def is_scheduled(claim: Record) -> bool:
    return claim.deliver_after > -math.inf


@inline
def window_end(claim: Record) -> float:
    """Of a scheduled claim. A window that has no end counts as an instant."""
    end = min(claim.promised, claim.deliver_by)
    return end if end < math.inf else claim.deliver_after


@inline
def waits_from(claim: Record) -> float:
    """Any time in a window will do, but its first half leaves room for delays."""
    return (claim.deliver_after + window_end(claim)) / 2 if is_scheduled(claim) else claim.created


@inline
def straight_line(origin: Place, target: Place) -> float:
    east, north = target.x - origin.x, target.y - origin.y
    return math.sqrt(east * east + north * north)


@inline
def write_stop(plan: Plan, stop: Record, number: int, kind: int) -> None:
    """Make `stop` the pickup or drop-off of that claim."""
    claim = plan.claims[number]
    stop.claim, stop.kind = number, kind
    stop.picked_up, stop.excused = math.nan, -math.inf
    stop.longest_aboard = claim.max_aboard
    if kind == PICKUP:
        stop.x, stop.y, stop.node = claim.source_x, claim.source_y, claim.source_node
        stop.ready, stop.service = claim.ready, claim.pickup_service
        stop.load_change, stop.volume_change = claim.weight, claim.volume
        stop.latest, stop.promised, stop.waits_from = claim.pickup_by, math.inf, math.inf
    else:
        stop.x, stop.y, stop.node = claim.destination_x, claim.destination_y, claim.destination_node
        stop.ready, stop.service = claim.deliver_after, claim.dropoff_service
        stop.load_change, stop.volume_change = -claim.weight, -claim.volume
        stop.latest, stop.promised = claim.deliver_by, claim.promised
        stop.waits_from = waits_from(claim)


@inline
def take_in_hand(plan: Plan, claim: int) -> None:
    """Choose the claim that insertion searches are about."""
    write_stop(plan, plan.spare[0], claim, PICKUP)
    write_stop(plan, plan.spare[1], claim, DROPOFF)


@inline
def suits(courier: Record, claim: Record) -> bool:
    """Whether a courier of this type may carry the claim at all."""
    return (
        claim.weight <= min(courier.capacity, courier.max_weight)
        and claim.volume <= courier.max_volume
        and claim.trip <= courier.range
        and courier.max_claims > 0
        and (claim.allowed_types >> courier.type) & 1 == 1
    )


@inline
def has_refused(courier: Record, claim: Record) -> bool:
    refused = False
    for slot in range(len(claim.refused_by)):
        refused |= claim.refused_by[slot] == courier.number
    return refused


@inline
def may_take(courier: Record, claim: Record) -> bool:
    return suits(courier, claim) and not has_refused(courier, claim)


@inline
def has_room(courier: Record) -> bool:
    return courier.accepts and courier.claims < courier.max_claims
