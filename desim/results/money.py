"""What couriers earn beyond their rates, and the operation's revenue, costs and margin."""

from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

import numpy as np

from ..model import CANCELLED, WAITING, Columns
from ..scenario.money import Money, Pay
from ..scenario.windows import is_scheduled
from ..units import HOUR


class Terms(NamedTuple):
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
    late = np.maximum(claims["delivered"] - claims["promised"], 0)[done]
    revenue = money.revenue * done.sum() + money.revenue_per_km * claims["trip"][done].sum() / 1000
    costs = (
        money.lost_claim * unserved.sum()
        + money.late_delivery * np.count_nonzero(late)
        + money.late_minute * late.sum() / 60
        + money.waiting_minute
        * (claims["delivered"] - claims["created"])[done & ~is_scheduled(claims)].sum()
        / 60
        + money.km * couriers["distance"].sum() / 1000
    )
    return {
        "revenue": float(revenue),
        "other_costs": float(costs),
        "margin": float(revenue - costs - np.nansum(couriers["pay"])),
    }
