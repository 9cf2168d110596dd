"""How groups differ, believed only as far as their samples allow."""

import numpy as np


def shrunk(estimates: np.ndarray, variances: np.ndarray) -> np.ndarray:
    """Estimates of deviations from 0, each drawn towards 0 by its share of noise.

    How much groups really differ is estimated from them all. An infinite variance gives 0.
    """
    known = np.isfinite(variances) & np.isfinite(estimates)
    seen, noise = estimates[known], np.maximum(variances[known], 1e-12)
    found = np.zeros(len(estimates))
    if len(seen) > 1:
        real = float(np.mean(seen**2))
        for _ in range(30):
            weights = 1 / (real + noise) ** 2
            real = max(float(np.average(seen**2 - noise, weights=weights)), 0.0)
        found[known] = seen * real / (real + noise)
    return found


def group_means(
    values: np.ndarray, groups: np.ndarray, count: int, blocks: np.ndarray | None = None
) -> tuple[np.ndarray, np.ndarray]:
    """Each group's mean less the overall one, and its variance.

    Values of one group in one block, such as an hour of one day, may rise and fall together.
    """
    known = np.isfinite(values)
    values, groups = values[known] - np.mean(values[known]), groups[known]
    sizes = np.bincount(groups, minlength=count)
    with np.errstate(divide="ignore", invalid="ignore"):
        means = np.bincount(groups, values, count) / sizes
        rest = values - means[groups]
        variances = (rest**2).sum() / max(len(values) - np.count_nonzero(sizes), 1) / sizes
        if blocks is not None:
            cells, cell = np.unique(blocks[known] * count + groups, return_inverse=True)
            sums, owners = np.bincount(cell, rest), cells % count
            shared = np.bincount(owners, sums**2, count) / sizes**2
            many = np.bincount(owners, minlength=count)
            variances = np.fmax(variances, shared * many / np.maximum(many - 1, 1))
    return means, variances


def effects(
    values: np.ndarray, groups: np.ndarray, count: int, blocks: np.ndarray | None = None
) -> np.ndarray:
    return shrunk(*group_means(values, groups, count, blocks))
