"""A table of travel times between places, checked for repeats and gaps."""

import numpy as np

from ..errors import InputError
from ..model import MOST_MATRIX_PLACES, Columns
from .fields import says
from .table import Table

_MOST_ENTRIES = 50_000_000  # pairs of places, times periods of the day
_FARTHEST = 1e9  # metres
_EXAMPLES = 3


def read_matrix(table: Table, places: Table) -> Columns:
    """Rows of `from`, `to`, `seconds`, `metres` and `hour`, of which the last two may be NaN.

    Places that it does not name are left out of `places`. `from` and `to` count those that remain.
    """
    columns, ids = table.columns, places.columns["id"]
    if not len(table.rows):
        raise InputError(f"{table.name} has no rows. Export it again.")
    ends = np.array([places.rows_of(columns[end]) for end in ("from", "to")])
    for end, numbers in zip(("from", "to"), ends, strict=True):
        table.refuse(numbers < 0, f"{table.label(end)} is no id in {places.short_name}", end)
    blank = np.full(len(table.rows), np.nan)
    seconds, hour, metres = (columns.get(name, blank) for name in ("seconds", "hour", "metres"))
    # A point has no way to itself, which some tools write as a blank.
    seconds = np.where(np.isnan(seconds) & (ends[0] == ends[1]), 0.0, seconds)
    table.refuse(np.isnan(seconds), f"{table.label('seconds')} is missing", "from", "to")
    if "hour" in table.found:
        odd = ~(np.isnan(hour) | np.isin(hour, range(24)))
        table.refuse(odd, f"{table.label('hour')} is not a whole number from 0 to 23", "hour")
    if "metres" in table.found:
        table.refuse(np.isnan(metres) & (seconds > 0), f"{table.label('metres')} is missing")
        odd = (metres < 0) | (metres > _FARTHEST)
        table.refuse(odd, f"{table.label('metres')} is negative or too long", "metres")
    _refuse_repeats(table, (ends[0] * len(ids) + ends[1]) * 25 + np.nan_to_num(hour, nan=24))
    table.require_sound()

    used = np.isin(np.arange(len(ids)), ends)
    places.leave_out(~used, f"are not named in {table.short_name}, and are left out")
    origin, target = (np.cumsum(used) - 1)[ends]
    matrix = {"from": origin, "to": target, "seconds": seconds, "metres": metres, "hour": hour}
    _check_complete(table, matrix, ids[used])
    _note_doubts(table, hour)
    return matrix


def _refuse_repeats(table: Table, keys: np.ndarray) -> None:
    repeated = table.repeats(keys)
    shown = [name for name in ("from", "to", "hour") if name in table.found]
    table.refuse(repeated, f"an earlier row has the same {', '.join(shown)}", *shown)
    if repeated.any() and table.unused:
        table.advice = (
            f" If '{table.unused[0]}' tells such rows apart, choose some with travel.matrix.where; "
            "if it is the hour of the day, set travel.matrix.columns.hour."
        )


def _check_complete(table: Table, matrix: Columns, ids: np.ndarray) -> None:
    hour, count = matrix["hour"], len(ids)
    hours = np.unique(hour[~np.isnan(hour)])
    if count > MOST_MATRIX_PLACES or count**2 * len(hours) > _MOST_ENTRIES:
        raise InputError(
            f"{table.name}: {count:,} places and {max(len(hours), 1)} hours are past the limit of "
            f"{MOST_MATRIX_PLACES:,} places, or {_MOST_ENTRIES:,} pairs times hours. Use zones."
        )

    def pairs(rows: np.ndarray) -> np.ndarray:
        given = np.zeros((count, count), bool)
        given[matrix["from"][rows], matrix["to"][rows]] = True
        return given

    wanted = (~np.eye(count, dtype=bool) | pairs(matrix["seconds"] > 0)) & ~pairs(np.isnan(hour))
    # Rows without an hour serve the hours that no row names, so they must be complete too.
    has_usual = np.isnan(hour).any() and len(hours) < 24
    for each in [np.nan] if has_usual else hours:
        if len(missing := np.argwhere(wanted & ~pairs(hour == each))):
            when = " without an hour" * bool(len(hours)) if has_usual else f" at hour {each:g}"
            examples = ", ".join(f"from '{a}' to '{b}'" for a, b in ids[missing[:_EXAMPLES]])
            raise InputError(
                f"{table.name} has no row{when} for {len(missing):,} of its pairs of places, "
                f"such as {examples}. Add a row for each pair, in both directions."
            )


def _note_doubts(table: Table, hour: np.ndarray) -> None:
    if not np.isnan(hour).any() and (listed := len(np.unique(hour))) < 24:
        table.note(f"it has {listed} of the 24 hours. Each holds until the next that it has.")
    if "metres" not in table.found:
        for header in [each for each in table.unused if says(each, "dist length km miles")][:1]:
            table.note(f"'{header}' is not read. To use it, set travel.matrix.columns.metres.")
