"""Plots of a comparison of dispatchers."""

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
from ..wording import counted, level_of
from .findings import Findings

_MOST_PAIRS = 15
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
    pairs = _pairs_shown(comparison)
    if not pairs:
        return say_empty(ax, "There is one dispatcher only")
    colours = {CR: {"higher": GREEN, "lower": RED}, CTD: {"higher": RED, "lower": GREEN}}
    for row, pair in enumerate(pairs):
        found, verdict = comparison.difference(*pair, metric), comparison.verdict(*pair, metric)
        sure = verdict in ("higher", "lower")
        colour = colours.get(metric, {}).get(verdict, INK if sure else FAINT)
        look: Any = {"fmt": "o", "color": colour, "mfc": colour if sure else "white", "capsize": 3}
        ax.errorbar(found.mean * scale_of(metric), row, xerr=_reach(found, metric), **look)
    ax.axvline(0, color=INK, linewidth=0.8)
    ax.set_yticks(range(len(pairs)), [f"{plain(a, 24)} − {plain(b, 24)}" for a, b in pairs])
    ax.set_ylim(len(pairs) - 0.5, -0.5)
    ax.margins(x=0.1)
    return ax


def comparison_figure(comparison: Findings) -> Figure:
    pairs = len(_pairs_shown(comparison))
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
    seeds = len(comparison.seeds)
    return (
        f"{comparison.scenario}: {counted(seeds, 'seed')}{level_of(comparison.confidence, seeds)}"
    )


def _pairs_shown(comparison: Findings) -> list[tuple[str, str]]:
    """Of many pairs, those with the first dispatcher."""
    pairs = comparison.pairs
    return pairs if len(pairs) <= _MOST_PAIRS else pairs[: len(comparison.dispatchers) - 1]


def _reach(found: Estimate, metric: str) -> float | None:
    return None if math.isnan(found.high) else (found.high - found.mean) * scale_of(metric)
