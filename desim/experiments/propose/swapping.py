"""A scenario with another log, or another roster, in place of its own."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

from ...logs.cells import open_cells
from ...logs.fields import CLAIMS, COURIERS, Fields
from ...scenario.parsing import apply_overrides, validate, with_local_files
from ...scenario.reading import with_roster
from ...scenario.scenario import Scenario
from ...units import DAY
from .run import guess_columns, require_file

_OF_ONE_FORMAT = ("sheet", "header", "encoding", "decimal")


def with_files(
    scenario: Scenario,
    overrides: Mapping[str, Any],
    log: str | Path | None,
    couriers: str | Path | None,
) -> Scenario:
    """Columns are read as before where they can be, or else guessed."""
    keys = apply_overrides(scenario.keys, with_local_files(overrides, scenario.folder))
    keys = with_roster(keys, scenario.folder)
    for fields, file in ((CLAIMS, log), (COURIERS, couriers)):
        if file:
            path = require_file(file).absolute()
            keys = apply_overrides(keys, {f"{fields.section}.file": str(path)})
            before = scenario.keys[fields.section]
            if path.suffix != Path(before.get("file", "")).suffix:
                stale = {k for k in _OF_ONE_FORMAT if keys[fields.section].get(k) == before.get(k)}
                keys = apply_overrides(keys, {f"{fields.section}.{key}": None for key in stale})
            _map_again(keys, fields, path)
    if log:
        window = [k for k in ("day", "start", "end") if k in scenario.keys.get("log", {})]
        keys = apply_overrides(keys, {f"log.{key}": None for key in window})
    keys["log"] = {"skip_bad_rows": True, **keys.get("log", {})}
    replaced = {"claims": log, "couriers": couriers}
    given = {name: value for name, value in scenario.given.items() if not replaced.get(name)}
    swapped = Scenario(keys, folder=scenario.folder, **given).with_processes(scenario.processes)
    if log and swapped.settings.couriers.generated and swapped.tables.claims is not None:
        span = swapped.tables.claims["created"].max(initial=0.0)
        return swapped.with_overrides({"couriers.until": couriers_until(span)})
    return swapped


def couriers_until(span: float) -> str:
    """A `couriers.until` that outlasts a log whose claims come for `span` seconds."""
    return f"{span // DAY + 2:.0f}d"


def _map_again(keys: dict[str, Any], fields: Fields, path: Path) -> None:
    table, layout = keys[fields.section], getattr(validate(keys), fields.section)
    with open_cells(path, layout, fields.section) as cells:
        there = {*cells.headers, *range(1, len(cells.headers) + 1)}
    columns = table.get("columns", {})
    gone = {
        ours
        for ours, theirs in columns.items()
        if not there >= set(theirs if isinstance(theirs, list) else [theirs])
    }
    table["columns"] = {ours: theirs for ours, theirs in columns.items() if ours not in gone}
    for key in table.keys() & {"after_created", "after_previous", "keep"}:
        table[key] = [n for n in table[key] if (n in there if key == "keep" else n not in gone)]
    if gone or not columns:
        guess_columns(keys, fields, path)
