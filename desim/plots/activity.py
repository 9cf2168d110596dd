"""What each courier is doing at each moment of a run."""

from itertools import cycle
from typing import NamedTuple

import numpy as np
import pandas as pd

from ..model import DROPOFF, PICKUP, REPOSITION
from ..results.result import Result
from . import style
from .arrays import Arrays, arrays_of, once_per_result
from .spans import Spans, joined, without

IDLE_COLOUR = "#cbd2d9"
_OTHER_COLOURS = (style.PINK, style.BROWN, "#7fb8b4", style.MUTED)
_OTHER_NAMES = {
    "charge": "charging",
    "pause": "paused",
    "return": "going back",
    "break": "on a break",
}


class Activity(NamedTuple):
    name: str
    colour: str
    spans: Spans


@once_per_result
def activities(result: Result) -> list[Activity]:
    """Those that occur, idleness last. A courier's spans never overlap; off duty there are none."""
    arrays = arrays_of(result)
    legs, kind = arrays.legs, arrays.legs["kind"]

    def part(first: str, last: str, which: np.ndarray) -> Spans:
        return Spans(legs["courier"], legs[first], legs[last]).where(
            which & (legs[last] > legs[first])
        )

    at_a_stop, loaded = kind <= DROPOFF, legs["aboard"] > 0
    serving = joined(part("arrived", "entered", at_a_stop), part("started", "left", at_a_stop))
    found = [
        ("carrying", style.BLUE, part("departed", "arrived", loaded & at_a_stop)),
        ("serving", style.GREEN, serving),
        ("waiting", style.ORANGE, part("entered", "started", kind != REPOSITION)),
        ("to pickup", style.SKY, part("departed", "arrived", (kind == PICKUP) & ~loaded)),
        ("repositioning", style.PURPLE, part("departed", "left", kind == REPOSITION)),
    ]
    others = zip(range(REPOSITION + 1, len(arrays.kinds)), cycle(_OTHER_COLOURS))
    for code, colour in others:
        name = _OTHER_NAMES.get(arrays.kinds[code], arrays.kinds[code])
        moments = (("departed", "entered"), ("started", "left"))
        found.append((name, colour, joined(*(part(*pair, kind == code) for pair in moments))))
    found.append(("idle", IDLE_COLOUR, _idle(arrays)))
    cut = (
        Activity(name, colour, spans.within(0, result.info.end)) for name, colour, spans in found
    )
    return [activity for activity in cut if len(activity.spans.who)]


def _idle(arrays: Arrays) -> Spans:
    shifts, legs = arrays.shifts, arrays.legs
    closes = np.where(shifts["no_show"], shifts["start"], shifts["end"])
    duty = Spans(shifts["courier"], shifts["start"], closes)
    return without(duty, Spans(legs["courier"], legs["departed"], legs["left"]))


def queue_of(result: Result) -> Spans:
    """When each claim was ready, wanted and without a courier. One handed back waits anew."""
    claims = arrays_of(result).claims
    rows, since = np.arange(len(claims["created"])), claims["created"]
    until = np.fmin(claims["assigned"], claims["ended"])
    if result.actions is not None:
        back = result.actions.query("action == 'refuse'")
        rows = np.append(rows, pd.Index(result.claims["id"]).get_indexer(back["claim"]))
        since = np.append(since, back["time"])
        until = np.append(until, back["time"] - back["seconds"])
        since, until = (times[np.lexsort((times, rows))] for times in (since, until))
        rows = np.sort(rows)
    return Spans(rows, since, until).within(
        np.maximum(claims["ready"], claims["wanted"])[rows], np.inf
    )
