"""Travel times looked up in a table of places or zones."""

import math
import zlib
from typing import Any, NamedTuple

import numpy as np

from ..compiled import borrowing
from ..model import MOST_MATRIX_PLACES, Place
from ..references import by_reference
from .ground import Tables, tables_of
from .stated import StatedTimes
from .traffic import NO_PAIR_PACES, PairPaces, pair_paces

_DOORS = 2**31 // MOST_MATRIX_PLACES - 1  # as many as fit in a node
_LEAST_SECONDS = 1e-6


@by_reference
class Lookup(NamedTuple):
    speed: float
    legs: np.ndarray  # seconds and metres, by origin and target


class Matrix(StatedTimes):
    """A point belongs to the nearest place. A place with a time to itself is a zone.

    A point at a zone's very centre stands for some door in the zone. Its node is the place's
    number plus a multiple of `MOST_MATRIX_PLACES` that tells it from other doors.
    """

    def __init__(
        self,
        x: np.ndarray,
        y: np.ndarray,
        seconds: np.ndarray,
        periods: np.ndarray,
        metres: np.ndarray,
        speed: float,
    ) -> None:
        """`seconds` is by origin, target and period, and `periods` has that of each of 24 hours.

        Unknown `metres` are NaN.
        """
        self.x, self.y, self.speed, self._periods = x, y, speed, periods
        seconds = np.where(seconds.any(2, keepdims=True), np.maximum(seconds, _LEAST_SECONDS), 0)
        # A leg's free time is that of its quickest period. The others count as traffic.
        free = seconds.min(2)
        self._legs = np.dstack([free, np.where(np.isnan(metres), free * speed, metres)])
        self.is_zone = free.diagonal() > 0
        self._paces = None
        if seconds.shape[2] > 1:
            self._paces = np.ones(seconds.shape)
            np.divide(free[..., None], seconds, out=self._paces, where=seconds > 0)

    def tables(self, couriers: int) -> Tables:
        return tables_of(1.0, Lookup(self.speed, self._legs), _stated_leg)

    def paces(self, hours: np.ndarray) -> PairPaces:
        """`hours` has what the clocks show in each hour that passes."""
        if self._paces is None:
            return NO_PAIR_PACES
        return pair_paces(self._periods[hours], self._paces)

    def gaps(self, x: np.ndarray, y: np.ndarray) -> np.ndarray:
        """Metres to the nearest place."""
        return self._tree().query(np.column_stack([x, y]))[0]

    def widest_gap(self) -> float:
        """The most that any place lies from its nearest neighbour."""
        return self._tree().query(np.column_stack([self.x, self.y]), [2])[0].max()

    def locate(
        self, x: np.ndarray, y: np.ndarray, what: str, places: np.ndarray | None = None
    ) -> tuple[np.ndarray, ...]:
        """Doors differ by `what` and by position. `places` are their numbers, or -1."""
        places = np.full(len(x), -1) if places is None else places.copy()
        if (unnamed := places < 0).any():
            places[unnamed] = self._tree().query(np.column_stack([x, y])[unnamed])[1]
        vague = self.is_zone[places] & (x == self.x[places]) & (y == self.y[places])
        doors = 1 + (zlib.crc32(what.encode()) + np.arange(len(x))) % _DOORS
        return x, y, places + vague * doors * MOST_MATRIX_PLACES

    def _tree(self) -> Any:
        from scipy.spatial import KDTree

        return KDTree(np.column_stack([self.x, self.y]))


@borrowing
def _stated_leg(ground: Lookup, _: int, origin: Place, target: Place) -> tuple[float, float]:
    start, end = origin.node % MOST_MATRIX_PLACES, target.node % MOST_MATRIX_PLACES
    seconds = ground.legs[start, end, 0]
    if start == end and (seconds == 0 or origin == target):
        metres = math.hypot(target.x - origin.x, target.y - origin.y)
        return metres / ground.speed, metres
    return seconds, ground.legs[start, end, 1]
