"""State abstraction: named bins for each quantity, and one number for each combination."""

import math
from collections.abc import Sequence
from itertools import pairwise

import numpy as np
from numpy.typing import ArrayLike

from ..errors import InputError, suggestion

MAX_STATES = 100_000_000


class Bins:
    """The levels of one quantity.

    With `edges`, numbers are cut there, and an edge belongs to the bin above it. Without, the
    quantity is a category. Either kind can be given by its label, and a category by its number.
    """

    def __init__(self, labels: Sequence[str] = (), *, edges: Sequence[float] = ()) -> None:
        self.edges = np.asarray(edges, float)
        if not (np.isfinite(self.edges).all() and (np.diff(self.edges) > 0).all()):
            raise InputError(f"The edges {list(edges)} must be finite and rise.")
        if len(edges) and not len(labels):
            inside = [f"{low:g}–{high:g}" for low, high in pairwise(edges)]
            labels = [f"<{edges[0]:g}", *inside, f"≥{edges[-1]:g}"]
        self.labels = tuple(map(str, labels))
        needed = len(edges) + 1 if len(edges) else max(len(labels), 1)
        if not len(set(self.labels)) == len(labels) == needed:
            raise InputError(f"These bins need {needed} different labels, not {list(labels)}.")

    def __len__(self) -> int:
        return len(self.labels)

    def level(self, value: ArrayLike, name: str = "value") -> np.ndarray:
        """The number of the bin that each value or label falls in."""
        given = np.asarray(value)
        if given.dtype.kind in "UO":
            labels, which = np.unique(given.astype(str), return_inverse=True)
            for label in set(labels) - set(self.labels):
                raise InputError(f"{name} has no bin '{label}'. {suggestion(label, self.labels)}")
            return np.array([self.labels.index(label) for label in labels], int)[which]
        if len(self.edges):
            if np.isnan(given).any():
                raise InputError(f"{name} is NaN, which falls in no bin. Give a number.")
            return np.searchsorted(self.edges, given, side="right")
        if not ((given >= 0) & (given < len(self)) & (given % 1 == 0)).all():
            raise InputError(f"{name} must be a label or a whole number below {len(self)}.")
        return given.astype(int)


class StateSpace:
    """Every combination of the named bins, numbered with the last name changing fastest."""

    def __init__(self, **bins: Bins) -> None:
        self.bins = bins
        self.shape = tuple(map(len, bins.values()))
        if not bins or math.prod(self.shape) > MAX_STATES:
            raise InputError(f"A state space needs bins, for at most {MAX_STATES:,} states.")

    def __len__(self) -> int:
        return math.prod(self.shape)

    def index(self, **values: ArrayLike) -> np.ndarray:
        """The state of each set of values; they may be arrays."""
        self._check(*values)
        for name in self.bins.keys() - values.keys():
            raise InputError(f"A state needs a value for '{name}' too.")
        levels = tuple(bins.level(values[name], name) for name, bins in self.bins.items())
        return np.asarray(np.ravel_multi_index(levels, self.shape))

    def levels(self, states: ArrayLike | None = None) -> dict[str, np.ndarray]:
        """The bin numbers of these states, or of all."""
        chosen = np.arange(len(self)) if states is None else np.asarray(states)
        return dict(zip(self.bins, np.unravel_index(chosen, self.shape), strict=True))

    def describe(self, state: int) -> dict[str, str]:
        return {name: self.bins[name].labels[level] for name, level in self.levels(state).items()}

    def section(self, rows: str, columns: str, **fixed: ArrayLike) -> np.ndarray:
        """The states by (row, column, each combination of the names that are not fixed)."""
        self._check(rows, columns, *fixed)
        if len({rows, columns, *fixed}) < 2 + len(fixed):
            raise InputError("The rows, the columns and the fixed bins must have different names.")
        names = list(self.bins)
        states = np.arange(len(self)).reshape(self.shape)
        for name, value in fixed.items():
            level = self.bins[name].level(value, name)
            states = states.take(np.atleast_1d(level), axis=names.index(name))
        states = np.moveaxis(states, [names.index(rows), names.index(columns)], [0, 1])
        return states.reshape(*states.shape[:2], -1)

    def _check(self, *names: str) -> None:
        for name in set(names) - self.bins.keys():
            raise InputError(f"The states have no '{name}'. {suggestion(name, self.bins)}")
