"""Which day a clock time belongs to, in logs that give no dates."""

import numpy as np

from ..errors import InputError
from ..units import DAY, HOUR, format_clock
from .table import Table

_LONGEST_STRETCH = 16 * HOUR  # of a shift, or from an order to its deadline
_JITTER = 2 * HOUR  # by which a log sorted on another column runs backwards
_NIGHT = 4 * HOUR


def after(first: np.ndarray, clock: np.ndarray, name: str = "") -> np.ndarray:
    """Date the later clock times of each row from its first time. `name` is their column's."""
    may_precede = name.endswith(("ready", "deliver_after"))
    with np.errstate(invalid="ignore"):
        ahead = clock - first % DAY
    ahead += DAY * (ahead <= _LONGEST_STRETCH - DAY)
    ahead -= DAY * (may_precede & (ahead > _LONGEST_STRETCH))
    return first + ahead


def unwrap(table: Table, clock: np.ndarray) -> np.ndarray:
    """Add a day at each midnight that a log in time order passes."""
    known = np.flatnonzero(np.isfinite(clock))
    if not len(known) or clock[known].max() >= DAY or np.all(np.diff(clock[known]) >= 0):
        return clock
    readings = []
    for order in (known, known[::-1]):
        if (days := _days_passed(clock[order])) is not None:
            readings.append(clock.copy())
            readings[-1][order] += DAY * days
    if readings:
        return min(readings, key=lambda dated: np.ptp(dated[known]))
    ordered = np.sort(clock[known])
    gaps = np.diff(ordered)
    over_midnight = ordered[0] + DAY - ordered[-1]
    if gaps.max() >= _NIGHT > over_midnight:
        reopens = format_clock(ordered[np.argmax(gaps) + 1] // HOUR * HOUR)
        raise InputError(
            f"{table.name} has clock times on both sides of midnight and is not in time order. "
            f'Set log.day_starts to "{reopens}" if the small hours come last, or to "00:00".'
        )
    return clock


def _days_passed(clock: np.ndarray) -> np.ndarray | None:
    """None if the times are not in order."""
    steps = np.diff(clock)
    # After a long night's pause, only the many ordered rows around it tell a new day from disorder.
    nights = steps < -2 * _NIGHT
    many_rows = nights.sum() * 50 < len(steps)
    wraps = nights if many_rows else steps < -18 * HOUR
    days = np.cumsum(np.r_[0, wraps.astype(int) - (steps > DAY - _JITTER) * (np.cumsum(wraps) > 0)])
    dated = clock + DAY * days
    in_order = np.all(dated >= np.maximum.accumulate(dated) - _JITTER)
    return days if in_order and (many_rows or np.ptp(dated) < DAY) else None


def fit_shifts(start: np.ndarray, end: np.ndarray, created: np.ndarray) -> np.ndarray:
    """Move a shift to the day before or after if that alone lets it meet a night's claims."""
    first, last = np.nanmin(created), np.nanmax(created)

    def meets(days: int) -> np.ndarray:
        return (start + days * DAY <= last) & (end + days * DAY > first)

    return start + DAY * np.select([meets(0), meets(1), meets(-1)], [0, 1, -1])
