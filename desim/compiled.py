"""How functions are compiled with Numba."""

import sys
from collections.abc import Callable
from contextlib import AbstractContextManager
from functools import cache
from importlib import import_module
from typing import Any, TypeVar

import llvmlite.binding as llvm
import numba
from numba.core import event
from numba.core.codegen import JITCodeLibrary
from numba.core.compiler import Compiler

from .kernel_cache import KernelCache

Function = TypeVar("Function", bound=Callable[..., Any])


def _skip_blas_probe() -> None:
    """Numba imports scipy.linalg just to choose how to convolve: a seventh of a short run."""
    probed = "scipy.linalg.cython_blas"
    if probed not in sys.modules:
        sys.modules[probed] = None  # type: ignore[assignment]
        try:
            import_module("numba.np.arraymath")
        finally:
            del sys.modules[probed]


_skip_blas_probe()


class _LinkOnlyLibrary(JITCodeLibrary):
    """Code that is only ever linked into a kernel, which optimises it there.

    Numba would also optimise it, and make machine code of it, at each level of calls on the way.
    That takes half of all compile time.
    """

    def _optimize_final_module(self) -> None:
        for function in self._final_module.functions:
            if not function.is_declaration and function.linkage == llvm.Linkage.external:
                function.linkage = "linkonce_odr"
        self._shared_module = self._final_module.clone()
        unused_code = llvm.create_new_module_pass_manager()
        unused_code.add_global_dead_code_eliminate_pass()
        unused_code.run(self._final_module, self._codegen._pass_builder())


class _LinkOnlyCompiler(Compiler):
    def compile_extra(self, function: Any) -> Any:
        self.state.library = _LinkOnlyLibrary(self.state.targetctx.codegen(), function.__qualname__)
        return super().compile_extra(function)


_OPTIONS: dict[str, Any] = {"error_model": "numpy", "no_cfunc_wrapper": True, "forceinline": False}
_LINKED = _OPTIONS | {"no_cpython_wrapper": True, "pipeline_class": _LinkOnlyCompiler}
# Counting references to every array of a plan at each call costs more than most calls' work.
INLINE_OPTIONS = _LINKED | {"_nrt": False, "forceinline": True}


def allocating(function: Function) -> Function:
    """A compiled function for other compiled functions only, which may make arrays."""
    return _jit(function, _LINKED)


def inner(function: Function) -> Function:
    """A compiled function for other compiled functions only. It makes and returns no array."""
    return _jit(function, _LINKED | {"_nrt": False})


def inline(function: Function) -> Function:
    """An `inner` function so small and so hot that it is merged into its callers."""
    return _jit(function, INLINE_OPTIONS)


def kernel(function: Function) -> Function:
    """A compiled function that Python may call, and that may make arrays."""
    compiled = _jit(function, _OPTIONS)
    compiled._cache = KernelCache(function)
    return compiled


def pinned(compiled: Any, *arguments: Any) -> Callable[..., Any]:
    """The kernel for arguments of just these types. Its calls skip the check, which is slow."""
    return _entry_point(compiled, tuple(map(numba.typeof, arguments)))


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


def _jit(function: Any, options: dict[str, Any]) -> Any:
    return numba.njit(**options)(function)
