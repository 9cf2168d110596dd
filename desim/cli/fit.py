"""desim fit"""

import json
from pathlib import Path
from typing import Annotated

import typer

from ..display import printable
from .init import CouriersOption, keys_by_option, scenario_path
from .options import JsonOption, OverwriteOption, SetOption, key_values


def fit(
    log: Annotated[
        Path, typer.Argument(metavar="LOG", help="An order log, or a scenario that reads one.")
    ],
    couriers: CouriersOption = None,
    overrides: SetOption = None,
    out: Annotated[
        Path, typer.Option(metavar="PATH", help="The scenario to write; the plot goes beside it.")
    ] = Path("fitted.toml"),
    overwrite: OverwriteOption = False,
    as_json: JsonOption = False,
) -> None:
    """Write a scenario that generates days like a log's."""
    from ..saving import check_target

    out = scenario_path(out)
    plot = out.with_suffix(".png")
    for path in (out, plot):
        check_target(path, overwrite)

    from ..experiments.fit.run import fit_log
    from ..plots.fit import fit_figure
    from ..plots.style import save_figure

    with keys_by_option():
        fitted = fit_log(log, couriers, key_values(overrides))
    save_figure(fit_figure(fitted), plot, overwrite)
    fitted.save(out, overwrite)
    for note in fitted.proposal.notes:
        typer.echo(f"Note: {printable(note)}", err=True)
    if as_json:
        days = {"days": fitted.whole.days, "fitted_days": fitted.fitted.days}
        days["held_out_days"] = fitted.held_out.days if fitted.held_out else 0
        print(json.dumps(days | {"checks": fitted.checks, "baseline": fitted.baseline}, indent=2))
    else:
        print(f"{fitted.summary()}\n\nWrote {printable(out)} and {printable(plot)}.")
