"""The time of day in a run, which may pass a change of the clocks."""

import math
from datetime import datetime, timedelta
from typing import Any, NamedTuple
from zoneinfo import ZoneInfo

import numpy as np

from ..units import DAY, HOUR, WEEKDAYS
from .generators import arrival_times
from .schema.claims import Arrivals

# When the clocks change, and by how many seconds they are then ahead of those at time 0.
Changes = list[tuple[float, float]]

_AFTERMATH = 7 * DAY  # after the last claim's creation, in which work may still go on


class WallClock(NamedTuple):
    start: float  # seconds after midnight at time 0
    # For each hour that passes from that midnight, the hour that the clocks show. Over a night on
    # which 02:00 is skipped: 0, 1, 3, 4, … It covers whole days, the last without a change.
    hours: np.ndarray = np.arange(24)
    weekday: int = 0  # at time 0, from Monday

    def shown(self, times: Any) -> Any:
        """Seconds since the midnight before time 0, as the clocks count them."""
        return self.start + on_the_clocks(times, self.changes() if len(self.hours) > 24 else [])

    def hour_at(self, times: Any) -> Any:
        """From 0 to 23, as the clocks show it."""
        return hour_of_day(self.shown(times))

    def weekday_at(self, time: float) -> str:
        days = self.shown(time) // DAY
        return WEEKDAYS[int(self.weekday + days) % 7]

    def arrivals(self, spec: Arrivals, until: float, seed: int, name: str) -> np.ndarray:
        """`hourly` follows the clocks. An hour that they skip or repeat has no arrivals then."""
        start = self.start + (spec.weekdays is not None) * self.weekday * DAY
        if (spec.hourly is None and spec.weekdays is None) or len(self.hours) == 24:
            return arrival_times(spec, start, until, seed, name)
        times = arrival_times(spec, start, until + HOUR, seed, name)
        shown = (times + self.start) // HOUR
        passed = np.minimum(np.searchsorted(self.hours, shown), len(self.hours) - 1)
        times = times - (self.hours[passed] - passed) * HOUR
        return times[(self.hours[passed] <= shown) & (times < until)]

    def changes(self) -> Changes:
        passed = np.flatnonzero(np.diff(self.hours) != 1) + 1
        times, ahead = passed * HOUR - self.start, (self.hours[passed] - passed) * HOUR
        return list(zip(times.tolist(), ahead.tolist(), strict=True))


def hour_of_day(seconds: Any) -> np.ndarray:
    """From 0 to 23, for seconds that count from a midnight."""
    return np.asarray(seconds // HOUR, np.int64) % 24


def on_the_clocks(time: Any, changes: Changes) -> Any:
    """Seconds since the start as the clocks count them, from the seconds that have passed."""
    if not changes:
        return time
    at, ahead = np.transpose(changes)
    return time + np.r_[0.0, ahead][np.searchsorted(at, time, "right")]


def as_passed(shown: float, changes: Changes) -> float:
    """The reverse. A time that the clocks repeat is its first; one that they skip, the change."""
    before = 0.0
    for at, ahead in changes:
        if shown - before < at:
            break
        if shown - ahead < at:
            return at
        before = ahead
    return shown - before


def wall_clock(start: float, started: str | None, zone: str | None, span: float) -> WallClock:
    """For a run that begins at the date and time `started`, and has claims for `span` seconds."""
    if not (started and zone):
        return WallClock(start)
    city, moment = ZoneInfo(zone), datetime.fromisoformat(started)
    zero = (moment if moment.tzinfo else moment.replace(tzinfo=city)).timestamp()

    def offset(seconds: float) -> float:
        local = datetime.fromtimestamp(zero + max(seconds, 0), city)
        return (local.utcoffset() or timedelta()) / timedelta(hours=1)

    middles = (np.arange(math.ceil((start + span + _AFTERMATH) / HOUR)) + 0.5) * HOUR - start
    shifts = np.round(np.array(list(map(offset, middles))) - offset(0)).astype(int)
    if not shifts.any():
        return WallClock(start)
    count = 24 * (np.flatnonzero(np.diff(shifts))[-1] // 24 + 3)
    return WallClock(start, np.arange(count) + np.pad(shifts, (0, 72), "edge")[:count])
