"""Picking, finding and ordering rows in tables that are held as a NumPy array for each column."""

from typing import Any

import numpy as np

from .model import Columns


def take(table: Columns, rows: Any) -> Columns:
    """The table with these rows alone: a mask, row numbers or a slice."""
    return {name: column[rows] for name, column in table.items()}


def at(column: np.ndarray, rows: np.ndarray, otherwise: Any = np.nan) -> np.ndarray:
    """The column's values in these rows. Row -1 stands for none, and gets `otherwise`."""
    return np.append(column, otherwise)[rows]


def positions(ids: np.ndarray, wanted: np.ndarray) -> np.ndarray:
    """The row of each wanted id, or -1."""
    index = {name: row for row, name in enumerate(ids.tolist())}
    return np.array([index.get(name, -1) for name in wanted.tolist()], np.int64)


def pairs(major: np.ndarray, minor: Any) -> np.ndarray:
    """Keys that sort by one column and then another, as NumPy's complex numbers do."""
    keys = major.astype(complex)
    keys.imag = minor
    return keys


def points_of(table: Columns, place: str = "") -> np.ndarray:
    """Rows of x and y. `place` is the columns' prefix, such as "source_"."""
    return np.column_stack([table[f"{place}x"], table[f"{place}y"]])


def both_ends(claims: Columns) -> np.ndarray:
    """Rows of x and y: of every source, and then of every destination."""
    return np.concatenate([points_of(claims, "source_"), points_of(claims, "destination_")])
