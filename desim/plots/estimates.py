"""Metrics and their intervals on an axis."""

import re
from collections.abc import Mapping
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.lines import Line2D

from ..statistics.intervals import Estimate
from ..statistics.measures import CR, CTD, label_of, shown_unit, unit_of
from .style import limit_to_shares, plain

_TITLES = {CR: "Completion rate", CTD: "Click-to-delivery"}
_MOST_MARKERS = 40
_MOST_TICKS = 12
_QUANTITY = re.compile(r"(-?\d+(?:\.\d+)?(?:e[-+]?\d+)?)\s*([a-z/]*)")


def scale_of(metric: str) -> float:
    return shown_unit(metric).scale


def axis_label(metric: str, difference: bool = False) -> str:
    unit = shown_unit(metric)
    words = label_of(metric).removesuffix(f"_{unit_of(metric)}").replace("_", " ")
    name = _TITLES.get(metric, words[:1].upper() + words[1:])
    return f"{name} ({unit.of_difference if difference else unit.name})" if unit.name else name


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


def places_of(values: list[str]) -> tuple[dict[str, float], str | None]:
    """Where the values lie on the axis, and their unit; None if they are only in a row."""
    matches = [match for value in values if (match := _QUANTITY.fullmatch(value))]
    if len(matches) == len(values) and len({match[2] for match in matches}) == 1:
        return {match[0]: float(match[1]) for match in matches}, matches[0][2]
    return {value: float(index) for index, value in enumerate(values)}, None


def tick_places(ax: Axes, places: Mapping[str, float]) -> None:
    ticks = list(places)[:: -(-len(places) // _MOST_TICKS)]
    labels = [plain(tick, 20) for tick in ticks]
    ax.set_xticks([places[tick] for tick in ticks], labels, rotation=20, ha="right")
