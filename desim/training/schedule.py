"""Which scenario each day of a training plays, so that its test days are new to the policy."""

from collections.abc import Callable
from pathlib import Path
from typing import Any, NamedTuple

from ..experiments.days import Days, days_of
from ..experiments.provenance import NEW_DAYS, with_new_days
from ..learning.days import FIRST_TRAINING_DAY, FIRST_VALIDATION_DAY
from ..scenario.loading import load_scenario
from ..scenario.scenario import Scenario

Source = Scenario | str | Path | Callable[[int], Scenario]
_FEWEST_DAYS = 4  # of a log, to have some for each purpose


class Schedule(NamedTuple):
    scenario: Scenario  # as it was given, or the first that a function gives
    scenario_of: Callable[[int], Scenario]
    note: str = ""


def schedule_of(source: Source, processes: list[Any]) -> Schedule:
    if callable(source):

        def scenario_of(day: int) -> Scenario:
            return load_scenario(source(day)).with_processes(processes)

        return Schedule(scenario_of(0), scenario_of)
    scenario = load_scenario(source).with_processes(processes)
    if drawn := with_new_days(scenario):
        return Schedule(scenario, lambda day: drawn, f"The days are new ones, from {NEW_DAYS}.")
    if (log := days_of(scenario)) and len(log) >= _FEWEST_DAYS:
        return _parted(log)
    return Schedule(scenario, lambda day: scenario)


def _parted(log: Days) -> Schedule:
    """Every fourth day is for the test, and every eighth for validation."""
    every = range(len(log))
    test, validation = every[3::4], every[1::8]
    training = [at for at in every if at not in test and at not in validation]

    def scenario_of(day: int) -> Scenario:
        kept = validation if day >= FIRST_VALIDATION_DAY else test
        part = training if day >= FIRST_TRAINING_DAY else kept
        return log(part[day % len(part)])

    tested = ", ".join(log.labels[at] for at in test)
    return Schedule(log.scenario, scenario_of, f"Kept back for the test: {tested}.")
