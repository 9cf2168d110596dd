"""Plots of a comparison."""

import math
from itertools import cycle
from typing import Any

from matplotlib.axes import Axes
from matplotlib.figure import Figure

from ...plots.estimates import axis_label, limit_axis, scale_of
from ...plots.style import (
    FAINT,
    GREEN,
    INK,
    MUTED,
    PALETTE,
    RED,
    legend,
    new_figure,
    plain,
    say_empty,
    styled,
)
from ...statistics.intervals import Estimate
from ...statistics.measures import CR, CTD
from ..phrases import sample_of
from .findings import Findings
from .wording import pairs_shown

_MOST_DOTS = 200


def plot_trade_off(comparison: Findings, ax: Axes | None = None) -> Axes:
    """CR against CTD: each seed, each dispatcher's mean with its intervals, and the ceiling."""
    ax = styled(ax, "Up and to the left is better", axis_label(CTD), axis_label(CR))
    entries: dict[str, Any] = {}
    for label, colour, marker in zip(comparison.dispatchers, cycle(PALETTE), cycle("osD^v")):
        x, y = (comparison.mean(label, metric) for metric in (CTD, CR))
        if math.isnan(x.mean):
            continue
        days = [comparison.series(label, m)[:_MOST_DOTS] * scale_of(m) for m in (CTD, CR)]
        ax.scatter(days[0], days[1], s=10, color=colour, alpha=0.25, linewidths=0, clip_on=False)
        bars: Any = {"xerr": _reach(x, CTD), "yerr": _reach(y, CR), "capsize": 3}
        at = x.mean * scale_of(CTD), y.mean * scale_of(CR)
        entries[label] = ax.errorbar(*at, **bars, fmt=marker, color=colour, mec="white", ms=7)[0]
    if not entries:
        return say_empty(ax, "Nothing was delivered")
    ceiling = comparison.ceiling[CR].mean * scale_of(CR)
    entries["CR ceiling"] = ax.axhline(ceiling, color=MUTED, linestyle="--", linewidth=1)
    ax.margins(0.08)
    limit_axis(ax, CR)
    ax.ticklabel_format(useOffset=False)
    legend(ax, entries, columns=2 if max(map(len, entries)) > 16 else 4)
    return ax


def plot_differences(comparison: Findings, metric: str = CR, ax: Axes | None = None) -> Axes:
    """Paired differences with their intervals. A hollow grey one is not established."""
    ax = styled(ax, "Difference on the same days", axis_label(metric, difference=True))
    pairs = pairs_shown(comparison)
    if not pairs:
        return say_empty(ax, "There is one dispatcher only")
    for row, pair in enumerate(pairs):
        change = comparison.change(*pair, metric)
        found, sure = change.estimate, change.verdict in ("higher", "lower")
        colour = {1: GREEN, -1: RED, 0: INK}[change.gain] if sure else FAINT
        look: Any = {"fmt": "o", "color": colour, "mfc": colour if sure else "white", "capsize": 3}
        ax.errorbar(found.mean * scale_of(metric), row, xerr=_reach(found, metric), **look)
    ax.axvline(0, color=INK, linewidth=0.8)
    ax.set_yticks(range(len(pairs)), [f"{plain(a, 24)} − {plain(b, 24)}" for a, b in pairs])
    ax.set_ylim(len(pairs) - 0.5, -0.5)
    ax.margins(x=0.1)
    return ax


def plot_both_differences(comparison: Findings, ax: Axes) -> Axes:
    """CR above CTD, in the place of `ax`."""
    figure = ax.figure
    assert isinstance(figure, Figure)
    figure.set_figheight(max(figure.get_figheight(), 1.4 + 0.45 * len(pairs_shown(comparison))))
    ax.remove()
    upper, lower = figure.subplots(2)
    plot_differences(comparison, CTD, lower).set_title("", loc="left")
    return plot_differences(comparison, CR, upper)


def comparison_figure(comparison: Findings) -> Figure:
    pairs = len(pairs_shown(comparison))
    below = 0.9 + 0.28 * pairs if pairs else 0
    figure = new_figure((9.0, 4.6 + below))
    figure.suptitle(plain(_caption(comparison), 110), x=0.01, ha="left", fontsize=9, color=MUTED)
    if not pairs:
        plot_trade_off(comparison, figure.subplots())
        return figure
    grid = figure.add_gridspec(2, height_ratios=[4.6, below])
    top, bottom = figure.add_subfigure(grid[0]), figure.add_subfigure(grid[1])
    plot_trade_off(comparison, top.subplots())
    left, right = bottom.subplots(1, 2, sharey=True)
    plot_differences(comparison, CTD, right).set_title("", loc="left")
    plot_differences(comparison, CR, left)
    return figure


def _caption(comparison: Findings) -> str:
    sample = sample_of(len(comparison.seeds), comparison.days, comparison.confidence)
    return f"{comparison.scenario}: {sample}"


def _reach(found: Estimate, metric: str) -> float | None:
    return None if math.isnan(found.high) else (found.high - found.mean) * scale_of(metric)
