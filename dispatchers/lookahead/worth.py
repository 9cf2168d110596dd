"""What a claim is worth: the most that an offer may cost for it to beat leaving the claim."""

import math

from desim.compiled import inline, inner
from desim.model import Record
from desim.routing.plan import Plan, waits_from

from .hooks import claim_value, kitchen_delay
from .tuning import BOUNDLESS
from .valuation import Valuation


@inline
def promise_to_keep(plan: Plan, valuation: Valuation, number: int) -> float:
    """The real one or, under overload, an implied one that keeps long waits rare."""
    claim, tuning, job = plan.claims[number], valuation.tuning, valuation.job
    longest = tuning.long_wait * job / math.sqrt(valuation.selectivity + 1e-9)
    since = max(valuation.estimates.notes[number].wanted, waits_from(claim))
    return min(claim.promised - tuning.promise_margin * job, since + longest)


@inner
def claim_worth(plan: Plan, valuation: Valuation, entry: Record) -> tuple[float, bool]:
    """It is the cost with a courier at the source, and an allowance.

    Also tells whether the claim could still be served for less than is lost with it.
    """
    claim, note = plan.claims[entry.claim], valuation.estimates.notes[entry.claim]
    costs, early = valuation.costs, max(0.0, note.wanted - valuation.now)
    delivered = valuation.now + early + note.quickest_job
    ideal = max(0.0, delivered - waits_from(claim))
    ideal += costs.lateness * max(0.0, delivered - entry.promised)
    ideal += (costs.busy + costs.travel) * (note.job + valuation.returning * note.ride)

    allowance = _allowance(valuation, claim, note, 0.0 if entry.bonus else valuation.selectivity)
    # A claim that is not ready loses less by waiting for the next courier, so others go first.
    delay = kitchen_delay(valuation.foresight, claim)
    if allowance > 0:
        allowance *= allowance / (allowance + early + delay)
    gain = _gain(valuation, claim, max(delivered, note.wanted + delay + note.quickest_job))
    if valuation.operation.stakes.waiting:  # Without a real price, it is no reason to give up.
        allowance = min(allowance, gain)
    return ideal + allowance, gain >= 0


@inline
def _allowance(valuation: Valuation, claim: Record, note: Record, selectivity: float) -> float:
    tuning, typical, job = valuation.tuning, valuation.job, note.job
    age, price = (
        max(0.0, valuation.now - note.wanted),
        valuation.costs.busy + valuation.costs.travel,
    )
    leeway = min(tuning.ample_allowance * (1 - selectivity) / (selectivity + 1e-9), BOUNDLESS)
    leeway += tuning.few_claims_allowance / math.sqrt(
        1 + valuation.estimates.gauges[0].rate * typical
    )
    allowance = (1 + price) * typical * (tuning.allowance + leeway)
    allowance -= (1 - selectivity) * tuning.short_first * (1 + price) * (job - typical)
    favour = tuning.longest_favour * max(0.0, job - tuning.longest_trips * typical)
    allowance += selectivity * (1 + price) * (favour - tuning.long_trip_doubt * (job - typical))
    allowance += age * (tuning.seniority * (1 - selectivity) - tuning.old_claim_doubt * selectivity)
    slack = min(claim.pickup_by + job, claim.deliver_by) - valuation.now - note.quickest_job
    urgency = tuning.deadline_urgency * math.exp(-max(slack, 0.0) / typical)
    learned = claim_value(valuation.foresight, claim, job / typical, age / typical)
    return allowance + typical * ((1 - selectivity) * urgency + learned)


@inline
def _gain(valuation: Valuation, claim: Record, delivered: float) -> float:
    """At the user's prices, of serving it as well as can be. A priority is beyond price."""
    stakes, costs, gauges = (
        valuation.operation.stakes,
        valuation.costs,
        valuation.estimates.gauges[0],
    )
    if claim.priority > gauges.lowest_priority:
        return math.inf
    return (
        stakes.lost
        + (stakes.lost_metre - stakes.travel * costs.travel / gauges.speed) * claim.trip
        - stakes.waiting * max(0.0, delivered - waits_from(claim))
        - stakes.lateness * costs.lateness * max(0.0, delivered - claim.promised)
    )
