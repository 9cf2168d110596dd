"""The couriers worth asking about a claim: those whose routes come near its source."""

from typing import NamedTuple

import numpy as np

from desim.compiled import allocating, inner
from desim.routing.grid import Grid, build_grid, points_near
from desim.routing.plan import Plan

# Each kind of point is searched apart, or the plentiful kinds would crowd out the others.
_IDLE, _UNDER_WAY, _SOON, _LATER = range(4)
_WANTED = (4, 8, 5, 2)
_SOON_JOBS = 0.6
_SMALL_FLEET = 40


class Neighbours(NamedTuple):
    grids: tuple[Grid, Grid, Grid, Grid]
    owners: np.ndarray  # for each kind of point, its courier's position in `fleet`
    fleet: np.ndarray
    points: np.ndarray  # scratch
    listed: np.ndarray  # scratch: whether each of `fleet` is in `found`
    found: np.ndarray  # positions in `fleet`


@allocating
def map_couriers(plan: Plan, fleet: np.ndarray, now: float, job: float) -> Neighbours:
    size = len(fleet)
    for number in fleet:
        size += plan.couriers[number].stops
    x, y, owners = np.empty((4, size)), np.empty((4, size)), np.empty((4, size), np.int64)
    counts = np.zeros(4, np.int64)
    for slot in range(len(fleet)):
        courier = plan.couriers[fleet[slot]]
        for position in range(courier.locked - 1, courier.stops):
            if position < courier.locked:
                east, north, time = courier.x, courier.y, courier.free_at
                kind = _IDLE if courier.stops == courier.locked else _UNDER_WAY
            else:
                stop = plan.routes[courier.number, position]
                east, north, time = stop.x, stop.y, stop.done
                kind = _SOON if time < now + _SOON_JOBS * job else _LATER
            if now < courier.end and (courier.claims < courier.max_claims or time < courier.end):
                x[kind, counts[kind]], y[kind, counts[kind]] = east, north
                owners[kind, counts[kind]] = slot
                counts[kind] += 1
    grids = (
        build_grid(x[0, : counts[0]], y[0, : counts[0]]),
        build_grid(x[1, : counts[1]], y[1, : counts[1]]),
        build_grid(x[2, : counts[2]], y[2, : counts[2]]),
        build_grid(x[3, : counts[3]], y[3, : counts[3]]),
    )
    points, found = np.empty(size + 1, np.int64), np.empty(len(fleet), np.int64)
    return Neighbours(grids, owners, fleet, points, np.zeros(len(fleet), np.int64), found)


@inner
def find_near(neighbours: Neighbours, x: float, y: float, breadth: int) -> tuple[int, bool]:
    """Fill `found`, looking `breadth` times as far as usual. Also says whether that was all."""
    count, everyone = 0, True
    for kind in range(4):
        wanted = _WANTED[kind] * breadth
        if len(neighbours.fleet) <= _SMALL_FLEET:
            wanted = len(neighbours.points)
        points, radius = points_near(neighbours.grids[kind], x, y, wanted, neighbours.points)
        everyone &= radius == np.inf
        for index in range(points):
            slot = neighbours.owners[kind, neighbours.points[index]]
            if not neighbours.listed[slot]:
                neighbours.listed[slot], neighbours.found[count] = 1, slot
                count += 1
    for index in range(count):
        neighbours.listed[neighbours.found[index]] = 0
    return count, everyone
