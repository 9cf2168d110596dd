"""Writing output so that an interruption leaves either all of it or none."""

import os
import shutil
import tempfile
from collections.abc import Collection, Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path

from .errors import InputError

_UNFINISHED = ".partial"


def check_target(path: Path, overwrite: bool, marker: str | None = None) -> None:
    """Refuse a path that holds something. Call it before long work too, to fail early.

    With `marker` the output is a folder, and only a folder with that file in it may be replaced.
    """
    vacant = bool(marker) and _is_empty_folder(path)
    if path.exists() and not vacant:
        if not (path / marker if marker else path).is_file():
            raise InputError(f"{path} exists and is not output of this kind. Choose another path.")
        if not overwrite:
            raise InputError(
                f"{path} already exists. Choose another path, or ask to --overwrite it."
            )
    home = path if vacant else next(up for up in path.absolute().parents if up.exists())
    if not (home.is_dir() and os.access(home, os.W_OK | os.X_OK)):
        raise InputError(f"{path}: {home} is not a folder you can write in. Choose another path.")


@contextmanager
def new_file(path: str | Path, overwrite: bool = False) -> Iterator[Path]:
    """A path to write to, which becomes `path` when the block ends well."""
    path = Path(path).expanduser()
    check_target(path, overwrite)
    with _staging(path, path.parent) as staging:
        yield staging / path.name
        check_target(path, overwrite)
        (staging / path.name).replace(path)


def write_files(contents: Mapping[Path, bytes], overwrite: bool = False) -> None:
    """Write none if any is refused. A file that already has its content needs no `overwrite`."""
    changed = {
        path: content
        for path, content in contents.items()
        if not (path.is_file() and path.stat().st_size == len(content))
        or path.read_bytes() != content
    }
    for path in changed:
        check_target(path, overwrite)
    for path, content in changed.items():
        with new_file(path, overwrite) as staged:
            staged.write_bytes(content)


@contextmanager
def new_folder(
    path: str | Path, marker: str, overwrite: bool = False, ours: Collection[str] = ()
) -> Iterator[Path]:
    """Likewise for a folder. Write the `marker` last.

    Files that the user added to a replaced folder are kept. `ours` names those that are not theirs.
    """
    path = Path(path).expanduser()
    check_target(path, overwrite, marker)
    path = path.resolve()
    # An empty folder is filled, not replaced: it may be the working folder, or a mount point.
    fill = _is_empty_folder(path)
    with _staging(path, path if fill else path.parent) as staging:
        new = staging / "new"
        new.mkdir()
        yield new
        check_target(path, overwrite and not fill, marker)
        if fill:
            for entry in sorted(new.iterdir(), key=lambda entry: entry.name == marker):
                entry.rename(path / entry.name)
        elif path.exists():
            _swap(path, new, staging / "old", {*ours, *(entry.name for entry in new.iterdir())})
        else:
            new.rename(path)


def _swap(path: Path, new: Path, old: Path, replaced: set[str]) -> None:
    # The user's files are copied first, so that no moment has them in the staging folder alone.
    shutil.copytree(
        path,
        new,
        symlinks=True,
        ignore=lambda folder, _: replaced if Path(folder) == path else (),
        dirs_exist_ok=True,
    )
    try:
        path.rename(old)
        new.rename(path)
    finally:
        if not path.exists():
            old.rename(path)


def _is_empty_folder(path: Path) -> bool:
    return path.is_dir() and all(entry.suffix == _UNFINISHED for entry in path.iterdir())


@contextmanager
def _staging(path: Path, home: Path) -> Iterator[Path]:
    staging = None
    try:
        home.mkdir(parents=True, exist_ok=True)
        staging = tempfile.mkdtemp(prefix=f".{path.name[:40]}.", suffix=_UNFINISHED, dir=home)
        yield Path(staging)
    except OSError as error:
        if not error.errno or (error.filename and _UNFINISHED not in str(error.filename)):
            raise
        # Name the user's path, not the staging folder that is about to go.
        raise OSError(error.errno, os.strerror(error.errno), str(path)) from error
    finally:
        if staging:
            shutil.rmtree(staging, ignore_errors=True)


def is_table_name(name: object) -> bool:
    """One that is safe as the name of a file."""
    return isinstance(name, str) and len(name) <= 100 and name.replace("-", "_").isidentifier()
