"""The one training loop: improve, validate, keep the best, and test it on days apart."""

import time
from collections.abc import Callable, Sequence

import numpy as np

from ..learning.days import testing_days, validation_days
from ..statistics.measures import label_of, show
from .arrays import Arrays, part_of, prefixed
from .checkpoint import CHECKPOINT, FORMAT, Row, Standing, load_checkpoint, save_checkpoint
from .job import Job, Summary
from .learner import Learner, TrainingSettings
from .plot import save_training_plot
from .scores import Scores, mean_scores

PLOT = "training.png"
_VALIDATIONS = 6
_SECONDS_BETWEEN_CHECKPOINTS = 5.0


def run_training(
    job: Job,
    learner: Learner,
    settings: TrainingSettings,
    log: Callable[[Row], None] = lambda row: None,
) -> Summary:
    """Train one seed into `job.out`. Only the test days' figures are fit to be reported."""
    run = _Run(job, learner, settings)
    # Before the long work, so that a misspelt baseline is found at once.
    baselines = run.score_baselines(run.validation_days)
    if job.resume and (job.out / CHECKPOINT).exists():
        run.resume()
    run.spend_budget(log)
    save_training_plot(run.standing.history, baselines, job.out / PLOT, learner.step)
    return run.test()


class _Run:
    def __init__(self, job: Job, learner: Learner, settings: TrainingSettings) -> None:
        self.job, self.learner, self.settings = job, learner, settings
        self.validation_days = validation_days(settings.validation_days)
        self.standing = Standing(settings.recipe())
        self.selected = learner.policy()
        self.best: Scores = {}  # of the selected policy, on the validation days
        self.latest: Scores = {}

    def resume(self) -> None:
        self.standing, state, self.selected = load_checkpoint(self.job.out, self.standing.recipe)
        with FORMAT.reading(self.job.out / CHECKPOINT):
            self.learner.restore(state)
        if self.standing.selected_iteration:  # Stored scores may be another version's.
            self.best = self._score(self.selected, self.validation_days)

    def spend_budget(self, log: Callable[[Row], None]) -> None:
        job, learner, standing = self.job, self.learner, self.standing
        history, saved = standing.history, standing.seconds
        began = time.monotonic() - standing.seconds
        cpu_began = time.process_time() - standing.cpu_seconds
        by_iterations = job.seconds is None or "iterations" in self.settings.model_fields_set
        last_iteration = self.settings.iterations if by_iterations else np.inf
        last_second = standing.seconds + (job.seconds or np.inf)

        def progress() -> float:
            standing.seconds = time.monotonic() - began
            standing.cpu_seconds = time.process_time() - cpu_began
            return min(1.0, max(standing.seconds / last_second, len(history) / last_iteration))

        # However short the time, there is one iteration.
        done = progress() if history else 0.0
        while done < 1:
            iteration = len(history) + 1
            figures = learner.improve(np.random.default_rng([job.seed, iteration]), done)
            history.append(row := {"iteration": iteration, **figures})
            before, done = done, progress()
            if self._validation_is_due(before, done):
                self._validate(row)
                done = progress()
            row["seconds"] = standing.seconds
            log(row)
            if done == 1 or standing.seconds - saved >= _SECONDS_BETWEEN_CHECKPOINTS:
                save_checkpoint(job.out, standing, learner.state(), self.selected)
                saved = standing.seconds
                where = f"seed {job.seed}: {done:4.0%}, {learner.step} {iteration}"
                job.report(where + _in_words(self.latest))
        if not part_of(history[-1], "validation/"):  # Resumed with a spent budget.
            self._validate(history[-1])

    def test(self) -> Summary:
        job, learner, standing = self.job, self.learner, self.standing
        selected, final = learner.finish(self.selected), learner.policy()
        dispatcher = self._save(selected, standing.selected_iteration, learner.files[0])
        self._save(final, len(standing.history), learner.files[1])

        days = testing_days(self.settings.test_days)
        job.report(f"seed {job.seed}: testing on days {days[0]} to {days[-1]}")
        scores = self._score(selected, days)
        unchanged = all(np.array_equal(selected[name], final[name]) for name in final)
        beside = {"final": scores if unchanged else self._score(final, days)}
        if learner.untrained is not None:
            beside["untrained"] = self._score(learner.untrained, days)
        summary = {
            "dispatcher": dispatcher,
            f"{learner.step}s": len(standing.history),
            f"selected_{learner.step}": standing.selected_iteration,
            "training_s": standing.seconds,
            "training_cpu_s": standing.cpu_seconds,
            "test_days": len(days),
            **scores,
        }
        for name, others in (beside | self.score_baselines(days)).items():
            summary |= {f"{score}[{name}]": value for score, value in others.items()}
        objective = learner.objective
        if job.repeats_its_claims():
            summary["note"] = "Every seed has the same claims: the test days were trained on."
        elif "untrained" in beside and objective(scores) <= objective(beside["untrained"]):
            summary["note"] = "On the test days, it does no better than its untrained start."
        return summary

    def score_baselines(self, days: Sequence[int]) -> dict[str, Scores]:
        return {
            name: mean_scores(self.job.play(name, days), self.learner.shown)
            for name in self.settings.baselines
        }

    def _score(self, policy: Arrays, days: Sequence[int]) -> Scores:
        return mean_scores(self.learner.play(policy, days), self.learner.shown)

    def _validation_is_due(self, before: float, after: float) -> bool:
        standing = self.standing
        # A short time budget must not go mostly on validating.
        affordable = not self.job.seconds or standing.validating_seconds < standing.seconds / 4
        return after == 1 or (affordable and int(after * _VALIDATIONS) > int(before * _VALIDATIONS))

    def _validate(self, row: Row) -> None:
        standing, began, policy = self.standing, time.monotonic(), self.learner.policy()
        self.latest = self._score(policy, self.validation_days)
        row |= prefixed(self.latest, "validation/")
        if not self.best or self.learner.objective(self.latest) >= self.learner.objective(
            self.best
        ):
            standing.selected_iteration = row["iteration"]
            self.selected, self.best = policy, self.latest
            self._save(policy, row["iteration"], self.learner.files[0])  # usable if interrupted
        standing.validating_seconds += time.monotonic() - began

    def _save(self, policy: Arrays, iteration: int, file: str) -> str:
        origin = {"scenario": self.job.scenario.name, "seed": self.job.seed, "iteration": iteration}
        origin |= self.settings.model_dump(mode="json")
        return self.learner.save(policy, self.job.out / file, origin)


def _in_words(scores: Scores) -> str:
    words = [f"{label_of(name)} {show(x, name)}" for name, x in scores.items() if x is not None]
    return f"; validation: {', '.join(words)}" if words else ""
