"""From a survey to streets: the roads that share a course, priced for each vehicle both ways."""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from ...errors import InputError, suggestion
from .lines import Lines
from .speeds import MOTOR_ROADS, OTHER_WAYS, main_kind, usual_speed
from .vehicles import Signs, Vehicle

# Costs are whole multiples of this, so sums are exact in any order.
GRAIN = 2.0**-30
# Beyond this, sums of a few roads would no longer be exact.
_LONGEST_ROAD = 2.0**20


class Streets(NamedTuple):
    tail: np.ndarray
    head: np.ndarray
    shapes: Lines  # from tail to head
    seconds: np.ndarray  # by vehicle, forwards or backwards, and street; infinite if closed
    metres: np.ndarray  # likewise
    allow_stops: np.ndarray

    def take(self, chosen: np.ndarray) -> "Streets":
        tail, head, shapes, *others = self
        rest = (values[..., chosen] for values in others)
        return Streets(tail[chosen], head[chosen], shapes.take(chosen), *rest)

    def both_ways(self) -> tuple[np.ndarray, np.ndarray]:
        """The tails and heads of all streets forwards, and then of all backwards."""
        return np.concatenate([self.tail, self.head]), np.concatenate([self.head, self.tail])


def join_roads(
    roads: np.ndarray, shapes: Lines, signs: Sequence[Signs], vehicles: Sequence[Vehicle]
) -> Streets:
    """A directed graph states a two-way street as two edges, and a place lies on both."""
    stated, drawn = roads["metres"], shapes.totals(shapes.steps())
    metres = roads["metres"] = _to_grain(np.where(np.isnan(stated), drawn, stated))
    tail, head = roads["tail"], roads["head"]
    ends = np.minimum(tail, head) * (max(tail.max(), head.max()) + 1) + np.maximum(tail, head)
    marks = _fingerprints(shapes)
    course = shapes.totals(marks) >> np.uint64(12)
    _, first, street = np.unique(ends + 1j * course, return_index=True, return_inverse=True)
    second_point = marks[shapes.start[:-1] + 1]
    flipped = (tail != tail[first][street]) | (second_point != second_point[first][street])
    side = street + len(first) * np.array([flipped, ~flipped])

    costs = np.full((2, len(vehicles), 2 * len(first)), np.inf)
    for index, vehicle in enumerate(vehicles):
        seconds = _road_seconds(roads, signs, vehicle).ravel()
        best = best_of_each(side.ravel(), seconds, np.tile(metres, 2))
        costs[:, index, side.ravel()[best]] = seconds[best], metres[best % len(roads)]
    allow_stops = np.zeros(len(first), bool)
    allow_stops[street[np.array([each.allow_stops() for each in signs])[roads["signs"]]]] = True
    seconds, metres = costs.reshape(2, len(vehicles), 2, -1)
    return Streets(tail[first], head[first], shapes.take(first), seconds, metres, allow_stops)


def best_of_each(group: np.ndarray, seconds: np.ndarray, metres: np.ndarray) -> np.ndarray:
    """In order of group, its quickest open road; of equally quick ones, the shortest."""
    usable = np.flatnonzero(np.isfinite(seconds))
    order = usable[np.lexsort((metres[usable], seconds[usable], group[usable]))]
    return order[np.diff(group[order], prepend=-1) > 0]


def _fingerprints(shapes: Lines) -> np.ndarray:
    """A hash of each point, to a tenth of a millimetre, whose sums differ for different lines."""
    x, y = (np.round(axis * 1e4).astype(np.int64).view(np.uint64) for axis in shapes[1:])
    mixed = x * np.uint64(0x9E3779B97F4A7C15) + y * np.uint64(0xC2B2AE3D27D4EB4F)
    return (mixed ^ (mixed >> np.uint64(29))) * np.uint64(0xBF58476D1CE4E5B9)


def _road_seconds(roads: np.ndarray, signs: Sequence[Signs], vehicle: Vehicle) -> np.ndarray:
    """The vehicle's time on each road, and on each backwards; infinite where it may not."""
    known = {*MOTOR_ROADS, *OTHER_WAYS, *(kind for each in signs for kind in each.kinds)} - {""}
    for highway in vehicle.road_speeds:
        if highway not in known and main_kind(highway) not in known:
            raise InputError(
                f"road_speeds names '{highway}', which is no kind of road in it. "
                + suggestion(highway, known)
            )
    paces = np.array([_paces(each, vehicle) for each in signs])
    chosen, usual, unchosen, least = paces[roads["signs"]].T
    metres = roads["metres"]
    with np.errstate(divide="ignore", invalid="ignore"):
        stated = np.where(np.isnan(roads["seconds"]), metres / roads["speed"], roads["seconds"])
        own = unchosen * np.maximum(stated, metres * least)
        # A speed of zero closes a road.
        own = np.where(np.isnan(stated), np.where(roads["speed"] == 0, np.inf, metres * usual), own)
    # Even a road of no length takes a grain of time, so that no best way runs in circles.
    seconds = np.maximum(_to_grain(metres * chosen + np.where(unchosen > 0, own, 0.0)), GRAIN)
    is_open = np.array([vehicle.directions(each) for each in signs])[roads["signs"]].T
    seconds = np.where(is_open, seconds, np.inf)
    if max(seconds[np.isfinite(seconds)].max(initial=0), metres.max()) > _LONGEST_ROAD:
        raise InputError(
            "an edge is over 1,000 km long or takes over 12 days. Check that length is in metres, "
            "travel_time in seconds, and the couriers' speeds. To close a road, remove its edge."
        )
    return seconds


def _paces(signs: Signs, vehicle: Vehicle) -> tuple[float, float, float, float]:
    """Seconds for a metre of such a road, of which each of its kinds is an equal part.

    They are those spent on the parts in `road_speeds`, and on the others at their usual speeds.
    Then come the share of those others, and the seconds for a metre at top speed.
    """
    top, share = vehicle.top_speed(signs), 1 / len(signs.kinds)
    speeds = [vehicle.speed_on(kind) for kind in signs.kinds]
    others = [kind for kind, speed in zip(signs.kinds, speeds, strict=True) if math.isnan(speed)]
    chosen = sum(share / min(speed, top) for speed in speeds if speed > 0)
    usual = sum(share / min(usual_speed(kind), top) for kind in others)
    return chosen, usual, share * len(others), 1 / top


def _to_grain(values: np.ndarray) -> np.ndarray:
    return np.round(values / GRAIN) * GRAIN
