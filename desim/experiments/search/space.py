"""The values that a search may give to each key."""

import inspect
import math
import re
from collections.abc import Callable, Iterable, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from typing import Any, get_args

import numpy as np

from ...errors import DesimError, InputError
from ...units import Dimension, parse_quantity
from ..runs.jobs import Setup
from ..sweep.grids import parse_axes
from ..variants import DISPATCHER, Point, check_options_reach, is_option, split_option

MOST_KEYS = 50
_AMOUNT = r"\s*(-?\d{1,15}(?:\.\d{1,15})?(?:e-?\d{1,2})?)\s*([a-zA-Z/]*)\s*"
_SPAN = re.compile(rf"{_AMOUNT}\.\.{_AMOUNT}", re.ASCII)
_WIDE = 20  # A range whose ends differ by this factor is searched on a logarithmic scale.
_STEPS = 200  # Values are rounded, but to at least so many steps in a range.


@dataclass(frozen=True)
class Span:
    """Numbers from `low` to `high`, which are written with `unit` if there is one."""

    low: float
    high: float
    unit: str = ""
    whole: bool = False

    @property
    def count(self) -> float:
        return self.high - self.low + 1 if self.whole else math.inf

    def at(self, share: float) -> Any:
        low, high = self._ends
        if self._logarithmic:
            value = low * (high / low) ** share
            step = value * math.log(high / low) / _STEPS
        else:
            value, step = low + share * (high - low), (high - low) / _STEPS
        value = round(value, 0 if self.whole else -math.floor(math.log10(step)))
        value = min(max(value, self.low), self.high)
        return (
            f"{value:.12g}{self.unit}" if self.unit else int(value) if self.whole else value + 0.0
        )

    def share_of(self, value: Any) -> float:
        ends = np.array([*self._ends, float(str(value).removesuffix(self.unit))])
        low, high, amount = np.log(ends) if self._logarithmic else ends
        return float((amount - low) / (high - low))

    @property
    def _ends(self) -> tuple[float, float]:
        return (self.low - 0.5, self.high + 0.5) if self.whole else (self.low, self.high)

    @property
    def _logarithmic(self) -> bool:
        return self.low > 0 and self.high >= _WIDE * self.low


@dataclass(frozen=True)
class Choice:
    values: Sequence[Any]
    ordered: bool = False  # neighbours in the list are alike

    @property
    def count(self) -> float:
        return len(self.values)

    def at(self, share: float) -> Any:
        return self.values[min(int(share * len(self.values)), len(self.values) - 1)]

    def share_of(self, value: Any) -> float:
        return (self.values.index(value) + 0.5) / len(self.values)


Space = Mapping[str, Span | Choice]


def parse_ranges(texts: Iterable[str]) -> dict[str, Any]:
    """Each is KEY=LOW..HIGH, or lists its values as for a sweep."""
    ranges: dict[str, Any] = {}
    for text in texts:
        key, _, values = (part.strip() for part in text.partition("="))
        if key in ranges:
            raise InputError(f"{key} is varied twice. Give all its values at once.")
        ranges[key] = values if key and _SPAN.fullmatch(values) else parse_axes([text])[key]
    return ranges


def space_of(vary: Mapping[str, Any], setup_at: Callable[[Point], Setup]) -> Space:
    """Each key has "LOW..HIGH", a tuple (low, high), or a list to choose from.

    Each key's ends or choices are tried on `setup_at`, so that a fault shows before any run.
    """
    if not isinstance(vary, Mapping) or not 1 <= len(vary) <= MOST_KEYS:
        example = '{"couriers.count": "10..40"}'
        raise InputError(f"give from 1 to {MOST_KEYS} keys to vary, as in {example}.")
    space = {key: _read(key, given) for key, given in vary.items()}
    middle = {key: values.at(0.5) for key, values in space.items()}
    setups = []
    for key, values in space.items():
        tried: Sequence[Any] = values.at(0.0), values.at(1.0)
        if isinstance(values, Choice) and not values.ordered:
            tried = values.values
        setups += [setup_at(middle | {key: value}) for value in tried]
    check_options_reach(middle, setups)
    for key, values in space.items():
        if isinstance(values, Span) and values.whole and _takes_fractions(key, middle, setup_at):
            space[key] = Span(values.low, values.high)
    return space


def _read(key: str, given: Any) -> Span | Choice:
    if isinstance(given, tuple) and _SPAN.fullmatch(text := "..".join(map(str, given))):
        given = text
    if isinstance(given, str):
        match = _SPAN.fullmatch(given)
        if match:
            return _span(key, *match.groups())
        given = parse_axes([f"{key}={given}"])[key]
    if isinstance(given, Mapping) or not hasattr(given, "__len__") or len(given) < 2:
        raise InputError(f"{key}: give LOW..HIGH, or two or more values to choose from.")
    if isinstance(given, range):
        return Choice(given, ordered=True)
    values = given.tolist() if hasattr(given, "tolist") else list(given)
    amounts = [re.fullmatch(_AMOUNT, str(value)) for value in values]
    if all(amounts) and len({amount[2] for amount in amounts if amount}) == 1:
        order = {amount[0]: float(amount[1]) for amount in amounts if amount}
        return Choice(sorted(values, key=lambda value: order[str(value)]), ordered=True)
    return Choice(values)


def _span(key: str, first: str, unit: str, last: str, last_unit: str) -> Span:
    low, high, unit = float(first), float(last), unit or last_unit
    if last_unit not in ("", unit):
        high = math.nan
        for dimension in get_args(Dimension):
            with suppress(InputError):
                one = parse_quantity(f"1{unit}", dimension)
                high = parse_quantity(last + last_unit, dimension) / one
    if not low < high:
        raise InputError(f"{key}: a range rises, in units of one kind, as in 10s..2min.")
    return Span(low, high, unit, not unit and (first + last).replace("-", "").isdecimal())


def _takes_fractions(key: str, point: Point, setup_at: Callable[[Point], Setup]) -> bool:
    """A scenario key does if the schema allows one, and an option if its default is one."""
    try:
        if not is_option(key):
            setup_at(point | {key: point[key] - 0.5 if point[key] > 0 else point[key] + 0.5})
            return True
        whose, option = split_option(key)
        contender = setup_at(point | {DISPATCHER: whose} if whose else point).contender
    except DesimError:
        return False
    assert contender
    with contender.fresh() as dispatcher:
        parameters = inspect.signature(getattr(dispatcher, "func", type(dispatcher))).parameters
    known = parameters.get(option)
    return known is not None and (isinstance(known.default, float) or known.annotation is float)
