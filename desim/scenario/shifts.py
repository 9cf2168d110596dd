"""Shifts and the breaks within them. Rows of a table that share an id are one courier's shifts."""

import math
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from ..model import Columns, Record, record
from ..rows import take
from ..units import DAY
from .clocks import Changes, WallClock, as_passed, on_the_clocks
from .schema.couriers import Break

SHIFT = record(
    courier="i8",
    node="i8",
    previous="f8",  # when the shift before it starts
    **dict.fromkeys(("start", "end", "x", "y", "charge", "break_start", "break_end"), "f8"),
    planned_end="f8",  # A process may end a shift sooner.
    no_show="?",
)
_GOLDEN_RATIO = (5**0.5 - 1) / 2  # Its multiples spread evenly, however many are taken.


class BreakRule(NamedTuple):
    at: float | None  # its time of day, less that at time 0
    after: float | None
    seconds: float
    spread: float
    changes: Changes


def first_shifts(couriers: Columns, first_number: int = 0) -> np.ndarray:
    shifts = np.zeros(len(couriers["start"]), SHIFT)
    for name in SHIFT.names or ():
        shifts[name] = couriers.get(name, np.nan if name.startswith("break") else 0)
    shifts["planned_end"] = couriers.get("planned_end", couriers["end"])
    shifts["courier"], shifts["previous"] = first_number + np.arange(len(shifts)), -np.inf
    return shifts


def is_worked(shifts: Columns | np.ndarray) -> np.ndarray:
    return (shifts["end"] > shifts["start"]) & ~shifts["no_show"]


def earliest_rows(rows: Columns) -> np.ndarray:
    """For each row, the one with the first shift of the same courier."""
    order = np.lexsort((rows["end"], rows["start"]))[::-1]
    if "id" not in rows:
        return np.arange(len(order))
    earliest = dict(zip(rows["id"][order].tolist(), order.tolist(), strict=True))
    return np.array([earliest[name] for name in rows["id"].tolist()], np.int64)


def split_shifts(rows: Columns) -> tuple[Columns, np.ndarray]:
    """Each courier as their earliest row has them, and the later shifts, by courier and time."""
    firsts, numbers = np.unique(earliest_rows(rows), return_inverse=True)
    if len(firsts) == len(numbers):
        return rows, np.zeros(0, SHIFT)
    shifts = first_shifts(rows)
    shifts["courier"] = numbers
    shifts = shifts[np.lexsort((shifts["end"], shifts["start"], numbers))]
    shifts["previous"] = np.roll(shifts["start"], 1)
    goes_on = (shifts["start"] <= np.roll(shifts["end"], 1)) | (shifts["start"] == shifts["end"])
    shifts["x"][goes_on] = shifts["y"][goes_on] = np.nan  # They are wherever they are.
    later = np.diff(shifts["courier"], prepend=-1) == 0
    return take(rows, firsts), shifts[later]


def break_rules(breaks: list[Break], clock: WallClock) -> list[BreakRule]:
    def rule(each: Break) -> BreakRule:
        at = None if each.at is None else each.at - clock.start
        return BreakRule(at, each.after, each.length, each.spread, clock.changes())

    return list(map(rule, breaks))


def breaks_in(shift: Record, rules: list[BreakRule]) -> Iterator[tuple[float, float]]:
    """When each falls due, and its seconds. A shift's own break replaces the rules."""
    start, end = float(shift["start"]), float(shift["planned_end"])
    if shift["break_start"] < math.inf:
        due = max(start, float(shift["break_start"]))
        if (seconds := min(float(shift["break_end"]), end) - due) > 0:
            yield due, seconds
        return
    turn, free = int(shift["courier"]) * _GOLDEN_RATIO % 1, start
    offsets = [round(turn * rule.spread) for rule in rules]
    dues = [
        start + rule.after - offset if rule.after else _next_time_of_day(rule, start, offset)
        for rule, offset in zip(rules, offsets, strict=True)
    ]
    while max(min(dues, default=math.inf), free) < end:
        first = dues.index(min(dues))
        due, rule = max(dues[first], free), rules[first]
        if rule.after and due + rule.seconds >= end:  # There is no work left to rest for.
            dues[first] = math.inf
            continue
        free = min(due + rule.seconds, end)
        yield due, free - due
        if not rule.after:
            dues[first] = _next_time_of_day(rule, free, offsets[first])
        for index, other in enumerate(rules):
            if other.after and other.seconds <= rule.seconds:  # A shorter break does not count.
                dues[index] = free + other.after


def _next_time_of_day(rule: BreakRule, since: float, offset: float) -> float:
    assert rule.at is not None
    shown = on_the_clocks(since, rule.changes)
    return max(since, as_passed(shown + (rule.at + offset - shown) % DAY, rule.changes))
