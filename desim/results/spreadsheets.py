"""CSV files in which users' text stays text."""

from pathlib import Path

import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
from pyarrow import csv

_FORMULA = r"^(\s*[=+\-@]|[\t\r])"
_NUMBER = r"^[+\-][0-9]+(\.[0-9]+)?$"


def write_csv(frame: pd.DataFrame, path: Path) -> None:
    """Text that a spreadsheet would take for a formula gets a leading apostrophe."""
    table = pa.Table.from_pandas(frame, preserve_index=False)
    names = _defused(pa.array(table.column_names, pa.string())).to_pylist()
    csv.write_csv(pa.table(list(map(_defused, table.columns)), names=names), path)


def _defused(cells: pa.Array) -> pa.Array:
    if not (pa.types.is_string(cells.type) or pa.types.is_large_string(cells.type)):
        return cells
    marked = pc.replace_substring_regex(cells, _FORMULA, r"'\1")
    return pc.if_else(pc.match_substring_regex(cells, _NUMBER), cells, marked)
