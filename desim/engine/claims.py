"""A claim's life, as a SimPy process."""

import math
from collections.abc import Callable
from functools import partial

import numpy as np

from ..model import CANCELLED, WAITING, WITHDRAWN
from . import lifecycle
from .cast import GrowingCast
from .clock import APPEAR, CANCEL, SETTLED, WITHDRAW, Process, Ticks, in_turn
from .interventions import withdraw_claim
from .state import State
from .timetable import in_time_order, timetable
from .world import SCHEDULED

_ONE = np.zeros(1, np.int64)


class Claims:
    def __init__(
        self, state: State, notify: Callable[[int], None], afterwards: Callable[[], None] | None
    ) -> None:
        """`notify` tells a courier of a change. `afterwards` sees whether a tick is called for."""
        self._state, self._clock = state, state.clock
        self._notify, self._afterwards = notify, afterwards
        self._requests: set[int] = set()
        self._admit = state.bind(lifecycle.admit_claims, 0, 0)
        self._cancel = state.bind(lifecycle.cancel_claims, _ONE, 0, 0)

    def _life(self, claim: int, cancel_at: float, withdraw_at: float) -> Process:
        """From its creation on. Meanwhile the dispatcher and a courier may see to it."""
        ends = (cancel_at, CANCEL, self._lose_patience), (withdraw_at, WITHDRAW, self.withdraw)
        for time, phase, end in sorted(ends):
            if time < math.inf:
                yield self._clock.at(time, in_turn(phase, claim))
                end(claim)

    def _arrivals(self) -> Process:
        state, cast, claims = self._state, self._state.cast, self._state.day.claims
        assert isinstance(cast, GrowingCast)
        times = (claims[name].tolist() for name in ("created", "withdraw_at"))
        for row, (created, withdraw_at) in enumerate(zip(*times, strict=True)):
            yield self._clock.at(created, APPEAR)
            claim = cast.enter_claim(row, state.day.claim_ids[row])
            if claim != row:  # Added claims have come between.
                state.world.plan.claims[claim] = cast.scheduled[0][row]
                state.world.fates[claim] = cast.scheduled[1][row]
            state.tally[SCHEDULED] = row + 1
            self.appear(claim, withdraw_at)

    def appear(self, claim: int, withdraw_at: float) -> None:
        self._admit(claim, claim + 1)
        if (journal := self._state.journal) and journal.watchers["requested"]:
            self._requests.add(claim)
            journal.announce("requested", claim, -1)
            self._clock.at(self._clock.now, SETTLED).callbacks.append(lambda _: self._order(claim))
        else:
            self._announce("created", claim)
        cancel_at = self._state.world.fates["cancel_at"].item(claim)
        if min(cancel_at, withdraw_at) < math.inf:
            self._clock.start(self._life(claim, cancel_at, withdraw_at))
        if self._afterwards:
            self._afterwards()

    def _order(self, claim: int) -> None:
        """A request becomes an order, unless a process has cancelled it at once."""
        self._requests.remove(claim)
        if self._state.world.fates["status"].item(claim) == CANCELLED:
            self._state.cast.unseen.append(claim)
        else:
            self._announce("created", claim)

    def _lose_patience(self, claim: int) -> None:
        if self._state.world.fates["status"].item(claim) == WAITING:
            self._cancel(np.array([claim]), 0, 1)
            self._announce("cancelled", claim)

    def withdraw(self, claim: int, even_in_service: bool = False, reason: int = WITHDRAWN) -> None:
        """The customer calls it off, whether or not it is assigned, unless it is too late."""
        state, status = self._state, self._state.world.fates["status"]
        before = status.item(claim)
        courier = withdraw_claim(
            state.handle, claim, float(self._clock.now), even_in_service, reason
        )
        if courier >= 0:
            self._notify(courier)
        if before != status.item(claim) == CANCELLED:
            self._announce("cancelled", claim)
        if self._afterwards:
            self._afterwards()

    def _announce(self, kind: str, claim: int) -> None:
        if self._state.journal and claim not in self._requests:
            courier = self._state.world.fates["courier"].item(claim)
            self._state.journal.announce(kind, claim, courier)

    def start(self, after: float, ticks: Ticks | None) -> None:
        """What is still to happen to the day's claims, after the tick at that time."""
        if self._state.journal:
            self._clock.start(self._arrivals())
        else:
            self._start_together(after, ticks)

    def _start_together(self, after: float, ticks: Ticks | None) -> None:
        """The same lives where no process watches: each step is taken for many claims at once."""
        clock, claims, tally = self._clock, self._state.day.claims, self._state.tally
        known, horizon = tally[SCHEDULED], self._state.horizon

        def admit(first: int, end: int) -> None:
            self._admit(known + first, known + end)
            tally[SCHEDULED] = known + end

        def to_come(column: str) -> tuple[np.ndarray, np.ndarray]:
            times = np.where(claims[column] >= after, claims[column], np.inf)
            numbers = in_time_order(times, horizon)
            return numbers, times[numbers]

        times = claims["created"][known:]
        batches = ticks.next_index(times) if ticks else times
        clock.start(timetable(clock, APPEAR, times, batches, admit, self._afterwards))
        numbers, times = to_come("cancel_at")
        batches = ticks.last_index(times) if ticks else times
        clock.start(timetable(clock, CANCEL, times, batches, partial(self._cancel, numbers), None))
        clock.start(self._withdrawals(*to_come("withdraw_at")))

    def _withdrawals(self, numbers: np.ndarray, times: np.ndarray) -> Process:
        for claim, time in zip(numbers.tolist(), times.tolist(), strict=True):
            yield self._clock.at(time, WITHDRAW)
            self.withdraw(claim)
