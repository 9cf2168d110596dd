"""A run in the formats that other tools read."""

from pathlib import Path

import pandas as pd

from ..errors import InputError, suggestion
from ..saving import new_folder
from .columns import TABLES
from .geojson import write_geojson
from .grubhub import write_solution
from .result import Result
from .spreadsheets import write_csv
from .storage import load_run

_METRICS = "metrics.csv"


def export(
    run: Result | str | Path, path: str | Path, format: str = "csv", overwrite: bool = False
) -> Path:
    """Write "csv" tables or a "grubhub" solution into a folder, or a "geojson" file."""
    writers = {"csv": _write_tables, "grubhub": write_solution, "geojson": write_geojson}
    if format.lower() not in writers:
        raise InputError(f"'{format}' is not an export format. {suggestion(format, writers)}")
    writers[format.lower()](load_run(run), path, overwrite)
    return Path(path).expanduser()


def _write_tables(result: Result, path: str | Path, overwrite: bool) -> None:
    with new_folder(path, _METRICS, overwrite, [f"{name}.csv" for name in TABLES]) as folder:
        for name in TABLES:
            if (table := result.read_table(name)) is not None:
                write_csv(table, folder / f"{name}.csv")
        metrics = {"metric": list(result.metrics), "value": list(result.metrics.values())}
        write_csv(pd.DataFrame(metrics), folder / _METRICS)
