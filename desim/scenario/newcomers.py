"""A claim or courier that a process adds during a run, as a table of one row."""

import math
from numbers import Real
from typing import Any

import numpy as np

from ..errors import InputError, suggestion
from ..logs.fields import CLAIMS, COURIERS, Fields
from ..logs.settings import MOST_OPEN_CLAIMS
from ..model import Columns
from .scenario import Scenario
from .supply import complete_couriers


def new_claim(
    scenario: Scenario,
    now: float,
    source: Any,
    destination: Any,
    columns: dict[str, Any],
    seed: int,
) -> tuple[Columns, Columns]:
    """As it will really be, and as a dispatcher expects it."""
    given = {"created": np.array([float(now)]), **_row(columns, CLAIMS, now)}
    for end, place in (("source", source), ("destination", destination)):
        given[f"{end}_x"], given[f"{end}_y"] = _point(end, place)
    claim, expected = scenario.complete(given, seed)
    scenario.locate_claims(claim, f"the {{}} of the claim at {now:.12g} s")
    return claim, expected


def new_courier(
    scenario: Scenario, now: float, position: Any, columns: dict[str, Any], seed: int
) -> Columns:
    given = _row({"start": now, "end": math.inf} | columns, COURIERS, now)
    if not given["start"][0] < given["end"][0]:
        raise InputError("a shift must end after it starts.")
    if "type" in given and given["type"][0].casefold() not in map(str.casefold, scenario.types):
        kind = given["type"][0]
        raise InputError(f"'{kind}' is no courier type. {suggestion(kind, scenario.types)}")
    if columns.get("max_claims", 1) not in range(MOST_OPEN_CLAIMS + 1):
        raise InputError(f"max_claims is a whole number from 0 to {MOST_OPEN_CLAIMS}.")
    if not 0 < columns.get("speed", 1) < math.inf:
        raise InputError("speed is in metres a second, and above 0.")
    courier = complete_couriers(given, scenario.settings, scenario.types, seed)
    courier["no_show"][:] = False
    courier["drag"] = scenario.ground.drag(courier["type"], courier["speed"])
    if courier["drag"][0] < 0:
        raise InputError(
            "off open ground, no courier is faster than their type. Give a faster `type`."
        )
    x, y = _point("position", position)
    courier["x"], courier["y"], courier["node"] = scenario.ground.locate(x, y, "the position")
    scenario.give_depots(courier)
    return courier


def _point(name: str, place: Any) -> tuple[np.ndarray, np.ndarray]:
    try:
        x, y = np.asarray_chkfinite(place, float).reshape(2, 1)
    except (TypeError, ValueError):
        raise InputError(f"{name} is a pair of finite metres, (x, y), not {place!r}.") from None
    return x, y


def _row(columns: dict[str, Any], fields: Fields, now: float) -> Columns:
    row, known = {}, {"start", *fields.optional} if fields is COURIERS else fields.optional
    for name, value in columns.items():
        if name not in known:
            raise InputError(f"{fields.section} have no '{name}'. {suggestion(name, known)}")
        if name in fields.texts:
            row[name] = np.array([str(value)], object)
            continue
        least = now if name in fields.times else -math.inf if name == "priority" else 0.0
        may_be_endless = name in fields.times and name not in ("start", "ready")
        if not (
            isinstance(value, Real)
            and float(value) >= least
            and (may_be_endless or math.isfinite(value))
        ):
            what = f"a time from now, {now:g} s, on" if name in fields.times else "a number from 0"
            raise InputError(f"{name} is {what}, not {value!r}.")
        row[name] = np.array([float(value)])
    return row
