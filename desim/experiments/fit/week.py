"""How demand differs by weekday, and from one day to the next."""

from typing import Any, NamedTuple

import numpy as np

from ...scenario.clocks import hour_of_day
from ...statistics.effects import group_means, shrunk
from ...units import WEEKDAYS
from .generators import rounded

_FEWEST_DAYS = 3


class Week(NamedTuple):
    factors: np.ndarray  # on a day's volume, from Monday
    rates: np.ndarray  # orders by weekday and hour
    own_hours: bool  # weekdays differ in their shape too
    day_to_day: float  # as a share. It includes the doubt about the factors.

    def keys(self) -> dict[str, Any]:
        keys: dict[str, Any] = {}
        if self.own_hours:
            days = (rounded(day, 3) for day in self.rates)
            keys["weekdays"] = dict(zip(WEEKDAYS, days, strict=True))
        elif np.ptp(self.factors) > 0.02:
            keys["weekdays"] = dict(zip(WEEKDAYS, self.factors.round(3).tolist(), strict=True))
        return keys | ({"day_to_day": round(self.day_to_day, 3)} if self.day_to_day > 0.005 else {})


def fit_week(local: np.ndarray, day: np.ndarray, weekday: Any) -> Week:
    """For each order: its time on the clock, its day's number, and that day's weekday or -1."""
    _, first, day = np.unique(day, return_index=True, return_inverse=True)
    weekdays, hours = np.asarray(weekday)[first], hour_of_day(local)
    counts = np.bincount(day * 24 + hours, minlength=24 * len(first)).reshape(-1, 24)
    # A first or last day that is only partly in the log would pass for a very quiet one.
    whole = counts.sum(axis=1) >= np.median(counts.sum(axis=1)) / 2
    whole[1:-1] = True
    counts, weekdays = counts[whole], weekdays[whole]
    volumes, hourly = counts.sum(axis=1), counts.mean(axis=0)
    ratios, chance = volumes / volumes.mean(), 1 / volumes.mean()
    factors, seen = np.ones(7), np.bincount(weekdays[weekdays >= 0], minlength=7)
    if len(volumes) < _FEWEST_DAYS:
        return Week(factors, np.outer(factors, hourly), False, 0.0)
    spread = ratios.var(ddof=1)
    if seen.sum() >= np.count_nonzero(seen) + 2:
        means, noise = group_means(ratios, weekdays, 7)
        noise = np.maximum(noise, chance / np.maximum(seen, 1e-9))
        factors += shrunk(means, noise)
        within = float(np.min(noise[seen > 0] * seen[seen > 0]))
        believed = max(1 - within / spread, 0.0) if spread else 0.0
        spread = min(within + believed * noise[seen > 0].mean(), max(spread, within))
    rates, own_hours = np.outer(factors, hourly), False
    if seen.sum() >= 7:
        shape = hourly / hourly.sum()
        found = np.array([counts[weekdays == each].sum(axis=0) for each in range(7)])
        expected = np.outer(found.sum(axis=1), shape)
        with np.errstate(divide="ignore", invalid="ignore"):
            # Single days stray from the usual shape too, which says nothing of their weekday.
            usual = np.outer(volumes, shape)
            strays = (
                np.nanmean(((counts - usual) ** 2 / usual)[usual > 1]) if usual.max() > 1 else 1
            )
            noise = np.maximum(strays if seen.max() < 2 else np.sqrt(strays), 1) / expected
            own = 1 + shrunk((found / expected - 1).ravel(), noise.ravel()).reshape(7, 24)
        if own_hours := bool(np.average(np.abs(own - 1), weights=expected) > 0.04):
            rates = own * shape
            rates *= (factors * hourly.sum() / rates.sum(axis=1))[:, None]
    return Week(factors, rates, own_hours, float(np.sqrt(max(spread - chance, 0.0))))
