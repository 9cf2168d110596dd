"""Plots of a fleet's sizing."""

from textwrap import fill
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import FuncFormatter, MaxNLocator

from ...plots.estimates import axis_label, draw_curve, limit_axis, scale_of
from ...plots.style import (
    BLUE,
    FAINT,
    INK,
    MUTED,
    ORANGE,
    RED,
    legend,
    new_figure,
    plain,
    say_empty,
    styled,
)
from ...statistics.measures import CR
from ...statistics.targets import targets_text
from ...units import HOUR, format_clock
from .findings import Findings
from .rostering import courier_hours

_MOST_DIGITS_ACROSS = 56  # that a narrow plot has room for


def plot_search(sizing: Findings, metric: str = CR, ax: Axes | None = None) -> Axes:
    """A metric for each constant fleet that the search tried."""
    ax = styled(ax, axis_label(metric), "Couriers on duty all day" + _on(sizing))
    if not sizing.tried:
        return say_empty(ax, "No fleet can meet the target")
    curve = {count: sizing.mean(runs, metric) for count, runs in sizing.tried.items()}
    draw_curve(ax, curve, metric, BLUE)
    entries: dict[str, Any] = {}
    for target in sizing.targets:
        if target.metric == metric:
            entries["Target"] = ax.axhline(target.bound * scale_of(metric), color=RED, linewidth=1)
    if sizing.fleet:
        count = sizing.fleet.couriers
        entries[f"{count:,} couriers"] = ax.axvline(count, color=ORANGE, linestyle="--")
    ax.xaxis.set_major_locator(MaxNLocator(6, integer=True))
    limit_axis(ax, metric)
    legend(ax, entries)
    return ax


def plot_plan(sizing: Findings, ax: Axes | None = None) -> Axes:
    """Couriers on duty in each hour, over the work there is to do."""
    ax = styled(ax, "Couriers on duty" + _on(sizing), "Time of day")
    hours = (sizing.edges + sizing.clock) / HOUR
    work = ax.stairs(sizing.load, hours, fill=True, color=FAINT, alpha=0.4)
    entries: dict[str, Any] = {"Work, if each claim had its own courier": work}
    looks: Any = {"fleet": {"color": ORANGE, "linestyle": "--"}, "plan": {"color": BLUE}}
    for name, staffing in sizing.answers.items():
        label = "Smallest fleet" if name == "fleet" else "Shift plan"
        entries[f"{label}: {courier_hours(staffing.week[sizing.kinds[0]]):,.0f} h"] = ax.stairs(
            staffing.on_duty(sizing.edges), hours, baseline=None, linewidth=2, **looks[name]
        )
    return _by_the_clock(ax, hours, entries)


def plot_week(sizing: Findings, ax: Axes | None = None) -> Axes:
    """The plan's couriers on duty in each hour, for each weekday."""
    ax = styled(ax, "Couriers on duty through the week", "Time of day")
    if sizing.plan is None or not sizing.week:
        return say_empty(ax, "There is no plan by weekday")
    hours = (sizing.edges + sizing.clock) / HOUR
    counts = np.array([sizing.plan.on_duty(sizing.edges, kind) for kind in sizing.week])
    most, rows = max(1, round(counts.max())), np.arange(len(counts) + 1)
    grid = ax.pcolormesh(hours, rows, counts, cmap="Blues", vmin=0, vmax=most, ec="white", lw=0.5)
    if counts.shape[1] * (len(str(most)) + 1) > _MOST_DIGITS_ACROSS:
        ax.figure.colorbar(grid, ax=ax, ticks=MaxNLocator(5, integer=True))
    else:
        for (row, hour), count in np.ndenumerate(counts):
            middle, ink = hours[hour : hour + 2].mean(), "white" if count > 0.6 * most else INK
            ax.text(middle, row + 0.5, f"{count:.0f}", ha="center", va="center", size=9, c=ink)
    _by_the_clock(ax, hours, {})
    ax.set_yticks(rows[:-1] + 0.5, [fill(kind.name, 10) for kind in sizing.week])
    ax.invert_yaxis()
    ax.grid(False)
    return ax


def _by_the_clock(ax: Axes, hours: np.ndarray, entries: dict[str, Any]) -> Axes:
    ax.xaxis.set_major_locator(MaxNLocator(9, integer=True, steps=[1, 2, 3, 6, 10]))
    ax.xaxis.set_major_formatter(FuncFormatter(lambda hour, _: format_clock(hour * HOUR)))
    ax.yaxis.set_major_locator(MaxNLocator(7, integer=True))
    ax.set_xlim(hours[0], hours[-1])
    legend(ax, entries)
    return ax


def _on(sizing: Findings) -> str:
    return f", on {sizing.kinds[0].name}" if sizing.week else ""


def sizing_figure(sizing: Findings) -> Figure:
    figure = new_figure((max(10.0, 3.3 * len(sizing.shown)), 7.0))
    caption = f"{sizing.scenario} with {sizing.dispatcher}: {targets_text(sizing.targets)}"
    figure.suptitle(plain(caption, 130), x=0.01, ha="left", fontsize=9, color=MUTED)
    grid = figure.add_gridspec(2, len(sizing.shown))
    for index, metric in enumerate(sizing.shown):
        plot_search(sizing, metric, figure.add_subplot(grid[0, index]))
    plot = plot_week if sizing.plan and sizing.week else plot_plan
    plot(sizing, figure.add_subplot(grid[1, :]))
    return figure
