"""A run in the formats that other tools read."""

from pathlib import Path

import pandas as pd

from ..errors import InputError, suggestion
from ..saving import new_folder
from .folder import table_files, write_tables
from .geojson import write_geojson
from .grubhub import write_solution
from .loading import load_run
from .result import Result
from .spreadsheets import write_csv

_METRICS = "metrics.csv"
_GEOJSON = (".geojson", ".json")
_NOT_WRITTEN = (".xlsx", ".xls", ".ods", ".parquet", ".zip", ".shp", ".kml", ".gpkg")


def export(
    run: Result | str | Path, path: str | Path, format: str | None = None, overwrite: bool = False
) -> Path:
    """Write "csv" tables or a "grubhub" solution into a folder, or a "geojson" file.

    Without a format, a path that ends in .geojson or .json means the last, and others the first.
    """
    path = Path(path).expanduser()
    suffix = "" if path.is_dir() else path.suffix.lower()
    format = format or ("geojson" if suffix in _GEOJSON else "csv")
    writers = {"csv": _write_csv_folder, "grubhub": write_solution, "geojson": write_geojson}
    if format.lower() not in writers:
        raise InputError(f"'{format}' is not an export format. {suggestion(format, writers)}")
    if suffix in _NOT_WRITTEN or (suffix in _GEOJSON and format.lower() != "geojson"):
        kind = "a .geojson file" if format.lower() == "geojson" else "a folder of text tables"
        raise InputError(f"{path}: the {format} export is {kind}, not {suffix}. Name it so.")
    writers[format.lower()](load_run(run), path, overwrite)
    return path


def _write_csv_folder(result: Result, path: str | Path, overwrite: bool) -> None:
    with new_folder(path, _METRICS, overwrite, table_files(".csv")) as folder:
        write_tables(result, folder, ".csv", write_csv)
        metrics = {"metric": list(result.metrics), "value": list(result.metrics.values())}
        write_csv(pd.DataFrame(metrics), folder / _METRICS)
