"""Starting users' processes, and stopping a run with a clear word when one goes wrong."""

import math
from collections import Counter
from collections.abc import Callable, Generator
from typing import Any

import numpy as np
import simpy

from ..errors import ProcessError, describe_crash
from ..model import IN_PROGRESS
from ..registry import NamedProcess
from ..scenario.scenario import Scenario
from ..units import DAY, HOUR
from .actors import Actors, LiveClaim, LiveCourier
from .clock import CLOSE, Process
from .open_model import Holds, Model
from .run import Run
from .world import SCHEDULED

# Without a horizon: how long after the scenario's own last event processes may keep a run going.
_LONGEST_AFTERMATH = 7 * DAY
_MOST_EVENTS_AT_ONE_INSTANT = 5_000_000


class Supervisor:
    def __init__(self, run: Run, scenario: Scenario, processes: list[NamedProcess]) -> None:
        state = self._state = run.state
        assert state.journal
        state.journal.claims = Actors(state, LiveClaim)
        state.journal.couriers = Actors(state, LiveCourier)
        self._clock, self._holds = state.clock, Holds()
        self._instant, self._events = 0.0, 0
        seen = Counter[str]()
        for name, process in processes:
            seen[name] += 1
            own = name if seen[name] == 1 else f"{name}#{seen[name]}"
            self._start(own, process, Model(run, scenario, own, self._holds))
        if state.horizon == math.inf:
            self._clock.start(self._watchdog())
        run.step_clock = self._step

    def _start(self, name: str, process: Callable[[Model], Any], model: Model) -> None:
        try:
            generator: Any = process(model)
        except (Exception, SystemExit) as error:
            raise self._crash(name, error) from error
        if isinstance(generator, Generator):
            self._clock.process(generator)
        elif not (generator is None or isinstance(generator, simpy.Process)):
            raise ProcessError(
                f"process '{name}' returned {type(generator).__name__}. A process is a function "
                "of the model that yields SimPy events."
            )

    def _step(self) -> None:
        """SimPy's own, which raises only a copy of a process's exception."""
        time, event = self._clock.next_event()
        if time == math.inf:
            raise simpy.core.EmptySchedule
        self._events = self._events + 1 if time == self._instant else 0
        self._instant = time
        if self._events > _MOST_EVENTS_AT_ONE_INSTANT and (name := _waiter(event)):
            raise ProcessError(f"process '{name}' loops at {time:g} s without letting time pass.")
        try:
            self._clock.step()
        except (Exception, SystemExit) as error:
            if self._clock.owns(event):
                raise (event.value if isinstance(event.value, ProcessError) else error) from None
            failed = event.value if not event.ok else error
            while type(failed.__cause__) is type(failed):  # It has passed through other processes.
                failed = failed.__cause__
            name = _name_of(event) or _name_of(self._clock.active_process) or "?"
            raise self._crash(name, failed) from failed

    def _crash(self, name: str, error: BaseException) -> ProcessError:
        now = self._clock.now
        return ProcessError(f"process '{name}' failed at {now:g} s: {describe_crash(error)}")

    def _watchdog(self) -> Process:
        clock, day = self._clock, self._state.day
        moments = [day.expected["ready"], day.couriers["start"][day.working]]
        last = max(float(times.max(initial=0)) for times in moments)
        while (upcoming := clock.peek()) < math.inf:
            yield clock.at(max(upcoming, clock.now + HOUR), CLOSE)
            awaited = clock.awaited()
            if awaited is None:
                self._check_holds()
            elif clock.now > last + _LONGEST_AFTERMATH:
                raise ProcessError(
                    f"process '{_waiter(awaited) or '?'}' is still going a week after the "
                    "scenario's last claim, so the run may never end. "
                    'Give the scenario a horizon, such as horizon = "12h".'
                )
        self._check_holds()

    def _check_holds(self) -> None:
        """No process has anything scheduled. Unless a courier has, nobody will release a parcel."""
        world = self._state.world
        stuck = [claim for claim in self._holds if world.fates["status"][claim] == IN_PROGRESS]
        coming = self._state.tally[SCHEDULED] < len(self._state.day.claims["created"])
        if stuck and not coming and np.all(world.due == math.inf):
            raise ProcessError(
                f"claim '{self._state.cast.claim_ids[stuck[0]]}' is held and never released, so "
                "its courier would wait for ever. Release it, or give the scenario a horizon."
            )

    def wind_up(self) -> None:
        """A parcel that was still held when the run ended was not ready before then."""
        fates, end = self._state.world.fates, min(self._state.horizon, self._clock.now)
        for claim, (_, ready) in self._holds.items():
            fates["ready"][claim] = max(ready, np.fmin(fates["cancelled"][claim], end))


def _name_of(process: Any) -> str | None:
    if not isinstance(process, simpy.Process):
        return None
    return process.name


def _waiter(event: simpy.Event) -> str | None:
    """The process that waits for the event, be it through a condition."""
    for callback in event.callbacks or ():
        owner = getattr(callback, "__self__", None)
        if name := _name_of(owner) or (isinstance(owner, simpy.Event) and _waiter(owner)):
            return str(name)
    return None
