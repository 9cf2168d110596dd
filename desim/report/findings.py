"""What a comparison found, as the page's tables."""

import math
from typing import Any

from matplotlib.axes import Axes

from ..experiments.compare.plot import plot_differences, plot_trade_off
from ..experiments.compare.result import Comparison
from ..experiments.compare.wording import gaps_in, judged
from ..experiments.wording import list_failures
from ..plots.estimates import axis_label, scale_of
from ..statistics.intervals import Estimate
from ..statistics.measures import CR, CTD, HEADLINE

_ALSO_SHOWN = ("late_share", "distance_per_delivery_m", "cost_per_delivery")


def findings_of(found: Comparison) -> dict[str, Any]:
    known = [
        name
        for name in _ALSO_SHOWN
        if name in found.metrics
        and any(found.mean(label, name).seeds for label in found.dispatchers)
    ]
    shown = list(dict.fromkeys([*found.shown, *known]))
    means = [["Dispatcher", *map(axis_label, shown)]]
    for label in found.dispatchers:
        means.append([label, *(_cell(found.mean(label, name), name) for name in shown)])
    best = (_cell(found.ceiling[name], name) if name in HEADLINE else "" for name in shown)
    means.append(["Ceiling: a courier at every source", *best])
    failures = [f"{each.dispatcher}, seed {each.seed}: {each.error}" for each in found.failed]
    return {
        "found": found,
        "means": means,
        "compared": [axis_label(name, difference=True) for name in found.shown],
        "differences": [
            (pair, [_difference(found, *pair, name) for name in found.shown])
            for pair in found.pairs
        ],
        "remarks": [*filter(None, [list_failures(failures)]), *found.notes, *gaps_in(found)],
    }


def _difference(found: Comparison, later: str, earlier: str, metric: str) -> tuple[str, str]:
    """The figure, and the shortest form of its verdict."""
    verdict = judged(found, later, earlier, metric).removeprefix("higher: ").removeprefix("lower: ")
    return _cell(found.difference(later, earlier, metric), metric, "+"), verdict.partition(":")[0]


def _cell(found: Estimate, metric: str, sign: str = "") -> str:
    """In the unit of the plots, with two decimals or enough to show the interval."""
    mean, reach = found.mean * scale_of(metric), (found.high - found.mean) * scale_of(metric)
    if math.isnan(mean):
        return "-"
    digits = 3 if 0 < reach < 0.01 else 2
    shown = f"{mean:{sign},.{digits}f}".replace("-", "−")
    return shown if math.isnan(reach) else f"{shown} ± {reach:,.{digits}f}"


def _plot_differences(found: Comparison, ax: Axes) -> Axes:
    """Both metrics, one above the other, in the place of `ax`."""
    figure = ax.figure
    ax.remove()
    upper, lower = figure.subplots(2)
    plot_differences(found, CTD, lower).set_title("", loc="left")
    return plot_differences(found, CR, upper)


COMPARISON_PLOTS = (plot_trade_off, _plot_differences)
