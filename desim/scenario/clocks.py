"""The time of day in a run, which may pass a change of the clocks."""

import math
from datetime import datetime, timedelta
from typing import NamedTuple
from zoneinfo import ZoneInfo

import numpy as np

from ..units import DAY, HOUR
from .generators import arrival_times
from .schema import Arrivals

# When the clocks change, and by how many seconds they are then ahead of those at time 0.
Changes = list[tuple[float, float]]

_AFTERMATH = 7 * DAY  # after the last claim's creation, in which work may still go on


class WallClock(NamedTuple):
    start: float  # seconds after midnight at time 0
    # For each hour that passes from that midnight, the hour that the clocks show. Over a night on
    # which 02:00 is skipped: 0, 1, 3, 4, … It covers whole days, the last without a change.
    hours: np.ndarray = np.arange(24)

    def arrivals(self, spec: Arrivals, until: float, seed: int, name: str) -> np.ndarray:
        """`hourly` follows the clocks. An hour that they skip or repeat has no arrivals then."""
        if spec.hourly is None or len(self.hours) == 24:
            return arrival_times(spec, self.start, until, seed, name)
        times = arrival_times(spec, self.start, until + HOUR, seed, name)
        shown = (times + self.start) // HOUR
        passed = np.minimum(np.searchsorted(self.hours, shown), len(self.hours) - 1)
        times = times - (self.hours[passed] - passed) * HOUR
        return times[(self.hours[passed] <= shown) & (times < until)]

    def changes(self) -> Changes:
        passed = np.flatnonzero(np.diff(self.hours) != 1) + 1
        times, ahead = passed * HOUR - self.start, (self.hours[passed] - passed) * HOUR
        return list(zip(times.tolist(), ahead.tolist(), strict=True))


def on_the_clocks(time: float, changes: Changes) -> float:
    """Seconds since the start as the clocks count them, from the seconds that have passed."""
    return time + next((ahead for at, ahead in reversed(changes) if time >= at), 0.0)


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
