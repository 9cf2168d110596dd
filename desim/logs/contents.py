"""What goes into the table reader and what comes out. Importing this does not load the reader."""

from dataclasses import dataclass, field
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from ..errors import InputError
from ..geography import Projection
from ..model import Columns
from .settings import TableFile

if TYPE_CHECKING:
    import pandas as pd


class NeedsOneDay(InputError):
    """The shifts are clock times, but the claims span several days: one must be chosen."""


class TableInput(NamedTuple):
    settings: TableFile
    source: "Path | pd.DataFrame"
    shift: float | None = None  # the length of shifts that have no end


class Zero(NamedTuple):
    """What time 0 stands for, as far as the tables say."""

    clock: float | None = None  # seconds after local midnight
    started: str | None = None  # an ISO date and time
    time_zone: str | None = None
    day_number: int | None = None  # in a log that numbers its days


class Doubt(NamedTuple):
    """A result that makes little sense, and the beginnings of the keys that could be the cause."""

    text: str
    keys: tuple[str, ...] = ()


@dataclass(frozen=True)
class Tables:
    """Times are seconds from the start of the run, and places are metres."""

    claims: Columns | None = None
    couriers: Columns | None = None
    projection: Projection | None = None
    clock: float | None = None  # seconds after local midnight at time 0
    started: str | None = None  # time 0 as an ISO date and time
    time_zone: str | None = None
    day_number: int | None = None  # of time 0, in a log that numbers its days
    skipped: Columns = field(default_factory=dict)  # table, row, id, reason
    notes: list[str] = field(default_factory=list)
    rows: Columns = field(default_factory=dict)  # by table: where in the file each row stood
    unused: dict[str, list[str]] = field(default_factory=dict)  # by table: headers not read
    doubts: list[Doubt] = field(default_factory=list)  # also among the notes
    places: Columns | None = None  # id, x, y
    sites: dict[str, Columns] = field(default_factory=dict)  # by key, such as "claims.source"
    matrix: Columns | None = None  # from and to, as rows of `places`; seconds, metres, hour
    # By `row`, rising: what was observed of each claim, in seconds after creation, and kept columns
    record: Columns | None = None

    def record_of(self, rows: np.ndarray) -> Columns:
        """That of the claims in these rows of the file. A row that it lacks is blank."""
        if self.record is None:
            return {}
        listed = self.record["row"]
        at = np.minimum(np.searchsorted(listed, rows), len(listed) - 1)
        return {
            name: np.where(listed[at] == rows, column[at], "" if column.dtype == object else np.nan)
            for name, column in self.record.items()
            if name != "row"
        }


def skipped_rows(
    table: str, columns: Columns, file_rows: np.ndarray, bad: np.ndarray, reasons: np.ndarray | str
) -> Columns:
    """The `bad` rows of a table, as `Tables.skipped` lists them."""
    count = len(rows := file_rows[bad])
    return {
        "table": np.full(count, table, object),
        "row": rows,
        "id": columns["id"][bad] if "id" in columns else np.full(count, "", object),
        "reason": np.full(count, reasons, object),
    }
