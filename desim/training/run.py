"""Training a policy by name: its trainer, its seeds, and the record of them in the folder.

A trainer is a function `train(job, *, option=default, …)` that hands a learner to the loop.
"""

import inspect
import json
from collections.abc import Callable, Iterable, Mapping
from importlib import import_module
from pathlib import Path
from typing import Any, NamedTuple

from ..errors import InputError, suggestion
from ..formats import Format
from ..registry import load_process
from ..saving import check_target, new_file
from ..statistics.measures import PRICED_COST
from .job import Job, Summary
from .schedule import Source, schedule_of

RECORD = "training.json"
MOST_SEEDS = 100
_FORMAT = Format(1, "Train into another folder.")


class Trainer(NamedTuple):
    target: str  # module:function, under desim.dispatchers
    score: str  # the figure of the summary by which training seeds are compared, without prices


TRAINERS: dict[str, Trainer] = {
    "transformer": Trainer("neural.transformer.trainer:train", "completion_rate"),
    "learned": Trainer("neural.learned.trainer:train", "completion_rate"),
    "zone-value": Trainer("tabular.zone_learning:train", "completion_rate"),
    "warehouse-policy": Trainer("tabular.warehouse_learning:train", "total_waiting_s"),
}


def train(
    scenario: Source,
    policy: str,
    out: str | Path,
    *,
    processes: Iterable[Any] = (),
    seconds: float | None = None,
    seed: int = 0,
    seeds: int = 1,
    device: str = "cpu",
    resume: bool = False,
    options: Mapping[str, Any] | None = None,
    report: Callable[[str], None] = lambda line: None,
) -> list[Summary]:
    """Train once for each of `seeds` seeds from `seed` on. Several go to `out`/seed-N.

    To train on many operations, give a function that returns the scenario for a day's seed.
    """
    scenario, scenario_of, note = schedule_of(scenario, list(processes))
    out, options = Path(out), dict(options or {})
    trainer = _find(policy, options)
    if seed < 0 or not 1 <= seeds <= MOST_SEEDS:
        raise InputError(f"Give a seed of 0 or more, and from 1 to {MOST_SEEDS} seeds.")
    if seconds is not None and not seconds > 0:
        raise InputError("The time budget must be above zero, such as 2min.")
    settings = scenario.settings.model_dump(mode="json", exclude_defaults=True)
    setup: dict[str, Any] = {"policy": policy, "scenario": settings, "seed": seed, "seeds": seeds}
    setup["processes"] = [load_process(each).name for each in scenario.processes] or None
    _claim_folder(out, setup, resume)

    summaries = []
    try:
        for number in range(seed, seed + seeds):
            folder = out / f"seed-{number}" if seeds > 1 else out
            folder.mkdir(exist_ok=True)
            job = Job(scenario_of, folder, number, seconds, device, resume, report)
            summaries.append({"seed": number, **trainer(job, **options)})
            if note:
                summaries[-1]["days"] = note
            _write_record(out, setup | {"options": options, "summaries": summaries})
    finally:
        if not any(path.is_file() and path.name != RECORD for path in out.rglob("*")):
            _release_folder(out)
    if seeds > 1:
        _plot_spread(out, policy, summaries)
    return summaries


def _find(policy: str, options: dict[str, Any]) -> Callable[..., Summary]:
    if policy not in TRAINERS:
        raise InputError(f"There is no policy '{policy}' to train. {suggestion(policy, TRAINERS)}")
    module, function = TRAINERS[policy].target.split(":")
    trainer = getattr(import_module(f"desim.dispatchers.{module}"), function)
    _, *parameters = inspect.signature(trainer).parameters.values()
    if not any(parameter.kind is parameter.VAR_KEYWORD for parameter in parameters):
        names = [parameter.name for parameter in parameters]
        for key in options.keys() - names:
            raise InputError(f"'{policy}' has no option '{key}'. {suggestion(key, names)}")
    return trainer


def _claim_folder(out: Path, setup: dict[str, Any], resume: bool) -> None:
    check_target(out, overwrite=True, marker=RECORD)
    if not (out / RECORD).exists():
        if resume:
            raise InputError(f"{out} holds no training to resume. Check it, or leave out --resume.")
        _write_record(out, setup)
    elif not resume:
        raise InputError(f"{out} holds a training already. Choose another folder, or --resume it.")
    else:
        earlier = _FORMAT.read(out / RECORD, dict, _parse_record)
        for key, value in json.loads(json.dumps(setup)).items():
            if earlier.get(key) != value:
                raise InputError(
                    f"{out} was trained with a different '{key}'. Resume with the same as in its "
                    f"{RECORD}, or choose another folder."
                )


def _parse_record(path: Path) -> dict[str, Any]:
    return {"format": 1} | json.loads(path.read_bytes())  # The first records stated none.


def _release_folder(out: Path) -> None:
    """Nothing was made, so the same command, corrected, must find the folder free."""
    (out / RECORD).unlink()
    for folder in sorted(out.rglob("*"), reverse=True):
        folder.rmdir()


def _write_record(out: Path, record: dict[str, Any]) -> None:
    with new_file(out / RECORD, overwrite=True) as path:
        path.write_text(
            json.dumps({"format": _FORMAT.version} | record, indent=2), encoding="utf-8"
        )


def _plot_spread(out: Path, policy: str, summaries: list[Summary]) -> None:
    from ..mdp.plots import plot_seed_spread
    from ..plots.style import new_figure, save_figure

    figure = new_figure()
    score = PRICED_COST if PRICED_COST in summaries[0] else TRAINERS[policy].score
    plot_seed_spread({policy: [each[score] for each in summaries]}, score, figure.add_subplot())
    save_figure(figure, out / "seeds.png", overwrite=True)
