"""What compare, sweep and size share."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from time import monotonic
from typing import Annotated, Any

import typer

from .terminal import progress_bar, stdout_reserved

_SECONDS_PER_FRAME = 0.2

DispatchersOption = Annotated[
    list[str],
    typer.Option("--dispatcher", "-d", help="NAME, NAME:KEY=VALUE,… or FILE.py:CLASS. Repeat it."),
]
SeedsOption = Annotated[int, typer.Option(min=1, help="How many days to draw.")]
FirstSeedOption = Annotated[int, typer.Option(min=0, help="The first of them.")]
MetricOption = Annotated[
    list[str] | None, typer.Option("--metric", help="Show this beside CR and CTD. May be repeated.")
]
ConfidenceOption = Annotated[float, typer.Option(help="The level of the intervals.")]
WorkersOption = Annotated[
    int | None, typer.Option("--workers", "-j", help="Processes to use. Default: one per core.")
]
SchedulerOption = Annotated[
    str | None, typer.Option(metavar="ADDRESS", help="Run on this Dask cluster instead.")
]
CacheOption = Annotated[
    Path | None,
    typer.Option(metavar="DIR", help="Keep finished runs here. Default: your cache folder."),
]
NoCacheOption = Annotated[bool, typer.Option("--no-cache", help="Neither reuse nor keep runs.")]
ResumeOption = Annotated[
    bool, typer.Option("--resume", help="Also reuse the finished runs of your own dispatchers.")
]
OutOption = Annotated[
    Path | None, typer.Option(metavar="DIR", help="Save the tables and plots here.")
]


@contextmanager
def many_runs(
    workers: int | None, scheduler: str | None, cache: Path | None, no_cache: bool, as_json: bool
) -> Iterator[dict[str, Any]]:
    """The keyword arguments that say how an experiment's runs are carried out."""
    with stdout_reserved(as_json), progress_bar("Running", animated=False) as show:
        drawn = 0.0

        def progress(done: int, asked: int) -> None:
            nonlocal drawn
            if show and monotonic() - drawn > _SECONDS_PER_FRAME:
                drawn = monotonic()
                show(done / asked)

        yield {
            "workers": workers,
            "scheduler": scheduler,
            "cache": False if no_cache else cache or True,
            "progress": progress,
        }


def check_out(out: Path | None, overwrite: bool, marker: str) -> None:
    from ..saving import check_target

    if out:
        check_target(out.expanduser(), overwrite, marker)


def conclude(found: Any, out: Path | None, overwrite: bool, as_json: bool, well: bool) -> None:
    """Print first, so that a full disk loses no finding. Exits with 1 unless all went `well`."""
    from ..results.summary import printable

    print(found.to_json() if as_json else found.summary(), flush=True)
    if out:
        with stdout_reserved(as_json):
            found.save(out, overwrite)
            print(f"\nSaved in {printable(out)}")
    if not well:
        raise typer.Exit(1)
