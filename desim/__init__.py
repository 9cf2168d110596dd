"""A discrete-event simulator for last-mile dispatch."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from .errors import DesimError, DispatcherError, IllegalAssignment, InputError, ProcessError
from .version import VERSION as __version__

if TYPE_CHECKING:
    from .experiments.backtest.run import backtest as backtest
    from .experiments.calibrate.run import calibrate as calibrate
    from .experiments.compare.result import Comparison as Comparison
    from .experiments.compare.result import load_comparison as load_comparison
    from .experiments.compare.run import compare as compare
    from .experiments.fit.run import fit_log as fit_log
    from .experiments.propose.run import propose as propose
    from .experiments.size.run import size as size
    from .experiments.sweep.run import sweep as sweep
    from .experiments.tune.run import tune as tune
    from .gamble import Assignment as Assignment
    from .gamble import Dispatcher as Dispatcher
    from .gamble import Gamble as Gamble
    from .registry import load_dispatcher as load_dispatcher
    from .report import write_report as write_report
    from .results.audit import audit as audit
    from .results.exports import export as export
    from .results.loading import load_run as load_run
    from .results.recording import result_of as result_of
    from .results.result import Result as Result
    from .routing.timing import Costs as Costs
    from .running import simulate as simulate
    from .scenario.loading import load_scenario as load_scenario
    from .scenario.scenario import Scenario as Scenario
    from .simulation import Simulation as Simulation

# Imported on first use, so that `import desim` and `desim --help` stay quick.
_HOMES = {
    "Assignment": "gamble",
    "Comparison": "experiments.compare.result",
    "Costs": "routing.timing",
    "Dispatcher": "gamble",
    "Gamble": "gamble",
    "Result": "results.result",
    "Scenario": "scenario.scenario",
    "Simulation": "simulation",
    "fit_log": "experiments.fit.run",
    "audit": "results.audit",
    "backtest": "experiments.backtest.run",
    "calibrate": "experiments.calibrate.run",
    "export": "results.exports",
    "load_dispatcher": "registry",
    "load_run": "results.loading",
    "compare": "experiments.compare.run",
    "load_comparison": "experiments.compare.result",
    "load_scenario": "scenario.loading",
    "propose": "experiments.propose.run",
    "result_of": "results.recording",
    "simulate": "running",
    "size": "experiments.size.run",
    "sweep": "experiments.sweep.run",
    "tune": "experiments.tune.run",
    "write_report": "report",
}

__all__ = ["DesimError", "DispatcherError", "IllegalAssignment", "InputError", "ProcessError"]
__all__ += ["__version__", *_HOMES]


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module 'desim' has no attribute '{name}'")
    value = globals()[name] = getattr(import_module(f".{_HOMES[name]}", __name__), name)
    return value


def __dir__() -> list[str]:
    return sorted(__all__)
