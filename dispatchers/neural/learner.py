"""What training a network adds to the loop: weight files, and the TensorBoard log."""

from abc import abstractmethod
from contextlib import closing
from dataclasses import replace
from pathlib import Path
from typing import Any

from desim.training import Job, Summary
from desim.training.arrays import Arrays
from desim.training.checkpoint import Row
from desim.training.learner import Learner, TrainingSettings

from .weights import WEIGHTS, Weights, save_weights


class NetworkLearner(Learner):
    shown: tuple[str, ...] = ("arrival_distance_m",)
    files = (WEIGHTS, "final.safetensors")

    @abstractmethod
    def weights(self) -> Weights:
        """A copy of the network as it is now."""

    def policy(self) -> Arrays:
        return self.weights().arrays

    def save(self, policy: Arrays, path: Path, origin: dict[str, Any]) -> str:
        weights = replace(self.weights(), arrays=policy, origin=origin)
        save_weights(weights, path, overwrite=True)
        return f"{weights.policy}:weights={path.as_posix()}"


def train_network(job: Job, learner: NetworkLearner, settings: TrainingSettings) -> Summary:
    from desim.training.loop import run_training  # Workers import this file, and draw nothing.

    with closing(_Board(job.out)) as board:
        return run_training(job, learner, settings, board.add)


class _Board:
    """The TensorBoard log. It begins with its first row, which supersedes any later ones there."""

    def __init__(self, folder: Path) -> None:
        self._folder = folder
        self._writer: Any = None

    def add(self, row: Row) -> None:
        from torch.utils.tensorboard import SummaryWriter

        step = row["iteration"]
        self._writer = self._writer or SummaryWriter(self._folder, purge_step=step, flush_secs=10)
        for name, value in row.items():
            if name != "iteration" and isinstance(value, int | float):
                self._writer.add_scalar(name, value, step)

    def close(self) -> None:
        if self._writer:
            self._writer.close()
