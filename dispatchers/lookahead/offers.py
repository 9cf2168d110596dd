"""What it would cost to give the claim in hand to one courier."""

import math
from typing import NamedTuple

from desim.compiled import inline, inner
from desim.model import DROPOFF, WHEN_EMPTY, Record, as_int
from desim.routing.insertion import cheapest_insertion
from desim.routing.plan import Plan, has_room

from .patience import chance_lost
from .tuning import MOST_FUTURE_SAVING
from .valuation import Valuation, costs_for, future_cost


class Offer(NamedTuple):
    cost: float  # infinite if there is none below the bound
    pickup_at: int
    dropoff_at: int
    slack: float  # seconds to spare before the claim's own deadlines


@inner
def offer(plan: Plan, valuation: Valuation, courier: Record, bound: float, first: int) -> Offer:
    """The cheapest insertion from position `first` on, with its cost to the future."""
    bound += MOST_FUTURE_SAVING * valuation.job
    best = cheapest_insertion(plan, courier, costs_for(valuation, courier), bound, first)
    if best.pickup_at < 0:
        return Offer(math.inf, -1, -1, 0.0)
    future = future_cost(valuation, courier, best.after, courier.claims + 1)
    future -= future_cost(valuation, courier, best.before, as_int(courier.claims))
    slack = min(plan.spare[0].latest - best.picked_up, plan.spare[1].latest - best.delivered)
    return Offer(best.cost + future, best.pickup_at, best.dropoff_at, slack)


@inner
def offer_or_promise(plan: Plan, valuation: Valuation, courier: Record, bound: float) -> Offer:
    """A courier without room offers a place for later, which risks losing the claim by then."""
    if has_room(courier):
        return offer(plan, valuation, courier, bound, as_int(courier.locked))
    now, tuning, (interval, spreads, _) = valuation.now, valuation.tuning, valuation.operation
    first, time = _when_room(plan, courier, now)
    # One who may not turn will be on their way to the depot before a tick can stop them.
    if time + interval >= courier.end or (courier.returns == WHEN_EMPTY and not plan.rules.divert):
        return Offer(math.inf, -1, -1, 0.0)
    loss = tuning.loss * valuation.job * (1 - valuation.selectivity)
    lost = chance_lost(
        plan, valuation.estimates, as_int(plan.spare[0].claim), time + interval - now
    )
    told_late = (now - time) % interval if interval else 0.0
    doubt = tuning.promise_doubt * (1 - valuation.selectivity) * (time - now)
    risk = loss * lost + told_late + doubt
    cost, pickup_at, dropoff_at, slack = offer(plan, valuation, courier, bound - risk, first)
    slack -= told_late + spreads.refusal * valuation.next_look
    margin = tuning.deadline_margin * valuation.job + spreads.travel * (time - now)
    risk += loss * (1 - lost) * math.exp(-max(slack, 0.0) / margin)
    return Offer(cost + risk if slack >= 0 else math.inf, pickup_at, dropoff_at, slack)


@inline
def _when_room(plan: Plan, courier: Record, now: float) -> tuple[int, float]:
    """The first position, and the time, at which a courier without room could be given a claim."""
    route = plan.routes[courier.number]
    if courier.start > now and courier.claims == 0:
        return 0, courier.start
    if courier.start > now or courier.claims > courier.max_claims or courier.stops == 0:
        return -1, math.inf
    position = 0 if plan.rules.insert else courier.stops - 1
    while route[position].kind != DROPOFF:
        position += 1
    return position + 1, route[position].done
