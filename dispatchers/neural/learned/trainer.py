"""`desim train --policy learned`."""

from typing import Any

import numpy as np

from desim.errors import InputError
from desim.learning.days import training_days
from desim.registry import load_dispatcher
from desim.scenario.parsing import checked, parse_override
from desim.training import Job, Summary
from desim.training.arrays import Arrays

from ..extra import TO_TRAIN, require
from .habits import fit_habits

_TURNS_BEFORE_A_VARIANT = 3


def train(job: Job, **options: Any) -> Summary:
    """The options are those of `evolution.Options`."""
    require(TO_TRAIN)
    from ..learner import train_network
    from .evolution import Course, Evolution, Options

    if job.device != "cpu":
        raise InputError("'learned' spends its time simulating, on the CPU. Leave out --device.")
    settings = checked(Options, options)
    courses = [Course(job.scenario_of, _TURNS_BEFORE_A_VARIANT)]
    if settings.also:
        load_dispatcher(settings.also_limit)  # A misspelt name must not wait for its turn.
        change = dict([parse_override(settings.also)])
        job.scenario.with_overrides(change)  # Nor must a misspelt key.
        courses.append(
            Course(lambda day: job.scenario_of(day).with_overrides(change), 1, settings.also_limit)
        )
    job.play("learned", [0])  # Otherwise every worker would compile it.
    learner = Evolution(courses, _habits(job, settings.days), settings, job.seed)
    return train_network(job, learner, settings)


def _habits(job: Job, count: int) -> Arrays:
    """None from a day that is always the same, since they would show the dispatcher its future."""
    if not count or job.repeats_its_claims():
        return {}
    days = training_days(np.random.default_rng(job.seed), count)
    return fit_habits([(job.scenario_of(day), day) for day in days])
