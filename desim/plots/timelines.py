"""Timelines: a row for each courier or claim, or a summary where there are too many rows."""

from collections.abc import Iterable, Sequence

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.collections import PolyCollection
from matplotlib.patches import Patch

from ..results.result import Result
from . import style
from .activity import Activity, activities
from .arrays import arrays_of, rows_of
from .clock import Moment, Window, clock_axis, edges_of, round_duration, unit_for, window_of
from .phases import PHASES, STAGES, journeys
from .spans import Spans, occupancy

MOST_ROWS = 150
MOST_BARS = 30_000
_BANDS, BAND_HEIGHT = 20, 0.88
_MOST_LABELS = 25
# More bars than this go into SVG and PDF as an image, which keeps those files small.
_MOST_VECTOR_BARS = 400


def plot_courier_timeline(
    result: Result,
    ax: Axes | None = None,
    *,
    start: Moment = None,
    end: Moment = None,
    couriers: Iterable[str] | None = None,
) -> Axes:
    """What each courier does, in order of shift start. Large fleets are shown in bands."""
    window = window_of(result, start, end)
    ax = style.styled(ax, "Courier timeline")
    doing = [one._replace(spans=one.spans.within(*window)) for one in activities(result)]
    if couriers is None:
        present = np.zeros(len(result.couriers), bool)
        for activity in doing:
            present[activity.spans.who] = True
        shown = np.argsort(arrays_of(result).couriers["start"], kind="stable")
        shown = shown[present[shown]]
    else:
        shown = rows_of(result.couriers, couriers, "courier")
    if not len(shown):
        return style.say_empty(ax, "No courier on duty")

    row_of = _places(shown, result.couriers)
    doing = [one._replace(spans=one.spans.renumbered(row_of)) for one in doing]
    ids = result.couriers["id"].iloc[shown]
    if len(shown) <= MOST_ROWS and sum(len(one.spans.who) for one in doing) <= MOST_BARS:
        for activity in doing:
            _bars(ax, activity.spans, activity.colour, len(shown))
        _name_rows(ax, ids)
        ax.set_ylabel(f"{len(shown):,} on duty" if couriers is None else "")
    else:
        _bands(ax, doing, ids, window)
    clock_axis(ax, result, window)
    style.legend(ax, {one.name: Patch(color=one.colour) for one in doing})
    return ax


def _bands(ax: Axes, doing: Sequence[Activity], ids: pd.Series, window: Window) -> None:
    """Each band is a stacked chart of what its couriers are doing."""
    size = -(-len(ids) // _BANDS)
    band_of = np.arange(len(ids)) // size
    members, edges = np.bincount(band_of), np.linspace(*window, min(90 + size, 300))
    floors = size * np.arange(len(members)) + (1 + BAND_HEIGHT) / 2 * members - 0.5
    floor = np.tile(floors[:, None], len(edges) - 1)
    for activity in doing:
        top = floor - BAND_HEIGHT * occupancy(
            activity.spans.renumbered(band_of), edges, len(members)
        )
        outline = np.repeat(np.hstack([floor, top[:, ::-1]]), 2, axis=1)
        steps = np.repeat(edges, 2)[1:-1]
        times = np.broadcast_to(np.append(steps, steps[::-1]), outline.shape)
        shapes = list(np.stack([times, outline], axis=2))
        ax.add_collection(PolyCollection(shapes, fc=activity.colour, lw=0, rasterized=True))
        floor = top
    _name_rows(ax, ids, size)
    ax.set_ylabel(f"{len(ids):,} couriers")
    each = f"{size:,} couriers, from the one named" if size > 1 else "one courier"
    ax.set_xlabel(f"Each band stacks the time of {each}. Blank is off duty.")


def plot_claim_timeline(
    result: Result,
    ax: Axes | None = None,
    *,
    start: Moment = None,
    end: Moment = None,
    claims: Iterable[str] | None = None,
) -> Axes:
    """Each claim's stages. Many claims are shown as mean stages by time of creation."""
    window, table = window_of(result, start, end), arrays_of(result).claims
    ax = style.styled(ax, "Claim timeline")
    if claims is None:
        shown = np.flatnonzero(window.holds(table["created"]))
    else:
        shown = rows_of(result.claims, claims, "claim")
    if not len(shown):
        return style.say_empty(ax, "No claims")
    if len(shown) > MOST_ROWS:
        _mean_phases(ax, result, shown, window)
        return ax

    journey, rows = journeys(result), np.arange(len(shown))
    times = [time[shown] for time in journey.milestones]
    first, last = times[0].min(), times[-1].max()
    entries: dict[str, object] = {}
    stages = [(stage, Spans(rows, *times[at : at + 2])) for at, stage in enumerate(STAGES)]
    for stage, spans in (("other_parcels", journey.other_parcels), ("pause", journey.pauses)):
        stages.append((stage, spans.renumbered(_places(shown, result.claims))))
    for stage, whole in stages:
        spans, phase = whole.within(first, last), PHASES[stage]
        if len(spans.who):
            _bars(ax, spans, phase.colour, len(shown))
            entries["aboard" if stage == "ride" else phase.label] = Patch(color=phase.colour)
    cancelled = table["cancelled"][shown]
    still_open = np.where(np.isnan(np.fmin(cancelled, table["delivered"][shown])), last, np.nan)
    marks = (("cancelled", cancelled, "x", style.RED), ("still open", still_open, ">", style.INK))
    for label, when, marker, colour in marks:
        if not np.isnan(when).all():
            (entries[label],) = ax.plot(when, rows, marker, color=colour, ms=4, clip_on=False)
    _name_rows(ax, result.claims["id"].iloc[shown])
    clock_axis(ax, result, Window(first, max(last, first + 1)))
    style.legend(ax, entries)
    return ax


def _mean_phases(ax: Axes, result: Result, shown: np.ndarray, window: Window) -> None:
    table = arrays_of(result).claims
    at_once = shown[~table["scheduled"][shown]]
    left_out, shown = 0 < len(at_once) < len(shown), at_once if len(at_once) else shown
    done = shown[~np.isnan(table["delivered"][shown])]
    if not len(done):
        style.say_empty(ax, f"None of the {len(shown):,} claims was delivered")
        return
    edges = edges_of(window, result.info.clock, min(90, max(10, len(done) // 15)))
    created = table["created"][done]
    counts = np.maximum(np.histogram(created, edges)[0], 1)
    means = {
        name: np.histogram(created, edges, weights=seconds[done])[0] / counts
        for name, seconds in journeys(result).seconds.items()
    }
    unit, unit_name = unit_for(np.sum(list(means.values()), axis=0).max())
    entries = style.stacked(ax, edges, [(*PHASES[name], means[name] / unit) for name in means])
    ax.set_ylim(bottom=0)
    ax.set_ylabel(f"mean time from click to delivery ({unit_name})")
    ax.set_xlabel(
        f"Created at, by {round_duration(edges[1] - edges[0])}. "
        f"Means of the {len(done):,} delivered out of {len(shown):,} claims"
        + " that are not scheduled" * left_out
        + "."
    )
    clock_axis(ax, result, window)
    style.legend(ax, entries)


def _places(shown: np.ndarray, table: pd.DataFrame) -> np.ndarray:
    """For each row of the table, its place among those shown, or -1."""
    places = np.full(len(table), -1)
    places[shown] = np.arange(len(shown))
    return places


def _bars(ax: Axes, spans: Spans, colour: str, rows: int) -> None:
    half = 0.38 if rows <= 60 else 0.5
    x = np.column_stack([spans.start, spans.end, spans.end, spans.start])
    y = spans.who[:, None] + np.array([-half, -half, half, half])
    bars = PolyCollection(list(np.stack([x, y], axis=2)), fc=colour, lw=0, antialiased=False)
    bars.set_rasterized(len(x) > _MOST_VECTOR_BARS)
    ax.add_collection(bars)


def _name_rows(ax: Axes, ids: pd.Series, band: int = 1) -> None:
    named = np.arange(0, len(ids), max(band, -(-len(ids) // _MOST_LABELS)))
    labels = [style.plain(name, 20) for name in ids.iloc[named]]
    ax.set_yticks(named + (band - 1) / 2, labels, fontsize=8)
    ax.set_ylim(len(ids) - 0.5, -0.5)
    ax.tick_params(axis="y", length=0)
    ax.grid(False, axis="y")
