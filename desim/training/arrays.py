"""Named arrays under a JSON header, in safetensors: the form of weights and of checkpoints."""

import json
from pathlib import Path
from typing import Any

import numpy as np
from safetensors import SafetensorError, safe_open
from safetensors.numpy import save

from ..formats import Stated
from ..saving import new_file

Arrays = dict[str, np.ndarray]


def write_arrays(path: Path, arrays: Arrays, header: Stated, overwrite: bool) -> None:
    contiguous = {name: np.array(array, order="C") for name, array in arrays.items()}
    with new_file(path, overwrite) as staged:
        staged.write_bytes(save(contiguous, {"desim": json.dumps(header)}))


def parse_arrays(path: Path) -> Stated:
    """For `Format.read`: the header's keys, and "arrays"."""
    try:
        with safe_open(path, "numpy") as file:
            header = json.loads(file.metadata()["desim"])
            return header | {"arrays": {name: file.get_tensor(name) for name in file.keys()}}  # noqa: SIM118
    except (SafetensorError, KeyError, TypeError, ValueError):
        raise ValueError(
            "it is not a safetensors file that `desim train` wrote. Pickled files are never read"
        ) from None


def prefixed(named: dict[str, Any], prefix: str) -> dict[str, Any]:
    return {prefix + name: value for name, value in named.items()}


def part_of(named: dict[str, Any], prefix: str) -> dict[str, Any]:
    """The reverse of `prefixed`."""
    return {name[len(prefix) :]: value for name, value in named.items() if name.startswith(prefix)}
