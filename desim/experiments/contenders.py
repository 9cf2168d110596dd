"""A dispatcher packed so that any worker can make a fresh one for each run."""

import hashlib
import importlib
import sys
import tempfile
from collections.abc import Iterable, Iterator, Mapping
from contextlib import chdir, contextmanager, nullcontext, suppress
from dataclasses import dataclass, field, replace
from functools import cache
from importlib.metadata import entry_points
from importlib.util import cache_from_source
from itertools import count
from pathlib import Path
from typing import Any

from ..errors import InputError
from ..registry import (
    BUILT_IN,
    ENTRY_POINT_GROUP,
    Spec,
    load_dispatcher,
    name_of,
    parse_spec,
    plugin_names,
)
from .cloning import clone, snapshot
from .sources import Sources, existing

MOST_DISPATCHERS = 100
_MOST_BYTES = 500_000_000  # of the files that travel with a dispatcher


@dataclass(frozen=True)
class Contender:
    name: str
    spec: Spec
    frozen: bytes | None = None  # an object, as it was when the experiment began
    files: dict[Path, bytes] = field(default_factory=dict)
    modules: dict[str, Path] = field(default_factory=dict)
    folder: Path | None = None  # the working folder, if it has files
    digest: str = ""
    known: bool = False  # whether the digest covers all that decides what it does

    @property
    def built_in(self) -> bool:
        return self.frozen is None and self.spec.target in BUILT_IN

    def checked(self) -> "Contender":
        """Fail now, rather than in every run, if it cannot be loaded."""
        with self.fresh():
            return self

    @contextmanager
    def fresh(self) -> Iterator[Any]:
        """The dispatcher, with no trace of earlier runs in it or in the user's modules."""
        if self.frozen is not None:
            yield load_dispatcher(clone(self.frozen), self.spec)
            return
        here = self if self._on_this_disk() else self._copied()
        inside = chdir(here.folder) if here.folder else nullcontext()
        with inside, _own_imports(here.modules, here.spec.file):
            yield load_dispatcher(self.name, here.spec)

    def _on_this_disk(self) -> bool:
        same = (path.is_file() and path.read_bytes() == data for path, data in self.files.items())
        return all(same) and (self.folder is None or self.folder.is_dir())

    def _copied(self) -> "Contender":
        """With its files laid out under a scratch folder as they were under the root."""
        assert self.folder
        root = Path(_scratch().name) / self.digest

        def moved(path: Path) -> Path:
            return root / path.relative_to(path.anchor)

        moved(self.folder).mkdir(parents=True, exist_ok=True)
        for path, content in self.files.items():
            if not moved(path).exists():
                moved(path).parent.mkdir(parents=True, exist_ok=True)
                moved(path).write_bytes(content)
        packed = {str(place) for path in self.files for place in (path, *path.parents[:-1])}
        options = _with_texts(
            self.spec.options, lambda text: str(moved(Path(text))) if text in packed else text
        )
        target, file = self.spec.target, self.spec.file
        target = target.replace(str(file), str(moved(file)), 1) if file else target
        modules = {name: moved(folder) for name, folder in self.modules.items()}
        return replace(self, spec=Spec(target, options), modules=modules, folder=moved(self.folder))


def pack(dispatcher: Any, options: Mapping[str, Any] | None = None) -> Contender:
    """`options` are laid over those that the dispatcher is given with."""
    name = name_of(dispatcher)
    if not isinstance(dispatcher, str):
        return Contender(name, Spec(name, dict(options or {})), snapshot(dispatcher))
    spec, sources = parse_spec(dispatcher), Sources()
    target, given = spec.target, {**spec.options, **(options or {})}
    if spec.file is not None:
        if spec.file.is_file() and not target.endswith(".py"):
            path = spec.file.resolve()
            target = f"{path}:{target.rpartition(':')[2]}"
            sources.add_code(path, path.parent)
    elif ":" in target:
        sources.add_module(target.partition(":")[0], Path.cwd())
    elif target not in BUILT_IN and target in plugin_names():
        sources.add_module(entry_points(group=ENTRY_POINT_GROUP)[target].module, Path.cwd())
    sources.add_named(given)
    spec = Spec(target, _with_texts(given, _in_full))
    paths = [path for path in sorted(sources.files) if path.is_file()]
    whole = sum(path.stat().st_size for path in paths) <= _MOST_BYTES
    files = {path: path.read_bytes() for path in paths if whole or path.suffix == ".py"}
    _forget_bytecode(files)
    folder = Path.cwd() if files else None
    content = [(path, hashlib.sha256(data).hexdigest()) for path, data in files.items()]
    described = repr([spec, folder, content, sorted(sources.surroundings.items())])
    digest = hashlib.sha256(described.encode()).hexdigest()
    known = whole and _is_plain(given)
    return Contender(name, spec, None, files, sources.modules, folder, digest, known)


def _forget_bytecode(paths: Iterable[Path]) -> None:
    """Python would prefer it to an edit that was made within the same second."""
    for path in paths:
        if path.suffix == ".py":
            with suppress(OSError):
                Path(cache_from_source(str(path))).unlink()


def _in_full(text: str) -> str:
    path = existing(text)
    return str(path) if path and (text.startswith("~") or Path(text).is_absolute()) else text


def _is_plain(value: Any) -> bool:
    """Whether its `repr` tells all about it."""
    if isinstance(value, list | tuple | dict):
        return all(map(_is_plain, value.items() if isinstance(value, dict) else value))
    return isinstance(value, str | int | float | None)


def _with_texts(value: Any, change: Any) -> Any:
    if isinstance(value, dict):
        return {key: _with_texts(part, change) for key, part in value.items()}
    if isinstance(value, list):
        return [_with_texts(part, change) for part in value]
    return change(value) if isinstance(value, str) else value


@cache
def _scratch() -> tempfile.TemporaryDirectory[str]:
    return tempfile.TemporaryDirectory(prefix="desim-")


@contextmanager
def _own_imports(modules: dict[str, Path], file: Path | None) -> Iterator[None]:
    """Import these modules anew, and afterwards put back those that had their names."""

    def take_out() -> dict[str, Any]:
        names = [name for name in list(sys.modules) if name.partition(".")[0] in modules]
        return {name: sys.modules.pop(name) for name in names}

    if not modules and not file:
        yield
        return
    earlier, path = take_out(), list(sys.path)
    sys.path[:0] = dict.fromkeys(map(str, modules.values()))
    importlib.invalidate_caches()
    try:
        yield
    finally:
        take_out()
        sys.modules.update(earlier)
        sys.path[:] = path


def labelled(dispatchers: Any) -> dict[str, Any]:
    """One dispatcher, several, or a mapping from labels. A repeated name gets a number."""
    if isinstance(dispatchers, Mapping):
        named = {str(label): dispatcher for label, dispatcher in dispatchers.items()}
    else:
        named = {}
        single = isinstance(dispatchers, str) or not isinstance(dispatchers, Iterable)
        for dispatcher in [dispatchers] if single else dispatchers:
            label = name = name_of(dispatcher)
            repeats = count(2)
            while label in named:
                label = f"{name} #{next(repeats)}"
            named[label] = dispatcher
    if not 1 <= len(named) <= MOST_DISPATCHERS:
        raise InputError(f"give from 1 to {MOST_DISPATCHERS} dispatchers, not {len(named)}.")
    return named
