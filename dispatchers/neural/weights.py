"""Weight files: arrays in safetensors, with a format version and a description of their inputs."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import numpy as np

from desim.errors import InputError
from desim.formats import Format
from desim.training.arrays import Arrays, parse_arrays, write_arrays
from desim.version import VERSION

FORMAT = Format(1, "Give a file that `desim train` wrote, or train again.", 1_000_000_000)
WEIGHTS = "weights.safetensors"
SHIPPED = Path(__file__).parent / "shipped"

Features = Mapping[str, list[str]]  # for each kind of input, its columns in order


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
    header = {"format": FORMAT.version, "version": VERSION, "policy": weights.policy}
    header |= {"features": weights.features, "settings": weights.settings, "origin": weights.origin}
    write_arrays(path, weights.arrays, header, overwrite)


def load_weights(source: str | Path, policy: str) -> Weights:
    """`source` is a weight file or a training folder."""
    path = Path(source).expanduser()
    path = path / WEIGHTS if path.is_dir() else path
    header = FORMAT.read(path, dict, parse_arrays)
    arrays = header["arrays"]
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
