"""Users' claims and courier tables, as columns of seconds and metres."""

from contextlib import ExitStack
from dataclasses import replace

import numpy as np

from .cells import open_cells
from .contents import TableInput, Tables
from .fields import CLAIMS, COURIERS, ROW
from .places import Places
from .quantities import settle_decimal_mark
from .sense import judge_tables
from .settings import LogSettings
from .table import Table
from .timeline import Timeline
from .values import check_ids, check_times, read_values


def load_tables(claims: TableInput | None, couriers: TableInput | None, log: LogSettings) -> Tables:
    """Read both tables onto one time axis and one plane, keeping their rows in order."""
    with ExitStack() as stack:
        tables = []
        for given, fields in ((claims, CLAIMS), (couriers, COURIERS)):
            if given is not None:
                cells = stack.enter_context(
                    open_cells(given.source, given.settings, fields.section)
                )
                tables.append(Table(cells, fields, given.settings))
        return _convert(tables, log, couriers.shift if couriers else None)


def _convert(tables: list[Table], log: LogSettings, shift: float | None) -> Tables:
    for table in tables:
        settle_decimal_mark(table)
        read_values(table)
    timeline = Timeline(tables, log, shift)
    for table in tables:
        check_times(table)
    places = Places(tables, log)
    for table in tables:
        check_ids(table)
    skipped = [table.skipped(allowed=log.skip_bad_rows) for table in tables]
    skipped = [rows for rows in skipped if len(rows["row"])]
    zero = timeline.start_at_zero()
    projection = places.project()
    columns, file_rows = {}, {}
    for table in tables:
        kept = table.kept
        file_rows[table.section] = table.columns.pop(ROW, table.rows)[kept].astype(np.int64)
        columns[table.section] = {name: values[kept] for name, values in table.columns.items()}
    read = Tables(
        columns.get("claims"),
        columns.get("couriers"),
        projection,
        **zero._asdict(),
        skipped={
            name: np.concatenate([rows[name] for rows in skipped])
            for name in next(iter(skipped), ())
        },
        notes=[note for table in tables for note in table.notes],
        rows=file_rows,
        unused={table.section: table.unused for table in tables},
    )
    doubts = judge_tables(read, tables)
    return replace(read, doubts=doubts, notes=[*read.notes, *(doubt.text for doubt in doubts)])
