"""desim compare"""

from typing import Annotated

import typer

from .experiments import (
    DispatchersOption,
    Experiment,
    FirstSeedOption,
    SeedsOption,
    with_shared_options,
)


@with_shared_options
def compare(
    shared: Experiment,
    dispatchers: DispatchersOption = None,
    variants: Annotated[
        list[str] | None,
        typer.Option(
            "--variant",
            metavar="NAME:KEY=VALUE,…",
            help="Compare the scenario with this change to it. May be repeated.",
        ),
    ] = None,
    seeds: SeedsOption = 20,
    first_seed: FirstSeedOption = 0,
    precision: Annotated[
        list[str] | None,
        typer.Option(
            metavar="METRIC=WIDTH",
            help="Add seeds until differences are known to ± this, as in CR=0.005 or CTD=10s.",
        ),
    ] = None,
    max_seeds: Annotated[
        int, typer.Option(min=1, help="The most seeds that --precision may run.")
    ] = 1000,
) -> None:
    """Say which dispatcher or variant does better on the same days."""
    from ..experiments.compare import result, run

    stated = [text.rpartition("=") for text in precision or []]
    with shared.running(result.MARKER) as how:
        found = run.compare(
            dispatchers=dispatchers or None,
            variants=variants,
            seeds=range(first_seed, first_seed + seeds),
            precision={name.strip() or "CR": width for name, _, width in stated} or None,
            max_seeds=max_seeds,
            **how,
        )
    shared.conclude(found, well=not found.failed)
