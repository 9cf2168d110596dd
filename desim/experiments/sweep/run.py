"""Running every combination of some scenario and dispatcher keys."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any, Unpack

from ...errors import DispatcherError, InputError
from ...registry import dispatcher_of
from ...scenario.scenario import Scenario
from ...statistics.intervals import check_confidence
from ...statistics.measures import shown_metrics
from ..chance import SEEDS_TO_SEE_CHANCE, notes_on, repeats, what_varies
from ..days import table_notes
from ..phrases import about
from ..runs.extra_metrics import read_metrics
from ..runs.jobs import Setup
from ..runs.packing import labelled
from ..runs.runner import How, Runner, seed_list
from ..variants import DISPATCHER, Point, Variants, by_day, check_options_reach, point_text
from .findings import Combination
from .grids import points_of
from .result import Sweep


def sweep(
    scenario: Scenario | str | Path,
    grid: Mapping[str, Any],
    dispatchers: Any = None,
    seeds: int | Sequence[int] = 10,
    *,
    base: Mapping[str, Any] | None = None,
    metrics: Any = (),
    confidence: float = 0.95,
    **how: Unpack[How],
) -> Sweep:
    """Run each dispatcher at each point of the grid, on the same seeds.

    `grid` maps dotted scenario keys, or "dispatcher.OPTION", to lists of values. Differences are
    from the point with the values of `base`: by default the scenario as it is, or else the first.
    `metrics` and `how` are as for `compare`.
    """
    check_confidence(confidence)
    points = points_of(grid)
    if DISPATCHER in grid:
        raise InputError("name the dispatchers apart from the grid: with -d, or `dispatchers`.")
    runner = Runner(**how)
    scenario = runner.load(scenario)
    named = labelled(dispatcher_of(scenario) if dispatchers is None else dispatchers)
    chosen = seed_list(seeds, len(points) * len(named))
    names, own = read_metrics(metrics)

    variants = Variants(scenario, own)
    cells = [Combination(point, label, {}) for point in points for label in named]
    setups = [variants.setup(cell.point, named[cell.dispatcher]) for cell in cells]
    check_options_reach(grid, setups)
    origin = _base(cells, setups, scenario, base or {})
    setups, days, notes = by_day(setups, runner.days_of(setups[0].scenario))
    chosen = seed_list(days.seeds(chosen[0]) if days else chosen, len(cells))
    distinct = {id(setup.scenario): setup.scenario for setup in setups}
    varies = {key: "claims" if days else what_varies(each) for key, each in distinct.items()}

    with runner:
        fixed = [varies[id(setup.scenario)] == "nothing" for setup in setups]
        cells = _filled(cells, runner, setups, chosen, fixed)
    runs = [values for cell in cells for values in cell.values]
    if not any(runs):
        raise DispatcherError(f"every run failed. The first: {cells[0].outcomes[chosen[0]].error}")
    notes = [*(note for kind in varies.values() for note in notes_on(kind, scenario)), *notes]
    notes += [note for each in distinct.values() for note in table_notes(each, bool(days))]
    return Sweep(
        scenario=scenario.name,
        keys=list(grid),
        cells=cells,
        confidence=confidence,
        shown=shown_metrics(names, runs),
        notes=list(dict.fromkeys(notes)),
        base=origin,
        days={seed: days.label(seed) for seed in chosen if days},
        about={label: about(dispatcher) for label, dispatcher in named.items()},
    )


def _base(
    cells: list[Combination], setups: list[Setup], scenario: Scenario, wanted: Mapping[str, Any]
) -> Point:
    fitting = [
        (setup.scenario.settings != scenario.settings, cell.point)
        for cell, setup in zip(cells, setups, strict=True)
        if all(key in cell.point and cell.point[key] == value for key, value in wanted.items())
    ]
    if not fitting:
        raise InputError(f"base: no combination has {point_text(wanted)}. Use the sweep's values.")
    return min(fitting, key=lambda each: each[0])[1]


def _filled(
    cells: list[Combination],
    runner: Runner,
    setups: list[Setup],
    seeds: list[int],
    fixed: list[bool],
) -> list[Combination]:
    """A cell whose scenario is `fixed`, and whose first seeds agree, needs no more of them."""

    def extend(which: list[int], more: list[int]) -> None:
        for at, outcomes in zip(which, runner.run([setups[at] for at in which], more), strict=True):
            cells[at].outcomes.update(zip(more, outcomes, strict=True))

    first = SEEDS_TO_SEE_CHANCE if any(fixed) else len(seeds)
    extend(list(range(len(cells))), seeds[:first])
    settled = [same and repeats(cell.values) for same, cell in zip(fixed, cells, strict=True)]
    extend([at for at, done in enumerate(settled) if not done], seeds[first:])
    return [
        cell._replace(outcomes={seeds[0]: cell.outcomes[seeds[0]]}, one_day=True) if done else cell
        for cell, done in zip(cells, settled, strict=True)
    ]
