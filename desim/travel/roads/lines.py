"""Many polylines in three arrays."""

from typing import NamedTuple

import numpy as np


class Lines(NamedTuple):
    """Line `i` is the points from `start[i]` up to, but without, `start[i + 1]`."""

    start: np.ndarray
    x: np.ndarray
    y: np.ndarray

    def take(self, chosen: np.ndarray, backwards: np.ndarray | bool = False) -> "Lines":
        counts = np.diff(self.start)[chosen]
        start = starts(counts)
        offset = np.arange(start[-1]) - np.repeat(start[:-1], counts)
        first = np.where(backwards, self.start[chosen + 1] - 1, self.start[chosen])
        step = np.where(backwards, -1, np.ones_like(counts))
        points = np.repeat(first, counts) + np.repeat(step, counts) * offset
        return Lines(start, self.x[points], self.y[points])

    def steps(self) -> np.ndarray:
        """The metres to each point from the one before it in its line."""
        steps = np.hypot(np.diff(self.x, prepend=0.0), np.diff(self.y, prepend=0.0))
        steps[self.start[:-1]] = 0.0
        return steps

    def totals(self, values: np.ndarray) -> np.ndarray:
        """For each line, the sum of its points' values."""
        return np.add.reduceat(values, self.start[:-1])


def starts(counts: np.ndarray) -> np.ndarray:
    """Where each of several runs of these sizes begins, and where the last one ends."""
    return np.concatenate([[0], np.cumsum(counts)]).astype(np.int64)
