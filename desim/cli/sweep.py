"""desim sweep"""

from typing import Annotated

import typer

from . import experiments as shared
from .options import JsonOption, OverwriteOption, ScenarioArgument, SetOption, open_scenario


def sweep(
    scenario: ScenarioArgument,
    vary: Annotated[
        list[str],
        typer.Option(
            metavar="KEY=VALUES",
            help="A scenario key or dispatcher.OPTION, with A,B,C or FROM..TO:STEP. Repeat it.",
        ),
    ],
    dispatchers: shared.DispatchersOption = ["lookahead"],  # noqa: B006
    seeds: shared.SeedsOption = 10,
    first_seed: shared.FirstSeedOption = 0,
    metrics: shared.MetricOption = None,
    confidence: shared.ConfidenceOption = 0.95,
    overrides: SetOption = None,
    workers: shared.WorkersOption = None,
    scheduler: shared.SchedulerOption = None,
    cache: shared.CacheOption = None,
    no_cache: shared.NoCacheOption = False,
    resume: shared.ResumeOption = False,
    out: shared.OutOption = None,
    overwrite: OverwriteOption = False,
    as_json: JsonOption = False,
) -> None:
    """Run every combination of some keys' values."""
    from ..experiments import grids, storage, sweeping

    shared.check_out(out, overwrite, storage.SWEEP_MARKER)
    with shared.many_runs(workers, scheduler, cache, no_cache, as_json) as how:
        found = sweeping.sweep(
            open_scenario(scenario, overrides),
            grids.parse_axes(vary),
            dispatchers,
            range(first_seed, first_seed + seeds),
            metrics=metrics or (),
            confidence=confidence,
            resume=resume,
            **how,
        )
    shared.conclude(found, out, overwrite, as_json, well=not found.failed)
