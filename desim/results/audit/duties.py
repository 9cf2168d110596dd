"""Shifts do not overlap, breaks are taken in full, and couriers go back to their depots."""

import numpy as np

from ...model import AT_SHIFT_END, BREAK, NO_DEPOT, REPOSITION, RETURN, WHEN_EMPTY
from ...rows import at, pairs
from ..shifts import whole_duty
from .books import BLANK, SLACK, Books, close


def check(books: Books) -> None:
    _check_shifts(books)
    if len(books.breaks["due"]) or (books.legs["kind"] == BREAK).any():
        _check_breaks(books)
    _check_returns(books)


def _check_shifts(books: Books) -> None:
    shifts, couriers = books.shifts, books.couriers
    first = np.diff(shifts["courier"], prepend=-1) != 0
    apart = first | (shifts["start"] >= np.roll(shifts["end"], 1))
    books.require("shifts", apart, "shift", "overlaps the one before")
    same = shifts["start"][first] == couriers["start"]
    for name, column in whole_duty(shifts).items():
        same &= column == couriers[name]
    books.require("couriers", same, "shift", "has another start or end than their shifts")


def _check_breaks(books: Books) -> None:
    legs, claims, who, due = books.legs, books.claims, books.breaks["courier"], books.breaks["due"]
    resting = legs["kind"] == BREAK
    still = (legs["distance"] == 0) & ~legs["served"]
    books.require("legs", still | ~resting, "break", "moves or serves during a break")

    # Each is met by the courier's next break to begin. The horizon may come first.
    rests = np.flatnonzero(resting)
    begins = pairs(legs["courier"][rests], legs["started"][rests] + SLACK)
    rest = at(rests, np.searchsorted(begins, pairs(who, due)), BLANK)
    rest[at(legs["courier"], rest, BLANK) != who] = BLANK
    last_leg = np.searchsorted(legs["courier"], who, "right") - 1
    at_work_to_the_end = np.fmax(due, at(legs["left"], last_leg)) >= books.horizon
    books.require("breaks", (rest >= 0) | at_work_to_the_end, "break", "is not taken")
    owed = np.bincount(rest[rest >= 0], books.breaks["seconds"][rest >= 0], len(resting))
    lasts = legs["finished"] - legs["started"]
    holds = (lasts >= owed - SLACK) | (legs["finished"] >= books.horizon)
    books.require("legs", holds, "break", "is too short a break", lasts=lasts, due=owed)

    spared = books.given_none(who, due, at(legs["finished"], rest, np.inf), "left")
    books.require("breaks", spared, "break", "is not kept: the courier is given a claim")
    if books.result.info.exact:  # Otherwise a delay may put a break off.
        holder, since = claims["courier"], claims["last_assigned"]
        following = np.searchsorted(pairs(who, due), pairs(holder, since))
        limit = np.where(at(who, following, BLANK) == holder, at(due, following), np.inf)
        same_shift = books.shift_at(holder, limit) == books.shift_at(holder, since)
        works_on = same_shift & (claims["delivered"] > limit + SLACK)
        books.require("claims", ~works_on, "break", "is under way during a break", due=limit)


def _check_returns(books: Books) -> None:
    legs, returning = books.legs, books.legs["kind"] == RETURN
    returns = books.of_courier("returns") if "returns" in books.couriers else NO_DEPOT
    fault = "goes back to a depot that the courier has not"
    books.require("legs", ~returning | (returns != NO_DEPOT), "depot", fault)
    if "returns" not in books.couriers:
        return
    ends = at(books.shifts["end"], books.shift_at(legs["courier"], legs["departed"]))
    restarted = books.before(returning, False) | (
        len(books.shifts["end"]) > len(books.couriers["end"])
    )
    too_soon = returning & (returns == AT_SHIFT_END) & (legs["departed"] < ends) & ~restarted
    books.require("legs", ~too_soon, "depot", "goes back before the end of the shift")

    there = close(legs["to_x"], books.of_courier("depot_x"))
    there &= close(legs["to_y"], books.of_courier("depot_y"))
    next_leg = books.after(legs["departed"], np.inf)
    rests = (
        (returns == WHEN_EMPTY) & (next_leg > legs["left"] + SLACK) & (legs["kind"] != REPOSITION)
    )
    done = (returns != NO_DEPOT) & (next_leg == np.inf) & (books.of_courier("end") < books.horizon)
    # A battery may be too flat for the way.
    able = books.of_courier("battery") == np.inf if "battery" in books.couriers else True
    due_back = (rests | done) & able & (legs["left"] < books.horizon)
    books.require("legs", there | ~due_back, "depot", "leaves the courier away from their depot")
