"""What couriers earn beyond their rates, and the operation's revenue, costs and margin."""

from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

import numpy as np

from ..model import CANCELLED, WAITING, Columns
from ..prices import Prices
from ..scenario.schema.money import Money, Pay
from ..scenario.windows import is_scheduled
from ..units import HOUR


class Terms(NamedTuple):
    """What it takes to work out bonuses and overtime pay."""

    pay: Sequence[Pay | None] = ()  # by courier type
    clock_at: Callable[[Any], Any] = np.asarray  # from the run's seconds to the clocks'


def extra_pay(
    terms: Terms,
    claims: Columns,
    couriers: Columns,
    counted: np.ndarray,
    duty: Columns,
    overtime: np.ndarray,
) -> np.ndarray:
    """Bonuses for the `counted` deliveries and for hours on duty, and overtime."""
    extra = np.zeros(len(couriers["start"]))
    for index, pay in enumerate(terms.pay):
        if pay is None or not (pay.bonus or pay.overtime_hour):
            continue
        bonuses = pay.bonus_at(terms.clock_at(claims["created"][counted])) + np.zeros(counted.sum())
        earned = np.bincount(claims["courier"][counted], bonuses, len(extra)).astype(float)
        begun, ended = (terms.clock_at(duty["from"] + more) for more in (0.0, duty["seconds"]))
        hourly = pay.bonus_until(ended) - pay.bonus_until(begun) + np.zeros(len(begun))
        earned += np.bincount(duty["courier"], hourly, len(extra))
        earned += pay.overtime_hour * overtime / HOUR
        extra += earned * (couriers["type"] == index)
    return extra


def margin(
    money: Money, claims: Columns, couriers: Columns, start: float, by_horizon: bool
) -> dict[str, Any]:
    """Like pay, it counts what happens from `start` on, whenever the claim was created."""
    done, status = claims["delivered"] >= start, claims["status"]
    unserved = (status == CANCELLED) & (claims["cancelled"] >= start)
    if not by_horizon:
        unserved |= (status == WAITING) & (claims["created"] >= start)
    sold = {"revenue": done.sum(), "revenue_per_km": claims["trip"][done].sum() / 1000}
    revenue, costs = (_total(money, a) for a in (sold, _outcomes(claims, couriers, done, unserved)))
    return {
        "revenue": revenue,
        "other_costs": costs,
        "margin": float(revenue - costs - np.nansum(couriers["pay"])),
    }


def priced_cost(prices: Prices, claims: Columns, couriers: Columns) -> float:
    """Of the measured claims. As in the completion rate, any that is not delivered is lost."""
    done = ~np.isnan(claims["delivered"])
    amounts = _outcomes(claims, couriers, done, ~done)
    amounts["lost_km"] = claims["trip"][~done].sum() / 1000
    return _total(prices, amounts | {"overtime_hour": couriers["overtime"].sum() / HOUR})


def _outcomes(
    claims: Columns, couriers: Columns, done: np.ndarray, lost: np.ndarray
) -> dict[str, Any]:
    """By the names of their prices."""
    late = np.maximum(claims["delivered"] - claims["promised"], 0)[done]
    waits = (claims["delivered"] - claims["created"])[done & ~is_scheduled(claims)]
    return {
        "lost_claim": lost.sum(),
        "late_delivery": np.count_nonzero(late),
        "late_minute": late.sum() / 60,
        "waiting_minute": waits.sum() / 60,
        "km": couriers["distance"].sum() / 1000,
    }


def _total(prices: Money | Prices, amounts: dict[str, Any]) -> float:
    return float(sum((getattr(prices, name) or 0.0) * amount for name, amount in amounts.items()))
