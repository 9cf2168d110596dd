"""A scenario and its dispatcher with some keys changed."""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from functools import cached_property
from typing import Any

from ..errors import DesimError, InputError, suggestion
from ..registry import BUILT_IN, dispatcher_of
from ..scenario.scenario import Scenario
from ..scenario.specs import parse_spec
from ..statistics.measures import names_in
from .days import Days
from .runs.extra_metrics import Measure, OwnMetric
from .runs.jobs import Setup, rehearse
from .runs.packing import Packed, pack

# Values for dotted scenario keys, for "dispatcher.OPTION", and for "dispatcher.NAME.OPTION", which
# only that built-in dispatcher gets.
Point = dict[str, Any]

DISPATCHER = "dispatcher"
_COLUMNS = ("variant", "dispatcher", "seed", "day", "error")  # beside the metrics, in tables
_WHOLE = "The log is run in one piece, since the changes leave it with different days."


class Variants:
    """Makes the setups of an experiment. What they have in common is read and packed once."""

    def __init__(self, base: Scenario, measures: tuple[Measure, ...] = ()) -> None:
        self.base, self.measures = base, measures
        self._scenarios = {repr({}): base}
        self._latest: tuple[Point, Scenario] = {}, base
        self._contenders: dict[str, tuple[Any, Packed]] = {}
        self._own = [each.name for each in measures if isinstance(each, OwnMetric)]
        for name in self._own:
            if name in self._usual_metrics or name in _COLUMNS:
                raise InputError(f"metric '{name}': desim uses that name. Rename the function.")

    @property
    def metric_names(self) -> list[str]:
        """Those that are known before any run."""
        return [*self._usual_metrics, *self._own]

    @cached_property
    def _usual_metrics(self) -> list[str]:
        return names_in(outcome.metrics for outcome in rehearse([self.setup({}, "greedy")]))

    def setup(self, point: Point, dispatcher: Any = None) -> Setup:
        """The dispatcher is that of the point, or else the one given, or else the scenario's."""
        with blaming(point, f"at {point_text(point)}"):
            scenario = self._scenario({k: v for k, v in point.items() if not is_option(k)})
            if dispatcher is None or DISPATCHER in point:
                dispatcher = dispatcher_of(scenario)
            return Setup(scenario, self._contender(dispatcher, point), self.measures)

    def _scenario(self, keys: Point) -> Scenario:
        if repr(keys) not in self._scenarios:
            for section in keys.keys() & {"claims", "couriers"}:
                raise InputError(f"{section} is a whole section. Vary a key in it: {section}.KEY.")
            # Going on from the last variant reuses a table or network that it had to read.
            before, latest = self._latest
            alike = before.keys() == keys.keys() and None not in [*keys.values(), *before.values()]
            self._latest = keys, (latest if alike else self.base).with_overrides(keys)
            self._scenarios[repr(keys)] = self._latest[1]
        return self._scenarios[repr(keys)]

    def _contender(self, dispatcher: Any, point: Point) -> Packed:
        name = parse_spec(dispatcher).target if isinstance(dispatcher, str) else None
        options = {}
        for key in filter(is_option, point):
            whose, option = split_option(key)
            if whose and whose not in BUILT_IN:
                raise InputError(
                    f"'{whose}' is no built-in dispatcher. {suggestion(whose, BUILT_IN)}"
                )
            if whose in ("", name):
                options[option] = point[key]
        key = repr([dispatcher if name else id(dispatcher), options])
        if key not in self._contenders:
            self._contenders[key] = dispatcher, pack(dispatcher, options)
        return self._contenders[key][1]


@contextmanager
def blaming(point: Point, name: str) -> Iterator[None]:
    """Errors begin with the point's name, unless it changes nothing."""
    try:
        yield
    except DesimError as error:
        if not point:
            raise
        raise type(error)(f"{name}: {error}") from error.__cause__


def by_day(
    setups: Sequence[Setup], days: Days | None
) -> tuple[list[Setup], Days | None, list[str]]:
    """Has each setup run day by day, and gives the days and notes too.

    If some variant has other days, they cannot be paired, and every log is run whole.
    """
    if days is None:
        return list(setups), None, []
    scenarios = {id(setup.scenario): setup.scenario for setup in setups}
    try:
        own = {key: days.of(scenario) for key, scenario in scenarios.items()}
    except InputError:
        return list(setups), None, [_WHOLE]
    return [setup._replace(days=own[id(setup.scenario)]) for setup in setups], days, days.notes


def is_option(key: str) -> bool:
    return key.startswith(f"{DISPATCHER}.")


def split_option(key: str) -> tuple[str, str]:
    """The built-in dispatcher that an option's key names, or "" for any, and the option."""
    whose, _, option = key.partition(".")[2].rpartition(".")
    return whose, option


def check_options_reach(point: Mapping[str, Any], setups: list[Setup]) -> None:
    """An option for a dispatcher that is never run would change nothing, in silence."""
    running = {setup.contender.spec.target for setup in setups if setup.contender}
    for key in filter(is_option, point):
        if (whose := split_option(key)[0]) and whose not in running:
            raise InputError(f"{key} would have no effect: {whose} is not among the dispatchers.")


def value_text(value: Any) -> str:
    return str(value).lower() if value is None or isinstance(value, bool) else str(value)


def point_cells(point: Point) -> list[str | float]:
    """Its values as the cells of a table, in which numbers stay numbers."""
    return [v if isinstance(v, str | int | float) else value_text(v) for v in point.values()]


def point_text(point: Mapping[str, Any]) -> str:
    return ", ".join(f"{key}={value_text(value)}" for key, value in point.items())
