"""A run that is stepped gamble by gamble, and can be forked."""

import math
from collections.abc import Callable, Iterable
from copy import copy
from pathlib import Path
from typing import Any
from weakref import ref

import numpy as np

from .behaviours import behaviours_of
from .display import Displayed, Sheet
from .engine import world as counts
from .engine.forking import fork
from .engine.run import Run
from .engine.world import World
from .errors import DispatcherError, InputError, ProcessError
from .gamble import Assignment, Gamble
from .registry import load_process
from .scenario.day import Day
from .scenario.loading import load_scenario
from .scenario.scenario import Scenario


class Simulation(Displayed):
    """`gamble` is the tick that awaits an answer, or None once the run is over.

    With `own_charging`, the scenario's charging threshold is left to whoever steps it.
    """

    _supervisor: Any

    def __init__(
        self,
        scenario: Scenario | str | Path,
        seed: int = 0,
        name: str = "stepped",
        own_charging: bool = False,
        *,
        processes: Iterable[Any] = (),
    ) -> None:
        self.scenario, self.name = load_scenario(scenario).with_processes(processes), name
        named = [*behaviours_of(self.scenario), *map(load_process, self.scenario.processes)]
        self.process_names = [name for name, _ in named]
        self._adopt(Run.of(self.scenario.day(seed), name, own_charging, bool(named)))
        if named:
            from .engine.supervising import Supervisor

            self._supervisor = Supervisor(self.run, self.scenario, named)
        self._after(self.run.advance)

    def _adopt(self, run: Run) -> None:
        self.run, self.gamble = run, run.gamble
        self._supervisor = None
        self._answers: list[Assignment] = []
        run.observer.imagine = _Imagination(run, self.scenario)

    def step(self, assignment: Assignment) -> Gamble | None:
        """Carry out the answer to the present gamble, and run on to the next.

        An illegal assignment changes nothing, so the same gamble can be answered again.
        """
        if not self._supervisor:
            gamble = self.gamble = self.run.step(assignment)
            return gamble
        try:
            self._after(lambda: self.run.step(assignment))
        finally:
            self.gamble = self.run.gamble
        self._answers.append(assignment.by_number())
        return self.gamble

    def _after(self, advance: Callable[[], Gamble | None]) -> None:
        self.gamble = advance()
        if self.gamble is None and self._supervisor:
            self._supervisor.wind_up()

    def fork(self) -> "Simulation":
        """An independent copy at this tick, with the same hidden future.

        Users' processes cannot be copied, so with them the day so far is played again.
        """
        if self.gamble is None:
            raise DispatcherError("the run is over: there is no tick to fork at")
        if self._supervisor:
            return self._replayed()
        twin = copy(self)
        twin._adopt(fork(self.run))
        return twin

    def _replayed(self) -> "Simulation":
        run = self.run
        twin = Simulation(self.scenario, run.state.day.seed, self.name, run.own_charging)
        try:
            for answer in self._answers:
                twin.step(answer)
        except DispatcherError:
            twin.gamble = None
        if twin.gamble is None or _story(twin) != _story(self):
            raise ProcessError(
                "this run cannot be forked: its processes did something else when the day was "
                "played again. Keep their state inside them, and draw only from `model.rng`."
            )
        twin.run.tick_log = copy(run.tick_log)
        twin.run.observer.rng.bit_generator.state = run.observer.rng.bit_generator.state
        return twin

    @property
    def world(self) -> World:
        return self.run.world

    @property
    def day(self) -> Day:
        return self.run.state.day

    @property
    def over(self) -> bool:
        """Whether the run has come to its proper end."""
        return self.run.over

    @property
    def progress(self) -> float:
        """The share of the run that is behind it, roughly."""
        state = self.run.state
        if self.gamble is None:
            return 1.0
        if state.horizon < math.inf:
            return self.gamble.now / state.horizon
        created = state.tally[counts.CREATED]
        closed = created - state.tally[counts.WAITING_COUNT] - state.tally[counts.UNDER_WAY]
        return closed / max(1, created, len(self.day.claims["created"]))

    def _sheet(self) -> Sheet:
        title = f"Simulation of {self.scenario.name}, seed {self.day.seed}"
        if self.gamble is None:
            return Sheet(title, notes=["It is over: see `desim.result_of`."])
        at, grids, _ = self.gamble._sheet()
        return Sheet(f"{title}. {at}", grids)


class _Imagination:
    def __init__(self, run: Run, scenario: Scenario) -> None:
        self._run, self._scenario = ref(run), scenario

    def __call__(self, seed: int, ahead: float) -> Simulation:
        from .engine.imagining import imagine

        if not isinstance(seed, int | np.integer) or seed < 0:
            raise InputError(f"seed: {seed!r} is not a whole number from 0.")
        if not 0 <= ahead < math.inf:
            raise InputError(f"ahead: {ahead!r} is not a number of seconds from 0.")
        run = self._run()
        assert run
        simulation = object.__new__(Simulation)
        simulation.scenario, simulation.name = self._scenario.without_future(), run.name
        simulation.process_names = []
        simulation._adopt(imagine(run, self._scenario, int(seed), float(ahead)))
        return simulation


def _story(simulation: Simulation) -> str:
    """All that has happened so far, and when the processes next act."""
    state = simulation.run.state
    assert state.journal
    fates = state.world.fates[: state.tally[counts.CREATED]]
    told = fates[["status", "courier", "ready", "picked_up", "delivered", "cancel_at"]].tolist()
    return repr([state.clock.now, told, state.journal.actions, state.clock.awaited_times()])
