"""Couriers for a log without a roster: the same shifts on each day of a kind."""

from typing import Any

import numpy as np
import pandas as pd

from ...units import HOUR, WEEKDAYS
from ..fit import couriers
from ..fit.demand import hours_covered
from ..fit.generators import rounded
from ..fit.week import fit_week
from ..propose.swapping import couriers_until

_SHIFT, _LONGEST_SHIFT = 2, 4  # hours
_RESERVE = 1.0  # couriers beyond the work, for each root of it
_QUIET = 0.3  # Below this share of the usual work, the fleet always follows it.
_SMOOTHING = 0.15


class Supply:
    """`wanted` holds couriers on duty by weekday and hour, in one row if weekdays are alike."""

    def __init__(self, orders: pd.DataFrame, sample: bool, busy: float) -> None:
        """An order is thought to keep a courier `busy` for so many seconds."""
        self.from_activity, self.hours = "courier" in orders and not sample, _SHIFT
        days = orders["day"].nunique()
        week = fit_week(orders["local"].to_numpy(), orders["day"].to_numpy(), orders["weekday"])
        if self.from_activity:
            shifts = couriers.shifts_worked(orders)
            lengths = shifts["end"] - shifts["start"]
            self.hours = int(np.clip(round(lengths.median() / HOUR), 1, _LONGEST_SHIFT))
            on_duty = hours_covered(shifts["start"].to_numpy(), shifts["end"].to_numpy()) / days
            self.wanted = on_duty * week.factors[:, None]
        else:
            # An order's work lasts into the next hour.
            late = min(orders["delivered"].median() / 2 / HOUR, 0.5)
            work = (1 - late) * week.rates + late * np.roll(week.rates, 1, axis=1)
            self.wanted = work * busy / HOUR + _RESERVE * np.sqrt(work * busy / HOUR)
        if not np.ptp(self.wanted, axis=0).any():
            self.wanted = self.wanted[:1]

    def on_duty(self, scale: float, following: float) -> np.ndarray:
        """With `following` at 0, as many couriers work in each busy hour, whatever its demand."""
        typical = (self.wanted**2).sum() / self.wanted.sum()
        ratios = self.wanted / typical
        shape = np.maximum(ratios, _QUIET) ** following * np.minimum(ratios / _QUIET, 1)
        return np.maximum(scale * typical * shape, 1)

    def keys(self, scale: float, following: float) -> dict[str, Any]:
        starts = [self._starts(day) for day in self.on_duty(scale, following)]
        keys: dict[str, Any] = {"couriers.hourly": rounded(np.mean(starts, axis=0), 3)}
        if len(starts) > 1:
            keys["couriers.weekdays"] = {
                d: rounded(s, 3) for d, s in zip(WEEKDAYS, starts, strict=True)
            }
        return keys

    def fixed_keys(self, span: float) -> dict[str, Any]:
        keys = {"couriers.arrivals": "regular", "couriers.shift": f"{self.hours}h"}
        return self.keys(1.0, 1.0) | keys | {"couriers.until": couriers_until(span)}

    def _starts(self, on_duty: np.ndarray) -> np.ndarray:
        """Shifts that start in each hour, so that somebody is on duty at all times."""
        from scipy.optimize import nnls

        since = (np.arange(24)[:, None] - np.arange(24)) % 24
        cover = np.where(np.isin(since, (0, self.hours)), 0.5, since < self.hours)
        steps = _SMOOTHING * (np.eye(24) - (since == 1))
        more = nnls(np.r_[cover, steps], np.r_[on_duty - 1, np.zeros(24)])[0]
        return more + 1.01 / self.hours
