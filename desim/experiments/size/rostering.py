"""From the work in each hour to couriers on duty, and from those to shifts."""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from scipy.optimize import linprog
from scipy.sparse import csc_array

from ...model import Columns
from ...units import HOUR

# Of two plans with the same hours, the one with fewer couriers wins.
_HOURS_PER_COURIER = 1e-3


class Shift(NamedTuple):
    start: float
    length: float
    couriers: int


def hour_edges(clock: float, end: float) -> np.ndarray:
    """The start of the run, each full hour on the clock after it, and `end`."""
    return np.concatenate([[0.0], np.arange(HOUR - clock % HOUR, end, HOUR), [end]])


def offered_load(days: Sequence[Columns], edges: np.ndarray) -> np.ndarray:
    """The mean number of couriers at work in each hour, if no claim ever waited for one.

    The way to the source is taken to be as long as the delivery.
    """
    worked = np.zeros(len(edges))
    for day in days:
        done = ~np.isnan(day["delivered"])
        created, begun, delivered = (day[name][done] for name in ("created", "begun", "delivered"))
        start = np.maximum(created, 2 * begun - delivered)
        worked += _seconds_since(start, edges) - _seconds_since(delivered + 1.0, edges)
    return np.maximum(np.diff(worked).round(3), 0.0) / np.diff(edges) / len(days)


def _seconds_since(times: np.ndarray, edges: np.ndarray) -> np.ndarray:
    """At each edge, the sum of the time that has passed since each of `times`."""
    times = np.sort(times)
    passed = np.searchsorted(times, edges)
    return passed * edges - np.concatenate([[0.0], times.cumsum()])[passed]


def deal(shares: np.ndarray, count: int) -> np.ndarray:
    """An index for each of `count` things, in an order that keeps to the shares all along."""
    shares = shares / shares.sum()
    most = np.where(shares > 0, np.ceil(shares * (count + len(shares))), 0).astype(int)
    owners = np.repeat(np.arange(len(shares)), most)
    turns = np.arange(len(owners)) - np.repeat(most.cumsum() - most, most)
    return owners[np.argsort((turns + 0.5) / shares[owners], kind="stable")[:count]]


def apportion(shares: np.ndarray, count: int) -> np.ndarray:
    return np.bincount(deal(shares, count), minlength=len(shares))


class Roster:
    """Shifts that start on the hour, and last from `shortest` to `longest` hours.

    Where it is as cheap, none starts once the last claim has come, at `closes`.
    """

    def __init__(
        self, edges: np.ndarray, shortest: int, longest: int, closes: float = math.inf
    ) -> None:
        hours = len(edges) - 1
        lengths = range(min(shortest, hours), min(longest, hours) + 1)
        spans = [(first, first + n) for n in lengths for first in range(hours - n + 1)]
        first, end = np.array(sorted(spans)).T
        self.edges, self._starts, self._lengths = edges, edges[first], edges[end] - edges[first]
        self._costs = self._lengths / HOUR + _HOURS_PER_COURIER * (1 + (self._starts >= closes))
        rows = np.concatenate(list(map(np.arange, first, end)))
        columns = np.repeat(np.arange(len(first)), end - first)
        self._covers = csc_array((np.ones(len(rows)), (rows, columns)))

    def cover(self, wanted: np.ndarray) -> list[Shift]:
        """The fewest courier hours that put at least `wanted` on duty in each hour.

        Each shift covers consecutive hours, so the linear programme's corners are whole numbers.
        """
        solved = linprog(self._costs, -self._covers, -wanted, method="highs-ds")
        counts = np.rint(solved.x).astype(int)
        chosen = zip(self._starts.tolist(), self._lengths.tolist(), counts.tolist(), strict=True)
        return [Shift(*shift) for shift in chosen if shift[2]]


def on_duty(shifts: Sequence[Shift], edges: np.ndarray) -> np.ndarray:
    middles = (edges[:-1] + edges[1:]) / 2
    counts = np.zeros(len(middles), int)
    for start, length, couriers in shifts:
        counts[(start < middles) & (middles < start + length)] += couriers
    return counts


def courier_hours(shifts: Sequence[Shift]) -> float:
    return math.fsum(shift.length * shift.couriers for shift in shifts) / HOUR
