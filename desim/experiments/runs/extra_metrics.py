"""What is measured of a run beyond its own metrics, in the worker that made it."""

import math
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, replace
from functools import partial
from numbers import Real
from typing import Any

import numpy as np

from ...errors import InputError, describe_crash
from ...model import Columns
from ...registry import find_code, name_of, short_name
from ...results.metrics import Metrics
from ...results.result import Result
from ...scenario.specs import Spec
from ...scenario.windows import WINDOW, is_in_window, is_scheduled
from ...statistics.measures import CR, CTD, within_key
from ...statistics.targets import Target
from .packing import Packed, pack

# Gives more metrics. Runs are kept under its pickled form, so that must hold all it depends on.
Measure = Callable[[Result], Metrics]


@dataclass(frozen=True)
class Within:
    """The share of all claims that are delivered within each of these times."""

    seconds: tuple[float, ...]

    def __call__(self, result: Result) -> Metrics:
        names = {"created", "delivered", *WINDOW}.intersection(result.claims)
        times = {name: result.claims[name].to_numpy() for name in names}
        return delivery_metrics(times, result.settings.warm_up, self.seconds)


def within_measures(targets: Iterable[Target]) -> tuple[Within, ...]:
    seconds = sorted({target.within for target in targets if target.within is not None})
    return (Within(tuple(seconds)),) if seconds else ()


def delivery_metrics(claims: Columns, warm_up: float, within: Iterable[float] = ()) -> Metrics:
    """A scheduled claim is within any time if it is inside its window, and is left out of CTD."""
    measured, scheduled = claims["created"] >= warm_up, is_scheduled(claims)
    times = claims["delivered"] - claims["created"]
    done = ~np.isnan(times)
    samples = {CR: done[measured], CTD: times[measured & done & ~scheduled]}
    if scheduled.any():
        times = np.where(scheduled, np.where(is_in_window(claims), 0.0, np.inf), times)
    times = times[measured]
    samples |= {within_key(seconds): times <= seconds for seconds in within}
    return {name: float(each.mean()) if len(each) else None for name, each in samples.items()}


@dataclass(frozen=True)
class OwnMetric:
    """A user's function from a result to a number."""

    name: str
    code: Packed

    def __call__(self, result: Result) -> Metrics:
        with self.code.fresh() as function:
            try:
                # A copy, so that what it does to the tables reaches no other metric.
                value = function(replace(result, metrics=dict(result.metrics)))
            except (Exception, SystemExit) as error:
                raise InputError(f"metric '{self.name}' failed: {describe_crash(error)}") from error
        if value is not None and not isinstance(value, Real | np.bool_):
            kind = type(value).__name__
            raise InputError(f"metric '{self.name}' gave a {kind}. Return one number, or None.")
        return {self.name: None if value is None or not math.isfinite(value) else float(value)}


def read_metrics(given: Any) -> tuple[list[str], tuple[OwnMetric, ...]]:
    """The names of all, and the user's own: functions, or texts such as "FILE.py:NAME".

    A mapping gives own metrics other names than their functions'.
    """
    if isinstance(given, Mapping):
        named = [(str(name), metric) for name, metric in given.items()]
    else:
        metrics = [given] if isinstance(given, str) or callable(given) else given
        named = [(_name_of(metric), metric) for metric in metrics]
    own: dict[str, Any] = {}
    for name, metric in named:
        if _is_own(metric) and own.setdefault(name, metric) != metric:
            raise InputError(f"two metrics are named '{name}'. Rename one of the functions.")
    packed = (OwnMetric(name, pack(metric, load=_load_metric)) for name, metric in own.items())
    return [name if name in own else metric for name, metric in named], tuple(packed)


def _is_own(metric: Any) -> bool:
    if not isinstance(metric, str):
        return True
    return "[" not in metric.partition(":")[0] and (":" in metric or metric.endswith(".py"))


def _name_of(metric: Any) -> str:
    return short_name(metric).strip("<>") if _is_own(metric) else metric


def _load_metric(metric: Any, spec: Spec) -> Callable[[Result], Any]:
    try:
        function = find_code(spec) if isinstance(metric, str) else metric
        if not callable(function):
            raise InputError("it is no function. A metric is called with a result.")
    except (Exception, SystemExit) as error:
        raise InputError(f"metric '{name_of(metric)}': {describe_crash(error)}") from error
    return partial(function, **spec.options)
