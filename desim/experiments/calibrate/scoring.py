"""The figures by which a simulation is held against the log, and how far off each may be.

Figures by load matter most. They tell a queue for couriers from a slow kitchen, and so decide what
the model says about staffing.
"""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
import pandas as pd

from ...model import Columns
from ..fit import couriers
from ..fit.orders import FEWEST, stage_seconds, stages_of

_LOADS = (0.2, 0.4, 0.6, 0.75, 0.87, 0.95)
_THIRDS, _DISTANCES = (1 / 3, 2 / 3), (0.2, 0.5, 0.8)
_LEVELS = np.array([0.03, 0.1, 0.25, 0.5, 0.75, 0.9, 0.97])
_FACTS = ("created", "source_x", "source_y", "destination_x", "destination_y")
_ROBUST = 2.0  # standard errors
# The higher, the later a quantity is given up as one that cannot be matched. Default: 1.
_FIRMNESS = {"total": 30.0, "lost": 10.0, "until_pickup": 3.0, "delivered": 3.0}
# The wait for a courier is beyond a sample, and other stages must not be bent to make up for it.
_FIRMNESS_IN_A_SAMPLE = {"picked_up": 30.0, "delivered": 30.0, "arrived": 5.0, "lost": 10.0}
_HEADLINE = 3.0  # how many times as closely the mean delivery time is matched


class _Quantity(NamedTuple):
    name: str
    groups: np.ndarray  # a row of 0s and 1s for each mean
    levels: np.ndarray  # of its quantiles
    slack: float  # what no built-in dispatcher can be expected to match, as a share
    offset: float  # Figures are compared as logarithms, after adding this.


class Scorecard:
    """For the orders of some runs, as `Replays.lay_out` gives them."""

    def __init__(self, laid: pd.DataFrame, sample: bool) -> None:
        self.laid, self._sample, self._stages = laid, sample, stages_of(laid)
        self._facts = {name: laid[name].to_numpy() for name in _FACTS}
        real = {name: laid[name].to_numpy() for name in laid.select_dtypes("number")}
        if "courier" in real:
            real["courier"] = pd.factorize(laid["courier"] + 1e7 * laid["run"])[0].astype(float)
            real["courier"][laid["courier"].isna()] = np.nan
        values = self._values(real) | {"lost": 1 - real["served"]}
        # An order that was lost counts wherever it is delivered, and one that is unknown nowhere.
        self._unknown = {k: np.isnan(v) & (real["served"] != 0) for k, v in values.items()}
        self._unknown["approach"] = np.isnan(real["delivered"]) & (real["served"] != 0)
        self._unknown["cancelled"] = np.isnan(real["served"])
        self._quantities, self._names = [], []
        for quantity in self._wanted(laid, values):
            enough = quantity.groups @ np.isfinite(values[quantity.name]) >= FEWEST / 2
            if enough[0]:
                self._quantities.append(quantity._replace(groups=quantity.groups[enough]))
                figures = [*np.flatnonzero(enough), *quantity.levels]
                self._names += [(quantity.name, float(figure)) for figure in figures]
        sizes = [len(each.groups) + len(each.levels) for each in self._quantities]
        self._owners = np.repeat(np.arange(len(sizes)), sizes)
        firmness = _FIRMNESS_IN_A_SAMPLE if sample else _FIRMNESS
        self._room = sizes * np.array([firmness.get(q.name, 1.0) for q in self._quantities])
        self._real = self._figures(values)
        self._errors = np.concatenate([self._error(q, values[q.name]) for q in self._quantities])
        self._errors[0] /= _HEADLINE

    def misses(self, times: Columns) -> np.ndarray:
        """Simulated less real, for each figure, in standard errors."""
        values = self._values(times | self._facts) | {"lost": 1.0 * np.isnan(times["delivered"])}
        values = {k: np.where(self._unknown[k], np.nan, v) for k, v in values.items()}
        return np.nan_to_num((self._figures(values) - self._real) / self._errors, nan=30.0)

    def loss(self, misses: np.ndarray) -> float:
        """Like the sum of squares. But a figure that is far off counts only in proportion, and a
        quantity that no setting can match, such as when a dispatcher commits, ever less.
        """
        return float(self._room @ np.log1p(self._strains(misses)))

    def weights(self, misses: np.ndarray) -> np.ndarray:
        """Of the squares, whose sum then changes as the loss does."""
        return 1 / np.sqrt(1 + (misses / _ROBUST) ** 2) / (1 + self._strains(misses))[self._owners]

    def _strains(self, misses: np.ndarray) -> np.ndarray:
        each = 2 * _ROBUST**2 * (np.sqrt(1 + (misses / _ROBUST) ** 2) - 1)
        return np.bincount(self._owners, each) / self._room

    def slopes_from(self, other: "Scorecard", slopes: np.ndarray) -> np.ndarray:
        """The slopes of another card's misses, as those of this one's. New figures have none."""
        known = dict(zip(other._names, slopes * other._errors[:, None], strict=True))
        rows = [known.get(name, np.zeros(slopes.shape[1])) for name in self._names]
        return np.array(rows) / self._errors[:, None]

    def _values(self, times: Columns) -> Columns:
        done = np.where(np.isnan(times["delivered"]), np.nan, 1.0)
        values = {"total": times["delivered"]}
        if len(self._stages) > 1:
            stages = [each for each in self._stages if each != ("created", "picked_up")]
            values |= {ends: stage_seconds(times, begins, ends) for begins, ends in stages}
        if "picked_up" in self.laid:
            values["until_pickup"] = times["picked_up"]
        if "courier" in self.laid and not self._sample:
            values["approach"] = couriers.approach_metres(times)
            for since in filter(self.laid.__contains__, ("assigned", "picked_up")):
                values[f"with_others_{since}"] = done * (couriers.held_at_once(times, since) > 1)
        if "cancelled" in self.laid:
            values["cancelled"] = times["cancelled"]
        return values

    def _wanted(self, laid: pd.DataFrame, values: Columns) -> Iterator[_Quantity]:
        whole, none = np.ones((1, len(laid))), np.empty(0)
        by_hour = laid.groupby("hour")["load"]
        loads, coarse = _split(laid["load"], _LOADS), _split(laid["load"], (0.4, 0.75))
        # What is unusual for its hour is not the kitchens' rush.
        surprises = _split(laid["load"] - by_hour.transform("mean"), (0.25, 0.5, 0.75, 0.9))
        rush = _split(by_hour.transform("size"), _THIRDS)
        trips, unit = _split(laid["trip"], _DISTANCES), np.nanmean(values["total"]) / 30
        if self._sample:
            loads = coarse = surprises = rush = whole[:0]
        yield _Quantity("total", np.r_[whole, loads, surprises, rush, trips], _LEVELS, 0.01, unit)
        yield _Quantity("lost", np.r_[whole, coarse[-1:]], none, 0.03, 0.05)
        for name in sorted(values.keys() - {"total", "lost"}):
            if name == "approach":
                yield _Quantity(name, np.r_[whole, coarse, loads[-1:]], _LEVELS[3:4], 0.05, 200)
            elif name.startswith("with_others"):
                yield _Quantity(name, np.r_[whole, coarse], none, 0.06, 0.3)
            elif name == "cancelled":
                yield _Quantity(name, whole, none, 0.1, unit)
            elif name == "delivered":
                yield _Quantity(name, np.r_[whole, coarse, trips], _LEVELS[1::2], 0.015, unit)
            elif name == "until_pickup":
                yield _Quantity(name, np.r_[whole, loads, surprises], _LEVELS[1::2], 0.02, unit)
            else:
                yield _Quantity(name, np.r_[whole, coarse], _LEVELS[1::2], 0.06, unit)

    def _figures(self, values: Columns) -> np.ndarray:
        figures = []
        for name, groups, levels, _, offset in self._quantities:
            known = np.isfinite(column := values[name])
            with np.errstate(invalid="ignore"):
                means = groups @ np.where(known, column, 0) / (groups @ known)
            quantiles = np.quantile(column[known], levels) if known.any() else levels * np.nan
            figures.append(np.log(np.r_[means, quantiles] + offset))
        return np.concatenate(figures)

    def _error(self, quantity: _Quantity, column: np.ndarray) -> np.ndarray:
        """Orders of one hour of one day share their luck. A day that is run twice counts once."""
        known, (_, groups, levels, slack, offset) = np.isfinite(column), quantity
        blocks = pd.factorize(self.laid["day"] * 24 + self.laid["hour"])[0]

        def error(values: np.ndarray, members: np.ndarray) -> float:
            members = (members > 0) & known
            sums = np.bincount(blocks[members], values[members] - values[members].mean())
            return float(np.sqrt((sums**2).sum()) / members.sum())

        errors = [
            error(column, row) / (column[(row > 0) & known].mean() + offset) for row in groups
        ]
        for level, value in zip(levels, np.quantile(column[known], levels), strict=True):
            share = error(1.0 * (column <= value), known)
            low, high = np.quantile(column[known], np.clip([level - share, level + share], 0, 1))
            errors.append((high - low) / 2 / (value + offset))
        return np.hypot(errors, slack * np.r_[np.ones(len(groups)), np.full(len(levels), 1.5)])


def _split(values: pd.Series, levels: tuple[float, ...]) -> np.ndarray:
    group = np.searchsorted(np.quantile(values, levels), values)
    return 1.0 * (group == np.arange(len(levels) + 1)[:, None])
