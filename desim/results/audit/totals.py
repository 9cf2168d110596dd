"""The stored totals and metrics are those that the tables give."""

import math

import numpy as np

from ...scenario.clocks import on_the_clocks
from ...scenario.schema.money import PAY_RATES
from ..metrics import count_reasons, courier_totals, measure, period_of
from ..money import Terms
from .books import Books, close
from .inputs import vehicle_setting


def check(books: Books) -> None:
    claims, couriers, result = books.claims, books.couriers, books.result
    period = period_of(claims, books.legs, books.settings.warm_up, books.settings.horizon)
    pays = vehicle_setting(books, "pay")
    rates = {
        name: np.array([getattr(pay, name, np.nan) for pay in pays])[couriers["type"]]
        for name in PAY_RATES
    }
    info = result.info
    terms = Terms(pays, lambda times: info.clock + on_the_clocks(times, info.clock_changes))
    try:
        totals = courier_totals(claims, couriers | rates, books.legs, period, terms, books.shifts)
        metrics = measure(
            claims, couriers | totals, books.names["type"].to_numpy(), period, books.settings
        )
    except (ValueError, TypeError, MemoryError):
        books.require_once(False, "metrics", "The tables are too damaged to give metrics.")
        return
    for name, total in totals.items():
        kept, fault = couriers.get(name, np.nan), f"has a wrong total for {name}"
        books.require("couriers", close(kept, total), "metrics", fault, stored=kept, true=total)

    stored = result.metrics | {"end": result.info.end} | result.info.unserved
    metrics |= {"end": period.end} | count_reasons(claims, period)
    # A type that no courier has on this day leaves no trace in the tables.
    split = {name.partition("[type=")[2] for name in metrics}
    for name, value in stored.items():  # An earlier version may have stored fewer.
        true = metrics.get(name)
        if name.partition("[type=")[2] not in split:
            continue
        agree = value == true or (
            value is not None and true is not None and math.isclose(value, true, abs_tol=1e-9)
        )
        books.require_once(agree, "metrics", f"{name} is stored as {value}, but is {true}.")
