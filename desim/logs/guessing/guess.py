"""The settings that read one table, with the user's own taking precedence."""

from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple

from ..cells import open_cells
from ..fields import Fields, lookalike, plain
from ..quantities import unit_in_header
from ..settings import TableFile
from .choices import Choices
from .ids import guess_id
from .outcomes import guess_kept
from .places import guess_places
from .profiles import Profile
from .times import guess_times

if TYPE_CHECKING:
    import pandas as pd


class Guess(NamedTuple):
    keys: dict[str, Any]  # of the table's section
    log: dict[str, Any]  # of [log]
    notes: list[str]
    unused: list[str]


def guess_table(
    source: "Path | pd.DataFrame", fields: Fields, given: TableFile, has_shift: bool
) -> Guess:
    with open_cells(source, given, fields.section) as cells:
        choices = Choices(cells, fields, given, has_shift)
        guess_places(choices)
        guess_times(choices)
        (_guess_durations if fields.section == "claims" else _guess_vehicles)(choices)
        guess_id(choices)
    _ignore_lookalikes(choices)
    if fields.observed:
        guess_kept(choices)
    keys = choices.keys | ({"ignore": choices.ignored} if choices.ignored else {})
    keys |= given.model_dump(exclude_none=True, exclude={"columns", "ignore", "file"})
    keys["columns"] = {
        ours: _reference(choices.chosen[ours], cells.headers)
        for ours in fields.names
        if ours in choices.chosen
    }
    filtered = {"", *map(plain, given.filtered)}
    unused = [column.header for column in choices.free if plain(column.header) not in filtered]
    return Guess(keys, choices.log, choices.notes, unused)


def _guess_vehicles(choices: Choices) -> None:
    texts = [c for c in choices.free if c.kind == "text" and not c.says("id number plate")]
    choices.take("type", [c for c in texts if c.says("vehicle type mode transport")])
    for column in choices.free:
        unit = unit_in_header(column.header, "speed")
        if unit and column.says("speed") and choices.take("speed", [column]):
            choices.keys["speed_unit"] = unit
    speed, unit = choices.chosen.get("speed"), choices.given.speed_unit
    if speed and speed[0].is_numeric and not (unit or "speed_unit" in choices.keys):
        choices.note(
            f"{speed[0].name} is read in m/s, which makes {speed[0].typical * 3.6:.0f} km/h "
            "typical; couriers.speed_unit gives another unit."
        )


def _guess_durations(choices: Choices) -> None:
    for ours, words in (
        ("ready", "prep"),
        *((name, "") for name in ("pickup_service", "dropoff_service")),
    ):
        for column in choices.free:
            unit = unit_in_header(column.header)
            named = column.says(words) or (not words and lookalike(ours, [column.header]))
            fits = unit and unit == choices.keys.get("duration_unit", unit)
            if named and fits and column.kind == "number" and choices.take(ours, [column]):
                choices.keys["duration_unit"] = unit
                if ours == "ready":
                    choices.keys.setdefault("after_created", []).append("ready")


def _ignore_lookalikes(choices: Choices) -> None:
    for ours in choices.fields.optional:
        while ours not in choices.chosen and (
            header := lookalike(ours, [column.header for column in choices.free])
        ):
            choices.ignored.append(header)
            choices.note(f"'{header}' is unused; could it be `{ours}`?")


def _reference(columns: list[Profile], headers: list[str]) -> Any:
    names = [
        c.header if c.header and headers.count(c.header) == 1 else c.position + 1 for c in columns
    ]
    return names if len(names) > 1 else names[0]
