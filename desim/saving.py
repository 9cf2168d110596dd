"""Writing output so that an interruption leaves either all of it or none."""

import shutil
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from .errors import InputError


def check_target(path: Path, overwrite: bool, marker: str | None = None) -> None:
    """Refuse a path that holds something. Call it before long work too, to fail early.

    With `marker` the output is a folder, and only a folder with that file in it may be replaced.
    """
    if not path.exists() or (marker and path.is_dir() and not any(path.iterdir())):
        return
    if not (path / marker if marker else path).is_file():
        raise InputError(f"{path} exists and is not output of this kind. Choose another path.")
    if not overwrite:
        raise InputError(f"{path} already exists. Choose another path, or ask to --overwrite it.")


@contextmanager
def new_file(path: str | Path, overwrite: bool = False) -> Iterator[Path]:
    """A path to write to, which becomes `path` when the block ends well."""
    path = Path(path)
    check_target(path, overwrite)
    with _staging(path) as staging:
        yield staging / path.name
        check_target(path, overwrite)
        (staging / path.name).replace(path)


@contextmanager
def new_folder(path: str | Path, marker: str, overwrite: bool = False) -> Iterator[Path]:
    """Likewise for a folder. Files that the user added to a replaced folder are kept."""
    path = Path(path)
    check_target(path, overwrite, marker)
    path = path.resolve()
    with _staging(path) as staging:
        new, old = staging / "new", staging / "old"
        new.mkdir()
        yield new
        check_target(path, overwrite, marker)
        if path.exists():
            path.rename(old)
        try:
            new.rename(path)
        finally:
            if old.exists() and not path.exists():
                old.rename(path)
        for entry in old.iterdir() if old.exists() else ():
            if not (path / entry.name).exists():
                entry.rename(path / entry.name)


@contextmanager
def _staging(path: Path) -> Iterator[Path]:
    path.parent.mkdir(parents=True, exist_ok=True)
    staging = Path(tempfile.mkdtemp(prefix=f".{path.name}.", suffix=".partial", dir=path.parent))
    try:
        yield staging
    finally:
        shutil.rmtree(staging, ignore_errors=True)
