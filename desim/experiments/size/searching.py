"""The searches behind fleet sizing. They know service only as a test that passes or fails."""

import math
from bisect import bisect_left
from collections.abc import Callable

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


def cheapest_shape(
    passes: Callable[[list[Shift]], bool], roster: Roster, load: np.ndarray, fleet: int
) -> tuple[int, np.ndarray] | None:
    """Which of the `shapes`, and its couriers in each hour. `fleet` is a constant one that does."""
    best = None
    for at, shape in enumerate(shapes(load)):
        if (wanted := _cheaper(passes, roster, shape, best and best[1], fleet)) is not None:
            best = at, wanted
    return best


def trimmed(
    passes: Callable[[list[Shift]], bool], roster: Roster, load: np.ndarray, best: np.ndarray
) -> np.ndarray:
    """What the last whole courier left to spare is taken from the quietest hours first."""
    quietest = np.argsort(load, kind="stable")
    for hours in np.array_split(quietest, min(len(load), _MOST_TRIMS)):
        shifts = roster.cover(best)
        fewer = on_duty(shifts, roster.edges)
        fewer[hours] -= np.ceil(fewer[hours] * _TRIM).astype(int)
        less = roster.cover(fewer)
        if 0 < courier_hours(less) < courier_hours(shifts) and passes(less):
            best = fewer
    return on_duty(roster.cover(best), roster.edges)


def shapes(load: np.ndarray) -> list[np.ndarray]:
    """Quiet hours need more to spare than busy ones, and work that may wait can be done later."""
    later = (load + np.concatenate([[0.0], load[:-1]])) / 2
    found = [work + spare * np.sqrt(work) for spare in (1.0, 0.0, 5.0) for work in (load, later)]
    return [*found, np.ones(len(load))]


def _cheaper(
    passes: Callable[[list[Shift]], bool],
    roster: Roster,
    shape: np.ndarray,
    best: np.ndarray | None,
    fleet: int,
) -> np.ndarray | None:
    """The least plan of this shape that passes, if it beats `best`."""

    def shifts(total: int) -> list[Shift]:
        return roster.cover(apportion(shape, total))

    matching_peak = math.ceil(fleet * shape.sum() / shape.max())
    guess, most = matching_peak, 4 * matching_peak
    if best is not None:
        to_beat = courier_hours(roster.cover(best)) * (1 - _TOLERANCE)
        totals = range(1, most + 1)
        guess = most = bisect_left(totals, to_beat, key=lambda n: courier_hours(shifts(n)))
    if not most:
        return None
    step = 0.25 if best is None else 2 * _TOLERANCE
    total = smallest(lambda n: passes(shifts(n)), guess, most, step, _TOLERANCE)
    return None if total is None else apportion(shape, total)
