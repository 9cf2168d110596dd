"""Ticks fall when they should, and claims are given out at them, to couriers who may take them."""

import numpy as np

from ...model import CANCELLED
from ...rows import at
from .books import SLACK, Books, close


def check(books: Books) -> None:
    _check_ticks(books)
    _check_timing(books)
    _check_couriers(books)


def _check_ticks(books: Books) -> None:
    claims, ticks, interval = books.claims, books.ticks, books.settings.dispatch_interval
    time = ticks["time"]
    in_run = (np.diff(time, prepend=0) >= 0) & (time < books.horizon)
    books.require("ticks", in_run, "ticks", "is out of order, or outside the run")
    if isinstance(interval, str):
        fault = "is created without a tick"
        books.require("claims", np.isin(claims["created"], time), "ticks", fault)
    else:
        index = np.arange(len(time))
        if books.result.info.processes and books.horizon == np.inf:
            # Ticks stop when all is settled, and go on when a process brings more.
            index = np.maximum.accumulate(np.rint(time / interval) - index) + index
            follows = at(time, np.searchsorted(time, claims["created"]))
            seen = (follows <= claims["created"] + interval + SLACK) | (
                claims["status"] == CANCELLED
            )
            books.require("claims", seen, "ticks", "is created without a tick to follow")
        due = index * interval
        books.require("ticks", close(time, due), "ticks", "is not when it is due", due=due)
        complete = books.horizon == np.inf or len(time) * interval > books.horizon - SLACK
        books.require_once(complete, "ticks", "The ticks end before the horizon.")

    # With ticks on arrival, others at the same instant may have come first.
    gone = np.sort(np.fmin(claims["assigned"], claims["cancelled"]))
    created = np.searchsorted(claims["created"], time, "right")
    most = created - np.searchsorted(gone, time)
    least = created - np.searchsorted(gone, time, "right") if isinstance(interval, str) else most
    back = books.done("refuse")
    away = np.searchsorted(np.sort(back["time"] - back["seconds"] + SLACK), time)
    away -= np.searchsorted(back["time"], time, "right")
    # What a process does at the instant of a tick may come before it, or after.
    acts = books.done("add_claim", "cancel", "refuse")["time"]
    doubt = np.searchsorted(acts, time, "right") - np.searchsorted(acts, time)
    if isinstance(interval, str):
        given = np.sort(back["time"] - back["seconds"])
        doubt += np.searchsorted(given, time + SLACK) - np.searchsorted(given, time - SLACK)
    seen, least, most = ticks["waiting"], least - away - doubt, most - away + doubt
    fault = "saw another number of claims than were waiting"
    books.require("ticks", (least <= seen) & (seen <= most), "ticks", fault, saw=seen, waiting=most)


def _check_timing(books: Books) -> None:
    claims, ticks = books.claims, books.ticks["time"]
    first, last, never = claims["assigned"], claims["last_assigned"], claims["courier"] < 0
    books.require(
        "claims",
        never | ((claims["created"] <= first) & (first <= claims["cancel_at"])),
        "assignment",
        "is assigned while it is not waiting",
        created=claims["created"],
        assigned=first,
        cancel_at=claims["cancel_at"],
    )
    on_tick = np.isin(first, ticks) & np.isin(last, ticks)
    fault = "is assigned between ticks"
    books.require("claims", never | on_tick, "assignment", fault, assigned=first, last=last)
    moved = claims["moves"] > 0
    in_order = np.where(moved, first <= last, first == last) & ~(last > claims["cancelled"])
    fault = "has assignments that are out of order"
    books.require("claims", never | in_order, "assignment", fault, assigned=first, last=last)
    books.require("claims", books.rules.move | ~moved, "move", "is moved, which rules.move forbids")


def _check_couriers(books: Books) -> None:
    claims, who = books.claims, books.claims["courier"]
    last, never = claims["last_assigned"], who < 0

    def theirs(name: str) -> np.ndarray:
        return at(books.couriers[name], who)

    start, end = (at(books.shifts[name], books.shift_at(who, last)) for name in ("start", "end"))
    sent_home = at(books.times_done("end_shift", "courier"), who) > 0  # perhaps just after a tick
    in_time = (last < end) | (sent_home & (last == end))
    on_shift = never | in_time
    fault = "goes to a courier who is off shift"
    books.require("claims", on_shift, "shift", fault, assigned=last, start=start, end=end)

    held, most = books.claims_held(who, last, last), theirs("max_claims")
    fault = "goes to a courier who has no room"
    holds = never | (np.maximum(held, 1) <= most)
    books.require("claims", holds, "max_claims", fault, holds_then=held, max_claims=most)
    if not books.rules.insert:
        earlier = books.claims_held(who, np.nextafter(last, -np.inf), last)
        fault = "joins a route under way, which rules.insert forbids"
        books.require("claims", never | (earlier <= 0), "insert", fault)

    heaviest, reach = np.minimum(theirs("max_weight"), theirs("capacity")), theirs("range")
    weight, trip = claims["weight"], claims["trip"]
    fault = "is too heavy for its courier"
    books.require("claims", never | (weight <= heaviest), "weight", fault, weight=weight)
    if "volume" in claims and "max_volume" in books.couriers:
        holds = never | (claims["volume"] <= theirs("max_volume"))
        books.require("claims", holds, "volume", "is too bulky for its courier")
    fault = "goes beyond its courier's range"
    books.require("claims", never | (trip <= reach), "range", fault, trip=trip, range=reach)
    if "courier_types" in claims:
        kinds = [name.casefold() for name in books.names["type"]]
        lists = [
            {name.strip() for name in text.casefold().split("|")} - {""}
            for text in books.names["courier_types"]
        ]
        allowed = [[not names or kind in names for kind in kinds] + [True] for names in lists]
        allowed_at = claims["courier_types"], at(books.couriers["type"], who, -1)
        holds = np.array(allowed, bool).reshape(-1, len(kinds) + 1)[allowed_at]
        books.require("claims", holds, "type", "goes to a type of courier that it does not allow")
