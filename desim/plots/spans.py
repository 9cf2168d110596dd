"""Stretches of time that belong to couriers or claims, and how many are open on average."""

from typing import NamedTuple, Self

import numpy as np


class Spans(NamedTuple):
    who: np.ndarray
    start: np.ndarray
    end: np.ndarray

    def within(self, start: float | np.ndarray, end: float | np.ndarray) -> Self:
        """Cut to a period, without the empty ones."""
        low, high = np.maximum(self.start, start), np.minimum(self.end, end)
        kept = high > low
        return type(self)(self.who[kept], low[kept], high[kept])

    def where(self, kept: np.ndarray) -> Self:
        return type(self)(self.who[kept], self.start[kept], self.end[kept])

    def renumbered(self, numbers: np.ndarray) -> Self:
        """With `numbers[who]` in place of `who`. Those numbered -1 are left out."""
        who = numbers[self.who]
        return type(self)(who, self.start, self.end).where(who >= 0)


def joined(*parts: Spans) -> Spans:
    return Spans(*map(np.concatenate, zip(*parts, strict=True)))


def without(spans: Spans, gaps: Spans) -> Spans:
    """What is left of the spans. No two of them overlap, and no two of the gaps."""
    who = np.concatenate([spans.who, spans.who, gaps.who, gaps.who])
    time = np.concatenate([spans.start, spans.end, gaps.start, gaps.end])
    change = np.repeat([1, -1, -2, 2], [len(spans.who)] * 2 + [len(gaps.who)] * 2)
    order = np.lexsort((time, who))
    who, time, alone = who[order], time[order], np.cumsum(change[order]) == 1
    return Spans(who[:-1], time[:-1], time[1:]).where(alone[:-1] & (time[1:] > time[:-1]))


def occupancy(spans: Spans, edges: np.ndarray, rows: int | None = None) -> np.ndarray:
    """The mean number of open spans between evenly spaced edges: in all, or for each `who`."""
    width = len(edges)
    size, first = width * (rows or 1), spans.who * width if rows else 0

    def begun(times: np.ndarray) -> np.ndarray:
        place = np.clip((times - edges[0]) / (edges[1] - edges[0]), 0, width - 1)
        whole = place.astype(np.int64)
        counts = np.bincount(first + whole, minlength=size).reshape(-1, width)
        late = np.bincount(first + whole, place - whole, size).reshape(-1, width)
        return counts.cumsum(axis=1) - late

    mean = np.maximum(begun(spans.start) - begun(spans.end), 0)[:, :-1]
    return mean if rows else mean[0]
