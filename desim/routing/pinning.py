"""Calling a kernel on a plan at every tick, without Numba's look at each of the plan's arrays."""

from collections.abc import Callable
from typing import Any

from ..compiled import pinned
from .plan import Plan


def pinned_by_run(kernel: Any) -> Callable[..., Any]:
    """For a kernel of a draft, whose other arguments have the same types at every call."""
    latest: tuple[Any, Any] = None, None

    def call(plan: Plan, *others: Any) -> Any:
        nonlocal latest
        rules, entry = latest
        if rules is not plan.rules:  # A run's drafts share its rules, and all their types.
            entry = pinned(kernel, plan, *others)
            latest = plan.rules, entry
        return entry(plan, *others)

    return call
