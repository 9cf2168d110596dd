"""desim validate"""

from typing import Annotated

import typer

from .options import ScenarioArgument, SeedOption, SetOption, open_scenario


def validate(
    scenario: ScenarioArgument,
    seed: SeedOption = 0,
    overrides: SetOption = None,
    dispatcher: Annotated[
        str | None, typer.Option("--dispatcher", "-d", help="Check that this one loads, too.")
    ] = None,
) -> None:
    """Check a scenario, draw one day of it, and say what that day holds."""
    from ..registry import load_dispatcher
    from ..results.preview import preview

    text = preview(open_scenario(scenario, overrides), seed)
    if dispatcher:
        load_dispatcher(dispatcher)
    print(text)
