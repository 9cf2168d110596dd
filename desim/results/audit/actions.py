"""What users' processes did has had its effect, and nobody works during a pause."""

import numpy as np

from ...model import BREAK, PAUSE, PICKUP
from ...rows import at, pairs
from .books import BLANK, SLACK, Books, close


def check(books: Books) -> None:
    time = books.actions["time"]
    in_run = (np.diff(time, prepend=0) >= 0) & (time <= books.horizon)
    books.require("actions", in_run, "action", "is out of order, or outside the run")
    if len(time) or (books.legs["kind"] == PAUSE).any():
        _check_effects(books)
        _check_holds(books)
        _check_pauses(books)


def _check_effects(books: Books) -> None:
    claims, actions, time = books.claims, books.actions, books.actions["time"]

    shifts = books.shifts

    def of(party: str, name: str) -> np.ndarray:
        return at(getattr(books, f"{party}s")[name], actions[party])

    handed_back = books.times_done("refuse", "claim") <= claims["refusals"]
    since = np.fmin(of("claim", "assigned"), of("claim", "cancelled"))
    effects = {
        "add_claim": of("claim", "created") == time,
        "cancel": (of("claim", "cancelled") == time)
        & at(books.called_off, actions["claim"], False),
        "refuse": at(handed_back, actions["claim"], False) & ~(since < time),
        "add_courier": of("courier", "start") >= time,
        "end_shift": np.isin(
            pairs(actions["courier"], time), pairs(shifts["courier"], shifts["end"])
        ),
    }
    last_word = books.claims["promised"].copy()
    promises = books.done("restate_promised")
    last_word[promises["claim"]] = promises["seconds"]
    fault = "has another promise than a process gave it"
    books.require("claims", last_word == claims["promised"], "action", fault, given=last_word)
    holds = np.select(list(map(books.is_action, effects)), list(effects.values()), True)
    books.require("actions", holds, "action", "has not had its effect")


def _check_holds(books: Books) -> None:
    legs, claim = books.legs, books.legs["claim"]
    free = np.full(len(books.claims["created"]), -np.inf)
    releases = books.done("release")
    np.maximum.at(free, releases["claim"], releases["time"])
    free[books.times_done("hold", "claim") > books.times_done("release", "claim")] = np.inf
    too_soon = legs["served"] & (legs["kind"] == PICKUP) & (legs["started"] < at(free, claim))
    fault = "picks up a parcel that is held"
    books.require("legs", ~too_soon, "hold", fault, released=at(free, claim))


def _check_pauses(books: Books) -> None:
    legs, asked = books.legs, books.done("pause")
    who, when, resting = asked["courier"], asked["time"], np.isin(legs["kind"], (PAUSE, BREAK))
    still = (legs["distance"] == 0) & ~legs["served"] & close(legs["departed"], legs["started"])
    books.require("legs", still | ~resting, "pause", "moves or serves during a pause")

    # Each request is met by the courier's next pause to end. The horizon may come first.
    rests = np.flatnonzero(resting)
    ends = pairs(legs["courier"][rests], legs["finished"][rests])
    rest = at(rests, np.searchsorted(ends, pairs(who, when), "right"), BLANK)
    rest[at(legs["courier"], rest, BLANK) != who] = BLANK
    owed = np.bincount(rest[rest >= 0], asked["seconds"][rest >= 0], len(resting))
    lasts = legs["finished"] - legs["started"]
    holds = close(lasts, owed) | ((legs["finished"] >= books.horizon) & (lasts <= owed + SLACK))
    fault = "is not as long a pause as was asked for"
    books.require("legs", holds | (legs["kind"] != PAUSE), "pause", fault, lasts=lasts, asked=owed)

    last = np.where(rest >= 0, rest, np.searchsorted(legs["courier"], who, "right")) - 1
    last[at(legs["courier"], last, BLANK) != who] = BLANK
    # A service under way is finished. Off open ground, a courier first gets to a junction or place.
    began = np.where(legs["served"], legs["started"], legs["arrived"])
    if books.on_streets or books.settings.travel.stated:
        began = np.where(legs["served"], legs["started"], legs["departed"])
    began[~legs["served"] & (legs["distance"] == 0)] = -np.inf
    stopped = ~(at(began, last) > when + SLACK) & ((rest >= 0) | (books.horizon < np.inf))
    spared = books.given_none(who, when, at(legs["finished"], rest, np.inf), "right")
    for holds, fault in ((stopped, "works on"), (spared, "is given a claim")):
        every = np.ones(len(books.actions["time"]), bool)
        every[books.is_action("pause")] = holds
        books.require("actions", every, "pause", f"is not kept: the courier {fault}")
