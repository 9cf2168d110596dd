"""A courier's shifts and breaks, as a SimPy process."""

import math
from collections.abc import Callable
from itertools import chain, pairwise

import numpy as np

from ..model import NO_CHARGER, NO_STOP, Columns, Record
from ..scenario.shifts import breaks_in, first_shifts
from . import lifecycle, shifts
from .charging import Chargers
from .clock import SHIFT, Process, in_turn
from .state import State
from .ticking import Ticker
from .timetable import in_time_order, timetable

_ONE = np.zeros(1, np.int64)


class Rota:
    def __init__(
        self, state: State, notify: Callable[[int], None], ticker: Ticker, chargers: Chargers | None
    ) -> None:
        """`notify` tells a courier of a change."""
        self._state, self._clock, self._notify = state, state.clock, notify
        self._ticker, self._chargers = ticker, chargers
        self._start_shifts = state.bind(lifecycle.start_shifts, _ONE, 0, 0)
        self._on_duty: dict[int, bool] = {}  # of those who have begun a shift
        self.announces_shifts = state.day.schedule_revealed and len(state.day.later_shifts) > 0

    def _working_life(self, courier: int, rota: list[Record], after: float) -> Process:
        """What is still to come after that time."""
        at, turn = self._clock.at, in_turn(SHIFT, courier)
        for shift in rota:
            start, end = float(shift["start"]), float(shift["end"])
            if shift["no_show"] or end <= max(start, after):
                continue
            kind = self._state.world.plan.couriers["type"].item(courier)
            breaks = chain(breaks_in(shift, self._state.day.breaks[kind]), [(math.inf, 0.0)])
            first_break = next(breaks)
            if start > after:
                if start > self._clock.now:
                    yield at(start, turn)
                self._begin_shift(courier, shift, first_break[0])
                if start == 0:  # Processes find these couriers on shift, and may begin to watch.
                    yield at(start, turn)
                self._announce("shift_started", courier)
            self._on_duty.setdefault(courier, True)
            for (due, seconds), (following, _) in pairwise(chain([first_break], breaks)):
                if after < due < end:
                    yield at(due, turn)
                    if not self._on_duty[courier] or not (
                        end < math.inf or self._ticker.has_work()
                    ):
                        self._state.world.plan.couriers["break_at"][courier] = math.inf
                        break
                    self._take_break(courier, seconds, following)
            if end < math.inf:
                yield at(end, turn)
                self.end_shift(courier)

    def _begin_shift(self, courier: int, shift: Record, first_break: float) -> None:
        state, now = self._state, float(self._clock.now)
        if shift["previous"] > -math.inf:
            shifts.take_up_shift(state.handle, courier, shift)
        self._on_duty[courier] = True
        self._start_shifts(np.array([courier]), 0, 1)
        if first_break < math.inf:
            shifts.expect_break(state.handle, courier, first_break, now)
        self._head_back(courier)

    def _take_break(self, courier: int, seconds: float, following: float) -> None:
        state, now = self._state, float(self._clock.now)
        if self._chargers:
            self._chargers.end_visit(courier, now)
        if shifts.call_break(state.handle, courier, seconds, now):
            self._notify(courier)
        shifts.expect_break(state.handle, courier, following, now)
        state.empty_log_if_full()

    def end_shift(self, courier: int) -> None:
        if self._on_duty[courier]:
            self._on_duty[courier] = False
            self._head_back(courier)
            self._announce("shift_ended", courier)

    def has_begun(self, courier: int) -> bool:
        return courier in self._on_duty

    def _head_back(self, courier: int) -> None:
        state = self._state
        if state.world.plan.couriers["returns"].item(courier):
            if shifts.head_back(state.handle, courier, float(self._clock.now)):
                self._notify(courier)
            state.empty_log_if_full()

    def _announce(self, kind: str, courier: int) -> None:
        if self._state.journal:
            self._state.journal.announce(kind, -1, courier)
        if self._ticker.ticks is None:
            self._ticker.ring_if_wanted()

    def add(self, number: int, courier: Columns) -> None:
        """A courier whom a process brings."""
        shift = first_shifts(courier, number)[0]
        self._clock.start(self._working_life(number, [shift], -math.inf))

    def start(self, after: float) -> None:
        """The day's couriers, from the tick at that time on."""
        day = self._state.day
        if not (self._state.journal or day.has_duties):
            self._start_together(after)
            return
        rotas = [[shift] for shift in first_shifts(day.couriers)]
        for shift in day.later_shifts:
            rotas[shift["courier"]].append(shift)
        for courier in in_time_order(day.couriers["start"], self._state.horizon).tolist():
            self._clock.start(self._working_life(courier, rotas[courier], after))

    def _start_together(self, after: float) -> None:
        """The same lives where each is one plain shift, and no process watches."""
        day, ticks = self._state.day, self._ticker.ticks
        starts = day.couriers["start"]
        numbers = in_time_order(
            np.where(day.working & (starts > after), starts, np.inf), self._state.horizon
        )

        def begin(first: int, end: int) -> None:
            self._start_shifts(numbers, first, end)

        times, ring = starts[numbers], None if ticks else self._ticker.ring_if_wanted
        batches = ticks.next_index(times) if ticks else times
        self._clock.start(timetable(self._clock, SHIFT, times, batches, begin, ring))

    def line_up(self, now: float) -> None:
        """Give couriers who are between shifts their next, so that they show as upcoming."""
        world, later = self._state.world, self._state.day.later_shifts
        later = later[(later["previous"] <= now) & (now < later["start"])]
        couriers, legs = world.plan.couriers[later["courier"]], world.legs[later["courier"]]
        at_rest = (legs["kind"] == NO_STOP) & (couriers["charger"] == NO_CHARGER)
        for shift in later[at_rest & (couriers["end"] <= now)]:
            shifts.take_up_shift(self._state.handle, int(shift["courier"]), shift)
