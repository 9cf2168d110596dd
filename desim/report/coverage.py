"""How much of a run fits into a replay: all of it, its busiest part, or a sample of that."""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from ..errors import InputError
from ..plots.activity import activities
from ..plots.arrays import arrays_of
from ..plots.clock import Moment, Window, busiest, describe, window_of
from ..results.result import Result
from ..units import HOUR

# For one run. The runs of a comparison share twice this.
MOST_CLAIMS = 12_000
_LEGS_PER_CLAIM, _JUNCTIONS_PER_CLAIM = 4, 60
_SHORTEST = HOUR / 2


class Coverage(NamedTuple):
    window: Window
    one_in: int  # couriers

    def rows(self, result: Result) -> "Rows":
        claims, couriers, legs, _ = arrays_of(result)
        start, end = self.window
        open_claims = (claims["created"] <= end) & (claims["ended"] >= start)
        # A claim is sampled with its courier, so that every history is whole.
        owner = np.where(claims["courier"] >= 0, claims["courier"], np.arange(len(open_claims)))
        open_claims &= owner % self.one_in == 0
        present = np.zeros(len(couriers["start"]), bool)
        present[owner[open_claims & (claims["courier"] >= 0)]] = True
        for activity in activities(result):
            present[activity.spans.within(start, end).who] = True
        present &= np.arange(len(present)) % self.one_in == 0
        driven = (legs["departed"] <= end) & (legs["left"] >= start) & present[legs["courier"]]
        return Rows(open_claims, present, driven)

    def statement(self, result: Result) -> str:
        shown, claims = self.rows(result).claims.sum(), len(result.claims)
        if self.one_in == 1 and self.window.start == 0 and self.window.end >= result.info.end:
            return "The replay covers the whole run."
        sample = f", sampled 1 in {self.one_in:,}" if self.one_in > 1 else ""
        return (
            f"The replay and its counts cover {describe(result.info, self.window)}{sample}: "
            f"{shown:,} of the {claims:,} claims. All other figures and plots cover the whole run."
        )


class Rows(NamedTuple):
    """Masks over a run's tables."""

    claims: np.ndarray
    couriers: np.ndarray
    legs: np.ndarray


def choose_coverage(results: Sequence[Result], start: Moment, end: Moment) -> Coverage:
    """The same for all runs. A period that is given at both ends is sampled, never shortened."""
    longest = max(results, key=lambda result: result.info.end)
    most = MOST_CLAIMS * min(1, 2 / len(results))
    chosen = Coverage(window_of(longest, start, end), 1)
    fixed = start is not None and end is not None
    while (excess := max(_size(result, chosen) for result in results) / most) > 1:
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


def _size(result: Result, coverage: Coverage) -> float:
    rows = coverage.rows(result)
    junctions = 0 if result.paths is None else rows.legs[result.paths["leg"].to_numpy()].sum()
    return max(
        rows.claims.sum(),
        rows.couriers.sum(),
        rows.legs.sum() / _LEGS_PER_CLAIM,
        junctions / _JUNCTIONS_PER_CLAIM,
    )
