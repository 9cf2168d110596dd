"""What the dispatcher has learnt of the day so far: its scale and its load."""

import math
from typing import NamedTuple

import numpy as np

from desim.compiled import borrowing, inline
from desim.model import WHEN_EMPTY, Record, record
from desim.references import by_reference
from desim.routing.plan import Plan, depot_of, destination_of, enlarged, source_of, straight_line
from desim.routing.readiness import is_preorder
from desim.travel.ground import free_leg

from .tuning import (
    AT_DEPOT,
    CLAIMS_AVERAGED,
    DEPOT_MEMORY,
    JOBS_AHEAD,
    LOSS_MEMORY,
    VAN_LOAD,
    WITH_APPROACH,
)

AGE_BINS = 64


class Gauges(NamedTuple):
    now: float
    seen: int  # claims so far
    job: float  # mean seconds from pickup to delivery
    trip: float  # and mean metres
    lowest_priority: float
    work: float  # couriers that recent demand would keep busy
    rate: float  # claims a second
    load: float  # `work` for each courier on shift
    backlog: float  # likewise, claims that are ready and wait
    idle: float  # share of the couriers on shift
    leaving: float  # and whose shifts end within a job
    returning: float  # and who go back to a depot when empty
    at_depots: float  # the share of sources that lie at such a depot
    speed: float
    top_speed: float
    recharge: float  # seconds at a charger that a second of travel needs
    charger_load: float  # what the day's demand needs of the chargers, over what they can give
    hazard: float  # cancellations for each second that a claim is ready and waits
    losses: float  # recent cancellations a second
    guard: float  # the most seconds before it was wanted that a pre-order has cancelled


GAUGES = record(**Gauges.__annotations__)
AGE_BIN = record(waited="f8", cancelled="f8", hazard="f8", before="f8")
NOTE = record(
    job="f8",
    quickest_job="f8",
    ride="f8",
    wanted="f8",  # the earliest pickup that is of use
    waiting_at="f8",
    entry="i8",
    counted="?",  # in the load
)


@by_reference
class Estimates(NamedTuple):
    gauges: np.ndarray
    ages: np.ndarray  # of claims before they are ready, of pre-orders, and after
    notes: np.ndarray  # on each claim
    standby: np.ndarray  # what each courier is worth while free
    history: np.ndarray  # the claims so far, whose numbers may have gaps


def blank_estimates() -> Estimates:
    gauges = np.zeros(1, GAUGES)
    gauges["lowest_priority"] = np.inf
    ages = np.zeros((3, AGE_BINS), AGE_BIN)
    return Estimates(gauges, ages, np.zeros(0, NOTE), np.zeros(0), np.zeros(0, np.int64))


def fit_to_draft(estimates: Estimates, plan: Plan) -> Estimates:
    """The draft grows during the day, and so must every array by claim or courier number."""
    if len(estimates.notes) == len(plan.claims) and len(estimates.standby) == len(plan.couriers):
        return estimates
    notes = enlarged(estimates.notes, len(plan.claims))
    notes["entry"][len(estimates.notes) :] = -1
    return estimates._replace(notes=notes, standby=enlarged(estimates.standby, len(plan.couriers)))


@borrowing
def gauge_workload(
    plan: Plan,
    estimates: Estimates,
    fleet: np.ndarray,
    waiting: np.ndarray,
    now: float,
) -> None:
    """`fleet` is not empty."""
    gauges, rules, history = estimates.gauges[0], plan.rules, estimates.history
    on_shift, idle, leaving, speeds, batteries = 0, 0, 0, 0.0, 0.0
    van_room = 0
    gauges.returning, at_a_depot, newest = 0.0, False, plan.claims[history[-1]]
    for number in fleet:
        courier = plan.couriers[number]
        on_shift += now < courier.end and not (courier.paused and courier.claims == 0)
        idle += courier.claims == 0 and not courier.paused
        van_room += max(0, courier.max_claims - courier.claims - VAN_LOAD) * courier.accepts
        if courier.returns == WHEN_EMPTY:
            gauges.returning += 1 / len(fleet)
            at_a_depot |= (
                straight_line(depot_of(courier), source_of(newest)) <= AT_DEPOT * newest.trip
            )
        leaving += now < courier.end < now + gauges.job
        speeds += courier.speed
        gauges.top_speed = max(gauges.top_speed, courier.speed)
        batteries += 1 / courier.battery
    gauges.speed, on_shift = speeds / len(fleet), max(on_shift, 1)

    if gauges.seen < len(history):
        gauges.at_depots += (at_a_depot - gauges.at_depots) / min(gauges.seen + 1, DEPOT_MEMORY)

    fading = math.exp((gauges.now - now) / max(gauges.job, 1.0))
    gauges.work, gauges.rate = gauges.work * fading, gauges.rate * fading
    gauges.losses *= fading ** (1 / LOSS_MEMORY)
    handling = rules.pickup_entry + rules.pickup_exit + rules.dropoff_entry
    sample = plan.couriers[fleet[0]]
    for seen in range(gauges.seen, len(history)):
        number = history[seen]
        claim, note = plan.claims[number], estimates.notes[number]
        trip = free_leg(plan.ground, sample, source_of(claim), destination_of(claim))[0]
        job = trip * sample.speed / gauges.speed + claim.pickup_service + claim.dropoff_service
        job = note.job = max(job + handling, 1.0)
        saving = trip * sample.speed * (1 / gauges.speed - 1 / gauges.top_speed)
        note.quickest_job, note.ride = job - saving, trip * sample.speed / gauges.speed
        note.wanted = max(claim.ready, claim.deliver_after + claim.dropoff_service - job)
        gauges.job += (job - gauges.job) / min(seen + 1, CLAIMS_AVERAGED)
        gauges.trip += (claim.trip - gauges.trip) / min(seen + 1, CLAIMS_AVERAGED)
        gauges.lowest_priority = min(gauges.lowest_priority, claim.priority)
        if not is_preorder(claim):
            _count(gauges, note, now - claim.created)

    backlog = 0
    for number in waiting:
        claim, note = plan.claims[number], estimates.notes[number]
        if not note.counted and note.wanted < now + JOBS_AHEAD * gauges.job:
            _count(gauges, note, 0.0)
        backlog += note.wanted <= now <= min(claim.pickup_by, claim.deliver_by)
    gauges.load, gauges.backlog = (
        gauges.work / on_shift,
        max(backlog - idle - van_room, 0) / on_shift,
    )
    gauges.idle, gauges.leaving = idle / on_shift, leaving / on_shift
    gauges.now, gauges.seen = now, len(history)
    _gauge_charging(plan, history, gauges, batteries / len(fleet))


@inline
def _count(gauges: Record, note: Record, age: float) -> None:
    recency, note.counted = math.exp(-age / gauges.job) / gauges.job, True
    gauges.work += note.job * recency
    gauges.rate += recency


@inline
def _gauge_charging(
    plan: Plan, history: np.ndarray, gauges: Record, batteries_a_metre: float
) -> None:
    chargers = plan.chargers
    if not len(chargers):
        return
    batteries_a_second = 0.0
    for index in range(len(chargers)):
        batteries_a_second += chargers[index].places / chargers[index].full_in
    # Batteries last for hours, so the rate of the last few minutes says too little.
    first = max(0, gauges.seen - CLAIMS_AVERAGED)
    rate = (gauges.seen - first) / max(gauges.now - plan.claims[history[first]].created, gauges.job)
    metres_a_second = rate * gauges.trip * WITH_APPROACH
    gauges.recharge = gauges.speed * batteries_a_metre * chargers[0].full_in
    gauges.charger_load = metres_a_second * batteries_a_metre / batteries_a_second
