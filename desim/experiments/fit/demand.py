"""Some days' claims in the terms that a fit is made and judged in."""

from dataclasses import dataclass

import numpy as np
from scipy.stats import ks_2samp

from ...logs.plausibility import trip_lengths
from ...model import Columns
from ...rows import points_of
from ...scenario.clocks import hour_of_day
from ...units import DAY, HOUR

_CELLS = 10  # along each side, when places are compared


def hours_covered(begin: np.ndarray, end: np.ndarray) -> np.ndarray:
    """How many times over the periods cover each of the 24 hours of the clock."""

    def by(times: np.ndarray) -> np.ndarray:
        days, within = np.divmod(np.atleast_1d(times)[:, None], DAY)
        return days + np.clip(within / HOUR - np.arange(24), 0, 1)

    return (by(end) - by(begin)).sum(axis=0)


def hourly_rates(local: np.ndarray, covered: np.ndarray) -> np.ndarray:
    counts = np.bincount(hour_of_day(local), minlength=24)
    return np.divide(counts, covered, out=np.zeros(24), where=covered > 0)


@dataclass(frozen=True)
class Demand:
    claims: Columns
    local: np.ndarray  # each claim's creation, in seconds after some local midnight
    covered: np.ndarray  # how many times each hour of the clock was observed
    days: int

    @property
    def hourly(self) -> np.ndarray:
        return hourly_rates(self.local, self.covered)

    @property
    def trips(self) -> np.ndarray:
        return trip_lengths(self.claims)

    @property
    def preparation(self) -> np.ndarray:
        ready = self.claims.get("ready", self.claims["created"])
        return np.maximum(np.nan_to_num(ready - self.claims["created"]), 0)

    def places(self, end: str) -> np.ndarray:
        return points_of(self.claims, f"{end}_")


def differences(real: Demand, other: Demand) -> dict[str, float]:
    """Each from 0 to 1, but `volume`, which is the other's excess as a share of the real."""
    expected = other.hourly * real.covered
    found = {
        "volume": float(expected.sum() / len(real.local) - 1),
        "hours": _misplaced(real.hourly * real.covered, expected),
    }
    for end in ("source", "destination"):
        points = real.places(end), other.places(end)
        low, high = np.quantile(points[0], [0.01, 0.99], axis=0)
        edges = [np.linspace(a - 1, b + 1, _CELLS + 1) for a, b in zip(low, high, strict=True)]
        counts = [np.histogramdd(np.clip(p, low, high), edges)[0] for p in points]
        found[f"{end}s"] = _misplaced(*counts)
    samples = {"trips": (real.trips, other.trips)}
    if "ready" in real.claims:
        samples["preparation"] = (real.preparation, other.preparation)
    for name, (first, second) in samples.items():
        found[name] = float(ks_2samp(first.round(), second.round(), method="asymp").statistic)
    return found


def _misplaced(first: np.ndarray, second: np.ndarray) -> float:
    """The share of one histogram that would have to move for it to match the other."""
    if not second.sum():
        return 1.0
    return float(np.abs(first / first.sum() - second / second.sum()).sum() / 2)
