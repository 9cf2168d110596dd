"""The user's own modules: importing them afresh, and the files that go with them to a cluster."""

import importlib
import logging
import os
import sys
from collections import deque
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from functools import cache
from importlib.resources import files
from pathlib import Path
from types import ModuleType

from .versions import own_folders

_SENT = (
    *(".py", ".json", ".toml", ".yaml", ".yml", ".txt", ".csv", ".npy", ".npz", ".pkl", ".joblib"),
    *(".safetensors", ".pt", ".pth", ".onnx", ".h5", ".keras", ".ubj", ".model", ".bin"),
    *(".parquet", ".arrow", ".feather", ".db", ".sqlite", ".duckdb", ".so"),
)
_MOST_NEARBY_BYTES = 50_000_000
_MOST_NEARBY_ENTRIES = 10_000


@cache
def is_installed(path: str) -> bool:
    """Whether it is part of Python, of an installed library or of desim."""
    in_library = not {"site-packages", "dist-packages"}.isdisjoint(Path(path).parts)
    return in_library or any(map(Path(path).is_relative_to, _installed_folders()))


@cache
def _installed_folders() -> list[Path]:
    homes = [Path(os.__file__).parent, Path(str(files("numpy"))).parent]
    return [*homes, *(home.resolve() for home in homes), *own_folders()]


def own_modules() -> dict[str, ModuleType]:
    """Those imported so far from the user's own Python files, and the packages that hold them."""
    modules = dict(sys.modules)
    own: set[str] = set()
    fixed = {"__main__", "__mp_main__", "desim"}
    for name, module in modules.items():
        file = getattr(module, "__dict__", {}).get("__file__")
        if isinstance(file, str) and os.sep in file:
            # Machine code cannot be imported twice.
            renewable = file.endswith(".py") and not is_installed(file)
            (own if renewable else fixed).add(name.partition(".")[0])
    own -= fixed
    return {name: module for name, module in modules.items() if name.partition(".")[0] in own}


@contextmanager
def fresh_imports(folders: Iterable[Path]) -> Iterator[None]:
    """Meanwhile the user's modules are imported anew, from these folders first."""

    def take_out() -> dict[str, ModuleType]:
        return {name: sys.modules.pop(name) for name in own_modules()}

    earlier, path, no_bytecode = take_out(), list(sys.path), sys.dont_write_bytecode
    sys.path[:0] = map(str, folders)
    # Python would prefer bytecode to an edit that was made within the same second.
    sys.dont_write_bytecode = True
    importlib.invalidate_caches()
    try:
        yield
    finally:
        take_out()
        sys.modules.update(earlier)
        sys.path[:], sys.dont_write_bytecode = path, no_bytecode


def files_under(folders: Iterable[Path]) -> dict[Path, bytes]:
    """Code and data in these folders and below, as far as there is room: code and small first."""
    paths, waiting, seen = [], deque(folders), 0
    while waiting and seen < _MOST_NEARBY_ENTRIES:
        for entry in sorted(waiting.popleft().glob("[!.]*")):
            seen += 1
            if not os.access(entry, os.R_OK) or (entry.is_symlink() and entry.is_dir()):
                continue
            if entry.is_file() and entry.suffix in _SENT:
                paths.append(entry)
            elif entry.is_dir() and not os.access(entry / "pyvenv.cfg", os.F_OK):
                waiting.append(entry)
    found, room, left_out = {}, _MOST_NEARBY_BYTES, list(waiting)
    for path in sorted(set(paths), key=lambda path: (path.suffix != ".py", path.stat().st_size)):
        room -= path.stat().st_size
        if room >= 0:
            found[path] = path.read_bytes()
        else:
            left_out.append(path)
    if left_out:
        logging.getLogger("desim").warning(
            f"The dispatcher's folder is too large to copy whole: {left_out[0]} and "
            f"{len(left_out) - 1:,} more are left out. Name any that it needs in an option."
        )
    return found
