"""Further features, for deciding between a courier now and a better one later, in any operation.

They tell what waiting risks, who will soon be free, when a courier has to set out, and how hard
pressed the fleet is. Like the others they have no units.
"""

import math
from typing import NamedTuple

import numpy as np

from ..compiled import allocating, inline, inner, kernel
from ..model import Place, Record, Spreads
from ..routing.nearest import NO_POINT, Index, add_point, blank_index, next_nearest, search_from
from ..routing.plan import (
    Plan,
    destination_of,
    has_room,
    is_scheduled,
    place_of,
    route_end,
    source_of,
    straight_line,
    waits_from,
)
from ..travel.ground import free_leg
from .candidates import NOBODY
from .features import LIMIT, Scale, fill, gap
from .patience import age_of

# The columns that follow those of `FEATURES`. Each claim is told the operation's, too.
_OF_OPERATION = (
    *("tick", "ticks_on_arrival", "impatient", "hazard", "lost_share", "refusal"),
    *("travel_spread", "preparation_spread", "spare_share", "log_spare", "fleet_size"),
    *("most_claims", "work_in_hand", "leaving_share", "recent_demand", "queue"),
)
PROSPECTS = {
    "claim": (
        *("own_job", "until_wanted", "ticks_until_wanted", "ticks_until_due", "has_priority"),
        *("age_over_youngest_lost", "age_over_mean_lost", "age_over_oldest"),
        *("next_free_excess", "next_free_approach", "sources_near", "destinations_near"),
        *_OF_OPERATION,
    ),
    "pair": (
        *("excess", "log_excess", "approach", "sets_out", "early", "ticks_to_spare"),
        *("detour", "log_detour", "appended", "shares_pickup", "deadline_slack", "time_after"),
        *("excess_over_next_free", "approach_over_next_free", "pace", "claims_held", "room_left"),
    ),
}
_CLAIM, _PAIR = map(len, PROSPECTS.values())
_OWN = _CLAIM - len(_OF_OPERATION)
_SOON_FREE = 8  # full couriers looked at for each claim: those whose routes end nearest
_RECENT_CLAIMS, _NEAR = 64, 0.15  # that stand for demand; typical jobs of travel
# Larger fleets, and couriers with more room, read as these, so that none is beyond training.
_LARGE, _MOST_CLAIMS = 500, 12


class Setting(NamedTuple):
    """What the scenario says of the operation."""

    tick: float  # seconds until a claim that is left waiting is looked at again
    on_arrival: bool
    impatient: bool
    spreads: Spreads


class Scene(NamedTuple):
    fleet: np.ndarray
    history: np.ndarray
    waiting: int
    patience: np.ndarray  # of SEEN


@kernel
def describe_prospects(
    plan: Plan,
    offered: tuple[np.ndarray, np.ndarray, np.ndarray],
    scene: Scene,
    setting: Setting,
    scale: Scale,
) -> tuple[np.ndarray, np.ndarray]:
    """Of claims and of pairs. `offered` has the claims, and their candidates and insertions."""
    claims, couriers, pairs = offered
    of_claims = np.empty((len(claims), _CLAIM), np.float32)
    of_pairs = np.zeros((len(claims), couriers.shape[1], _PAIR), np.float32)
    _describe_operation(of_claims[0, _OWN:], plan, scene, setting, scale)
    index, recent = _index_full(plan, scene.fleet), scene.history[-_RECENT_CLAIMS:]
    now, job, tick, seen = scale.now, scale.job, setting.tick, scene.patience[0]
    lowest_priority = plan.claims[claims[-1]].priority
    for number in recent:
        lowest_priority = min(lowest_priority, plan.claims[number].priority)
    for row in range(len(claims)):
        claim = plan.claims[claims[row]]
        own = _own_job(plan, claim, plan.couriers[couriers[row, 0]], scale)
        # A pickup that begins later than this keeps the customer waiting longer.
        wanted = max(claim.ready, claim.created, waits_from(claim) - own)
        next_free = _next_free(plan, index, claim, max(now, wanted), setting, scale)
        age = age_of(claim, now) + tick
        values = (
            own / job,
            (wanted - now) / job,
            _signed_log((wanted - now) / tick),
            _signed_log(
                (min(claim.pickup_by, claim.deliver_by - own, claim.cancel_at) - now) / tick
            ),
            1.0 * (claim.priority > lowest_priority),
            _times(age, seen.youngest_cancelled),
            _times(age, seen.cancelled_ages / seen.cancelled if seen.cancelled else math.inf),
            _times(age, seen.oldest_waiting),
            gap(next_free[0]),
            gap(next_free[1]),
            *_crowding(plan, recent, source_of(claim), scale),
        )
        fill(of_claims[row], values)
        for column in range(_OWN, _CLAIM):
            of_claims[row, column] = of_claims[0, column]
        for slot in range(couriers.shape[1]):
            if couriers[row, slot] != NOBODY:
                parties = claim, plan.couriers[couriers[row, slot]], pairs[row, slot]
                times = own, wanted, tick
                _describe_pair(of_pairs[row, slot], plan, parties, times, next_free, scale)
    return of_claims, of_pairs


@inner
def _describe_pair(
    row: np.ndarray,
    plan: Plan,
    parties: tuple[Record, Record, Record],
    times: tuple[float, float, float],
    next_free: tuple[float, float],
    scale: Scale,
) -> None:
    (claim, courier, pair), (own, wanted, tick), now, job = parties, times, scale.now, scale.job
    origin, sets_out = place_of(courier), max(now, courier.free_at)
    if pair.pickup_at > courier.locked:
        before = plan.routes[courier.number, pair.pickup_at - 1]
        origin, sets_out = place_of(before), before.done
    approach = free_leg(plan.ground, courier, origin, source_of(claim))[0]
    # Against a courier who is at the source when it is wanted.
    excess = (pair.delivered - max(now, wanted) - own) / job
    excess = max(excess, 0.0) if is_scheduled(claim) else excess
    appended = pair.pickup_at == courier.stops
    last_call = max(sets_out, wanted - approach) if appended else sets_out
    detour = (pair.added_time - own) / job
    values = (
        excess,
        gap(excess),
        approach / job,
        (sets_out - now) / job,
        gap((wanted - sets_out - approach) / job),
        _signed_log((last_call - now) / tick),
        detour,
        gap(detour),
        1.0 * appended,
        1.0 * (courier.claims > 0 and approach == 0),
        _signed_log(
            min(claim.pickup_by - pair.picked_up, claim.deliver_by - pair.delivered) / tick
        ),
        min((min(courier.end, courier.break_at) - pair.free_at) / job, 2.0),
        gap(excess - next_free[0]),
        gap(approach / job - next_free[1]),
        courier.speed / scale.speed,
        math.log1p(courier.claims),
        math.log(min(courier.max_claims - courier.claims, _MOST_CLAIMS)),
    )
    fill(row, values)


@inner
def _describe_operation(
    row: np.ndarray, plan: Plan, scene: Scene, setting: Setting, scale: Scale
) -> None:
    now, job, seen, size = scale.now, scale.job, scene.patience[0], len(scene.fleet)
    spare, leaving, most_claims, work = 0, 0, 0.0, 0.0
    for number in scene.fleet:
        courier = plan.couriers[number]
        spare += courier.claims == 0 and courier.accepts
        leaving += courier.end < now + job
        most_claims += min(courier.max_claims, _MOST_CLAIMS) / size
        work += max(0.0, route_end(plan, courier)[1] - now) / job / size
    count, span = 0, job
    for position in range(len(scene.history) - 1, -1, -1):
        age = now - plan.claims[scene.history[position]].created
        if age >= job or (count >= 4 * _RECENT_CLAIMS and age > job / 10):
            span = min(age, job)
            break
        count += 1
    # Until claims have waited, an impatient customer is taken to wait for about a job.
    hazard = (seen.cancelled + setting.impatient) / (seen.waited / job + 1)
    values = (
        math.log(setting.tick / job),
        1.0 * setting.on_arrival,
        1.0 * setting.impatient,
        math.log(hazard + 0.02),
        math.sqrt(seen.lately_cancelled / (seen.lately_cancelled + seen.lately_served + 1)),
        setting.spreads.refusal,
        min(setting.spreads.travel, 0.5),
        min(setting.spreads.preparation, 0.5),
        spare / size,
        math.log(spare / size + 0.01),
        math.log(min(size, _LARGE)) / 2,
        math.log(max(most_claims, 1.0)),
        work,
        leaving / size,
        math.log1p(count * job / span / size),
        math.log(scene.waiting / size + 0.02),
    )
    fill(row, values)


@allocating
def _index_full(plan: Plan, fleet: np.ndarray) -> Index:
    """Couriers without room who will work on, by the ends of their routes. Labels are numbers."""
    index = blank_index(len(fleet))
    for number in fleet:
        courier = plan.couriers[number]
        place, done = route_end(plan, courier)
        if courier.claims and not has_room(courier) and done < min(courier.end, courier.break_at):
            add_point(index, place, 0.0, number)
    return index


@inner
def _next_free(
    plan: Plan, index: Index, claim: Record, wanted: float, setting: Setting, scale: Scale
) -> tuple[float, float]:
    """The excess and the approach, in jobs, of the full courier for whom their sum is least."""
    best = math.inf, math.inf
    search_from(index, plan.ground, source_of(claim))
    for _ in range(_SOON_FREE):
        number = next_nearest(index)[0]
        if number == NO_POINT:
            break
        courier = plan.couriers[number]
        place, done = route_end(plan, courier)
        approach = free_leg(plan.ground, courier, place, source_of(claim))[0]
        excess = max(0.0, done + (not setting.on_arrival) * setting.tick / 2 + approach - wanted)
        if excess + approach < best[0] + best[1]:
            best = excess, approach
    return best[0] / scale.job, best[1] / scale.job


@inline
def _own_job(plan: Plan, claim: Record, courier: Record, scale: Scale) -> float:
    """Seconds from the source's door to delivery, at the fleet's mean speed."""
    ride = free_leg(plan.ground, courier, source_of(claim), destination_of(claim))[0]
    handling = plan.rules.pickup_entry + plan.rules.pickup_exit + plan.rules.dropoff_entry
    services = claim.pickup_service + claim.dropoff_service
    return ride * courier.speed / scale.speed + handling + services


@inline
def _crowding(plan: Plan, recent: np.ndarray, place: Place, scale: Scale) -> tuple[float, float]:
    """How many claims a job begin near the place, and how many end there."""
    reach, sources, destinations = _NEAR * scale.job * scale.speed, 0.0, 0.0
    for number in recent:
        claim = plan.claims[number]
        sources += 1 / (1 + (straight_line(place, source_of(claim)) / reach) ** 4)
        destinations += 1 / (1 + (straight_line(place, destination_of(claim)) / reach) ** 4)
    each = min(scale.rate * scale.job, _LARGE) / len(recent)
    return math.log1p(sources * each), math.log1p(destinations * each)


@inline
def _signed_log(ticks: float) -> float:
    return math.copysign(min(math.log1p(abs(ticks)), LIMIT), ticks)


@inline
def _times(age: float, other: float) -> float:
    """From -2 to 2, and steepest where the two are equal."""
    return 2 * math.tanh(2 * math.log((age + 1) / (other + 1))) if other < math.inf else -2.0
