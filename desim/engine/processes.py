"""The SimPy processes of couriers, and of things that happen to a timetable."""

import math
from collections.abc import Callable, Generator, Iterable
from typing import Any

import numpy as np
import simpy

from .clock import FINISH, Clock

Process = Generator[simpy.Event, Any, None]


class Fleet:
    """A process for each courier, started when they first get work."""

    def __init__(
        self,
        clock: Clock,
        due: np.ndarray,
        finish_stop: Callable[[int], float],
        after_stop: Callable[[], None] | None,
    ) -> None:
        self._clock = clock
        self._due = memoryview(due)  # type: ignore[arg-type]
        self._finish_stop = finish_stop
        self._after_stop = after_stop
        self._processes: dict[int, simpy.Process] = {}
        self._resting: dict[int, simpy.Event] = {}

    def notify(self, courier: int) -> None:
        """The courier's next stop has changed."""
        if courier in self._resting:
            self._resting.pop(courier).succeed()
        elif courier in self._processes:
            self._processes[courier].interrupt()
        else:
            self._processes[courier] = simpy.Process(self._clock, self._courier(courier))

    def _courier(self, courier: int) -> Process:
        at, finish_stop, after_stop = self._clock.at, self._finish_stop, self._after_stop
        while True:
            due: float = self._due[courier]
            try:
                while due < math.inf:
                    yield at(due, FINISH)  # Travel, wait for the parcel, serve.
                    due = finish_stop(courier)
                    if after_stop:
                        after_stop()
                self._resting[courier] = work = simpy.Event(self._clock)
                yield work
            except simpy.Interrupt:
                continue  # Diverted on the way.

    def dismiss(self) -> None:
        """End the processes, which would otherwise keep the run's arrays until a collection."""
        for process in self._processes.values():
            process._generator.close()


def timetable(
    clock: Clock,
    phase: int,
    times: np.ndarray,
    batches: np.ndarray,
    happen: Callable[[int, int], None],
    afterwards: Callable[[], None] | None,
) -> Process:
    """Call `happen(first, end)` for each run of equal `batches`, at the last of its `times`.

    Nobody looks between two ticks, so what falls between them may as well happen together.
    """
    first = 0
    for time, end in _batch_ends(times, batches):
        yield clock.at(time, phase)
        happen(first, end)
        first = end
        if afterwards:
            afterwards()


def _batch_ends(times: np.ndarray, batches: np.ndarray) -> Iterable[tuple[float, int]]:
    lasts = np.flatnonzero(np.diff(batches, append=np.inf))
    return zip(times[lasts].tolist(), (lasts + 1).tolist(), strict=True)
