"""An experiment's findings as people read them, the same in the terminal and in a report."""

from dataclasses import dataclass, field, replace
from pathlib import Path
from textwrap import fill
from typing import Any

from pydantic import TypeAdapter
from pydantic_core import to_json

from ..display import aligned, printable
from ..formats import Format, Stated

FILE, PANELS = "summary.json", "panels"
_FORMAT = Format(1, "Repeat the command that wrote it, with --overwrite.")
_WIDTH = 100
_MOST_FAILURES = 5

Cell = str | tuple[str, str]  # a text, or a figure and its verdict


@dataclass(frozen=True)
class Table:
    kind: str  # its class in a page
    heading: str
    rows: list[list[Cell]]  # the first names the columns
    labels: int = 1  # how many columns say what a row is

    def text(self) -> str:
        """A table that is too wide goes on below, with the labels of the rows that it fills."""
        columns = [_in_one_column(cells) for cells in zip(*self.rows, strict=True)]
        labels, blocks = columns[: self.labels], list[list[list[str]]]()
        for cells in columns[self.labels :]:
            if not blocks or sum(max(map(len, c)) + 2 for c in [*blocks[-1], cells]) > _WIDTH:
                blocks.append([*labels])
            blocks[-1].append(cells)
        shown = [list(zip(*each, strict=True)) for each in blocks or [labels]]
        shown[1:] = (
            [row for row in rows if "".join(row[self.labels :]).strip()] for rows in shown[1:]
        )
        parts = (aligned(rows, self.labels) for rows in shown)
        return (f"{printable(self.heading)}:\n" if self.heading else "") + "\n\n".join(parts)


def _in_one_column(cells: tuple[Cell, ...]) -> list[str]:
    room = max((len(cell[1]) for cell in cells if not isinstance(cell, str)), default=0)
    return [printable(c if isinstance(c, str) else f"{c[0]}  {c[1]:{room}}") for c in cells]


@dataclass(frozen=True)
class Account:
    title: str
    basis: str  # the days that the figures rest on
    lead: list[str]  # the answer, in paragraphs of a few plain sentences
    tables: list[Table]
    terms: dict[str, str] = field(default_factory=dict)  # what the names in the tables stand for
    failures: list[str] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)
    captions: list[str] = field(default_factory=list)  # of the panels that are saved beside it
    format: int = _FORMAT.version

    @property
    def failure_lines(self) -> list[str]:
        count = len(self.failures)
        lines = [f"  {failure}" for failure in self.failures[:_MOST_FAILURES]]
        lines += [f"  and {count - _MOST_FAILURES:,} more"] * (count > _MOST_FAILURES)
        heading = f"{count:,} run{'s' * (count > 1)} failed, and count in no figure:"
        return [heading, *lines] if lines else []

    def text(self) -> str:
        parts = [
            f"{_wrapped(self.title)}\n{_wrapped(self.basis)}".strip(),
            *map(_wrapped, self.lead),
            *(table.text() for table in self.tables),
            "\n".join(_wrapped(f"{name}: {meaning}", "  ") for name, meaning in self.terms.items()),
            "\n".join(map(printable, self.failure_lines)),
            "\n".join(_wrapped(f"Note: {note}", "  ") for note in self.notes),
        ]
        return "\n\n".join(filter(None, parts))


def _wrapped(text: str, indent: str = "") -> str:
    whole: Any = {"break_on_hyphens": False, "break_long_words": False}
    return fill(printable(text), _WIDTH, subsequent_indent=indent, **whole)


def write_account(folder: Path, account: Account, pictures: list[tuple[str, bytes]]) -> None:
    """`pictures` are the caption and SVG of each panel."""
    (folder / PANELS).mkdir()
    for number, (_, content) in enumerate(pictures, 1):
        (folder / PANELS / f"{number}.svg").write_bytes(content)
    account = replace(account, captions=[caption for caption, _ in pictures])
    (folder / FILE).write_bytes(to_json(account, indent=1) + b"\n")


def read_account(folder: Path) -> tuple[Account, list[tuple[str, bytes]]]:
    """What `write_account` was given."""
    account, pictures = _FORMAT.read(folder / FILE, _checked), []
    for number, caption in enumerate(account.captions, 1):
        with _FORMAT.reading(folder / PANELS / f"{number}.svg") as path:
            pictures.append((caption, path.read_bytes()))
    return account, pictures


def _checked(stated: Stated) -> Account:
    account = TypeAdapter(Account).validate_python(stated)
    if any(len({len(row) for row in table.rows}) != 1 for table in account.tables):
        raise ValueError("a table's rows differ in length")
    return account
