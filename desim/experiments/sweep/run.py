"""Running every combination of some scenario and dispatcher keys."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any, Unpack

from ...errors import DesimError, DispatcherError, InputError
from ...scenario.scenario import Scenario
from ...statistics.intervals import check_confidence
from ...statistics.measures import names_in, shown_metrics
from ..chance import NOTES, SEEDS_TO_SEE_CHANCE, Varies, repeats, what_varies
from ..runs.jobs import Setup
from ..runs.packing import Packed, labelled, pack
from ..runs.runner import How, Runner, seed_list
from .findings import Cell
from .grids import points_of
from .result import Sweep

_OPTION = "dispatcher."


def sweep(
    scenario: Scenario | str | Path,
    grid: Mapping[str, Any],
    dispatchers: Any = "lookahead",
    seeds: int | Sequence[int] = 10,
    *,
    metrics: Sequence[str] = (),
    confidence: float = 0.95,
    **how: Unpack[How],
) -> Sweep:
    """Run each dispatcher at each point of the grid, on the same seeds.

    `grid` maps dotted scenario keys, or "dispatcher.OPTION", to lists of values.
    """
    check_confidence(confidence)
    points = points_of(grid)
    if "dispatcher" in grid:
        raise InputError("name the dispatchers apart from the grid: with -d, or `dispatchers`.")
    for section in grid.keys() & {"claims", "couriers"}:
        raise InputError(f"{section} is a whole section. Vary a key in it: {section}.KEY.")
    named = labelled(dispatchers)
    chosen = seed_list(seeds, len(points) * len(named))
    runner = Runner(**how)
    scenario = runner.load(scenario)
    cells, setups = _prepare(scenario, points, named)

    def extend(which: list[int], more: list[int]) -> None:
        for at, outcomes in zip(which, runner.run([setups[at] for at in which], more), strict=True):
            cells[at].outcomes.update(zip(more, outcomes, strict=True))

    fixed = any(cell.varies == "nothing" for cell in cells)
    first = SEEDS_TO_SEE_CHANCE if fixed else len(chosen)
    with runner:
        extend(list(range(len(cells))), chosen[:first])
        settled = [cell.varies == "nothing" and repeats(cell.values) for cell in cells]
        extend([at for at, done in enumerate(settled) if not done], chosen[first:])
    for cell, done in zip(cells, settled, strict=True):
        for seed in chosen[1:first] if done else ():
            del cell.outcomes[seed]

    known = names_in(values for cell in cells for values in cell.values)
    if not known:
        raise DispatcherError(f"every run failed. The first: {cells[0].outcomes[chosen[0]].error}")
    notes = [note for cell in cells for note in NOTES[cell.varies]]
    notes += [note for setup in setups for note in setup.scenario.tables.notes]
    shown = shown_metrics(metrics, known)
    return Sweep(scenario.name, list(grid), cells, confidence, shown, list(dict.fromkeys(notes)))


def _prepare(
    base: Scenario, points: list[dict[str, Any]], named: dict[str, Any]
) -> tuple[list[Cell], list[Setup]]:
    """Every point is checked before anything runs."""
    variants: dict[str, tuple[Scenario, Varies]] = {}
    contenders: dict[tuple[str, str], Packed] = {}
    cells, setups, latest = [], [], base
    removes = any(value is None for point in points for value in point.values())
    for point in points:
        keys = {key: value for key, value in point.items() if not key.startswith(_OPTION)}
        options = {key.removeprefix(_OPTION): point[key] for key in point if key not in keys}
        try:
            if repr(keys) not in variants:
                # Going on from the last variant reuses a table or network that it had to read.
                latest = (base if removes else latest).with_overrides(keys)
                variants[repr(keys)] = latest, what_varies(latest)
            for label, dispatcher in named.items():
                if (label, repr(options)) not in contenders:
                    contenders[label, repr(options)] = pack(dispatcher, options)
        except DesimError as error:
            where = ", ".join(f"{key}={value}" for key, value in point.items())
            raise type(error)(f"at {where}: {error}") from error.__cause__
        variant, varies = variants[repr(keys)]
        for label in named:
            cells.append(Cell(point, label, varies, {}))
            setups.append(Setup(variant, contenders[label, repr(options)]))
    return cells, setups
