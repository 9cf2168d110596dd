"""Users' claims and courier tables, as columns of seconds and metres."""

from collections.abc import Mapping
from contextlib import ExitStack
from dataclasses import replace

import numpy as np

from ..errors import InputError
from ..model import Columns
from ..rows import take
from .cells import open_cells
from .contents import TableInput, Tables, Zero
from .fields import CLAIMS, COURIERS, MATRIX, PLACES, ROW, SITES
from .matrices import read_matrix
from .places import Places
from .plausibility import judge_tables
from .quantities import settle_decimal_mark
from .record import take_record
from .settings import LogSettings
from .table import Table
from .timeline import Timeline
from .values import check_ids, check_times, read_values


def load_tables(
    claims: TableInput | None,
    couriers: TableInput | None,
    log: LogSettings,
    places: TableInput | None = None,
    matrix: TableInput | None = None,
    sites: Mapping[str, TableInput] | None = None,
) -> Tables:
    """Read the tables onto one time axis and one plane, keeping their rows in order."""
    with ExitStack() as stack:
        tables = {}
        inputs = [(claims, CLAIMS), (couriers, COURIERS), (places, PLACES), (matrix, MATRIX)]
        for given, fields in inputs + [(table, SITES[key]) for key, table in (sites or {}).items()]:
            if given is not None:
                cells = stack.enter_context(
                    open_cells(given.source, given.settings, fields.section)
                )
                fields = fields._replace(by_id=bool(places and fields.times))
                if given.settings.unplaced:
                    if fields.section != "couriers" or claims is None:
                        raise InputError(
                            f"{fields.section}.unplaced is for a table of couriers beside one of "
                            "claims. Remove it."
                        )
                    fields = fields._replace(places=())
                tables[fields.section] = Table(cells, fields, given.settings)
        return _convert(tables, log, couriers.shift if couriers else None)


def _convert(given: Mapping[str, Table], log: LogSettings, shift: float | None) -> Tables:
    for table in given.values():
        settle_decimal_mark(table)
        read_values(table)
    tables = [table for table in given.values() if table.fields.times]
    named, matrix = given.get(PLACES.section), None
    sites = [given[key] for key in SITES if key in given]
    for table in filter(None, [named, *sites]):
        check_ids(table)
        table.require_sound()
        if not table.kept.any():
            raise InputError(f"{table.name} has no rows. Export it again.")
    if named and MATRIX.section in given:
        matrix = read_matrix(given[MATRIX.section], named)
    timeline = Timeline(tables, log, shift) if tables else None
    for table in tables:
        check_times(table)
    placed = [table for table in tables if table.fields.places]
    places = Places([*placed, *sites], log, named, matrix is not None)
    for table in sites:
        table.require_sound()
        if table.unused:
            ours = " or ".join(table.fields.optional)
            table.note(
                f"not read: {', '.join(table.unused)}. To use one as {ours}, "
                f"map it under [{table.section}.columns]."
            )
    for table in tables:
        check_ids(table)
    skipped = [table.skipped(allowed=log.skip_bad_rows) for table in tables]
    skipped = [rows for rows in skipped if len(rows["row"])]
    record = take_record(given[CLAIMS.section]) if CLAIMS.section in given else {}
    zero = timeline.start_at_zero() if timeline else Zero()
    projection = places.project()
    columns, file_rows = {}, {}
    for table in tables:
        kept = table.kept
        file_rows[table.section] = table.columns.pop(ROW, table.rows)[kept].astype(np.int64)
        columns[table.section] = take(table.columns, kept)
    if "couriers" in columns and "x" not in columns["couriers"]:
        _start_at_sources(columns["couriers"], columns["claims"])
    if record:
        record = take(record, given[CLAIMS.section].kept) | {"row": file_rows["claims"]}
        record = take(record, np.argsort(record["row"], kind="stable"))
    read = Tables(
        columns.get("claims"),
        columns.get("couriers"),
        projection,
        **zero._asdict(),
        skipped={
            name: np.concatenate([rows[name] for rows in skipped])
            for name in next(iter(skipped), ())
        },
        notes=[note for table in given.values() for note in table.notes],
        rows=file_rows,
        unused={table.section: table.unused for table in tables},
        places={k: named.columns[k][named.kept] for k in ("id", "x", "y")} if named else None,
        matrix=matrix,
        sites={t.section: take(t.columns, t.kept) for t in sites},
        record=record if len(record.get("row", ())) else None,
    )
    doubts = judge_tables(read, [*tables, *filter(None, [named])])
    return replace(read, doubts=doubts, notes=[*read.notes, *(doubt.text for doubt in doubts)])


def _start_at_sources(couriers: Columns, claims: Columns) -> None:
    shares = np.random.default_rng(0).random(len(couriers["start"]))
    for axis in "xy":
        sources = claims[f"source_{axis}"] if len(claims["created"]) else np.zeros(1)
        usual = sources[(shares * len(sources)).astype(int)]
        depots = couriers.get(f"depot_{axis}", np.nan)
        couriers[axis] = np.where(np.isnan(depots), usual, depots)
