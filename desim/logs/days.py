"""The days that a table's times fall on: dates in any order, with or without a year, or numbers."""

from itertools import product

import numpy as np

from ..errors import InputError
from ..units import DAY, WEEKDAYS
from .dates import LEAP_YEAR, ORDERS, parse_date
from .fields import says
from .settings import LAST_DAY_NUMBER, LogSettings
from .table import Table, is_blank

_HALF_A_YEAR = 183 * DAY
SHORT_WEEKDAYS = [name[:3] for name in WEEKDAYS]


def is_weekday(header: str) -> bool:
    return says(header, "week dow")


def day_text(table: Table, positions: list[int]) -> str:
    """SQL for the day that these columns give together; empty where they do not."""
    parts = [_as_number(table.cells.text(position)) for position in positions]
    if len(parts) == 2 and is_weekday(table.cells.headers[positions[1]]):
        # The 9th is another day when it is a Monday than when it is a Friday.
        day, weekday = (f"try_cast({part} as smallint)::int" for part in parts)
        return f"coalesce((100 * (1 + ({weekday} + 35 - {day}) % 7) + {day})::varchar, '')"
    blank = " or ".join(map(is_blank, parts))
    joined = f"concat_ws('-', {', '.join(parts)})"
    return f"if({blank}, '', regexp_replace({joined}, '[ T]00:00(:00)?$', ''))"


def _as_number(text: str) -> str:
    """SQL that makes 4 of "Thursday", and of the "4.0" that pandas writes beside a blank."""
    weekday = f"list_position({SHORT_WEEKDAYS}, lower({text})[:3])::varchar"
    is_word = f"regexp_full_match({text}, '[A-Za-z]+')"
    whole = rf"regexp_replace({text}, '^(\d+)\.0+$', '\1')"
    return f"coalesce(if({is_word}, {weekday}, {whole}), {text})"


def are_numbered(days: list[str]) -> bool:
    return 2 * sum(map(_is_number, days)) > len(days)


def _is_number(day: str) -> bool:
    return day.isdecimal() and len(day) < 5 and int(day) <= LAST_DAY_NUMBER


def read_days(table: Table, days: list[str], log: LogSettings) -> dict[str, float]:
    """Seconds from 1970 to each day, or from day 0; NaN for those that cannot be read."""
    if are_numbered(days):
        return {day: int(day) * DAY if _is_number(day) else np.nan for day in days}
    seconds = _in_best_order(table, days, log.date_order, None)
    if 2 * np.isfinite(seconds).sum() < len(days):
        seconds = _without_year(table, days, log, seconds)
    return dict(zip(days, seconds, strict=True))


def _without_year(
    table: Table, days: list[str], log: LogSettings, otherwise: np.ndarray
) -> np.ndarray:
    readable = [
        day
        for day, order in product(days, ORDERS)
        if np.isfinite(parse_date(day, order, True, LEAP_YEAR))
        and np.isnan(parse_date(day, order, True))
    ]
    if 2 * len(set(readable)) <= len(days):
        return otherwise
    if log.year is None:
        raise InputError(
            f"{table.name}: dates such as '{readable[0]}' have no year. "
            "Set log.year to that of the first day."
        )
    this, following = (_in_best_order(table, days, log.date_order, log.year + n) for n in (0, 1))
    # A log of December and January runs into the next year.
    known = np.unique(this[np.isfinite(this)])
    if len(known) > 1 and (gaps := np.diff(known)).max() > _HALF_A_YEAR:
        return np.where(this > known[gaps.argmax()], this, following)
    return this


def _in_best_order(
    table: Table, days: list[str], order: str | None, year: int | None
) -> np.ndarray:
    """Read all of a table's dates in the one order that fits most of them."""
    orders = [order] if order else ORDERS[:2] if year else ORDERS
    readings = np.array([[parse_date(text, o, not order, year) for text in days] for o in orders])
    fitting = np.isfinite(readings).sum(axis=1)
    best = np.flatnonzero(fitting == fitting.max())
    for rival in best[1:]:
        same = (readings[rival] == readings[best[0]]) | np.isnan(readings[best[0]])
        if not same.all():
            choices = " or ".join(f'"{orders[i]}"' for i in best)
            raise InputError(
                f"{table.name}: the order of day and month in '{days[np.argmin(same)]}' is "
                f"ambiguous. Set log.date_order to {choices}."
            )
    return readings[best[0]]
