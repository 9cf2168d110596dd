"""Couriers go from where they are, at the speed they have, and only where the rules let them."""

from functools import partial
from itertools import pairwise
from typing import Any

import numpy as np
import pandas as pd

from ...model import BREAK, PAUSE, REPOSITION, RETURN
from ...rows import at
from ...scenario.checks import LONGEST_RUN
from ...units import DAY, HOUR
from ..columns import MOMENTS
from .books import BLANK, SLACK, Books, close
from .stated_times import check_stated_legs
from .streets import check_paths


def check(books: Books) -> None:
    _check_continuity(books)
    if books.settings.travel.stated:
        _check_stated_times(books)
    else:
        (check_paths if books.on_streets else _check_distances)(books)
        _check_speeds(books)
    _check_purposes(books)


def _check_continuity(books: Books) -> None:
    legs = books.legs
    ordered = np.isfinite(legs["left"])
    for earlier, later in pairwise(MOMENTS):
        ordered &= legs[earlier] <= legs[later] + SLACK
    books.require("legs", ordered, "order", "has times that are missing or out of order")
    free = books.as_left(legs["left"], "start")
    fault = "begins before the courier is free"
    books.require("legs", legs["departed"] >= free - SLACK, "order", fault, free=free)
    came = books.shift_at(legs["courier"], legs["departed"] + SLACK) >= 0
    books.require("legs", came, "shift", "is by a courier who has not come to work")
    gaps = (legs[f"from_{axis}"] - books.as_left(legs[f"to_{axis}"], axis) for axis in "xy")
    jump = np.hypot(*gaps)
    fault = "does not begin where the courier was"
    books.require("legs", jump <= SLACK, "teleporting", fault, metres=jump)


def _metres(books: Books, east: np.ndarray, north: np.ndarray) -> np.ndarray:
    travel = books.settings.travel
    blocks = travel.metric == "manhattan"
    return travel.detour * (np.abs(east) + np.abs(north) if blocks else np.hypot(east, north))


def _check_distances(books: Books) -> None:
    legs, claims = books.legs, books.claims
    true = _metres(books, *(legs[f"to_{axis}"] - legs[f"from_{axis}"] for axis in "xy"))
    fault = "has a distance that its ends contradict"
    books.require("legs", close(legs["distance"], true), "distance", fault, true=true)
    true = _metres(books, *(claims[f"destination_{a}"] - claims[f"source_{a}"] for a in "xy"))
    fault = "has a trip that its ends contradict"
    books.require("claims", close(claims["trip"], true), "distance", fault, true=true)

    if not books.settings.travel.slowdowns:
        who, when = claims["courier"], claims["last_assigned"]
        leg = books.leg_under_way(who, when)
        departed, now, arrived = (
            _driving_clock(books, time)
            for time in (at(legs["departed"], leg), when, at(legs["arrived"], leg))
        )
        share = np.fmin((now - departed) / (arrived - departed), 1.0)
        gaps, shift = [], np.where(who < 0, BLANK, books.fresh_start(who, when, leg))
        for axis in "xy":
            origin, target = at(legs[f"from_{axis}"], leg), at(legs[f"to_{axis}"], leg)
            place = np.where(
                (leg < 0) | (shift >= 0),
                at(books.shifts[axis], shift),
                origin + share * (target - origin),
            )
            gaps.append(claims[f"source_{axis}"] - place)
        true, fault = _metres(books, *gaps), "has a wrong arrival distance"
        books.require(
            "claims", close(claims["arrival_distance"], true), "distance", fault, true=true
        )


def _check_speeds(books: Books) -> None:
    """A leg that reaches its stop takes just its time. One cut short is only held to top speed."""
    legs, travel = books.legs, books.settings.travel
    whole = legs["served"]
    if not books.rules.divert:
        whole = whole | ((legs["arrived"] < books.horizon) & ~books.before_pause)
    needed = legs["distance"] / books.of_courier("speed")
    if travel.round_up:
        rounded = np.ceil(needed / travel.round_up - 1e-9) * travel.round_up
        needed = np.where(whole, rounded, needed)
    needed *= books.of_stop("pickup_travel", "dropoff_travel", 1.0)
    driven = _seconds_at_full_speed(books, whole)
    shown = {"drives": driven, "needs": needed}
    _require_pace(books, ~(driven >= needed - SLACK), whole & (driven > needed + SLACK), shown)


def _require_pace(books: Books, fast: np.ndarray, slow: np.ndarray, shown: dict[str, Any]) -> None:
    """Travel noise goes with the claim, so it cannot be told for a leg of unknown aim."""
    unknown = books.aim_unknown & (books.settings.uncertainty.travel > 0)
    books.require("legs", ~fast | unknown, "speeding", "is too fast", **shown)
    if not books.on_streets:
        books.require("legs", ~slow | unknown, "speed", "is too slow", **shown)


def _check_stated_times(books: Books) -> None:
    """Each part of the day takes a leg some share of its way. Even a cut leg goes all the way."""
    factor = books.result.info.stated_speed / books.of_courier("speed")
    factor *= books.of_stop("pickup_travel", "dropoff_travel", 1.0)
    whole = np.ones(len(factor), bool)
    least, most, longest = np.zeros((3, len(factor)))
    for hours, seconds in check_stated_legs(books):
        driven = _seconds_at_full_speed(books, whole, hours)
        least += np.fmax(0.0, (driven - SLACK) / (seconds * factor))
        most += (driven + SLACK) / (seconds * factor)
        longest = np.maximum(longest, seconds)
    shown = {"drives": books.legs["arrived"] - books.legs["departed"], "longest stated": longest}
    _require_pace(books, ~(most >= 1), least > 1, shown)


def _driving_clock(books: Books, time: Any, hours: Any = True) -> Any:
    """Seconds at full speed that the hourly speeds allow from midnight up to this time.

    Only those of the day's 24 `hours` count that are true.
    """
    hourly = np.multiply(books.settings.travel.hourly_speed or np.ones(24), hours)
    if (hourly == 1).all():
        return time
    info, quarter = books.result.info, HOUR / 4
    if info.started and info.time_zone:
        # Read the city's clocks each quarter of an hour: they may change during the run.
        last = np.max(books.legs["left"], where=np.isfinite(books.legs["left"]), initial=info.end)
        edges = np.arange(-(info.clock % quarter), min(last, LONGEST_RUN) + DAY, quarter)
        zero = pd.Timestamp(info.started)
        zero = zero if zero.tz else zero.tz_localize(info.time_zone, True, "shift_forward")
        moments = (zero + pd.to_timedelta(np.maximum(edges, 0), "s")).tz_convert(info.time_zone)
        shown = (moments.tz_localize(None) - moments[0].tz_localize(None)).total_seconds()
        on_clocks = (info.clock + shown.to_numpy() + 1e-6) // HOUR % 24
        paces = hourly[on_clocks.astype(int)]
        return np.interp(time, edges, np.r_[0, np.cumsum(paces[:-1])] * quarter)
    by_hour = np.cumsum([0.0, *hourly]) * HOUR
    days, seconds = np.divmod(time + info.clock, DAY)
    return days * by_hour[-1] + np.interp(seconds, np.arange(25) * HOUR, by_hour)


def _seconds_at_full_speed(books: Books, whole: np.ndarray, hours: Any = True) -> np.ndarray:
    legs, slowdowns = books.legs, books.settings.travel.slowdowns
    clock = partial(_driving_clock, books, hours=hours)
    departed, arrived = legs["departed"], legs["arrived"]
    driven = clock(arrived) - clock(departed)
    for start, end in pairwise(sorted({time for s in slowdowns for time in (s.start, s.end)})):
        rows = np.flatnonzero((departed < end) & (arrived > start))
        stretch = np.ones(len(rows))
        for slowdown in (s for s in slowdowns if s.start <= start < s.end):
            # A leg is slowed by where it was heading, which a cut one does not tell.
            inside = 1 if slowdown.radius is None else _inside(books, rows, slowdown) * whole[rows]
            stretch *= 1 + inside * (1 / slowdown.factor - 1)
        unslowed = clock(np.minimum(arrived[rows], end))
        unslowed = unslowed - clock(np.maximum(departed[rows], start))
        driven[rows] -= unslowed * (1 - 1 / stretch)
    return driven


def _inside(books: Books, rows: np.ndarray, circle: Any) -> np.ndarray:
    """The share of each leg's straight line that lies in the circle."""
    origin, target = (
        books.legs[f"{end}_x"][rows] - circle.x + 1j * (books.legs[f"{end}_y"][rows] - circle.y)
        for end in ("from", "to")
    )
    centre = -origin / (target - origin)  # with the leg running from 0 to 1
    half = np.sqrt(np.maximum((circle.radius / np.abs(target - origin)) ** 2 - centre.imag**2, 0))
    share = np.clip(centre.real + half, 0, 1) - np.clip(centre.real - half, 0, 1)
    return np.where(target == origin, np.abs(origin) <= circle.radius, np.nan_to_num(share))


def _check_purposes(books: Books) -> None:
    legs, claims, (kind, claim) = books.legs, books.claims, books.aims
    departed, on_errand = legs["departed"], kind >= REPOSITION
    given = at(claims["assigned"], claim)
    fault = "sets out for a claim that is not yet assigned"
    excused = on_errand | books.before_hand_back
    books.require("legs", excused | (departed >= given), "assignment", fault, assigned=given)
    theirs = (at(claims["courier"], claim) == legs["courier"]) | (at(claims["moves"], claim) > 0)
    books.require("legs", excused | theirs, "assignment", "is for another courier's claim")

    idled = departed > books.as_left(legs["left"], "start") + SLACK
    busy = books.claims_held(legs["courier"], departed - SLACK, departed - SLACK) > 0
    books.require("legs", ~(idled & busy), "order", "begins late, though the courier had work")

    # The way to a charger is a repositioning that no rule forbids.
    roaming = on_errand & ~np.isin(kind, (PAUSE, BREAK))
    sent = (
        roaming
        & (kind != RETURN)
        & (books.of_courier("battery") == np.inf if "battery" in books.couriers else True)
    )
    fault = "is a repositioning, which rules.reposition forbids"
    books.require("legs", books.rules.reposition | ~sent, "reposition", fault)
    busy &= books.claims_held(legs["courier"], departed - SLACK, departed + SLACK) > 0
    off_shift = idled & (
        departed >= at(books.shifts["end"], books.shift_at(legs["courier"], departed))
    )
    fault = "repositions a courier who is not idle and on shift"
    books.require(
        "legs", ~((roaming & busy) | (sent & (off_shift | legs["served"]))), "reposition", fault
    )
    if not books.rules.divert:
        excused |= books.before_pause | (legs["left"] >= books.horizon)
        excused |= at(books.called_off, claim, False)
        fault = "is given up on the way, which rules.divert forbids"
        books.require("legs", legs["served"] | excused, "divert", fault)
