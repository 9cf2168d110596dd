"""Finding a scenario by name or path."""

from collections.abc import Mapping
from importlib.resources import files
from pathlib import Path
from typing import Any

from ..errors import InputError, suggestion
from .parsing import apply_overrides, read_toml
from .scenario import Scenario


def bundled_scenarios() -> dict[str, Path]:
    folder = Path(str(files("desim.scenarios")))
    return {path.stem: path for path in sorted(folder.glob("*.toml"))}


def load_scenario(
    source: str | Path | Scenario, overrides: Mapping[str, Any] | None = None
) -> Scenario:
    """A bundled name, a TOML file, a folder with scenario.toml, or a Grubhub instance folder.

    `overrides` sets dotted keys, as in {"couriers.speed": "20km/h"}.
    """
    if isinstance(source, Scenario):
        return source.with_overrides(overrides) if overrides else source
    path = _find(source)
    try:
        if path.is_dir():
            from .grubhub import load_grubhub

            scenario = load_grubhub(path)
            return scenario.with_overrides(overrides) if overrides else scenario
        name = path.absolute().parent.name if path.stem == "scenario" else path.stem
        keys = apply_overrides({"name": name, **read_toml(path)}, overrides or {})
        return Scenario(keys, folder=path.parent)
    except InputError as error:
        if str(error).startswith(str(path)):
            raise
        raise InputError(f"{source}: {error}") from None


def _find(source: str | Path) -> Path:
    bundled, path = bundled_scenarios(), Path(source).expanduser()
    if isinstance(source, str) and source in bundled:
        return bundled[source]
    if (path / "scenario.toml").is_file():
        return path / "scenario.toml"
    if not path.exists():
        hint = "" if path.suffix or len(path.parts) > 1 else " " + suggestion(path.name, bundled)
        raise InputError(f"{source}: no such file, folder or bundled scenario.{hint}")
    if path.suffix.lower() in (".csv", ".tsv", ".gz", ".parquet", ".xlsx", ".xls"):
        raise InputError(f"{source}: a log is not a scenario. Run `desim init --from {source}`.")
    return path
