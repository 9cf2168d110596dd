"""Times of day on axes, and the part of a run to show."""

import math
import re
from dataclasses import dataclass
from datetime import date, timedelta
from typing import NamedTuple

import numpy as np
from matplotlib.axes import Axes
from matplotlib.ticker import FuncFormatter, Locator

from ..errors import InputError
from ..results.contents import RunInfo
from ..results.result import Result
from ..scenario.clocks import as_passed, on_the_clocks
from ..units import DAY, HOUR, format_clock, parse_clock, parse_quantity
from . import style
from .arrays import arrays_of

# Seconds from the start of the run, a duration such as "2h", or a time of day such as "12:30",
# which may follow a day as `day_name` gives it.
Moment = float | str | None

_DAY_AND_TIME = re.compile(r"(?:day *(\d{1,6})|(\d{4}-\d\d-\d\d))(?:[ T]+(\S+))?", re.IGNORECASE)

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
    """The part of the run that lies in this period."""
    info, last = result.info, max(result.info.end, 1.0)
    low = 0.0 if start is None else _passed(start, _opening(start, info), info)
    opening = on_the_clocks(low, info.clock_changes)
    high = last if end is None else _passed(end, _closing(end, info, opening), info)
    period = (
        f"the period from {'the start' if start is None else start} "
        f"until {'the end' if end is None else end}"
    )
    if start is not None and end is not None and high <= low:
        fault = f"{period} does not end after it begins"
    elif not max(low, 0.0) < min(high, last):
        fault = f"{period} holds nothing of this run"
    else:
        return Window(max(low, 0.0), min(high, last))
    raise InputError(f"{fault}. Choose times from {describe(info, Window(0, last))}.")


def _passed(moment: float | str, seconds: float, info: RunInfo) -> float:
    """Days and times of day go by the clocks, which may change during the run."""
    by_the_clocks = isinstance(moment, str) and (":" in moment or _DAY_AND_TIME.match(moment))
    return as_passed(seconds, info.clock_changes) if by_the_clocks else seconds


def _shown(info: RunInfo, time: float) -> float:
    """Seconds on the clocks since the midnight before the run."""
    return info.clock + on_the_clocks(round(time), info.clock_changes)


def _opening(moment: float | str, info: RunInfo) -> float:
    """A time of day means its first occurrence in the run, or else one before or after the run."""
    if (seconds := _stated(moment, info, day_ends=False)) is not None:
        return seconds
    first_day = _time_of_day(moment) - info.clock
    next_day = first_day + DAY
    if first_day >= 0 or info.clock + info.end <= DAY:
        return first_day
    return first_day if -first_day < next_day - info.end else next_day


def _closing(moment: float | str, info: RunInfo, opening: float) -> float:
    """A time of day means its next occurrence, unless the one before is the likelier meaning.

    In a run from 11:00 to 23:00, a period from 20:00 may end at 01:00, but not at 12:00 or 10:00.
    """
    if (seconds := _stated(moment, info, day_ends=True)) is not None:
        return seconds
    later = opening + (_time_of_day(moment) - info.clock - opening) % DAY
    earlier = later - DAY
    same_day = (later + info.clock) // DAY == (opening + info.clock) // DAY
    nearer = not same_day and opening - earlier < later - info.end
    return earlier if later > info.end and (earlier > 0 or nearer) else later


def _time_of_day(text: object) -> float:
    return DAY if str(text).strip() == "24:00" else parse_clock(text)


def _stated(moment: float | str, info: RunInfo, day_ends: bool) -> float | None:
    """Seconds from the start, or None for a time of day without its day."""
    if not isinstance(moment, str):
        return float(moment)
    if not (match := _DAY_AND_TIME.fullmatch(moment.strip())):
        return None if ":" in moment else parse_quantity(moment, "duration")
    number, iso, time = match.groups()
    if iso and info.started is None:
        raise InputError(f"{moment}: this run has no dates. Write a time such as 'day 1 12:30'.")
    try:
        days = (date.fromisoformat(iso) - _first_date(info)).days if iso else int(number) - 1
    except ValueError:
        raise InputError(f"{moment}: there is no such date. Write year-month-day.") from None
    return days * DAY + (_time_of_day(time) if time else DAY * day_ends) - info.clock


def _first_date(info: RunInfo) -> date:
    assert info.started
    return date.fromisoformat(info.started[:10])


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


def round_duration(seconds: float) -> str:
    """Of a step or a setting, without needless decimals: "15 min" or "2 h"."""
    size, name = (HOUR, "h") if seconds % HOUR == 0 else (60, "min") if seconds >= 60 else (1, "s")
    return f"{round(seconds / size, 1):,g} {name}"


def names_days(info: RunInfo) -> bool:
    return info.started is not None or info.end > DAY


def day_name(info: RunInfo, time: float) -> str:
    day = math.floor(_shown(info, time) / DAY)
    if info.started is None:
        return f"day {day + 1}"
    return str(_first_date(info) + timedelta(days=day))


def moment_name(info: RunInfo, time: float, seconds: bool = False) -> str:
    """The time of day, and the day if the run has dates or more than one."""
    shown = f"{format_clock(_shown(info, time))}:00"[: 8 if seconds or info.end < 600 else 5]
    return f"{day_name(info, time)} {shown}" if names_days(info) else shown


def describe(info: RunInfo, window: Window) -> str:
    first, last = (moment_name(info, time) for time in window)
    return f"{first} to {last.removeprefix(f'{day_name(info, window.start)} ')}"


@dataclass(eq=False)
class _RoundTimes(Locator):
    info: RunInfo

    def __call__(self) -> list[float]:
        assert self.axis is not None
        window = Window(*sorted(self.axis.get_view_interval()))
        room = max(2, int(self.axis.get_tick_space() / 1.9))
        changes = self.info.clock_changes
        shown = Window(*(on_the_clocks(time, changes) for time in window))
        edges = edges_of(shown if shown.start < shown.end else window, self.info.clock, room)
        ticks = np.unique([as_passed(edge, changes) for edge in edges])
        return ticks[window.holds(ticks)].tolist()


def clock_axis(ax: Axes, result: Result, window: Window) -> None:
    """Label an x axis of seconds with times of day, also after zooming, and shade the warm-up."""
    info = result.info

    def label(time: float, position: int | None) -> str:
        shown = format_clock(_shown(info, time))
        dated = shown == "00:00" or position == 0
        return f"{shown}\n{day_name(info, time)}" if dated and names_days(info) else shown

    ax.set_xlim(window)
    ax.xaxis.set_major_locator(_RoundTimes(info))
    ax.xaxis.set_major_formatter(FuncFormatter(label))
    if window.start < result.settings.warm_up:
        ax.axvspan(window.start, result.settings.warm_up, color="white", alpha=0.55, lw=0, zorder=3)
        ax.text(0.005, 0.99, "warm-up", transform=ax.transAxes, va="top", size=8, color=style.INK)
