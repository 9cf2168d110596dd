"""Rechecking a run from its tables and settings, with none of the code that made it."""

from pathlib import Path

import numpy as np

from ..loading import load_run
from ..result import Result
from . import actions, assignments, batteries, duties, fates, inputs, movement, stops, totals
from .books import Books, Finding

__all__ = ["Finding", "audit"]

_PARTS = (fates, inputs, actions, assignments, movement, duties, stops, batteries, totals)


def audit(run: Result | str | Path) -> list[Finding]:
    """One finding for each rule that the run breaks, so a sound run gives an empty list."""
    books = Books(load_run(run))
    with np.errstate(all="ignore"):  # A damaged number fails its check.
        fates.check_references(books)
        if not books.findings:  # The other checks follow those references.
            for part in _PARTS:
                part.check(books)
    return books.findings
