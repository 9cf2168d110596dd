"""A courier's day, as a SimPy process."""

import math
from collections.abc import Callable

import numpy as np
import simpy

from ..model import DROPOFF, PICKUP, STOP_KINDS
from . import motion
from .clock import FINISH, Process, in_turn
from .state import State

_FEW = 50


class Fleet:
    """A process for each courier, started when they first get work."""

    def __init__(self, state: State, afterwards: Callable[[], None] | None) -> None:
        """`afterwards` is called whenever something has happened that may call for a tick."""
        self._state, self._clock, self._afterwards = state, state.clock, afterwards
        self._finish_stop = state.bind(motion.finish_stop, 0)
        self._days: dict[int, simpy.Process] = {}
        self._waiting: dict[int, simpy.Event] = {}
        self._crowd = _FEW  # With more processes than this, some may have gone home.
        self._watching = state.journal.watchers["arrived"] if state.journal else []

    def _day(self, courier: int) -> Process:
        """Unless somebody watches arrivals, the way to a stop and the stay there are one event."""
        state, at, turn = self._state, self._clock.at, in_turn(FINISH, courier)
        while True:
            try:
                if self._watching and self._is_on_the_way(courier):
                    yield at(state.world.legs["arrived"].item(courier), turn)  # travel
                    self._arrive(courier)
                if (done := state.due[courier]) < math.inf:
                    yield at(done, turn)  # wait until the parcel is ready, and serve
                else:
                    yield self._wait(courier)  # for work or a held parcel, and then serve
                self._hand_over(courier)
            except simpy.Interrupt:
                continue  # The next stop, or its time, has changed.

    def notify(self, courier: int) -> None:
        """The courier's next stop has changed."""
        if courier not in self._days:
            if len(self._days) > self._crowd:
                self._send_home()
            self._days[courier] = self._clock.begin(self._day(courier))
        elif courier not in self._waiting or (self._watching and self._is_on_the_way(courier)):
            self._waiting.pop(courier, None)
            self._days[courier].interrupt()
        elif (done := self._state.due[courier]) < math.inf:
            self._clock.at(done, in_turn(FINISH, courier), self._waiting.pop(courier))

    def announce_arrivals(self) -> None:
        """Somebody has begun to watch them, perhaps while couriers are on their way."""
        world = self._state.world
        for courier in filter(self._is_on_the_way, self._days):
            world.motions["announced"][courier] = world.legs["arrived"][courier] < self._clock.now
            self.notify(courier)

    def _send_home(self) -> None:
        """Idle processes whose shifts are over would only burden the garbage collector."""
        couriers, waiting = self._state.world.plan.couriers, np.array(list(self._waiting), np.int64)
        gone = (couriers["end"][waiting] <= self._clock.now) & (couriers["claims"][waiting] == 0)
        for courier in waiting[gone].tolist():
            del self._waiting[courier]
            self._clock.dismiss(self._days.pop(courier))
        self._crowd = _FEW + len(self._days) * 5 // 4

    def _wait(self, courier: int) -> simpy.Event:
        """The end of a stop whose time is not known yet. `notify` sets it."""
        done = self._waiting[courier] = simpy.Event(self._clock)
        return done

    def _is_on_the_way(self, courier: int) -> bool:
        world = self._state.world
        to_a_claim = world.legs["kind"].item(courier) in (PICKUP, DROPOFF)
        return to_a_claim and not world.motions["announced"].item(courier)

    def _arrive(self, courier: int) -> None:
        world, journal = self._state.world, self._state.journal
        assert journal
        world.motions["announced"][courier] = True
        stop = STOP_KINDS[world.legs["kind"].item(courier)]
        journal.announce("arrived", world.legs["claim"].item(courier), courier, stop)

    def _hand_over(self, courier: int) -> None:
        """The parcel changes hands, and the courier sets off again."""
        claim, kind = self._finish_stop(courier)
        if claim >= 0 and self._state.journal:
            self._state.journal.announce("delivered" if kind else "picked_up", claim, courier)
        if self._afterwards:
            self._afterwards()
