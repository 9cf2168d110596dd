"""What the commands that make many runs share."""

import inspect
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from time import monotonic
from typing import Annotated, Any

import typer

from ..display import printable
from .options import (
    JsonOption,
    OverwriteOption,
    ScenarioArgument,
    SetOption,
    WithOption,
    open_scenario,
)
from .terminal import progress_bar, stdout_reserved

_SECONDS_PER_FRAME = 0.2

DispatchersOption = Annotated[
    list[str] | None,
    typer.Option(
        "--dispatcher",
        "-d",
        help="NAME, NAME:KEY=VALUE,… or FILE.py:CLASS. May be repeated. Default: the scenario's.",
    ),
]
SeedsOption = Annotated[int, typer.Option(min=1, help="How many days to draw.")]
FirstSeedOption = Annotated[int, typer.Option(min=0, help="The seed of the first of those days.")]


@dataclass(frozen=True, kw_only=True)
class ManyRuns:
    """The options of every command that makes many runs."""

    overrides: SetOption = None
    processes: WithOption = None
    workers: Annotated[
        int | None,
        typer.Option(
            "--workers", "-j", help="How many runs to make at once. Default: one per core."
        ),
    ] = None
    scheduler: Annotated[
        str | None, typer.Option(metavar="ADDRESS", help="Run on this Dask cluster instead.")
    ] = None
    cache: Annotated[
        Path | None,
        typer.Option(metavar="DIR", help="Keep finished runs here. Default: your cache folder."),
    ] = None
    no_cache: Annotated[bool, typer.Option("--no-cache", help="Neither reuse nor keep runs.")] = (
        False
    )
    resume: Annotated[
        bool, typer.Option("--resume", help="Also reuse the finished runs of your own code.")
    ] = False
    out: Annotated[
        Path | None, typer.Option(metavar="DIR", help="Save the results in this folder.")
    ] = None
    overwrite: OverwriteOption = False
    as_json: JsonOption = False

    @contextmanager
    def running(self, marker: str) -> Iterator[dict[str, Any]]:
        """Gives the experiment's keyword arguments. `marker` is the file that marks its folder."""
        from ..saving import check_target

        if self.out:
            check_target(self.out.expanduser(), self.overwrite, marker)
        with stdout_reserved(self.as_json), progress_bar("Running", animated=False) as show:
            drawn = 0.0

            def progress(done: int, asked: int) -> None:
                nonlocal drawn
                if show and monotonic() - drawn > _SECONDS_PER_FRAME:
                    drawn = monotonic()
                    show(done / asked)

            yield self._keywords() | {"progress": progress}

    def conclude(self, found: Any, well: bool = True) -> None:
        """Print first, so that a full disk loses no finding. Exits with 1 unless all went well."""

        print(found.to_json() if self.as_json else found.summary(), flush=True)
        if self.out:
            with stdout_reserved(self.as_json):
                found.save(self.out, self.overwrite)
                print(f"\nSaved in {printable(self.out)}")
        if not well:
            raise typer.Exit(1)

    def _keywords(self) -> dict[str, Any]:
        cache = False if self.no_cache else self.cache or True
        given = {name: getattr(self, name) for name in ("workers", "scheduler", "resume")}
        return given | {"cache": cache, "processes": self.processes or ()}


@dataclass(frozen=True, kw_only=True)
class Experiment(ManyRuns):
    """The options of every command that asks a question of a scenario."""

    scenario: ScenarioArgument
    metrics: Annotated[
        list[str] | None,
        typer.Option(
            "--metric", help="Also show this metric, or your own FILE.py:NAME. May be repeated."
        ),
    ] = None
    confidence: Annotated[float, typer.Option(help="The confidence level of the intervals.")] = 0.95
    whole_log: Annotated[
        bool, typer.Option("--whole-log", help="Run a log of several days as one, not day by day.")
    ] = False

    def _keywords(self) -> dict[str, Any]:
        given = {"confidence": self.confidence, "whole_log": self.whole_log}
        scenario = open_scenario(self.scenario, self.overrides)
        return super()._keywords() | given | {"scenario": scenario, "metrics": self.metrics or ()}


def with_shared_options(command: Callable[..., None]) -> Callable[..., None]:
    """The fields of the class that the first parameter has become options of the command."""
    first, *own = inspect.signature(command).parameters.values()
    shared = inspect.signature(first.annotation).parameters

    def parsed(**given: Any) -> None:
        command(first.annotation(**{name: given.pop(name) for name in shared}), **given)

    required = [each for each in shared.values() if each.default is each.empty]
    every = [*required, *own, *(each for each in shared.values() if each not in required)]
    every = [each.replace(kind=each.KEYWORD_ONLY) for each in every]
    parsed.__signature__ = inspect.Signature(every)  # type: ignore[attr-defined]
    parsed.__annotations__ = {each.name: each.annotation for each in every}
    parsed.__doc__ = command.__doc__
    return parsed
