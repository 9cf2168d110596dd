"""Random numbers for a scenario.

Each quantity has its own stream, and entity number n takes that stream's n-th value. So a longer
day or a larger fleet leaves the draws of the claims and couriers it already had unchanged.
"""

from collections.abc import Sequence
from zlib import crc32

import numpy as np

from ..model import Columns


def stream(seed: int, name: str) -> np.random.Generator:
    return np.random.Generator(np.random.PCG64([crc32(name.encode()), seed]))


def choose(seed: int, name: str, shares: Sequence[float], count: int) -> np.ndarray:
    """For each entity, an index drawn in proportion to `shares`."""
    if len(shares) == 1:
        return np.zeros(count, np.int64)
    bounds = np.cumsum(shares)
    return np.searchsorted(bounds[:-1] / bounds[-1], stream(seed, name).random(count), "right")


def noise(seed: int, name: str, spread: float, count: int) -> np.ndarray:
    """Lognormal factors of mean 1 and standard deviation `spread`."""
    if spread == 0:
        return np.ones(count)
    variance = np.log1p(spread**2)
    return stream(seed, name).lognormal(-variance / 2, np.sqrt(variance), count)


def ids_of(table: Columns, prefix: str, any_column: str) -> np.ndarray:
    if "id" in table:
        return table["id"]
    rows = table["row"].tolist() if "row" in table else range(len(table[any_column]))
    return np.array([f"{prefix}{row}" for row in rows], object)
