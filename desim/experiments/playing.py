"""Playing a day whose processes may be packed, to see what they bring to it."""

from collections.abc import Iterator
from contextlib import ExitStack, contextmanager

from ..engine.state import State
from ..gamble import Dispatcher
from ..scenario.scenario import Scenario
from ..simulation import Simulation


@contextmanager
def unpacked(scenario: Scenario) -> Iterator[Scenario]:
    """For one run. Meanwhile its packed processes find their own modules and files."""
    with ExitStack() as stack:
        yield scenario.with_each_process(
            lambda each: stack.enter_context(each.unpack()) if hasattr(each, "unpack") else each
        )


def played(scenario: Scenario, seed: int, dispatch: Dispatcher) -> State:
    with unpacked(scenario) as live:
        simulation = Simulation(live, seed)
        while simulation.gamble is not None:
            simulation.step(dispatch(simulation.gamble))
    return simulation.run.state
