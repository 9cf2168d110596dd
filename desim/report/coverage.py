"""How much of a run fits into a replay: all of it, its busiest part, or a sample of that."""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from ..errors import InputError
from ..model import Columns
from ..plots.activity import activities
from ..plots.arrays import arrays_of, once_per_result
from ..plots.clock import Moment, Window, busiest, describe, window_of
from ..results.result import Result
from ..scenario.windows import window_ends
from ..units import HOUR

# For one run. The runs of a comparison share twice this.
MOST_CLAIMS = 12_000
MOST_LISTED = 8
_KEPT_PER_CLAIM, _LEGS_PER_CLAIM, _JUNCTIONS_PER_CLAIM = 3, 4, 60
_SHORTEST = HOUR / 2


class Rows(NamedTuple):
    """Masks over a run's tables."""

    claims: np.ndarray  # those that can be looked up
    played: np.ndarray  # those of them that the map shows and counts
    couriers: np.ndarray
    legs: np.ndarray


class Coverage(NamedTuple):
    window: Window
    one_in: int  # couriers

    def is_whole(self, result: Result) -> bool:
        return self.one_in == 1 and self.window.start == 0 and self.window.end >= result.info.end

    def rows(self, results: Sequence[Result]) -> list[Rows]:
        """Runs that have the same claims, or couriers, keep the same, so any can be compared."""
        own = [(result.info.seed, self._own_rows(result)) for result in results]

        def shared(table: str, seed: int, rows: Rows) -> np.ndarray:
            masks = [getattr(each, table) for day, each in own if day == seed]
            return np.any([m for m in masks if len(m) == len(getattr(rows, table))], axis=0)

        return [
            rows._replace(
                claims=shared("claims", seed, rows), couriers=shared("couriers", seed, rows)
            )
            for seed, rows in own
        ]

    def _own_rows(self, result: Result) -> Rows:
        claims, couriers, legs, *_ = arrays_of(result)
        (start, end), count = self.window, len(couriers["start"])
        played = (claims["created"] <= end) & (claims["ended"] >= start)
        # A claim is sampled with its courier, whose legs go on past the period for as long as the
        # claim does, so that every history is whole.
        owner = np.where(claims["courier"] >= 0, claims["courier"], np.arange(len(played)))
        played &= owner % self.one_in == 0
        taken = played & (claims["courier"] >= 0)
        since, until = np.full(count, float(start)), np.full(count, float(end))
        np.minimum.at(since, owner[taken], claims["last_assigned"][taken])
        np.maximum.at(until, owner[taken], claims["ended"][taken])

        present = np.zeros(count, bool)
        present[owner[taken]] = True
        for activity in activities(result):
            present[activity.spans.within(start, end).who] = True
        present &= np.arange(count) % self.one_in == 0
        who = legs["courier"]
        driven = (legs["departed"] <= until[who]) & (legs["left"] >= since[who]) & present[who]
        kept = played.copy()
        for ranking in worst_claims(result).values():
            kept[ranking[:MOST_LISTED]] = True
        return Rows(kept, played, present, driven)

    def statement(self, result: Result, rows: Rows) -> str:
        if self.is_whole(result):
            return "The replay covers the whole run."
        sample = f", sampled 1 in {self.one_in:,}" if self.one_in > 1 else ""
        return (
            f"The replay and its counts cover {describe(result.info, self.window)}{sample}: "
            f"{rows.played.sum():,} of the {len(rows.played):,} claims. "
            "All other figures and plots cover the whole run."
        )


@once_per_result
def worst_claims(result: Result) -> Columns:
    """The rows of the measured claims by outcome, from the one that was open longest."""
    claims = arrays_of(result).claims
    rows = np.argsort(slow_from(claims) - claims["ended"], kind="stable")
    rows = rows[claims["created"][rows] >= result.settings.warm_up]
    delivered, cancelled = (~np.isnan(claims[name][rows]) for name in ("delivered", "cancelled"))
    return {
        "delivered": rows[delivered],
        "cancelled": rows[cancelled],
        "open": rows[~delivered & ~cancelled],
    }


def slow_from(claims: Columns) -> np.ndarray:
    """A scheduled claim is slow only once its window is over."""
    ends = np.where((ends := window_ends(claims)) < np.inf, ends, claims["wanted"])
    return np.where(claims["scheduled"], ends, claims["created"])


def choose_coverage(results: Sequence[Result], start: Moment, end: Moment) -> Coverage:
    """The same for all runs. A period that is given at both ends is sampled, never shortened."""
    longest = max(results, key=lambda result: result.info.end)
    most = MOST_CLAIMS * min(1, 2 / len(results))
    chosen = Coverage(window_of(longest, start, end), 1)
    fixed = start is not None and end is not None
    while (excess := max(map(_size, results, chosen.rows(results))) / most) > 1:
        length = chosen.window.end - chosen.window.start
        if length > _SHORTEST + 1 and not fixed:
            shorter = max(0.9 * length / excess // _SHORTEST, 1) * _SHORTEST
            chosen = Coverage(busiest(longest, shorter, start, end), 1)
        elif chosen.one_in < max(len(longest.couriers), len(longest.claims)):
            chosen = chosen._replace(one_in=math.ceil(1.05 * chosen.one_in * excess))
        else:
            raise InputError(
                f"from {describe(longest.info, chosen.window)}, even one courier does too much "
                "for a replay. Choose a shorter period with --from and --until."
            )
    return chosen


def _size(result: Result, rows: Rows) -> float:
    junctions = 0 if result.paths is None else rows.legs[result.paths["leg"].to_numpy()].sum()
    return max(
        rows.played.sum(),
        rows.claims.sum() / _KEPT_PER_CLAIM,
        rows.couriers.sum(),
        rows.legs.sum() / _LEGS_PER_CLAIM,
        junctions / _JUNCTIONS_PER_CLAIM,
    )
