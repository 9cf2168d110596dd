"""Metrics as experiments name, read and show them."""

import math
from collections.abc import Iterable, Sequence
from typing import TYPE_CHECKING, Any

import numpy as np
from pydantic_core import to_json

from ..errors import InputError, suggestion
from ..results.metrics import Metrics
from ..units import parse_quantity
from .intervals import Estimate

if TYPE_CHECKING:
    import pandas as pd

CR, CTD = "completion_rate", "click_to_delivery_s"
HEADLINE = (CR, CTD)
_SHORT_NAMES = {"cr": CR, "ctd": CTD, **{f"p{p}": f"{CTD[:-2]}_p{p}_s" for p in (50, 90, 95)}}
_WITHIN = "delivered_within_"
_LABELS = {CR: "CR", CTD: "CTD"}


def metric_named(name: str, known: Sequence[str]) -> str:
    """Takes short names such as CR, and names without their unit."""
    for candidate in (name, _SHORT_NAMES.get(name.lower(), name), f"{name}_s", f"{name}_m"):
        if candidate in known:
            return candidate
    raise InputError(f"there is no metric '{name}' here. {suggestion(name, known)}")


def shown_metrics(extra: Iterable[str], known: Sequence[str]) -> list[str]:
    """CR and CTD always come first: either can be bought at the other's expense."""
    extra = [extra] if isinstance(extra, str) else extra
    return list(dict.fromkeys([*HEADLINE, *(metric_named(name, known) for name in extra)]))


def unit_of(metric: str) -> str:
    base = metric.partition("[")[0]
    if base.endswith(("_rate", "_share", "utilisation")) or base.startswith(_WITHIN):
        return "%"
    return base[-1] if base.endswith(("_s", "_m")) else ""


def read_amount(given: str | float, metric: str) -> float:
    """A number in the metric's own unit, a percentage, or a quantity such as "45min"."""
    text, unit = str(given).strip(), unit_of(metric)
    percent = unit == "%" and text.endswith("%")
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


def within_key(seconds: float) -> str:
    """The name of the share of all claims that are delivered within this time."""
    return f"{_WITHIN}{seconds!r}"


def label_of(metric: str) -> str:
    if metric.startswith(_WITHIN):
        return f"Within {float(metric.removeprefix(_WITHIN)) / 60:g} min"
    return _LABELS.get(metric, metric)


def names_in(runs: Iterable[Metrics]) -> list[str]:
    return list(dict.fromkeys(name for metrics in runs for name in metrics))


def column(runs: Sequence[Metrics], metric: str) -> np.ndarray:
    """NaN where the run failed or the metric is undefined."""
    return np.array([metrics.get(metric) for metrics in runs], float)


def frame(rows: list[Any], *columns: str) -> "pd.DataFrame":
    import pandas as pd

    return pd.DataFrame(rows, columns=list(columns))


def json_text(findings: Any) -> str:
    return to_json(findings, indent=2, inf_nan_mode="null").decode()


def show(value: float, metric: str, difference: bool = False) -> str:
    if math.isnan(value):
        return "-"
    sign, unit = "+" if difference else "", unit_of(metric)
    if unit == "%":
        return f"{100 * value:{sign}.2f}{' pt' if difference else '%'}"
    digits = 0 if abs(value) >= 100 else 1 if abs(value) >= 10 else 2
    return f"{value:{sign},.{digits}f} {unit}".rstrip()


def show_estimate(found: Estimate, metric: str, difference: bool = False) -> str:
    text = show(found.mean, metric, difference)
    if math.isnan(found.low):
        return text
    return f"{text} ± {show(found.high - found.mean, metric).split()[0].rstrip('%')}"
