"""desim validate"""

from typing import Annotated

import typer

from .options import ScenarioArgument, SeedOption, SetOption, open_scenario


def validate(
    scenario: ScenarioArgument,
    seed: SeedOption = 0,
    overrides: SetOption = None,
    dispatchers: Annotated[
        list[str] | None, typer.Option("--dispatcher", "-d", help="Check that this one loads, too.")
    ] = None,
) -> None:
    """Check a scenario, and say what one day of it holds."""
    from ..registry import dispatcher_of, load_dispatcher
    from ..scenario.preview import preview

    loaded = open_scenario(scenario, overrides)
    text = preview(loaded, seed)
    own = loaded.settings.dispatcher and dispatcher_of(loaded)
    for each in filter(None, [own, *(dispatchers or ())]):
        load_dispatcher(each)
    print(text)
