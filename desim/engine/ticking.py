"""The dispatcher, as a SimPy process: when ticks fall, and when there is no point in another."""

import math
from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
import simpy

from ..model import COURIERS_FULL, INFEASIBLE, LEFT_WAITING, WAITING
from ..units import DAY
from .clock import PLUG, TICK, Process, Ticks
from .state import State
from .world import LISTED, SCHEDULED, STARTED, UNDER_WAY, WAITING_COUNT, WANTS_TICK

# Without a horizon, a dispatcher that leaves the last claims waiting this long means it.
_STALL = DAY


@dataclass
class Rhythm:
    """Where the ticks have got to."""

    index: int = 0  # of the next periodic tick
    next_tick: float = 0.0  # the earliest one known, as of the last
    quiet_since: float = math.inf  # when only waiting claims were left, all of them ready
    alarm: float = math.inf


class Ticker:
    def __init__(
        self,
        state: State,
        rhythm: Rhythm,
        hand_over: Callable[[float], None],
        pass_over: Callable[[float, Ticks, int], int],
    ) -> None:
        """`hand_over(now)` gives the dispatcher a gamble. The run goes on once it is answered.

        While it rests, `pass_over(now, ticks, index)` logs this tick and the like ones after it,
        and gives the index of the next.
        """
        self._state, self._clock, self._tally = state, state.clock, state.tally
        self.rhythm, self._hand_over, self._pass_over = rhythm, hand_over, pass_over
        self.rests_until = 0.0  # Until then, the dispatcher is asked only if a claim waits.
        self.ticks = None if state.day.interval is None else Ticks(state.day.interval)
        self._created = state.day.claims["created"]
        wanted = np.fmax(state.day.expected["ready"], state.day.claims.get("deliver_after", 0))
        self._last_ready = float(wanted.max(initial=0))
        self._bell, self._rung = self._clock.event(), False
        self._asleep: simpy.Event | None = None
        self._clock.start(self._periodic(self.ticks) if self.ticks else self._on_arrival())
        alarm, rhythm.alarm = rhythm.alarm, math.inf
        if alarm > self._clock.now:
            self._set_alarm(alarm)

    def _periodic(self, ticks: Ticks) -> Process:
        rhythm, horizon = self.rhythm, self._state.horizon
        now = ticks.time(rhythm.index)
        while now < horizon:
            yield self._clock.at(now, TICK)
            rhythm.index += 1
            following = ticks.time(rhythm.index)
            if horizon < math.inf or self._more_to_come():
                rhythm.quiet_since = math.inf
                rhythm.next_tick = following if following < horizon else math.inf
                if now < self.rests_until and not self._tally[WAITING_COUNT]:
                    rhythm.index = self._pass_over(now, ticks, rhythm.index)
                    following = ticks.time(rhythm.index)
                else:
                    self._hand_over(now)
            elif self._hope(now):
                rhythm.next_tick = math.inf  # As if the last, so that each claim gets a reason.
                self._hand_over(now)
            else:
                yield self._sleep()
                rhythm.index = max(rhythm.index, int(ticks.next_index(np.array(self._clock.now))))
                following = ticks.time(rhythm.index)
            now = following

    def _on_arrival(self) -> Process:
        while True:
            yield self._bell
            now, following = float(self._clock.now), self._tally[SCHEDULED]
            if now >= self._state.horizon:
                return
            self._bell, self._rung = self._clock.event(), False
            if self._tally[WAITING_COUNT] and not self.has_work():
                self._tally[WANTS_TICK] = 0  # Idle couriers' errands could ring for ever.
                continue
            more = following < len(self._created)
            self.rhythm.next_tick = float(self._created[following]) if more else math.inf
            self._hand_over(now)

    def ring_if_wanted(self) -> None:
        if self._tally[WANTS_TICK] and not self._rung:
            self._clock.at(self._clock.now, TICK, self._bell)
            self._rung = True

    def stir(self) -> None:
        """A process has changed something that a dispatcher may act on."""
        self.rhythm.quiet_since = math.inf
        if self.ticks is None:
            self.ring_if_wanted()
        elif self._asleep:
            self._asleep.succeed()
            self._asleep = None

    def note_answer(self, again_at: float) -> None:
        """For ticks on arrival, once the assignment is carried out."""
        if self._tally[UNDER_WAY]:
            self.rhythm.quiet_since = math.inf
        self._set_alarm(again_at)

    def _set_alarm(self, time: float) -> None:
        """Have a tick at this time, unless another comes first."""
        if time != self.rhythm.alarm and time < self._state.horizon:
            self._clock.at(time, PLUG).callbacks.append(self._sound_alarm)
        self.rhythm.alarm = time

    def _sound_alarm(self, _: simpy.Event) -> None:
        if self._clock.now == self.rhythm.alarm and self.has_work():
            self._tally[WANTS_TICK] = 1
            self.ring_if_wanted()

    def has_work(self) -> bool:
        """Whether there may yet be a tick with something to decide."""
        if self._state.horizon < math.inf or self._more_to_come():
            self.rhythm.quiet_since = math.inf
            return True
        if self.ticks:
            return self._asleep is None
        return bool(self._tally[WAITING_COUNT]) and not self._stalled(float(self._clock.now))

    def _sleep(self) -> simpy.Event:
        self._asleep = self._clock.event()
        return self._asleep

    def _more_to_come(self) -> bool:
        tally = self._tally
        if tally[UNDER_WAY] or tally[SCHEDULED] < len(self._created):
            return True
        if tally[WAITING_COUNT] and tally[STARTED] < self._state.cast.shifts:
            return True
        return self._state.journal is not None and self._clock.awaited() is not None

    def _hope(self, now: float) -> bool:
        """Whether a waiting claim may yet be assigned, going by the reasons of the last tick."""
        if not self._tally[WAITING_COUNT]:
            return False
        first_look, world = self.rhythm.quiet_since == math.inf, self._state.world
        listed = world.waiting[: self._tally[LISTED]]
        waiting = listed[world.fates["status"][listed] == WAITING]
        obstacles, claims = world.fates["obstacle"][waiting], world.plan.claims[waiting]
        # A route may fit once a break is over, or a window is nearer.
        too_soon = (now < claims["deliver_after"]) | self._state.day.has_breaks
        too_soon &= (obstacles == INFEASIBLE) & (
            now < np.fmin(claims["pickup_by"], claims["deliver_by"])
        )
        could_be_served = too_soon | np.isin(obstacles, (LEFT_WAITING, COURIERS_FULL))
        return not self._stalled(now) and bool(first_look or could_be_served.any())

    def _stalled(self, now: float) -> bool:
        rhythm = self.rhythm
        rhythm.quiet_since = min(rhythm.quiet_since, max(now, self._last_ready))
        return now - rhythm.quiet_since > _STALL
