"""Finding the fewest couriers that meet a service target, and confirming them on fresh seeds."""

import math
from collections.abc import Callable, Iterable
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path
from typing import Any, Unpack

import numpy as np

from ...errors import DispatcherError, InputError
from ...registry import dispatcher_of
from ...results.metrics import Metrics
from ...scenario.checks import MOST_COURIERS
from ...scenario.scenario import Scenario
from ...statistics.intervals import check_confidence
from ...statistics.measures import CR, column, label_of, show
from ...statistics.targets import Target, check_defined, parse_targets, requirements
from ...units import HOUR, parse_quantity
from ..ceiling import earliest_deliveries
from ..chance import NOTES, what_varies
from ..runs.jobs import Setup
from ..runs.measuring import Within, delivery_metrics
from ..runs.packing import pack
from ..runs.runner import How, Runner, seed_list
from .findings import Staffing
from .fleets import Fleets
from .result import Sizing
from .rostering import Roster, Shift, apportion, hour_edges, offered_load
from .searching import cheapest_plan, smallest

_FRESH_PER_SEED = 3
_ATTEMPTS = 7
_ROUGHLY = 0.02
_USUAL_TRIALS = 100
_MOST_HOURS_PLANNED = 62 * 24
_SHARE_OF_CEILING = 0.95


def size(
    scenario: Scenario | str | Path,
    target: str | Iterable[str],
    dispatcher: Any = None,
    seeds: int = 10,
    *,
    plan: bool = True,
    shortest_shift: str = "3h",
    longest_shift: str = "8h",
    max_couriers: int | None = None,
    confidence: float = 0.95,
    metrics: Any = (),
    **how: Unpack[How],
) -> Sizing:
    """The smallest constant fleet, and a shift plan by hour, whose average day meets `target`.

    A target reads like "CR >= 0.95 and 90% within 45min". The search uses `seeds` days, and its
    answers are confirmed on three times as many others.
    """
    check_confidence(confidence)
    targets, lengths = parse_targets(target), _shift_hours(shortest_shift, longest_shift)
    if not isinstance(seeds, int) or seeds < 2:
        raise InputError("seeds: sizing needs a count of at least 2, to see how much days differ.")
    days = seed_list(seeds, _USUAL_TRIALS)
    if max_couriers is not None and not 1 <= max_couriers <= MOST_COURIERS:
        raise InputError(f"max_couriers: {max_couriers} should be from 1 to {MOST_COURIERS:,}.")
    runner = Runner(**how)
    fleets = Fleets(runner.load(scenario))
    contender = pack(dispatcher_of(fleets.base) if dispatcher is None else dispatcher)
    base, risk = fleets.base, 1 - confidence
    within = tuple(sorted({each.within for each in targets if each.within is not None}))
    setup = Setup(base, contender, (Within(within),) if within else ())

    ideal = [earliest_deliveries(base, seed) for seed in days]
    ceiling = [delivery_metrics(day, base.settings.warm_up, within) for day in ideal]
    if np.isnan(column(ceiling, CR)).all():
        raise InputError(f"{base.name}: there are no claims to measure, so no fleet to size.")
    last = max(np.fmax.reduce([day["delivered"], day["created"]], None, initial=1) for day in ideal)
    end = base.settings.horizon or math.ceil((last + base.clock) / HOUR) * HOUR - base.clock
    edges = hour_edges(base.clock, end)
    load = offered_load(ideal, edges)
    found = Sizing(base.name, contender.name, targets, confidence, ceiling, edges, load, base.clock)
    found = _guarded(replace(found, notes=list(base.tables.notes)))
    if not load.any() or _out_of_reach(found, risk):
        return replace(found, obstacle=_ceiling_obstacle(found))

    trials = _Trials(
        runner, setup, found.targets, days, risk, [*range(_FRESH_PER_SEED * len(days))]
    )
    most = max_couriers or min(MOST_COURIERS, max(1000, math.ceil(50 * load.max())))
    tried: dict[int, list[Metrics]] = {}

    def will_do(seeds: list[int], count: int) -> bool:
        tried[count] = trials.run(fleets.constant(count, end), seeds)
        return trials.promising(tried[count])

    with runner:
        count = smallest(partial(will_do, days), math.ceil(load.max()), most, tolerance=_ROUGHLY)
        # A few days may all be hard ones, so more of them settle the last couriers.
        count = count and smallest(partial(will_do, trials.spent), count, most, _ROUGHLY)
        found = replace(found, tried=dict(sorted(tried.items())))
        if count is None:
            return replace(found, obstacle=_fleet_obstacle(found, most))
        fleet = trials.confirm(lambda more: fleets.constant(min(count + more, most), end), count)
        found = replace(found, fleet=fleet, notes=found.notes + NOTES[what_varies(fleet.scenario)])
        if not plan:
            return found
        if len(load) > _MOST_HOURS_PLANNED:
            why = f"Shifts are planned for at most {_MOST_HOURS_PLANNED // 24} days."
            return replace(found, notes=[*found.notes, why])
        return _with_plan(found, trials, fleets, Roster(edges, *lengths))


@dataclass
class _Trials:
    runner: Runner
    setup: Setup
    targets: list[Target]
    seeds: list[int]
    risk: float
    spent: list[int]  # the latest seeds to have been used; those after them are fresh

    def run(self, scenario: Scenario, seeds: list[int]) -> list[Metrics]:
        (outcomes,) = self.runner.run([self.setup._replace(scenario=scenario)], seeds)
        for seed, outcome in zip(seeds, outcomes, strict=True):
            if outcome.error is not None:
                raise DispatcherError(f"sizing stopped, as seed {seed} failed: {outcome.error}")
        runs = [outcome.metrics for outcome in outcomes]
        check_defined(self.targets, runs)
        return runs

    def promising(self, runs: list[Metrics]) -> bool:
        """Whether fresh days like these would confirm it."""
        fresh = _FRESH_PER_SEED * len(self.seeds)
        return all(each.assured(runs, self.risk / 2, fresh) for each in requirements(self.targets))

    def confirm(self, with_more: Callable[[int], Scenario], size: int) -> Staffing:
        """Add couriers until new seeds bear it out. The risks of the attempts sum to `risk`."""
        for attempt in range(_ATTEMPTS):
            more = math.ceil(max(1.0, size / 200) * (2**attempt - 1))
            after = max(self.spent) + 1
            self.spent = list(range(after, after + _FRESH_PER_SEED * len(self.seeds)))
            scenario = with_more(more)
            runs = self.run(scenario, self.spent)
            risk = self.risk / 2 ** (attempt + 1)
            if confirmed := all(each.assured(runs, risk) for each in requirements(self.targets)):
                break
        return Staffing(scenario, self.spent, runs, confirmed, attempt + 1)


def _with_plan(found: Sizing, trials: _Trials, fleets: Fleets, roster: Roster) -> Sizing:
    def will_do(shifts: list[Shift]) -> bool:
        return trials.promising(trials.run(fleets.planned(shifts), trials.seeds))

    assert found.fleet
    wanted = cheapest_plan(will_do, roster, found.load, found.fleet.couriers)
    if wanted is None:
        why = "No shift plan was found that meets the target. Allow other shift lengths."
        return replace(found, notes=[*found.notes, why])

    def with_more(more: int) -> Scenario:
        return fleets.planned(roster.cover(wanted + apportion(wanted, more)))

    return replace(found, plan=trials.confirm(with_more, int(wanted.sum())))


def _shift_hours(shortest: str, longest: str) -> tuple[int, int]:
    low, high = (parse_quantity(text, "duration") / HOUR for text in (shortest, longest))
    if not (low.is_integer() and high.is_integer() and 1 <= low <= high <= 24):
        raise InputError(
            f"shifts from {shortest} to {longest}: give whole hours from 1h to 24h, the shortest "
            "no longer than the longest."
        )
    return int(low), int(high)


def _guarded(found: Sizing) -> Sizing:
    """A target for time alone could be met by letting the slow claims cancel."""
    if any(target.at_least for target in found.targets):
        return found
    bound = math.floor(_SHARE_OF_CEILING * found.best_possible(CR) * 1000) / 1000
    guard = Target(CR, True, bound)
    note = (
        f"{guard} was added ({_SHARE_OF_CEILING:.0%} of the ceiling), since dropping claims would "
        "shorten any time. State a target for CR to replace it."
    )
    return replace(found, targets=[guard, *found.targets], notes=[*found.notes, note])


def _out_of_reach(found: Sizing, risk: float) -> bool:
    shares = [t for t in found.targets if t.at_least and t.metric in found.ceiling[0]]
    return any(each.refuted(found.ceiling, risk) for each in requirements(shares))


def _ceiling_obstacle(found: Sizing) -> str:
    shares = dict.fromkeys(t.metric for t in found.targets if t.metric in found.ceiling[0])
    reached = [f"{label_of(m)} is {show(found.best_possible(m), m)}" for m in shares or [CR]]
    best = " and ".join(reached)
    return (
        f"No fleet can meet the target. Even with a courier at every source, {best}. "
        "Relax the target, or change the speeds, the dispatch interval or the horizon."
    )


def _fleet_obstacle(found: Sizing, most: int) -> str:
    means = {t.metric: found.mean(found.tried[most], t.metric).mean for t in found.targets}
    reached = " and ".join(f"{label_of(m)} is {show(mean, m)}" for m, mean in means.items())
    return (
        f"No fleet of up to {most:,} couriers meets the target with this dispatcher. With "
        f"{most:,}, {reached}. Relax the target, or try another dispatcher or more couriers."
    )
