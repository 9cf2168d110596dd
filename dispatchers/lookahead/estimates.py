"""What the dispatcher has learnt of the day so far: its scale, its load and customers' patience."""

import math
from typing import NamedTuple

import numpy as np

from desim.compiled import inline, kernel
from desim.model import Place, record
from desim.routing.plan import Plan, enlarged, source_of
from desim.travel.ground import free_leg

_CLAIMS_AVERAGED = 300
# Ages are binned geometrically, so that seconds and hours of patience both resolve.
_AGE_BINS, _BINS_PER_DOUBLING, _FIRST_AGE = 64, 3.0, 10.0


class Gauges(NamedTuple):
    now: float
    seen: int  # claims so far
    job: float  # mean seconds from pickup to delivery
    work: float  # couriers that recent demand would keep busy
    rate: float  # claims a second
    load: float  # `work` for each courier on shift
    idle: float  # share of the couriers on shift
    leaving: float  # and whose shifts end within a job
    speed: float
    hazard: float  # cancellations for each second of waiting


GAUGES = record(**Gauges.__annotations__)
AGE_BIN = record(waited="f8", cancelled="f8", hazard="f8", before="f8")
NOTE = record(job="f8", waiting_at="f8", entry="i8")


class Estimates(NamedTuple):
    gauges: np.ndarray
    ages: np.ndarray
    notes: np.ndarray  # on each claim
    standby: np.ndarray  # what each courier is worth while free


def blank_estimates() -> Estimates:
    ages = np.zeros(_AGE_BINS, AGE_BIN)
    return Estimates(np.zeros(1, GAUGES), ages, np.zeros(0, NOTE), np.zeros(0))


def fit_to_draft(estimates: Estimates, plan: Plan) -> Estimates:
    """The draft grows during the day, and so must every array by claim or courier number."""
    notes = enlarged(estimates.notes, len(plan.claims))
    notes["entry"][len(estimates.notes) :] = -1
    return estimates._replace(notes=notes, standby=enlarged(estimates.standby, len(plan.couriers)))


@kernel
def gauge_demand(
    plan: Plan, estimates: Estimates, fleet: np.ndarray, created: int, now: float
) -> None:
    """`fleet` is not empty."""
    gauges, rules = estimates.gauges[0], plan.rules
    on_shift, idle, leaving, speeds = 0, 0, 0, 0.0
    for number in fleet:
        courier = plan.couriers[number]
        on_shift += now < courier.end
        idle += courier.claims == 0
        leaving += now < courier.end < now + gauges.job
        speeds += courier.speed
    gauges.speed = speeds / len(fleet)

    fading = math.exp((gauges.now - now) / max(gauges.job, 1.0))
    gauges.work, gauges.rate = gauges.work * fading, gauges.rate * fading
    handling = rules.pickup_entry + rules.pickup_exit + rules.dropoff_entry
    sample = plan.couriers[fleet[0]]
    for number in range(gauges.seen, created):
        claim = plan.claims[number]
        destination = Place(claim.destination_x, claim.destination_y, claim.destination_node + 0)
        trip = free_leg(plan.ground, sample, source_of(claim), destination)[0]
        job = trip * sample.speed / gauges.speed + claim.pickup_service + claim.dropoff_service
        job = estimates.notes[number].job = max(job + handling, 1.0)
        gauges.job += (job - gauges.job) / min(number + 1, _CLAIMS_AVERAGED)
        recency = math.exp((claim.created - now) / gauges.job) / gauges.job
        gauges.work += job * recency
        gauges.rate += recency
    gauges.load = gauges.work / max(on_shift, 1)
    gauges.idle, gauges.leaving = idle / max(on_shift, 1), leaving / max(on_shift, 1)
    gauges.now, gauges.seen = now, created


@kernel
def gauge_patience(
    plan: Plan, estimates: Estimates, left: np.ndarray, waiting: np.ndarray, then: float, now: float
) -> None:
    """Claims that were `left` waiting at the last tick, and wait no more, have cancelled."""
    gauges, ages, notes = estimates.gauges[0], estimates.ages, estimates.notes
    for number in waiting:
        notes[number].waiting_at = now
    for number in left:
        ages_bin = ages[_bin_of(then - plan.claims[number].created)]
        ages_bin.waited += now - then
        ages_bin.cancelled += notes[number].waiting_at != now

    waited, cancelled = gauges.job, 1.0  # Until we know better, patience lasts for about one job.
    for index in range(len(ages)):
        waited, cancelled = waited + ages[index].waited, cancelled + ages[index].cancelled
    gauges.hazard = cancelled / waited
    before = 0.0
    for index in range(len(ages)):
        ages_bin = ages[index]
        width = _AGE_EDGES[index + 1] - _AGE_EDGES[index]
        prior = 5 * width
        ages_bin.hazard = (ages_bin.cancelled + prior * gauges.hazard) / (ages_bin.waited + prior)
        ages_bin.before = before
        before += ages_bin.hazard * width


_AGE_EDGES = _FIRST_AGE * (2 ** (np.arange(_AGE_BINS + 1) / _BINS_PER_DOUBLING) - 1)


@inline
def _bin_of(age: float) -> int:
    return min(int(_BINS_PER_DOUBLING * math.log2(1 + age / _FIRST_AGE)), _AGE_BINS - 1)


@inline
def _hazard_until(estimates: Estimates, age: float) -> float:
    index = _bin_of(age)
    ages_bin = estimates.ages[index]
    return ages_bin.before + ages_bin.hazard * (age - _AGE_EDGES[index])


@inline
def chance_lost(plan: Plan, estimates: Estimates, number: int, wait: float) -> float:
    """The chance that the claim cancels if it stays unassigned for `wait` more seconds."""
    claim, gauges = plan.claims[number], estimates.gauges[0]
    if claim.cancel_at < math.inf:
        return 1.0 if claim.cancel_at < gauges.now + wait else 0.0
    if gauges.hazard == 0:
        return 0.0
    age = gauges.now - claim.created
    return 1 - math.exp(_hazard_until(estimates, age) - _hazard_until(estimates, age + wait))
