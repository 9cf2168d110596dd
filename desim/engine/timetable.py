"""Things that happen at known times, many at once."""

from collections.abc import Callable

import numpy as np

from .clock import Clock, Process


def timetable(
    clock: Clock,
    phase: float,
    times: np.ndarray,
    batches: np.ndarray,
    happen: Callable[[int, int], None],
    afterwards: Callable[[], None] | None,
) -> Process:
    """Call `happen(first, end)` for each run of equal `batches`, at the last of its `times`.

    Nobody looks between two ticks, so what falls between them may as well happen together.
    """
    first, lasts = 0, np.flatnonzero(np.diff(batches, append=np.inf))
    for time, end in zip(times[lasts].tolist(), (lasts + 1).tolist(), strict=True):
        yield clock.at(time, phase)
        happen(first, end)
        first = end
        if afterwards:
            afterwards()


def in_time_order(times: np.ndarray, horizon: float) -> np.ndarray:
    numbers = np.flatnonzero((times <= horizon) & (times < np.inf))
    return numbers[np.argsort(times[numbers], kind="stable")]
