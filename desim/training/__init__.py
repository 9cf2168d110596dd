"""Learning a dispatcher from simulated days. `loop.py` is the one loop, for networks and tables."""

from .job import Job, Summary
from .run import RECORD, TRAINERS, Trainer, train

__all__ = ["RECORD", "TRAINERS", "Job", "Summary", "Trainer", "train"]
