"""Trying changes to a table on the whole fleet, since one courier's gain may be another's loss."""

from collections.abc import Callable, Iterable
from typing import Any

import numpy as np

_DAYS_BEFORE_GIVING_UP = 3

Merit = tuple[float, ...]  # Higher is better, and earlier figures count first.


class Trials:
    """Holds a table until another beats it on the same days."""

    def __init__(
        self,
        table: Any,
        play: Callable[[Any, int], Merit],
        days: Callable[[], Iterable[int]],
        caution: float,
    ) -> None:
        self.table, self._play, self._days, self._caution = table, play, days, caution
        self._merits: dict[int, Merit] = {}  # of `table`, by day

    def offer(self, **changes: Any) -> bool:
        """Adopt the changes if they win by `caution` standard errors."""
        rival = self.table.changed(**changes)
        if rival.model_dump() == self.table.model_dump():
            return False
        merits, gains = {}, []
        for day in self._days():
            if day not in self._merits:
                self._merits[day] = self._play(self.table, day)
            merits[day] = self._play(rival, day)
            gains.append(np.subtract(merits[day], self._merits[day]))
            if len(gains) >= _DAYS_BEFORE_GIVING_UP and np.sum(gains, axis=0)[0] < 0:
                return False
        if won := bool(gains) and self._is_a_win(np.array(gains)):
            self.table, self._merits = rival, merits
        return won

    def _is_a_win(self, gains: np.ndarray) -> bool:
        """A clear gain in one figure, with no loss in those before it."""
        if len(gains) == 1 and self._caution:
            return False  # One day has no standard error.
        for figure in gains.T:
            error = figure.std() / np.sqrt(max(len(figure) - 1, 1))
            if figure.mean() < 0 or figure.mean() > self._caution * error:
                return bool(figure.mean() > 0)
        return False
