"""desim run"""

import json

from .options import DispatcherOption, ScenarioArgument, SeedOption, SetOption, open_scenario


def run(
    scenario: ScenarioArgument,
    dispatcher: DispatcherOption = "hungarian",
    seed: SeedOption = 0,
    overrides: SetOption = None,
) -> None:
    """Simulate one day with one dispatcher."""
    from ..running import simulate

    print(json.dumps(simulate(open_scenario(scenario, overrides), dispatcher, seed).metrics))
