"""The values that a sweep gives to its keys."""

import math
import re
from collections.abc import Iterable, Mapping
from decimal import Decimal
from itertools import product
from typing import Any

from ...errors import InputError
from ...scenario.parsing import parse_value

MOST_POINTS = 10_000

_AMOUNT = r"\s*(-?\d{1,18}(?:\.\d{1,18})?)\s*([a-zA-Z/]*)\s*"
_RANGE = re.compile(rf"{_AMOUNT}\.\.{_AMOUNT}(?::{_AMOUNT})?", re.ASCII)
_THOUSANDS = re.compile(r"\d,0\d")


def parse_axes(texts: Iterable[str]) -> dict[str, list[Any]]:
    """Each is KEY=A,B,C or KEY=FROM..TO:STEP."""
    axes = {}
    for text in texts:
        key, _, values = (part.strip() for part in text.partition("="))
        if not key or not values:
            raise InputError(f"'{text}' is not KEY=VALUES, as in couriers.count=10,20,30.")
        if key in axes:
            raise InputError(f"{key} is varied twice. List all its values at once.")
        axes[key] = _parse_values(key, values)
    return axes


def points_of(grid: Mapping[str, Any]) -> list[dict[str, Any]]:
    """Every combination; the last key changes fastest."""
    if not isinstance(grid, Mapping) or not grid:
        raise InputError('give a key to vary and its values, as in {"couriers.count": [10, 20]}.')
    for key, values in grid.items():
        if isinstance(values, str | Mapping) or not hasattr(values, "__len__") or not len(values):
            raise InputError(f"{key}: give a list of one or more values, not {values!r}.")
    _check_size(math.prod(map(len, grid.values())))
    axes = {key: [_plain(value) for value in values] for key, values in grid.items()}
    for key, values in axes.items():
        if len(set(map(repr, values))) < len(values):
            raise InputError(f"{key}: a value is listed twice.")
    return [dict(zip(axes, values, strict=True)) for values in product(*axes.values())]


def _plain(value: Any) -> Any:
    return value.tolist() if hasattr(value, "tolist") else value


def _check_size(points: int) -> None:
    if points > MOST_POINTS:
        raise InputError(
            f"a sweep of {points:,} combinations is past the limit of {MOST_POINTS:,}. "
            "Take larger steps, or vary fewer keys."
        )


def _parse_values(key: str, text: str) -> list[Any]:
    if text[0] in "[{\"'":
        values = parse_value(f"[{text}]")
        if not isinstance(values, list):
            raise InputError(f"{key}: {text} is not a list of TOML values. Put text in quotes.")
        return values
    parts = [part.strip() for part in text.split(",")]
    if "" in parts or _THOUSANDS.search(text):
        raise InputError(f"{key}: in '{text}', commas should only separate values.")
    return [value for part in parts for value in _expand(key, part)]


def _expand(key: str, text: str) -> list[Any]:
    match = _RANGE.fullmatch(text)
    if match is None:
        return [parse_value(text)]
    first, last, step = (Decimal(number or 1) for number in match.groups()[::2])
    units = set(filter(None, match.groups()[1::2]))
    if len(units) > 1 or step <= 0 or last < first:
        raise InputError(f"{key}: '{text}' should rise in one unit, as in 10s..60s:10s.")
    count = int((last - first) / step) + 1
    _check_size(count)
    return [parse_value(f"{first + index * step:f}{''.join(units)}") for index in range(count)]
