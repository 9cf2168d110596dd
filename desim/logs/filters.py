"""The rows that the user chooses by their cells, with `where` and `unless`."""

from collections.abc import Iterable
from typing import Any

from ..errors import InputError
from .cells import Cells
from .fields import position_of
from .settings import Range, TableFile

_VALUES_SHOWN = 8


def load_chosen(cells: Cells, positions: Iterable[int], settings: TableFile, section: str) -> str:
    """Load these columns for the chosen rows. Gives a note on the others, if there are any.

    They go before anything is read from them, so they have no say in units or the order of dates.
    """
    conditions = [
        (key, position_of(header, cells.headers, cells.name, f"{section}.{key}"), wanted)
        for key in ("where", "unless")
        for header, wanted in (getattr(settings, key) or {}).items()
    ]
    cells.load([*positions, *(position for _, position, _ in conditions)])
    if not conditions:
        return ""
    (rows,), counts = cells.one("select count(*) from cells"), []
    for key, position, wanted in conditions:
        text, header = cells.text(position), cells.headers[position]
        matches, parameters = _matches(text, wanted)
        # The cells of a malformed row may be out of place, so it stays to be reported.
        goes = f"form = 0 and coalesce({matches}, false) = {key == 'unless'}"
        (every,) = cells.one(f"select bool_and({goes}) from cells where form = 0", *parameters)
        if every:
            raise InputError(
                f"{section}.{key} leaves no row of {cells.name}. The commonest values of "
                f"'{header}' are {_commonest(cells, text)}. Correct {section}.{key}."
            )
        (gone,) = cells.one(f"delete from cells where {goes}", *parameters)
        counts.append((gone, f"{section}.{key} on '{header}'"))
    reasons = ", ".join(f"{gone:,} by {why}" for gone, why in counts)
    return f"of {rows:,} rows, these are left out: {reasons}."


def _matches(text: str, wanted: Any) -> tuple[str, list[Any]]:
    """SQL and its parameters. Case does not matter, and 1, 1.0 and true are the same."""
    number = (
        f"case lower({text}) when 'true' then 1 when 'false' then 0 "
        f"else try_cast(replace({text}, ',', '.') as double) end"
    )
    if isinstance(wanted, Range):
        bounds = "coalesce(?, '-inf'::double) and coalesce(?, 'inf'::double)"
        return f"nullif({number}, 'nan') between {bounds}", [wanted.min, wanted.max]
    values = wanted if isinstance(wanted, list) else [wanted]
    texts = [str(value).strip().lower() for value in values]
    numbers = [float(value) for value in values if not isinstance(value, str)]
    spelt = f"list_contains(?::varchar[], lower({text}))"
    return f"{spelt} or list_contains(?::double[], {number})", [texts, numbers]


def _commonest(cells: Cells, text: str) -> str:
    counted = f"(select {text} as cell from cells group by all order by count(*) desc, cell"
    (values,) = cells.fetch("cell", source=f"{counted} limit {_VALUES_SHOWN})")
    return ", ".join(repr(value[:40]) for value in values)
