"""desim train"""

import json
import sys
from functools import partial
from pathlib import Path
from typing import Annotated

import typer

from .options import JsonOption, ScenarioArgument, SetOption, WithOption, key_values, open_scenario


def train(
    scenario: ScenarioArgument,
    policy: Annotated[str, typer.Option(metavar="NAME", help="The dispatcher to train.")],
    out: Annotated[Path, typer.Option(metavar="DIR", help="A new folder for what is learned.")],
    budget: Annotated[
        str | None,
        typer.Option("--time", "--budget", help="The most time for each seed, such as 5min."),
    ] = None,
    seed: Annotated[int, typer.Option(min=0, help="The first training seed.")] = 0,
    seeds: Annotated[int, typer.Option(min=1, help="How many separate trainings to run.")] = 1,
    device: Annotated[str, typer.Option(help="For neural policies: cpu, cuda, …")] = "cpu",
    resume: Annotated[
        bool, typer.Option("--resume", help="Go on with the training that --out holds.")
    ] = False,
    overrides: SetOption = None,
    processes: WithOption = None,
    option: Annotated[
        list[str] | None,
        typer.Option(metavar="KEY=VALUE", help="A setting of the trainer. May be repeated."),
    ] = None,
    as_json: JsonOption = False,
) -> None:
    """Learn a dispatcher from simulated days."""
    from .. import training
    from ..units import parse_quantity

    summaries = training.train(
        open_scenario(scenario, overrides, processes),
        policy,
        out,
        seconds=None if budget is None else parse_quantity(budget, "duration"),
        seed=seed,
        seeds=seeds,
        device=device,
        resume=resume,
        options=key_values(option),
        report=partial(print, file=sys.stderr),
    )
    if as_json:
        print(json.dumps(summaries))
        return
    for summary in summaries:
        print()
        for name, value in summary.items():
            print(f"{name:<36} {value:.6g}" if isinstance(value, float) else f"{name:<36} {value}")
