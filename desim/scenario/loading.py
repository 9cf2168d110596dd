"""Finding a scenario by name or path."""

import shlex
from collections.abc import Mapping
from difflib import get_close_matches
from importlib.resources import files
from pathlib import Path
from typing import Any

from ..errors import InputError, suggestion
from ..travel.function import TravelFunction
from .parsing import apply_overrides, read_toml, with_local_files
from .scenario import Scenario


def bundled_scenarios() -> dict[str, Path]:
    folder = Path(str(files("desim.scenarios")))
    return {path.stem: path for path in sorted(folder.glob("*.toml"))}


def load_scenario(
    source: str | Path | Scenario,
    overrides: Mapping[str, Any] | None = None,
    *,
    travel: TravelFunction | None = None,
) -> Scenario:
    """A bundled name, a TOML file, a folder with scenario.toml, or a Grubhub instance folder.

    `overrides` sets dotted keys, as in {"couriers.speed": "20km/h"}. `travel` is a function
    that gives travel times.
    """
    if isinstance(source, Scenario):
        return _varied(source, overrides, travel)
    path = _find(source)
    try:
        if path.is_dir():
            from .grubhub import load_grubhub

            return _varied(load_grubhub(path), overrides, travel)
        name = path.absolute().parent.name if path.stem == "scenario" else path.stem
        overrides = with_local_files(overrides or {}, path.parent)
        keys = apply_overrides({"name": name, **read_toml(path)}, overrides)
        return Scenario(keys, folder=path.parent, travel=travel)
    except InputError as error:
        if str(error).startswith(str(path)):
            raise
        raise InputError(f"{source}: {error}") from None


def _varied(
    scenario: Scenario, overrides: Mapping[str, Any] | None, travel: TravelFunction | None
) -> Scenario:
    if travel is not None:
        given: dict[str, Any] = scenario.given | {"travel": travel}
        own = Scenario(scenario.keys, folder=scenario.folder, **given)
        scenario = own.with_processes(scenario.processes)
    return scenario.with_overrides(overrides) if overrides else scenario


def _find(source: str | Path) -> Path:
    bundled, path = bundled_scenarios(), Path(source).expanduser()
    if isinstance(source, str) and source in bundled:
        return bundled[source]
    if (path / "scenario.toml").is_file():
        return path / "scenario.toml"
    if not path.exists():
        hint = _similar_file(path, bundled)
        raise InputError(f"{source}: no such file, folder or bundled scenario. {hint}".rstrip())
    if path.suffix.lower() in (".csv", ".tsv", ".gz", ".parquet", ".xlsx", ".xls"):
        command = f"desim init --from {shlex.quote(str(source))}"
        raise InputError(f"{source}: a log is not a scenario. Run `{command}`.")
    if path.suffix.lower() == ".py":
        raise InputError(
            f"{source} is not a scenario. A dispatcher goes after -d, as FILE.py:NAME."
        )
    if path.is_dir() and not any(path.glob("*.txt")) and (inside := sorted(path.glob("*.toml"))):
        raise InputError(f"{source} is a folder. Name a scenario in it, such as {inside[0]}.")
    return path


def _similar_file(path: Path, bundled: Mapping[str, Path]) -> str:
    """Advice for a path that is not there. People often keep theirs in a folder `scenarios`."""
    nearby = (file for below in ("scenarios/", "") for file in path.parent.glob(below + "*.toml"))
    by_name = {file.stem: str(file) for file in nearby} | {name: name for name in bundled}
    if close := get_close_matches(path.stem, by_name, n=1):
        return f"Did you mean '{by_name[close[0]]}'?"
    return "" if path.suffix or len(path.parts) > 1 else suggestion(path.name, bundled)
