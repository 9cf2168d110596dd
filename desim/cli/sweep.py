"""desim sweep"""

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
def sweep(
    shared: Experiment,
    vary: Annotated[
        list[str],
        typer.Option(
            metavar="KEY=VALUES",
            help="A scenario key or dispatcher.OPTION, with A,B,C or FROM..TO:STEP. Repeat it.",
        ),
    ],
    dispatchers: DispatchersOption = ["lookahead"],  # noqa: B006
    seeds: SeedsOption = 10,
    first_seed: FirstSeedOption = 0,
    metrics: MetricOption = None,
) -> None:
    """Run every combination of some keys' values."""
    from ..experiments.sweep import grids, result, run

    with shared.running(result.MARKER) as how:
        found = run.sweep(
            grid=grids.parse_axes(vary),
            dispatchers=dispatchers,
            seeds=range(first_seed, first_seed + seeds),
            metrics=metrics or (),
            **how,
        )
    shared.conclude(found, well=not found.failed)
