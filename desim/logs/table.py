"""A table while it is being read: which cells are ours, and which rows are bad or not wanted."""

from itertools import chain
from pathlib import Path
from typing import NamedTuple

import numpy as np

from ..errors import InputError
from ..model import Columns
from ..rows import at, positions
from .cells import Cells
from .contents import skipped_rows
from .fields import Fields, find_columns, position_of
from .filters import load_chosen
from .settings import TableFile

_EXAMPLES = 3
_BLANKS = "('', 'nan', 'na', 'n/a', 'nat', 'null', 'none', '<na>', '-', '\\n')"


class _Fault(NamedTuple):
    reason: str
    shown: tuple[str, ...]  # the columns to quote


def is_blank(text: str) -> str:
    """SQL for the ways in which exports leave a number or time out."""
    return f"(strlen({text}) < 5 and lower({text}) in {_BLANKS})"


class Table:
    def __init__(self, cells: Cells, fields: Fields, settings: TableFile) -> None:
        self.cells, self.fields, self.settings = cells, fields, settings
        self.name, self.section = cells.name, fields.section
        self.short_name = Path(self.name).name  # for notes, which get forwarded in reports
        self.found, self.unused = find_columns(cells.headers, cells.name, fields, settings)
        given = [p for p in fields.more_places if self.found.keys() & fields.more_place_columns(p)]
        self.fields = fields._replace(places=(*fields.places, *given))
        self.notes: list[str] = []
        self.carried = self._find_carried()
        self._doubted: dict[str, np.ndarray] = {}
        if left_out := load_chosen(cells, chain(*self.found.values()), settings, self.section):
            self.note(left_out)
        self.rows, form = cells.fetch("row", "form")
        self.columns: Columns = {}
        self.decimal: str | None = settings.decimal
        self.advice = ""  # on its bad rows
        self.wanted = np.ones(len(self.rows), bool)
        self._faults: list[_Fault] = []
        self._fault = np.full(len(self.rows), -1, np.int16)
        self.refuse(form < 0, "it has fewer cells than the header")
        self.refuse(form == 1, "it has more cells than the header")
        self.refuse(form == 2, "it is a row of totals")

    def _find_carried(self) -> dict[str, str]:
        """The headers that the user keeps, and the names that they have in `found`."""
        key, carried = f"{self.section}.keep", {}
        if self.settings.keep and not self.fields.observed:
            raise InputError(f"{key} would have no effect: only the claims' columns can be kept.")
        for header in self.settings.keep or ():
            carried[header] = f"kept {header}"
            self.found[carried[header]] = [position_of(header, self.cells.headers, self.name, key)]
        return carried

    def note(self, text: str) -> None:
        self.notes.append(f"{self.short_name}: {text}")

    def text(self, name: str) -> str:
        return self.cells.text(self.found[name][-1])

    def header(self, name: str) -> str:
        return self.cells.headers[self.found[name][-1]]

    def label(self, name: str) -> str:
        """Our name for a column, with the file's if that differs."""
        theirs = self.header(name) or f"column {self.found[name][-1] + 1}"
        return name if theirs.lower() == name else f"{name} ({theirs})"

    def refuse(self, rows: np.ndarray, reason: str, *shown: str) -> None:
        """Mark rows as bad. A row keeps the first reason given.

        Where the fault is in what the log observed, just that cell is doubted.
        """
        if shown and shown[0] in self.fields.observed:
            self._doubted[shown[0]] = self._doubted.get(shown[0], False) | rows
        elif rows.any():
            self._fault[rows & (self._fault < 0)] = len(self._faults)
            self._faults.append(_Fault(reason, shown))

    def doubt(self, name: str) -> np.ndarray:
        """The cells of an observed time that are of no use, of which a note tells."""
        rows = self._doubted.get(name, np.zeros(len(self.rows), bool))
        if len(bad := np.flatnonzero(rows & self.kept)):
            self.note(
                f"{self.label(name)} is left blank in {len(bad):,} rows, as it is no time after "
                f"creation: row {self.rows[bad[0]]} has {self.quote(bad[0], name)}."
            )
        return rows

    def leave_out(self, rows: np.ndarray, why: str) -> None:
        """Mark rows that the user chose not to use, whether bad or not."""
        if count := np.count_nonzero(rows & self.wanted):
            self.note(f"{count:,} of {len(rows):,} rows {why}.")
            self.wanted &= ~rows

    @property
    def kept(self) -> np.ndarray:
        return self.wanted & (self._fault < 0)

    def rows_of(self, ids: np.ndarray) -> np.ndarray:
        """The index of the kept row with each of these ids, or -1."""
        kept = np.flatnonzero(self.kept)
        return at(kept, positions(self.columns["id"][kept], ids), -1)

    def repeats(self, keys: np.ndarray, backwards: bool = False) -> np.ndarray:
        """The kept rows whose key an earlier kept row has; or, `backwards`, a later one."""
        kept, repeated = np.flatnonzero(self.kept)[:: -1 if backwards else 1], self.kept
        repeated[kept[np.unique(keys[kept], return_index=True)[1]]] = False
        return repeated

    def quote(self, index: int, *names: str) -> str:
        texts = ", ".join(self.cells.text(i) for name in names for i in self.found[name])
        cells = self.cells.one(f"select {texts} from cells where row = ?", int(self.rows[index]))
        return ", ".join(repr(cell[:60]) for cell in cells)

    def error(self, index: int, name: str, problem: str) -> InputError:
        """A doubt about a whole column, which skipping rows would not settle."""
        cell = f"{self.label(name)} {self.quote(index, name)}"
        return InputError(f"{self.name}, row {self.rows[index]}: {cell} {problem}")

    def require_sound(self) -> None:
        """For a table that others refer to, of which no row may be skipped."""
        if len(bad := np.flatnonzero(self.wanted & (self._fault >= 0))):
            raise InputError(f"{self._describe(bad)}\nCorrect the table.{self.advice}")

    def skipped(self, allowed: bool) -> Columns:
        """The bad rows, if the user allows them to be skipped."""
        bad = np.flatnonzero(self.wanted & (self._fault >= 0))
        if len(bad) and not self.kept.any():
            raise InputError(f"{self._describe(bad)}\nNo usable row is left. Correct the table.")
        if len(bad) and not allowed:
            raise InputError(
                f"{self._describe(bad)}\nCorrect the table, or go on without bad rows: "
                f"set log.skip_bad_rows = true.{self.advice}"
            )
        if len(bad):
            self.note(f"skipped {len(bad):,} of {len(self.rows):,} rows as bad.")
        reasons = np.array([fault.reason for fault in self._faults], object)
        return skipped_rows(self.section, self.columns, self.rows, bad, reasons[self._fault[bad]])

    def _describe(self, bad: np.ndarray) -> str:
        verb = "is" if len(bad) == 1 else "are"
        lines = [f"{self.name}: {len(bad):,} of {np.count_nonzero(self.wanted):,} rows {verb} bad."]
        for code in np.unique(self._fault[bad]):
            rows, (reason, shown) = bad[self._fault[bad] == code], self._faults[code]
            examples = [
                f"row {self.rows[i]}" + (f" ({self.quote(i, *shown)})" if shown else "")
                for i in rows[:_EXAMPLES]
            ]
            more = f" and {len(rows) - _EXAMPLES:,} more" if len(rows) > _EXAMPLES else ""
            lines.append(f"  {reason}: {', '.join(examples)}{more}")
        return "\n".join(lines)
