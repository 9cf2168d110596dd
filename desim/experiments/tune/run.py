"""Searching for the best values of some keys, and confirming them on fresh days."""

from collections.abc import Iterable, Mapping
from dataclasses import replace
from pathlib import Path
from typing import Any, NamedTuple, Unpack

import numpy as np

from ...errors import DispatcherError, InputError
from ...scenario.prices import prices_of
from ...scenario.scenario import Scenario
from ...scenario.specs import with_full_paths
from ...statistics.intervals import check_confidence
from ...statistics.measures import (
    CR,
    PRICED_COST,
    better_way,
    mean_of,
    metric_named,
    names_in,
    shown_metrics,
)
from ...statistics.targets import Target, check_defined, completion_floor, parse_targets
from ..chance import SEEDS_TO_SEE_CHANCE, most_varied, repeats
from ..compare.entries import line_up
from ..compare.run import run_lineup
from ..days import Days
from ..runs.extra_metrics import read_metrics, within_measures
from ..runs.jobs import Setup
from ..runs.runner import How, Runner, seed_list
from ..search.run import Trial, check_trials, try_points
from ..search.space import space_of
from ..variants import DISPATCHER, Point, Variants
from .contest import Contest
from .findings import TUNED, Aim
from .result import Tuning

_FINAL_PER_SEED = _FRESH_PER_SEED = 4
_FEWEST_FRESH = 10


class _Seeds(NamedTuple):
    search: list[int]
    final: list[int]  # more, on which the best few are told apart
    fresh: list[int]


def tune(
    scenario: Scenario | str | Path,
    vary: Mapping[str, Any],
    minimise: Any = None,
    *,
    maximise: Any = None,
    target: str | Iterable[str] = (),
    dispatcher: Any = None,
    seeds: int = 5,
    trials: int = 50,
    metrics: Any = (),
    confidence: float = 0.95,
    **how: Unpack[How],
) -> Tuning:
    """The values that give the best mean of a metric, among those that meet `target`.

    `vary` maps dotted scenario keys, "dispatcher" or "dispatcher.OPTION" to "LOW..HIGH", to a tuple
    (low, high), or to a list of choices. The metric is a name, or your own function. Each of the
    `trials` runs on `seeds` days. `metrics` and `how` are as for `compare`.
    """
    check_confidence(confidence)
    if (minimise is None) == (maximise is None):
        raise InputError("give one metric, either to minimise or to maximise.")
    if not isinstance(seeds, int | np.integer):
        raise InputError("seeds: tuning takes a count, and chooses the seeds itself.")
    check_trials(trials, seeds)
    runner = Runner(**how)
    (objective,), aimed = read_metrics([maximise if minimise is None else minimise])
    names, own = read_metrics(metrics)
    own = tuple({each.name: each for each in (*own, *aimed)}.values())
    variants = Variants(runner.load(scenario), own)
    targets = parse_targets(target, variants.metric_names) if target else []
    variants.measures += within_measures(targets)
    days = runner.days_of(variants.base)

    def setup_at(point: Point) -> Setup:
        setup = variants.setup(point, dispatcher)
        return setup._replace(days=days.of(setup.scenario)) if days else setup

    space = space_of(vary, setup_at)
    with runner:
        ends = [setup_at({key: each.at(0.5) for key, each in space.items()}), setup_at({})]
        chosen = _seeds(runner, ends, days, seeds)
        runner.expect(4 * len(chosen.fresh) + len(chosen.search))
        (start,) = try_points(runner, setup_at, [{}], chosen.search)
        if start.error:
            raise DispatcherError(f"the starting point failed: {start.error}")
        shown = shown_metrics([objective, *names], start.runs)
        aim, notes = _aim(objective, 1 if minimise is None else -1, targets, start, variants.base)

        contest = Contest(runner, setup_at, aim, chosen.search, chosen.final)
        best = contest.winner(space, trials)

        lineup = line_up(
            variants, None if dispatcher is None else [dispatcher], {TUNED: best}, days
        )
        confirmation = run_lineup(runner, lineup, chosen.fresh, confidence)
    shown = list(dict.fromkeys([*shown, *(each.metric for each in aim.targets)]))
    setups = list(lineup.setups.values())
    own_dispatchers = any(code and not code.built_in for _, code, *_ in setups)
    return Tuning(
        aim,
        contest.tried,
        best,
        replace(confirmation, shown=shown),
        start=_with_dispatcher(setups[0]),
        candidate=_with_dispatcher(setups[1]),
        own_dispatchers=tuple(code.spec.text for _, code, *_ in setups if code and own_dispatchers),
        runs=runner.asked,
        notes=notes,
    )


def _seeds(runner: Runner, ends: list[Setup], days: Days | None, count: int) -> _Seeds:
    if days:
        # Every other day is kept back. A week has an odd number, so both halves have each weekday.
        seen, fresh = (days.seeds(0)[first::2] for first in (0, 1))
        spread = np.linspace(0, len(seen) - 1, min(count, len(seen))).round().astype(int)
        searched = [seen[at] for at in spread]
        return _Seeds(searched, [seed for seed in seen if seed not in searched], fresh)
    if most_varied([setup.scenario for setup in ends]) == "nothing":
        rows = runner.run(ends, range(SEEDS_TO_SEE_CHANCE))
        if all(repeats([outcome.metrics for outcome in row]) for row in rows):
            return _Seeds([0], [], list(range(1, 1 + _FEWEST_FRESH)))
    seen = seed_list(count * (1 + _FINAL_PER_SEED), 1)
    fresh_count = max(_FRESH_PER_SEED * count, _FEWEST_FRESH)
    return _Seeds(seen[:count], seen[count:], list(range(len(seen), len(seen) + fresh_count)))


def _aim(
    name: str, way: int, targets: list[Target], start: Trial, scenario: Scenario
) -> tuple[Aim, list[str]]:
    metric = metric_named(name, names_in(start.runs))
    check_defined(targets, start.runs)
    check_defined([Target(metric, True, 0)], start.runs, "maximise" if way > 0 else "minimise")
    pays_for_losses = metric == PRICED_COST and prices_of(scenario.settings).counts_losses
    if pays_for_losses or not way == better_way(metric) == -1:
        return Aim(metric, way, targets), []
    floor, notes = completion_floor(targets, mean_of(start.runs, CR), "the start's")
    return Aim(metric, way, [*floor, *targets]), notes


def _with_dispatcher(setup: Setup) -> Scenario:
    assert setup.contender
    text = setup.contender.spec.text if setup.contender.built_in else None
    return setup.scenario.with_overrides({DISPATCHER: text and with_full_paths(text, Path.cwd())})
