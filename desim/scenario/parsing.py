"""From TOML text and overrides to checked settings, with errors that name the key."""

import copy
import tomllib
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Any, TypeVar

from pydantic import ValidationError

from ..errors import InputError
from ..formats import refuse_newer
from ..logs.settings import TableFile
from ..settings import Section
from .schema import FORMAT_VERSION, ORIGINS, SITE_TABLES, Settings
from .schema.travel import OPEN_GROUND_KEYS, TRAVEL_TABLES

SectionType = TypeVar("SectionType", bound=Section)

_LARGEST_FILE = 10_000_000
_MOST_FAULTS = 5
_TAKE_A_PATH = ("couriers.shifts", "travel.network", *(f"travel.{name}" for name in TRAVEL_TABLES))
_KINDS = ("float", "int", "str", "constrained-float")  # in an error's path, for a choice of types
# Choosing another origin for claims or couriers also drops what only the old one used.
_GOES_WITH = {
    "file": tuple(TableFile.model_fields),
    "rate": (
        *("arrivals", "scale", "until", "shift", "source", "destination", "trip"),
        *("weekdays", "day_to_day"),
    ),
}


def read_toml(path: Path) -> dict[str, Any]:
    try:
        if path.stat().st_size > _LARGEST_FILE:
            raise InputError(f"{path}: over {_LARGEST_FILE:,} bytes is too large for a scenario.")
        return tomllib.loads(path.read_text("utf-8-sig"))
    except OSError as error:
        raise InputError(f"{path}: cannot be read ({error.strerror}).") from None
    except UnicodeDecodeError:
        raise InputError(f"{path}: it is not UTF-8 text. Save it as UTF-8.") from None
    except (tomllib.TOMLDecodeError, RecursionError) as error:
        raise InputError(
            f'{path}: it is not valid TOML: {error}. Quantities go in quotes, as in "30s".'
        ) from None


def validate(keys: Mapping[str, Any]) -> Settings:
    refuse_newer(keys, FORMAT_VERSION)
    return checked(Settings, keys)


def checked(section: type[SectionType], keys: Mapping[str, Any]) -> SectionType:
    try:
        return section.model_validate(keys)
    except ValidationError as error:
        faults = dict.fromkeys(_describe(fault) for fault in error.errors()[:_MOST_FAULTS])
        raise InputError(" ".join(faults)) from None


def _describe(fault: Any) -> str:
    where = ""
    for part in fault["loc"]:
        if isinstance(part, int):
            where += f"[{part + 1}]"
        elif part != "value" and "[" not in part and part not in _KINDS:
            where += f".{part}" if where else part
    if fault["type"] == "missing":
        return f"{where} is missing."
    if fault["type"] == "value_error":
        cause = str(fault["ctx"]["error"])
    elif fault["type"] in ("model_type", "dict_type"):
        cause = f"it should be a table of keys, not {fault['input']!r}."
    else:
        cause = f"{fault['msg'].replace('Input', 'it')}, not {fault['input']!r}."
    return f"{where}: {cause}" if where else cause


def parse_override(text: str) -> tuple[str, Any]:
    """KEY=VALUE, where the value is TOML, `none`, or else plain text such as 30s."""
    key, equals, value = (part.strip() for part in text.partition("="))
    if not equals or not key:
        raise InputError(f"'{text}' is not KEY=VALUE, as in couriers.speed=20km/h.")
    return key, parse_value(value)


def parse_value(text: str) -> Any:
    if text.lower() == "none":
        return None
    try:
        (value,) = tomllib.loads(f"value = {text}").values()
    except (ValueError, RecursionError):
        return text
    return value if isinstance(value, str | int | float | list | dict) else text


def apply_overrides(keys: Mapping[str, Any], overrides: Mapping[str, Any]) -> dict[str, Any]:
    """Set dotted keys; a value of None removes one. Lists are indexed from 1."""
    changed = copy.deepcopy(dict(keys))
    for dotted, value in overrides.items():
        *parents, last = dotted.split(".")
        table: Any = changed
        for parent in parents:
            slot = _slot(table, parent, dotted)
            if isinstance(table, dict) and not isinstance(given := table.get(slot), dict | list):
                table[slot] = {"file": given} if given and slot in TRAVEL_TABLES else {}
            table = table[slot]
        slot = _slot(table, last, dotted)
        if value is not None:
            if parents in (["claims"], ["couriers"]) and last in ORIGINS:
                _drop_other_origins(table, last, {key.split(".")[-1] for key in overrides})
            elif dotted.removesuffix(".file") in SITE_TABLES and last == "file":
                for key in ("hot_spots", "uniform", "sites"):
                    table.pop(key, None)
            elif dotted in ("travel.network", "travel.matrix", "travel.function"):
                for key in OPEN_GROUND_KEYS:
                    if f"travel.{key}" not in overrides:
                        table.pop(key, None)
            table[slot] = copy.deepcopy(value.item() if hasattr(value, "item") else value)
        elif isinstance(table, list) or slot in table:
            del table[slot]
    return changed


def with_local_files(overrides: Mapping[str, Any], folder: Path) -> dict[str, Any]:
    """A file that is not in the scenario's `folder` is looked for in the working one."""
    found = dict(overrides)
    for dotted, value in overrides.items():
        is_path = isinstance(value, str) and (dotted.endswith(".file") or dotted in _TAKE_A_PATH)
        if is_path and Path(value).is_file() and not (folder / value).exists():
            found[dotted] = str(Path(value).absolute())
    return found


def with_paths(keys: Mapping[str, Any], change: Callable[[Path], object]) -> dict[str, Any]:
    """A copy of the keys in which the path of each file is changed."""
    keys = copy.deepcopy(dict(keys))
    travel = keys.get("travel", {})
    tables = [value_at(keys, dotted) for dotted in ("claims", "couriers", *SITE_TABLES)]
    tables += map(travel.get, TRAVEL_TABLES)
    slots = [(table, "file") for table in tables if isinstance(table, dict)]
    for table, key in slots + [(travel, key) for key in ("network", *TRAVEL_TABLES)]:
        if isinstance(table.get(key), str):
            table[key] = str(change(Path(table[key]).expanduser()))
    return keys


def value_at(keys: Any, dotted: str) -> Any:
    """None where it is not set."""
    for name in dotted.split("."):
        keys = keys.get(name) if isinstance(keys, dict) else None
    return keys


def _slot(table: Any, name: str, dotted: str) -> Any:
    if isinstance(table, dict):
        return name
    if isinstance(table, list) and name.isdecimal() and 1 <= int(name) <= len(table):
        return int(name) - 1
    raise InputError(f"{dotted}: there is no entry '{name}'. Entries of a list count from 1.")


def _drop_other_origins(table: dict[str, Any], origin: str, overridden: set[str]) -> None:
    if origin == "file" and "file" in table:  # Another table leaves the rest as it is.
        return
    family = "rate" if origin == "hourly" else origin
    unused = [key for other, keys in _GOES_WITH.items() if other != family for key in keys]
    for key in {*ORIGINS, *unused, *(["place"] if origin == "file" else [])} - overridden:
        table.pop(key, None)
