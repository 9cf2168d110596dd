"""desim compare"""

from typing import Annotated

import typer

from .experiments import (
    DispatchersOption,
    Experiment,
    FirstSeedOption,
    MetricOption,
    SeedsOption,
    with_shared_options,
)


@with_shared_options
def compare(
    shared: Experiment,
    dispatchers: DispatchersOption,
    seeds: SeedsOption = 20,
    first_seed: FirstSeedOption = 0,
    precision: Annotated[
        list[str] | None,
        typer.Option(
            metavar="METRIC=WIDTH",
            help="Add seeds until differences are known to ± this, as in CR=0.005 or CTD=10s.",
        ),
    ] = None,
    max_seeds: Annotated[int, typer.Option(min=1, help="The most that --precision runs.")] = 1000,
    metrics: MetricOption = None,
) -> None:
    """Run dispatchers on the same days, and say which is better."""
    from ..experiments.compare import result, run

    stated = [text.rpartition("=") for text in precision or []]
    with shared.running(result.MARKER) as how:
        found = run.compare(
            dispatchers=dispatchers,
            seeds=range(first_seed, first_seed + seeds),
            metrics=metrics or (),
            precision={name.strip() or "CR": width for name, _, width in stated} or None,
            max_seeds=max_seeds,
            **how,
        )
    shared.conclude(found, well=not found.failed)
