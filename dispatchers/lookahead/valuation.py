"""What a tick's routes cost, in seconds of a customer's waiting."""

import math
from typing import Any, NamedTuple

from desim.compiled import inline
from desim.model import Record, Spreads
from desim.references import by_reference
from desim.routing.timing import Costs, Cursor

from .hooks import courier_value
from .pricing import Stakes, losing_of
from .tuning import MOST_OVERLOAD, OWN_INTERVAL, SOME_LOSS, Tuning
from .workload import Estimates, Gauges


class Operation(NamedTuple):
    """What the scenario and the user have said of it."""

    interval: float  # 0 with ticks on arrival
    spreads: Spreads
    stakes: Stakes


@by_reference
class Valuation(NamedTuple):
    tuning: Tuning
    operation: Operation
    costs: Costs
    now: float
    next_look: float  # seconds until a decision that is put off can be taken
    job: float
    selectivity: float  # scarcity, as far as it will cost claims anyway
    returning: float  # the share of couriers whose way back to a depot counts
    estimates: Estimates
    foresight: Any  # None, or what a subclass gives the `hooks`


def scarcity_of(tuning: Tuning, gauges: Gauges) -> float:
    pressure = tuning.scarcity_slope * math.log(max(gauges.load, 1e-9) / tuning.scarce_load)
    return 1 / (1 + math.exp(min(tuning.idle_relief * gauges.idle - pressure, 700)))


def appraise(
    tuning: Tuning, operation: Operation, estimates: Estimates, foresight: Any
) -> Valuation:
    gauges = Gauges(*estimates.gauges.item())
    scarcity, impatience = (
        scarcity_of(tuning, gauges),
        1 - math.exp(-tuning.patience_span * gauges.hazard * gauges.job),
    )
    overload = tuning.overload * min(max(gauges.load, 1.0), MOST_OVERLOAD) ** tuning.overload_slope
    price = tuning.ample_price + tuning.scarce_price * scarcity * overload**impatience
    price += tuning.backlog_price * gauges.backlog * (1 - impatience)
    if gauges.recharge:
        overrun = 1 - 1 / (1 + gauges.charger_load**tuning.overrun_slope)
        charging = gauges.recharge * (price + tuning.charger_price * overrun)
        tuning = tuning._replace(
            travel_price=tuning.travel_price + charging, moving_price=tuning.moving_price + charging
        )
    overtime = tuning.overtime_price + tuning.overtime_share * price
    overtime += impatience * tuning.overtime_guard * (price + tuning.overtime_floor)
    lateness = tuning.lateness_price + impatience * tuning.long_wait_guard
    costs = Costs(tuning.travel_price, price, overtime, 1.0, lateness)
    # Turning a claim down only helps if some will be lost anyway, and if somebody is at work.
    selectivity = scarcity * impatience * max(0.0, 1 - gauges.idle**tuning.idle_doubt)
    if (losing := losing_of(gauges, SOME_LOSS)) < 1:
        tuning = tuning._replace(
            old_claim_doubt=tuning.old_claim_doubt * losing,
            long_trip_doubt=tuning.long_trip_doubt * losing,
        )
    next_look = operation.interval or OWN_INTERVAL * gauges.job
    now, job = gauges.now, gauges.job
    # The price of charge is too rough to send a far courier for the sake of their way home.
    unhurried = scarcity < tuning.way_back_scarcity and not gauges.recharge
    goes_back = unhurried or gauges.at_depots > 0.5
    return Valuation(
        tuning,
        operation,
        costs,
        now,
        next_look,
        job,
        selectivity,
        gauges.returning * goes_back,
        estimates,
        foresight,
    )


@inline
def costs_for(valuation: Valuation, courier: Record) -> Costs:
    """A slow courier's time is worth less, since they would get less done in it."""
    travel, busy, overtime, waiting, lateness = valuation.costs
    pace = courier.speed / valuation.estimates.gauges[0].speed
    return Costs(travel * pace, busy * pace, overtime, waiting, lateness)


@inline
def future_cost(valuation: Valuation, courier: Record, end: Cursor, claims: int) -> float:
    """What it will cost later that the courier's route ends as it does."""
    now, job = valuation.now, valuation.job
    soon = math.exp((now - end.stand.time) / (valuation.tuning.readiness * job))
    shift_left = min(max((courier.end - end.stand.time) / job, 0.0), 1.0)
    standby = min(valuation.estimates.standby[courier.number], job) * soon * shift_left
    learned = courier_value(valuation.foresight, courier, end, claims, now, job)
    return -valuation.tuning.standby_weight * (1 - valuation.selectivity) * standby - job * learned
