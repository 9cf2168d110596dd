"""From the rows of a travel matrix to the ground that it describes."""

import numpy as np

from ..logs.contents import Tables
from ..model import Columns
from ..travel.matrix import Matrix

_ANY_SPEED = 5.0  # m/s, where no trip says anything of it


def build_matrix(places: Columns, rows: Columns, speed: float) -> Matrix:
    """A row without an hour holds wherever no other does. Without such rows, an hour that the
    table lacks is like the last before it.
    """
    count, usual = len(places["id"]), np.isnan(rows["hour"])
    hours = np.unique(rows["hour"][~usual])
    periods = (np.searchsorted(hours, np.arange(24), "right") - 1) % max(len(hours), 1)
    if usual.any():
        periods = np.where(np.isin(np.arange(24), hours), periods, len(hours))
    seconds = np.zeros((count, count, periods.max() + 1))
    origin, target = rows["from"], rows["to"]
    seconds[origin[usual], target[usual]] = rows["seconds"][usual, None]
    period = np.searchsorted(hours, rows["hour"][~usual])
    seconds[origin[~usual], target[~usual], period] = rows["seconds"][~usual]

    # A leg has one length: that of its quickest row.
    by_time = np.argsort(rows["seconds"], kind="stable")
    pairs, first = np.unique((origin * count + target)[by_time], return_index=True)
    metres = np.full((count, count), np.nan)
    metres.flat[pairs] = rows["metres"][by_time[first]]
    return Matrix(places["x"], places["y"], seconds, periods, metres, speed)


def typical_speed(tables: Tables) -> float:
    """The median over the matrix's rows, by their metres or else by the straight line."""
    assert tables.places
    assert tables.matrix
    places, rows = tables.places, tables.matrix
    straight = np.hypot(*(places[axis][rows["to"]] - places[axis][rows["from"]] for axis in "xy"))
    metres = np.where(np.isnan(rows["metres"]), straight, rows["metres"])
    moves = (metres > 0) & (rows["seconds"] > 0)
    return float(np.median(metres[moves] / rows["seconds"][moves])) if moves.any() else _ANY_SPEED
