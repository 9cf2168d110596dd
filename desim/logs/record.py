"""What a log records beside its claims: what really happened, and the columns that are kept.

The record is a table of its own, which no day is drawn from, so no dispatcher can see it. A fault
in it costs that cell, never the claim.
"""

import numpy as np

from ..errors import InputError
from ..model import Columns
from .fields import OBSERVED_COURIER, plain
from .quantities import parse_numbers, read_durations, unit_in_header
from .table import Table, is_blank


def take_record(table: Table) -> Columns:
    """Move it out of the table's columns. Its times are seconds after creation."""
    record, created = {}, table.columns["created"]
    previous = np.zeros(len(created))
    for name in filter(table.found.__contains__, table.fields.observed):
        if name in (table.settings.after_previous or ()):
            delays = previous + _duration(table, name)
        elif name in (table.settings.after_created or ()):
            delays = _duration(table, name)
        else:
            delays = (table.columns.pop(name) - created).round(6)
        if name != "observed_ready":
            table.refuse(delays < 0, f"{table.label(name)} is before creation", name)
        record[name] = np.where(table.doubt(name) | np.isinf(delays), np.nan, delays)
        if name != "observed_ready":
            previous = record[name]
    if OBSERVED_COURIER in table.found:
        record[OBSERVED_COURIER] = _texts(table, OBSERVED_COURIER)
    ours = {plain(name) for name in table.fields.names}
    for header, name in table.carried.items():
        values, unreadable = parse_numbers(table, name)
        # A code such as 007 is no number.
        (padded,) = table.cells.one(f"select bool_or({table.text(name)} ~ '0\\d+') from cells")
        column = _texts(table, name) if padded or unreadable.any() else values
        record["log_" * (plain(header) in ours) + header] = column
    return record


def _texts(table: Table, name: str) -> np.ndarray:
    text = table.text(name)
    labels, codes = table.cells.categories(f"if({is_blank(text)}, '', nfc_normalize({text}))")
    return labels[codes]


def _duration(table: Table, name: str) -> np.ndarray:
    """Such columns differ in their units, so a header's own counts first."""
    return read_durations(table, name, unit=unit_in_header(table.header(name)))


def check_relative(table: Table) -> list[str]:
    """The times that the file gives as durations."""
    names = []
    for key, allowed, kind in (
        ("after_created", table.fields.stamps[1:], "a later time"),
        ("after_previous", table.fields.observed, "an observed time"),
    ):
        for name in getattr(table.settings, key) or ():
            if name not in allowed or name not in table.found or table.section != "claims":
                raise InputError(
                    f"{table.section}.{key}: '{name}' is not {kind} of a claim in "
                    f"{table.name}. Map it under [claims.columns], or remove it."
                )
            names.append(name)
    return names
