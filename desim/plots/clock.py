"""Times of day on axes, and the part of a run to show."""

import math
from dataclasses import dataclass
from datetime import date, timedelta
from typing import NamedTuple

import numpy as np
from matplotlib.axes import Axes
from matplotlib.ticker import FuncFormatter, Locator

from ..errors import InputError
from ..results.result import Result, RunInfo
from ..units import DAY, HOUR, format_clock, parse_clock, parse_quantity
from . import style
from .arrays import arrays_of

# Seconds from the start of the run, a time of day such as "12:30", or a duration such as "2h".
Moment = float | str | None

_ROUND_STEPS = (
    *(1, 2, 5, 10, 15, 30),
    *(60 * minutes for minutes in (1, 2, 5, 10, 15, 30)),
    *(HOUR * hours for hours in (1, 2, 3, 6, 12, 24, 48)),
)


class Window(NamedTuple):
    start: float
    end: float

    def holds(self, times: np.ndarray) -> np.ndarray:
        return (times >= self.start) & (times <= self.end)


def window_of(result: Result, start: Moment = None, end: Moment = None) -> Window:
    """A time of day means its first occurrence: in the run for `start`, after that for `end`."""
    info, last = result.info, max(result.info.end, 1.0)
    low = 0.0 if start is None else _seconds(start, info, 0.0)
    high = last if end is None else min(_seconds(end, info, low), last)
    if not 0 <= low < high:
        raise InputError(
            f"the period from {'the start' if start is None else start} until "
            f"{'the end' if end is None else end} holds nothing of this run. Choose times from "
            f"{describe(info, Window(0, last))}."
        )
    return Window(low, high)


def _seconds(moment: float | str, info: RunInfo, earliest: float) -> float:
    if not isinstance(moment, str):
        return float(moment)
    if ":" in moment:
        return earliest + (parse_clock(moment) - info.clock - earliest) % DAY
    return parse_quantity(moment, "duration")


def busiest(result: Result, seconds: float, start: Moment = None, end: Moment = None) -> Window:
    """So many seconds: from `start`, or up to `end`, or else when most claims are open."""
    whole = window_of(result, start, end)
    if seconds >= whole.end - whole.start:
        return whole
    if start is None and end is not None:
        return Window(whole.end - seconds, whole.end)
    begins = whole.start
    if start is None:
        claims = arrays_of(result).claims
        starts = np.clip(edges_of(whole, result.info.clock, 200), whole.start, whole.end - seconds)
        counts = np.searchsorted(claims["created"], starts + seconds)
        counts -= np.searchsorted(np.sort(claims["ended"]), starts)
        begins = float(starts[counts.argmax()])
    return Window(begins, begins + seconds)


def round_step(least: float) -> float:
    """The shortest round number of seconds that is at least so long."""
    weeks = 7 * DAY * math.ceil(least / (7 * DAY))
    return next((step for step in _ROUND_STEPS if step >= least), weeks)


def edges_of(window: Window, clock: float, most: int) -> np.ndarray:
    """Round times of day that cover the window in about `most` steps or fewer."""
    step = round_step((window.end - window.start) / most)
    first = math.floor((window.start + clock) / step)
    return np.arange(first, math.ceil((window.end + clock) / step) + 1) * step - clock


def unit_for(seconds: float) -> tuple[float, str]:
    """The unit, in seconds and by name, in which durations up to this read best."""
    return (1, "s") if seconds < 180 else (60, "min") if seconds < 6 * HOUR else (HOUR, "h")


def duration(seconds: float) -> str:
    size, name = (HOUR, "h") if seconds % HOUR == 0 else (60, "min") if seconds >= 60 else (1, "s")
    return f"{round(seconds / size, 1):,g} {name}"


def day_name(info: RunInfo, time: float) -> str:
    day = math.floor((round(time) + info.clock) / DAY)
    if info.started is None:
        return f"day {day + 1}"
    return str(date.fromisoformat(info.started[:10]) + timedelta(days=day))


def moment_name(info: RunInfo, time: float, seconds: bool = False) -> str:
    """The time of day, and the day if the run has more than one."""
    shown = f"{format_clock(time + info.clock)}:00"[: 8 if seconds or info.end < 600 else 5]
    return f"{day_name(info, time)} {shown}" if info.end > DAY else shown


def describe(info: RunInfo, window: Window) -> str:
    return f"{moment_name(info, window.start)} to {moment_name(info, window.end)}"


@dataclass(eq=False)
class _RoundTimes(Locator):
    clock: float

    def __call__(self) -> list[float]:
        assert self.axis is not None
        window = Window(*sorted(self.axis.get_view_interval()))
        room = max(2, int(self.axis.get_tick_space() / 1.9))
        ticks = edges_of(window, self.clock, room)
        return ticks[window.holds(ticks)].tolist()


def clock_axis(ax: Axes, result: Result, window: Window) -> None:
    """Label an x axis of seconds with times of day, also after zooming, and shade the warm-up."""
    info = result.info

    def label(time: float, position: int | None) -> str:
        shown = format_clock(time + info.clock)
        dated = shown == "00:00" or position == 0
        return f"{shown}\n{day_name(info, time)}" if dated and info.end > DAY else shown

    ax.set_xlim(window)
    ax.xaxis.set_major_locator(_RoundTimes(info.clock))
    ax.xaxis.set_major_formatter(FuncFormatter(label))
    if window.start < result.settings.warm_up:
        ax.axvspan(window.start, result.settings.warm_up, color="white", alpha=0.55, lw=0, zorder=3)
        ax.text(0.005, 0.99, "warm-up", transform=ax.transAxes, va="top", size=8, color=style.INK)
