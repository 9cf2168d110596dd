"""Every claim and courier is there once, and every claim has one consistent fate."""

import numpy as np

from ...model import CANCELLED, DELIVERED, IN_PROGRESS, REJECTED, REPOSITION, WAITING, WITHDRAWN
from ..columns import CLAIM_FACTS
from .books import BLANK, UNKNOWN, Books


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
