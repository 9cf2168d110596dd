"""The look-ahead dispatcher's constants.

None has a unit. Times are in *jobs*: the mean time that recent claims take from pickup to
delivery. Costs are in seconds of a customer's waiting.
"""

from typing import NamedTuple

from desim.references import by_reference


@by_reference
class Tuning(NamedTuple):
    """What shapes its choices. `learned` corrects some of these from tick to tick."""

    # Scarcity rises from 0 to 1 with the load, and falls with the share of couriers who are idle.
    scarce_load: float = 0.87
    scarcity_slope: float = 3.5
    idle_relief: float = 3.0
    patience_span: float = 2.0  # customers count as impatient if they cancel within this

    # What a second of a courier's time costs.
    travel_price: float = 0.02
    ample_price: float = 0.02
    scarce_price: float = 0.72
    overload: float = 1.39  # a factor on that where customers cancel
    overload_slope: float = 0.5  # and the power of the load, past 1, with which it grows
    backlog_price: float = 1.0  # for each claim a courier that queues and will not cancel
    charger_price: float = 4.0  # for a second at a charger, when the chargers are overrun
    overrun_slope: float = 4.0  # how suddenly they are, as their load passes 1
    overtime_price: float = 0.0
    overtime_share: float = 0.18  # of the price of a second within the shift, on top
    # Where customers cancel, overtime would win claims. So it costs more, even at quiet times.
    overtime_guard: float = 0.745
    overtime_floor: float = 0.22

    # What a second past a promise costs.
    lateness_price: float = 0.3
    long_wait_guard: float = 0.77  # on top, where customers cancel and long waits would win claims
    promise_margin: float = 0.0  # by which it plans to be early
    long_wait: float = 1.26  # under overload, the promise that every customer is taken to have

    # How much worse than a courier at the door an offer may be before the claim waits instead.
    allowance: float = 0.17
    few_claims_allowance: float = 1.15  # over the root of the claims in a job: better ones are rare
    ample_allowance: float = 0.52
    long_trip_doubt: float = 0.38
    longest_trips: float = 1.3  # beyond this, a trip is so hard to share that it needs favour
    longest_favour: float = 0.45
    short_first: float = 0.15  # in a queue that will not cancel
    old_claim_doubt: float = 1.4
    seniority: float = 0.04
    deadline_urgency: float = 0.5
    idle_doubt: float = 4.0  # the higher, the more couriers may idle while claims are turned down

    # What losing a claim costs, and the worth of each second that a decision stays open.
    loss: float = 2.0
    promise_doubt: float = 0.3  # for each second until a full courier can keep a promise
    flexibility: float = 0.1
    idle_flexibility: float = 2.0  # how quickly idle couriers make it needless

    # Priority holds a courier for a claim that is this near to ready, or this likely to be lost.
    priority_lead: float = 0.35
    priority_risk: float = 0.01
    priority_flexibility: float = 0.1  # as a share of the usual

    # Time kept in hand.
    preorder_lead: float = 1.0  # a pre-order is planned once a courier could be this early for it
    refusal_delay: float = 0.15  # how much further away the next courier is, after a refusal
    deadline_margin: float = 0.1  # for services that take longer than expected
    refusal_risk: float = 0.003  # of a run of refusals that uses up the time before a deadline
    prudence: float = 0.55  # standard deviations of delay, for each factor of e that time is cheap

    # Scarce couriers get their next claim before they are back, unless that is where it starts.
    way_back_scarcity: float = 0.3

    least_improvement: float = 0.01

    # Demand seen so far, as a guide to where couriers should be.
    reach: float = 0.28
    readiness: float = 0.7
    background: float = 0.05
    moving_price: float = 0.2
    standby_weight: float = 0.25
    early_start: float = 1.3  # how much more a source must be worth for a courier to wait there


# What a claim is worth in jobs of waiting: by default, at most, and the part that it takes itself.
USUAL_WORTH, MOST_WORTH, WORTH_SPENT_ON_WAITING = 2.3, 200.0, 1.3
MOST_OVERLOAD = 4.0
MOVING_DOUBT = 1.4  # on priced repositioning: the kilometres are certain, and the claims are not
SOME_LOSS = 0.01  # the share of claims lost below which none is given up on
FULL_LOSS = 0.15  # the share of claims lost from which all further work means further losses
LOSS_MEMORY = 2.0  # jobs over which that share is taken
LATE_BY = 0.5  # a price for each late delivery is spread over this much time, around the promise

# The rest limits the work done, and matters little to the choices.

REVIEW_EVERY, SURVEY_EVERY = 0.06, 0.1  # jobs between looks at earlier choices, and at demand
FORGOTTEN_DEMAND = 0.01  # claims in a job; for fewer, no repositioning is worth the way
OWN_INTERVAL = 0.05  # with ticks on arrival, jobs until a decision that was put off is taken up
# A queue far longer than the fleet can take on is planned from its head only.
LEAST_CLAIMS, CLAIMS_PER_COURIER = 300, 4

SMALL_FLEET = 40  # every courier of such a fleet is asked about every claim
# Of a larger one: so many idle couriers, others under way, and stops reached soon and later.
NEIGHBOURS = (6, 12, 8, 3)
SOON = 0.6
MOST_PASSED_OVER = 48  # slow couriers, in the search for a faster one further away
FURTHER_TRIES = 12  # couriers asked when the near ones are all wanted by other claims

OFFERS = 8  # kept for each claim in a round of matching
# A round adds one claim to a route. After so many, only the first few claims for each take part.
FULL_ROUNDS, CLAIMS_PER_PLACE = 8, 4
OFFER_SPREAD = 0.5  # jobs by which one may be dearer than the claim's best
MOST_FUTURE_SAVING = 0.1  # jobs that the future can plausibly take off an offer's cost
IMPROVEMENT_PASSES = 3
SWAPS_TIMES_STOPS = 1024  # so that a claim tries every swap with a short route, and few with a long
MOST_REPOSITIONS = 32  # at once; each changes the worth of every source

CLAIMS_AVERAGED = 300  # in the typical job and trip
VAN_LOAD = 32  # claims; those that fit in a courier's room beyond this are no backlog
JOBS_AHEAD = 1.5  # at which a pre-order begins to count as load
WITH_APPROACH = 1.4  # metres travelled for each metre of a trip
AT_DEPOT, DEPOT_MEMORY = 0.15, 30  # a source is at one within this share of its trip; claims
SOURCES = 96  # recent ones, that stand for where demand is
FORECAST_DAYS, FORECAST_SPAN = 7, 2.5  # days drawn from a generated forecast; jobs looked ahead
FORECAST_SLOTS, FORECAST_ZONES = 96, 160  # into which it parts the day and the city
CLAIMS_TO_TRUST_TODAY = 50  # before it counts for half that today is busier than the forecast
IDLE_DOUBT = 3  # the higher, the more must be idle before claims that are not ready are guarded
CLAIMS_TO_TRUST_A_BIN = 5  # of an age, before its own rate of cancelling counts for half
LEAST_DOUBT = 0.01  # cancellations taken to have been seen, of claims that are not ready
LONGEST_GUARD = 1800.0  # seconds; no courier is held longer for a pre-order that might cancel

# An allowance that no offer uses up, yet small enough to add costs to without rounding.
BOUNDLESS = 1e4
