"""One run of an experiment, as a worker carries it out."""

import pickle
import threading
from contextlib import suppress
from functools import lru_cache
from typing import Any, NamedTuple

import numpy as np

from ...errors import DesimError
from ...model import Columns
from ...registry import describe_crash
from ...results.metrics import Metrics
from ...results.result import Result
from ...running import simulate
from ...scenario.scenario import Scenario
from ...statistics.measures import within_key
from ..ceiling import earliest_deliveries
from .contenders import Contender, pack

_REHEARSED_CLAIMS = 100
# Runs share a network's caches and the table of modules, and a Dask worker may have threads.
_ONE_AT_A_TIME = threading.Lock()


class Setup(NamedTuple):
    """All of a run but its seed."""

    scenario: Scenario
    contender: Contender | None  # None: the ceiling
    within: tuple[float, ...] = ()  # also measure the share delivered within so many seconds


class Outcome(NamedTuple):
    metrics: Metrics
    error: str | None = None


def failed(error: str) -> Outcome:
    return Outcome({}, error)


def play(scenario: Scenario, contender: Contender, seed: int, name: str | None = None) -> Result:
    with contender.fresh() as dispatcher:
        return simulate(scenario, dispatcher, seed, name=name or contender.name)


def carry_out(setup: Setup, seed: int) -> Outcome:
    scenario, contender, within = setup
    try:
        if contender is None:
            return Outcome(delivery_metrics(earliest_deliveries(scenario, seed), setup))
        result = play(scenario, contender, seed)
    except DesimError as error:
        return failed(str(error))
    except (Exception, SystemExit) as error:
        return failed(describe_crash(error))
    metrics = result.metrics
    if within:
        times = {name: result.claims[name].to_numpy() for name in ("created", "delivered")}
        metrics = delivery_metrics(times, setup) | metrics
    return Outcome(metrics)


def carry_out_packed(parcel: bytes, seed: int) -> Outcome:
    with _ONE_AT_A_TIME:
        return carry_out(_unpack(parcel), seed)


def rehearse(setups: list[Setup]) -> None:
    """Have the kernels compiled or loaded, on the start of a day. No user's code runs."""
    scenario = setups[0].scenario
    with _ONE_AT_A_TIME, suppress(DesimError):  # The real runs report it.
        created = scenario.day(0).claims["created"][:_REHEARSED_CLAIMS]
        horizon = float(created.max(initial=0.0)) + 600
        short = scenario.with_overrides({"horizon": f"{horizon}s", "warm_up": None})
        for setup in setups:
            own = setup.contender is not None and not setup.contender.built_in
            carry_out(Setup(short, pack("greedy") if own else setup.contender, setup.within), 0)


@lru_cache(maxsize=1)
def _unpack(parcel: bytes) -> Setup:
    return pickle.loads(parcel)


def delivery_metrics(claims: Columns, setup: Setup) -> dict[str, Any]:
    counted = claims["created"] >= setup.scenario.settings.warm_up
    times = (claims["delivered"] - claims["created"])[counted]
    done = ~np.isnan(times)
    samples = {"completion_rate": done, "click_to_delivery_s": times[done]}
    samples |= {within_key(seconds): times <= seconds for seconds in setup.within}
    return {name: float(each.mean()) if len(each) else None for name, each in samples.items()}
