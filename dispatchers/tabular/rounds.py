"""The training loop of both tables: simulate days, count, solve, and keep the best table."""

import json
import math
import time
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any, Protocol
from zipfile import BadZipFile

import numpy as np
from pydantic import Field, ValidationError
from scipy import sparse

from desim.errors import InputError
from desim.mdp import Counts, Experience
from desim.plots.style import new_figure, save_figure
from desim.running import simulate
from desim.saving import new_file
from desim.settings import Section
from desim.training import Job, Summary

from .tables import FORMAT_VERSION, TABLE_FILE, Across

CHECKPOINT = "checkpoint.npz"
# Days for learning, for choosing and for reporting are apart, and far from those that users run.
_VALIDATION, _TEST, _LEARNING = 10**8, 2 * 10**8, 10**9
# The weight that earlier rounds' counts keep, as they came from other policies.
_MEMORY = 0.7
_ALWAYS_SHOWN = ("completion_rate", "click_to_delivery_s")

Plots = dict[str, Callable[[Any], Any]]  # by file name, what draws on an Axes


class Options(Section):
    rounds: int = Field(3, ge=1, le=10_000)
    days: int = Field(10, ge=1, le=10_000)  # in each round
    check_days: int = Field(4, ge=1, le=10_000)  # for choosing a table; as many for reporting
    gamma: float = Field(gt=0, lt=1)  # the discount over a minute
    zones: Across  # along each side


class Learner(Protocol):
    dispatcher: type
    score: str
    sign: int  # 1 if a higher score is better, else -1
    baselines: tuple[str, ...]
    shape: tuple[int, int]  # states and actions
    first: Any  # the table to begin with

    def sample(self, table: Any, seed: int) -> Experience: ...

    def solve(self, table: Any, counts: Counts, steps: Experience) -> tuple[Any, Plots]: ...


@dataclass
class _Progress:
    table: Any
    best: Any = None
    counts: Counts | None = None
    scores: list[float] = field(default_factory=list)
    plots: Plots = field(default_factory=dict)  # of the best table, if this call made it


def read_options(kind: type[Options], job: Job, given: dict[str, Any]) -> Any:
    if job.device != "cpu":
        raise InputError("Tables are learned on the CPU. Leave out --device.")
    try:
        return kind.model_validate(given)
    except ValidationError as error:
        fault = error.errors()[0]
        cause = fault["msg"].removeprefix("Value error, ")
        raise InputError(" ".join(["--option", *map(str, fault["loc"])]) + f": {cause}") from None


def train_in_rounds(job: Job, options: Options, learner: Learner) -> Summary:
    deadline = time.monotonic() + (job.seconds or math.inf)
    resumed = job.resume and (job.out / CHECKPOINT).exists()
    progress = _load(job, learner) if resumed else _Progress(learner.first)
    day_seconds = 0.0

    def time_is_up() -> bool:
        return time.monotonic() + 2 * options.check_days * day_seconds > deadline

    while len(progress.scores) < options.rounds and not (day_seconds and time_is_up()):
        days = []
        for day in range(options.days):
            began = time.monotonic()
            seed = _LEARNING * (job.seed + 1) + 10_000 * len(progress.scores) + day
            days.append(learner.sample(progress.table, seed))
            day_seconds = time.monotonic() - began
            if time_is_up():
                break
        _finish_round(job, options, learner, progress, Experience.join(days))

    policy = progress.best.policy
    progress.best.save(job.out / TABLE_FILE)
    _draw(job, progress.plots)
    summary = {"dispatcher": f"{policy}:table={job.out}", "rounds": len(progress.scores)}
    for name in (policy, *learner.baselines):
        dispatcher = learner.dispatcher(progress.best) if name == policy else name
        suffix = "" if name == policy else f"[{name}]"
        means = _means(job, dispatcher, _TEST, options.check_days, learner.score)
        summary |= {metric + suffix: mean for metric, mean in means.items()}
    return summary


def _finish_round(
    job: Job, options: Options, learner: Learner, progress: _Progress, steps: Experience
) -> None:
    counts = Counts.of(steps, *learner.shape)
    progress.counts = counts + progress.counts * _MEMORY if progress.counts else counts
    progress.table, plots = learner.solve(progress.table, progress.counts, steps)
    dispatcher = learner.dispatcher(progress.table)
    means = _means(job, dispatcher, _VALIDATION, options.check_days, learner.score)
    score = means[learner.score] or 0.0
    if all(learner.sign * (score - earlier) >= 0 for earlier in progress.scores):
        progress.best = progress.table
        progress.best.save(job.out / TABLE_FILE)
        progress.plots = plots
    progress.scores.append(score)
    _save(job, progress)
    figures = ", ".join(f"{name} {mean:.6g}" for name, mean in means.items() if mean is not None)
    job.report(f"seed {job.seed}, round {len(progress.scores)} of {options.rounds}: {figures}")


def _draw(job: Job, plots: Plots) -> None:
    for name, draw in plots.items():
        figure = new_figure()
        draw(figure.add_subplot())
        save_figure(figure, job.out / f"{name}.png", overwrite=True)


def _means(job: Job, dispatcher: Any, first: int, days: int, score: str) -> dict[str, Any]:
    runs = [simulate(job.scenario, dispatcher, first + day).metrics for day in range(days)]
    means = {}
    for name in (score, *_ALWAYS_SHOWN):
        defined = [value for run in runs if (value := run[name]) is not None]
        means[name] = sum(defined) / len(defined) if defined else None
    return means


def _save(job: Job, progress: _Progress) -> None:
    assert progress.counts
    tables = {name: getattr(progress, name).model_dump() for name in ("table", "best")}
    state = json.dumps({"format": FORMAT_VERSION, "scores": progress.scores, **tables})
    outcomes = progress.counts.outcomes.tocoo()
    with new_file(job.out / CHECKPOINT, overwrite=True) as path:
        np.savez_compressed(
            path,
            state=state,
            places=outcomes.coords,
            times=outcomes.data,
            totals=[progress.counts.rewards, progress.counts.durations],
        )


def _load(job: Job, learner: Learner) -> _Progress:
    path, (states, actions) = job.out / CHECKPOINT, learner.shape
    try:
        with np.load(path, allow_pickle=False) as saved:
            state = json.loads(saved["state"].item())
            table, best = (type(learner.first)(**state[name]) for name in ("table", "best"))
            rewards, durations = saved["totals"]
            if state["format"] != FORMAT_VERSION or rewards.shape != learner.shape:
                raise ValueError
            entries = saved["times"], tuple(saved["places"])
            outcomes = sparse.csr_array(entries, (states * actions, states + 1))
            return _Progress(table, best, Counts(outcomes, rewards, durations), state["scores"])
    except (ValueError, KeyError, TypeError, EOFError, BadZipFile):
        raise InputError(
            f"{path} is damaged, or has other zones or another format. Resume with the options "
            "and version that made it, or train into another folder."
        ) from None
