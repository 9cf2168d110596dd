"""What `--resume` needs, and the history beside it."""

import csv
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from pydantic import TypeAdapter

from ..errors import InputError
from ..formats import Format, Stated
from ..saving import new_file
from .arrays import Arrays, parse_arrays, part_of, prefixed, write_arrays

CHECKPOINT, HISTORY = "checkpoint.safetensors", "history.csv"
FORMAT = Format(1, "Remove it to start afresh, or train into another folder.", 1_000_000_000)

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
    arrays = prefixed(state, "state/") | prefixed(selected, "selected/")
    header = {"format": FORMAT.version, "standing": vars(standing)}
    write_arrays(folder / CHECKPOINT, arrays, header, overwrite=True)

    columns = dict.fromkeys(name for row in standing.history for name in row)
    with new_file(folder / HISTORY, overwrite=True) as staged, staged.open("w", newline="") as file:
        writer = csv.DictWriter(file, list(columns))
        writer.writeheader()
        writer.writerows(standing.history)


def load_checkpoint(folder: Path, recipe: dict[str, Any]) -> tuple[Standing, Arrays, Arrays]:
    """The standing, the learner's state and the selected policy."""

    def build(stated: Stated) -> tuple[Standing, Arrays]:
        return TypeAdapter(Standing).validate_python(stated["standing"]), stated["arrays"]

    standing, arrays = FORMAT.read(folder / CHECKPOINT, build, parse_arrays)
    for name, value in standing.recipe.items():
        if recipe.get(name) != value:
            raise InputError(
                f"{folder} was trained with {name}={value!r}, not {recipe.get(name)!r}. "
                "Resume with the same options, or choose another folder."
            )
    return standing, part_of(arrays, "state/"), part_of(arrays, "selected/")
