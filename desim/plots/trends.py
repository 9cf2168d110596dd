"""The fleet, the queue and the quality of service: over time, and as a distribution."""

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.patheffects import withStroke
from matplotlib.ticker import MaxNLocator, PercentFormatter, StrMethodFormatter

from ..model import LOST, REASONS
from ..results.result import Result
from . import style
from .activity import activities, queue_of
from .arrays import arrays_of
from .clock import Moment, clock_axis, edges_of, round_duration, round_step, unit_for, window_of
from .spans import occupancy

_HALO = [withStroke(linewidth=3, foreground="white")]


def plot_fleet_state(
    result: Result, ax: Axes | None = None, *, start: Moment = None, end: Moment = None
) -> Axes:
    """How many couriers are doing what, and how many ready claims wait for one."""
    window = window_of(result, start, end)
    ax = style.styled(ax, "Fleet and queue", ylabel="couriers")
    if not len(result.claims) and not activities(result):
        return style.say_empty(ax, "No claims, and no courier on duty")
    # Steps of whole ticks: the queue empties at each, and any other step would beat against that.
    tick, length = result.settings.dispatch_interval, window.end - window.start
    steps = 200
    if not isinstance(tick, str) and length / tick > 50:
        steps = round(length / (tick * np.ceil(length / tick / steps)))
    edges = np.linspace(*window, steps + 1)
    fleet = [(one.name, one.colour, occupancy(one.spans, edges)) for one in activities(result)]
    entries = style.stacked(ax, edges, fleet)
    _count_axis(ax)
    queue = style.second_scale(ax, "ready claims waiting for a courier", style.RED)
    waiting, middles = occupancy(queue_of(result), edges), (edges[1:] + edges[:-1]) / 2
    (entries["queue"],) = queue.plot(middles, waiting, color=style.RED, lw=1.3, path_effects=_HALO)
    queue.set_ylim(0, max(1.1 * waiting.max(), min(10, ax.get_ylim()[1])))
    _count_axis(queue)
    ax.set_xlabel(f"Means over {round_duration(round(edges[1] - edges[0], 1))}.")
    clock_axis(ax, result, window)
    style.legend(ax, entries)
    return ax


def plot_service(
    result: Result, ax: Axes | None = None, *, start: Moment = None, end: Moment = None
) -> Axes:
    """Completion rate and click-to-delivery, by the time at which claims were created."""
    window, claims = window_of(result, start, end), arrays_of(result).claims
    ax = style.styled(ax, "Completion rate and click-to-delivery", ylabel="share of claims")
    shown = window.holds(claims["created"])
    if not shown.any():
        return style.say_empty(ax, "No claims")
    created = claims["created"][shown]
    seconds = claims["delivered"][shown] - created
    done, cancelled = ~np.isnan(seconds), ~np.isnan(claims["cancelled"][shown])
    edges = edges_of(window, result.info.clock, min(60, max(8, len(created) // 25)))
    step = np.minimum(np.searchsorted(edges, created, "right"), len(edges) - 1) - 1
    counts = np.maximum(np.bincount(step, minlength=len(edges) - 1), 1)
    lost = result.claims["reason"].isin([REASONS[LOST]]).to_numpy()[shown]
    outcomes = [
        ("delivered", "#c4e6da", done),
        ("still open at the end", "#ccd3db", ~done & ~cancelled),
        ("cancelled", "#f2b0ad", cancelled & ~lost),
        ("did not order", "#f6d9a8", lost),
    ]
    shares = [(*look, np.bincount(step, which, len(counts)) / counts) for *look, which in outcomes]
    entries = style.stacked(ax, edges, shares)
    ax.set_ylim(0, 1)
    ax.yaxis.set_major_formatter(PercentFormatter(1))
    seconds[claims["scheduled"][shown]] = np.nan
    if not np.isnan(seconds).all():
        times = pd.Series(seconds).groupby(step)
        mean, slow = (
            by_step.reindex(range(len(counts))) for by_step in (times.mean(), times.quantile(0.9))
        )
        unit, unit_name = unit_for(slow.max())
        scale = style.second_scale(ax, f"click-to-delivery ({unit_name})", style.BLUE)
        middles = np.clip((edges[1:] + edges[:-1]) / 2, *window)
        (entries["mean time"],) = scale.plot(middles, mean / unit, "o-", c=style.BLUE, ms=3, lw=1.8)
        (entries["90th percentile"],) = scale.plot(middles, slow / unit, ".:", c=style.BLUE, ms=2)
        scale.set_ylim(0, max(1.25 * slow.max() / unit, 1))
    ax.set_xlabel(f"Created at, by {round_duration(edges[1] - edges[0])}.")
    clock_axis(ax, result, window)
    style.legend(ax, entries)
    return ax


def plot_delivery_times(
    result: Result, ax: Axes | None = None, *, start: Moment = None, end: Moment = None
) -> Axes:
    """The distribution of click-to-delivery. Like CTD, without warm-up or scheduled claims."""
    claims = arrays_of(result).claims
    ax = style.styled(ax, "Delivery times", ylabel="claims")
    shown = window_of(result, start, end).holds(claims["created"])
    shown &= claims["created"] >= result.settings.warm_up
    if shown.any() and claims["scheduled"][shown].all():
        return style.say_empty(ax, "All claims are scheduled, and are judged by their windows")
    shown &= ~claims["scheduled"]
    done = shown & ~np.isnan(claims["delivered"])
    if not done.any():
        why = f"None of the {shown.sum():,} claims was delivered" if shown.any() else "No claims"
        return style.say_empty(ax, why)
    seconds = (claims["delivered"] - claims["created"])[done]
    late = (claims["delivered"] > claims["promised"])[done]
    median, slow, slowest = np.percentile(seconds, (50, 90, 99))
    longest = min(seconds.max(), 2 * slowest)
    step = round_step(longest / min(70, max(15, len(seconds) // 5)))
    edges, (unit, unit_name) = np.arange(longest // step + 2) * step, unit_for(longest)
    on_time = "on time" if np.isfinite(claims["promised"][done]).any() else "delivered"
    counts = [
        (label, colour, np.histogram(np.minimum(seconds[which], longest), edges)[0])
        for label, colour, which in ((on_time, style.SKY, ~late), ("late", style.ORANGE, late))
    ]
    entries = style.stacked(ax, edges / unit, counts)
    for label, value, dashes in (("median", median, "-"), ("90% within", slow, "--")):
        line = ax.axvline(value / unit, color=style.INK, lw=1.1, ls=dashes)
        size, name = unit_for(value)
        entries[f"{label} {value / size:,.1f} {name}"] = line
    rate = done.sum() / shown.sum()
    note = f"{done.sum():,} of {shown.sum():,} claims delivered ({rate:.1%})."
    note += " Scheduled ones are left out." * bool(claims["scheduled"].any())
    if seconds.max() > longest:
        note += f" The last bar holds all up to {seconds.max() / unit:,.0f} {unit_name}."
    ax.set_xlabel(f"Click-to-delivery ({unit_name}). {note}")
    ax.set_xlim(0, edges[-1] / unit)
    _count_axis(ax)
    style.legend(ax, entries)
    return ax


def _count_axis(ax: Axes) -> None:
    ax.set_ylim(0, max(1, ax.get_ylim()[1]))
    ax.yaxis.set_major_locator(MaxNLocator(6, integer=True, steps=[1, 2, 5, 10]))
    ax.yaxis.set_major_formatter(StrMethodFormatter("{x:,.0f}"))
