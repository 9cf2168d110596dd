"""The loop around any learner: budget, validation, checkpoints, the test and the summary."""

import time
from collections.abc import Callable, Mapping, Sequence
from contextlib import closing
from dataclasses import replace
from pathlib import Path
from typing import Annotated, Any, Protocol

import numpy as np
from pydantic import Field

from desim.learning.days import MOST_DAYS, validation_days
from desim.results.metrics import Metrics
from desim.settings import Section
from desim.training import Job, Summary

from . import evaluation, folder
from .evaluation import CR, CTD, Scores, mean_scores
from .folder import Row, Standing, part_of
from .plots import save_training_plot
from .weights import Arrays, Weights, save_weights

_VALIDATIONS = 6
_SECONDS_BETWEEN_CHECKPOINTS = 5.0
_FREE_ON_RESUMING = {"iterations", "test_days", "workers"}

# Of a checkpoint's and the baselines' validation scores. The highest is selected.
Merit = Callable[[Scores, Mapping[str, Scores]], Any]
Days = Annotated[int, Field(ge=1, le=MOST_DAYS)]


class Learner(Protocol):
    def improve(self, rng: np.random.Generator, progress: float) -> Row:
        """One iteration, on `training_days(rng, …)`. `progress` goes from 0 to 1.

        All its randomness comes from `rng`, so that a resumed training equals an unbroken one.
        It returns figures to log, of which "reward/…", "entropy" and "kl" are plotted too.
        """

    def weights(self) -> Weights:
        """A copy of the policy as it is now."""

    def play(self, weights: Weights, days: Sequence[int]) -> list[Metrics]:
        """The metrics of these weights on each day; `evaluation.play_days` will do."""

    def state(self) -> Arrays:
        """All that `restore` needs to carry on."""

    def restore(self, state: Arrays) -> None: ...


class TrainingSettings(Section):
    """What every neural policy's settings begin with."""

    # With a time budget, this limit applies only if it is given.
    iterations: Annotated[int, Field(ge=1)] = 100
    validation_days: Days = 8
    test_days: Days = 20
    baselines: list[str] = ["greedy", "hungarian"]  # noqa: RUF012


def run_training(
    job: Job,
    learner: Learner,
    settings: TrainingSettings,
    merit: Merit = evaluation.completion_first,
    polish: Callable[[Arrays], Arrays] | None = None,
) -> Summary:
    """Train one seed into `job.out`. Only the test days' figures are fit to be reported.

    `polish` makes a last change to the selected weights, before they are saved and tested.
    """
    run = _Run(job, learner, settings, merit)
    run.spend_budget()
    return run.conclude(polish)


class _Run:
    def __init__(
        self, job: Job, learner: Learner, settings: TrainingSettings, merit: Merit
    ) -> None:
        self.job, self.learner, self.settings, self.merit = job, learner, settings, merit
        recipe = settings.model_dump(mode="json", exclude=_FREE_ON_RESUMING)
        self.standing, self.selected = Standing(recipe), learner.weights().arrays
        if job.resume and (job.out / folder.CHECKPOINT).exists():
            self.standing, state, self.selected = folder.load_checkpoint(job.out, recipe)
            learner.restore(state)
        by_iterations = job.seconds is None or "iterations" in settings.model_fields_set
        self.last_iteration = settings.iterations if by_iterations else np.inf
        self.last_second = self.standing.seconds + (job.seconds or np.inf)
        self.validation_days = validation_days(settings.validation_days)
        self.baselines = self._score_baselines(self.validation_days)

    @property
    def progress(self) -> float:
        by_time = self.standing.seconds / self.last_second
        return min(1.0, max(by_time, len(self.standing.history) / self.last_iteration))

    def spend_budget(self) -> None:
        job, standing, learner = self.job, self.standing, self.learner
        began = time.monotonic() - standing.seconds
        cpu_began = time.process_time() - standing.cpu_seconds
        saved = standing.seconds

        def note_time() -> None:
            standing.seconds = time.monotonic() - began
            standing.cpu_seconds = time.process_time() - cpu_began

        with closing(folder.Board(job.out)) as board:
            while (before := self.progress) < 1:
                iteration = len(standing.history) + 1
                figures = learner.improve(np.random.default_rng([job.seed, iteration]), before)
                row = {"iteration": iteration, **figures}
                standing.history.append(row)
                note_time()
                if self._validation_is_due(before):
                    self._validate(row)
                    note_time()
                row["seconds"] = standing.seconds
                board.add(row)
                if self.progress == 1 or standing.seconds - saved >= _SECONDS_BETWEEN_CHECKPOINTS:
                    folder.save_checkpoint(job.out, standing, learner.state(), self.selected)
                    saved = standing.seconds
                    job.report(self._progress_line())

    def conclude(self, polish: Callable[[Arrays], Arrays] | None) -> Summary:
        job, standing, final = self.job, self.standing, self.learner.weights()
        if not part_of(standing.history[-1], "validation/"):  # Resumed with a spent budget.
            self._validate(standing.history[-1])
        arrays = polish(self.selected) if polish else self.selected
        selected = self._save(replace(final, arrays=arrays), standing.selected_iteration)
        self._save(final, len(standing.history), folder.FINAL)
        save_training_plot(standing.history, self.baselines, job.out / folder.PLOT)

        test_days = range(self.settings.test_days)
        job.report(f"seed {job.seed}: testing on days 0 to {test_days[-1]}")
        scores = mean_scores(self.learner.play(selected, test_days))
        beside = {"final": scores, **self._score_baselines(test_days)}
        if polish or standing.selected_iteration < len(standing.history):
            beside["final"] = mean_scores(self.learner.play(final, test_days))
        summary = {
            "dispatcher": _spec(final.policy, job.out / folder.WEIGHTS),
            "iterations": len(standing.history),
            "selected_iteration": standing.selected_iteration,
            "training_s": standing.seconds,
            "training_cpu_s": standing.cpu_seconds,
            "test_days": len(test_days),
            **scores,
        }
        for name, others in beside.items():
            summary |= {f"{score}[{name}]": value for score, value in others.items()}
        if evaluation.repeats_its_claims(job.scenario):
            summary["note"] = "Every seed has the same claims: the test days were trained on."
        return summary

    def _score_baselines(self, days: Sequence[int]) -> dict[str, Scores]:
        return {
            name: mean_scores(evaluation.play_days(self.job.scenario, name, days))
            for name in self.settings.baselines
        }

    def _validation_is_due(self, before: float) -> bool:
        standing, after = self.standing, self.progress
        # A short time budget must not go mostly on validating.
        affordable = not self.job.seconds or standing.validating_seconds < standing.seconds / 4
        return after == 1 or (affordable and int(after * _VALIDATIONS) > int(before * _VALIDATIONS))

    def _validate(self, row: Row) -> None:
        standing, began, weights = self.standing, time.monotonic(), self.learner.weights()
        scores = mean_scores(self.learner.play(weights, self.validation_days))
        row |= {f"validation/{name}": value for name, value in scores.items()}
        best = standing.selected_iteration and self._validated(standing.selected_iteration)
        if not best or self.merit(scores, self.baselines) >= self.merit(best, self.baselines):
            standing.selected_iteration, self.selected = row["iteration"], weights.arrays
        standing.validating_seconds += time.monotonic() - began

    def _validated(self, iteration: int) -> Scores:
        return part_of(self.standing.history[iteration - 1], "validation/")

    def _progress_line(self) -> str:
        standing = self.standing
        iteration = len(standing.history)
        line = f"seed {self.job.seed}: {self.progress:4.0%}, iteration {iteration}"
        latest = next(filter(None, map(self._validated, range(iteration, 0, -1))), None)
        if latest and latest[CTD] is not None:
            line += f", validation CR {latest[CR]:.3f} and CTD {latest[CTD]:,.0f} s"
        return line

    def _save(self, weights: Weights, iteration: int, name: str = folder.WEIGHTS) -> Weights:
        job = self.job
        origin = {"scenario": job.scenario.name, "seed": job.seed, "iteration": iteration}
        weights = replace(weights, origin=origin | self.settings.model_dump(mode="json"))
        save_weights(weights, job.out / name, overwrite=True)
        return weights


def _spec(policy: str, path: Path) -> str:
    return f"{policy}:weights={path.as_posix()}"
