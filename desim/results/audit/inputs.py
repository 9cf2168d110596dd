"""The claims and couriers of a run are those that its scenario and input tables give."""

from typing import Any

import numpy as np
import pandas as pd

from ...scenario.scaling import scaled
from ..columns import LIMITS_IF_ANY
from ..folder import INPUTS
from ..loading import read_parquet
from .books import Books, close

# Places may be snapped to streets, and `ready` and services may be given noise.
_AS_GIVEN = {
    "claims": (
        "created",
        "cancel_at",
        "pickup_by",
        "deliver_by",
        "promised",
        "weight",
        "priority",
        *LIMITS_IF_ANY,
    ),
    "couriers": ("start", "end"),
}
_PLACES = ("x", "y", "source_x", "source_y", "destination_x", "destination_y")
_LIMITS = {"speed": np.nan, "max_claims": 1, "capacity": np.inf}
_LIMITS |= {"max_weight": np.inf, "range": np.inf, "max_volume": np.inf}


def check(books: Books) -> None:
    inputs = {table: _input(books, table) for table in _AS_GIVEN}
    if (rows := inputs["couriers"]) is not None and "id" in rows:
        order = np.lexsort(
            (rows["end"], rows["start"], books.names["courier"].get_indexer(rows["id"]))
        )
        inputs["couriers"] = {name: np.asarray(rows[name])[order] for name in rows}
    if (log := inputs["claims"]) is not None and (scale := books.settings.claims.scale) != 1:
        inputs["claims"] = scaled(
            {k: np.asarray(log[k]) for k in log}, scale, books.result.info.seed
        )
    _check_types(books, inputs["couriers"])
    for table, given in inputs.items():
        if given is not None:
            _check_against_input(books, table, given)


def vehicle_setting(books: Books, key: str) -> list[Any]:
    """For each courier type in the tables, what the scenario says; None if nothing."""
    spec = books.settings.couriers
    own = [getattr(spec.types.get(name), key, None) for name in books.names["type"]]
    return [getattr(spec, key) if value is None else value for value in own]


def _check_types(books: Books, given: Any) -> None:
    couriers, added = books.couriers, books.times_done("add_courier", "courier") > 0
    shifts = books.shifts["courier"]
    first = np.diff(shifts[~added[shifts]], prepend=-1) > 0
    for key, default in _LIMITS.items():
        values = [default if value is None else value for value in vehicle_setting(books, key)]
        stated = np.array(values, float)[couriers["type"]]
        if given is not None and key in given and len(given[key]) == len(first):
            own = np.asarray(given[key])[first]
            stated[~added] = np.where(np.isnan(own), stated[~added], own)
        fault = f"has another {key} than the scenario states"
        recorded = couriers.get(key, np.inf)
        holds = close(recorded, stated) | added
        books.require("couriers", holds, "settings", fault, recorded=recorded, stated=stated)
    may_miss = books.settings.uncertainty.no_show > 0
    fault = "misses their shift, which the scenario does not allow"
    books.require("couriers", may_miss | ~couriers["no_show"], "settings", fault)


def _input(books: Books, table: str) -> Any:
    result = books.result
    if result.scenario:
        return getattr(result.scenario.tables, table)
    if result.folder and getattr(books.settings, table).file:
        return read_parquet(result.folder, f"{INPUTS}/{table}.parquet")
    return None


def _check_against_input(books: Books, table: str, given: Any) -> None:
    party = table.removesuffix("s")
    checked = "claims" if table == "claims" else "shifts"
    recorded = getattr(books, checked)
    whose = books.shifts["courier"] if table == "couriers" else slice(None)
    listed = books.times_done(f"add_{party}", party)[whose] == 0
    ids = books.names[party][whose][listed]
    times = np.asarray(given[_AS_GIVEN[table][0]])
    rows = np.arange(len(times))
    if table == "claims":
        rows = np.argsort(times, kind="stable")[: np.count_nonzero(times < books.horizon)]
    fault = f"The run has {len(ids):,} {table}, but its input has {len(rows):,}."
    books.require_once(len(rows) == len(ids), "input", fault)
    if len(rows) != len(ids):
        return
    if "id" in given:
        same = ~listed
        same[listed] = pd.Index(given["id"]).take(rows) == ids
        books.require(checked, same, "input", "is not in the input table")
    for name in (*_AS_GIVEN[table], *(() if books.on_streets else _PLACES)):
        if name in given:
            stated = np.full(len(listed), np.nan)
            stated[listed] = np.asarray(given[name])[rows]
            values, fault = recorded.get(name, np.nan), f"has another {name} than its input"
            holds = close(values, stated) | np.isnan(stated)
            if name == "promised":
                holds |= books.times_done("restate_promised", party) > 0
            if name in ("x", "y"):  # A shift that follows on from another has no place of its own.
                holds |= np.isnan(values) & (np.diff(recorded["courier"], prepend=-1) == 0)
            if name == "end":
                holds |= (books.times_done("end_shift", party)[whose] > 0) & (values < stated)
            books.require(checked, holds, "input", fault, recorded=values, stated=stated)
