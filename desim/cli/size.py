"""desim size"""

from typing import Annotated

import typer

from .experiments import (
    Experiment,
    with_shared_options,
)
from .options import (
    DispatcherOption,
    only_dispatcher,
)


@with_shared_options
def size(
    shared: Experiment,
    target: Annotated[
        list[str],
        typer.Option(
            help='Such as "CR>=0.95" or "90% within 45min on 9 days in 10". May be repeated.'
        ),
    ],
    dispatchers: DispatcherOption = None,
    seeds: Annotated[
        int, typer.Option(min=2, help="How many days to search on. More are added where in doubt.")
    ] = 10,
    plan: Annotated[bool, typer.Option(help="Also plan shifts by weekday and hour.")] = True,
    shortest_shift: Annotated[str, typer.Option(help="The shortest shift, in whole hours.")] = "3h",
    longest_shift: Annotated[str, typer.Option(help="The longest shift, in whole hours.")] = "8h",
    max_couriers: Annotated[
        int | None, typer.Option(min=1, help="The largest constant fleet to try.")
    ] = None,
) -> None:
    """Find the smallest fleet and a shift plan that meet a target."""
    from ..experiments.size import result, run

    with shared.running(result.MARKER) as how:
        found = run.size(
            target=target,
            dispatcher=only_dispatcher(dispatchers),
            seeds=seeds,
            plan=plan,
            shortest_shift=shortest_shift,
            longest_shift=longest_shift,
            max_couriers=max_couriers,
            **how,
        )
    shared.conclude(found)
