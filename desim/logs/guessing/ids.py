"""Which column holds the ids, and what their repeats mean."""

from ...errors import InputError
from ..filters import load_chosen
from .choices import Choices
from .places import COURIER_WORDS
from .profiles import Profile

# Whose ids, the most telling first. Several offers or trips may serve one order.
_OWNERS = {"claims": ("order claim request booking", "trip task job"), "couriers": (COURIER_WORDS,)}


def guess_id(choices: Choices) -> None:
    if "id" in choices.stated:
        return
    section = choices.fields.section
    numbered = [c for c in choices.free if c.says("id no number ref code key")]
    numbered += [c for c in choices.free if section == "couriers" and len(c.words) == 1]
    own = choices.chosen.pop("id", [])
    named = [c for owners in _OWNERS[section] for c in numbered if c.says(owners)]
    if not (candidates := own + list(dict.fromkeys(named))):
        return
    others = [column for columns in choices.chosen.values() for column in columns]
    load_chosen(choices.cells, (c.position for c in candidates + others), choices.given, section)
    unique, unfit = [], []
    for column in candidates:
        rows, ids, blanks = choices.cells.one(
            f"select count(id), count(distinct id), count(*) - count(id) from (select "
            f"nullif({choices.cells.text(column.position)}, '') as id from cells where form = 0)"
        )
        few_blanks = blanks <= 1 + rows / 100  # Their rows will be listed as bad.
        if not blanks and (ids == rows or _split_shifts(choices, column)):
            unique.append(column)
        elif ids < rows and few_blanks and _one_row_each(choices, column, rows - ids, others):
            choices.chosen["id"] = [column]
            return
        else:
            unfit.append(column)
    choices.take("id", unique)
    choices.ignored += [column.header for column in own if column in unfit]
    for column in unfit:
        if column in own or not unique:
            choices.note(f"{column.name} has gaps or repeats: unused.")


def _split_shifts(choices: Choices, column: Profile) -> bool:
    """Whether rows that share this id seem to be one courier's shifts, one after another."""
    if choices.fields.section != "couriers" or "start" not in choices.chosen:
        return False
    if not ("end" in choices.chosen or choices.has_shift) or column.says("type mode vehicle"):
        return False
    return not _repeats(choices, column, choices.chosen["start"])


def _repeats(choices: Choices, ids: Profile, others: list[Profile]) -> int:
    """How many rows have the id of an earlier one, and its cells in the other columns too."""
    texts = [choices.cells.text(column.position) for column in (ids, *others)]
    rows = f"cells where form = 0 and {texts[0]} <> ''"
    repeats = f"count(*) - count(distinct hash({', '.join(texts)}))"
    return choices.cells.one(f"select {repeats} from {rows}")[0]


def _one_row_each(choices: Choices, column: Profile, repeats: int, others: list[Profile]) -> bool:
    """Whether rows that share this id are one order, as with a row for each offer or item."""
    if choices.given.one_per_id:
        return True
    if choices.fields.section != "claims":
        return False
    if _repeats(choices, column, others) == repeats:
        choices.keys["one_per_id"] = "first"
        choices.note(
            f"{repeats:,} rows repeat an earlier {column.name} with the same times and places, so "
            "each counts once (claims.one_per_id). claims.where chooses rows by a column instead."
        )
        return True
    names = choices.fields.coordinates("x", "y", "lat", "lon", *["id"] * choices.fields.by_id)
    places = [choices.chosen[name][0] for name in names if name in choices.chosen]
    if 2 * _repeats(choices, column, places) > repeats:
        raise InputError(
            f"{choices.cells.name}: {repeats:,} rows repeat an earlier {column.name}, most with "
            'the same places but not the same times or weights. Set claims.one_per_id to "first" '
            'or "last" if they are one order, or choose rows with claims.where. If each row is an '
            f'order of its own, list "{column.header}" in claims.ignore.'
        )
    return False
