"""desim size"""

from typing import Annotated

import typer

from . import experiments as shared
from .options import (
    USUAL_DISPATCHER,
    DispatcherOption,
    JsonOption,
    OverwriteOption,
    ScenarioArgument,
    SetOption,
    only_dispatcher,
    open_scenario,
)


def size(
    scenario: ScenarioArgument,
    target: Annotated[
        list[str],
        typer.Option(help='Such as "CR>=0.95", "CTD<=30min" or "90% within 45min". Repeat it.'),
    ],
    dispatchers: DispatcherOption = None,
    seeds: Annotated[
        int, typer.Option(min=2, help="Days to search on; three times as many others confirm.")
    ] = 10,
    plan: Annotated[bool, typer.Option(help="Also plan shifts by the hour.")] = True,
    shortest_shift: Annotated[str, typer.Option(help="In whole hours.")] = "3h",
    longest_shift: Annotated[str, typer.Option(help="In whole hours.")] = "8h",
    max_couriers: Annotated[
        int | None, typer.Option(min=1, help="The largest constant fleet to try.")
    ] = None,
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
    """Find the smallest fleet, and a shift plan, that meets a service target."""
    from ..experiments import sizing, storage

    shared.check_out(out, overwrite, storage.SIZING_MARKER)
    with shared.many_runs(workers, scheduler, cache, no_cache, as_json) as how:
        found = sizing.size(
            open_scenario(scenario, overrides),
            target,
            only_dispatcher(dispatchers) or USUAL_DISPATCHER,
            seeds,
            plan=plan,
            shortest_shift=shortest_shift,
            longest_shift=longest_shift,
            max_couriers=max_couriers,
            confidence=confidence,
            resume=resume,
            **how,
        )
    shared.conclude(found, out, overwrite, as_json, well=True)
