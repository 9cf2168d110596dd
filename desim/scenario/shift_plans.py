"""The couriers that a shift plan brings to one run."""

import math
from collections.abc import Iterator

import numpy as np

from ..errors import InputError
from ..model import Columns
from ..units import DAY, WEEKDAYS
from .checks import MOST_COURIERS
from .clocks import WallClock, as_passed
from .schema import Settings
from .schema.couriers import Shift


def planned_couriers(settings: Settings, claims: Columns, clock: WallClock) -> Columns:
    """Their start, length and type."""
    last = settings.horizon or settings.claims.until
    if last is None:
        due = [claims[name] for name in ("created", "ready", "deliver_after") if name in claims]
        last = np.nextafter(np.fmax.reduce(due, None, initial=0.0), np.inf)
    shifts = settings.couriers.shifts or []
    recurring = sum(shift.count for shift in shifts if shift.at is not None)
    if recurring * last / DAY > 7 * MOST_COURIERS:
        raise InputError(
            f"couriers.shifts: they recur past the limit of {MOST_COURIERS:,} couriers."
        )
    worked = [(shift, *span) for shift in shifts for span in _spans(shift, clock, float(last))]
    counts = np.array([shift.count for shift, _, _ in worked], int)
    start, length = (
        np.array([span for _, *span in worked], float).reshape(-1, 2).repeat(counts, 0).T
    )
    kinds = np.array([shift.type for shift, _, _ in worked], object).repeat(counts)
    return {"start": start.copy(), "length": length, "type": kinds}


def _spans(shift: Shift, clock: WallClock, last: float) -> Iterator[tuple[float, float]]:
    """One that recurs is worked whenever a part of it lies between time 0 and `last`."""
    weekdays = shift.weekdays if shift.weekdays is not None else WEEKDAYS
    if shift.start is not None and clock.weekday_at(shift.start) in weekdays:
        yield shift.start, shift.length
    if shift.at is not None:
        changes = clock.changes()
        for day in range(-1, math.ceil(last / DAY) + 2):
            shown = day * DAY + shift.at - clock.start
            start, end = as_passed(shown, changes), as_passed(shown + shift.length, changes)
            if start < last and end > 0 and WEEKDAYS[(clock.weekday + day) % 7] in weekdays:
                yield max(start, 0.0), end - max(start, 0.0)
