"""Metrics and their intervals on an axis."""

from collections.abc import Mapping
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.lines import Line2D

from ..statistics.intervals import Estimate
from ..statistics.measures import CR, CTD, label_of, unit_of
from .style import limit_to_shares

_TITLES = {CR: "Completion rate", CTD: "Click-to-delivery"}
# What is drawn: the factor on the metric, its unit, and the unit of a difference.
_SCALES = {"%": (100, "%", "points"), "s": (1 / 60, "min", "min"), "m": (1e-3, "km", "km")}
_MOST_MARKERS = 40


def scale_of(metric: str) -> float:
    return _SCALES.get(unit_of(metric), (1,))[0]


def axis_label(metric: str, difference: bool = False) -> str:
    unit = unit_of(metric)
    words = label_of(metric).removesuffix(f"_{unit}").replace("_", " ")
    name = _TITLES.get(metric, words.capitalize())
    return f"{name} ({_SCALES[unit][2 if difference else 1]})" if unit else name


def limit_axis(ax: Axes, metric: str) -> None:
    """Of a share, show no more than 0 to 100%. Call it when all is drawn."""
    if unit_of(metric) == "%":
        limit_to_shares(ax)


def draw_curve(ax: Axes, curve: Mapping[Any, Estimate], metric: str, colour: Any) -> Line2D:
    """Means as a line, and their intervals as a band."""
    x = sorted(curve)
    mean, low, high = np.array([curve[at][:3] for at in x]).T * scale_of(metric)
    ax.fill_between(x, low, high, color=colour, alpha=0.18, linewidth=0)
    ax.ticklabel_format(axis="y", useOffset=False)
    marker = "o" if len(x) <= _MOST_MARKERS else ""
    return ax.plot(x, mean, color=colour, marker=marker, markersize=4, linewidth=1.6)[0]
