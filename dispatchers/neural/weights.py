"""Weight files: arrays in safetensors, with a format version and a description of their inputs."""

import json
from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import numpy as np
from safetensors import SafetensorError, safe_open
from safetensors.numpy import save

from desim.errors import InputError
from desim.saving import new_file
from desim.version import VERSION

FORMAT_VERSION = 1
SHIPPED = Path(__file__).parent / "shipped"

Arrays = dict[str, np.ndarray]
Features = Mapping[str, list[str]]  # for each kind of input, its columns in order

_LARGEST_FILE = 1_000_000_000


@dataclass(frozen=True)
class Weights:
    policy: str
    arrays: Arrays
    features: Features
    settings: dict[str, Any]  # what it takes to rebuild the network
    origin: dict[str, Any] = field(default_factory=dict)  # how it was trained

    def check_features(self, expected: Features) -> None:
        """Refuse weights that were trained on other inputs than this desim computes."""
        for kind in sorted({*self.features, *expected}):
            theirs, ours = self.features.get(kind), expected.get(kind)
            if theirs != ours:
                raise InputError(
                    f"the weights expect the {kind} features {theirs}, but this desim computes "
                    f"{ours}. Train them again, or use the desim that made them."
                )

    def check_shapes(self, expected: Mapping[str, Any]) -> None:
        """Refuse arrays that do not fit the network whose own arrays are `expected`."""
        for name in sorted({*self.arrays, *expected}):
            theirs, ours = (
                tuple(arrays[name].shape) if name in arrays else "absent"
                for arrays in (self.arrays, expected)
            )
            if theirs != ours:
                raise InputError(
                    f"the weights do not fit their own settings: '{name}' is {theirs} and should "
                    f"be {ours}. Train them again."
                )


def save_weights(weights: Weights, path: Path, overwrite: bool = False) -> None:
    header = {"format": FORMAT_VERSION, "version": VERSION, "policy": weights.policy}
    header |= {"features": weights.features, "settings": weights.settings, "origin": weights.origin}
    write_arrays(path, weights.arrays, header, overwrite)


def load_weights(source: str | Path, policy: str) -> Weights:
    """`source` is a weight file or a training folder."""
    path = Path(source).expanduser()
    path = path / "weights.safetensors" if path.is_dir() else path
    arrays, header = read_arrays(path)
    if header.get("policy") != policy:
        found = f"'{header['policy']}'" if "policy" in header else "resuming a training"
        raise InputError(f"{path} is for {found}. Give weights that were trained for '{policy}'.")
    parts = [header.get(part) for part in ("features", "settings", "origin")]
    if not all(isinstance(part, dict) for part in parts):
        raise InputError(f"{path} lacks its features or settings. Train the weights again.")
    for name, array in arrays.items():
        if not np.isfinite(array).all():
            raise InputError(f"{path}: '{name}' holds NaN or infinity. Train the weights again.")
    return Weights(policy, arrays, *parts)  # type: ignore[arg-type]


def write_arrays(path: Path, arrays: Arrays, header: dict[str, Any], overwrite: bool) -> None:
    contiguous = {name: np.array(array, order="C") for name, array in arrays.items()}
    with new_file(path, overwrite) as staged:
        staged.write_bytes(save(contiguous, {"desim": json.dumps(header)}))


def read_arrays(path: Path) -> tuple[Arrays, dict[str, Any]]:
    if not path.is_file():
        raise InputError(f"there is no file {path}. Give one that `desim train` wrote.")
    if path.stat().st_size > _LARGEST_FILE:
        raise InputError(f"{path}: over {_LARGEST_FILE:,} bytes is too large for weights.")
    try:
        with safe_open(path, "numpy") as file:
            header = json.loads(file.metadata()["desim"])
            version = header["format"]
            arrays = {name: file.get_tensor(name) for name in file.keys()}  # noqa: SIM118
    except (SafetensorError, KeyError, TypeError, ValueError, RecursionError):
        raise InputError(
            f"{path} is damaged, or is not a safetensors file that `desim train` wrote. "
            "Pickled files are never read."
        ) from None
    if version != FORMAT_VERSION:
        raise InputError(
            f"{path} has format {version!r}, and this desim reads format {FORMAT_VERSION}. "
            "Upgrade desim, or train again."
        )
    return arrays, header
