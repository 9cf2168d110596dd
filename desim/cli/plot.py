"""desim plot"""

from pathlib import Path
from typing import Annotated

import typer

from ..display import printable
from ..errors import InputError
from .options import OverwriteOption

_TIME = "a time such as 12:30 or '2025-03-14 12:30', or a time since the start such as 2h"
FromOption = Annotated[
    str | None, typer.Option("--from", metavar="TIME", help=f"Begin at {_TIME}.")
]
UntilOption = Annotated[
    str | None, typer.Option("--until", metavar="TIME", help="End at such a time.")
]


def plot(
    run: Annotated[Path, typer.Argument(metavar="RUN", help="A folder from desim run --out.")],
    out: Annotated[
        Path | None,
        typer.Option(
            metavar="PATH",
            help="A folder, or a .png, .svg or .pdf file for one sheet. Default: RUN/plots.",
        ),
    ] = None,
    only: Annotated[
        list[str] | None,
        typer.Option(
            metavar="NAME",
            help="service, fleet-state, claim-timeline, delivery-times, courier-timeline or map. "
            "May be repeated.",
        ),
    ] = None,
    file_format: Annotated[
        str | None, typer.Option("--format", metavar="FORMAT", help="png (default), svg or pdf.")
    ] = None,
    animate: Annotated[
        bool, typer.Option("--animate", help="Write a GIF instead, by default of the peak.")
    ] = False,
    start: FromOption = None,
    end: UntilOption = None,
    overwrite: OverwriteOption = False,
) -> None:
    """Draw a run's timelines, fleet, service, delivery times and map."""
    from ..results.loading import load_run

    result, out = load_run(run), (out or run / "plots").expanduser()
    from ..plots import save_animation, save_plots

    if animate or out.suffix.lower() == ".gif":
        if only or file_format:
            raise InputError("--only and --format are for plots. Leave them out to animate.")
        path = out / "replay.gif" if out.is_dir() or not out.suffix else out
        written = [save_animation(result, path, start=start, end=end, overwrite=overwrite)]
    else:
        written = save_plots(
            result,
            out,
            only=only or (),
            format=file_format,
            start=start,
            end=end,
            overwrite=overwrite,
        )
    for path in written:
        print(f"Wrote {printable(path)}")
