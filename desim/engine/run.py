"""One run: its processes, and the steps from one gamble to the next."""

import math
from array import array
from collections.abc import Callable
from time import perf_counter
from typing import Any

import numpy as np
import simpy

from ..errors import DispatcherError
from ..gamble import Assignment, Gamble
from ..scenario.day import Day
from . import motion
from . import world as counts
from .assigning import Assigner
from .charging import Chargers
from .claims import Claims
from .clock import CLOSE, Process, Ticks
from .couriers import Fleet
from .drafting import Drafter
from .observer import WorldObserver
from .rota import Rota
from .state import State
from .ticking import Rhythm, Ticker
from .world import World, build_world

TICK_COLUMNS = ("time", "waiting", "under_way", "idle", "busy", "assigned", "dispatcher_seconds")
_FEWEST_TICKS_SKIPPED = 6  # Fewer are quicker to take one by one.


class Run:
    """`gamble` is the tick that awaits an answer, or None before the first and after the last."""

    def __init__(
        self, state: State, name: str, own_charging: bool, rhythm: Rhythm | None = None
    ) -> None:
        """With a `rhythm`, the state is that of a tick, and the run goes on from there."""
        self.state, self.name, self.own_charging = state, name, own_charging
        self.gamble: Gamble | None = None
        self.over, self.tick_log, self._handed_over = False, array("d"), 0.0
        self.step_clock: Callable[[], None] = state.clock.step
        self.observer = WorldObserver(state)

        self.ticker = Ticker(state, rhythm or Rhythm(), self._hand_over, self._pass_over)
        ticks, after = self.ticker.ticks, state.clock.now if rhythm else -math.inf
        self._afterwards = afterwards = None if ticks else self.ticker.ring_if_wanted
        self.fleet = Fleet(state, afterwards)
        self.claims = Claims(state, self.fleet.notify, afterwards)
        self.chargers = (
            Chargers(state, self.fleet.notify, afterwards) if state.day.charging else None
        )
        self._assigner = Assigner(state, name, self.fleet.notify, self.chargers)
        self.claims.start(after, ticks)
        self.rota = Rota(state, self.fleet.notify, self.ticker, self.chargers)
        self.rota.start(after)
        for courier in np.flatnonzero(state.world.due < math.inf).tolist():
            self.fleet.notify(courier)
        state.clock.start(self._closing())

    @classmethod
    def of(cls, day: Day, name: str, own_charging: bool, is_open: bool) -> "Run":
        world = build_world(day)
        return cls(State(day, world, Drafter(day, world), is_open), name, own_charging)

    @property
    def world(self) -> World:
        return self.state.world

    def step(self, assignment: Assignment) -> Gamble | None:
        thought = perf_counter() - self._handed_over
        gamble, tally = self.gamble, self.state.tally
        if gamble is None:
            raise DispatcherError("the run is over: there is no gamble to answer")
        waiting, under_way = tally[counts.WAITING_COUNT], tally[counts.UNDER_WAY]
        self._assigner.carry_out(assignment, gamble.now, self.ticker.rhythm.next_tick)
        self.gamble, self.observer.tick = None, -1
        if self._afterwards:
            self.ticker.note_answer(assignment.again_at)
            self._afterwards()
        idle = tally[counts.IDLE]
        busy, assigned = tally[counts.ACTIVE] - idle, tally[counts.ASSIGNED]
        self.tick_log.fromlist([gamble.now, waiting, under_way, idle, busy, assigned, thought])
        self.state.empty_log_if_full()
        return self.advance()

    def advance(self) -> Gamble | None:
        """Let SimPy run until the dispatcher is wanted, or all is over."""
        step = self.step_clock
        while self.gamble is None:
            if self.over:
                self._wind_up()
                return None
            try:
                step()
            except simpy.core.EmptySchedule:
                self.over = True
        self._handed_over = perf_counter()
        return self.gamble

    def present(self, now: float) -> None:
        """Make the gamble of the tick that the world is at."""
        self.observer.tick = tick = len(self.tick_log) // len(TICK_COLUMNS)
        self.gamble, self._handed_over = Gamble(self.observer, tick, now), perf_counter()

    def _hand_over(self, now: float) -> None:
        self._open_tick(now)
        self.present(now)

    def _open_tick(self, now: float) -> None:
        if self.rota.announces_shifts:
            self.rota.line_up(now)
        if self.chargers:
            self.chargers.before_tick(now, not self.own_charging)
        self.observer.open_tick(now)

    def _pass_over(self, now: float, ticks: Ticks, following: int) -> int:
        """Until something happens, each tick would see the same, and have nothing to decide."""
        self._open_tick(now)
        tally, end = self.state.tally, following
        row = [now, 0, tally[counts.UNDER_WAY], tally[counts.IDLE], 0, 0, 0]
        row[TICK_COLUMNS.index("busy")] = tally[counts.ACTIVE] - tally[counts.IDLE]
        self.tick_log.fromlist(row)
        until = min(self.state.clock.peek(), self.ticker.rests_until)
        if ticks.time(following + _FEWEST_TICKS_SKIPPED) < until < math.inf:
            end = max(end, int(ticks.next_index(np.array(min(until, self._next_change(now))))))
            rows = np.tile(np.array(row), (end - following, 1))
            rows[:, 0] = ticks.time(np.arange(following, end))
            self.tick_log.frombytes(rows.reshape(-1).view(np.uint8).data)
        self.state.empty_log_if_full()
        return end

    def _next_change(self, now: float) -> float:
        """Of those that are no events: shifts end, slowdowns begin, and batteries run down."""
        world = self.world
        active = world.active[: self.state.tally[counts.ACTIVE]]
        if self.chargers and (world.due[active] < math.inf).any():
            return now
        times = np.append(world.plan.couriers["end"][active], world.traffic.slowdowns["start"])
        return float(times[times > now].min(initial=math.inf))

    def _closing(self) -> Process:
        if self.state.horizon < math.inf:
            yield self.state.clock.at(self.state.horizon, CLOSE)
            self.over = True

    def _wind_up(self) -> None:
        state = self.state
        if state.horizon < math.inf or (state.world.due < math.inf).any():
            motion.halt(state.handle, state.horizon)
        if self.chargers:
            self.chargers.wind_up(state.horizon)
        state.leg_log.append(state.world.log[: state.tally[counts.LOGGED]])
        # Processes refer to the run, and would keep its arrays until a garbage collection.
        state.clock.stop()
        parts: Any = vars(self)
        for name in ("ticker", "fleet", "rota", "claims", "chargers", "_assigner", "_afterwards"):
            parts[name] = None
