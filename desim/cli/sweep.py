"""desim sweep"""

from typing import Annotated

import typer

from .experiments import (
    DispatchersOption,
    Experiment,
    FirstSeedOption,
    SeedsOption,
    with_shared_options,
)
from .options import key_values


@with_shared_options
def sweep(
    shared: Experiment,
    vary: Annotated[
        list[str],
        typer.Option(
            metavar="KEY=VALUES",
            help="A scenario key or dispatcher.OPTION, with A,B,C or FROM..TO:STEP. "
            "May be repeated.",
        ),
    ],
    dispatchers: DispatchersOption = None,
    base: Annotated[
        list[str] | None,
        typer.Option(
            metavar="KEY=VALUE",
            help="The combination to compare with. "
            "Default: the scenario as it is, or the first values.",
        ),
    ] = None,
    seeds: SeedsOption = 10,
    first_seed: FirstSeedOption = 0,
) -> None:
    """Run every combination of some keys' values."""
    from ..experiments.sweep import grids, result, run

    with shared.running(result.MARKER) as how:
        found = run.sweep(
            grid=grids.parse_axes(vary),
            dispatchers=dispatchers or None,
            base=key_values(base),
            seeds=range(first_seed, first_seed + seeds),
            **how,
        )
    shared.conclude(found, well=not found.failed)
