"""What routes cost and what claims are worth, in seconds of a customer's waiting."""

import math
from typing import NamedTuple

from desim.compiled import inline, inner
from desim.model import Record
from desim.routing.plan import Plan, urgency_of
from desim.routing.timing import Costs, Cursor

from .estimates import Estimates, Gauges
from .foresight import Foresight, claim_correction, courier_value
from .tuning import Tuning

# In jobs: an allowance that no offer uses up, yet small enough to add costs to without rounding.
_BOUNDLESS = 1e4


class Valuation(NamedTuple):
    tuning: Tuning
    costs: Costs
    now: float
    job: float
    selectivity: float  # scarcity, as far as it will cost claims anyway
    estimates: Estimates
    foresight: Foresight


def scarcity_of(tuning: Tuning, gauges: Gauges) -> float:
    pressure = tuning.scarcity_slope * math.log(max(gauges.load, 1e-9) / tuning.scarce_load)
    return 1 / (1 + math.exp(min(tuning.idle_relief * gauges.idle - pressure, 700)))


def appraise(tuning: Tuning, estimates: Estimates, foresight: Foresight) -> Valuation:
    gauges = Gauges(*estimates.gauges.item())
    scarcity = scarcity_of(tuning, gauges)
    price = tuning.ample_price + tuning.scarce_price * scarcity
    costs = Costs(
        tuning.travel_price, price, tuning.overtime_share * price, 1.0, tuning.lateness_price
    )
    # Turning a claim down only helps if some will be lost anyway, and if somebody is at work.
    impatience = 1 - math.exp(-2 * gauges.hazard * gauges.job)
    selectivity = scarcity * impatience * max(0.0, 1 - gauges.idle**4)
    return Valuation(tuning, costs, gauges.now, gauges.job, selectivity, estimates, foresight)


@inner
def claim_worth(plan: Plan, valuation: Valuation, number: int) -> float:
    """The most that an insertion may cost for it to beat leaving the claim waiting."""
    claim, tuning, costs = plan.claims[number], valuation.tuning, valuation.costs
    typical, selectivity = valuation.job, valuation.selectivity
    job, age = valuation.estimates.notes[number].job, valuation.now - claim.created
    delivered = max(valuation.now, claim.ready) + job
    price = costs.busy + costs.travel
    ideal = urgency_of(claim) * (delivered - claim.created) + price * (delivered - valuation.now)
    ideal += urgency_of(claim) * costs.lateness * max(0.0, delivered - claim.promised)

    leeway = min(tuning.ample_allowance * (1 - selectivity) / (selectivity + 1e-9), _BOUNDLESS)
    allowance = (1 + price) * typical * (tuning.allowance + leeway)
    allowance -= selectivity * tuning.long_trip_doubt * (1 + price) * (job - typical)
    allowance += age * (tuning.seniority * (1 - selectivity) - tuning.old_claim_doubt * selectivity)
    slack = min(claim.pickup_by + job, claim.deliver_by) - delivered
    allowance += (1 - selectivity) * tuning.loss * typical * math.exp(-max(slack, 0.0) / typical)
    allowance += typical * claim_correction(
        valuation.foresight, claim, job / typical, age / typical
    )
    return ideal + allowance + max(0.0, claim.priority) * tuning.loss * typical


@inline
def future_cost(valuation: Valuation, courier: Record, end: Cursor, claims: int) -> float:
    """What it will cost later that the courier's route ends as it does."""
    now, job = valuation.now, valuation.job
    soon = math.exp((now - end.stand.time) / (valuation.tuning.readiness * job))
    shift_left = min(max((courier.end - end.stand.time) / job, 0.0), 1.0)
    standby = min(valuation.estimates.standby[courier.number], job) * soon * shift_left
    learned = courier_value(valuation.foresight, courier, end, claims, now, job)
    return -valuation.tuning.standby_weight * (1 - valuation.selectivity) * standby - job * learned
