"""The dispatch process: when ticks fall, and when there is no point in another."""

import math
from collections.abc import Callable

import numpy as np
import simpy

from ..model import COURIERS_FULL, LEFT_WAITING, WAITING
from ..scenario.day import Day
from ..units import DAY
from .clock import PLUG, TICK, Clock, Ticks
from .processes import Process
from .world import CREATED, LISTED, STARTED, UNDER_WAY, WAITING_COUNT, WANTS_TICK, World, tally_of

# Without a horizon, a dispatcher that leaves the last claims waiting this long means it.
_STALL = DAY


class Ticker:
    """Calls `hand_over(now, next_tick)` at each tick; `next_tick` is the earliest one known."""

    def __init__(
        self, clock: Clock, day: Day, world: World, hand_over: Callable[[float, float], None]
    ) -> None:
        self._clock, self._world, self._hand_over = clock, world, hand_over
        self._tally = tally_of(world)
        self._horizon = math.inf if day.horizon is None else day.horizon
        self._created = day.claims["created"]
        self._last_ready = float(day.expected["ready"].max(initial=0))
        self._shifts = int(day.working.sum())
        self._bell: simpy.Event | None = None
        self._alarm = self._quiet_since = math.inf

    def periodic(self, ticks: Ticks) -> Process:
        index, now, quiet_since = 0, 0.0, math.inf
        while now < self._horizon:
            yield self._clock.at(now, TICK)
            index += 1
            following = ticks.time(index)
            if self._horizon < math.inf or self._more_to_come():
                quiet_since = math.inf
                self._hand_over(now, following if following < self._horizon else math.inf)
            elif self._tally[WAITING_COUNT] and self._hope(now, quiet_since):
                quiet_since = min(quiet_since, max(now, self._last_ready))
                self._hand_over(now, math.inf)  # As if the last, so that each claim gets a reason.
            else:
                return
            now = following

    def on_arrival(self) -> Process:
        while True:
            self._bell = self._clock.event()
            yield self._bell
            now, following = float(self._clock.now), self._tally[CREATED]
            if now >= self._horizon:
                return
            more = following < len(self._created)
            self._hand_over(now, float(self._created[following]) if more else math.inf)

    def ring_if_wanted(self) -> None:
        if self._tally[WANTS_TICK] and self._bell:
            self._clock.at(self._clock.now, TICK, self._bell)
            self._bell = None

    def set_alarm(self, time: float) -> None:
        """A tick at this time, unless another comes first."""
        if time != self._alarm and time < self._horizon:
            self._clock.at(time, PLUG).callbacks.append(self._sound_alarm)
        self._alarm = time

    def _sound_alarm(self, _: simpy.Event) -> None:
        now, busy = float(self._clock.now), self._horizon < math.inf or self._more_to_come()
        self._quiet_since = math.inf if busy else min(self._quiet_since, max(now, self._last_ready))
        stalled = not self._tally[WAITING_COUNT] or now - self._quiet_since > _STALL
        if now == self._alarm and (busy or not stalled):
            self._tally[WANTS_TICK] = 1
            self.ring_if_wanted()

    def _more_to_come(self) -> bool:
        tally = self._tally
        if tally[UNDER_WAY] or tally[CREATED] < len(self._created):
            return True
        return tally[WAITING_COUNT] > 0 and tally[STARTED] < self._shifts

    def _hope(self, now: float, quiet_since: float) -> bool:
        """Whether a waiting claim may yet be assigned, going by the reasons of the last tick."""
        if quiet_since == math.inf:
            return True
        fates = self._world.fates[self._world.waiting[: self._tally[LISTED]]]
        reasons = fates["obstacle"][fates["status"] == WAITING]
        could_be_served = bool(np.isin(reasons, (LEFT_WAITING, COURIERS_FULL)).any())
        return could_be_served and now - quiet_since <= _STALL
