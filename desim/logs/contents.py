"""What goes into the table reader and what comes out. Importing this does not load the reader."""

from dataclasses import dataclass, field
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

from ..geography import Projection
from ..model import Columns
from .settings import TableFile

if TYPE_CHECKING:
    import pandas as pd


class TableInput(NamedTuple):
    settings: TableFile
    source: "Path | pd.DataFrame"


@dataclass(frozen=True)
class Tables:
    """Times are seconds from the start of the run, and places are metres."""

    claims: Columns | None = None
    couriers: Columns | None = None
    projection: Projection | None = None
    clock: float | None = None  # seconds after local midnight at time 0
    started: str | None = None  # time 0 as an ISO date and time
    skipped: Columns = field(default_factory=dict)  # table, row, id, reason
    notes: list[str] = field(default_factory=list)
    rows: Columns = field(default_factory=dict)  # by table: where in the file each row stood
