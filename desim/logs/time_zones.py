"""Between wall clocks and instants. Both are seconds from 1970."""

from datetime import datetime, time, timedelta, tzinfo
from zoneinfo import ZoneInfo

import numpy as np

from ..errors import InputError
from ..units import DAY
from .contents import Tables
from .midnight import after
from .settings import parse_moment
from .stamps import Stamps
from .table import Table

_1970 = datetime(1970, 1, 1)
_QUARTER_HOUR = 900.0  # Clocks change on these only.


def instant_of(wall: float, zone: tzinfo) -> float:
    return (_1970 + timedelta(seconds=round(wall))).replace(tzinfo=zone).timestamp()


def wall_seconds(text: str) -> float:
    """A setting's date and time as seconds from 1970, or its time of day from midnight."""
    moment = parse_moment(text)
    if isinstance(moment, time):
        moment = datetime.combine(_1970, moment)
    return (moment.replace(tzinfo=None) - _1970).total_seconds()


def utc_offsets(seconds: np.ndarray, zone: tzinfo, wall: bool = False) -> np.ndarray:
    """At these instants or wall-clock times; NaN for those a clock change repeats or skips."""
    if (fixed := zone.utcoffset(None)) is not None:
        return np.full(len(seconds), fixed.total_seconds())
    quarters, codes = np.unique(
        np.where(np.isfinite(seconds), seconds, 0) // _QUARTER_HOUR, return_inverse=True
    )
    offsets = []
    for quarter in quarters * _QUARTER_HOUR:
        if wall:
            moment = (_1970 + timedelta(seconds=quarter)).replace(tzinfo=zone)
        else:
            moment = datetime.fromtimestamp(quarter, zone)
        offset = moment.utcoffset() or timedelta()
        doubtful = wall and offset != moment.replace(fold=1).utcoffset()
        offsets.append(np.nan if doubtful else offset.total_seconds())
    return np.array(offsets)[codes]


def as_written_in(table: Table, stamps: dict[str, Stamps]) -> dict[str, Stamps]:
    """State the offsets of times that are `written_in` another zone than the city's."""
    if not table.settings.written_in:
        return stamps
    zone, first = ZoneInfo(table.settings.written_in), stamps[table.fields.times[0]]
    if first.numbered or (first.kind in ("seconds", "clock") and len(first.values)):
        raise InputError(
            f"{table.section}.written_in needs times with dates, which {table.name} lacks. "
            "Export it with dates, or in local time."
        )
    stated = dict(stamps)
    for name, (kind, values, offsets, _) in stamps.items():
        if kind == "clock" and first.kind == "dated":
            kind, values = "dated", after(first.values, values, name)
        if kind == "dated":
            stated[name] = Stamps(kind, values, offsets_in(table, name, values, offsets, zone))
    return stated


def offsets_in(
    table: Table, name: str, values: np.ndarray, stated: np.ndarray | float, zone: tzinfo
) -> np.ndarray:
    """Those stated, and the zone's for the other times."""
    local = utc_offsets(values, zone, wall=True)
    doubtful = np.isnan(stated) & np.isfinite(values) & np.isnan(local)
    table.refuse(
        doubtful, f"{table.label(name)} is repeated or skipped when the clocks change", name
    )
    if doubtful.any():
        # A doubtful time stays near its place, so that a window can still leave it out.
        local = np.where(doubtful, utc_offsets(values, zone), local)
    return np.where(np.isnan(stated), local, stated)


def local_times(tables: Tables) -> np.ndarray:
    """Each claim's creation on the wall clock: seconds from 1970, or from day 0."""
    assert tables.claims is not None
    created = tables.claims["created"]
    if tables.started and tables.time_zone:
        instants = created + datetime.fromisoformat(tables.started).timestamp()
        return instants + utc_offsets(instants, ZoneInfo(tables.time_zone))
    if tables.started:
        return created + wall_seconds(tables.started)
    return created + (tables.clock or 0.0) + (tables.day_number or 0) * DAY
