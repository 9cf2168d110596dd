"""A table's amounts and names, and what makes those and its times impossible."""

import numpy as np

from ..errors import InputError
from .fields import ROW, id_of
from .quantities import parse_numbers, read_durations, read_limit, read_numbers
from .settings import MOST_OPEN_CLAIMS
from .table import Table

_LONGEST = 1e10  # seconds; beyond this a float no longer resolves a microsecond
_BREAK = {"break_start", "break_end"}
_IN_ORDER = [
    ("deliver_after", "deliver_by"),
    ("deliver_after", "promised"),
    ("break_start", "break_end"),
]


def read_values(table: Table) -> None:
    """Fill in the columns that are neither times nor places."""
    for name in table.found:
        if name in table.fields.durations:
            values = table.columns[name] = read_durations(table, name)
            table.refuse(values > _LONGEST, f"{table.label(name)} is too long", name)
        elif name == "metres":
            table.columns[name] = read_limit(table, name, "length_unit", "length")
        elif name in table.fields.numbers:
            table.columns[name] = read_numbers(table, name)
        elif name in table.fields.vehicle:
            table.columns[name] = _read_vehicle(table, name)
        elif name == ROW:
            values = table.columns[name] = read_numbers(table, name)
            whole = (values >= 1) & (values < 2**53) & (values == np.floor(values))
            table.refuse(~whole, f"{table.label(name)} is not a row's number", name)
        elif name == "id":
            (table.columns[name],) = table.cells.fetch(_normal_text(table, name))
        elif name in (*table.fields.texts, *map(id_of, table.fields.more_places)):
            labels, codes = table.cells.categories(_normal_text(table, name))
            table.columns[name] = labels[codes]
        if name in (*table.fields.durations, *table.fields.vehicle, "weight", "volume", "share"):
            table.refuse(table.columns[name] < 0, f"{table.label(name)} is negative", name)
        if name == "cooks":
            odd = (table.columns[name] < 1) | (table.columns[name] % 1 > 0)
            table.refuse(odd, f"{table.label(name)} is not a whole number from 1", name)


def _read_vehicle(table: Table, name: str) -> np.ndarray:
    label = table.label(name)
    if name == "speed":
        values = read_limit(table, name, "speed_unit", "speed")
        table.refuse((values == 0) | np.isinf(values), f"{label} is zero or infinite", name)
    elif name == "range":
        values = read_limit(table, name, "length_unit", "length")
    elif name == "max_claims":
        values = read_numbers(table, name)
        odd = (values % 1 > 0) | (values > MOST_OPEN_CLAIMS)
        table.refuse(odd, f"{label} is not a whole number up to {MOST_OPEN_CLAIMS:,}", name)
    else:
        values, unreadable = parse_numbers(table, name)
        table.refuse(unreadable, f"{label} is not a number", name)
    return values


def end_shifts(table: Table, length: float | None) -> None:
    """Give an end to shifts without one: `length` after their start, if the user states it."""
    start, end = table.columns["start"], table.columns.get("end")
    if length is not None:
        if end is not None and len(end) and not np.isnan(end).any():
            raise InputError(
                f"couriers.shift would have no effect: every shift in {table.name} has an end."
            )
        stated = start + length if end is None else end
        table.columns["end"] = np.where(np.isnan(stated), start + length, stated)
    elif end is None:
        table.columns["end"] = np.full(len(start), np.inf)
        table.note('it has no `end`, so couriers stay on duty; couriers.shift = "8h" ends shifts.')


def _normal_text(table: Table, name: str) -> str:
    return f"nfc_normalize({table.text(name)})"


def check_times(table: Table) -> None:
    first, *later = (name for name in table.fields.times if name in table.found)
    placing = table.columns[first]
    table.refuse(np.isnan(placing), f"{table.label(first)} is missing")
    table.refuse(np.abs(placing) > _LONGEST, f"{table.label(first)} is too far off", first)
    table.refuse(placing < 0, f"{table.label(first)} is negative", first)
    for name in later:
        values = table.columns[name]
        if name == "end":
            table.refuse(np.isnan(values), f"{table.label(name)} is missing (see couriers.shift)")
        if name in ("ready", "deliver_after"):
            table.refuse(np.abs(values) > _LONGEST, f"{table.label(name)} is too far off", name)
        else:
            reason = f"{table.label(name)} is before {table.label(first)}"
            table.refuse(values < placing, reason, name, first)
    for earlier, then in _IN_ORDER:
        if {earlier, then} <= table.found.keys():
            reason = f"{table.label(then)} is before {table.label(earlier)}"
            table.refuse(table.columns[then] < table.columns[earlier], reason, then, earlier)
    if table.found.keys() & _BREAK:
        _check_breaks(table)


def _check_breaks(table: Table) -> None:
    if missing := _BREAK - table.found.keys():
        raise InputError(
            f"{table.name} has no column '{missing.pop()}'. A break needs its start and its end."
        )
    start, end = table.columns["break_start"], table.columns["break_end"]
    table.refuse(np.isfinite(start) != np.isfinite(end), "a break needs both a start and an end")
    reason = f"{table.label('break_end')} is after the shift's end"
    table.refuse(end > table.columns["end"], reason, "break_end")


def check_ids(table: Table) -> None:
    """Of the rows otherwise kept, the first with an id is good; repeats are bad or left out.

    A courier's repeats are further shifts.
    """
    choice, key = table.settings.one_per_id, f"{table.section}.one_per_id"
    if "id" not in table.columns:
        if choice:
            raise InputError(f"{key}: {table.name} has no id. Set {table.section}.columns.id.")
        return
    keys, blank = table.cells.fetch(
        f"hash({_normal_text(table, 'id')})", f"{table.text('id')} = ''"
    )
    if blank.all() and "id" not in table.fields.needed:
        del table.columns["id"]
        return
    table.refuse(blank, f"{table.label('id')} is missing")
    repeated = table.repeats(keys, backwards=choice == "last")
    if choice:
        table.leave_out(repeated, f"repeat an id, and are left out ({key})")
    elif table.section == "couriers":
        _check_split_shifts(table, keys)
    else:
        table.refuse(repeated, f"duplicate {table.label('id')}", "id")
        if repeated.any():
            table.advice = f' To use one row of each id, set {key} to "first" or "last".'


def _check_split_shifts(table: Table, keys: np.ndarray) -> None:
    """Rows with one id are the shifts of one courier, who has one vehicle."""
    columns, rows = table.columns, np.flatnonzero(table.kept)
    rows = rows[np.lexsort((columns["end"][rows], columns["start"][rows], keys[rows]))]
    begins = np.append(True, keys[rows][1:] != keys[rows][:-1])[: len(rows)]
    if begins.all():
        return
    overlaps, free = np.zeros(len(keys), bool), -np.inf
    for row, is_first in zip(rows.tolist(), begins.tolist(), strict=True):
        overlaps[row] = not is_first and columns["start"][row] < free
        free = free if overlaps[row] else columns["end"][row]
    table.refuse(overlaps, f"it overlaps another shift with that {table.label('id')}", "id")
    first = np.arange(len(keys))
    first[rows] = rows[np.maximum.accumulate(np.arange(len(rows)) * begins)]
    for name in table.found.keys() & {"type", *table.fields.vehicle}:
        own = columns[name]
        if name == "type":
            own = np.array([text.casefold() for text in own], object)
        stated = own != "" if name == "type" else ~np.isnan(own)
        reason = f"its courier's first shift has another {table.label(name)}"
        table.refuse(stated & (own != own[first]), reason, name)
    if not table.kept[rows].all():
        table.advice = " If they are different couriers or vehicles, give each its own id."
