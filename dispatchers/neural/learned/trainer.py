"""`desim train --policy learned`."""

from collections.abc import Mapping
from typing import Any

from desim.errors import InputError
from desim.scenario.parsing import checked
from desim.training import Job, Summary

from ..evaluation import CR, CTD, Scores
from ..extra import TO_TRAIN, require

# The points of completion rate that a checkpoint forfeits for being 1% slower than the reference.
_SLOWNESS_PENALTY = 2.0


def train(job: Job, **options: Any) -> Summary:
    """The options are those of `evolution.Options`."""
    require(TO_TRAIN)
    from ..training import run_training
    from .evolution import REFERENCE, Evolution, Options

    if job.device != "cpu":
        raise InputError("'learned' spends its time simulating, on the CPU. Leave out --device.")
    settings = checked(Options, options)
    if REFERENCE not in settings.baselines:
        raise InputError(f"baselines must include '{REFERENCE}', which checkpoints are held to.")

    def merit(scores: Scores, baselines: Mapping[str, Scores]) -> float:
        slower = (scores[CTD] or 0.0) / (baselines[REFERENCE][CTD] or 1.0) - 1
        return (scores[CR] or 0.0) - _SLOWNESS_PENALTY * max(0.0, slower)

    return run_training(job, Evolution(job.scenario, settings, job.seed), settings, merit)
