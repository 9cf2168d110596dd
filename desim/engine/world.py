"""The state of a run, including what no dispatcher may see."""

from collections.abc import Callable
from functools import partial
from typing import Any, NamedTuple

import numba
import numpy as np
from numba.experimental import structref

from ..compiled import kernel, pinned
from ..model import CLAIM, COURIER, NO_CHARGER, NO_STOP, STOP, record
from ..routing.plan import Plan, route_room
from ..scenario.day import Day
from ..travel.traffic import Traffic
from .crowding import build_crowd

# A claim's hidden draws, and what has become of it.
FATE = record(
    cancel_at="f8",
    ready="f8",
    pickup_service="f8",
    dropoff_service="f8",
    pickup_travel="f8",  # factors on the expected time of the legs to its two stops
    dropoff_travel="f8",
    assigned="f8",
    last_assigned="f8",
    picked_up="f8",
    delivered="f8",
    cancelled="f8",
    arrival_distance="f8",
    explain_at="f8",  # when to look again at why it waits
    mark="i8",  # the tick at which an assignment last named it; negative if it was refused
    courier="i4",
    batch="i4",
    moves="i4",
    refusals="i4",
    status="i1",
    reason="i1",  # over all its wait
    obstacle="i1",  # the reason at the last look alone
)

_LEG_FIELDS = {
    **dict.fromkeys(("from_x", "from_y", "to_x", "to_y", "distance", "load"), "f8"),
    **dict.fromkeys(("departed", "arrived", "entered", "started", "finished", "left"), "f8"),
    **dict.fromkeys(("courier", "claim", "from_node", "to_node"), "i4"),
    "charge": "f8",  # metres left: at the start of the present leg, and at the end of a logged one
    "delay": "f8",  # seconds lost to congestion
    "aboard": "i2",
    "kind": "i1",
    "served": "?",
}
LEG = record(**_LEG_FIELDS)

# What else there is to know about the leg that a courier is on.
MOTION = record(
    free="f8",  # the leg's expected seconds without traffic
    noise="f8",  # the factor on them
    spent_before="f8",  # service on the same visit before this stop
    spent_after="f8",
    joins_after="i8",
    shared="?",
    # The next place at which the courier can turn, and the shares of time and metres up to there.
    turn_x="f8",
    turn_y="f8",
    turn_node="i8",
    turn_time="f8",
    turn_distance="f8",
    observed="i8",  # the tick at which a gamble last brought the plan up to date
    touched="i8",  # and at which an assignment last changed the route
    batch="i8",
)

TALLY = record(
    now="f8",
    tick="i8",
    created="i8",
    drafted="i8",  # claims copied to the draft
    started="i8",
    listed="i8",  # entries of `waiting`; some may have stopped waiting since the last tick
    waiting="i8",
    in_progress="i8",
    active="i8",
    idle="i8",
    logged="i8",
    batches="i8",
    assigned="i8",  # at this tick
    wants_tick="i8",
    served=("f8", 2),  # pickups and drop-offs so far
    service=("f8", 2),  # and their seconds
)
CREATED, STARTED, LISTED, WAITING_COUNT, UNDER_WAY, ACTIVE, IDLE, LOGGED, ASSIGNED, WANTS_TICK = (
    (TALLY.names or ()).index(name)
    for name in (
        *("created", "started", "listed", "waiting", "in_progress"),
        *("active", "idle", "logged", "assigned", "wants_tick"),
    )
)


class World(NamedTuple):
    plan: Plan
    traffic: Traffic  # with the slowdowns yet to come
    exact: bool  # all goes as planned
    refusal: float  # the chance that a courier refuses a claim
    seed: int
    tally: np.ndarray
    fates: np.ndarray
    legs: np.ndarray  # each courier's present leg
    motions: np.ndarray
    log: np.ndarray  # finished legs
    waiting: np.ndarray  # claim numbers, most urgent first
    active: np.ndarray  # numbers of the couriers on shift or finishing a route, ascending
    idle: np.ndarray
    due: np.ndarray  # when each courier's present stop ends
    crowd: Any  # a Crowd; None without congestion


def build_world(day: Day) -> World:
    claims = _records(CLAIM, day.claims, day.expected)
    claims["refused_by"] = -1
    couriers = _records(COURIER, day.couriers)
    couriers["number"] = np.arange(len(couriers))
    couriers["joins"], couriers["charger"] = NO_STOP, NO_CHARGER
    longest_route = route_room(len(claims), int(couriers["max_claims"].max(initial=0)))
    known_traffic = day.traffic._replace(slowdowns=_not_begun(day.traffic.slowdowns))
    plan = Plan(
        day.ground.tables(len(couriers)),
        known_traffic,
        day.rules,
        claims,
        couriers,
        np.zeros((len(couriers), longest_route), STOP),
        np.zeros(2 + longest_route, STOP),
        day.charging.chargers.copy() if day.charging else None,
    )

    fates = _records(FATE, day.claims)
    for moment in ("assigned", "last_assigned", "picked_up", "delivered", "cancelled"):
        fates[moment] = np.nan
    fates["arrival_distance"], fates["courier"], fates["batch"] = np.nan, -1, -1
    legs = np.zeros(len(couriers), LEG)
    legs["kind"], legs["courier"], legs["left"] = NO_STOP, couriers["number"], couriers["start"]
    legs["to_x"], legs["to_y"], legs["to_node"] = couriers["x"], couriers["y"], couriers["node"]
    legs["charge"] = couriers["charge"]
    return World(
        plan,
        day.traffic,
        day.exact,
        day.spreads.refusal,
        day.seed % 2**63,
        np.zeros(1, TALLY),
        fates,
        legs,
        np.zeros(len(couriers), MOTION),
        np.empty(2 * most_legs_between_ticks(plan), LEG),
        np.empty(len(claims), np.int64),
        np.empty(len(couriers), np.int64),
        np.empty(len(couriers) + 1, np.int64),
        np.full(len(couriers), np.inf),
        build_crowd(day.congestion, len(couriers), len(getattr(day.ground, "x", ()))),
    )


def tally_of(world: World) -> memoryview:
    """The tally's counts, indexed by the constants above: the quickest way for Python to read."""
    return memoryview(world.tally.view(np.int64))  # type: ignore[arg-type]


def most_legs_between_ticks(plan: Plan) -> int:
    """Two stops and a withdrawal for each claim; diversions, errands and charges for couriers."""
    return 3 * len(plan.claims) + 8 * len(plan.couriers) + 1


def _not_begun(slowdowns: np.ndarray) -> np.ndarray:
    blank = np.zeros_like(slowdowns)
    blank["start"] = blank["end"] = -np.inf
    return blank


def _records(dtype: np.dtype, *layers: dict[str, np.ndarray]) -> np.ndarray:
    columns = {name: column for layer in layers for name, column in layer.items()}
    records = np.zeros(len(columns["start" if dtype is COURIER else "created"]), dtype)
    for name in columns.keys() & set(dtype.names or ()):
        records[name] = columns[name]
    return records


@structref.register
class _HandleType(numba.types.StructRef):
    pass


class Handle(structref.StructRefProxy):
    """The world and the draft behind one pointer, which is far quicker to pass than arrays."""

    world: World
    draft: Plan


structref.define_proxy(Handle, _HandleType, ["world", "draft"])


@kernel
def make_handle(world: World, draft: Plan) -> Handle:
    return Handle(world, draft)


@kernel
def replace_draft(handle: Handle, draft: Plan) -> None:
    handle.draft = draft


def bind(function: Any, handle: Handle, *examples: Any) -> Callable[..., Any]:
    """The kernel on this handle, for arguments of just the examples' types, which go unchecked."""
    return partial(pinned(function, handle, *examples), handle)
