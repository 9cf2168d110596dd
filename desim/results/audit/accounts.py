"""Every claim and courier is there once, as the scenario gave it, with one consistent fate."""

from typing import Any

import numpy as np
import pandas as pd

from ...model import CANCELLED, DELIVERED, IN_PROGRESS, REJECTED, REPOSITION, WAITING, WITHDRAWN
from ...scenario.scaling import scaled
from ..columns import CLAIM_FACTS, LIMITS_IF_ANY
from ..folder import INPUTS
from ..storage import read_parquet
from .books import BLANK, UNKNOWN, Books, close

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


def check_references(books: Books) -> None:
    claims, legs = books.claims, books.legs
    for table in ("claims", "couriers"):
        ids = books.names[table.removesuffix("s")]
        books.require(table, ~(ids.duplicated() | ids.isna()), "identity", "has no id of its own")
    known = (claims["status"] >= WAITING) & (claims["reason"] != UNKNOWN)
    books.require("claims", known, "identity", "has an unknown status or reason")
    books.require("claims", claims["courier"] != UNKNOWN, "identity", "names an unknown courier")
    on_errand = legs["kind"] >= REPOSITION
    named = np.where(on_errand, legs["claim"] == BLANK, (legs["claim"] >= 0) & (legs["kind"] >= 0))
    fault = "names an unknown courier, claim or kind"
    books.require("legs", named & (legs["courier"] >= 0), "identity", fault)
    together = np.diff(legs["courier"], prepend=UNKNOWN) >= 0
    books.require("legs", together, "identity", "is not with its courier's other legs")
    for table in ("shifts", "breaks"):
        who = getattr(books, table)["courier"]
        in_order = (who >= 0) & (np.diff(who, prepend=0) >= 0)
        books.require(table, in_order, "identity", "names an unknown courier, or is out of order")
    everybody = np.isin(np.arange(len(books.names["courier"])), books.shifts["courier"])
    books.require("couriers", everybody, "identity", "has no shift")
    actions = books.actions
    to_courier = books.is_action("refuse", "add_courier", "end_shift", "pause")
    to_claim = books.is_action("refuse", "add_claim", "cancel", "hold", "release")
    named = (actions["claim"] >= BLANK + to_claim) & (actions["courier"] >= BLANK + to_courier)
    books.require("actions", named, "identity", "names an unknown claim or courier")


def check(books: Books) -> None:
    _check_fates(books)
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


def _check_fates(books: Books) -> None:
    claims, uncertainty = books.claims, books.settings.uncertainty
    status, created, cancelled = claims["status"], claims["created"], claims["cancelled"]
    has = {name: ~np.isnan(claims[name]) for name in ("assigned", "picked_up", "delivered")}
    withdrawn = books.called_off

    blanks = np.any([np.isnan(claims[name]) for name in CLAIM_FACTS], axis=0)
    books.require("claims", ~blanks, "identity", "has a blank in its description")
    in_run = (np.diff(created, prepend=0) >= 0) & (created < books.horizon)
    fault = "is created out of order, or outside the run"
    books.require("claims", in_run, "fate", fault, created=created)
    consistent = (
        (has["delivered"] == (status == DELIVERED))
        & (np.isnan(cancelled) == (status != CANCELLED))
        & (has["assigned"] == (claims["courier"] >= 0))
        & (has["assigned"] == ~np.isnan(claims["last_assigned"]))
        & np.select(
            [status == WAITING, status == IN_PROGRESS, status == DELIVERED],
            [~has["assigned"] & ~has["picked_up"], has["assigned"], has["picked_up"]],
            ~has["picked_up"] & (withdrawn | ~has["assigned"]),
        )
        & (has["assigned"] | ~has["picked_up"])
    )
    books.require("claims", consistent, "fate", "has a status that its times or courier contradict")
    explained = (claims["reason"] == BLANK) == (status == DELIVERED)
    books.require("claims", explained, "fate", "needs a reason if, and only if, it is undelivered")

    may_withdraw = (claims["reason"] == WITHDRAWN) & (uncertainty.withdrawal > 0)
    may_withdraw |= books.times_done("cancel", "claim") > 0
    at_a_tick = np.isin(cancelled, books.ticks["time"]) & (cancelled <= claims["cancel_at"])
    may_withdraw |= (claims["reason"] == REJECTED) & at_a_tick & ~has["assigned"]
    patience, back = claims["cancel_at"].copy(), books.done("refuse")
    np.maximum.at(patience, back["claim"], back["time"])  # It does not end while they are assigned.
    on_time = np.where(withdrawn, may_withdraw & (created <= cancelled), cancelled == patience)
    overdue = (claims["cancel_at"] <= books.horizon) & (claims["cancel_at"] < np.inf)
    books.require(
        "claims",
        np.where(status == CANCELLED, on_time, ~(overdue & (status == WAITING))),
        "cancellation",
        "does not cancel when its patience ends",
        cancel_at=claims["cancel_at"],
        cancelled=cancelled,
    )
    last = np.fmax(np.fmax(claims["picked_up"], claims["delivered"]), cancelled)
    books.require("claims", ~(last > books.horizon), "fate", "changes after the horizon", at=last)
    finished = (status != IN_PROGRESS) | (books.horizon < np.inf)
    books.require("claims", finished, "fate", "is left in progress, though there is no horizon")

    certain = (claims["pickup_travel"] == 1) & (claims["dropoff_travel"] == 1)
    books.require(
        "claims",
        (certain | (uncertainty.travel > 0))
        & ((claims["refusals"] == books.times_done("refuse", "claim")) | (uncertainty.refusal > 0)),
        "settings",
        "has travel noise or refusals, which the scenario has not",
    )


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
