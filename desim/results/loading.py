"""Reading a run folder back."""

from functools import partial
from pathlib import Path
from typing import Any

from ..errors import InputError
from ..saving import is_table_name
from ..scenario.parsing import read_toml, validate
from .columns import OWN_TABLES, ROTA_TABLES, STREET_TABLES, TABLES, TEXT_COLUMNS
from .folder import FORMAT, MARKER, SCENARIO_FILE, Manifest, read_manifest
from .result import Result


def load_run(path: str | Path | Result) -> Result:
    """The result in a run folder. Tables are read when they are first used."""
    if isinstance(path, Result):
        return path
    folder = Path(path).expanduser()
    manifest = read_manifest(folder)
    try:
        settings = validate(read_toml(folder / SCENARIO_FILE))
    except InputError as error:
        raise InputError(f"{folder}: its {SCENARIO_FILE} is damaged. {error}") from None
    absent: tuple[str, ...] = () if settings.travel.on_roads else STREET_TABLES
    absent += () if manifest.info.processes else ("actions",)
    absent += () if settings.travel.function else ("answers",)
    absent += tuple(name for name in ROTA_TABLES if name not in manifest.info.rota_tables)
    names = tuple(name for name in TABLES if name not in absent)
    if not all(map(is_table_name, manifest.info.tables)):
        raise InputError(f"{folder}: its {MARKER} is damaged: a table's name is not a word.")
    names += tuple(OWN_TABLES + name for name in manifest.info.tables)
    for name in names:
        _check_table(folder, name)
    folder = folder.absolute()
    read = partial(_read_table, folder, names, manifest)
    return Result(manifest.info, settings, manifest.metrics, manifest.timing, read, folder=folder)


def _check_table(folder: Path, name: str) -> None:
    import pyarrow as pa
    import pyarrow.parquet as pq

    with FORMAT.reading(folder / f"{name}.parquet") as path:
        schema = pq.read_schema(path)
        for column in TABLES.get(name, ()):
            if column not in schema.names:
                raise ValueError(f"the column '{column}' is missing")
            kind = schema.field(column).type
            numeric = pa.types.is_primitive(kind) and not pa.types.is_temporal(kind)
            if column not in TEXT_COLUMNS and not numeric:
                raise ValueError(f"the column '{column}' does not hold numbers")


def _read_table(folder: Path, names: tuple[str, ...], manifest: Manifest, name: str) -> Any:
    if name not in names:
        return None
    if read_manifest(folder).timing != manifest.timing:
        raise InputError(f"{folder} has been overwritten since it was loaded. Load it again.")
    return read_parquet(folder, f"{name}.parquet")


def read_parquet(folder: Path, file: str) -> Any:
    import pandas as pd

    with FORMAT.reading(folder / file) as path:
        return pd.read_parquet(path)
