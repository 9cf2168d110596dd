"""`desim train --policy learned`."""

import math
from collections.abc import Mapping
from typing import Any

from desim.errors import InputError
from desim.registry import load_dispatcher
from desim.scenario.parsing import checked
from desim.training import Job, Summary

from ..evaluation import CR, CTD, Scores
from ..extra import TO_TRAIN, require


def train(job: Job, **options: Any) -> Summary:
    """The options are those of `evolution.Options`."""
    require(TO_TRAIN)
    from ..training import run_training
    from .evolution import USUAL_PRICE, Evolution, Options

    if job.device != "cpu":
        raise InputError("'learned' spends its time simulating, on the CPU. Leave out --device.")
    settings = checked(Options, options)
    load_dispatcher(settings.also_limit)  # A misspelt name must not wait for the end.

    def merit(scores: Scores, baselines: Mapping[str, Scores]) -> float:
        return (scores[CR] or 0.0) - USUAL_PRICE * math.log(scores[CTD] or 1.0)

    learner = Evolution(job.scenario, settings, job.seed)
    return run_training(job, learner, settings, merit, learner.calibrate)
