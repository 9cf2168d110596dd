"""The JSON forms. They follow the tables' columns and the assignment's methods by themselves."""

import inspect
import math
from collections.abc import Callable, Mapping
from functools import cache
from typing import Any, Self, get_type_hints

import numpy as np

from ..errors import IllegalAssignment, suggestion

_EXAMPLE = '{"changes": [{"action": "assign", "claim": "q0", "courier": "c0"}]}'
_NUMBER = ("a number", lambda value: type(value) in (int, float) and abs(value) < 1e300)
_WHOLE = ("a whole number from 0", lambda value: type(value) is int and value >= 0)
_PARTY = ("an id, or a whole `number`", lambda value: type(value) in (str, int))
_STOPS = (
    'a list such as [{"claim": "q0", "kind": "pickup"}, …]',
    lambda stops: isinstance(stops, list) and all(map(_is_stop, stops)),
)
# What each argument of an assignment's methods takes, if not any number.
_KINDS = {"claim": _PARTY, "courier": _PARTY, "stops": _STOPS}
_KINDS |= dict.fromkeys(("pickup_at", "dropoff_at", "charger"), _WHOLE)


def plain(value: Any) -> Any:
    """As strict JSON has it: Python's own types, and None for what is infinite or missing."""
    if isinstance(value, np.ndarray | np.generic):
        return plain(value.tolist())
    if isinstance(value, float):
        return value if math.isfinite(value) else None
    if isinstance(value, dict):
        return {name: plain(part) for name, part in value.items()}
    return list(map(plain, value)) if isinstance(value, list | tuple) else value


def records(columns: Mapping[str, np.ndarray]) -> list[dict[str, Any]]:
    def cells(column: np.ndarray) -> list[Any]:
        endless = column.dtype.kind == "f" and not np.isfinite(column).all()
        return plain(column) if endless else column.tolist()

    rows = zip(*map(cells, columns.values()), strict=True)
    return [dict(zip(columns, row, strict=True)) for row in rows]


@cache
def actions_of(kind: type) -> dict[str, dict[str, inspect.Parameter]]:
    """The methods that change an assignment, with their arguments."""
    return {
        name: dict(list(inspect.signature(method).parameters.items())[1:])
        for name, method in vars(kind).items()
        if inspect.isfunction(method) and get_type_hints(method).get("return") is Self
        if name != "assign_many"  # It is `assign`, in a form for NumPy.
    }


def read_changes(assignment: Any, form: Any) -> None:
    """Only the form is checked here. The engine checks the changes, like any others."""
    if not (isinstance(form, Mapping) and isinstance(form.get("changes"), list) and len(form) == 1):
        raise IllegalAssignment(f"an assignment reads like {_EXAMPLE}, not {_short(form)}.")
    actions = actions_of(assignment.__class__)
    for number, change in enumerate(form["changes"]):
        try:
            if not (isinstance(change, Mapping) and isinstance(change.get("action"), str)):
                raise ValueError(f'it needs an "action", as in {_EXAMPLE}')
            given = dict(change)
            if (action := given.pop("action")) not in actions:
                raise ValueError(f"there is no action '{action}'. {suggestion(action, actions)}")
            _carry_out(getattr(assignment, action), actions[action], given)
        except ValueError as error:
            cause = str(error) if str(error).endswith((".", "?")) else f"{error}."
            raise IllegalAssignment(f"changes[{number}], {_short(change)}: {cause}") from None


def _carry_out(
    method: Callable[..., Any], known: dict[str, inspect.Parameter], given: dict[str, Any]
) -> None:
    for key in given.keys() - known:
        raise ValueError(f"it takes no '{key}'. {suggestion(str(key), known)}")
    given = {key: value for key, value in given.items() if value is not None}
    for key, parameter in known.items():
        wanted, fits = _KINDS.get(key, _NUMBER)
        if not (fits(given[key]) if key in given else parameter.default is not parameter.empty):
            raise ValueError(f"'{key}' should be {wanted}")
    if "stops" in given:
        given["stops"] = [(stop["claim"], stop["kind"]) for stop in given["stops"]]
    method(**given)


def _is_stop(stop: Any) -> bool:
    is_one = isinstance(stop, Mapping) and stop.get("kind") in ("pickup", "dropoff")
    return is_one and _PARTY[1](stop.get("claim"))


def _short(value: Any) -> str:
    return text if len(text := repr(value)) <= 120 else f"{text[:119]}…"
