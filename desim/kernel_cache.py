"""Kernels' machine code, kept in files that are named after everything compiled into them.

Numba's own cache notices edits to a function's own file only, stops at a damaged file or a full
disk, and lets two processes give one file name to different code.
"""

import hashlib
import inspect
import os
import pickle
import sys
import zlib
from collections.abc import Iterable, Iterator
from contextlib import suppress
from enum import EnumType
from functools import cache
from pathlib import Path
from types import CodeType, FunctionType, ModuleType
from typing import Any

import llvmlite
import numba
import numpy as np
from numba.core import config, serialize
from numba.core.caching import NullCache
from numba.core.compiler import CompileResult
from numba.core.runtime import rtsys
from platformdirs import user_cache_path

from .errors import InputError
from .saving import new_file

FOLDER = Path(os.environ.get("NUMBA_CACHE_DIR") or user_cache_path("desim")) / "kernels"

_CONSTANTS = int | float | complex | str | bytes | np.generic | np.dtype
_COMPILER = (
    *(sys.version, numba.__version__, llvmlite.__version__, np.__version__),
    *(getattr(config, setting) for setting in ("BOUNDSCHECK", "OPT", "DEBUGINFO_DEFAULT")),
    *(
        hashlib.sha256(Path(__file__).with_name(name).read_bytes()).hexdigest()
        for name in ("compiled.py", "compiler.py", "references.py")
    ),
)


class KernelCache(NullCache):
    """A file that cannot be read or written only costs time."""

    def __init__(self, function: Any) -> None:
        self._function = function

    def load_overload(self, signature: Any, context: Any) -> Any:
        rtsys.initialize(context)  # A `refresh` would also import all that compiling needs.
        try:
            stored = zlib.decompress(self._path(signature, context).read_bytes())
        except (OSError, zlib.error):
            return None
        return CompileResult._rebuild(context, *pickle.loads(stored))

    def save_overload(self, signature: Any, result: Any) -> None:
        if result.library.has_dynamic_globals:
            return  # It holds addresses of this process.
        # Level 0 adds just a checksum. Damaged machine code would crash the process.
        stored = zlib.compress(
            serialize.dumps(result._replace(type_annotation="")._reduce()), level=0
        )
        path = self._path(signature, result.target_context)
        with suppress(OSError, InputError), new_file(path, overwrite=True) as staged:
            staged.write_bytes(stored)

    def _path(self, signature: Any, context: Any) -> Path:
        function = self._function
        # Code may be compiled in through the type of an argument, without being imported.
        modules = [function.__module__, *_modules_of_types(signature)]
        parts = [_COMPILER, context.codegen().magic_tuple(), str(signature), _reached(modules)]
        parts.append(_describe(function, set()))
        return FOLDER / f"{function.__name__}-{_digest(parts)}.bin"


def _modules_of_types(types: Iterable[Any]) -> Iterator[str]:
    for kind in types:
        if hasattr(kind, "instance_class"):
            yield kind.instance_class.__module__
        yield from _modules_of_types(getattr(kind, "types", ()))


def _reached(names: list[str]) -> dict[str, str]:
    """A digest of each of these modules, and of all whose functions they import."""
    packages = {"desim", *(name.partition(".")[0] for name in names)}
    digests: dict[str, str] = {}
    wanted = set(names)
    while wanted - digests.keys():
        name = min(wanted - digests.keys())
        module, digests[name] = sys.modules.get(name), ""
        if module and not _is_library(module, packages):
            read = _read_once if name.startswith("desim.") else _read
            digests[name], imported = read(module)
            wanted |= imported
    return digests


def _read(module: ModuleType) -> tuple[str, set[str]]:
    """A digest of its functions and constants, and the modules that those lead to.

    They are taken from memory: a constant may come from anywhere, and a file may have changed.
    """
    imported: set[str] = set()
    members = [(name, value) for name, value in vars(module).items() if not name.startswith("__")]
    described = [(name, _describe(value, imported)) for name, value in members]
    return _digest([each for each in described if each[1]]), imported


_read_once = cache(_read)


def _digest(described: Any) -> str:
    return hashlib.sha256(repr(described).encode()).hexdigest()[:24]


def _is_library(module: ModuleType, own_packages: set[str]) -> bool:
    package = module.__name__.partition(".")[0]
    installed = "-packages" in (getattr(module, "__file__", None) or "")
    return package not in own_packages and (installed or package in sys.stdlib_module_names)


def _describe(value: Any, modules: set[str]) -> str:
    """What compiled code can make of the value. Adds to `modules` those that it leads to."""
    if isinstance(value, _CONSTANTS):
        return repr(value)
    if isinstance(value, np.ndarray):
        return f"{value.dtype} {value.shape} {value.tolist()}"
    if isinstance(value, tuple):
        return repr([getattr(value, "_fields", ""), *(_describe(part, modules) for part in value)])
    if isinstance(value, EnumType):
        return repr(list(value))
    if isinstance(value, type):
        return repr([getattr(value, "_fields", value), getattr(value, "_field_defaults", "")])
    if isinstance(value, ModuleType):
        modules.add(value.__name__)
        return value.__name__
    if not callable(value):
        return ""
    function = inspect.unwrap(value)
    if not isinstance(function, FunctionType):
        return getattr(function, "__name__", "")
    modules.add(function.__module__)
    enclosed = [cell.cell_contents for cell in function.__closure__ or ()]
    given = (function.__defaults__, *(each for each in enclosed if each is not value))
    options = getattr(value, "targetoptions", "")
    return f"{options} {_describe_code(function.__code__)} {_describe(given, modules)}"


@cache
def _describe_code(code: CodeType) -> str:
    parts: list[Any] = [code.co_qualname, code.co_code, code.co_names, code.co_varnames]
    for constant in code.co_consts:
        if isinstance(constant, CodeType):
            constant = _describe_code(constant)
        parts.append(sorted(map(repr, constant)) if isinstance(constant, frozenset) else constant)
    return _digest(parts)
