"""desim tune"""

from typing import Annotated

import typer

from .experiments import Experiment, with_shared_options
from .options import DispatcherOption, only_dispatcher


@with_shared_options
def tune(
    shared: Experiment,
    vary: Annotated[
        list[str],
        typer.Option(
            metavar="KEY=LOW..HIGH",
            help="A scenario key or dispatcher.OPTION, with LOW..HIGH or A,B,C. May be repeated.",
        ),
    ],
    minimise: Annotated[
        str | None,
        typer.Option(
            "--minimise",
            "--minimize",
            metavar="METRIC",
            help="The metric to make least, or your own FILE.py:NAME.",
        ),
    ] = None,
    maximise: Annotated[
        str | None,
        typer.Option(
            "--maximise", "--maximize", metavar="METRIC", help="Or the metric to make greatest."
        ),
    ] = None,
    target: Annotated[
        list[str] | None, typer.Option(help='What must hold, such as "CR>=0.95". May be repeated.')
    ] = None,
    dispatchers: DispatcherOption = None,
    trials: Annotated[int, typer.Option(min=1, help="How many settings to try.")] = 50,
    seeds: Annotated[
        int,
        typer.Option(
            min=1, help="Days for each trial. The winner is checked on four times as many."
        ),
    ] = 5,
) -> None:
    """Search for the settings that give the best value of a metric."""
    from ..experiments.search.space import parse_ranges
    from ..experiments.tune import result, run

    with shared.running(result.MARKER) as how:
        found = run.tune(
            vary=parse_ranges(vary),
            minimise=minimise,
            maximise=maximise,
            target=target or (),
            dispatcher=only_dispatcher(dispatchers),
            seeds=seeds,
            trials=trials,
            **how,
        )
    shared.conclude(found, well=not found.confirmation.failed)
