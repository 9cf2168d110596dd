"""Running dispatchers on the same days, for a number of seeds or until a precision."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any, Unpack

from ...errors import DispatcherError, InputError
from ...scenario.scenario import Scenario
from ...statistics.intervals import check_confidence, seeds_needed
from ...statistics.measures import CR, label_of, metric_named, read_amount, show, shown_metrics
from ..chance import NOTES, SEEDS_TO_SEE_CHANCE, repeats, what_varies
from ..runs.jobs import Outcome, Setup, play
from ..runs.packing import labelled, pack
from ..runs.runner import How, Runner, seed_list
from .findings import Failure
from .result import Comparison

Precision = Mapping[str, float | str] | float | None

_SMALLEST_PILOT = 5


def compare(
    scenario: Scenario | str | Path,
    dispatchers: Any,
    seeds: int | Sequence[int] = 20,
    *,
    metrics: Sequence[str] = (),
    confidence: float = 0.95,
    precision: Precision = None,
    max_seeds: int = 1000,
    **how: Unpack[How],
) -> Comparison:
    """Run each dispatcher on the same days. `dispatchers` is a list, or a mapping from labels.

    `precision`, such as {"CR": 0.005, "CTD": "10s"}, adds seeds until the intervals of the
    differences are at most that wide on either side. `metrics` are shown beside CR and CTD.
    """
    check_confidence(confidence)
    named = labelled(dispatchers)
    chosen = seed_list(seeds, len(named) + 1)
    if precision is not None:
        seed_list(max_seeds, len(named) + 1)
        if len(chosen) < _SMALLEST_PILOT:
            raise InputError(f"precision needs at least {_SMALLEST_PILOT} seeds to start from.")
    runner = Runner(**how)
    scenario = runner.load(scenario)
    contenders = {label: pack(dispatcher) for label, dispatcher in named.items()}
    setups = [Setup(scenario, contender) for contender in (*contenders.values(), None)]
    varies = what_varies(scenario)
    found = Comparison(
        scenario=scenario.name,
        seeds=[],
        values={label: [] for label in contenders},
        ceiling_values=[],
        confidence=confidence,
        varies=varies,
        notes=[*NOTES[varies], *scenario.tables.notes],
        replay=lambda label, seed: play(Setup(scenario, contenders[label]), seed, label),
    )

    def with_seeds(earlier: Comparison, more: list[int]) -> Comparison:
        return _extended(earlier, more, runner.run(setups, more))

    with runner:
        found = with_seeds(found, chosen[: SEEDS_TO_SEE_CHANCE if varies == "nothing" else None])
        if not any(map(any, found.values.values())):
            raise DispatcherError(f"every run failed. The first: {found.failed[0].error}")
        widths = _half_widths(precision, found.metrics)
        found = replace(found, shown=shown_metrics([*metrics, *widths], found.metrics))
        if varies == "nothing" and all(map(repeats, found.values.values())):
            return _first_seed_only(found)
        found = with_seeds(found, chosen[len(found.seeds) :])
        found = replace(found, pilot=len(chosen) if widths else None)
        while widths and (more := min(_needed(found, widths), max_seeds) - len(found.seeds)) > 0:
            after = max(found.seeds) + 1
            found = with_seeds(found, list(range(after, after + math.ceil(more))))
    return replace(found, notes=[*found.notes, *_precision_notes(found, widths)])


def _extended(earlier: Comparison, seeds: list[int], outcomes: list[list[Outcome]]) -> Comparison:
    *runs, ceiling = ([outcome.metrics for outcome in row] for row in outcomes)
    failures = [
        Failure(label, seed, outcome.error)
        for label, row in zip([*earlier.values, "ceiling"], outcomes, strict=True)
        for seed, outcome in zip(seeds, row, strict=True)
        if outcome.error is not None
    ]
    rows = zip(earlier.values.items(), runs, strict=True)
    return replace(
        earlier,
        seeds=earlier.seeds + seeds,
        values={label: before + after for (label, before), after in rows},
        ceiling_values=earlier.ceiling_values + ceiling,
        failed=earlier.failed + failures,
    )


def _first_seed_only(found: Comparison) -> Comparison:
    return replace(
        found,
        seeds=found.seeds[:1],
        values={label: runs[:1] for label, runs in found.values.items()},
        ceiling_values=found.ceiling_values[:1],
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
    return [
        f"A precision of {show(width, metric)} in {label_of(metric)} was not reached: it needs "
        f"about {needed:,.0f} seeds, which is past the most allowed."
        for metric, width in widths.items()
        if (needed := _needed(found, {metric: width})) > len(found.seeds)
    ]
