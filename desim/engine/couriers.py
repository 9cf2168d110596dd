"""A courier's day, as a SimPy process."""

import math
from collections.abc import Callable

import simpy

from ..model import DROPOFF, NO_STOP, PICKUP, STOP_KINDS
from . import motion
from .clock import FINISH, Process, in_turn
from .state import State


class Fleet:
    """A process for each courier, started when they first get work."""

    def __init__(self, state: State, afterwards: Callable[[], None] | None) -> None:
        """`afterwards` is called whenever something has happened that may call for a tick."""
        self._state, self._clock, self._afterwards = state, state.clock, afterwards
        self._finish_stop = state.bind(motion.finish_stop, 0)
        self._days: dict[int, simpy.Process] = {}
        self._waiting: dict[int, simpy.Event] = {}

    def _day(self, courier: int) -> Process:
        """Unless a process can step in, the way to a stop and the service there are one event."""
        state, at, turn = self._state, self._clock.at, in_turn(FINISH, courier)
        stepwise = state.journal is not None
        while True:
            try:
                while state.due[courier] == math.inf and not (stepwise and self._busy(courier)):
                    yield self._wait(courier)  # for work
                if stepwise and self._is_on_the_way(courier):
                    yield at(state.world.legs["arrived"].item(courier), turn)  # travel
                    self._arrive(courier)
                if state.due[courier] == math.inf:
                    yield self._wait(courier)  # for a parcel that a process holds
                    continue
                yield at(state.due[courier], turn)  # wait until the parcel is ready, and serve
                self._hand_over(courier)
            except simpy.Interrupt:
                continue  # The next stop, or its time, has changed.

    def notify(self, courier: int) -> None:
        """The courier's next stop has changed."""
        if courier in self._waiting:
            self._waiting.pop(courier).succeed()
        elif courier in self._days:
            self._days[courier].interrupt()
        else:
            self._days[courier] = self._clock.start(self._day(courier))

    def _wait(self, courier: int) -> simpy.Event:
        news = self._waiting[courier] = simpy.Event(self._clock)
        return news

    def _busy(self, courier: int) -> bool:
        return self._state.world.legs["kind"].item(courier) != NO_STOP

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
