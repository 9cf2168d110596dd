"""What routes cost and what claims are worth, in seconds of a customer's waiting."""

import math
from typing import NamedTuple

from desim.compiled import inline, inner
from desim.model import Record, Spreads
from desim.routing.plan import Plan, waits_from
from desim.routing.timing import Costs, Cursor

from .foresight import Foresight, claim_correction, courier_value
from .tuning import BOUNDLESS, OWN_INTERVAL, Tuning
from .workload import Estimates, Gauges


class Operation(NamedTuple):
    """What stays the same all day."""

    interval: float  # 0 with ticks on arrival
    spreads: Spreads


class Valuation(NamedTuple):
    tuning: Tuning
    operation: Operation
    costs: Costs
    now: float
    next_look: float  # seconds until a decision that is put off can be taken
    job: float
    selectivity: float  # scarcity, as far as it will cost claims anyway
    estimates: Estimates
    foresight: Foresight


def scarcity_of(tuning: Tuning, gauges: Gauges) -> float:
    pressure = tuning.scarcity_slope * math.log(max(gauges.load, 1e-9) / tuning.scarce_load)
    return 1 / (1 + math.exp(min(tuning.idle_relief * gauges.idle - pressure, 700)))


def appraise(
    tuning: Tuning, operation: Operation, estimates: Estimates, foresight: Foresight
) -> Valuation:
    gauges = Gauges(*estimates.gauges.item())
    scarcity, impatience = (
        scarcity_of(tuning, gauges),
        1 - math.exp(-2 * gauges.hazard * gauges.job),
    )
    price = tuning.ample_price + tuning.scarce_price * scarcity
    price += tuning.backlog_price * gauges.backlog * (1 - impatience)
    if gauges.recharge:
        overrun = gauges.charger_load**4 / (1 + gauges.charger_load**4)
        charging = gauges.recharge * (price + tuning.charger_price * overrun)
        tuning = tuning._replace(
            travel_price=tuning.travel_price + charging, moving_price=tuning.moving_price + charging
        )
    costs = Costs(
        tuning.travel_price, price, tuning.overtime_share * price, 1.0, tuning.lateness_price
    )
    # Turning a claim down only helps if some will be lost anyway, and if somebody is at work.
    selectivity = scarcity * impatience * max(0.0, 1 - gauges.idle**tuning.idle_doubt)
    next_look = operation.interval or OWN_INTERVAL * gauges.job
    now, job = gauges.now, gauges.job
    return Valuation(
        tuning, operation, costs, now, next_look, job, selectivity, estimates, foresight
    )


@inner
def claim_worth(plan: Plan, valuation: Valuation, number: int, selectivity: float) -> float:
    """The most that an insertion may cost for it to beat leaving the claim waiting."""
    claim, tuning, costs = plan.claims[number], valuation.tuning, valuation.costs
    note, gauges = valuation.estimates.notes[number], valuation.estimates.gauges[0]
    typical, job = valuation.job, note.job
    age, early = max(0.0, valuation.now - note.wanted), max(0.0, note.wanted - valuation.now)
    delivered, price = valuation.now + early + note.quickest_job, costs.busy + costs.travel
    ideal = max(0.0, delivered - waits_from(claim)) + price * (job + note.way_back)
    ideal += costs.lateness * max(0.0, delivered - claim.promised)

    leeway = min(tuning.ample_allowance * (1 - selectivity) / (selectivity + 1e-9), BOUNDLESS)
    leeway += tuning.few_claims_allowance / math.sqrt(1 + gauges.rate * typical)
    allowance = (1 + price) * typical * (tuning.allowance + leeway)
    allowance -= (1 - selectivity) * tuning.short_first * (1 + price) * (job - typical)
    allowance -= selectivity * tuning.long_trip_doubt * (1 + price) * (job - typical)
    allowance += age * (tuning.seniority * (1 - selectivity) - tuning.old_claim_doubt * selectivity)
    slack = min(claim.pickup_by + job, claim.deliver_by) - delivered + early
    allowance += (
        (1 - selectivity) * tuning.deadline_urgency * typical * math.exp(-max(slack, 0.0) / typical)
    )
    allowance += typical * claim_correction(
        valuation.foresight, claim, job / typical, age / typical
    )
    # A claim that is not ready loses less by waiting for the next courier, so others go first.
    if allowance > 0:
        allowance *= allowance / (allowance + early)
    return ideal + allowance


@inline
def costs_for(valuation: Valuation, courier: Record) -> Costs:
    """A slow courier's time is worth less, since they would get less done in it."""
    travel, busy, overtime, waiting, lateness = valuation.costs
    pace = courier.speed / valuation.estimates.gauges[0].speed
    return Costs(travel * pace, busy * pace, overtime * pace, waiting, lateness)


@inline
def future_cost(valuation: Valuation, courier: Record, end: Cursor, claims: int) -> float:
    """What it will cost later that the courier's route ends as it does."""
    now, job = valuation.now, valuation.job
    soon = math.exp((now - end.stand.time) / (valuation.tuning.readiness * job))
    shift_left = min(max((courier.end - end.stand.time) / job, 0.0), 1.0)
    standby = min(valuation.estimates.standby[courier.number], job) * soon * shift_left
    learned = courier_value(valuation.foresight, courier, end, claims, now, job)
    return -valuation.tuning.standby_weight * (1 - valuation.selectivity) * standby - job * learned
