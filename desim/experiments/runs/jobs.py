"""One run of an experiment, as a worker carries it out."""

import pickle
import threading
from collections.abc import Callable
from contextlib import suppress
from dataclasses import replace
from functools import lru_cache
from typing import NamedTuple

from ...errors import DesimError, describe_crash
from ...results.metrics import Metrics
from ...results.result import Result
from ...running import simulate
from ...scenario.scenario import Scenario
from ..ceiling import earliest_deliveries
from ..playing import unpacked
from .extra_metrics import Measure, OwnMetric, delivery_metrics
from .packing import Packed, pack
from .processes import code_of, repacked

_REHEARSED_CLAIMS = 100
# Runs share a network's caches and the table of modules, and a Dask worker may have threads.
_ONE_AT_A_TIME = threading.Lock()


class Setup(NamedTuple):
    """All of a run but its seed."""

    scenario: Scenario
    contender: Packed | None  # the dispatcher; None for the ceiling
    measures: tuple[Measure, ...] = ()
    days: Callable[[int], Scenario] | None = None  # by seed, what is run in place of `scenario`

    def on(self, seed: int) -> "Setup":
        return self._replace(scenario=self.days(seed), days=None) if self.days else self

    @property
    def code(self) -> list[Packed]:
        metrics = [each.code for each in self.measures if isinstance(each, OwnMetric)]
        return [*filter(None, [self.contender]), *metrics, *code_of(self.scenario)]

    @property
    def own_code(self) -> list[Packed]:
        """The user's. Runs with any are reused only on request, and get no forked worker."""
        return [code for code in self.code if not code.built_in]

    def with_code(self, change: Callable[[Packed], Packed]) -> "Setup":
        measures = (
            replace(each, code=change(each.code)) if isinstance(each, OwnMetric) else each
            for each in self.measures
        )
        contender = self.contender and change(self.contender)
        return Setup(repacked(self.scenario, change), contender, tuple(measures), self.days)


class Outcome(NamedTuple):
    metrics: Metrics
    error: str | None = None


def failed(error: str) -> Outcome:
    return Outcome({}, error)


def play(setup: Setup, seed: int, name: str | None = None) -> Result:
    assert setup.contender
    with setup.contender.fresh() as dispatcher, unpacked(setup.on(seed).scenario) as scenario:
        return simulate(scenario, dispatcher, seed, name=name or setup.contender.name)


def carry_out(setup: Setup, seed: int) -> Outcome:
    scenario = setup.scenario
    try:
        if setup.contender is None:
            ideal = earliest_deliveries(scenario, seed)
            return Outcome(delivery_metrics(ideal, scenario.settings.warm_up))
        result = play(setup, seed)
        metrics = dict(result.metrics)
        for measure in setup.measures:
            metrics |= measure(result) | result.metrics
    except DesimError as error:
        return failed(str(error))
    except (Exception, SystemExit) as error:
        return failed(describe_crash(error))
    return Outcome(metrics)


def carry_out_packed(parcel: bytes, seed: int) -> Outcome:
    with _ONE_AT_A_TIME:
        return carry_out(_unpack(parcel), seed)


def rehearse(setups: list[Setup]) -> list[Outcome]:
    """Have the kernels compiled or loaded, on the start of a day. No user's code runs."""
    scenario, outcomes = setups[0].scenario.without_processes(), []
    with _ONE_AT_A_TIME, suppress(DesimError):  # The real runs report it.
        created = scenario.day(0).claims["created"][:_REHEARSED_CLAIMS]
        horizon = float(created.max(initial=0.0)) + 600
        short = scenario.with_overrides({"horizon": f"{horizon}s", "warm_up": None})
        for _, contender, measures, _ in setups:
            stand_in = pack("greedy") if contender and not contender.built_in else contender
            ours = tuple(each for each in measures if not isinstance(each, OwnMetric))
            outcomes.append(carry_out(Setup(short, stand_in, ours), 0))
    return outcomes


@lru_cache(maxsize=1)
def _unpack(parcel: bytes) -> Setup:
    return pickle.loads(parcel)
