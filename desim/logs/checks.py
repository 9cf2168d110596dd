"""What makes a row's times, amounts and names impossible."""

import numpy as np

from .quantities import read_durations, read_numbers
from .table import Table

_LONGEST = 1e10  # seconds; beyond this a float no longer resolves a microsecond


def read_values(table: Table) -> None:
    """Fill in the columns that are neither times nor places."""
    for name in table.found:
        if name in table.fields.durations:
            values = table.columns[name] = read_durations(table, name)
            table.refuse(values > _LONGEST, f"{table.label(name)} is too long", name)
        elif name in table.fields.numbers:
            table.columns[name] = read_numbers(table, name)
        elif name == "id":
            (table.columns[name],) = table.cells.fetch(_normal_text(table, name))
        elif name in table.fields.texts:
            labels, codes = table.cells.categories(_normal_text(table, name))
            table.columns[name] = labels[codes]
        if name in (*table.fields.durations, "weight"):
            table.refuse(table.columns[name] < 0, f"{table.label(name)} is negative", name)


def _normal_text(table: Table, name: str) -> str:
    return f"nfc_normalize({table.text(name)})"


def check_times(table: Table) -> None:
    first, *later = (name for name in table.fields.times if name in table.columns)
    for name in table.fields.times[: table.fields.required_times]:
        table.refuse(np.isnan(table.columns[name]), f"{table.label(name)} is missing")
    placing = table.columns[first]
    table.refuse(np.abs(placing) > _LONGEST, f"{table.label(first)} is too far off", first)
    table.refuse(placing < 0, f"{table.label(first)} is negative", first)
    for name in later:
        values = table.columns[name]
        if name == "ready":
            table.refuse(np.abs(values) > _LONGEST, f"{table.label(name)} is too far off", name)
        else:
            reason = f"{table.label(name)} is before {table.label(first)}"
            table.refuse(values < placing, reason, name, first)


def check_ids(table: Table) -> None:
    """Of the rows otherwise kept, the first with an id is good and its repeats are bad."""
    if "id" not in table.columns:
        return
    keys, blank = table.cells.fetch(
        f"hash({_normal_text(table, 'id')})", f"{table.text('id')} = ''"
    )
    if blank.all():
        del table.columns["id"]
        return
    table.refuse(blank, f"{table.label('id')} is missing")
    kept = np.flatnonzero(table.kept)
    repeated = table.kept
    repeated[kept[np.unique(keys[kept], return_index=True)[1]]] = False
    table.refuse(repeated, f"duplicate {table.label('id')}", "id")
