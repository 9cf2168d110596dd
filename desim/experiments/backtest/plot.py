"""Real beside simulated, in pictures."""

import math
from functools import partial

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from ...plots import style
from ..result import Panel
from .findings import Findings

_COLOURS = {"Real": style.INK, "Model": style.BLUE}
_AXES = {
    "hour": "Hour in which the order was placed",
    "weekday": "",
    "distance": "Trip (km)",
    "load": "Orders an hour",
}
_MOST_GROUPS = 24


def plot_distribution(found: Findings, ax: Axes | None = None) -> Axes:
    ax = style.styled(ax, "How long deliveries take", "Minutes from order to door", "% of orders")
    longest = max(np.quantile(sample, 0.995) for sample in found.samples) / 60
    width = max(round(longest / 30), 1) if longest > 15 else longest / 30
    # Whole minutes, as some logs have them, then lie within bars and not on their edges.
    edges, entries = np.arange(-0.5 * (longest > 15), longest + width, width), {}
    for (label, colour), sample in zip(_COLOURS.items(), found.samples, strict=True):
        shares = 100 * np.histogram(sample / 60, edges)[0] / len(sample)
        look = {"fill": True, "alpha": 0.25} if label == "Real" else {"linewidth": 2}
        entries[label] = ax.stairs(shares, edges, color=colour, **look)
    ax.set_xlim(left=0)
    style.legend(ax, entries)
    return ax


def plot_stages(found: Findings, ax: Axes | None = None) -> Axes:
    ax = style.styled(ax, "Each stage", "Median minutes")
    rows, entries = -np.arange(len(found.stages)), {}
    for (label, colour), shift in zip(_COLOURS.items(), (0.18, -0.18), strict=True):
        medians = [(s.real if label == "Real" else s.simulated) / 60 for s in found.stages]
        entries[label] = ax.barh(rows + shift, medians, 0.34, color=colour)
        ax.bar_label(entries[label], fmt="%.1f", padding=3, fontsize=8, color=style.MUTED)
    ax.set_yticks(rows, [stage.label for stage in found.stages])
    ax.grid(False, axis="y")
    ax.margins(x=0.08)
    style.legend(ax, entries)
    return ax


def plot_breakdown(found: Findings, name: str, ax: Axes | None = None) -> Axes:
    groups = found.breakdowns[name].groups
    if name == "restaurant" or len(groups) > _MOST_GROUPS:
        return _plot_scatter(found, name, ax)
    across = _AXES.get(name, name) + ", for each courier" * (name == "load" and found.rostered)
    ax = style.styled(ax, f"By {name}", across, "Mean minutes to the door")
    numeric = groups.index.dtype.kind in "if"
    places = groups.index.to_numpy() if numeric else np.arange(len(groups))
    entries = {
        label: ax.plot(places, groups[column] / 60, "o-", color=colour, markersize=4)[0]
        for (label, colour), column in zip(_COLOURS.items(), ("real", "simulated"), strict=True)
    }
    average = found.scores["real_mean_s"] + found.scores["baseline_bias_s"]
    entries["The average"] = ax.axhline(average / 60, color=style.ORANGE, linestyle="--")
    if not numeric:
        ax.set_xticks(places, [style.plain(label, 14) for label in groups.index])
    elif name == "hour":
        ax.xaxis.get_major_locator().set_params(integer=True)  # type: ignore[call-arg]
    style.legend(ax, entries)
    return ax


def _plot_scatter(found: Findings, name: str, ax: Axes | None) -> Axes:
    groups = found.breakdowns[name].groups
    ax = style.styled(ax, f"By {name}", "Real mean minutes; a dot for each", "Model's mean minutes")
    sizes = 10 + 70 * groups["orders"] / groups["orders"].max()
    ax.scatter(groups["real"] / 60, groups["simulated"] / 60, sizes, style.BLUE, alpha=0.6, lw=0)
    middle = found.scores["real_mean_s"] / 60
    line = ax.axline((middle, middle), slope=1, color=style.FAINT, linewidth=1)
    style.legend(ax, {"A perfect match": line})
    return ax


def panels_of(found: Findings) -> list[Panel]:
    if not found.comparable:
        return []
    panels: list[Panel] = [partial(plot_distribution, found)]
    panels += [partial(plot_stages, found)] * bool(found.stages)
    return panels + [partial(plot_breakdown, found, name) for name in found.breakdowns]


def backtest_figure(found: Findings) -> Figure:
    panels = panels_of(found)
    rows = max(math.ceil(len(panels) / 2), 1)
    figure = style.new_figure((12, 3.6 * rows))
    for at, panel in enumerate(panels, 1):
        panel(figure.add_subplot(rows, 2, at))
    return figure
