"""Arguments that several commands share."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from ..errors import InputError

if TYPE_CHECKING:
    from ..scenario.scenario import Scenario

ScenarioArgument = Annotated[
    str,
    typer.Argument(
        metavar="SCENARIO", help="A bundled name, a TOML file, or a folder from desim or Grubhub."
    ),
]
RunArgument = Annotated[Path, typer.Argument(metavar="RUN", help="A run folder.")]
# A list, since of a plain option given twice the last would win in silence.
DispatcherOption = Annotated[
    list[str] | None,
    typer.Option(
        "--dispatcher",
        "-d",
        help="NAME, NAME:KEY=VALUE,… or FILE.py:CLASS. Default: the scenario's, or lookahead.",
    ),
]
SetOption = Annotated[
    list[str] | None,
    typer.Option("--set", metavar="KEY=VALUE", help="Override a scenario key. May be repeated."),
]
WithOption = Annotated[
    list[str] | None,
    typer.Option(
        "--with", metavar="FILE.py:NAME", help="Add a process of your own. May be repeated."
    ),
]
SeedOption = Annotated[int, typer.Option(min=0, help="Which day to draw.")]
JsonOption = Annotated[bool, typer.Option("--json", help="Print JSON, and nothing else.")]
OverwriteOption = Annotated[
    bool, typer.Option("--overwrite", help="Replace earlier output of the same kind.")
]


def only_dispatcher(given: list[str] | None) -> str | None:
    if given and len(given) > 1:
        raise InputError(
            f"-d is given {len(given)} times, but this command takes one dispatcher. "
            "Run it once for each, or use `desim compare`."
        )
    return given[0] if given else None


def key_values(texts: list[str] | None) -> dict[str, Any]:
    """Of an option that is repeated as KEY=VALUE."""
    from ..scenario.parsing import parse_override

    return dict(map(parse_override, texts or []))


def open_scenario(
    source: str, overrides: list[str] | None, processes: list[str] | None = None
) -> "Scenario":
    from ..scenario.loading import load_scenario

    return load_scenario(source, key_values(overrides)).with_processes(processes or ())
