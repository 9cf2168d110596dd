"""Where a subclass may add what it has learnt of the future. Without any, nothing is compiled in.

Its `foresight` is a named tuple, for whose class it `implements` these functions.
"""

from collections.abc import Callable
from typing import Any

from numba.extending import overload

from desim.compiled import INLINE_OPTIONS
from desim.model import Record
from desim.routing.timing import Cursor


def courier_value(
    foresight: Any, courier: Record, end: Cursor, claims: int, now: float, job: float
) -> float:
    """What it is worth, in jobs, that the courier's route ends as it does."""
    raise NotImplementedError("compiled code only")


def claim_value(foresight: Any, claim: Record, job: float, age: float) -> float:
    """How much more it is worth to assign the claim than to leave it waiting. All is in jobs."""
    raise NotImplementedError("compiled code only")


def kitchen_delay(foresight: Any, claim: Record) -> float:
    """How many seconds after its stated time the parcel is likely to be ready."""
    raise NotImplementedError("compiled code only")


def implements(hook: Callable[..., float], kind: type | None) -> Callable[[Any], Any]:
    def register(function: Any) -> Any:
        def choose(foresight: Any, *arguments: Any) -> Any:
            return function if getattr(foresight, "instance_class", None) is kind else None

        overload(hook, jit_options=INLINE_OPTIONS, strict=False)(choose)  # type: ignore[arg-type]
        return function

    return register


implements(courier_value, None)(lambda foresight, courier, end, claims, now, job: 0.0)
implements(claim_value, None)(lambda foresight, claim, job, age: 0.0)
implements(kitchen_delay, None)(lambda foresight, claim: 0.0)
