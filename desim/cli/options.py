"""Arguments that several commands share."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

if TYPE_CHECKING:
    from ..scenario.scenario import Scenario

ScenarioArgument = Annotated[
    str,
    typer.Argument(metavar="SCENARIO", help="A bundled name, a TOML file or a Grubhub folder."),
]
RunArgument = Annotated[Path, typer.Argument(metavar="RUN", help="A run folder.")]
DispatcherOption = Annotated[
    str, typer.Option("--dispatcher", "-d", help="NAME, NAME:KEY=VALUE,… or FILE.py:CLASS.")
]
SetOption = Annotated[
    list[str] | None,
    typer.Option("--set", metavar="KEY=VALUE", help="Override a scenario key. May be repeated."),
]
SeedOption = Annotated[int, typer.Option(min=0, help="Which day to draw.")]
JsonOption = Annotated[bool, typer.Option("--json", help="Print JSON, and nothing else.")]
OverwriteOption = Annotated[
    bool, typer.Option("--overwrite", help="Replace earlier output of the same kind.")
]


def open_scenario(source: str, overrides: list[str] | None) -> "Scenario":
    from ..scenario.loading import load_scenario
    from ..scenario.parsing import parse_override

    return load_scenario(source, dict(map(parse_override, overrides or [])))
