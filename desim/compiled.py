"""How functions are compiled with Numba."""

from collections.abc import Callable
from contextlib import AbstractContextManager
from functools import cache
from typing import Any, TypeVar

import numba
import numpy as np
from numba._dispatcher import compute_fingerprint
from numba.core import event

from .compiler import InlineCompiler, InnerCompiler, KernelCompiler
from .kernel_cache import KernelCache

Function = TypeVar("Function", bound=Callable[..., Any])


_KERNEL = {"error_model": "numpy", "no_cfunc_wrapper": True, "pipeline_class": KernelCompiler}
_ALLOCATING = _KERNEL | {"no_cpython_wrapper": True, "pipeline_class": InnerCompiler}
# Counting references to arrays costs more than most calls' work.
_INNER = _ALLOCATING | {"_nrt": False}
INLINE_OPTIONS = _INNER | {"pipeline_class": InlineCompiler}


def allocating(function: Function) -> Function:
    """A compiled function for other compiled functions only, which may make arrays."""
    return _jit(function, _ALLOCATING)


def inner(function: Function) -> Function:
    """A compiled function for other compiled functions only. It makes and returns no array."""
    return _jit(function, _INNER)


def inline(function: Function) -> Function:
    """An `inner` function so small and so hot that it is merged into its callers."""
    return _jit(function, INLINE_OPTIONS)


def kernel(function: Function) -> Function:
    """A compiled function that Python may call, and that may make arrays."""
    return _kept(function, _KERNEL)


def borrowing(function: Function) -> Function:
    """A `kernel` that makes and returns no array, and so counts no references to any."""
    return _kept(function, _KERNEL | {"_nrt": False})


@cache
def address_of(compiled: Any, *types: Any) -> int:
    """Where the kernel's machine code for arguments of these types begins."""
    compiled.compile(types)
    result = compiled.overloads[types]
    return result.library.get_pointer_to_function(result.fndesc.llvm_func_name)


def pinned(compiled: Any, *arguments: Any) -> Callable[..., Any]:
    """The kernel for arguments of just these types. Its calls skip the check, which is slow."""
    return _entry_point(compiled, tuple(map(type_of, arguments)))


_types_seen: dict[bytes, Any] = {}


def type_of(value: Any) -> Any:
    """Numba's type for it, which Numba takes milliseconds to work out for a plan."""
    if not isinstance(value, tuple | np.ndarray):
        return numba.typeof(value)
    key = compute_fingerprint(value)
    if key not in _types_seen:
        _types_seen[key] = numba.typeof(value)
    return _types_seen[key]


@cache
def _entry_point(compiled: Any, types: tuple[Any, ...]) -> Any:
    return compiled.compile(types)


def while_compiling(notify: Callable[[], None]) -> AbstractContextManager[Any]:
    """Within this context, `notify` is called whenever a function is not found in the cache."""

    class Listener(event.Listener):
        def on_start(self, _: Any) -> None:
            notify()

        def on_end(self, _: Any) -> None:
            pass

    return event.install_listener("numba:compile", Listener())


def _kept(function: Any, options: dict[str, Any]) -> Any:
    compiled = _jit(function, options)
    compiled._cache = KernelCache(function)
    return compiled


def _jit(function: Any, options: dict[str, Any]) -> Any:
    compiled = numba.njit(**options)(function)
    template = compiled.get_call_template
    compiled.get_call_template = lambda kinds, named: template(tuple(map(_plain, kinds)), named)
    return compiled


def _plain(kind: Any) -> Any:
    """Numba would compile a function anew for each constant or 32-bit argument."""
    if type(kind) is numba.types.Tuple:
        return numba.types.Tuple([_plain(part) for part in kind])
    if numba.types.unliteral(kind) in numba.types.signed_domain:
        return numba.int64
    return numba.boolean if isinstance(kind, numba.types.Boolean) else kind
