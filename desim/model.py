"""The vocabulary: claims, couriers and stops as NumPy records, and the codes they use."""

from typing import Any, NamedTuple

import numpy as np

Columns = dict[str, np.ndarray]
Record = Any  # One row of a record array, as compiled code sees it.
# Numba compiles a function anew for each constant or 32-bit argument. This makes it an int64.
as_int: Any = np.int64

# Kinds of stop. A repositioning is an errand: it is never part of a route. Nor is a charge: the
# stay at a charger, which a repositioning leads to. Nor is a pause. Only the log of legs tells a
# return to the depot from a repositioning, and a break from a pause.
NO_STOP, PICKUP, DROPOFF, REPOSITION, CHARGE, PAUSE, RETURN, BREAK = range(-1, 7)
STOP_KINDS = ("pickup", "dropoff", "reposition", "charge", "pause", "return", "break")
NO_CHARGER = -1

# When a courier goes back to their depot.
NO_DEPOT, WHEN_EMPTY, AT_SHIFT_END = range(3)
RETURNS = ("never", "when_empty", "shift_end")

UNSEEN, WAITING, IN_PROGRESS, DELIVERED, CANCELLED = range(5)
STATUSES = ("unseen", "waiting", "in_progress", "delivered", "cancelled")

# Why a claim was not delivered.
(
    NO_TICK,
    NO_COURIER,
    NOT_ELIGIBLE,
    REFUSED,
    COURIERS_FULL,
    INFEASIBLE,
    LEFT_WAITING,
    WITHDRAWN,
    HORIZON,
    REJECTED,
    LOST,
) = range(11)
REASONS = (
    "no_tick_while_waiting",
    "no_courier_on_shift",
    "no_courier_may_take_it",
    "refused_by_couriers",
    "couriers_full",
    "no_route_within_limits",
    "left_by_dispatcher",
    "withdrawn_by_customer",
    "under_way_at_horizon",
    "rejected",
    "customer_did_not_order",
)

REMEMBERED_REFUSALS = 4
# On a travel matrix, what is left of a node after division by this is the number of its place.
MOST_MATRIX_PLACES = 4096
# A claim that is created at least this many seconds before it is ready is a pre-order.
PREORDER_NOTICE = 3600.0
# Planned times may pass a limit by this many seconds of rounding error.
TOLERANCE = 1e-6


class Place(NamedTuple):
    """Metres east and north, and the node of the network or matrix there; otherwise -1."""

    x: float
    y: float
    node: int


def record(**fields: Any) -> np.dtype:
    return np.dtype(list(fields.items()), align=True)


CLAIM = record(
    created="f8",
    source_x="f8",
    source_y="f8",
    destination_x="f8",
    destination_y="f8",
    trip="f8",  # metres from source to destination
    ready="f8",
    pickup_by="f8",
    deliver_after="f8",  # minus infinity unless it is scheduled
    deliver_by="f8",
    promised="f8",
    cancel_at="f8",  # infinite unless the scenario reveals patience
    pickup_service="f8",  # expected
    dropoff_service="f8",
    max_aboard="f8",
    weight="f8",
    volume="f8",
    priority="f8",
    planned_pickup="f8",  # scratch: its pickup time in the route last timed
    allowed_types="i8",  # one bit for each courier type
    source_node="i4",
    destination_node="i4",
    refused_by=("i4", REMEMBERED_REFUSALS),
)

COURIER = record(
    # Where and when the part of the route that can still change begins.
    x="f8",
    y="f8",
    node="i8",
    free_at="f8",
    joins="i8",  # the kind of stop that can share the visit under way there
    service_spent="f8",  # on that visit
    exit="f8",  # seconds still to spend leaving it
    load="f8",
    volume="f8",
    aboard="i4",
    claims="i4",  # open claims, assigned or aboard
    stops="i4",
    locked="i4",  # 1 if the first stop can no longer change
    accepts="?",  # may be given claims now
    repositioning="?",
    paused="?",
    edited="?",  # the route has changed since it was last copied
    number="i4",
    type="i4",
    max_claims="i4",
    start="f8",
    end="f8",
    break_at="f8",  # the next one; routes must be done by then
    returns="i4",
    depot_node="i4",
    depot_x="f8",
    depot_y="f8",
    speed="f8",
    drag="f8",  # off open ground, the share of time they take beyond what its times are for
    capacity="f8",
    max_volume="f8",
    max_weight="f8",
    range="f8",
    battery="f8",  # metres that a full one lasts; infinite without one
    charge="f8",  # metres left where the route can next change
    charger="i8",  # the one they are at or bound for
)

CHARGER = record(x="f8", y="f8", node="i8", places="i8", full_in="f8")

STOP = record(
    x="f8",
    y="f8",
    node="i4",
    claim="i4",
    kind="i8",
    leg_seconds="f8",  # from the stop before, without traffic
    done="f8",  # expected end of service
    latest="f8",  # limit on `done`
    ready="f8",
    service="f8",
    load_change="f8",
    volume_change="f8",
    waits_from="f8",  # from when its customer counts as waiting; never, for a pickup
    promised="f8",
    excused="f8",  # `done` as already expected: no new fault, even if past a limit
    longest_aboard="f8",
    picked_up="f8",  # of a drop-off whose parcel is aboard; otherwise NaN
)


# For one position of a route, the least that the claim in hand would cost there.
FLOOR = record(
    pickup="f8",  # for its pickup
    dropoff="f8",  # for its drop-off, after a pickup at some earlier position
    later="f8",  # for that here or at any later position
    both="f8",  # for the two together
)


class Congestion(NamedTuple):
    spacing: float  # metres of road for each courier
    slowdown: float  # the share of extra time on a full road
    block: bool  # a full road admits nobody
    shared: bool  # by both directions


class Spreads(NamedTuple):
    """How unreliable the operation is in general, as its dispatchers know from other days."""

    travel: float  # the standard deviation of a leg's time, as a share of the expected
    preparation: float  # likewise for the time from creation to `ready`
    refusal: float  # the chance that a courier refuses a claim


class Rules(NamedTuple):
    """What the scenario allows, and how long couriers take to get in and out at a stop."""

    insert: bool
    replace: bool
    move: bool
    reposition: bool
    divert: bool
    single_source: bool
    pickup_within_shift: bool
    share_pickups: bool
    share_dropoffs: bool
    max_aboard: float
    pickup_entry: float
    pickup_exit: float
    dropoff_entry: float
    dropoff_exit: float
