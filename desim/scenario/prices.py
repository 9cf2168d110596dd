"""The prices that a scenario's money and pay come to."""

from collections.abc import Iterable

import numpy as np

from ..prices import Prices
from .schema import Settings
from .schema.money import Pay


def prices_of(settings: Settings) -> Prices:
    """Pay counts where it changes with the work: not under a guarantee. Types count by share."""
    money, fleet = settings.money, settings.couriers
    if money is None:
        return Prices()
    pays = [kind.pay or fleet.pay for kind in fleet.types.values()] or [fleet.pay]
    shares = [kind.share for kind in fleet.types.values()] or None

    def paid(rate: str) -> float | None:
        rates = [_marginal(pay, rate) for pay in pays]
        return float(np.average(rates, weights=shares)) or None

    lost = _total([money.lost_claim, money.revenue])
    if lost is not None:
        lost = max(lost - (paid("per_claim") or 0.0), 0.0) if money.revenue else lost
    return Prices(
        lost,
        money.revenue_per_km,
        money.waiting_minute,
        money.late_minute,
        money.late_delivery,
        _total([money.km, paid("per_km")]),
        paid("overtime_hour"),
    )


def _marginal(pay: Pay | None, rate: str) -> float:
    return (
        0.0
        if pay is None or (pay.hourly_guarantee and rate != "overtime_hour")
        else getattr(pay, rate)
    )


def _total(parts: Iterable[float | None]) -> float | None:
    stated = [part for part in parts if part is not None]
    return sum(stated) if stated else None
