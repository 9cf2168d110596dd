"""Finding a dispatcher or a process by name, module, file or entry point."""

import hashlib
import importlib
import importlib.util
import inspect
import sys
from collections.abc import Callable
from functools import partial
from importlib.metadata import entry_points
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple

from .errors import (
    DesimError,
    DispatcherError,
    InputError,
    ProcessError,
    describe_crash,
    suggestion,
)
from .scenario.specs import Spec, parse_spec, with_full_paths

if TYPE_CHECKING:
    from .scenario.scenario import Scenario

USUAL_DISPATCHER = "lookahead"
ENTRY_POINT_GROUP = "desim.dispatchers"


class BuiltIn(NamedTuple):
    target: str
    summary: str


BUILT_IN = {
    "random": BuiltIn("random_choice:Random", "Each claim takes a random idle courier."),
    "greedy": BuiltIn("greedy:Greedy", "Each claim takes the nearest idle courier."),
    "hungarian": BuiltIn("hungarian:Hungarian", "The best matching of claims and idle couriers."),
    "insertion": BuiltIn("insertion:Insertion", "Each claim goes where it adds least travel time."),
    "lookahead": BuiltIn("lookahead:Lookahead", "Recommended: batches, waits and repositions."),
    "transformer": BuiltIn("neural.transformer:Transformer", "A network chooses for each claim."),
    "learned": BuiltIn("neural.learned:Learned", "Look-ahead with learned values of the future."),
    "zone-value": BuiltIn(
        "tabular.zone_value:ZoneValue", "A matching with a table of value by zone and time."
    ),
    "warehouse-policy": BuiltIn(
        "tabular.warehouse_policy:WarehousePolicy", "Robots carry, charge, wait or move by a table."
    ),
}


def dispatcher_of(scenario: "Scenario") -> str:
    """The one that runs unless another is named."""
    text = scenario.settings.dispatcher or USUAL_DISPATCHER
    if (name := parse_spec(text).target) not in BUILT_IN:
        raise InputError(
            f"{scenario.name}: dispatcher: '{name}' is not built in. {suggestion(name, BUILT_IN)}"
        )
    return with_full_paths(text, scenario.folder)


def plugin_names() -> list[str]:
    return sorted(entry_points(group=ENTRY_POINT_GROUP).names - BUILT_IN.keys())


def name_of(dispatcher: Any) -> str:
    if isinstance(dispatcher, str):
        return dispatcher
    return getattr(dispatcher, "__name__", type(dispatcher).__name__)


def load_dispatcher(dispatcher: Any, spec: Spec | None = None) -> Callable[..., Any]:
    """A dispatcher ready for one run. A class is instantiated; an object is used as it is.

    `spec` stands in for what a text would be parsed into.
    """
    name = name_of(dispatcher)
    spec = spec or (parse_spec(dispatcher) if isinstance(dispatcher, str) else Spec(name, {}))
    try:
        found = find_code(spec) if isinstance(dispatcher, str) else dispatcher
        if not callable(found):
            raise DispatcherError("it is not callable. A dispatcher is called with a gamble.")
        return _configure(found, spec.options)
    except DesimError as error:
        raise DispatcherError(f"dispatcher '{name}': {error}") from error.__cause__
    except (Exception, SystemExit) as error:
        raise DispatcherError(
            f"dispatcher '{name}' failed to load: {describe_crash(error)}"
        ) from error


class NamedProcess(NamedTuple):
    name: str  # It seeds the process's random numbers.
    start: Callable[..., Any]  # a function of the model


def short_name(code: Any) -> str:
    """The name of a process or metric, without its file and options."""
    if isinstance(code, str):
        return parse_spec(code).target.rpartition(":")[2]
    return name_of(code.func if isinstance(code, partial) else code)


def load_process(process: Any, spec: Spec | None = None) -> NamedProcess:
    """A text is read as for a user's dispatcher, and `spec` stands in for it likewise."""
    if isinstance(process, NamedProcess):
        return process
    name = name_of(process)
    try:
        name = short_name(process)
        if isinstance(process, str):
            spec = spec or parse_spec(process)
            if ":" not in spec.target and spec.file is None:
                raise DispatcherError("write it as FILE.py:NAME, or MODULE:NAME.")
            process = find_code(spec)
            process = _configure(process, spec.options) if callable(process) else process
        if not callable(process):
            raise DispatcherError(
                "it is no function. Give the function itself, without calling it."
            )
    except (Exception, SystemExit) as error:
        raise ProcessError(f"process '{name}': {describe_crash(error)}") from error
    return NamedProcess(name, process)


def find_code(spec: Spec) -> Any:
    """The dispatcher, process or metric that the spec names, before it is given its options."""
    target = spec.target
    if target in BUILT_IN:
        target = f"desim.dispatchers.{BUILT_IN[target].target}"
    elif spec.file is None and ":" not in target:
        if target not in plugin_names():
            advice = suggestion(target, [*BUILT_IN, *plugin_names()])
            raise DispatcherError(f"no such dispatcher. {advice} Your own is FILE.py:NAME.")
        return entry_points(group=ENTRY_POINT_GROUP)[target].load()
    elif target.partition(":")[0] in BUILT_IN:
        raise DispatcherError("options are written as NAME:KEY=VALUE,KEY=VALUE.")
    elif target.endswith(".py"):
        raise DispatcherError(f"name the class or function too, as in {target}:NAME.")
    location, _, attribute = target.rpartition(":")
    module = _import_file(spec.file) if spec.file else _import_module(location, attribute)
    if not hasattr(module, attribute):
        own = [
            k for k, v in vars(module).items() if getattr(v, "__module__", "") == module.__name__
        ]
        raise DispatcherError(f"{location} has no '{attribute}'. {suggestion(attribute, own)}")
    return getattr(module, attribute)


def _import_module(name: str, attribute: str) -> Any:
    try:
        return importlib.import_module(name)
    except ModuleNotFoundError as error:
        if not f"{name}.".startswith(f"{error.name}."):
            raise
        file = name.replace(".", "/") + ".py"
        raise DispatcherError(
            f"no module '{name}' is installed. For a file, write {file}:{attribute}."
        ) from None


def _import_file(path: Path) -> Any:
    """Run the file afresh, under a name of its own, so that no state carries over between runs."""
    if not path.is_file():
        raise DispatcherError(f"there is no file {path}.")
    path = path.resolve()
    name = f"desim_user_{hashlib.sha256(bytes(path)).hexdigest()[:12]}"
    found = importlib.util.spec_from_file_location(name, path)
    assert found
    module = sys.modules[name] = importlib.util.module_from_spec(found)
    if str(path.parent) not in sys.path:
        sys.path.append(str(path.parent))  # It may import its neighbours.
    # Not through the loader, whose bytecode cache misses an edit made within the same second.
    exec(compile(path.read_bytes(), path, "exec"), vars(module))
    return module


def _parameters(found: Any) -> list[inspect.Parameter]:
    """A built-in class that takes any keywords passes them on to its parent."""
    parameters = list(inspect.signature(found).parameters.values())
    is_ours = inspect.isclass(found) and found.__module__.startswith("desim.")
    if is_ours and parameters and parameters[-1].kind is inspect.Parameter.VAR_KEYWORD:
        return parameters[:-1] + _parameters(found.__mro__[1])
    return parameters


def _configure(found: Any, options: dict[str, Any]) -> Callable[..., Any]:
    is_class = inspect.isclass(found)
    if options:
        parameters = _parameters(found) if is_class else _parameters(found)[1:]
        names = [parameter.name for parameter in parameters]
        if not any(parameter.kind is parameter.VAR_KEYWORD for parameter in parameters):
            for key in options.keys() - names:
                advice = suggestion(key, names) if names else "It takes none."
                raise DispatcherError(f"unknown option '{key}'. {advice}")
    if is_class:
        return _configure(found(**options), {})
    if not callable(found):
        raise DispatcherError(
            "its class needs a method __call__(self, gamble), "
            "or __call__(self, model) for a process."
        )
    return partial(found, **options) if options else found
