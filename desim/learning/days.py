"""Which seeds are for training, for validation and for testing, whatever is being learned."""

import numpy as np

MOST_DAYS = 1000  # for validation, and for a test
FIRST_VALIDATION_DAY = 1_000_000
FIRST_TRAINING_DAY = 2_000_000


def training_days(rng: np.random.Generator, count: int) -> list[int]:
    return rng.integers(FIRST_TRAINING_DAY, 2**31, count).tolist()


def validation_days(count: int) -> range:
    return range(FIRST_VALIDATION_DAY, FIRST_VALIDATION_DAY + count)


def testing_days(count: int) -> range:
    """Those that `desim run` and `desim compare` play unless they are told otherwise."""
    return range(count)
