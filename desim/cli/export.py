"""desim export"""

from pathlib import Path
from typing import Annotated

import typer

from ..display import printable
from .options import OverwriteOption, RunArgument


def export(
    run: RunArgument,
    out: Annotated[Path, typer.Option(metavar="PATH", help="A folder; for geojson, a file.")],
    format: Annotated[
        str | None,
        typer.Option(help="csv, grubhub or geojson. Default: csv, or geojson for a path so named."),
    ] = None,
    overwrite: OverwriteOption = False,
) -> None:
    """Write a stored run in a format that other tools read."""
    from ..results.exports import export

    print(f"Wrote {printable(export(run, out, format, overwrite))}")
