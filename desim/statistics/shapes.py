"""A sample's distribution and a cloud of places, as the settings of the generators."""

import math
from collections import defaultdict
from itertools import pairwise
from typing import Any

import numpy as np
from scipy import stats
from scipy.cluster.vq import vq

_FAMILIES = ("gamma", "lognorm", "weibull_min")
_GOOD_FIT = 0.025  # the largest gap between the two cumulative distributions
_LEVELS = np.array([0, 0.02, 0.1, 0.2, 0.3, 0.4, 0.5, 0.6, 0.7, 0.8, 0.9, 0.95, 0.98, 0.998])
_SAMPLE = 10_000
_SPOT_COUNTS = (1, 2, 3, 4, 6, 8, 12, 16, 24, 32, 48)
_TIGHTEST_SPOT = 30.0  # metres
_ROUNDS = 40


def _sample(values: np.ndarray) -> np.ndarray:
    rng = np.random.default_rng(0)
    return rng.choice(values, _SAMPLE, replace=False) if len(values) > _SAMPLE else values


def fit_distribution(values: np.ndarray, unit: str) -> Any:
    """The few values that occur, or else a named family if one fits, or else a histogram."""

    def written(value: float) -> str | float:
        return f"{float(f'{value:.4g}'):.12g}{unit}" if unit else float(f"{value:.4g}")

    values = _sample(np.maximum(values, 0).round(3))
    distinct, counts = np.unique(values, return_counts=True)
    if len(distinct) == 1:
        return written(distinct[0])
    if len(distinct) < min(len(_LEVELS), len(values) / 2):
        parts = zip(distinct, (counts / len(values)).round(4).tolist(), strict=True)
        return {"mix": [{"value": written(value), "share": share} for value, share in parts]}
    if len(set(positive := values[values > 0])) > 2:
        fits = {name: getattr(stats, name).fit(positive, floc=0) for name in _FAMILIES}
        gaps = {
            name: stats.ks_1samp(values, getattr(stats, name)(*fit).cdf, method="asymp").statistic
            for name, fit in fits.items()
        }
        best = min(gaps, key=gaps.__getitem__)
        if gaps[best] < max(_GOOD_FIT, 0.9 / np.sqrt(len(values))):
            shape, _, scale = fits[best]
            named = {"distribution": best, "shape": float(f"{shape:.4g}"), "scale": written(scale)}
            return named | {"max": written(values.max())}
    # A value that many share, such as 0, gets a bar of its own.
    common, up_to = counts > _GOOD_FIT * len(values), np.cumsum(counts) * 1000 / len(values)
    below = up_to - counts * 1000 / len(values)
    spans = np.r_[np.ceil(below[common] + 0.2), np.floor(up_to[common] - 0.2)] / 1000
    levels = np.union1d(_LEVELS, spans)
    edges, shares = np.quantile(values, levels), defaultdict[tuple[float, float], float](float)
    for bounds, share in zip(pairwise(edges), np.diff(levels).tolist(), strict=True):
        shares[bounds] += share
    mix = []
    for (low, high), share in shares.items():
        part = {"distribution": "uniform", "loc": written(low), "scale": written(high - low)}
        mix.append((part if high > low else {"value": written(low)}) | {"share": round(share, 3)})
    return {"mix": mix}


def fit_places(points: np.ndarray, size: np.ndarray) -> dict[str, Any]:
    """Round Gaussian hot spots over a uniform background. Their number minimises the BIC."""
    points = np.clip(_sample(points), 0, size)
    best: tuple[float, np.ndarray] = (np.inf, np.empty(0))
    misses = 0
    for count in _SPOT_COUNTS:
        if misses == 2 or (count > 1 and count * 10 > len(points)):
            break
        likelihood, spots = _mixture(points, count, float(size.prod()))
        criterion = 4 * count * np.log(len(points)) - 2 * likelihood
        best, misses = ((criterion, spots), 0) if criterion < best[0] else (best, misses + 1)
    spots = best[1][np.argsort(-best[1][:, 3])]
    return {
        "uniform": round(max(1 - float(spots[:, 3].sum()), 0.0), 4),
        "hot_spots": [
            {
                "x": f"{x:.0f}m",
                "y": f"{y:.0f}m",
                "spread": f"{spread:.0f}m",
                "share": round(share, 4),
            }
            for x, y, spread, share in spots.tolist()
            if share > 1e-4
        ],
    }


def _mixture(points: np.ndarray, count: int, area: float) -> tuple[float, np.ndarray]:
    """Expectation-maximisation. Gives the log-likelihood, and rows of x, y, spread and share."""
    centres = _scattered(points, count)
    variances = np.full(count, np.mean(vq(points, centres)[1] ** 2) / 2 + _TIGHTEST_SPOT**2)
    shares, background = np.full(count, 0.95 / count), 0.05
    lengths = (points**2).sum(axis=1)
    for _ in range(_ROUNDS):
        squares = lengths[:, None] - 2 * points @ centres.T + (centres**2).sum(axis=1)
        exponents = np.maximum(squares / (-2 * variances), -60)
        density = np.exp(exponents) * (shares / (2 * np.pi * variances))
        total = density.sum(axis=1) + background / area
        belonging = density / total[:, None]
        members = belonging.sum(axis=0) + 1e-12
        centres = belonging.T @ points / members[:, None]
        variances = (lengths @ belonging / members - (centres**2).sum(axis=1)) / 2
        variances = np.maximum(variances, _TIGHTEST_SPOT**2)
        shares = members / len(points)
        background = max(1 - shares.sum(), 1e-6)
    return float(np.log(total).sum()), np.column_stack([centres, np.sqrt(variances), shares])


def _scattered(points: np.ndarray, count: int) -> np.ndarray:
    """Starting centres, each drawn in proportion to its distance from those before."""
    rng = np.random.default_rng(count)
    centres, distances = [], np.full(len(points), 1e9)
    for _ in range(count):
        centres.append(rng.choice(points, p=distances / distances.sum()))
        distances = np.minimum(distances, np.hypot(*(points - centres[-1]).T) + 1e-9)
    return np.array(centres)


def skewed(family: str, mean: float, spread: float) -> Any:
    """A duration of this mean, in seconds, and this standard deviation as a share of it."""
    if family == "lognorm":
        shape = math.sqrt(math.log1p(spread**2))
        size = math.exp(shape**2 / 2)
    elif family == "gamma":
        shape = size = spread**-2
    else:
        shape = spread**-1.086  # Justus's approximation
        size = math.gamma(1 + 1 / shape)
    scale = max(mean, 0.1) / size / 60
    return {"distribution": family, "shape": float(f"{shape:.4g}"), "scale": f"{scale:.4g}min"}
