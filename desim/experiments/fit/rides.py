"""Speeds and the time at the door, from the rides between pickup and delivery."""

from typing import NamedTuple

import numpy as np
import pandas as pd

from ...scenario.clocks import hour_of_day
from ...statistics.effects import shrunk

_ROUNDS = 6
_FAR_OUT = 4.0
_SLOWEST, _FASTEST = 0.3, 40.0  # m/s


class Rides(NamedTuple):
    """A ride takes `door` seconds, and its metres at its type's speed times the hour's factor."""

    speeds: np.ndarray  # by type
    hourly: np.ndarray
    door: float
    door_spread: float  # these two are standard deviations, as shares
    travel_spread: float
    speed_error: float  # the standard error, as a share
    door_error: float
    misfit: float  # the mean absolute error, in seconds
    used: int  # rides


def fit_rides(orders: pd.DataFrame, metres: np.ndarray, kinds: np.ndarray, types: int) -> Rides:
    """Weighted least squares: the longer the ride, the more it varies."""
    seconds = (orders["delivered"] - orders["picked_up"]).to_numpy()
    middle = orders["local"] + (orders["delivered"] + orders["picked_up"]) / 2
    hours = hour_of_day(middle)
    by_hour, by_type = np.ones(24), np.ones(types)
    weights = 1 / (metres + np.median(metres) + 1) ** 2
    for _ in range(_ROUNDS):
        way = metres * by_hour[hours] * by_type[kinds]
        door, pace, errors = _line(way, seconds, weights)
        riding = pace * way
        misses = seconds - door - riding
        ratios = np.log((seconds + 30) / (door + riding + 30))
        usual = np.abs(ratios) <= _FAR_OUT * 1.48 * np.median(np.abs(ratios)) + 0.1
        fixed, growing, _ = _line(riding**2, misses**2, usual * weights**2)
        weights = usual / (fixed + growing * riding**2 + 1)
        by_type *= 1 + np.nan_to_num(_excess(misses, riding, weights, kinds, types)[0])
        by_type /= by_type[kinds].mean()
        plain = riding / by_hour[hours]
        misses = seconds - door - pace * metres * by_type[kinds]
        excess, noise = _excess(misses, plain, weights, hours, 24)
        by_hour = np.clip(1 + shrunk(excess, noise), 0.3, 3)
        by_hour /= by_hour[hours].mean()
    return Rides(
        np.clip(1 / np.maximum(pace * by_type, 1e-9), _SLOWEST, _FASTEST),
        1 / by_hour,
        door,
        float(np.clip(np.sqrt(fixed) / max(door, 1), 0.05, 1.5)),
        float(min(np.sqrt(growing), 1.0)),
        min(errors[1] / max(pace, 1e-9), 1.0),
        errors[0],
        float(np.abs(seconds - door - riding)[usual].mean()),
        int(usual.sum()),
    )


def _line(x: np.ndarray, y: np.ndarray, weights: np.ndarray) -> tuple[float, float, list[float]]:
    """Intercept and slope, neither below 0, and their standard errors."""
    from scipy.optimize import nnls

    scale = np.array([1.0, max(float(np.abs(x).mean()), 1e-9)])
    roots = np.sqrt(weights / weights.mean())
    design = np.column_stack([np.ones(len(x)), x]) / scale * roots[:, None]
    found, norm = nnls(design, y * roots)
    errors = np.sqrt(np.diag(np.linalg.pinv(design.T @ design)) / len(x)) * norm / scale
    return float(found[0]), float(found[1] / scale[1]), errors.tolist()


def _excess(
    misses: np.ndarray, riding: np.ndarray, weights: np.ndarray, groups: np.ndarray, count: int
) -> tuple[np.ndarray, np.ndarray]:
    """By what share each group's riding takes longer, and the variance of that."""
    information = np.bincount(groups, weights * riding**2, count)
    with np.errstate(divide="ignore", invalid="ignore"):
        excess = np.bincount(groups, weights * riding * misses, count) / information
        return np.clip(excess, -0.7, 2), 1 / information
