"""The command line. Each command imports what it needs when it runs, so that `--help` is quick."""

import gc
import io
import signal
import sys
from typing import Annotated

import typer

from ..errors import DesimError, Terminated
from ..version import VERSION
from . import (
    audit,
    calibrate,
    compare,
    export,
    fit,
    init,
    listing,
    plot,
    report,
    run,
    size,
    sweep,
    train,
    tune,
    validate,
)
from .terminal import PLAINER

app = typer.Typer(
    help="Simulate last-mile dispatch. Try: desim run city",
    no_args_is_help=True,
    add_completion=False,
    rich_markup_mode=None,
    pretty_exceptions_enable=False,
    context_settings={"help_option_names": ["-h", "--help"]},
)
app.command("init")(init.init)
app.command("calibrate")(calibrate.calibrate)
app.command("backtest")(calibrate.backtest)
app.command("run")(run.run)
app.command("plot")(plot.plot)
app.command("report")(report.report)
app.command("compare")(compare.compare)
app.command("sweep")(sweep.sweep)
app.command("size")(size.size)
app.command("tune")(tune.tune)
app.command("audit")(audit.audit)
app.command("export")(export.export)
app.command("validate")(validate.validate)
app.command("list")(listing.list_all)
app.command("fit")(fit.fit)
app.command("train")(train.train)


def _print_version(asked: bool) -> None:
    if asked:
        print(f"desim {VERSION}")
        raise typer.Exit


@app.callback()
def _options(
    version: Annotated[
        bool, typer.Option("--version", callback=_print_version, help="Show the version.")
    ] = False,
) -> None:
    pass


def _terminate(number: int, _: object) -> None:
    raise Terminated(128 + number)  # So that unfinished output is cleared away first.


def main() -> None:
    # Imports make many lasting objects. Searching them for cycles slows a short run.
    gc.set_threshold(200_000)
    signal.signal(signal.SIGTERM, _terminate)
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors=PLAINER)
    try:
        app(prog_name="desim")
    except (DesimError, OSError) as error:
        named = isinstance(error, OSError) and error.filename and error.strerror
        cause = f"{error.filename}: {error.strerror}." if named else error  # type: ignore[union-attr]
        print(f"Error: {cause}", file=sys.stderr)
        sys.exit(2)
    finally:
        gc.freeze()
