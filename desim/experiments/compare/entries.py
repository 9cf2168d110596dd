"""What takes part in a comparison: each dispatcher on the scenario and on each of its variants."""

import re
from collections.abc import Iterable, Mapping
from typing import Any, NamedTuple

from ...errors import InputError
from ...registry import dispatcher_of
from ...scenario.parsing import parse_override
from ..days import Days
from ..phrases import about
from ..runs.jobs import Setup
from ..runs.packing import labelled
from ..variants import DISPATCHER, Point, Variants, blaming, by_day, check_options_reach, point_text
from .findings import UNCHANGED, Entry

MOST_ENTRIES = 100
_NAMED = re.compile(r"(?:([^=:]*):)?(.*)", re.DOTALL)
# A comma parts two keys, unless it is within quotes or brackets.
_TOKEN = re.compile(r""""(?:[^"\\]|\\.)*"|'[^']*'|[\[\]{}]|,(?=\s*[\w.-]+\s*=)""")
_EXAMPLE = '"fewer:couriers.count=40,dispatch_interval=1min"'


class Lineup(NamedTuple):
    entries: dict[str, Entry]  # by label
    setups: dict[str, Setup]  # likewise
    about: dict[str, str]
    days: Days | None
    notes: list[str]


def parse_variants(given: Any) -> dict[str, Point]:
    """A mapping from names to keys and values, or texts of the form NAME:KEY=VALUE,…"""
    if isinstance(given, Mapping):
        pairs = [(str(name), keys) for name, keys in given.items()]
    else:
        pairs = list(map(_parse, [given] if isinstance(given, str) else given or ()))
    for name, keys in pairs:
        if not isinstance(keys, Mapping):
            raise InputError(f"variant '{name}': give keys and their values, not {keys!r}.")
        if [UNCHANGED, *(other for other, _ in pairs)].count(name) > 1:
            raise InputError(f"variant '{name}': that name is taken. Choose another.")
    return {name: dict(keys) for name, keys in pairs}


def _parse(text: Any) -> tuple[str, Point]:
    match = _NAMED.fullmatch(text.strip()) if isinstance(text, str) else None
    if not match or not (match[1] or "=" in match[2]):
        raise InputError(f"variant {text!r} is not NAME:KEY=VALUE,…, as in {_EXAMPLE}.")
    pairs = [parse_override(part) for part in _parts(match[2]) if part.strip()]
    if len(dict(pairs)) < len(pairs):
        raise InputError(f"variant '{text}': a key is given twice.")
    return (match[1] or "").strip() or match[2], dict(pairs)


def _parts(text: str) -> Iterable[str]:
    depth = start = 0
    for token in _TOKEN.finditer(text):
        depth += (token[0] in "[{") - (token[0] in "]}")
        if token[0] == "," and not depth:
            yield text[start : token.start()]
            start = token.end()
    yield text[start:]


def line_up(
    variants: Variants, dispatchers: Any, points: Mapping[str, Point], days: Days | None
) -> Lineup:
    """Every entry is checked before anything runs."""
    named = labelled(dispatcher_of(variants.base) if dispatchers is None else dispatchers)
    if (count := len(named) * (1 + len(points))) > MOST_ENTRIES:
        raise InputError(f"{count:,} dispatchers and variants is past the limit of {MOST_ENTRIES}.")
    entries, setups = {}, {}
    meanings = {label: about(dispatcher) for label, dispatcher in named.items()}
    for name, point in {UNCHANGED: {}, **points}.items():
        with blaming(point, f"variant '{name}'"):
            if DISPATCHER in point and len(named) > 1:
                raise InputError("it names a dispatcher, so it goes with one other at most.")
            own = {label: variants.setup(point, dispatcher) for label, dispatcher in named.items()}
            check_options_reach(point, list(own.values()))
        for label, setup in own.items():
            both = label if name == UNCHANGED else f"{name} with {label}"
            shown = name if points and len(named) == 1 else both
            if shown in setups:
                raise InputError(f"two entries are both called '{shown}'. Rename one of them.")
            entries[shown], setups[shown] = Entry(name, label), setup
        if name != UNCHANGED:
            meanings[name] = f"The scenario with {point_text(point) or 'no change'}."
    daily, days, notes = by_day(list(setups.values()), days)
    setups = dict(zip(setups, daily, strict=True))
    return Lineup(entries if points else {}, setups, meanings, days, notes)
