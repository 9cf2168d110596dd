"""The cells of a user's table, held in DuckDB so that a million rows are converted at once.

Queries name columns by position alone: nothing from the file becomes SQL.
"""

import os
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from datetime import timedelta, tzinfo
from functools import cache
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import TYPE_CHECKING, Any
from zoneinfo import ZoneInfo

import duckdb
import numpy as np

from ..errors import InputError
from .files import LAST_ROW, MAX_ROWS, as_typed, copy_as_text, find_layout, refuse_size
from .settings import TableFile

if TYPE_CHECKING:
    import pandas as pd

_SPARE_COLUMNS = 8
_FEW_BYTES, _FEW_CELLS = 2**21, 2**18
_TOTAL = r" *(grand |sub-?)?(totals?|sum|average|mean):? *"


class Cells:
    """After `load`, the column at position i from 0 is `c{i}`: trimmed text, or typed numbers."""

    def __init__(self, database: duckdb.DuckDBPyConnection, name: str, headers: list[str]) -> None:
        self.database, self.name, self.headers = database, name, headers
        self.separator = ","
        self.numeric: set[int] = set()
        self.zone: tzinfo | None = None

    def load(self, positions: Iterable[int], most_rows: int = 2 * MAX_ROWS) -> None:
        """Read these columns into the table `cells`, with two of our own.

        `row` is numbered as users see it. `form` is 0 for a sound row, -1 for one with too few
        cells, 1 for one with too many, and 2 for a row of totals.
        """
        raise NotImplementedError

    def text(self, position: int) -> str:
        if position in self.numeric:
            return f"coalesce(regexp_replace(c{position}::varchar, '\\.0$', ''), '')"
        return f"c{position}"

    def fetch(self, *expressions: str, source: str = "cells") -> list[np.ndarray]:
        selected = ", ".join(f"{sql} as v{i}" for i, sql in enumerate(expressions))
        columns = self.database.execute(f"select {selected} from {source}").fetchnumpy()
        return [
            column.filled(np.nan) if np.ma.isMaskedArray(column) else column
            for column in map(np.asanyarray, columns.values())
        ]

    def one(self, sql: str, *parameters: Any) -> tuple[Any, ...]:
        return self.database.execute(sql, parameters).fetchall()[0]

    def categories(self, text: str, source: str = "cells") -> tuple[np.ndarray, np.ndarray]:
        """The distinct texts, and each row's index into them."""
        distinct = f"(select distinct {text} as label from {source} order by hash(label))"
        keys, labels = self.fetch("hash(label)", "label", source=distinct)
        return labels, np.searchsorted(keys, self.fetch(f"hash({text})", source=source)[0])


class _TextCells(Cells):
    def __init__(
        self, database: duckdb.DuckDBPyConnection, name: str, copy: Path, header: bool | None
    ) -> None:
        self._copy, self._layout = copy, find_layout(copy, name, header)
        super().__init__(database, name, self._layout.headers)
        self.separator = self._layout.separator

    def load(self, positions: Iterable[int], most_rows: int = 2 * MAX_ROWS) -> None:
        width, read = len(self.headers), self._layout.widest + _SPARE_COLUMNS
        last_named = max((i for i, name in enumerate(self.headers) if name), default=width - 1)
        wanted = sorted(set(positions))
        types = ", ".join(f"c{i}: 'varchar'" for i in range(read))
        trimmed = "".join(f", coalesce(trim(c{i}), '') as c{i}" for i in wanted)
        spilled = ", ".join(f"c{i}" for i in range(width, read))
        everything = ", ".join(f"c{i}" for i in range(read))
        query = f"""
            create or replace temp table cells as from (
                select row_number() over () as row,
                    case when c{last_named} is null then -1
                         when c{width} is not null and trim(concat({spilled})) <> '' then 1
                         when regexp_full_match(c0, '{_TOTAL}', 'i') then 2
                         else 0 end::tinyint as form,
                    if(c0 >= '0' and c0 < '~', true, trim(concat({everything})) <> '') as filled,
                    c0 = '{LAST_ROW}' as last {trimmed}
                from read_csv(?, delim = ?, columns = {{{types}}}, quote = '"', escape = '"',
                    header = false, auto_detect = false, null_padding = true, parallel = false,
                    nullstr = '\x01')
            ) where row > {self._layout.rows_above} and filled limit {most_rows}"""
        try:
            self.database.execute(query, [str(self._copy), self.separator])
        except duckdb.InvalidInputException as error:
            where = str(error).partition("\n")[0].partition("CSV Error on ")[2].lower()
            raise self._stray_quote(where.replace("line:", "row")) from None
        rows, reached = self.one("select count(*), max(row) from cells")
        if not self.one("delete from cells where last")[0] and rows < most_rows:
            raise self._stray_quote(f"row {(reached or self._layout.rows_above) + 1}")

    def _stray_quote(self, where: str) -> InputError:
        return InputError(
            f"{self.name}, {where}: the row has a stray quote, or far more cells than the header. "
            'Put such a cell in quotes, and double any " in it.'
        )


class _FrameCells(Cells):
    def __init__(
        self, database: duckdb.DuckDBPyConnection, name: str, frame: "pd.DataFrame"
    ) -> None:
        import pandas as pd

        if not isinstance(frame, pd.DataFrame):
            raise InputError(f"{name} is a {type(frame).__name__}. Give a pandas DataFrame.")
        if len(frame) > MAX_ROWS:
            raise refuse_size(name)
        if any(level is not None and level not in frame for level in frame.index.names):
            frame = frame.reset_index(allow_duplicates=True)
        super().__init__(database, name, [str(header).strip() for header in frame.columns])
        self._frame = frame

    def load(self, positions: Iterable[int], most_rows: int = 2 * MAX_ROWS) -> None:
        import pandas as pd

        frame = self._frame.iloc[:most_rows].reset_index(drop=True)
        columns: dict[str, Any] = {"row": np.arange(1, len(frame) + 1)}
        selected = ["row", "0::tinyint as form"]
        for i in sorted(set(positions)):
            cells, text = frame.iloc[:, i], f"c{i}::varchar"
            if cells.dtype.kind == "m":
                cells = cells.dt.total_seconds()
            elif cells.dtype.kind == "b":
                cells = cells.astype("Float64")
            elif cells.dtype.kind == "M" and cells.dt.tz is not None:
                # Parquet marks every instant as UTC, which says nothing of where the city is.
                if cells.dt.tz.utcoffset(None) != timedelta():
                    name = getattr(cells.dt.tz, "zone", None)  # pytz's own zones misplace hours
                    self.zone = ZoneInfo(name) if name else cells.dt.tz
                cells, text = cells.dt.tz_convert(None), f"{text} || 'Z'"
            elif cells.dtype.kind not in "iufM":
                if pd.api.types.infer_dtype(cells) != "string":
                    cells = cells.astype(object).map(lambda cell: str(as_typed(cell)), "ignore")
                cells = cells.astype("string")
            if cells.dtype.kind in "iuf":
                self.numeric.add(i)
                selected.append(f"c{i}")
            else:
                selected.append(f"coalesce(trim({text}), '') as c{i}")
            columns[f"c{i}"] = cells
        self.database.register("frame", pd.DataFrame(columns))
        query = f"create or replace temp table cells as select {', '.join(selected)} from frame"
        self.database.execute(query)


@contextmanager
def open_cells(source: "Path | pd.DataFrame", settings: TableFile, section: str) -> Iterator[Cells]:
    if isinstance(source, Path) and not source.is_file():
        raise InputError(
            f"{source}: no such file. Correct {section}.file, which is relative to the "
            "scenario file."
        )
    with TemporaryDirectory() as folder:
        if isinstance(source, Path) and source.suffix.lower() not in (".parquet", ".pq"):
            copy = Path(folder) / "table.csv"
            copy_as_text(source, copy, settings, section)
            with _connect(folder, copy.stat().st_size < _FEW_BYTES) as database:
                yield _TextCells(database, str(source), copy, settings.header)
        else:
            is_file = isinstance(source, Path)
            frame = _read_parquet(source) if is_file else source
            with _connect(folder, getattr(frame, "size", 0) < _FEW_CELLS) as database:
                yield _FrameCells(
                    database, str(source) if is_file else f"the {section} table", frame
                )


def _connect(folder: str, small: bool) -> duckdb.DuckDBPyConnection:
    """Its tables are all temporary, and so its own."""
    database = (
        _shared_database(os.getpid()).cursor() if small else _new_database(temp_directory=folder)
    )
    database.execute("set enable_progress_bar = false")
    return database


def _new_database(**options: Any) -> duckdb.DuckDBPyConnection:
    return duckdb.connect(config=options | {"autoinstall_known_extensions": False})


@cache
def _shared_database(process: int) -> duckdb.DuckDBPyConnection:
    """Opening one outlasts reading a small table. It starts no thread, so the process can fork."""
    return _new_database(threads=1, temp_directory="")


def _read_parquet(path: Path) -> "pd.DataFrame":
    import pyarrow as pa
    import pyarrow.parquet as pq

    try:
        with pq.ParquetFile(path) as file:
            if file.metadata.num_rows > MAX_ROWS:
                raise refuse_size(str(path))
            return file.read().to_pandas()
    except (pa.ArrowException, OSError) as error:
        raise InputError(f"{path} is not a readable Parquet file: {error}") from None
