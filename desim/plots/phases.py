"""Where each claim's time went, from creation until delivery, cancellation or the run's end."""

from typing import NamedTuple

import numpy as np
import pandas as pd

from ..model import DROPOFF, PAUSE, PICKUP, Columns
from ..results.result import Result
from ..rows import at, pairs
from . import style
from .arrays import arrays_of, once_per_result
from .spans import Spans, joined


class Phase(NamedTuple):
    label: str
    colour: str


PHASES = {
    "preparation": Phase("preparation", style.ORANGE),
    "booked": Phase("booked for later", "#e3d5b8"),
    "unassigned": Phase("waiting for a courier", style.MUTED),
    "reassignment": Phase("reassignment", "#b4bdc7"),
    "earlier_stops": Phase("earlier stops", style.PINK),
    "approach": Phase("approach", style.SKY),
    "other_parcels": Phase("waiting for other parcels", style.BROWN),
    "service": Phase("service", style.GREEN),
    "ride": Phase("ride", style.BLUE),
    "detours": Phase("detours", style.PURPLE),
    "pause": Phase("courier paused", style.INK),
}
# In order, what holds a claim up between its milestones. Preparation comes first: until the parcel
# is ready, no courier could have taken it away. Detours are part of the ride, and the wait for
# other parcels is part of the service at the source.
STAGES = (
    *("preparation", "booked", "unassigned", "reassignment", "earlier_stops", "approach"),
    *("service", "ride", "booked", "service"),
)


class Journeys(NamedTuple):
    milestones: list[np.ndarray]  # when each of STAGES begins, and the last one ends
    seconds: Columns  # by phase
    source_reached: np.ndarray  # by its last courier; NaN if never
    other_parcels: Spans  # while it was ready, and its courier waited there for another
    pauses: Spans  # of its courier, while it was ready


def time_spent(result: Result) -> pd.DataFrame:
    """Seconds in each phase, by claim id. A delivered claim's add up to its click-to-delivery."""
    return pd.DataFrame(journeys(result).seconds, index=pd.Index(result.claims["id"]))


@once_per_result
def journeys(result: Result) -> Journeys:
    claims, _, legs, *_ = arrays_of(result)
    pickup, dropoff = (_leg_to(kind, claims, legs) for kind in (PICKUP, DROPOFF))
    visit_of = np.append(_visits(legs), -1)

    def moment(name: str, leg: np.ndarray) -> np.ndarray:
        return at(legs[name], leg)

    at_source, at_destination = visit_of[pickup], visit_of[dropoff]
    last_at_source = _last_of_visit(visit_of)[pickup]
    milestones = [claims["created"]]
    for time in (
        claims["ready"],
        np.fmin(claims["wanted"], claims["assigned"]),
        claims["assigned"],
        claims["last_assigned"],
        moment("departed", at_source),
        moment("arrived", at_source),
        np.maximum(claims["picked_up"], moment("left", last_at_source)),
        moment("arrived", at_destination),
        claims["wanted"],
        claims["ended"],
    ):
        milestones.append(np.maximum(np.fmin(time, claims["ended"]), milestones[-1]))

    seconds = {name: np.zeros(len(pickup)) for name in PHASES}
    pauses = _pauses(claims, legs, milestones[STAGES.index("earlier_stops")])
    for stage, begins, ends in zip(STAGES, milestones, milestones[1:], strict=False):
        paused = _total(pauses.within(begins[pauses.who], ends[pauses.who]), len(pickup))
        seconds[stage] += np.maximum(ends - begins - paused, 0)
        seconds["pause"] += paused
    direct = np.minimum(_direct_ride(claims, legs, pickup, at_destination), seconds["ride"])
    seconds["detours"], seconds["ride"] = seconds["ride"] - direct, direct
    served = STAGES.index("service")
    others = _waits(legs, at_source, last_at_source, *milestones[served : served + 2])
    waited = _total(others, len(pickup))
    seconds["other_parcels"] += waited
    seconds["service"] = np.maximum(seconds["service"] - waited, 0)
    reached = np.maximum(moment("arrived", at_source), claims["last_assigned"])
    reached[(reached >= claims["ended"]) & np.isnan(claims["picked_up"])] = np.nan
    return Journeys(milestones, seconds, reached, others, pauses)


def _total(spans: Spans, count: int) -> np.ndarray:
    return np.bincount(spans.who, spans.end - spans.start, count)


def _pauses(claims: Columns, legs: Columns, since: np.ndarray) -> Spans:
    """For each claim, its courier's pauses from that time until its end."""
    rests = np.flatnonzero(legs["kind"] == PAUSE)
    courier, start, end = (legs[name][rests] for name in ("courier", "started", "finished"))
    first = np.searchsorted(pairs(courier, end), pairs(claims["courier"], since), "right")
    last = np.searchsorted(pairs(courier, start), pairs(claims["courier"], claims["ended"]))
    counts = np.maximum(last - first, 0)
    who = np.repeat(np.arange(len(since)), counts)
    rest = np.arange(len(who)) + np.repeat(first - counts.cumsum() + counts, counts)
    return Spans(who, start[rest], end[rest]).within(since[who], claims["ended"][who])


def _waits(
    legs: Columns, first: np.ndarray, last: np.ndarray, since: np.ndarray, until: np.ndarray
) -> Spans:
    """For each claim, the waits of the legs from `first` to `last` that fall between two times."""
    found, who = [Spans(*np.empty((3, 0), int))], np.flatnonzero(first >= 0)
    leg = first[who]
    while len(who):
        waits = Spans(who, legs["entered"][leg], legs["started"][leg])
        found.append(waits.within(since[who], until[who]))
        more = leg < last[who]
        who, leg = who[more], leg[more] + 1
    return joined(*found)


def _leg_to(kind: int, claims: Columns, legs: Columns) -> np.ndarray:
    """For each claim, the leg that served this stop or was under way at the end; or else -1."""
    rows = np.flatnonzero((legs["kind"] == kind) & (legs["claim"] >= 0))
    claim = legs["claim"][rows]
    lasted = legs["left"][rows] >= claims["ended"][claim]
    counts = legs["served"][rows] | (lasted & (legs["courier"][rows] == claims["courier"][claim]))
    found = np.full(len(claims["created"]), -1)
    np.maximum.at(found, claim[counts], rows[counts])
    return found


def _visits(legs: Columns) -> np.ndarray:
    """For each leg, the one that brought the courier there: several stops can share a place."""
    begins = (np.diff(legs["courier"], prepend=-1) != 0) | (legs["distance"] > 0)
    begins |= np.diff(legs["kind"], prepend=-1) != 0
    return np.maximum.accumulate(np.arange(len(begins)) * begins)


def _last_of_visit(visit_of: np.ndarray) -> np.ndarray:
    return np.append(np.searchsorted(visit_of[:-1], visit_of[:-1], "right") - 1, -1)


def _direct_ride(
    claims: Columns, legs: Columns, pickup: np.ndarray, arrival: np.ndarray
) -> np.ndarray:
    """Seconds that the trip alone takes, at the pace the courier kept with the parcel aboard."""
    so_far = np.searchsorted(legs["courier"], claims["courier"], "right") - 1
    last = np.where(arrival >= 0, arrival, so_far)

    def total(amounts: np.ndarray) -> np.ndarray:
        running = np.append(0, amounts.cumsum())
        return running[last + 1] - running[pickup + 1]

    moving, metres = total(legs["arrived"] - legs["departed"]), total(legs["distance"])
    share = np.minimum(claims["trip"] / np.maximum(metres, 1e-9), 1)
    straight_there = (pickup < 0) | (total(1.0 * (legs["distance"] > 0)) <= 1) & (arrival >= 0)
    return np.where(straight_there, np.inf, moving * share)
