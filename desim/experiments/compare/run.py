"""Running dispatchers and variants on the same days, for a number of seeds or until a precision."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any, Unpack

import numpy as np

from ...errors import DispatcherError, InputError
from ...scenario.scenario import Scenario
from ...statistics.intervals import check_confidence, seeds_needed
from ...statistics.measures import CR, CTD, label_of, metric_named, read_amount, show, shown_metrics
from ..chance import SEEDS_TO_SEE_CHANCE, most_varied, notes_on, repeats
from ..days import table_notes
from ..provenance import as_good_as, doubt_of, span_of
from ..runs.extra_metrics import read_metrics
from ..runs.jobs import Setup, play
from ..runs.runner import How, Runner, seed_list
from ..variants import Variants
from .entries import Lineup, line_up, parse_variants
from .findings import UNCHANGED, Failure
from .result import Comparison

Precision = Mapping[str, float | str] | float | None

_SMALLEST_PILOT = 5


def compare(
    scenario: Scenario | str | Path,
    dispatchers: Any = None,
    seeds: int | Sequence[int] = 20,
    *,
    variants: Any = None,
    metrics: Any = (),
    confidence: float = 0.95,
    precision: Precision = None,
    max_seeds: int = 1000,
    **how: Unpack[How],
) -> Comparison:
    """Run each dispatcher on the same days. `dispatchers` is a list, or a mapping from labels.

    `variants`, such as {"fewer": {"couriers.count": 40}}, are paired with the unchanged scenario.
    `metrics` are shown too: names, or your own functions from a `Result` to a number.
    `precision`, such as {"CR": 0.005, "CTD": "10s"}, adds seeds until the intervals of the
    differences are at most that wide on either side.
    `how` takes workers, scheduler, cache, resume, whole_log and progress.
    """
    check_confidence(confidence)
    chosen, points, runner = seed_list(seeds, 2), parse_variants(variants), Runner(**how)
    names, own = read_metrics(metrics)
    base = runner.load(scenario)
    lineup = line_up(Variants(base, own), dispatchers, points, runner.days_of(base))
    if lineup.days:
        chosen, max_seeds = lineup.days.seeds(chosen[0]), len(lineup.days)
    elif precision is not None and len(chosen) < _SMALLEST_PILOT:
        raise InputError(f"precision needs at least {_SMALLEST_PILOT} seeds to start from.")
    most = len(chosen) if precision is None else max(len(chosen), max_seeds)
    seed_list(most, len(lineup.setups) + len(points) + 1)

    with runner:
        found = run_lineup(runner, lineup, chosen, confidence)
        widths = _half_widths(precision, found.metrics)
        runs = [run for each in found.values.values() for run in each]
        found = replace(found, shown=shown_metrics([*names, *widths], runs))
        if len(found.seeds) < len(chosen):
            return found
        found = replace(found, pilot=len(chosen) if widths else None)
        while widths and (more := min(_needed(found, widths), max_seeds) - len(found.seeds)) > 0:
            after = max(found.seeds) + 1
            found = _extended(found, runner, lineup, list(range(after, after + math.ceil(more))))
        if points and (others := as_good_as(base)):
            lineups = [
                line_up(Variants(s), dispatchers, points, runner.days_of(s))
                for s in others.values()
            ]
            found = replace(found, doubts=_ranges(found, runner, lineups))
    return replace(found, notes=[*found.notes, *_precision_notes(found, widths)])


def run_lineup(runner: Runner, lineup: Lineup, seeds: list[int], confidence: float) -> Comparison:
    """On these seeds or, if they all give the same, on the first."""
    scenarios = [setup.scenario for setup in _ceilings(lineup).values()]
    varies = "claims" if lineup.days else most_varied(scenarios)
    notes = [*notes_on(varies, scenarios[0]), *lineup.notes]
    notes += [note for each in scenarios for note in table_notes(each, bool(lineup.days))]
    found = Comparison(
        scenario=scenarios[0].name,
        seeds=[],
        values={label: [] for label in lineup.setups},
        ceiling_values=[],
        confidence=confidence,
        varies=varies,
        notes=list(dict.fromkeys(notes)),
        replay=lambda label, seed: play(lineup.setups[label], seed, label),
        entries=lineup.entries,
        about=lineup.about,
    )
    first = SEEDS_TO_SEE_CHANCE if varies == "nothing" else len(seeds)
    found = _extended(found, runner, lineup, seeds[:first])
    if not any(map(any, found.values.values())):
        raise DispatcherError(f"every run failed. The first: {found.failed[0].error}")
    if varies == "nothing" and all(map(repeats, found.values.values())):
        return _first_seed_only(found)
    return _extended(found, runner, lineup, seeds[first:])


def _ranges(found: Comparison, runner: Runner, lineups: list[Lineup]) -> list[str]:
    """Each variant's effect over the settings that fit a calibration's log as well."""
    comparisons = [found]
    for lineup in lineups:
        rows = runner.run(list(lineup.setups.values()), found.seeds)
        values = [[outcome.metrics for outcome in row] for row in rows]
        # Its own labels may differ, since it may have another dispatcher.
        comparisons.append(replace(found, values=dict(zip(found.values, values, strict=True))))

    def effect(later: str, earlier: str, metric: str) -> str:
        gaps = [np.nanmean(each.gaps(later, earlier, metric)) for each in comparisons]
        written = partial(show, metric=metric, difference=True)
        return f"{label_of(metric)} by {span_of(gaps, written)}"

    told = [
        f"{later} changes {effect(later, earlier, CR)} and {effect(later, earlier, CTD)}"
        for later, earlier in found.pairs
        if found.entry(earlier).variant == UNCHANGED != found.entry(later).variant
    ]
    return [f"{doubt_of(len(lineups))} {'; '.join(told)}."]


def _ceilings(lineup: Lineup) -> dict[str, Setup]:
    variants = [entry.variant for entry in lineup.entries.values()] or [UNCHANGED]
    pairs = zip(variants, lineup.setups.values(), strict=False)
    return {variant: setup._replace(contender=None, measures=()) for variant, setup in pairs}


def _extended(earlier: Comparison, runner: Runner, lineup: Lineup, seeds: list[int]) -> Comparison:
    ceilings = _ceilings(lineup)
    outcomes = runner.run([*lineup.setups.values(), *ceilings.values()], seeds)
    failures = [
        Failure(label, seed, outcome.error)
        for label, row in zip([*lineup.setups, *["ceiling"] * len(ceilings)], outcomes, strict=True)
        for seed, outcome in zip(seeds, row, strict=True)
        if outcome.error is not None
    ]
    rows = ([outcome.metrics for outcome in row] for row in outcomes)
    return replace(
        earlier,
        seeds=earlier.seeds + seeds,
        days=earlier.days + [lineup.days.label(seed) for seed in seeds if lineup.days],
        values={label: before + next(rows) for label, before in earlier.values.items()},
        ceiling_values=earlier.ceiling_values + next(rows),
        variant_ceilings={
            name: earlier.variant_ceilings.get(name, []) + next(rows) for name in [*ceilings][1:]
        },
        failed=earlier.failed + failures,
    )


def _first_seed_only(found: Comparison) -> Comparison:
    return replace(
        found,
        seeds=found.seeds[:1],
        values={label: runs[:1] for label, runs in found.values.items()},
        ceiling_values=found.ceiling_values[:1],
        variant_ceilings={name: runs[:1] for name, runs in found.variant_ceilings.items()},
        failed=[failure for failure in found.failed if failure.seed == found.seeds[0]],
    )


def _half_widths(precision: Precision, known: list[str]) -> dict[str, float]:
    if precision is None:
        return {}
    widths = {}
    for name, given in precision.items() if isinstance(precision, Mapping) else [(CR, precision)]:
        metric = metric_named(name, known)
        widths[metric] = read_amount(given, metric)
        if widths[metric] <= 0:
            raise InputError(f"precision: {name} = {given} should be above 0.")
    return widths


def _needed(found: Comparison, widths: Mapping[str, float]) -> float:
    assert found.pilot
    return max(
        seeds_needed(values, found.pair_confidence, found.pilot, width)
        for metric, width in widths.items()
        for values in [found.gaps(*pair, metric) for pair in found.pairs]
        or [found.series(found.dispatchers[0], metric)]
    )


def _precision_notes(found: Comparison, widths: dict[str, float]) -> list[str]:
    short_of = "days, more than the log has" if found.days else "seeds, past the most allowed"
    return [
        f"A precision of {show(width, metric)} in {label_of(metric)} was not reached: it needs "
        f"about {needed:,.0f} {short_of}."
        for metric, width in widths.items()
        if (needed := _needed(found, {metric: width})) > len(found.seeds)
    ]
