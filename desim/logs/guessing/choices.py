"""The columns chosen so far, and what should be said about them."""

from pathlib import Path
from typing import Any

from ...errors import InputError
from ..cells import Cells
from ..fields import Fields, mapped_columns, plain
from ..settings import TableFile
from .profiles import Profile, profile_columns


class Choices:
    """It starts with what the user stated, and the headers that are our own names."""

    def __init__(self, cells: Cells, fields: Fields, given: TableFile, has_shift: bool) -> None:
        self.cells, self.fields, self.given = cells, fields, given
        self.has_shift = has_shift  # the user states how long shifts last
        self.columns = profile_columns(cells)
        if not self.columns[0].cells:
            raise InputError(f"{cells.name} has no rows to go by. Export it again.")
        self.stated = mapped_columns(cells.headers, cells.name, fields, given)
        self.chosen = {ours: [self.columns[i] for i in at] for ours, at in self.stated.items()}
        self.ignored = list(given.ignore or [])
        self.keys: dict[str, Any] = {}  # of the table's section
        self.log: dict[str, Any] = {}
        self.notes: list[str] = []
        for ours in fields.names:
            if not self.has_rival(ours):
                self.take(ours, [c for c in self.free if plain(c.header) == plain(ours)])

    @property
    def free(self) -> list[Profile]:
        taken = {column.position for columns in self.chosen.values() for column in columns}
        ignored = set(map(plain, self.ignored))
        return [
            c for c in self.columns if c.position not in taken and plain(c.header) not in ignored
        ]

    def take(self, ours: str, candidates: list[Profile]) -> bool:
        """Choose the first candidate, unless there is a choice already."""
        taken = bool(candidates) and ours not in self.chosen
        if taken:
            self.chosen[ours] = candidates[:1]
        return taken

    def has_rival(self, ours: str) -> bool:
        """Whether a coordinate is chosen that cannot stand beside this one."""
        flat, degrees = (set(self.fields.coordinates(*axes)) for axes in ("xy", ("lat", "lon")))
        return bool(
            self.chosen.keys() & (degrees if ours in flat else flat if ours in degrees else ())
        )

    def note(self, text: str) -> None:
        self.notes.append(f"{Path(self.cells.name).name}: {text}")

    def cannot_tell(self, what: str, ours: str) -> InputError:
        names = ", ".join(filter(None, self.cells.headers[:40])) or "not named"
        return InputError(
            f"{self.cells.name}: cannot tell which columns hold {what}. Its columns are {names}. "
            f"Name them, as in --set {self.fields.section}.columns.{ours}=HEADER_OR_POSITION."
        )
