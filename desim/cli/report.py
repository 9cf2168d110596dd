"""desim report"""

from pathlib import Path
from typing import Annotated

import typer

from ..display import printable
from .options import OverwriteOption
from .plot import FromOption, UntilOption


def report(
    source: Annotated[
        Path,
        typer.Argument(
            metavar="FOLDER", help="A folder that another desim command wrote with --out."
        ),
    ],
    out: Annotated[
        Path | None,
        typer.Option(metavar="PATH", help="An HTML file. Default: report.html in that folder."),
    ] = None,
    start: FromOption = None,
    end: UntilOption = None,
    overwrite: OverwriteOption = False,
) -> None:
    """Write figures and plots as one HTML file that works offline.

    Runs and comparisons also get a replay. --from and --until choose what it covers.
    """
    from ..report import write_report

    path = (out or source).expanduser()
    if out is None or path.is_dir() or not path.suffix:
        path /= "report.html"
    print(
        f"Wrote {printable(write_report(source, path, start=start, end=end, overwrite=overwrite))}"
    )
