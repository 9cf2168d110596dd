"""How objects show themselves: a title and short tables, as text or in a notebook."""

from collections.abc import Sequence
from html import escape
from typing import Any, NamedTuple

MOST_ROWS = 8
_MOST_CHARACTERS = 60  # in a cell


class Grid(NamedTuple):
    rows: Sequence[Sequence[str]]
    headed: bool = True  # The first row names the columns.
    left: int = 1  # how many columns are flush left


class Sheet(NamedTuple):
    title: str
    grids: Sequence[Grid] = ()
    notes: Sequence[str] = ()


class Displayed:
    __slots__ = ()

    def _sheet(self) -> Sheet:
        raise NotImplementedError

    def __repr__(self) -> str:
        title, grids, notes = _tidy(self._sheet())
        tables = (aligned(grid.rows, grid.left) for grid in grids)
        return "\n\n".join(filter(None, [title, *tables, "\n".join(notes)]))

    def _repr_html_(self) -> str:
        title, grids, notes = _tidy(self._sheet())
        lines = (f"<p>{escape(note)}</p>" for note in notes)
        parts = [f"<p><b>{escape(title)}</b></p>", *map(_html, grids), *lines]
        # These classes keep notebooks from typesetting what lies between two dollar signs.
        return f'<div class="tex2jax_ignore mathjax_ignore">{"".join(parts)}</div>'


def printable(text: object) -> str:
    """Users' text on one line, with nothing in it that a terminal would act on."""
    return "".join(c if c.isprintable() else repr(c)[1:-1] for c in str(text))


def aligned(rows: Sequence[Sequence[str]], left: int = 1) -> str:
    """Rows of cells as indented columns; the first `left` of them are flush left."""
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    formats = [f"{'<' if at < left else '>'}{width}" for at, width in enumerate(widths)]
    return "\n".join(("  " + "  ".join(map(format, row, formats))).rstrip() for row in rows)


def cell(value: Any) -> str:
    return f"{round(value, 1):,.10g}" if isinstance(value, float) else str(value)


def left_out(count: int, advice: str) -> list[str]:
    """A note on the rows past `MOST_ROWS`, if there are any."""
    return [f"And {count - MOST_ROWS:,} more: see {advice}."] * (count > MOST_ROWS)


def _tidy(sheet: Sheet) -> Sheet:
    def cut(text: str, most: int = _MOST_CHARACTERS) -> str:
        return printable(text if len(text) <= most else text[: most - 1] + "…")

    grids = [
        grid._replace(rows=[list(map(cut, row)) for row in grid.rows])
        for grid in sheet.grids
        if len(grid.rows) > grid.headed
    ]
    return Sheet(cut(sheet.title, 200), grids, [cut(note, 200) for note in sheet.notes])


def _html(grid: Grid) -> str:
    def line(number: int, row: Sequence[str]) -> str:
        tag = "th" if grid.headed and not number else "td"
        cells = (
            f'<{tag} style="text-align: {"left" if at < grid.left else "right"}; '
            f'white-space: pre">{escape(text)}</{tag}>'
            for at, text in enumerate(row)
        )
        return f"<tr>{''.join(cells)}</tr>"

    return f"<table>{''.join(line(*numbered) for numbered in enumerate(grid.rows))}</table>"


def duration(seconds: float) -> str:
    if seconds < 120:
        return f"{seconds:.3g} s"
    return f"{seconds / 60:.1f} min" if seconds < 3 * 3600 else f"{seconds / 3600:,.1f} h"


def distance(metres: float) -> str:
    return f"{metres:.3g} m" if metres < 999.5 else f"{metres / 1000:,.2f} km"
