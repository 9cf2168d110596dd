"""The training folder: its layout, its checkpoints and its logs."""

import csv
from dataclasses import asdict, dataclass, field
from pathlib import Path
from typing import Any

from desim.errors import InputError
from desim.saving import new_file

from .weights import FORMAT_VERSION, Arrays, read_arrays, write_arrays

WEIGHTS, FINAL = "weights.safetensors", "final.safetensors"
CHECKPOINT, HISTORY, PLOT = "checkpoint.safetensors", "history.csv", "training.png"

Row = dict[str, Any]


@dataclass
class Standing:
    """How far one training seed has come."""

    recipe: dict[str, Any]  # the settings that resuming must not change
    history: list[Row] = field(default_factory=list)  # a row for each iteration
    seconds: float = 0.0
    cpu_seconds: float = 0.0
    validating_seconds: float = 0.0
    selected_iteration: int = 0


def save_checkpoint(folder: Path, standing: Standing, state: Arrays, selected: Arrays) -> None:
    """One file, so that an interruption cannot leave parts that disagree."""
    arrays = {f"state/{name}": array for name, array in state.items()}
    arrays |= {f"selected/{name}": array for name, array in selected.items()}
    header = {"format": FORMAT_VERSION, "standing": asdict(standing)}
    write_arrays(folder / CHECKPOINT, arrays, header, overwrite=True)

    columns = dict.fromkeys(name for row in standing.history for name in row)
    with new_file(folder / HISTORY, overwrite=True) as staged, staged.open("w", newline="") as file:
        writer = csv.DictWriter(file, list(columns))
        writer.writeheader()
        writer.writerows(standing.history)


def load_checkpoint(folder: Path, recipe: dict[str, Any]) -> tuple[Standing, Arrays, Arrays]:
    arrays, header = read_arrays(folder / CHECKPOINT)
    if "standing" not in header:
        raise InputError(f"{folder / CHECKPOINT} is not a checkpoint. Remove it to start afresh.")
    standing = Standing(**header["standing"])
    for name, value in standing.recipe.items():
        if recipe.get(name) != value:
            raise InputError(
                f"{folder} was trained with {name}={value!r}, not {recipe.get(name)!r}. "
                "Resume with the same options, or choose another folder."
            )
    return standing, part_of(arrays, "state/"), part_of(arrays, "selected/")


def part_of(named: dict[str, Any], prefix: str) -> dict[str, Any]:
    return {name[len(prefix) :]: value for name, value in named.items() if name.startswith(prefix)}


class Board:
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
