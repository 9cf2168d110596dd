"""What each column of an unknown table seems to hold, going by its header and a sample."""

import re
from dataclasses import dataclass
from functools import cached_property
from typing import Literal

import numpy as np

from ...units import DAY
from ..cells import Cells
from ..dates import LEAP_YEAR, ORDERS, parse_date, parse_hour
from ..days import SHORT_WEEKDAYS
from ..fields import says, words_of
from ..table import is_blank

Kind = Literal["stamp", "date", "clock", "degrees", "number", "text"]

_SAMPLE = 2000
_CLOCK = re.compile(r"\d{1,2}:\d\d(:\d\d([.,]\d+)?)?\s*([ap]\.?m\.?)?", re.I)
_STAMP = re.compile(r".*\d\w*[\s,T].*\d:\d\d.*|\d{8}T\d{6}.*")
_COMPACT_DATE = re.compile(r"20[0-3]\d(0[1-9]|1[0-2])(0[1-9]|[12]\d|3[01])")
_MIDNIGHT = re.compile(r"[ T]00:00(:00)?$")
_MINUTES = re.compile(r":([0-5]\d)(?::([0-5]\d)(?:[.,]\d+)?)?")


@dataclass(frozen=True, eq=False)
class Profile:
    position: int  # from 0
    header: str
    cells: list[str]  # of the first rows; blanks are empty
    kind: Kind
    typical: float = np.nan

    @property
    def name(self) -> str:
        return f"'{self.header}'" if self.header else f"column {self.position + 1}"

    @property
    def words(self) -> list[str]:
        return words_of(self.header)

    def says(self, words: str) -> bool:
        return says(self.header, words)

    @property
    def is_numeric(self) -> bool:
        """Whatever its kind: a longitude in ten-millionths is as large as an epoch."""
        return bool(np.isfinite(self.typical))

    @property
    def is_count(self) -> bool:
        return self.kind == "number" and not np.any((self.values % 1 > 0) | (self.values < 0))

    @property
    def names_weekdays(self) -> bool:
        return any(self.cells) and {cell[:3].lower() for cell in self.cells} <= {
            *SHORT_WEEKDAYS,
            "",
        }

    @cached_property
    def values(self) -> np.ndarray:
        numbers = np.array([_number(cell) for cell in self.cells])
        return np.where(np.isinf(numbers), np.nan, numbers)

    @cached_property
    def seconds(self) -> np.ndarray:
        """Of a time: from 1970, or for a clock time from midnight."""
        if not self.is_numeric:
            return np.array([_written_seconds(cell[:80]) for cell in self.cells])
        if self.kind != "stamp":
            return self.values
        per_second = 1000.0 ** round(np.log10(self.typical / 1e9) / 3)
        return np.where(self.values > 0, self.values / per_second, np.nan)

    def seconds_after(self, other: "Profile") -> np.ndarray:
        """Row by row. A clock time is taken to lie within half a day of the other."""
        gaps = self.seconds - other.seconds
        return (gaps + DAY / 2) % DAY - DAY / 2 if "clock" in (self.kind, other.kind) else gaps


def profile_columns(cells: Cells) -> list[Profile]:
    positions = range(len(cells.headers))
    cells.load(positions, most_rows=_SAMPLE)
    texts = [f"if({is_blank(cells.text(i))}, '', {cells.text(i)})" for i in positions]
    return [
        Profile(i, cells.headers[i], list(sample), *_kind([cell for cell in sample if cell]))
        for i, sample in enumerate(cells.fetch(*texts))
    ]


def typical_gap(gaps: np.ndarray) -> float:
    """The median of those that are known, or NaN."""
    known = gaps[np.isfinite(gaps)]
    return float(np.median(known)) if len(known) else np.nan


def _written_seconds(cell: str) -> float:
    if not (match := _MINUTES.search(cell)):
        return np.nan
    hour = parse_hour(_MINUTES.sub(":", cell, count=1))
    days = (parse_date(hour.date, order, True, LEAP_YEAR) for order in ORDERS)
    day = next(filter(np.isfinite, days), np.nan) if hour.date else 0.0
    return day + hour.seconds - np.nan_to_num(hour.offset) + int(match[1]) * 60 + int(match[2] or 0)


def _kind(sample: list[str]) -> tuple[Kind, float]:
    def mostly(matches: list[object]) -> bool:
        return 2 * sum(map(bool, matches)) > len(matches)

    if mostly([_COMPACT_DATE.fullmatch(cell) for cell in sample]):
        return "date", np.nan
    if any(":" in cell for cell in sample):
        sample = [cell for cell in sample if cell != "0"]  # It stands for no time.
    numbers = np.array([_number(cell) for cell in sample])
    if mostly(list(np.isfinite(numbers))):
        return _numeric_kind(numbers[np.isfinite(numbers)])
    if mostly([_CLOCK.fullmatch(cell) for cell in sample]):
        return "clock", np.nan
    if mostly([_STAMP.fullmatch(cell[:80]) for cell in sample]):
        return "date" if all(map(_MIDNIGHT.search, sample)) else "stamp", np.nan
    dates = [[parse_date(cell[:40].lower(), o, True, LEAP_YEAR) for o in ORDERS] for cell in sample]
    return "date" if mostly([np.isfinite(day).any() for day in dates]) else "text", np.nan


def _number(cell: str) -> float:
    try:
        return float(cell.replace(",", ".").replace("−", "-"))
    except ValueError:
        return np.nan


def _numeric_kind(numbers: np.ndarray) -> tuple[Kind, float]:
    stated = numbers[numbers != 0]
    if not len(stated):
        return "number", 0.0
    low, typical, high = np.quantile(stated, [0.25, 0.5, 0.75])
    if any(9e8 * unit < low and high < 2.5e9 * unit for unit in (1, 1e3, 1e6, 1e9)):
        return "stamp", typical
    finely_written = np.mean(np.abs(stated * 100 - np.round(stated * 100)) > 1e-6) > 0.5
    in_one_city = abs(typical) <= 180 and high - low < 1
    return "degrees" if finely_written and in_one_city else "number", typical
