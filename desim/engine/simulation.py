"""A run that is stepped gamble by gamble."""

import math
from array import array
from functools import partial
from pathlib import Path
from time import perf_counter
from typing import Any

import numpy as np
import simpy

from ..errors import DispatcherError, IllegalAssignment
from ..gamble import Assignment, Gamble
from ..gamble.assignment import Edit
from ..scenario.loading import load_scenario
from ..scenario.scenario import Scenario
from . import faults, lifecycle, motion
from . import world as counts
from .applying import apply_edits
from .charging import Chargers
from .clock import APPEAR, CANCEL, Clock, Ticks
from .drafting import Drafter
from .encoding import NO_EDITS, NO_PLACES, Encoder, Unreadable
from .observer import WorldObserver
from .processes import Fleet, Process, timetable
from .ticking import Ticker
from .world import bind, build_world, make_handle, most_legs_between_ticks, tally_of

TICK_COLUMNS = ("time", "waiting", "under_way", "idle", "busy", "assigned", "dispatcher_seconds")


class Simulation:
    """`gamble` is the tick that awaits an answer, or None once the run is over.

    With `own_charging`, the scenario's charging threshold is left to whoever steps it.
    """

    def __init__(
        self,
        scenario: Scenario | str | Path,
        seed: int = 0,
        name: str = "stepped",
        own_charging: bool = False,
    ) -> None:
        self.scenario, self.name = load_scenario(scenario), name
        self.day = day = self.scenario.day(seed)
        self.world = world = build_world(day)
        self.gamble: Gamble | None = None
        self.tick_log = array("d")
        self.leg_log: list[np.ndarray] = []

        self._horizon = math.inf if day.horizon is None else day.horizon
        self._starts = np.where(day.working, day.couriers["start"], np.inf)
        drafter = Drafter(day, world.plan, _in_time_order(self._starts, self._horizon))
        self._handle = handle = make_handle(world, drafter.draft)
        self._tally = tally_of(world)
        self._observer = WorldObserver(day, world, drafter, handle)
        self._encoder = Encoder(day)
        self._changed = np.empty(len(world.due) + 1, np.int64)
        self._apply = bind(apply_edits, handle, NO_EDITS, NO_PLACES, 0.0, self._changed)
        self._log_limit = most_legs_between_ticks(world.plan)
        self._next_tick = self._handed_over = 0.0
        self._over = False

        self._clock = Clock()
        self._ticks = None if day.interval is None else Ticks(day.interval)
        self._ticker = Ticker(self._clock, day, world, self._hand_over)
        self._ring_if_wanted = None if self._ticks else self._ticker.ring_if_wanted
        finish_stop = bind(motion.finish_stop, handle, 0)
        self._fleet = Fleet(self._clock, world.due, finish_stop, self._ring_if_wanted)
        self._chargers, self._by_threshold = None, not own_charging
        if day.charging:
            self._chargers = Chargers(
                day.charging, self._clock, handle, world, self._fleet.notify, self._ring_if_wanted
            )
        self._start_processes()
        self._advance()

    def step(self, assignment: Assignment) -> Gamble | None:
        """Carry out the answer to the present gamble, and run on to the next."""
        thought = perf_counter() - self._handed_over
        gamble, tally = self.gamble, self._tally
        if gamble is None:
            raise DispatcherError("the run is over: there is no gamble to answer")
        waiting, under_way = tally[counts.WAITING_COUNT], tally[counts.UNDER_WAY]
        self.gamble, self._observer.tick = None, -1
        self._carry_out(assignment, gamble.now)
        if self._ring_if_wanted:
            self._ticker.set_alarm(assignment.again_at)
            self._ring_if_wanted()
        idle = tally[counts.IDLE]
        busy, assigned = tally[counts.ACTIVE] - idle, tally[counts.ASSIGNED]
        self.tick_log.fromlist([gamble.now, waiting, under_way, idle, busy, assigned, thought])
        if tally[counts.LOGGED] > self._log_limit:
            self.leg_log.append(self.world.log[: tally[counts.LOGGED]].copy())
            tally[counts.LOGGED] = 0
        return self._advance()

    @property
    def over(self) -> bool:
        """Whether the run has come to its proper end."""
        return self._over

    @property
    def progress(self) -> float:
        """The share of the run that is behind it, roughly."""
        if self.gamble is None:
            return 1.0
        if self._horizon < math.inf:
            return self.gamble.now / self._horizon
        tally = self._tally
        closed = tally[counts.CREATED] - tally[counts.WAITING_COUNT] - tally[counts.UNDER_WAY]
        return closed / max(1, len(self.world.fates))

    def _carry_out(self, assignment: Assignment, now: float) -> None:
        if not isinstance(assignment, Assignment):
            raise DispatcherError(
                f"dispatcher '{self.name}' at {now:g} s returned {type(assignment).__name__}, not "
                "an Assignment. Return desim.Assignment(pairs) for pairs of a claim and a courier, "
                "or desim.Assignment() to assign nothing."
            )
        if not assignment.again_at > now:
            raise self._illegal(now, "`ask_again` needs a time after the present one", None, None)
        try:
            edits, places = self._encoder.encode(assignment)
        except Unreadable as unreadable:
            raise self._illegal(now, *unreadable.args) from None
        changed, rule, claim, courier = self._apply(edits, places, self._next_tick, self._changed)
        if rule:
            claim = _named(self.day.claim_ids, claim)
            courier = _named(self.day.courier_ids, courier)
            raise self._illegal(now, faults.EXPLANATIONS[rule], claim, courier)
        if changed:
            for number in self._changed[:changed].tolist():
                self._fleet.notify(number)
                if self._chargers:
                    self._chargers.end_visit(number, now)
        for edit in assignment.charges:
            self._send_to_charge(edit, now)

    def _send_to_charge(self, edit: Edit, now: float) -> None:
        try:
            order = self._encoder.charging_order(edit)
        except Unreadable as unreadable:
            raise self._illegal(now, *unreadable.args) from None
        assert self._chargers
        if rule := self._chargers.send(*order, now):
            courier = _named(self.day.courier_ids, order[0])
            raise self._illegal(now, faults.EXPLANATIONS[rule], None, courier)

    def _illegal(self, now: float, rule: str, claim: Any, courier: Any) -> IllegalAssignment:
        named = {"claim": claim, "courier": courier}
        parties = ", ".join(
            f"{role} {getattr(who, 'id', who)!r}" for role, who in named.items() if who is not None
        )
        return IllegalAssignment(
            f"dispatcher '{self.name}' made an illegal assignment at {now:g} s"
            + (f" ({parties})" if parties else "")
            + f": {rule}."
        )

    def _advance(self) -> Gamble | None:
        step = self._clock.step
        while self.gamble is None:
            if self._over:
                self._wind_up()
                return None
            try:
                step()
            except simpy.core.EmptySchedule:
                self._over = True
        self._handed_over = perf_counter()
        return self.gamble

    def _wind_up(self) -> None:
        motion.halt(self._handle, self._horizon)
        if self._chargers:
            self._chargers.wind_up(self._horizon)
        self.leg_log.append(self.world.log[: self._tally[counts.LOGGED]])
        self._fleet.dismiss()
        for process in self._processes:
            process.close()
        self._ring_if_wanted = self._chargers = None
        del self._ticker, self._fleet, self._processes, self._clock

    def _start_processes(self) -> None:
        claims = self.day.claims
        self._processes = [
            self._timetable(APPEAR, claims["created"], lifecycle.admit_claims),
            self._timetable(APPEAR, self._starts, lifecycle.start_shifts),
            self._timetable(CANCEL, claims["cancel_at"], lifecycle.cancel_claims),
            self._withdrawals(claims["withdraw_at"]),
            self._ticker.periodic(self._ticks) if self._ticks else self._ticker.on_arrival(),
            self._closing(),
        ]
        for process in self._processes:
            self._clock.process(process)

    def _timetable(self, phase: int, times: np.ndarray, action: Any) -> Process:
        numbers = _in_time_order(times, self._horizon)
        batches = times = times[numbers]
        if self._ticks:
            batches = (self._ticks.last_index if phase == CANCEL else self._ticks.next_index)(times)
        happen = partial(bind(action, self._handle, numbers, 0, 0), numbers)
        afterwards = None if phase == CANCEL else self._ring_if_wanted
        return timetable(self._clock, phase, times, batches, happen, afterwards)

    def _withdrawals(self, times: np.ndarray) -> Process:
        for claim in _in_time_order(times, self._horizon).tolist():
            yield self._clock.at(float(times[claim]), CANCEL)
            courier = lifecycle.withdraw_claim(self._handle, claim, self._clock.now)
            if courier >= 0:
                self._fleet.notify(courier)
            if self._ring_if_wanted:
                self._ring_if_wanted()

    def _hand_over(self, now: float, next_tick: float) -> None:
        self._next_tick = next_tick
        if self._chargers:
            self._chargers.before_tick(now, self._by_threshold)
        tick = len(self.tick_log) // len(TICK_COLUMNS)
        self._observer.open_tick(tick, now)
        self.gamble = Gamble(self._observer, tick, now)

    def _closing(self) -> Process:
        if self._horizon < math.inf:
            yield self._clock.at(self._horizon, CANCEL + 1)
            self._over = True


def _in_time_order(times: np.ndarray, horizon: float) -> np.ndarray:
    numbers = np.flatnonzero((times <= horizon) & (times < np.inf))
    return numbers[np.argsort(times[numbers], kind="stable")]


def _named(ids: np.ndarray, number: int) -> str | int | None:
    return str(ids[number]) if 0 <= number < len(ids) else None if number == -1 else number
