"""One written date or hour, as people and programs spell it."""

import re
from datetime import date
from functools import lru_cache
from typing import NamedTuple

from ..units import DAY, HOUR

ORDERS = ("day-first", "month-first", "year-first")
EPOCH = date(1970, 1, 1)
YEARS = range(1980, 2100)
LEAP_YEAR = 2000  # in which any day and month are a date

_MONTHS = "january february march april may june july august september october november december"
_FILLERS = re.compile(r"\b(?:mon|tue|wed|thu|fri|sat|sun)[a-z]*|(?<=\d)(?:st|nd|rd|th)\b|\bat\b")
_HEAD = re.compile(r"(?:(.+?)[\st,_]+)?([0-9]{1,2})")
_TAIL = re.compile(
    r"\s*(?:([ap])\.?\s?m\.?)?\s*(z|utc|gmt)?\s*(?:([-+−])([0-9]{1,2}):?([0-5][0-9])?)?"
)


class Hour(NamedTuple):
    """A written time without its minutes and seconds."""

    date: str  # empty for a clock time
    seconds: float  # after midnight; NaN if unreadable
    offset: float  # from UTC; NaN if none is stated


def parse_hour(text: str) -> Hour:
    """Read "5 Mar 2024 9: PM +01:00", or a date alone."""
    nan = float("nan")
    before, colon, after = text.lower().partition(":")
    if not colon:
        return Hour(before, 0.0 if before else nan, nan)
    head, tail = _HEAD.fullmatch(before), _TAIL.fullmatch(after)
    if not head or not tail:
        return Hour("", nan, nan)
    day, hour = head[1] or "", int(head[2])
    half, utc, sign, offset_hours, offset_minutes = tail.groups()
    offset = 0.0 if utc else nan
    if sign:
        offset = int(offset_hours) * HOUR + int(offset_minutes or 0) * 60
        offset *= 1 if sign == "+" else -1
    # Timetables write the small hours of a working day as 25:30.
    if hour > (12 if half else 24 if day else 47) or abs(offset) > 14 * HOUR:
        return Hour("", nan, nan)
    if half:
        hour = hour % 12 + (12 if half == "p" else 0)
    return Hour(day, hour * HOUR, offset)


@lru_cache(maxsize=4096)
def parse_date(text: str, order: str, assumed: bool, year: int | None = None) -> float:
    """Seconds from 1970 to the date, or NaN. `order` matters only where the spelling is open.

    `year` is for a date that has none.
    """
    parts = re.findall(r"[0-9]+|[^\W0-9_]+", _FILLERS.sub(" ", text))
    if len(parts) == 1 and len(text) == 8:
        parts = [text[:4], text[4:6], text[6:]]
    if len(parts) == 2 and year:
        parts, order = [*parts, str(year)], order.replace("year", "month")
    try:
        year, month, day = map(int, _year_month_day(parts, order, assumed and "-" not in text))
        year += 2000 if year < 80 else 1900 if year < 100 else 0
        return (date(year, month, day) - EPOCH).days * DAY
    except (ValueError, OverflowError):
        return float("nan")


def _year_month_day(parts: list[str], order: str, year_last: bool) -> tuple[str, str, str]:
    first, second, third = parts
    if len(first) == 4 and first.isdigit():
        return first, _month(second), third
    if first.isalpha():
        return third, _month(first), second
    if second.isalpha() or order == "day-first":
        return third, _month(second), first
    if order == "month-first":
        return third, first, second
    if year_last or len(third) > 2:
        raise ValueError(parts)
    return first, second, third


def _month(text: str) -> str:
    for number, name in enumerate(_MONTHS.split(), 1):
        if len(text) >= 3 and name.startswith(text):
            return str(number)
    return text
