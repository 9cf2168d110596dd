"""desim calibrate, and desim backtest"""

from dataclasses import replace
from pathlib import Path
from typing import Annotated, Any

import typer

from ..display import printable
from .experiments import ManyRuns, with_shared_options
from .init import CouriersOption, keys_by_option
from .options import DispatcherOption, key_values, only_dispatcher

_REPORT = "report.html"


@with_shared_options
def calibrate(
    shared: ManyRuns,
    log: Annotated[
        str,
        typer.Argument(
            metavar="LOG", help="An order log with delivery times, or a scenario that reads one."
        ),
    ],
    couriers: CouriersOption = None,
    hold_out: Annotated[
        int, typer.Option(metavar="N", help="Keep every Nth day back for the check; 0 for none.")
    ] = 4,
) -> None:
    """Fit a model to what really happened in a log, and check it.

    The model is a scenario. It goes to the folder `model` unless --out names another.
    """
    from ..experiments.provenance import MARKER

    shared = replace(shared, out=shared.out or Path("model"))
    with shared.running(MARKER) as how, keys_by_option():
        from ..experiments.calibrate import run

        found = run.calibrate(log, couriers, key_values(shared.overrides), hold_out=hold_out, **how)
    _conclude(shared, found)


@with_shared_options
def backtest(
    shared: ManyRuns,
    model: Annotated[
        str, typer.Argument(metavar="MODEL", help="A folder from desim calibrate, or any scenario.")
    ],
    log: Annotated[
        Path | None,
        typer.Option("--log", metavar="LOG", help="The log to replay. Default: the model's own."),
    ] = None,
    couriers: CouriersOption = None,
    seeds: Annotated[int, typer.Option(min=1, help="How often to replay each day.")] = 20,
    dispatchers: DispatcherOption = None,
    by: Annotated[
        list[str] | None,
        typer.Option(
            metavar="COLUMN", help="Also show the error by this column of the log. May be repeated."
        ),
    ] = None,
    all_days: Annotated[
        bool, typer.Option("--all-days", help="Also score the days that were fitted to.")
    ] = False,
) -> None:
    """Replay a log on a model, and compare it with what happened."""
    from ..experiments.backtest import result, run

    with shared.running(result.MARKER) as how, keys_by_option():
        found = run.backtest(
            model,
            log,
            couriers,
            seeds,
            dispatcher=only_dispatcher(dispatchers),
            overrides=key_values(shared.overrides),
            by=by or (),
            all_days=all_days,
            **how,
        )
    _conclude(shared, found)


def _conclude(shared: ManyRuns, found: Any) -> None:
    from ..report import write_report

    shared.conclude(found)
    if shared.out:
        page = write_report(shared.out, shared.out / _REPORT, overwrite=True)
        typer.echo(f"The report is {printable(page)}", err=shared.as_json)
