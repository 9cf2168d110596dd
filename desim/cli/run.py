"""desim run"""

import json
from pathlib import Path
from typing import Annotated

import typer

from ..display import printable
from ..errors import InputError
from .options import (
    DispatcherOption,
    JsonOption,
    OverwriteOption,
    ScenarioArgument,
    SetOption,
    WithOption,
    only_dispatcher,
    open_scenario,
)
from .terminal import progress_bar, stdout_reserved


def run(
    scenario: ScenarioArgument,
    dispatchers: DispatcherOption = None,
    seed: Annotated[int | None, typer.Option(min=0, help="Which day to draw. Default: 0.")] = None,
    overrides: SetOption = None,
    processes: WithOption = None,
    out: Annotated[Path | None, typer.Option(metavar="DIR", help="Save the run here.")] = None,
    overwrite: OverwriteOption = False,
    as_json: JsonOption = False,
) -> None:
    """Simulate one day with one dispatcher.

    Given a run folder, repeat that run: its dispatcher and seed become the defaults.
    """
    from ..results.folder import MARKER, read_manifest
    from ..saving import check_target
    from ..scenario.loading import bundled_scenarios

    dispatcher = only_dispatcher(dispatchers)
    if out:
        check_target(out.expanduser(), overwrite, MARKER)
    folder = Path(scenario).expanduser()
    if scenario not in bundled_scenarios() and (folder / MARKER).is_file():
        earlier = read_manifest(folder).info
        seed = earlier.seed if seed is None else seed
        dispatcher = dispatcher or _if_built_in(earlier.dispatcher, folder)
        if earlier.processes and not processes:
            _check_no_own_process(earlier.processes, folder)

    with stdout_reserved(as_json), progress_bar("Simulating") as progress:
        from ..running import simulate

        day = open_scenario(scenario, overrides, processes)
        result = simulate(day, dispatcher, seed or 0, progress=progress)
    if out:
        result.save(out, overwrite)
    if as_json:
        print(json.dumps(result.metrics, indent=2, allow_nan=False))
        for note in result.info.notes:
            typer.echo(f"Note: {printable(note)}", err=True)
    else:
        print(result.summary() + (f"\n\nSaved in {printable(out)}" if out else ""))


def _check_no_own_process(names: list[str], folder: Path) -> None:
    """Those that the scenario's keys bring come first, and need no --with."""
    from ..behaviours import behaviours_of
    from ..results.folder import SCENARIO_FILE

    if own := names[len(list(behaviours_of(open_scenario(str(folder), None)))) :]:
        raise InputError(
            f"{folder} was run with the processes {own}. Name each with --with FILE.py:NAME, "
            f"or run {folder / SCENARIO_FILE} without them."
        )


def _if_built_in(dispatcher: str, folder: Path) -> str:
    """A run folder may come from anyone, so it never chooses code to be run."""
    from ..registry import BUILT_IN
    from ..scenario.specs import parse_spec

    if parse_spec(dispatcher).target not in BUILT_IN:
        raise InputError(
            f"{folder} was run with {dispatcher!r}, which is not a built-in dispatcher. "
            "Name the dispatcher with -d."
        )
    return dispatcher
