"""A dispatcher or other code, packed so that any worker can make a fresh one for each run."""

import hashlib
import os
import tempfile
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import chdir, contextmanager, nullcontext
from dataclasses import dataclass, field, replace
from functools import cache, cached_property
from itertools import count
from pathlib import Path
from typing import Any

from ...errors import InputError
from ...registry import BUILT_IN, load_dispatcher, name_of
from ...scenario.specs import Spec, parse_spec
from .copying import clone, snapshot
from .user_code import files_under, fresh_imports, own_modules

MOST_DISPATCHERS = 100
_MOST_BYTES = 500_000_000  # of the files that options name

Loader = Callable[[Any, Spec], Any]  # from a text or an object, and its parts, to what is called


@dataclass(frozen=True)
class Packed:
    name: str
    spec: Spec
    frozen: bytes | None = None  # an object, as it was when the experiment began
    files: dict[Path, bytes] = field(default_factory=dict)  # likewise
    imports: tuple[Path, ...] = ()  # the folders that its modules are imported from
    homes: tuple[Path, ...] = ()  # the folders whose other files it may need
    folder: Path | None = None  # the working folder, if it has files
    keepable: bool = False  # whether `digest` covers its options
    load: Loader = load_dispatcher

    @property
    def built_in(self) -> bool:
        return self.frozen is None and self.spec.target in BUILT_IN

    @cached_property
    def digest(self) -> str:
        """Of its options and `files`. A user's code may depend on anything else too."""
        content = [(path, hashlib.sha256(data).hexdigest()) for path, data in self.files.items()]
        return hashlib.sha256(repr([self.spec, self.folder, content]).encode()).hexdigest()[:40]

    @contextmanager
    def fresh(self) -> Iterator[Any]:
        """The code, with no trace of earlier runs in it or in the user's modules."""
        if self.frozen is not None:
            yield self.load(clone(self.frozen), self.spec)
            return
        here = self if self._on_this_disk() else self._copied()
        inside = chdir(here.folder) if here.folder else nullcontext()
        with inside, nullcontext() if self.built_in else fresh_imports(here.imports):
            yield self.load(self.name, here.spec)

    def for_another_disk(self) -> "Packed":
        return replace(self, files=files_under(self.homes) | self.files)

    def _on_this_disk(self) -> bool:
        same = (path.is_file() and path.read_bytes() == data for path, data in self.files.items())
        return all(same) and (self.folder is None or self.folder.is_dir())

    def _copied(self) -> "Packed":
        """With its files laid out under a scratch folder as they were under the root."""
        assert self.folder
        root = Path(_scratch().name) / self.digest

        def moved(path: Path) -> Path:
            return root / path.relative_to(path.anchor)

        if not root.exists():
            moved(self.folder).mkdir(parents=True)
            for path, content in self.for_another_disk().files.items():
                moved(path).parent.mkdir(parents=True, exist_ok=True)
                moved(path).write_bytes(content)
        packed = {str(place) for path in self.files for place in (path, *path.parents[:-1])}
        options = _with_texts(
            self.spec.options, lambda text: str(moved(Path(text))) if text in packed else text
        )
        target, file = self.spec.target, self.spec.file
        target = target.replace(str(file), str(moved(file)), 1) if file else target
        imports = tuple(map(moved, self.imports))
        return replace(self, spec=Spec(target, options), imports=imports, folder=moved(self.folder))


def pack(
    code: Any, options: Mapping[str, Any] | None = None, load: Loader = load_dispatcher
) -> Packed:
    """`options` are laid over those that the code is given with.

    It is loaded once, so that a fault shows now rather than in every run.
    """
    name = name_of(code)
    if not isinstance(code, str):
        packed = Packed(name, Spec(name, dict(options or {})), snapshot(code), load=load)
        with packed.fresh():
            return packed
    spec = parse_spec(code)
    target, given = spec.target, {**spec.options, **(options or {})}
    imports = [Path.cwd()] if ":" in target else []
    if spec.file is not None and spec.file.is_file() and not target.endswith(".py"):
        target = f"{spec.file.resolve()}:{target.rpartition(':')[2]}"
        imports = [spec.file.resolve().parent]
    packed = Packed(
        name, Spec(target, _with_texts(given, _in_full)), imports=tuple(imports), load=load
    )
    with packed.fresh():
        modules = {} if packed.built_in else _files_of(own_modules())

    named = sorted(_named_files(given))
    whole = sum(path.stat().st_size for path in named) <= _MOST_BYTES
    files = {path: path.read_bytes() for path in [*modules.values(), *(named if whole else [])]}
    imports += [
        path.parents[module.count(".") + (path.stem == "__init__")]
        for module, path in modules.items()
    ]
    main = packed.spec.file or modules.get(target.partition(":")[0])
    homes = [path.parent for path in modules.values() if path == main or path.stem == "__init__"]
    return replace(
        packed,
        files=files,
        imports=tuple(dict.fromkeys(imports)),
        homes=tuple(homes),
        folder=Path.cwd() if files else None,
        # A forecast is a scenario, which may read further files.
        keepable=whole and _is_plain(given) and "forecast" not in given,
    )


def _files_of(modules: Mapping[str, Any]) -> dict[str, Path]:
    files = {name: getattr(module, "__file__", None) for name, module in modules.items()}
    return {name: Path(file).resolve() for name, file in files.items() if file}


def _named_files(value: Any) -> Iterator[Path]:
    """The files, and those in the folders, that an option's value names."""
    if isinstance(value, list | dict):
        for part in value.values() if isinstance(value, dict) else value:
            yield from _named_files(part)
    elif isinstance(value, str) and (path := _existing(value)):
        yield from filter(Path.is_file, path.rglob("*") if path.is_dir() else [path])


def _existing(text: str) -> Path | None:
    # Unlike Path's methods, these take any text, however long or odd.
    path = os.path.expanduser(text)  # noqa: PTH111
    return Path(path).resolve() if text.strip("./~ ") and os.path.exists(path) else None  # noqa: PTH110


def _in_full(text: str) -> str:
    path = _existing(text)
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
