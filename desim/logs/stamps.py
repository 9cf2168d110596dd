"""A table's time columns, each read as what it is: seconds, clock times or dated times."""

from typing import Literal, NamedTuple

import numpy as np

from ..units import DAY
from .dates import YEARS, Hour, parse_hour
from .days import are_numbered, day_text, read_days
from .quantities import parse_numbers, read_durations
from .record import check_relative
from .settings import LogSettings
from .table import Table, is_blank

_YEAR = 365.2425 * DAY
_EARLIEST, _LATEST = (YEARS.start - 1970) * _YEAR - DAY, (YEARS.stop - 1970) * _YEAR
_SMALLEST_EPOCH = 1e8
_SPREADSHEET_1970 = 25569
# The usual spelling, which DuckDB reads faster whole: as seconds after the first hour of 1970.
_ISO = r"\d{4}-\d\d-\d\d[ T]\d\d:\d\d:\d\d(?:\.\d+)?Z?"
_MINUTES = r":[0-5]\d(?::[0-5]\d(?:[.,]\d+)?)?"


class Stamps(NamedTuple):
    """Seconds as written: from 0, from midnight, or from 1970 on the wall clock or in UTC."""

    kind: Literal["seconds", "clock", "dated", "epoch"]
    values: np.ndarray
    offsets: np.ndarray | float = np.nan  # from UTC, where stated
    numbered: bool = False  # the days have numbers, not dates, and count from day 0


class _Written(NamedTuple):
    """Text times. A log has few distinct hours, so Python reads each once and SQL the rest."""

    hours: list[Hour]
    codes: np.ndarray
    after_hour: np.ndarray
    blank: np.ndarray
    never: np.ndarray


def read_stamps(table: Table, log: LogSettings) -> dict[str, Stamps]:
    relative = check_relative(table)
    names = [name for name in table.fields.stamps if name in table.found and name not in relative]
    written = {name: _split(table, name) for name in names if _is_written(table, name)}
    dates = {hour.date for column in written.values() for hour in column.hours} - {""}
    days, numbered = read_days(table, sorted(dates), log), are_numbered(list(dates))
    stamps = {
        name: _join(table, name, written[name], days) if name in written else _bare(table, name)
        for name in names
    }
    for name, (kind, values, *_) in stamps.items():
        if kind == "dated" and numbered:
            stamps[name] = stamps[name]._replace(numbered=True)
        elif kind in ("dated", "epoch"):
            if name != names[0]:
                values[np.abs(values) < DAY] = np.nan  # a blank, stored as 0 and written as 1970
            absurd = np.isfinite(values) & ((values < _EARLIEST) | (values > _LATEST))
            years = f"{YEARS.start} to {YEARS.stop - 1}"
            table.refuse(absurd, f"{table.label(name)} is not in the years {years}", name)
            values[absurd] = np.nan
    return stamps


def _is_no_time(text: str) -> str:
    """SQL for blanks, and for the zeros that databases write in place of a time."""
    zeros = f"{text} in ('0', '-1') or {text} like '0000-00-00%' or {text} like '0001-01-01%'"
    return f"({is_blank(text)} or {zeros})"


def _is_written(table: Table, name: str) -> bool:
    if len(table.found[name]) > 1:
        return True
    if table.found[name][0] in table.cells.numeric:
        return False
    text = table.text(name)
    share = table.cells.one(
        rf"""select avg(regexp_matches(cell, ':|\d[-/. ]\w+[-/., ]+\d|^\pL+ \d|\dT\d')::int)
            from (select {text} as cell from cells
                where not {_is_no_time(text)} and regexp_matches({text}, '\d') limit 2000)"""
    )[0]
    return bool(share and share >= 0.5)


def _split(table: Table, name: str) -> _Written:
    text = time = table.text(name)
    first, day = table.fields.times[0], table.found[name][:-1]
    # A later time that shares the first's date column may lie past midnight: it is a clock time.
    if day and (name == first or day != table.found[first][:-1]):
        date = day_text(table, day)
        text = f"if(contains({time}, ':') and {date} <> '', {date} || ' ' || {time}, '')"
    compact = r"'T(\d\d)(\d\d)(\d\d)', 'T\1:\2:\3'"
    table.cells.database.execute(
        f"""create or replace temp table parts as
        with whole as (
            select {_is_no_time(time)} as blank,
                if(contains({text}, ':'), {text}, regexp_replace({text}, {compact})) as stamp
            from cells
        ), usual as (
            select blank, stamp,
                if(regexp_full_match(stamp, '{_ISO}'),
                    epoch(try_cast(stamp as timestamp)), null) as iso
            from whole
        ), cut as (
            select blank, iso,
                case when iso is null then regexp_replace(stamp, '{_MINUTES}', ':')
                    when stamp like '%Z' then '1970-01-01 0:Z' else '1970-01-01 0:' end as hour,
                if(iso is null,
                    replace(regexp_extract(stamp, '{_MINUTES}'), ',', '.'), '') as digits
            from usual
        )
        select blank, hour, coalesce(iso, coalesce(try_cast(substr(digits, 2, 2) as int), 0) * 60
            + coalesce(try_cast(substr(digits, 5) as double), 0)) as after_hour
        from cut"""
    )
    labels, codes = table.cells.categories("hour", "parts")
    after_hour, blank = table.cells.fetch("after_hour", "blank", source="parts")
    never = np.array([label.lower() in ("inf", "infinity", "never") for label in labels], bool)
    return _Written(list(map(parse_hour, labels)), codes, after_hour, blank, never[codes])


def _join(table: Table, name: str, column: _Written, days: dict[str, float]) -> Stamps:
    day = np.array([days.get(hour.date, 0.0) for hour in column.hours])
    start = np.array([hour.seconds for hour in column.hours]) + day
    offsets = np.array([hour.offset for hour in column.hours])[column.codes]
    dated = np.array([bool(hour.date) for hour in column.hours], bool)[column.codes]
    values = start[column.codes] + column.after_hour
    values[column.blank] = np.nan
    readable = np.isfinite(values)
    is_dated = 2 * np.count_nonzero(dated & readable) >= np.count_nonzero(readable)
    values[(dated != is_dated) | (~dated & np.isfinite(offsets))] = np.nan
    values[column.never] = np.inf
    kind = "date and time" if is_dated else "clock time"
    table.refuse(np.isnan(values) & ~column.blank, f"{table.label(name)} is not a {kind}", name)
    known = np.flatnonzero(np.isfinite(values))
    at_midnight = is_dated and len(known) and not np.any(values[known] % DAY)
    if at_midnight and ":" not in table.quote(known[0], name):
        advice = f'Write {name} = ["date column", "time column"] under [{table.section}.columns].'
        raise table.error(known[0], name, f"has no time of day. {advice}")
    return Stamps("dated" if is_dated else "clock", values, offsets)


def _bare(table: Table, name: str) -> Stamps:
    values, unreadable = parse_numbers(table, name)
    first = table.fields.times[0]
    placing = values if name == first else parse_numbers(table, first)[0]
    from_zero = np.any(placing < _SMALLEST_EPOCH) and not np.any(placing >= _SMALLEST_EPOCH)
    counts_days = table.settings.time_unit == "spreadsheet" and np.any(placing > 2)
    if name != first and (counts_days or not from_zero):
        # Beside dates or epochs, 0 and -1 are how databases leave a time out.
        values = np.where((values == 0) | (values == -1), np.nan, values)
        if np.isnan(values).all() and not unreadable.any():
            return Stamps("seconds", values)
    finite = values[np.isfinite(values)]
    typical = np.median(finite) if len(finite) else 0.0
    if table.settings.time_unit == "spreadsheet":
        table.refuse(unreadable, f"{table.label(name)} is not a time", name)
        if typical < 2:
            return Stamps("clock", np.round(values * DAY))
        return Stamps("dated", np.round((values - _SPREADSHEET_1970) * DAY))
    if name == first and not table.settings.time_unit and len(finite):
        _refuse_disguised_dates(table, name, values, finite)
    # A courier's `end` of 1e9 beside a `start` of 0 stands for "never", not for 2001.
    if typical < _SMALLEST_EPOCH or from_zero or (table.settings.time_unit and typical < 3e8):
        return Stamps("seconds", read_durations(table, name, "time_unit"))
    table.refuse(unreadable, f"{table.label(name)} is not a time", name)
    per_second = 1000.0 ** min(int(np.log10(typical / _SMALLEST_EPOCH) // 3), 3)
    return Stamps("epoch", values / per_second, 0.0)


def _refuse_disguised_dates(
    table: Table, name: str, values: np.ndarray, finite: np.ndarray
) -> None:
    index, low, high = int(np.argmax(np.isfinite(values))), finite.min(), finite.max()
    key = f"{table.section}.time_unit"
    fine = np.any(np.abs(finite * 100 - np.round(finite * 100)) > 1e-3)
    if low >= 36526 and high < min(low + 400, 55000) and fine:
        problem = f'may be a spreadsheet\'s count of days. Set {key} to "spreadsheet" or "s".'
        raise table.error(index, name, problem)
    if any(1990 * size <= low and high < 2100 * size for size in (1e4, 1e8, 1e10)):
        problem = "looks like a date without separators. Export it as 2024-03-05 17:30:00."
        raise table.error(index, name, problem)
