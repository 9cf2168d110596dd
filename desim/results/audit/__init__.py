"""Rechecking a run from its tables and settings, with none of the code that made it."""

from pathlib import Path

import numpy as np

from ..result import Result
from ..storage import load_run
from . import accounts, actions, assignments, batteries, figures, movement, rota, stops
from .books import Books, Finding

__all__ = ["Finding", "audit"]


def audit(run: Result | str | Path) -> list[Finding]:
    """One finding for each rule that the run breaks, so a sound run gives an empty list."""
    books = Books(load_run(run))
    with np.errstate(all="ignore"):  # A damaged number fails its check.
        accounts.check_references(books)
        if not books.findings:  # The other checks follow those references.
            for part in (accounts, actions, assignments, movement, rota, stops, batteries, figures):
                part.check(books)
    return books.findings
