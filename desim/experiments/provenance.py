"""What a calibrated scenario's folder says about it, for the experiments that are run on it."""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, field
from typing import Any

from pydantic import TypeAdapter

from ..formats import Format
from ..scenario.loading import load_scenario
from ..scenario.parsing import read_toml, value_at
from ..scenario.scenario import Scenario

MARKER = "calibration.json"
REPLAY, NEW_DAYS = "scenario.toml", "new-days.toml"
_OF_THE_LOG = {"log", "started", "horizon", "warm_up", "file"}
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


def as_good_as(scenario: Scenario) -> dict[str, Scenario]:
    """The variants of a calibrated scenario that fit its log as well, by label.

    A key that the user has since changed stays as it is. A variant needs most of its keys.
    """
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


def with_new_days(scenario: Scenario) -> Scenario | None:
    """The generator beside a calibrated replay, with the user's changes to that.

    None for any other scenario, or if those changes choose which claims are replayed.
    """
    replay, generator = scenario.folder / REPLAY, scenario.folder / NEW_DAYS
    replays = scenario.tables.claims is not None and not scenario.given
    if not (replays and provenance_of(scenario) and replay.is_file() and generator.is_file()):
        return None
    changes = dict(_changes({"name": None, **read_toml(replay)}, scenario.keys))
    if any(_OF_THE_LOG.intersection(key.split(".")) for key in changes):
        return None
    changes["name"] = scenario.name
    return load_scenario(generator, changes).with_processes(scenario.processes)


def _changes(before: Any, after: Any, prefix: str = "") -> Iterator[tuple[str, Any]]:
    for key in dict.fromkeys([*before, *after]):
        old, new = before.get(key), after.get(key)
        if isinstance(new, dict) and isinstance(old, dict | None):
            yield from _changes(old or {}, new, f"{prefix}{key}.")
        elif old != new:
            yield prefix + key, new


def doubt_of(others: int) -> str:
    """The beginning of a sentence that gives a range."""
    return f"The log cannot settle everything. Over the {others + 1} settings that fit it as well,"


def span_of(values: Iterable[float], show: Callable[[float], str]) -> str:
    low, *_, high = map(show, sorted([*values] * 2))
    return low if low == high else f"{low} to {high}"
