"""Numbers and durations as tables write them."""

import re
from collections.abc import Callable
from contextlib import suppress
from functools import partial

import numpy as np

from ..errors import InputError
from ..units import Dimension, parse_quantity
from .fields import OBSERVED_COURIER
from .table import Table, is_blank

_ELAPSED = re.compile(r"(?:(\d+) days?,? )?(\d+):([0-5]\d):([0-5]\d(?:\.\d+)?)")
_UNITS_IN_HEADERS = {
    "s": "s|secs?|seconds",
    "ms": "ms",
    "min": "mins?|minutes",
    "h": "hours",
    "km": "km",
    "mi": "mi|miles",
    "ft": "ft|feet",
}
_SPEEDS_IN_HEADERS = {"km/h": "km.?h|kph", "mph": "mph", "m/s": "m.?s|mps"}


def _grouped(mark: str) -> str:
    """A pattern for numbers with this decimal mark, perhaps with thousands marked."""
    group = "," if mark == "." else "."
    return rf"[-+−]?(\d*|[1-9]\d{{0,2}}([{group}\pZ’]\d{{3}})+)([{mark}]\d*)?([eE][-+]?\d+)?"


def settle_decimal_mark(table: Table) -> None:
    """Choose the mark that fits more of the table's numbers, and refuse to guess at "1,200"."""
    names = [
        name
        for name, positions in table.found.items()
        if name not in (*table.fields.texts, OBSERVED_COURIER, *table.carried.values())
        if positions[-1] not in table.cells.numeric
    ]
    if table.decimal or not names:
        return
    commas = " or ".join(f"contains({table.text(name)}, ',')" for name in names)
    semicolons = table.cells.separator == ";"
    if not semicolons and not table.cells.one(f"select bool_or({commas}) from cells")[0]:
        return
    cells = f"select unnest([{', '.join(map(table.text, names))}]) as cell from cells limit 200000"
    point, comma, doubtful = table.cells.one(
        f"""select count_if(point and not comma), count_if(comma and not point),
                first(cell) filter (point and comma and regexp_matches(cell, $3))
            from (select cell, regexp_full_match(cell, $1) as point,
                regexp_full_match(cell, $2) as comma from ({cells}))""",
        _grouped("."),
        _grouped(","),
        "[.,]" if semicolons else ",",
    )
    if doubtful and point == comma:
        raise InputError(
            f"{table.name}: the mark in '{doubtful}' could be a decimal mark or mark thousands. "
            f'Set {table.section}.decimal to "." or ",".'
        )
    table.decimal = "," if (comma or 0) > (point or 0) else "."


def parse_numbers(table: Table, name: str) -> tuple[np.ndarray, np.ndarray]:
    """The values, with NaN where there is none, and which cells hold something else."""
    position = table.found[name][-1]
    if position in table.cells.numeric:
        (values,) = table.cells.fetch(f"c{position}::double")
        return values, np.zeros(len(values), bool)
    text, mark = table.text(name), table.decimal or "."
    cleaned = rf"translate(regexp_replace({text}, '[^-+−eE\d{mark}]', '', 'g'), '−,', '-.')"
    number = (
        f"try_cast(case when regexp_full_match({text}, '{_grouped(mark)}') then {cleaned} "
        f"when lower({text}) in ('inf', 'infinity', 'never') then 'inf' end as double)"
    )
    quick = f"try_cast({text} as double)"
    if mark == ",":
        quick = f"if(contains({text}, '.'), null, try_cast(replace({text}, ',', '.') as double))"
    values, blank = table.cells.fetch(f"coalesce({quick}, {number}, 'nan')", is_blank(text))
    return values, np.isnan(values) & ~blank


def read_numbers(table: Table, name: str) -> np.ndarray:
    values, unreadable = parse_numbers(table, name)
    table.refuse(unreadable | np.isinf(values), f"{table.label(name)} is not a number", name)
    return np.where(np.isinf(values), np.nan, values)


def read_durations(
    table: Table, name: str, key: str = "duration_unit", unit: str | None = None
) -> np.ndarray:
    """Seconds, from bare numbers, "5min" or "00:05:00"."""
    kind = "time" if key == "time_unit" else "duration"
    size = _quantity(f"1{unit}", "duration") if unit else unit_size(table, name, key, "duration")
    return _with_units(table, name, size, parse_duration, kind)


def _with_units(
    table: Table, name: str, size: float, parse: Callable[[str], float], kind: str
) -> np.ndarray:
    """Bare numbers times `size`, and what `parse` makes of the other cells."""
    values, unreadable = parse_numbers(table, name)
    values = values * size
    if unreadable.any():
        text = table.text(name)
        labels, codes = table.cells.categories(
            f"if(try_cast({text} as double) is null, {text}, '')"
        )
        values = np.where(unreadable, np.array(list(map(parse, labels)))[codes], values)
        table.refuse(unreadable & np.isnan(values), f"{table.label(name)} is not a {kind}", name)
    return values


def parse_duration(text: str) -> float:
    if match := _ELAPSED.fullmatch(text):
        days, hours, minutes, seconds = (float(part or 0) for part in match.groups())
        return ((days * 24 + hours) * 60 + minutes) * 60 + seconds
    return _quantity(text, "duration")


def _quantity(text: str, dimension: Dimension) -> float:
    with suppress(InputError):
        return parse_quantity(text, dimension)
    return np.nan


def read_limit(table: Table, name: str, key: str, dimension: Dimension) -> np.ndarray:
    """A speed or a length, from bare numbers or with a unit in each cell. It may be infinite."""
    written = partial(_quantity, dimension=dimension)
    return _with_units(table, name, unit_size(table, name, key, dimension), written, dimension)


def unit_size(table: Table, name: str, key: str, dimension: Dimension) -> float:
    """The seconds or metres in one of a column's bare numbers."""
    if unit := getattr(table.settings, key):
        return parse_quantity(f"1{unit}", dimension)
    if (unit := unit_in_header(table.header(name), dimension)) not in (None, "s", "m/s"):
        raise InputError(
            f"{table.name}: column '{table.header(name)}' seems to be in {unit}, but bare "
            f"numbers are seconds and metres. Set {table.section}.{key}."
        )
    return 1.0


def unit_in_header(header: str, dimension: Dimension = "duration") -> str | None:
    for unit, words in (_SPEEDS_IN_HEADERS if dimension == "speed" else _UNITS_IN_HEADERS).items():
        if re.search(rf"(^|[\W_])({words})\W*$", header, re.IGNORECASE):
            return unit
    return None
