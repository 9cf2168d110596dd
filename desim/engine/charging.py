"""Visits to chargers, and the rule that sends couriers there."""

import math
from collections.abc import Callable
from dataclasses import dataclass, replace

import numpy as np
import simpy

from ..compiled import borrowing, inline
from ..model import CHARGE, NO_CHARGER, TOLERANCE, WAITING, Record
from ..routing.battery import battery_lasts
from ..routing.insertion import fits
from ..routing.plan import Plan, may_take, place_of, take_in_hand
from ..travel.ground import free_leg
from . import faults
from .clock import PLUG, Process, in_turn
from .motion import redirect
from .observing import is_on_shift, observe_now
from .shifts import head_back
from .state import State
from .world import LOGGED, WAITING_COUNT, WANTS_TICK, Handle, World


@dataclass
class _Visit:
    charger: int
    battery: float  # metres
    target: float  # metres of charge
    arrived: float
    seconds: float  # that it will take, once plugged in
    process: simpy.Process | None = None
    turn: float = math.inf  # in the order of all arrivals, once they have arrived
    plugged: float = math.inf
    charge: float = 0.0  # when plugged in


class Chargers:
    """A process for each visit. Places go to couriers in their order of arrival."""

    def __init__(
        self, state: State, notify: Callable[[int], None], afterwards: Callable[[], None] | None
    ) -> None:
        assert state.day.charging
        self._state, self._charging, self._clock = state, state.day.charging, state.clock
        self._notify, self._afterwards, self._tally = notify, afterwards, state.tally
        counts = self._charging.chargers["places"].tolist()
        self._places = [simpy.Resource(state.clock, count) for count in counts]
        self._visits: dict[int, _Visit] = {}
        self._turns = 0
        self._ways = np.empty((len(self._places), 2))
        self._in_need = state.bind(_find_in_need, 0.0, 0.0)
        self._survey = state.bind(_survey, 0, 0.0, self._ways, False)
        self._set_off = state.bind(_set_off, 0, 0, 0.0)

    @property
    def _couriers(self) -> np.ndarray:
        return self._state.world.plan.couriers

    def take_over(self, other: "Chargers") -> None:
        """Go on with another run's visits, each in its place in the queue."""
        self._turns = other._turns
        self._visits = {number: replace(visit) for number, visit in other._visits.items()}
        for number, visit in sorted(self._visits.items(), key=lambda item: item[1].turn):
            visit.process = self._clock.start(self._visit(number, visit))

    def expect_arrivals(self, now: float) -> None:
        """Those still on their way have been timed anew."""
        for number, visit in self._visits.items():
            if visit.arrived > now:
                visit.arrived = self._state.due[number]

    def before_tick(self, now: float, by_threshold: bool) -> None:
        """Bring batteries up to date, and send off the idle couriers who need charge."""
        for number, visit in self._visits.items():
            if visit.plugged < now:
                self._top_up(number, visit, now)
        rule = self._charging
        count = self._in_need(now, rule.below if by_threshold else 0.0)
        for number in self._state.world.touched[:count].tolist() if count else ():
            share = self._state.charges[number] / self._couriers["battery"][number]
            self.send(number, NO_CHARGER, rule.up_to if share < rule.below else 1.0, now)

    def check(self, number: int, charger: int, now: float) -> int:
        """Any fault in sending the courier there or, without a charger, to some charger."""
        fault = self._survey(number, now, self._ways, True)
        left = self._ways[:, 1].max() if charger == NO_CHARGER else self._ways[charger, 1]
        bound_there = number in self._visits and charger in (
            NO_CHARGER,
            self._visits[number].charger,
        )
        return fault or (faults.CHARGER_TOO_FAR if left < -TOLERANCE and not bound_there else 0)

    def send(self, number: int, charger: int, up_to: float, now: float) -> None:
        """Without a charger, to the one where charging can begin soonest, if they can go."""
        if self._survey(number, now, self._ways, False):
            return
        visit, battery = self._visits.get(number), float(self._couriers["battery"][number])
        if visit and charger in (NO_CHARGER, visit.charger) and visit.target == up_to * battery:
            return
        seconds, left = self._ways.T
        if charger == NO_CHARGER:
            soonest = np.maximum(seconds, self._backlog(number, now)) + seconds * 1e-6
            charger = int(np.where(left < -TOLERANCE, np.inf, soonest).argmin())
        if left[charger] < -TOLERANCE:
            return
        self.end_visit(number, now)
        missing = max(0.0, up_to - left[charger] / battery)
        arrived = self._set_off(number, charger, now)
        visit = _Visit(charger, battery, up_to * battery, arrived, missing * self._charging.full_in)
        visit.process = self._clock.start(self._visit(number, visit))
        self._visits[number] = visit
        self._notify(number)

    def end_visit(self, number: int, now: float) -> None:
        """The courier, if on a visit, has been given something else to do."""
        if number in self._visits:
            visit = self._leave(number, now)
            assert visit.process
            visit.process.interrupt()

    def wind_up(self, horizon: float) -> None:
        for number in list(self._visits):
            self._leave(number, horizon)

    def _visit(self, number: int, visit: _Visit) -> Process:
        clock, turn = self._clock, in_turn(PLUG, number)
        try:
            if visit.turn == math.inf:
                yield clock.at(visit.arrived, turn)
                visit.turn = self._turns = self._turns + 1
            with self._places[visit.charger].request() as place:
                yield place
                if visit.plugged == math.inf:
                    visit.plugged, visit.charge = clock.now, float(self._state.charges[number])
                courier = self._couriers[number]
                missing = max(0.0, visit.target - visit.charge) / courier["battery"]
                done = round(visit.plugged + missing * self._charging.full_in, 9)
                yield clock.at(max(clock.now, float(min(done, courier["end"]))), turn)
        except simpy.Interrupt:
            return
        self._leave(number, clock.now)
        if self._couriers["returns"][number] and head_back(
            self._state.handle, number, float(clock.now)
        ):
            self._notify(number)
        if self._afterwards and self._tally[WAITING_COUNT]:
            self._tally[WANTS_TICK] = 1
            self._afterwards()

    def _backlog(self, asking: int, now: float) -> np.ndarray:
        """For each charger, the seconds until the visits under way leave a place."""
        free_at = [[0.0] * int(places.capacity) for places in self._places]
        for number, visit in sorted(self._visits.items(), key=lambda item: item[1].arrived):
            if number != asking:
                places = free_at[visit.charger]
                first = places.index(min(places))
                begins = min(visit.plugged - now, max(visit.arrived - now, places[first]))
                places[first] = begins + visit.seconds
        return np.array([min(places) for places in free_at])

    def _top_up(self, number: int, visit: _Visit, now: float) -> None:
        gained = (now - visit.plugged) / self._charging.full_in * visit.battery
        reached = visit.charge + gained
        full = reached > visit.target - TOLERANCE
        self._state.charges[number] = max(visit.charge, visit.target) if full else reached

    def _leave(self, number: int, now: float) -> _Visit:
        """Log the stay, as a leg that goes nowhere."""
        visit = self._visits.pop(number)
        self._couriers["charger"][number] = NO_CHARGER
        if visit.plugged < now:
            self._top_up(number, visit, now)
        if visit.arrived < now:
            charger, log = self._charging.chargers[visit.charger], self._state.world.log
            row = self._tally[LOGGED]
            self._tally[LOGGED] += 1
            log[row] = 0
            stay = log[row]
            stay["courier"], stay["claim"], stay["kind"] = number, -1, CHARGE
            for part in ("x", "y", "node"):
                stay[f"from_{part}"] = stay[f"to_{part}"] = charger[part]
            stay["departed"] = stay["arrived"] = stay["entered"] = visit.arrived
            stay["started"], stay["finished"], stay["left"] = min(visit.plugged, now), now, now
            stay["charge"] = self._state.charges[number]
        return visit


@borrowing
def _find_in_need(handle: Handle, now: float, below: float) -> int:
    """List them in `world.touched`, which no assignment is using before a tick."""
    world, count = handle.world, 0
    for slot in range(world.tally[0].active):
        courier = world.plan.couriers[world.active[slot]]
        idle = courier.claims == 0 and now < courier.end and courier.charger == NO_CHARGER
        if idle and courier.battery < math.inf and not courier.paused:
            observe_now(world, courier, now)
            if courier.charge < below * courier.battery - TOLERANCE or _too_flat(world, courier):
                world.touched[count] = courier.number
                count += 1
    return count


@inline
def _too_flat(world: World, courier: Record) -> bool:
    """The battery alone rules out some waiting claim, and the courier can take no other."""
    plan, ruled_out = world.plan, False
    for slot in range(world.tally[0].listed if courier.charge < courier.battery else 0):
        number = world.waiting[slot]
        claim = plan.claims[number]
        if world.fates[number].status == WAITING and may_take(courier, claim):
            take_in_hand(plan, number)
            lasts = battery_lasts(plan, courier, 0, 0)
            matters = lasts or (not ruled_out and claim.trip <= courier.battery)
            if matters and _fits_but_for_charge(plan, courier, number):
                if lasts:
                    return False
                ruled_out = True
    return ruled_out


@inline
def _fits_but_for_charge(plan: Plan, courier: Record, number: int) -> bool:
    charge, courier.charge = courier.charge, math.inf
    fitting = fits(plan, courier, number)
    courier.charge = charge
    return fitting


@borrowing
def _survey(handle: Handle, number: int, now: float, ways: np.ndarray, checking: bool) -> int:
    """Note the seconds to each charger and the charge left there, unless a rule forbids going."""
    world = handle.world
    plan, courier = world.plan, world.plan.couriers[number]
    if not (checking and world.motions[number].touched == world.tally[0].tick):
        observe_now(world, courier, now)
    if courier.battery == math.inf:
        return faults.NO_BATTERY
    if not is_on_shift(world, courier, now):
        return faults.OFF_SHIFT
    if courier.paused:
        return faults.PAUSED
    if courier.claims > 0:
        return faults.NOT_IDLE
    if courier.repositioning and not plan.rules.divert and courier.charger == NO_CHARGER:
        return faults.NO_DIVERTING
    for index in range(len(plan.chargers)):
        charger = place_of(plan.chargers[index])
        seconds, metres = free_leg(plan.ground, courier, place_of(courier), charger)
        ways[index, 0], ways[index, 1] = seconds, courier.charge - metres
    return faults.NONE


@borrowing
def _set_off(handle: Handle, number: int, charger: int, now: float) -> float:
    """Returns the time of arrival."""
    world = handle.world
    courier = world.plan.couriers[number]
    redirect(world, courier, now, True, place_of(world.plan.chargers[charger]))
    courier.charger = charger
    return world.due[number]
