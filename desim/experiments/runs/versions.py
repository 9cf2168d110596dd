"""The versions that decide a run's result."""

import hashlib
from functools import cache
from importlib.metadata import version
from importlib.resources import files
from pathlib import Path

from ...version import VERSION

_LIBRARIES = ("NumPy", "SciPy", "Numba", "SimPy")


@cache
def own_folders() -> list[Path]:
    return [Path(str(files(package))).resolve() for package in ("desim", "desim.dispatchers")]


@cache
def versions() -> dict[str, str]:
    """Of desim, down to its code and weights, and of the libraries that it computes with."""
    digest = hashlib.sha256()
    for root in own_folders():
        for path in sorted(root.rglob("*")):
            if path.suffix in (".py", ".safetensors", ".npz", ".toml", ".json"):
                digest.update(path.relative_to(root).as_posix().encode() + path.read_bytes())
    libraries = {name: version(name) for name in _LIBRARIES}
    return {"desim": f"{VERSION}+{digest.hexdigest()[:16]}", **libraries}
