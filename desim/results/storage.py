"""Run folders."""

import json
import platform
import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from functools import cache, partial
from importlib.metadata import version
from pathlib import Path
from typing import Any

from pydantic import TypeAdapter, ValidationError

from ..errors import InputError
from ..saving import new_folder
from ..scenario.parsing import read_toml, validate
from ..version import VERSION
from .columns import STREET_TABLES, TABLES, TEXT_COLUMNS
from .result import Result, RunInfo

FORMAT_VERSION = 1
MARKER, SCENARIO_FILE, INPUTS = "run.json", "scenario.toml", "inputs"
_LIBRARIES = ("numpy", "scipy", "numba", "simpy", "pandas", "pyarrow")
_ADVICE = "Copy the folder again, or repeat the run."


@dataclass(frozen=True)
class Manifest:
    """What run.json holds."""

    format: int
    versions: dict[str, str]
    info: RunInfo
    metrics: dict[str, int | float | None]
    timing: dict[str, int | float | None]


def save_run(result: Result, path: str | Path, overwrite: bool) -> Path:
    ours = [INPUTS, *(f"{name}.parquet" for name in TABLES)]
    with new_folder(path, MARKER, overwrite, ours) as folder:
        for name in TABLES:
            if (table := result.read_table(name)) is not None:
                table.to_parquet(folder / f"{name}.parquet", index=False)
            del table
        if result.scenario:
            from ..scenario.freezing import freeze

            freeze(result.scenario, folder / SCENARIO_FILE, INPUTS)
            versions = {"desim": VERSION, "python": platform.python_version()}
            versions |= {name: version(name) for name in _LIBRARIES}
        else:
            assert result.folder
            shutil.copyfile(result.folder / SCENARIO_FILE, folder / SCENARIO_FILE)
            if (result.folder / INPUTS).is_dir():
                shutil.copytree(result.folder / INPUTS, folder / INPUTS, symlinks=True)
            versions = read_manifest(result.folder).versions
        manifest = Manifest(FORMAT_VERSION, versions, result.info, result.metrics, result.timing)
        (folder / MARKER).write_bytes(_json().dump_json(manifest, indent=2) + b"\n")
    return Path(path).expanduser()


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
    names = tuple(name for name in TABLES if settings.travel.on_roads or name not in STREET_TABLES)
    for name in names:
        _check_table(folder, name)
    folder = folder.absolute()
    read = partial(_read_table, folder, names, manifest)
    return Result(manifest.info, settings, manifest.metrics, manifest.timing, read, folder=folder)


def read_manifest(folder: Path) -> Manifest:
    if not folder.exists():
        raise InputError(f"{folder}: there is no such folder. `desim run --out` writes a run.")
    if not (folder / MARKER).is_file():
        raise InputError(
            f"{folder} is not a run folder: it has no {MARKER}. `desim run --out` writes one."
        )
    with _reading(folder, MARKER):
        text = (folder / MARKER).read_text("utf-8-sig")
        stated = json.loads(text)
        found = stated.get("format") if isinstance(stated, dict) else None
        if not (isinstance(found, int) and found > FORMAT_VERSION):
            return _json().validate_json(text)
    raise InputError(
        f"{folder}: its format, {found}, is newer than desim {VERSION} reads. Upgrade desim."
    )


@cache
def _json() -> TypeAdapter[Manifest]:
    return TypeAdapter(Manifest)


def _check_table(folder: Path, name: str) -> None:
    import pyarrow as pa
    import pyarrow.parquet as pq

    with _reading(folder, f"{name}.parquet") as path:
        schema = pq.read_schema(path)
        for column in TABLES[name]:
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

    with _reading(folder, file) as path:
        return pd.read_parquet(path)


@contextmanager
def _reading(folder: Path, file: str) -> Iterator[Path]:
    try:
        yield folder / file
    except FileNotFoundError:
        raise InputError(f"{folder}: its {file} is missing. {_ADVICE}") from None
    except ValidationError as error:
        fault = error.errors()[0]
        cause = f"{'.'.join(map(str, fault['loc']))}: {fault['msg']}"
        raise InputError(f"{folder}: its {file} is damaged ({cause}). {_ADVICE}") from None
    except (OSError, ValueError, KeyError, NotImplementedError, RecursionError) as error:
        cause = str(error).strip().partition("\n")[0].rstrip(".")
        raise InputError(f"{folder}: its {file} is damaged ({cause}). {_ADVICE}") from None
