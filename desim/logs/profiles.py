"""What each column of an unknown table seems to hold, going by its header and a sample."""

import re
from dataclasses import dataclass
from typing import Literal

import numpy as np

from .cells import Cells
from .dates import ORDERS, parse_date
from .table import is_blank

Kind = Literal["stamp", "date", "clock", "degrees", "number", "text"]

_SAMPLE = 2000
_CLOCK = re.compile(r"\d{1,2}:\d\d(:\d\d([.,]\d+)?)?\s*([ap]\.?m\.?)?", re.I)
_STAMP = re.compile(r".*\d[\s,T].*\d:\d\d.*|\d{8}T\d{6}.*")
_MIDNIGHT = re.compile(r"[ T]00:00(:00)?$")


@dataclass(frozen=True)
class Profile:
    position: int  # from 0
    header: str
    kind: Kind
    typical: float = np.nan

    @property
    def words(self) -> list[str]:
        spaced = re.sub(r"(?<=[a-z])(?=[A-Z])", " ", self.header)
        return re.findall(r"[^\W\d_]+", spaced.casefold())

    def says(self, words: str) -> bool:
        """Whether the header has one of these words; the longer ones may just begin its own."""
        return any(
            own == word or (len(word) > 3 and own.startswith(word))
            for word in words.split()
            for own in self.words
        )


def profile_columns(cells: Cells) -> list[Profile]:
    positions = range(len(cells.headers))
    cells.load(positions, most_rows=_SAMPLE)
    texts = [f"if({is_blank(cells.text(i))}, '', {cells.text(i)})" for i in positions]
    return [
        Profile(i, cells.headers[i], *_kind([cell for cell in sample if cell]))
        for i, sample in enumerate(cells.fetch(*texts))
    ]


def _kind(sample: list[str]) -> tuple[Kind, float]:
    def mostly(matches: list[object]) -> bool:
        return 2 * sum(map(bool, matches)) > len(matches)

    numbers = np.array([_number(cell) for cell in sample])
    if mostly(list(np.isfinite(numbers))):
        return _numeric_kind(numbers[np.isfinite(numbers)])
    if mostly([_CLOCK.fullmatch(cell) for cell in sample]):
        return "clock", np.nan
    if mostly([_STAMP.fullmatch(cell[:80]) for cell in sample]):
        return "date" if all(map(_MIDNIGHT.search, sample)) else "stamp", np.nan
    dates = [[parse_date(cell[:40].lower(), order, True) for order in ORDERS] for cell in sample]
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
