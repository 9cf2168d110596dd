"""The engine's side of a gamble."""

from functools import cached_property
from typing import Any

import numpy as np

from ..errors import DispatcherError
from ..gamble.observer import CHARGER_VIEW, SIGHTING, Group
from ..model import NO_CHARGER
from ..routing.plan import Plan
from ..scenario.draws import stream
from .crowding import held_up_share
from .lifecycle import open_tick
from .observing import refresh, sight
from .sketching import blank_sketches, find_contenders
from .state import State
from .world import ACTIVE, CREATED, IDLE, LISTED, PREORDERS

_NUMBERS = np.empty(0, np.int64)


class WorldObserver:
    def __init__(self, state: State) -> None:
        day = self._day = state.day
        self.interval, self.horizon, self.clock = day.interval, day.horizon, day.clock
        self.rules, self.type_names = day.rules, day.type_names
        self.scenario_name, self.spreads = day.scenario_name, day.spreads
        self.prices, self.origin = day.prices, day.origin
        self.tick = -1  # the one that may be observed now
        self.imagine: Any = None
        self._state, self._tally, self._drafter = state, state.tally, state.drafter
        self._refresh = state.bind(refresh, _NUMBERS, True)
        self._open_tick = state.bind(open_tick, 0.0)
        self._claim_numbers, self._left_out = _NUMBERS, 0
        self._sketches = np.empty((0, 0), np.float32)

    def open_tick(self, now: float) -> None:
        if self._drafter.keep_up(self._tally, now):
            self._state.hold()
        self._open_tick(now)

    @property
    def claims(self) -> np.ndarray:
        return self._state.world.plan.claims

    @property
    def impatient(self) -> bool:
        return self._state.cast.impatient

    @property
    def has_preorders(self) -> bool:
        return self._tally[PREORDERS] > 0

    @cached_property
    def rng(self) -> np.random.Generator:
        return stream(self._day.seed, "dispatcher")

    @property
    def claim_ids(self) -> np.ndarray:
        return self._state.cast.claim_ids

    @property
    def courier_ids(self) -> np.ndarray:
        return self._state.cast.courier_ids

    def members(self, tick: int, group: Group) -> np.ndarray:
        if tick != self.tick:
            raise _stale()
        world, tally = self._state.world, self._tally
        if group == "waiting":
            numbers = world.waiting[: tally[LISTED]].copy()
        elif group == "idle":
            numbers = world.idle[: tally[IDLE]].copy()
        elif group == "history":
            numbers = self._history(tally[CREATED])
        elif group == "upcoming":
            numbers = self._upcoming()
        else:
            numbers = world.active[: tally[ACTIVE]].copy()
            if group == "busy":
                numbers = numbers[world.plan.couriers["claims"][numbers] > 0]
            elif self._day.charging or group == "charging":
                visiting = world.plan.couriers["charger"][numbers] != NO_CHARGER
                numbers = numbers[visiting == (group == "charging")]
        return numbers

    def chargers(self, tick: int) -> np.ndarray:
        plan, visitors = self._state.world.plan, self.members(tick, "charging")
        view = np.empty(len(plan.chargers), CHARGER_VIEW)
        for name in ("x", "y", "places"):
            view[name] = plan.chargers[name]
        view["visitors"] = np.bincount(plan.couriers["charger"][visitors], minlength=len(view))
        return view

    def congestion(self, tick: int) -> float:
        if tick != self.tick:
            raise _stale()
        world = self._state.world
        if world.crowd is None:
            return 0.0
        active = world.active[: self._tally[ACTIVE]]
        return held_up_share(world.crowd, active, world.legs, world.tally["now"][0])

    def plan(self, tick: int, couriers: np.ndarray) -> Plan:
        if tick != self.tick:
            raise _stale()
        self._refresh(couriers, False)
        return self._state.world.plan

    def draft(self, tick: int, couriers: np.ndarray) -> Plan:
        if tick != self.tick:
            raise _stale()
        self._refresh(couriers, True)
        return self._drafter.draft

    def contenders(self, tick: int, couriers: np.ndarray, claim: int) -> np.ndarray:
        if tick != self.tick:
            raise _stale()
        if self._sketches.shape[1] <= len(self._state.world.sketched):
            self._sketches = blank_sketches(self._state.world)
            self._contenders = self._state.bind(find_contenders, self._sketches, couriers, 0)
        return self._contenders(self._sketches, couriers, claim)

    def sightings(self, tick: int, couriers: np.ndarray) -> np.ndarray:
        if tick != self.tick:
            raise _stale()
        sightings = np.empty(len(couriers), SIGHTING)
        sight(self._state.handle, couriers, sightings)
        return sightings

    def _history(self, created: int) -> np.ndarray:
        """A slice, so that it costs nothing at each tick, of an array that knows no future."""
        unseen = self._state.cast.unseen
        if created > len(self._claim_numbers) + self._left_out or len(unseen) > self._left_out:
            self._claim_numbers = np.delete(np.arange(2 * created), unseen)
            self._claim_numbers.flags.writeable, self._left_out = False, len(unseen)
        return self._claim_numbers[: created - self._left_out]

    def _upcoming(self) -> np.ndarray:
        if not self._day.schedule_revealed:
            return _NUMBERS.copy()
        # Couriers whom a process has added are no part of the schedule.
        world = self._state.world
        couriers, now = world.plan.couriers[: len(self._day.courier_ids)], world.tally["now"][0]
        return np.flatnonzero((couriers["start"] > now) & (couriers["end"] > couriers["start"]))


def _stale() -> DispatcherError:
    return DispatcherError(
        "this gamble's tick is over. Read the columns you need during the tick; those stay valid"
    )
