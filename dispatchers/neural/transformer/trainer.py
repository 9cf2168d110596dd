"""`desim train --policy transformer`."""

from typing import Any

from desim.scenario.parsing import checked
from desim.training import Job, Summary

from ..extra import TO_TRAIN, require


def train(job: Job, **options: Any) -> Summary:
    """The options are those of `options.Options`."""
    require(TO_TRAIN)
    from ..devices import find_device, one_thread
    from ..learner import train_network
    from .learner import TransformerLearner
    from .options import Options

    settings = checked(Options, options)
    learner = TransformerLearner(job.scenario_of, settings, find_device(job.device), job.seed)
    with one_thread():
        return train_network(job, learner, settings)
