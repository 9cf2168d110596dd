"""For the few loops that gain from having the processor do several of their turns at once."""

import numba

from .compiled import Function


def vectorised(function: Function) -> Function:
    """An `inner` function that is optimised in full. That takes long, so keep it small."""
    options = {"no_cpython_wrapper": True, "no_cfunc_wrapper": True, "_nrt": False}
    return numba.njit(error_model="numpy", **options)(function)  # type: ignore[call-overload]
