"""Running a scenario with a dispatcher, from start to end."""

import gc
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from .errors import DispatcherError, describe_crash
from .gamble import Assignment, Dispatcher, Gamble
from .registry import dispatcher_of, load_dispatcher, name_of
from .results.recording import result_of
from .results.result import Result
from .scenario.loading import load_scenario
from .scenario.scenario import Scenario
from .simulation import Simulation

_TICKS_PER_REPORT = 16
_OBJECTS_PER_COLLECTION = 100_000


@contextmanager
def _collecting_rarely() -> Iterator[None]:
    """A large fleet's processes live all day, and looking them over took a sixth of the time."""
    usual = gc.get_threshold()
    gc.set_threshold(usual[0] and max(usual[0], _OBJECTS_PER_COLLECTION), *usual[1:])
    try:
        yield
    finally:
        gc.set_threshold(*usual)


@_collecting_rarely()
def simulate(
    scenario: Scenario | str | Path,
    dispatcher: Any = None,
    seed: int = 0,
    *,
    processes: Iterable[Any] = (),
    progress: Callable[[float], None] | None = None,
    name: str | None = None,
) -> Result:
    """`dispatcher` is a name, "name:key=value,…", "file.py:Class", a class or a callable.
    Default: the scenario's own, or else "lookahead".

    `processes` are generator functions of the running model, or "file.py:function".
    `progress` is called now and then with the share of the run that is done. `name` is what
    the result and errors call the dispatcher.
    """
    scenario = load_scenario(scenario)
    dispatcher = dispatcher_of(scenario) if dispatcher is None else dispatcher
    dispatch, name = load_dispatcher(dispatcher), name or name_of(dispatcher)
    own_charging = bool(getattr(dispatch, "own_charging", False))
    simulation = Simulation(scenario, seed, name, own_charging, processes=processes)
    gamble, ticker, asked = simulation.gamble, simulation.run.ticker, 0
    rests = _may_rest(dispatch) and ticker and ticker.ticks
    while gamble is not None:
        assignment = ask(dispatch, name, gamble)
        if rests:
            ticker.rests_until = dispatch.rests_until  # type: ignore[attr-defined]
        if progress and asked % _TICKS_PER_REPORT == 0:
            progress(simulation.progress)
        asked += 1
        gamble = simulation.step(assignment)
    return result_of(simulation)


def _may_rest(dispatch: Dispatcher) -> bool:
    """A subclass with a `__call__` of its own may want every tick, whatever its parent does."""
    for kind in type(dispatch).__mro__:
        if "rests_until" in vars(kind):
            return True
        if "__call__" in vars(kind):
            break
    return False


def ask(dispatch: Dispatcher, name: str, gamble: Gamble) -> Assignment:
    try:
        return dispatch(gamble)
    except (Exception, SystemExit) as error:
        crash = f"dispatcher '{name}' failed at {gamble.now:g} s: {describe_crash(error)}"
        raise DispatcherError(crash) from error
