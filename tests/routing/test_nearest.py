"""The neighbour search against sorting."""

import numba
import numpy as np
import pytest

from desim.model import Place
from desim.routing.nearest import (
    NO_POINT,
    add_point,
    blank_index,
    drop_last,
    next_nearest,
    search_from,
)
from desim.travel.plane import Plane


@numba.njit
def take_turns(ground, points, places, taken):
    """From each place, list every point that is left, and drop the nearest few."""
    index, found = blank_index(len(points)), np.full((len(places), len(points), 2), -1.0)
    for label in range(len(points)):
        add_point(index, Place(points[label, 0], points[label, 1], -1), 0.0, label)
    for row in range(len(places)):
        search_from(index, ground, Place(places[row, 0], places[row, 1], -1))
        for rank in range(len(points) + 1):
            label, distance = next_nearest(index)
            if label == NO_POINT:
                break
            found[row, rank, 0], found[row, rank, 1] = label, distance
            if rank < taken:
                drop_last(index)
    return found


@pytest.mark.parametrize("seed", range(30))
def test_points_come_nearest_first_and_dropped_ones_never_again(seed):
    rng = np.random.default_rng(seed)
    count = rng.choice([0, 1, 9, 60, 300])
    spread = rng.choice([0, 1, 1e4], 2) * rng.lognormal(0, rng.choice([0, 3]), (count, 1))
    spots = (rng.normal(size=(count, 2)) * spread).round()
    places, left = rng.normal(0, 100, (12, 2)), set(range(count))
    for place, found in zip(places, take_turns(Plane().tables(0), spots, places, 7), strict=True):
        labels, distances = found[: len(left), 0].astype(int), found[: len(left), 1]
        assert set(labels) == left
        assert (found[len(left) :] == -1).all()
        assert distances == pytest.approx(np.hypot(*(spots[labels] - place).T))
        assert (np.diff(distances) >= 0).all()
        for spot in np.unique(spots[labels], axis=0)[:20]:
            assert (np.diff(labels[(spots[labels] == spot).all(axis=1)]) > 0).all()
        left -= set(labels[:7])
