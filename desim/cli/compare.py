"""desim compare"""

from typing import Annotated

import typer

from . import experiments as shared
from .options import JsonOption, OverwriteOption, ScenarioArgument, SetOption, open_scenario


def compare(
    scenario: ScenarioArgument,
    dispatchers: shared.DispatchersOption,
    seeds: shared.SeedsOption = 20,
    first_seed: shared.FirstSeedOption = 0,
    precision: Annotated[
        list[str] | None,
        typer.Option(
            metavar="METRIC=WIDTH",
            help="Add seeds until differences are known to ± this, as in CR=0.005 or CTD=10s.",
        ),
    ] = None,
    max_seeds: Annotated[int, typer.Option(min=1, help="The most that --precision runs.")] = 1000,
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
    """Run dispatchers on the same days, and say which is better."""
    from ..experiments import comparing, storage

    shared.check_out(out, overwrite, storage.MARKER)
    stated = [text.rpartition("=") for text in precision or []]
    with shared.many_runs(workers, scheduler, cache, no_cache, as_json) as how:
        found = comparing.compare(
            open_scenario(scenario, overrides),
            dispatchers,
            range(first_seed, first_seed + seeds),
            metrics=metrics or (),
            confidence=confidence,
            precision={name.strip() or "CR": width for name, _, width in stated} or None,
            max_seeds=max_seeds,
            resume=resume,
            **how,
        )
    shared.conclude(found, out, overwrite, as_json, well=not found.failed)
