"""Finding what a dispatcher's behaviour depends on: its code, its files and its libraries."""

import ast
import hashlib
import os
import sys
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from functools import cache
from importlib.machinery import PathFinder
from importlib.metadata import version
from importlib.resources import files
from importlib.util import find_spec
from pathlib import Path
from typing import Any

_LIBRARIES = ("numpy", "scipy", "numba", "simpy")
# Code that mentions such a file is taken to depend on it. Many are read outside Python.
_DATA_SUFFIXES = (
    *(".json", ".toml", ".yaml", ".yml", ".csv", ".npy", ".npz", ".pkl", ".joblib"),
    *(".safetensors", ".pt", ".pth", ".onnx", ".h5", ".keras", ".ubj", ".model", ".bin"),
    *(".parquet", ".arrow", ".feather", ".db", ".sqlite", ".duckdb", ".so"),
)
_BEYOND_FILES = ("socket.connect", "subprocess.Popen", "os.system", "sqlite3.connect")
UNKNOWABLE = "?"  # stands among the paths for a source that is not a file
_watchers: list[set[str]] = []


@dataclass
class Sources:
    files: set[Path] = field(default_factory=set)
    modules: dict[str, Path] = field(default_factory=dict)  # the user's own, and their folders
    surroundings: dict[str, Any] = field(default_factory=dict)  # libraries and variables

    def add_code(self, path: Path, folder: Path) -> None:
        """A Python file, and whatever it names. Its neighbours are in `folder`."""
        if path in self.files:
            return
        self.files.add(path)
        try:
            nodes = list(ast.walk(ast.parse(path.read_bytes())))
        except (SyntaxError, ValueError):
            return  # Importing it says what is wrong.
        for node in nodes:
            if isinstance(node, ast.Import):
                for alias in node.names:
                    self.add_module(alias.name, folder)
            elif isinstance(node, ast.ImportFrom) and node.module and not node.level:
                self.add_module(node.module, folder)
            elif isinstance(node, ast.Constant) and isinstance(node.value, str):
                self._add_mention(node.value, path.parent, folder)

    def add_module(self, dotted: str, folder: Path) -> None:
        name = dotted.partition(".")[0]
        if name in ("desim", "__main__", *sys.stdlib_module_names, *self.modules):
            return
        found = PathFinder.find_spec(name, [str(folder), *sys.path])
        if found is None and name not in sys.modules:
            found = find_spec(name)
        elif found is None:
            found = sys.modules[name].__spec__
        places = (found.submodule_search_locations or [found.origin or ""]) if found else []
        for place in (Path(place).resolve() for place in places if place):
            if is_installed(place):
                # Installing another version writes the files anew.
                self.surroundings[f"library {name}"] = place.stat().st_mtime_ns
                continue
            self.modules[name] = place.parent
            for path in sorted(place.rglob("*.py")) if place.is_dir() else [place]:
                self.add_code(path, folder)

    def add_named(self, value: Any) -> None:
        """The files, or folders of files, that an option's value names."""
        if isinstance(value, list | dict):
            for part in value.values() if isinstance(value, dict) else value:
                self.add_named(part)
        elif isinstance(value, str) and (path := existing(value)):
            inside = path.rglob("*") if path.is_dir() else [path]
            self.files.update(each for each in inside if each.is_file())

    def _add_mention(self, text: str, *folders: Path) -> None:
        if text.isidentifier():
            if text in os.environ:
                self.surroundings[f"variable {text}"] = os.environ[text]
            if existing(f"{text}.py", folders[-1]):
                self.add_module(text, folders[-1])
        elif text.endswith(_DATA_SUFFIXES):
            found = (existing(text, folder) for folder in (Path(), *folders))
            self.files.update(path for path in found if path and path.is_file())


def existing(text: str, folder: Path = Path()) -> Path | None:
    path = folder / os.path.expanduser(text)  # noqa: PTH111
    # Unlike Path.exists, this takes any text, however long or odd.
    return path.resolve() if text.strip("./~ ") and os.path.exists(path) else None  # noqa: PTH110


def is_installed(path: Path) -> bool:
    """Whether it is part of Python, of an installed library or of desim."""
    in_library = not {"site-packages", "dist-packages"}.isdisjoint(path.parts)
    return in_library or any(path.is_relative_to(root) for root in _installed_roots())


def file_digest(path: str | Path) -> str | None:
    """Of a file's content, or of a folder's names. None if it is not there."""
    try:
        if Path(path).is_dir():
            names = sorted(entry.name for entry in Path(path).iterdir())
            return hashlib.sha256(repr(names).encode()).hexdigest()
        with Path(path).open("rb") as file:
            return hashlib.file_digest(file, "sha256").hexdigest()
    except OSError:
        return None


@cache
def own_digest() -> str:
    """Of desim's code and weights, and of the versions of the libraries that it computes with."""
    digest = hashlib.sha256(repr([version(name) for name in _LIBRARIES]).encode())
    for root in _own_roots():
        for path in sorted(root.rglob("*")):
            if path.suffix in (".py", ".safetensors", ".npz", ".toml", ".json"):
                digest.update(path.relative_to(root).as_posix().encode() + path.read_bytes())
    return digest.hexdigest()


@contextmanager
def watching_reads() -> Iterator[set[str]]:
    """Collects the paths that Python code opens for reading, or lists."""
    _listen()
    opened: set[str] = set()
    _watchers.append(opened)
    try:
        yield opened
    finally:
        _watchers.pop()


def users_files(opened: Iterable[str]) -> set[str]:
    """Without what libraries read for themselves."""
    return {
        name
        for name in opened
        if not name.startswith(("/proc/", "/sys/", "/dev/"))
        and not name.endswith((".pyc", ".nbi", ".nbc"))
        and not is_installed(Path(name))
    }


@cache
def _listen() -> None:
    def note(event: str, details: tuple[Any, ...]) -> None:
        if not _watchers:
            return
        if event in _BEYOND_FILES:
            _watchers[-1].add(UNKNOWABLE)
        elif event in ("open", "os.listdir", "os.scandir") and not isinstance(details[0], int):
            writes = event == "open" and details[2] & (os.O_WRONLY | os.O_CREAT)
            searches = event != "open" and "importlib" in sys._getframe(1).f_code.co_filename
            if not (writes or searches):
                _watchers[-1].add(str(Path(os.fsdecode(details[0] or ".")).absolute()))

    sys.addaudithook(note)


@cache
def _own_roots() -> list[Path]:
    return [Path(str(files(package))).resolve() for package in ("desim", "desim.dispatchers")]


@cache
def _installed_roots() -> list[Path]:
    homes = [Path(os.__file__).parent, Path(str(files("numpy"))).parent]
    return [*homes, *(home.resolve() for home in homes), *_own_roots()]
