"""The searches behind fleet sizing. They know service only as a test that passes or fails."""

import math
from bisect import bisect_left
from collections.abc import Callable, Iterator

import numpy as np

from .rostering import Roster, Shift, apportion, courier_hours, on_duty

_TOLERANCE = 0.01
_TRIM = 0.1
_MOST_TRIMS = 24


def smallest(
    passes: Callable[[int], bool], guess: int, most: int, step: float = 1.0, tolerance: float = 0.0
) -> int | None:
    """The least number from 1 to `most` that passes, given that larger ones pass too.

    It strides from `guess` by a share `step` that doubles up to 1, then bisects.
    """
    low, high = 0, min(max(guess, 1), most)
    while not passes(high):
        if high == most:
            return None
        low, high = high, min(most, math.ceil(high * (1 + step)))
        step = min(1.0, 2 * step)
    while high - low > max(1, tolerance * high):
        middle = (low + high) // 2 if low else max(1, math.floor(high / (1 + step)))
        step = min(1.0, 2 * step)
        low, high = (low, middle) if passes(middle) else (middle, high)
    return high


def cheapest_plan(
    passes: Callable[[list[Shift]], bool], roster: Roster, load: np.ndarray, fleet: int
) -> np.ndarray | None:
    """Couriers on duty in each hour. `fleet` is a constant fleet that is known to do."""
    best: np.ndarray | None = None
    for shape in _shapes(load):
        best = _cheaper(passes, roster, shape, best, fleet)
    if best is None:
        return None
    # What the last whole courier left to spare is taken from the quietest hours first.
    quietest = np.argsort(load, kind="stable")
    for hours in np.array_split(quietest, min(len(load), _MOST_TRIMS)):
        shifts = roster.cover(best)
        fewer = on_duty(shifts, roster.edges)
        fewer[hours] -= np.ceil(fewer[hours] * _TRIM).astype(int)
        trimmed = roster.cover(fewer)
        if 0 < courier_hours(trimmed) < courier_hours(shifts) and passes(trimmed):
            best = fewer
    return on_duty(roster.cover(best), roster.edges)


def _shapes(load: np.ndarray) -> Iterator[np.ndarray]:
    """Quiet hours need more to spare than busy ones, and work that may wait can be done later."""
    later = (load + np.concatenate([[0.0], load[:-1]])) / 2
    for spare in (1.0, 0.0, 5.0):
        yield load + spare * np.sqrt(load)
        yield later + spare * np.sqrt(later)
    yield np.ones(len(load))


def _cheaper(
    passes: Callable[[list[Shift]], bool],
    roster: Roster,
    shape: np.ndarray,
    best: np.ndarray | None,
    fleet: int,
) -> np.ndarray | None:
    """The least plan of this shape that passes if it beats `best`, and otherwise `best`."""

    def shifts(total: int) -> list[Shift]:
        return roster.cover(apportion(shape, total))

    matching_peak = math.ceil(fleet * shape.sum() / shape.max())
    guess, most = matching_peak, 4 * matching_peak
    if best is not None:
        to_beat = courier_hours(roster.cover(best)) * (1 - _TOLERANCE)
        totals = range(1, most + 1)
        guess = most = bisect_left(totals, to_beat, key=lambda n: courier_hours(shifts(n)))
    if not most:
        return best
    step = 0.25 if best is None else 2 * _TOLERANCE
    total = smallest(lambda n: passes(shifts(n)), guess, most, step, _TOLERANCE)
    return best if total is None else apportion(shape, total)
