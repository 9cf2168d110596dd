"""From the user's prices to the planner's, which are in seconds of a customer's waiting."""

import math
from typing import Any, NamedTuple

from desim.errors import InputError
from desim.prices import Prices
from desim.units import HOUR

from .tuning import (
    FULL_LOSS,
    LATE_BY,
    MOST_WORTH,
    MOVING_DOUBT,
    USUAL_WORTH,
    WORTH_SPENT_ON_WAITING,
    Tuning,
)
from .workload import Gauges


class Stakes(NamedTuple):
    """What is forgone with a claim. No claim is served at a higher real cost."""

    lost: float = math.inf
    lost_metre: float = 0.0  # of its trip
    # Whether these costs are real. If not, they only guide the choice among couriers.
    waiting: bool = False
    lateness: bool = False
    travel: bool = False


def checked_prices(options: dict[str, Any]) -> dict[str, float]:
    given = {name: price for name, price in options.items() if price is not None}
    for name, price in given.items():
        if isinstance(price, str | bool) or not 0 <= price < math.inf:
            raise InputError(f"{name} must be a price of 0 or more, not {price!r}.")
    return {name: float(price) for name, price in given.items()}


def can_be_weighed(prices: Prices) -> bool:
    """Kilometres and overtime mean nothing until they are set against customers."""
    return prices.counts_losses or bool(prices.waiting_minute)


def with_eagerness(tuning: Tuning, for_offers: float, for_time: float) -> Tuning:
    """Factors on the allowance and on the price of scarce time. Above 1: more claims, later."""
    return tuning._replace(
        allowance=tuning.allowance * for_offers,
        few_claims_allowance=tuning.few_claims_allowance * for_offers,
        scarce_price=tuning.scarce_price * for_time,
    )


def losing_of(gauges: Gauges, share: float) -> float:
    """From 0, when no claim has cancelled of late, to 1 when that share of them has."""
    return min(gauges.losses / (share * gauges.rate + 1e-12), 1.0)


def priced(tuning: Tuning, prices: Prices, gauges: Gauges) -> tuple[Tuning, Stakes]:
    job, trip, speed = gauges.job, gauges.trip, gauges.speed
    lost_metre = (prices.lost_km or 0.0) / 1000
    lost = (prices.lost_claim or 0.0) + lost_metre * trip
    second = lost / (USUAL_WORTH * job)
    changes: dict[str, float] = {}
    if prices.waiting_minute is not None:
        second = max(prices.waiting_minute / 60, lost / (MOST_WORTH * job), 1e-12)
        changes["long_wait"] = math.inf
    if prices.km is not None:
        travel = prices.km / 1000 * speed / second
        moving = MOVING_DOUBT * (tuning.moving_price + travel)
        changes |= {"travel_price": travel, "moving_price": moving}
    if prices.overtime_hour is not None:
        changes |= {
            "overtime_price": prices.overtime_hour / HOUR / second,
            "overtime_share": 0.0,
            "overtime_guard": 0.0,
        }
    lateness = prices.late_minute is not None or prices.late_delivery is not None
    if lateness:
        late = (prices.late_minute or 0.0) / 60 + (prices.late_delivery or 0.0) / (LATE_BY * job)
        changes |= {"lateness_price": late / second, "long_wait": math.inf, "long_wait_guard": 0.0}
    if prices.late_delivery:
        changes["promise_margin"] = LATE_BY / 2
    tuning = tuning._replace(**changes)
    if prices.lost_claim is None and prices.lost_km is None:
        return tuning, Stakes()
    # When couriers are scarce, their time is worth what is left of the claims that it would serve.
    left = (lost - (prices.km or 0.0) / 1000 * trip) / (second * job) - WORTH_SPENT_ON_WAITING
    if prices.waiting_minute is not None:
        worth = max(left / (USUAL_WORTH - WORTH_SPENT_ON_WAITING), 0.01)
        # But time saved wins further claims only as far as any are being lost. And while
        # many are, guarding one claim just loses another.
        losing = losing_of(gauges, FULL_LOSS)
        eager, guarded = (min(worth, 1 + (worth - 1) * share) for share in (losing, 1 - losing))
        # The roots did better than the full factors, on three unlike operations.
        tuning = with_eagerness(tuning, eager, math.sqrt(eager))
        tuning = tuning._replace(
            loss=tuning.loss * math.sqrt(guarded),
            old_claim_doubt=tuning.old_claim_doubt / max(worth, 1.0),
            longest_favour=0.0,
        )
    real = (
        prices.waiting_minute is not None,
        prices.late_delivery is None and lateness,
        prices.km is not None,
    )
    return tuning, Stakes((prices.lost_claim or 0.0) / second, lost_metre / second, *real)
