"""SimPy's clock, with exact times and a defined order within one instant."""

from fractions import Fraction
from heapq import heappush

import numpy as np
import simpy

# What happens at one instant, in order. SimPy's own events, such as interrupts, come first.
APPEAR, FINISH, PLUG, TICK, CANCEL = range(2, 7)


class Clock(simpy.Environment):
    def at(self, time: float, phase: int, event: simpy.Event | None = None) -> simpy.Event:
        """An event at just this time. A timeout would be at `now + (time - now)`, a hair off."""
        event = event or simpy.Event(self)
        event._ok, event._value = True, None
        heappush(self._queue, (time, phase, next(self._eid), event))  # type: ignore[misc]
        return event


class Ticks:
    """Periodic tick times. An interval of 0.7 s is 7/10, so that the third is at 2.1 s."""

    def __init__(self, interval: float) -> None:
        ratio = Fraction(interval).limit_denominator(10**9)
        self._numerator, self._denominator = float(ratio.numerator), float(ratio.denominator)
        self._interval = interval

    def time(self, index: float) -> float:
        return index * self._numerator / self._denominator

    def last_index(self, times: np.ndarray) -> np.ndarray:
        """Of the last tick at or before each time."""
        index = np.rint(times / self._interval)
        return index - (self.time(index) > times)

    def next_index(self, times: np.ndarray) -> np.ndarray:
        """Of the first tick at or after each time."""
        return -self.last_index(-times)
