"""What a calibrated scenario's folder says about it, for the experiments that are run on it."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass, field
from functools import reduce
from typing import Any

from pydantic import TypeAdapter

from ..formats import Format
from ..scenario.scenario import Scenario

MARKER = "calibration.json"
_FORMAT = Format(1, "Calibrate again, or remove the file.")


@dataclass(frozen=True)
class Alternative:
    """Other settings that fit the log as well."""

    label: str
    changes: dict[str, tuple[Any, Any]]  # by dotted key: the scenario's value, and this one's


@dataclass(frozen=True)
class Provenance:
    fitted_days: dict[str, int]  # and the number of orders on each
    average_s: float  # their mean delivery time, which is the baseline of a back-test
    sample: bool  # the log held only a part of the operation
    alternatives: list[Alternative] = field(default_factory=list)
    format: int = _FORMAT.version


def provenance_of(scenario: Scenario) -> Provenance | None:
    path = scenario.folder / MARKER
    if scenario.settings.name is None or not path.is_file():
        return None
    return _FORMAT.read(path, TypeAdapter(Provenance).validate_python)


def value_at(keys: Any, dotted: str) -> Any:
    def inner(table: Any, name: str) -> Any:
        return table.get(name) if isinstance(table, dict) else None

    return reduce(inner, dotted.split("."), keys)


def as_good_as(scenario: Scenario) -> dict[str, Scenario]:
    """Its variants that fit the log as well. A key that the user has since changed stays."""
    provenance, found = provenance_of(scenario), {}
    for each in provenance.alternatives if provenance else ():
        keys = {
            key: theirs
            for key, (ours, theirs) in each.changes.items()
            if value_at(scenario.keys, key) == ours
        }
        if 2 * len(keys) > len(each.changes):
            found[each.label] = scenario.with_overrides(keys)
    return found


def doubt_of(others: int) -> str:
    """The beginning of a sentence that gives a range."""
    return f"The log cannot settle everything. Over the {others + 1} settings that fit it as well,"


def span_of(values: Iterable[float], show: Callable[[float], str]) -> str:
    low, *_, high = map(show, sorted([*values] * 2))
    return low if low == high else f"{low} to {high}"
