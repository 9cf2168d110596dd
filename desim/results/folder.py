"""A run folder: its manifest, and writing it."""

import platform
import shutil
from collections.abc import Callable
from dataclasses import dataclass
from functools import cache
from importlib.metadata import version
from pathlib import Path
from typing import Any

from pydantic import TypeAdapter

from ..errors import InputError
from ..formats import Format
from ..saving import new_folder
from ..version import VERSION
from .columns import OWN_TABLES, TABLES
from .contents import Contents, RunInfo

FORMAT = Format(1, "Copy the folder again, or repeat the run.")
MARKER, SCENARIO_FILE, INPUTS = "run.json", "scenario.toml", "inputs"
_LIBRARIES = ("numpy", "scipy", "numba", "simpy", "pandas", "pyarrow")


@dataclass(frozen=True)
class Manifest:
    """What run.json holds."""

    format: int
    versions: dict[str, str]
    info: RunInfo
    metrics: dict[str, int | float | None]
    timing: dict[str, int | float | None]


def save_run(result: Contents, path: str | Path, overwrite: bool) -> Path:
    with new_folder(path, MARKER, overwrite, [INPUTS, *table_files(".parquet")]) as folder:
        write_tables(result, folder, ".parquet", lambda t, path: t.to_parquet(path, index=False))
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
        manifest = Manifest(FORMAT.version, versions, result.info, result.metrics, result.timing)
        (folder / MARKER).write_bytes(_json().dump_json(manifest, indent=2) + b"\n")
    return Path(path).expanduser()


def table_files(suffix: str) -> list[str]:
    """All that `write_tables` may put in a folder."""
    return [OWN_TABLES.rstrip("/"), *(name + suffix for name in TABLES)]


def write_tables(
    result: Contents, folder: Path, suffix: str, write: Callable[[Any, Path], None]
) -> None:
    if result.info.tables:
        (folder / OWN_TABLES).mkdir()
    for name in (*TABLES, *(OWN_TABLES + name for name in result.info.tables)):
        if (table := result.read_table(name)) is not None:
            write(table, folder / (name + suffix))
        del table  # before the next is made, which may be as large


def read_manifest(folder: Path) -> Manifest:
    if not folder.exists():
        raise InputError(f"{folder}: there is no such folder. `desim run --out` writes a run.")
    if not (folder / MARKER).is_file():
        raise InputError(
            f"{folder} is not a run folder: it has no {MARKER}. `desim run --out` writes one."
        )
    return FORMAT.read(folder / MARKER, _json().validate_python)


@cache
def _json() -> TypeAdapter[Manifest]:
    return TypeAdapter(Manifest)
