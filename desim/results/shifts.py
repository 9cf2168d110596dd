"""A run's shifts and breaks as tables, by courier and then time."""

from itertools import takewhile
from typing import TYPE_CHECKING, Any

import numpy as np

from ..model import Columns
from ..rows import pairs
from ..scenario.shifts import breaks_in
from .columns import TABLES

if TYPE_CHECKING:  # The audit loads none of the code that makes a run.
    from ..scenario.day import Day


def shifts_of(day: "Day") -> Columns:
    shifts = day.shifts
    return {name: shifts[name] for name in TABLES["shifts"] + ("charge",) * bool(day.charging)}


def only_shifts(couriers: Columns) -> Columns:
    """For a run in which no courier has more than one."""
    names = [*TABLES["shifts"][1:], *{"charge"} & set(couriers)]
    return {"courier": np.arange(len(couriers["start"]))} | {name: couriers[name] for name in names}


def whole_duty(shifts: Columns) -> Columns:
    """For each courier: when their last shift ends, and whether they missed them all."""
    last = np.diff(shifts["courier"], append=-1) != 0
    worked = np.bincount(shifts["courier"], ~shifts["no_show"])
    return {"end": shifts["end"][last], "no_show": worked == 0}


def breaks_of(day: "Day", last_work: float) -> Columns:
    """Those that fell due. In a shift without an end, they count as long as there is work."""
    rows = []
    for shift in day.shifts:
        if not shift["no_show"]:
            until = day.horizon or (shift["end"] if shift["end"] < np.inf else last_work)
            rows += [(shift["courier"], *due) for due in _breaks_until(day, shift, until)]
    courier, due, seconds = np.reshape(rows, (-1, 3)).T
    return {"courier": courier.astype(np.int64), "due": due, "seconds": seconds}


def _breaks_until(day: "Day", shift: np.void, until: float) -> list[tuple[float, float]]:
    breaks = breaks_in(shift, day.breaks[day.couriers["type"][shift["courier"]]])
    return list(takewhile(lambda due: due[0] <= until and due[0] < shift["end"], breaks))


def shift_rows(shifts: Columns, couriers: np.ndarray, times: np.ndarray) -> np.ndarray:
    """The last shift of each of these couriers to start by that time, or else their first."""
    who = shifts["courier"]
    if not len(who) or who[-1] == len(who) - 1:
        return couriers
    rows = np.searchsorted(pairs(who, shifts["start"]), pairs(couriers, times), "right") - 1
    return np.maximum(rows, np.searchsorted(who, couriers))


def within_shifts(
    shifts: Columns, couriers: np.ndarray, start: np.ndarray, end: np.ndarray
) -> np.ndarray:
    """The seconds of each span for which its courier is on duty."""
    seconds, spans = np.zeros(len(couriers)), np.arange(len(couriers))
    rows, following = shift_rows(shifts, couriers, start), np.append(shifts["courier"][1:], -1)
    while len(spans):
        common = overlap(start[spans], end[spans], shifts["start"][rows], shifts["end"][rows])
        seconds[spans] += common * ~shifts["no_show"][rows]
        goes_on = (following[rows] == couriers[spans]) & (end[spans] > shifts["end"][rows])
        spans, rows = spans[goes_on], rows[goes_on] + 1
    return seconds


def overlap(start: np.ndarray, end: np.ndarray, low: Any, high: Any) -> np.ndarray:
    return np.maximum(np.minimum(end, high) - np.maximum(start, low), 0.0)
