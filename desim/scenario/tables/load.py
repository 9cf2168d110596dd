"""Users' claims and courier tables, as columns of seconds and metres."""

from dataclasses import dataclass, field
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

from ...geography import Projection
from ...model import Columns
from .settings import LogSettings, TableFile

if TYPE_CHECKING:
    import pandas as pd


class TableInput(NamedTuple):
    settings: TableFile
    source: "Path | pd.DataFrame"


@dataclass(frozen=True)
class Tables:
    claims: Columns | None = None
    couriers: Columns | None = None
    projection: Projection | None = None
    clock: float | None = None
    started: str | None = None
    skipped: Columns = field(default_factory=dict)
    notes: list[str] = field(default_factory=list)


def load_tables(claims: TableInput | None, couriers: TableInput | None, log: LogSettings) -> Tables:
    return Tables(claims and _read(claims), couriers and _read(couriers))


def _read(table: TableInput) -> Columns:
    import pandas as pd

    frame = table.source
    if isinstance(frame, Path):
        frame = pd.read_csv(frame, dtype={"id": str}, float_precision="round_trip")
    frame = frame.rename(columns={v: k for k, v in (table.settings.columns or {}).items()})
    text = ("id", "type", "courier_types")
    return {
        name: cells.astype(str).to_numpy(object) if name in text else cells.to_numpy(float, True)
        for name, cells in frame.items()
    }
