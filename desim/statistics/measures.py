"""Metrics as experiments name, read and show them."""

import math
from collections.abc import Iterable, Sequence
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np
from pydantic_core import to_json

from ..errors import InputError, suggestion
from ..results.metrics import Metrics
from ..units import parse_quantity
from .intervals import Estimate, estimate

if TYPE_CHECKING:
    import pandas as pd

CR, CTD, P95 = "completion_rate", "click_to_delivery_s", "click_to_delivery_p95_s"
HEADLINE = (CR, CTD)
PRICED_COST = "priced_cost"  # the objective wherever the scenario has prices
IN_WINDOW = "in_window_share"  # what CTD is to claims that are wanted at once
# Shown beside those wherever they are not 0: a short CTD may come from sending customers away.
BESIDE = (IN_WINDOW, "lost_share", "rejected", PRICED_COST, "margin")
# What better CR and CTD may be bought with.
PRICE = (
    *(P95, "late_share", "lateness_s", "overtime_s", "distance_per_delivery_m"),
    *("cost_per_delivery", IN_WINDOW),
)
# More couriers improve these, and a share of claims delivered in time.
SERVICE = (
    *(CR, "delivered", CTD, "click_to_delivery_p50_s", "click_to_delivery_p90_s", P95),
    *("late_share", "lateness_s", "time_to_assignment_s", "arrival_distance_m", "cancelled"),
    *("wait_for_courier_s", "ready_to_pickup_s", "total_waiting_s", "lost", "lost_share"),
    *(IN_WINDOW, "rejected"),
)
SPENDING = (
    *("overtime_s", "distance_per_delivery_m", "distance_m", "cost_per_delivery", "cost"),
    *("courier_hours", "other_costs", "priced_cost"),
)
_SHORT_NAMES = {"cr": CR, "ctd": CTD, **{f"p{p}": f"{CTD[:-2]}_p{p}_s" for p in (50, 90, 95)}}
_WITHIN = "delivered_within_"
_LABELS = {
    CR: "CR",
    CTD: "CTD",
    **{f"{CTD[:-2]}_p{p}_s": f"{p}th percentile" for p in (50, 90, 95)},
    "late_share": "Late share",
    "lateness_s": "Lateness",
    "overtime_s": "Overtime",
    "distance_per_delivery_m": "Distance per delivery",
    "cost_per_delivery": "Cost per delivery",
    "cost": "Cost",
    "courier_hours": "Courier hours",
    "lost_share": "Lost demand",
    IN_WINDOW: "In-window share",
    "rejected": "Rejected",
    "priced_cost": "Cost at your prices",
    "margin": "Margin",
    "revenue": "Revenue",
}


class Unit(NamedTuple):
    """How a metric is shown, in text and in plots alike."""

    scale: float
    name: str
    of_difference: str


_UNITS = {
    "%": Unit(100, "%", "pt"),
    "s": Unit(1 / 60, "min", "min"),
    "m": Unit(1e-3, "km", "km"),
    "": Unit(1, "", ""),
}


def metric_named(name: str, known: Sequence[str]) -> str:
    """Takes short names such as CR, and names without their unit."""
    base, bracket, part = name.partition("[")
    for candidate in (base, _SHORT_NAMES.get(base.lower(), base), f"{base}_s", f"{base}_m"):
        if candidate + bracket + part in known:
            return candidate + bracket + part
    raise InputError(f"there is no metric '{name}' here. {suggestion(name, known)}")


def shown_metrics(extra: Iterable[str], runs: Sequence[Metrics]) -> list[str]:
    """CR and CTD always come first: either can be bought at the other's expense."""
    asked = [metric_named(name, names_in(runs)) for name in extra]
    return list(dict.fromkeys([*headline_of(runs), *asked]))


def headline_of(runs: Sequence[Metrics]) -> list[str]:
    beside = [name for name in BESIDE if any(run.get(name) for run in runs)]
    if any(run.get("revenue") for run in runs):  # The margin then says more: it counts all pay.
        beside = [name for name in beside if name != PRICED_COST]
    return [*HEADLINE, *beside]


def with_price(shown: Sequence[str], runs: Iterable[Metrics]) -> list[str]:
    """These metrics, and those of the price that some run has."""
    defined = {name for run in runs for name in PRICE if run.get(name) is not None}
    return list(dict.fromkeys([*shown, *(name for name in PRICE if name in defined)]))


def better_way(metric: str) -> int:
    """1 if more is better, -1 if less is, and 0 if that is for the user to say."""
    base = metric.partition("[")[0]
    if base in (CR, "delivered", IN_WINDOW, "revenue", "margin") or is_within(base):
        return 1
    return -1 if base in SERVICE or base in SPENDING else 0


def is_service(metric: str) -> bool:
    return metric.partition("[")[0] in SERVICE or is_within(metric)


def is_within(metric: str) -> bool:
    return metric.startswith(_WITHIN) and metric.removeprefix(_WITHIN).endswith(tuple("0123456789"))


def within_key(seconds: float) -> str:
    """The name of the share of all claims that are delivered within this time."""
    return f"{_WITHIN}{seconds!r}"


def unit_of(metric: str) -> str:
    base = metric.partition("[")[0]
    if base.endswith(("_rate", "_share", "utilisation")) or is_within(base):
        return "%"
    return base[-1] if base.endswith(("_s", "_m")) else ""


def shown_unit(metric: str) -> Unit:
    return _UNITS[unit_of(metric)]


def read_amount(given: str | float, metric: str) -> float:
    """A number in the metric's own unit, a percentage, or a quantity such as "45min"."""
    text, unit = str(given).strip(), unit_of(metric)
    percent = unit in ("%", "") and text.endswith("%")
    try:
        amount = float(text.removesuffix("%")) / 100 if percent else float(text)
    except ValueError:
        if unit in ("s", "m"):
            return parse_quantity(text, "duration" if unit == "s" else "length")
        amount = math.nan
    if not math.isfinite(amount):
        raise InputError(f"{label_of(metric)}: '{text}' is not a number.")
    if unit == "%" and amount > 1:
        raise InputError(f"{label_of(metric)}: {text} is over 100%. Write 0.95 or 95%.")
    return amount


def label_of(metric: str) -> str:
    if is_within(metric):
        return f"Within {float(metric.removeprefix(_WITHIN)) / 60:g} min"
    base, bracket, part = metric.partition("[")
    return _LABELS.get(base, base) + bracket + part


def noun_of(metric: str) -> str:
    """Its label within a sentence."""
    label = label_of(metric)
    if metric in HEADLINE or label == metric:
        return label
    if metric == "rejected":
        return "the number rejected"
    words = label[0].lower() + label[1:]
    return f"the {words}" if words.endswith(("percentile", "share")) else words


def names_in(runs: Iterable[Metrics]) -> list[str]:
    return list(dict.fromkeys(name for metrics in runs for name in metrics))


def column(runs: Sequence[Metrics], metric: str) -> np.ndarray:
    """NaN where the run failed or the metric is undefined."""
    return np.array([metrics.get(metric) for metrics in runs], float)


def mean_of(runs: Sequence[Metrics], metric: str) -> float:
    """Over the runs in which it is defined; NaN if there are none."""
    return estimate(column(runs, metric), 0.5).mean


def frame(rows: list[Any], *columns: str) -> "pd.DataFrame":
    import pandas as pd

    return pd.DataFrame(rows, columns=list(columns))


def json_text(findings: Any) -> str:
    return to_json(findings, indent=2, inf_nan_mode="null").decode()


def show(value: float, metric: str, difference: bool = False) -> str:
    return show_estimate(Estimate(value, math.nan, math.nan, 1), metric, difference)


def show_estimate(found: Estimate, metric: str, difference: bool = False) -> str:
    """With two decimals, or with more if the interval or the value is too small for them."""
    if math.isnan(found.mean):
        return "-"
    unit = shown_unit(metric)
    mean, reach = found.mean * unit.scale, (found.high - found.mean) * unit.scale
    smallest = reach if reach > 1e-9 else abs(mean) if abs(mean) > 1e-9 else 1.0
    digits = max(2, -math.floor(math.log10(smallest)))
    digits = 0 if max(abs(mean), smallest) > 200 and smallest >= 10 else digits
    text = f"{mean:{'+' if difference else ''},.{digits}f}"
    text += "" if math.isnan(reach) else f" ± {reach:,.{digits}f}"
    name = unit.of_difference if difference else unit.name
    return text + (name if name in ("", "%") else f" {name}")
