"""What a policy is told about claims, couriers, their pairs and the whole gamble.

Times are in typical jobs and places in the spread of recent claims, so that a policy carries over
to other cities. None is an id, and none depends on the order of couriers.
"""

import math
from typing import NamedTuple

import numpy as np

from ..compiled import inline, inner, kernel
from ..model import Record
from ..routing.plan import Plan, has_room, place_of, source_of, straight_line, waits_from
from ..units import DAY
from .candidates import NOBODY, Candidates

# Each kind's columns in order, with the group that a column belongs to.
FEATURES = {
    "claim": {
        **dict.fromkeys(("source_x", "source_y", "destination_x", "destination_y"), "place"),
        **dict.fromkeys(("trip", "service"), "job"),
        **dict.fromkeys(("waited", "until_ready", "until_due", "until_cancel"), "time"),
        **dict.fromkeys(("priority", "weight"), "load"),
    },
    "courier": {
        **dict.fromkeys(("x", "y", "route_end_x", "route_end_y"), "place"),
        **dict.fromkeys(("shift_left", "route_left"), "time"),
        **dict.fromkeys(("claims", "room", "load", "speed"), "load"),
    },
    "pair": {
        **dict.fromkeys(("remoteness", "log_remoteness", "straight_line"), "distance"),
        **dict.fromkeys(("behind_nearest_courier", "courier_rank"), "distance"),
        **dict.fromkeys(("behind_rival_claim", "is_nearest_claim", "claim_rank"), "rivalry"),
        **dict.fromkeys(("added_time", "until_delivered", "delay", "lateness"), "route"),
        "overtime": "route",
    },
    "gamble": {
        **dict.fromkeys(("claims_per_courier", "idle_share", "room_share", "route_left"), "fleet"),
        **dict.fromkeys(("log_claims", "log_with_room", "demand"), "fleet"),
        **dict.fromkeys(("clock_sine", "clock_cosine"), "clock"),
    },
}
GROUPS = tuple(dict.fromkeys(group for kind in FEATURES.values() for group in kind.values()))
LIMIT = 5.0  # No feature lies further from 0.

_CLAIM, _COURIER, _PAIR, _GAMBLE = map(len, FEATURES.values())
_RECENT_CLAIMS = 256


class Scale(NamedTuple):
    now: float
    job: float  # seconds that a recent claim takes a courier who is at its source
    speed: float
    x: float
    y: float
    spread: float
    rate: float  # recent claims per second


class Features(NamedTuple):
    claims: np.ndarray
    couriers: np.ndarray
    pairs: np.ndarray  # by claim and candidate; zeros where there is none
    gamble: np.ndarray


@kernel
def scale_of(plan: Plan, fleet: np.ndarray, history: np.ndarray, now: float) -> Scale:
    """It needs a courier and a claim."""
    speed = 0.0
    for number in fleet:
        speed += plan.couriers[number].speed / len(fleet)
    recent = history[-_RECENT_CLAIMS:]
    count, job, x, y, spread = len(recent), 0.0, 0.0, 0.0, 0.0
    for number in recent:
        claim = plan.claims[number]
        job += (claim.trip / speed + claim.pickup_service + claim.dropoff_service) / count
        x, y = x + claim.source_x / count, y + claim.source_y / count
    for number in recent:
        claim = plan.claims[number]
        spread += ((claim.destination_x - x) ** 2 + (claim.destination_y - y) ** 2) / count
    rules = plan.rules
    job += rules.pickup_entry + rules.pickup_exit + rules.dropoff_entry + rules.dropoff_exit
    job = max(job, 1.0)
    rate = count / max(now - plan.claims[recent[0]].created, job / 10)
    return Scale(now, job, speed, x, y, max(math.sqrt(spread), 1.0), rate)


@kernel
def describe_entities(
    plan: Plan, claims: np.ndarray, couriers: np.ndarray, scale: Scale
) -> tuple[np.ndarray, np.ndarray]:
    of_claims = np.empty((len(claims), _CLAIM), np.float32)
    of_couriers = np.empty((len(couriers), _COURIER), np.float32)
    for row in range(len(claims)):
        _describe_claim(of_claims[row], plan.claims[claims[row]], scale)
    for row in range(len(couriers)):
        _describe_courier(of_couriers[row], plan, plan.couriers[couriers[row]], scale)
    return of_claims, of_couriers


@inner
def _describe_claim(row: np.ndarray, claim: Record, scale: Scale) -> None:
    now, job = scale.now, scale.job
    due = min(claim.pickup_by, claim.deliver_by, claim.promised)
    values = (
        (claim.source_x - scale.x) / scale.spread,
        (claim.source_y - scale.y) / scale.spread,
        (claim.destination_x - scale.x) / scale.spread,
        (claim.destination_y - scale.y) / scale.spread,
        claim.trip / scale.speed / job,
        (claim.pickup_service + claim.dropoff_service) / job,
        max(0.0, now - waits_from(claim)) / job,
        max(0.0, claim.ready - now) / job,
        (due - now) / job,
        (claim.cancel_at - now) / job,
        claim.priority,
        math.log1p(claim.weight),
    )
    fill(row, values)


@inner
def _describe_courier(row: np.ndarray, plan: Plan, courier: Record, scale: Scale) -> None:
    end = place_of(courier)
    if courier.stops:
        end = place_of(plan.routes[courier.number, courier.stops - 1])
    values = (
        (courier.x - scale.x) / scale.spread,
        (courier.y - scale.y) / scale.spread,
        (end.x - scale.x) / scale.spread,
        (end.y - scale.y) / scale.spread,
        (courier.end - scale.now) / scale.job,
        _route_left(plan, courier, scale),
        float(courier.claims),
        math.log(max(1, courier.max_claims - courier.claims)),
        courier.load / max(courier.capacity, 1e-9),
        courier.speed / scale.speed,
    )
    fill(row, values)


@kernel
def describe_pairs(
    plan: Plan,
    claims: np.ndarray,
    candidates: Candidates,
    rivals: tuple[np.ndarray, np.ndarray],
    scale: Scale,
) -> np.ndarray:
    rows, most = candidates.courier.shape
    described, (rank, rival), job = np.zeros((rows, most, _PAIR), np.float32), rivals, scale.job
    for row in range(rows):
        claim, nearer = plan.claims[claims[row]], 0
        for slot in range(most):
            if candidates.courier[row, slot] == NOBODY:
                continue
            courier, pair = plan.couriers[candidates.courier[row, slot]], candidates.pair[row, slot]
            remoteness = candidates.remoteness[row, slot]
            if remoteness > candidates.remoteness[row, nearer]:
                nearer = slot
            values = (
                remoteness / job,
                math.log(max(remoteness / job, 0.0) + 0.02),
                straight_line(place_of(courier), source_of(claim)) / scale.speed / job,
                gap((remoteness - candidates.remoteness[row, 0]) / job),
                math.log1p(nearer),
                gap((remoteness - rival[row, slot]) / job),
                1.0 * (rank[row, slot] == 0),
                math.log1p(rank[row, slot]),
                pair.added_time / job,
                (pair.delivered - scale.now) / job,
                pair.delay / job,
                max(0.0, pair.delivered - claim.promised) / job,
                max(0.0, pair.free_at - courier.end) / job,
            )
            fill(described[row, slot], values)
    return described


@kernel
def describe_gamble(
    plan: Plan, fleet: np.ndarray, waiting: int, clock: float, scale: Scale
) -> np.ndarray:
    idle, room, route_left, size = 0, 0, 0.0, max(1, len(fleet))
    for number in fleet:
        courier = plan.couriers[number]
        idle, room = idle + (courier.claims == 0), room + has_room(courier)
        route_left += _route_left(plan, courier, scale)
    values = (
        math.log1p(waiting / size),
        idle / size,
        room / size,
        route_left / size,
        math.log1p(waiting) / 2,
        math.log1p(room) / 2,
        math.log1p(scale.rate * scale.job / size),
        math.sin(2 * math.pi * clock / DAY),
        math.cos(2 * math.pi * clock / DAY),
    )
    described = np.empty(_GAMBLE, np.float32)
    fill(described, values)
    return described


@inline
def _route_left(plan: Plan, courier: Record, scale: Scale) -> float:
    if courier.stops == 0:
        return 0.0
    return max(0.0, plan.routes[courier.number, courier.stops - 1].done - scale.now) / scale.job


@inline
def gap(jobs: float) -> float:
    """Small differences decide a matching, so they get most of the range."""
    return math.copysign(math.log1p(50 * min(abs(jobs), 1.0)), jobs)


@inline
def fill(row: np.ndarray, values: tuple[float, ...]) -> None:
    for column in range(len(values)):
        row[column] = min(max(values[column], -LIMIT), LIMIT)
