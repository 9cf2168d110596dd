"""The state of a run, including what no dispatcher may see."""

from typing import Any, NamedTuple

import numpy as np

from ..model import CHARGER, CLAIM, COURIER, FLOOR, NO_CHARGER, NO_STOP, STOP, Columns, record
from ..references import by_reference
from ..routing.plan import Plan, enlarged, route_room
from ..scenario.day import Day
from ..travel.traffic import Traffic
from .crowding import build_crowd, crowd_with_room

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
    key="i8",  # for its draws: the same under every dispatcher, which its number may not be
    given="i8",  # the tick at which it last got a courier
    mark="i8",  # the tick at which an assignment last named it; negative if it was refused
    courier="i4",
    batch="i4",
    moves="i4",
    refusals="i4",
    unstated=("i1", 2),  # whether nothing says how long its two services are expected to take
    status="i1",
    reason="i1",  # over all its wait
    obstacle="i1",  # the reason at the last look alone
)

_LEG_FIELDS = {
    **dict.fromkeys(("from_x", "from_y", "to_x", "to_y", "distance", "load"), "f8"),
    **dict.fromkeys(("departed", "arrived", "entered", "started", "finished", "left"), "f8"),
    **dict.fromkeys(("courier", "claim", "from_node", "to_node"), "i4"),
    "charge": "f8",  # metres left: at the start of the present leg, and at the end of a logged one
    "volume": "f8",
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
    announced="?",  # processes have been told of the arrival at this stop
    last_stop="i8",  # its claim and kind, so that a pause at the door makes no second arrival
    purpose="i8",  # the kind that the leg is logged as
    posted="?",  # they were sent where they are, and so stay
    absent="?",  # for this shift
    break_owed="f8",  # seconds of a break that begins when the route is done
    rest="f8",  # seconds of a pause that begins when the present service ends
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
    scheduled="i8",  # those of them that are the day's own
    drafted="i8",  # claims copied to the draft
    started="i8",
    highest_courier="i8",  # number and `max_claims`, of those that a dispatcher knows of
    most_claims="i8",
    listed="i8",  # entries of `waiting`; some may have stopped waiting since the last tick
    waiting="i8",
    explained="i8",  # how many at its head have a reason that holds while nobody has room
    in_progress="i8",
    active="i8",
    idle="i8",
    logged="i8",
    batches="i8",
    assigned="i8",  # at this tick
    wants_tick="i8",
    surprised="i8",  # something has gone otherwise than planned, so plans must be timed afresh
    preorders="i8",  # whether any has appeared
    served=("f8", 2),  # pickups and drop-offs so far
    service=("f8", 2),  # and their seconds
)
_index = (TALLY.names or ()).index
CREATED, SCHEDULED, STARTED, LISTED = map(_index, ("created", "scheduled", "started", "listed"))
WAITING_COUNT, UNDER_WAY, ACTIVE, IDLE = map(_index, ("waiting", "in_progress", "active", "idle"))
LOGGED, ASSIGNED, WANTS_TICK = map(_index, ("logged", "assigned", "wants_tick"))
HIGHEST_COURIER, MOST_CLAIMS, PREORDERS = map(
    _index, ("highest_courier", "most_claims", "preorders")
)


@by_reference
class World(NamedTuple):
    plan: Plan
    traffic: Traffic  # with the slowdowns yet to come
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
    sketched: np.ndarray  # whether each courier's way is still as it was last sketched
    touched: np.ndarray  # the couriers that the assignment in hand changes
    kept_couriers: np.ndarray  # and they and their routes as they were
    kept_routes: np.ndarray
    crowd: Any  # a Crowd; None without congestion


def build_world(day: Day) -> World:
    plan = Plan(
        None,
        day.traffic._replace(slowdowns=_not_begun(day.traffic.slowdowns)),
        day.rules,
        np.zeros(0, CLAIM),
        np.zeros(0, COURIER),
        np.zeros((0, 0), STOP),
        np.zeros(0, STOP),
        np.zeros(0, FLOOR),
        day.charging.chargers.copy() if day.charging else np.zeros(0, CHARGER),
    )
    numbers = np.zeros(0, np.int64)
    empty = World(
        plan,
        day.traffic,
        day.spreads.refusal,
        day.seed % 2**63,
        tally=np.zeros(1, TALLY),
        fates=np.zeros(0, FATE),
        legs=np.zeros(0, LEG),
        motions=np.zeros(0, MOTION),
        log=np.zeros(0, LEG),
        due=np.zeros(0),
        sketched=np.zeros(0, bool),
        kept_couriers=plan.couriers,
        kept_routes=plan.routes,
        crowd=build_crowd(day.congestion, day.ground),
        **dict.fromkeys(("waiting", "active", "idle", "touched"), numbers),
    )
    claims, couriers = len(day.claims["created"]), len(day.couriers["start"])
    most = int(day.couriers["max_claims"].max(initial=0))
    world = _resized(empty, day, claims, couriers, route_room(claims, most))
    enrol_claims(world, 0, day.claims, day.expected, np.arange(claims))
    enrol_couriers(world, 0, day.couriers)
    if day.schedule_revealed:
        world.tally["highest_courier"], world.tally["most_claims"] = couriers - 1, most
    return world


def enrol_claims(
    world: World, first: int, real: Columns, expected: Columns, keys: np.ndarray
) -> None:
    rows = slice(first, first + len(keys))
    claims, fates = world.plan.claims[rows], world.fates[rows]
    if len(keys) == 1:  # The row may hold a claim of the day that has yet to appear.
        claims[:], fates[:] = np.zeros(1, CLAIM), np.zeros(1, FATE)
    _fill(claims, real | expected)
    claims["deliver_after"] = np.fmax(real.get("deliver_after", np.nan), -np.inf)
    claims["max_aboard"] = real.get("max_aboard", world.plan.rules.max_aboard)
    _fill(fates, real)
    for name in ("assigned", "last_assigned", "picked_up", "delivered", "cancelled"):
        fates[name] = np.nan
    fates["unstated"] = np.isnan([claims["pickup_service"], claims["dropoff_service"]]).T
    claims["refused_by"], fates["key"] = -1, keys
    fates["arrival_distance"], fates["courier"], fates["batch"] = np.nan, -1, -1


def enrol_couriers(world: World, first: int, columns: Columns) -> None:
    rows = slice(first, first + len(columns["start"]))
    couriers, legs = world.plan.couriers[rows], world.legs[rows]
    _fill(couriers, {"max_volume": np.inf, "break_at": np.inf} | columns)
    world.motions["absent"][rows] = columns["no_show"]
    legs["to_x"], legs["to_y"], legs["to_node"] = couriers["x"], couriers["y"], couriers["node"]
    legs["left"], legs["charge"] = couriers["start"], couriers["charge"]


def with_room_for(world: World, day: Day, claims: int, couriers: int, max_claims: int) -> World:
    """The world itself if it has the room, or else one that has twice as much."""
    claim_rows, (courier_rows, width) = len(world.fates), world.plan.routes.shape
    if (
        claims <= claim_rows
        and couriers <= courier_rows
        and route_room(claim_rows, max_claims) <= width
    ):
        return world
    claims = claim_rows if claims <= claim_rows else 2 * claims
    couriers = courier_rows if couriers <= courier_rows else 2 * couriers
    most = max(max_claims, int(world.plan.couriers["max_claims"].max(initial=0)))
    return _resized(world, day, claims, couriers, route_room(claims, most))


def _resized(world: World, day: Day, claims: int, couriers: int, width: int) -> World:
    plan, new = world.plan, slice(len(world.legs), None)
    more_couriers = plan.ground is None or couriers > len(plan.couriers)
    plan = plan._replace(
        ground=day.ground.tables(couriers) if more_couriers else plan.ground,
        claims=enlarged(plan.claims, claims),
        couriers=enlarged(plan.couriers, couriers),
        routes=enlarged(plan.routes, couriers, width),
        spare=enlarged(plan.spare, 2 + width),
        floors=enlarged(plan.floors, 1 + width),
    )
    sizes = dict.fromkeys(
        ("legs", "motions", "active", "due", "sketched", "kept_couriers"), couriers
    )
    sizes |= {"idle": couriers + 1, "touched": couriers + 1, "fates": claims, "waiting": claims}
    sizes["log"] = 2 * most_legs_between_ticks(plan)
    arrays: Any = {name: enlarged(getattr(world, name), size) for name, size in sizes.items()}
    crowd = crowd_with_room(world.crowd, couriers)
    world = world._replace(plan=plan, kept_routes=np.empty_like(plan.routes), crowd=crowd, **arrays)
    plan.couriers["number"] = world.legs["courier"] = np.arange(couriers)
    plan.couriers["joins"][new], plan.couriers["charger"][new] = NO_STOP, NO_CHARGER
    world.legs["kind"][new], world.due[new] = NO_STOP, np.inf
    return world


def tally_of(world: World) -> memoryview:
    """The tally's counts, indexed by the constants above: the quickest way for Python to read."""
    return memoryview(world.tally.view(np.int64))  # type: ignore[arg-type]


def most_legs_between_ticks(plan: Plan) -> int:
    """Two stops, a withdrawal and a return for each claim; errands and the like for couriers."""
    return 4 * len(plan.claims) + 12 * len(plan.couriers) + 1


def _not_begun(slowdowns: np.ndarray) -> np.ndarray:
    blank = np.zeros_like(slowdowns)
    blank["start"] = blank["end"] = -np.inf
    return blank


def _fill(records: np.ndarray, columns: dict[str, Any]) -> None:
    for name in columns.keys() & set(records.dtype.names or ()):
        records[name] = columns[name]


@by_reference
class Handle(NamedTuple):
    """What the engine's kernels work on. It is `Held`, which is far quicker to pass than arrays."""

    world: World
    draft: Plan
