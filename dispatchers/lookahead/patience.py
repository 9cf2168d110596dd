"""How soon waiting claims cancel, going by those that have.

A claim that is not ready is counted by the time since it was created, and one that is by the time
since then. A pre-order is counted by the time until it is ready. For a scheduled claim, the end of
its window stands for being ready.
"""

import math

import numpy as np

from desim.compiled import borrowing, inline, inner
from desim.model import Record, as_int
from desim.routing.plan import Plan, is_scheduled, window_end
from desim.routing.readiness import is_preorder

from .tuning import CLAIMS_TO_TRUST_A_BIN, IDLE_DOUBT, LEAST_DOUBT, LONGEST_GUARD, LOSS_MEMORY
from .workload import AGE_BINS, Estimates

_UNREADY, _BOOKED, _READY = range(3)
# Ages are binned geometrically, so that seconds and hours of patience both resolve.
_BINS_PER_DOUBLING, _FIRST_AGE = 3.0, 10.0
_AGE_EDGES = _FIRST_AGE * (2 ** (np.arange(AGE_BINS + 1) / _BINS_PER_DOUBLING) - 1)


@borrowing
def gauge_patience(
    plan: Plan, estimates: Estimates, left: np.ndarray, waiting: np.ndarray, then: float, now: float
) -> None:
    """Claims that were `left` waiting at the last tick, and wait no more, have cancelled."""
    gauges, ages, notes = estimates.gauges[0], estimates.ages, estimates.notes
    for number in waiting:
        notes[number].waiting_at = now
    for number in left:
        claim, cancelled = plan.claims[number], notes[number].waiting_at != now
        stage = _READY if then >= _ready_at(claim) else _early_stage(claim)
        ages_bin = ages[stage, _bin_of(_age(claim, stage, then))]
        ages_bin.waited += now - then
        ages_bin.cancelled += cancelled
        gauges.losses += cancelled / (LOSS_MEMORY * gauges.job)
        if cancelled and stage == _BOOKED:
            gauges.guard = max(gauges.guard, min(notes[number].wanted - then, LONGEST_GUARD))

    for stage in (_UNREADY, _BOOKED, _READY):
        # Until we know better, patience lasts about one job. But guarding claims that are not
        # ready ties couriers up, so when few are idle that takes a cancellation to prove.
        doubt = (
            max(gauges.idle**IDLE_DOUBT, LEAST_DOUBT)
            if stage == _UNREADY
            else 1.0 * (stage == _READY)
        )
        waited, cancelled = gauges.job, doubt
        for index in range(AGE_BINS):
            waited += ages[stage, index].waited
            cancelled += ages[stage, index].cancelled
        gauges.hazard, before = cancelled / waited, 0.0
        for index in range(AGE_BINS):
            ages_bin, width = ages[stage, index], _AGE_EDGES[index + 1] - _AGE_EDGES[index]
            prior = CLAIMS_TO_TRUST_A_BIN * width
            expected = ages_bin.cancelled + prior * gauges.hazard
            ages_bin.hazard, ages_bin.before = expected / (ages_bin.waited + prior), before
            before += ages_bin.hazard * width


@inner
def chance_lost(plan: Plan, estimates: Estimates, number: int, wait: float) -> float:
    """The chance that the claim cancels if it stays unassigned for `wait` more seconds."""
    claim, now = plan.claims[number], estimates.gauges[0].now
    if claim.cancel_at < math.inf:
        return 1.0 if claim.cancel_at < now + wait else 0.0
    if estimates.gauges[0].hazard == 0:
        return 0.0
    turn = min(max(_ready_at(claim), now), now + wait)
    hazard = _hazard_between(estimates, claim, as_int(_READY), turn, now + wait)
    return 1 - math.exp(-hazard - _hazard_between(estimates, claim, _early_stage(claim), now, turn))


@inline
def _ready_at(claim: Record) -> float:
    return max(claim.created, window_end(claim) if is_scheduled(claim) else claim.ready)


@inline
def _early_stage(claim: Record) -> int:
    return _BOOKED if is_preorder(claim) else _UNREADY


@inline
def _age(claim: Record, stage: int, time: float) -> float:
    return abs(time - (claim.created if stage == _UNREADY else _ready_at(claim)))


@inline
def _bin_of(age: float) -> int:
    return min(int(_BINS_PER_DOUBLING * math.log2(1 + age / _FIRST_AGE)), AGE_BINS - 1)


@inner
def _hazard_between(
    estimates: Estimates, claim: Record, stage: int, start: float, end: float
) -> float:
    total = 0.0
    if end > start:
        for sign, time in ((-1, start), (1, end)):
            age = _age(claim, stage, time)
            index = _bin_of(age)
            ages_bin = estimates.ages[stage, index]
            total += sign * (ages_bin.before + ages_bin.hazard * (age - _AGE_EDGES[index]))
    return abs(total)
