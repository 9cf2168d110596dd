"""`desim train --policy learned`."""

from typing import Any

from desim.errors import InputError
from desim.registry import load_dispatcher
from desim.scenario.parsing import checked
from desim.training import Job, Summary

from ..extra import TO_TRAIN, require


def train(job: Job, **options: Any) -> Summary:
    """The options are those of `evolution.Options`."""
    require(TO_TRAIN)
    from ..learner import train_network
    from .evolution import Evolution, Options

    if job.device != "cpu":
        raise InputError("'learned' spends its time simulating, on the CPU. Leave out --device.")
    settings = checked(Options, options)
    load_dispatcher(settings.also_limit)  # A misspelt name must not wait for the end.
    return train_network(job, Evolution(job.scenario, settings, job.seed), settings)
