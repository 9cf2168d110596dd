"""What seeds change in a scenario, and so what an interval over seeds can and cannot say."""

from collections.abc import Iterable, Sequence
from typing import Literal

import numpy as np

from ..model import Columns
from ..registry import load_dispatcher
from ..results.metrics import Metrics
from ..scenario.day import Day
from ..scenario.distributions import Distribution
from ..scenario.scenario import Scenario
from .playing import played

Varies = Literal["claims", "details", "nothing"]

# Where the scenario draws nothing, this many seeds show whether a dispatcher does.
SEEDS_TO_SEE_CHANCE = 3
_PROBES = (1, 2, 3)
_DEMAND = ("created", "source_x", "source_y", "destination_x", "destination_y")
NOTES: dict[Varies, list[str]] = {
    "claims": [],
    "details": [
        "Every seed has the same claims, so intervals cover only what else is drawn. They do not "
        "say how other days would go."
    ],
    "nothing": [
        "Nothing in the scenario is random, so seeds add no other days: these figures hold for "
        "this one day, and do not say how others would go. Try a log of several days, or add "
        "[uncertainty]."
    ],
}


def what_varies(scenario: Scenario) -> Varies:
    first, settings = scenario.day(0), scenario.settings
    drawn = settings.claims.generated and settings.claims.arrivals == "poisson"
    details = any(
        getattr(settings.uncertainty, name) for name in ("refusal", "no_show", "withdrawal")
    )
    people = settings.customers, settings.offers
    curves = [value for each in people if each for _, value in each]
    details |= any(isinstance(each, Distribution) and each.value is None for each in curves)
    days = [] if drawn else [first, *map(scenario.day, _PROBES)]
    if scenario.processes and not (drawn or _differ(days, _DEMAND)):
        states = [played(scenario, seed, load_dispatcher("greedy")) for seed in (0, 1)]
        days = [state.cast.as_played(state.world) for state in states]
        details |= any(state.journal and state.journal.drew for state in states)
    if drawn or _differ(days, _DEMAND):
        return "claims"
    details |= not all(_same(days[0].couriers, day.couriers, list(day.couriers)) for day in days)
    return "details" if details or _differ(days, list(first.claims)) else "nothing"


def notes_on(varies: Varies, scenario: Scenario) -> list[str]:
    chosen = varies != "claims" and scenario.settings.log.day
    return NOTES[varies] + ["To use all the log's days, add --set log.day=none."] * bool(chosen)


def most_varied(scenarios: Iterable[Scenario]) -> Varies:
    return min(map(what_varies, scenarios), key=list(NOTES).index)


def repeats(runs: Sequence[Metrics]) -> bool:
    """Whether every run gave just the same figures."""
    return all(metrics == runs[0] for metrics in runs)


def _same(one: Columns, other: Columns, names: Sequence[str]) -> bool:
    numeric = [name for name in names if one[name].dtype != object]
    return all(np.array_equal(one[name], other[name], equal_nan=True) for name in numeric)


def _differ(days: list[Day], names: Sequence[str]) -> bool:
    return not all(_same(days[0].claims, day.claims, names) for day in days)
