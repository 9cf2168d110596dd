"""SimPy's clock, with exact times and a defined order within one instant."""

import math
from collections.abc import Generator
from fractions import Fraction
from heapq import heappush
from typing import Any

import numpy as np
import simpy
from simpy.events import NORMAL

Process = Generator[simpy.Event, Any, None]

# What happens at one instant, in order. SimPy's own events, and so users' processes, come first.
SETTLED = 1.5  # once those processes have had their say
SHIFT, APPEAR, FINISH, PLUG, TICK, CANCEL, WITHDRAW, CLOSE = range(2, 10)


def in_turn(phase: int, number: int) -> float:
    """Within a phase, couriers or claims go by number. So a fork keeps its original's order."""
    return phase + (number + 1) / 2**32


class _Own(simpy.Process):
    """One of the engine's own processes."""


class _Begun(_Own):
    """It runs up to its first `yield` at once, which spares an event for each courier."""

    def __init__(self, env: simpy.Environment, generator: Process) -> None:
        self.env, self.callbacks, self._generator = env, [], generator
        self._target = next(generator)
        self._target.callbacks.append(self._resume)


class Clock(simpy.Environment):
    def __init__(self) -> None:
        super().__init__(0.0)
        self._own: set[Any] = set()

    def begin_at(self, time: float) -> None:
        self._now = time

    def at(self, time: float, phase: float, event: simpy.Event | None = None) -> simpy.Event:
        """An event at just this time. A timeout would be at `now + (time - now)`, a hair off."""
        if event is None:  # Without the constructor, whose call shows in a plain run.
            event = object.__new__(simpy.Event)
            event.env, event.callbacks = self, []
        event._ok, event._value = True, None
        heappush(self._queue, (time, phase, next(self._eid), event))  # type: ignore[misc]
        return event

    def start(self, generator: Process) -> simpy.Process:
        self._own.add(process := _Own(self, generator))
        process.callbacks.append(self._own.discard)
        return process

    def begin(self, generator: Process) -> simpy.Process:
        """Like `start`, for a process that goes on until it is dismissed."""
        self._own.add(process := _Begun(self, generator))
        return process

    def owns(self, event: simpy.Event) -> bool:
        return isinstance(event, _Own)

    def dismiss(self, process: Any) -> None:
        """It and the event that it waits for refer to each other, and are parted here."""
        self._own.discard(process)
        process._generator.close()
        process._target = None

    def stop(self) -> None:
        for process in list(self._own):
            self.dismiss(process)
        self._queue.clear()

    def next_event(self) -> tuple[float, Any]:
        return (self._queue[0][0], self._queue[0][3]) if self._queue else (math.inf, None)

    def awaited(self) -> simpy.Event | None:
        """Some event that a user's process has scheduled, and that something still waits for."""
        return next((event for _, event in self._awaited()), None)

    def awaited_times(self) -> list[float]:
        return sorted(time for time, _ in self._awaited() if time > self.now)

    def _awaited(self) -> Generator[tuple[float, simpy.Event], None, None]:
        for time, priority, _, event in self._queue:
            if priority <= NORMAL and time < math.inf and event.callbacks and not self.owns(event):
                yield time, event


class Ticks:
    """Periodic tick times. An interval of 0.7 s is 7/10, so that the third is at 2.1 s."""

    def __init__(self, interval: float) -> None:
        ratio = Fraction(interval).limit_denominator(10**9)
        self._numerator, self._denominator = float(ratio.numerator), float(ratio.denominator)
        self._interval = interval

    def time(self, index: Any) -> Any:
        return index * self._numerator / self._denominator

    def last_index(self, times: np.ndarray) -> np.ndarray:
        """Of the last tick at or before each time."""
        index = np.rint(times / self._interval)
        return index - (self.time(index) > times)

    def next_index(self, times: np.ndarray) -> np.ndarray:
        """Of the first tick at or after each time."""
        return -self.last_index(-times)
