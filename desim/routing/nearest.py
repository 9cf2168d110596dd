"""The one search for near couriers or claims: points come out one by one, nearest first.

It is a k-d tree whose boxes are split only when a search first enters them, so that a tick with
one claim pays for little more than one look at each point. Stated travel times obey no
geometry, so there each search looks up every point.
"""

import math
from typing import Any, NamedTuple

import numpy as np

from ..compiled import allocating, inline, inner
from ..model import Place, Record, as_int, record
from ..travel.ground import is_stated, span
from .plan import Plan, place_of, source_of

NO_POINT = -1
_POINTS_PER_LEAF = 8

POINT = record(x="f8", y="f8", node="i4", label="i4", box="i4", dropped="?")
_BOX = record(
    **dict.fromkeys(("west", "east", "south", "north"), "f8"),
    first="i4",  # of its points, which lie together
    end="i4",
    left="i4",  # how many of them are not dropped
    parent="i4",
    halves="i4",  # the first of the two boxes within it; 0 until it is split
)
# `item` is a box or, if negative, the complement of a point.
_QUEUED = record(squared_distance="f8", item="i8")
_SEARCH = record(x="f8", y="f8", boxes="i8", queued="i8", last="i8", outbound="?")


class Index(NamedTuple):
    points: np.ndarray
    boxes: np.ndarray
    queue: np.ndarray  # a binary heap
    search: np.ndarray


@allocating
def index_points(points: np.ndarray) -> Index:
    """The index owns these `POINT` records from now on. They are where the legs begin."""
    size = 2 * len(points) + 1
    index = Index(points, np.empty(size, _BOX), np.empty(size, _QUEUED), np.zeros(1, _SEARCH))
    _add_box(index, 0, len(points), -1)
    return index


@allocating
def index_couriers(plan: Plan, couriers: np.ndarray) -> Index:
    """By where their routes can next change. Labels are positions in `couriers`."""
    points = np.empty(len(couriers), POINT)
    for slot in range(len(couriers)):
        courier = plan.couriers[couriers[slot]]
        put_point(points[slot], place_of(courier), slot)
    return index_points(points)


@allocating
def index_sources(plan: Plan, claims: np.ndarray) -> Index:
    points = np.empty(len(claims), POINT)
    for slot in range(len(claims)):
        claim = plan.claims[claims[slot]]
        put_point(points[slot], source_of(claim), slot)
    index = index_points(points)
    index.search[0].outbound = True  # Legs lead to these points.
    return index


@inline
def put_point(point: Record, place: Place, label: int) -> None:
    point.x, point.y, point.node = place
    point.label, point.dropped = label, False


@inline
def search_from(index: Index, ground: Any, place: Place) -> None:
    search = index.search[0]
    search.x, search.y, search.queued = place.x, place.y, index.boxes[0].left > 0
    index.queue[0].squared_distance, index.queue[0].item = 0.0, 0
    if is_stated(ground):
        search.queued = 0
        for position in range(len(index.points)):
            point = index.points[position]
            if not point.dropped:
                ends = (place, place_of(point)) if search.outbound else (place_of(point), place)
                point.box = 0
                _push(index, span(ground, ends[0], ends[1]) ** 2, ~position)


@inner
def next_nearest(index: Index) -> tuple[int, float]:
    """The label of the next point and its `span`, or `NO_POINT` and infinity."""
    search = index.search[0]
    while search.queued:
        squared_distance, item = _pop(index)
        if item < 0:
            search.last = ~item
            return as_int(index.points[~item].label), math.sqrt(squared_distance)
        _open(index, item)
    return NO_POINT, math.inf


@inline
def drop_last(index: Index) -> None:
    """Later searches will not give the point that `next_nearest` has just given."""
    point = index.points[index.search[0].last]
    point.dropped, number = True, as_int(point.box)
    while number >= 0:
        index.boxes[number].left -= 1
        number = index.boxes[number].parent


@inline
def _open(index: Index, number: int) -> None:
    """Queue the points of the box's nearest leaf, and the boxes passed over on the way there."""
    search, box = index.search[0], index.boxes[number]
    while box.end - box.first > _POINTS_PER_LEAF:
        if not box.halves:
            _split(index, number)
        number, other = as_int(box.halves), as_int(box.halves + 1)
        near, far = _gap(search, index.boxes[number]), _gap(search, index.boxes[other])
        if far < near:
            number, other, far = other, number, near
        if far < math.inf:
            _push(index, far, other)
        box = index.boxes[number]
    for position in range(box.first, box.end):
        point = index.points[position]
        if not point.dropped:
            point.box = number
            _push(index, (point.x - search.x) ** 2 + (point.y - search.y) ** 2, ~position)


@inline
def _gap(search: Record, box: Record) -> float:
    east = max(box.west - search.x, search.x - box.east, 0.0)
    north = max(box.south - search.y, search.y - box.north, 0.0)
    return east * east + north * north if box.left else math.inf


@inline
def _split(index: Index, number: int) -> None:
    """Across the middle of the longer side. Points that all lie at one place are just halved."""
    box, points = index.boxes[number], index.points
    by_x = box.east - box.west >= box.north - box.south
    middle = (box.west + box.east if by_x else box.south + box.north) / 2
    first = cut = as_int(box.first)
    for position in range(box.first, box.end):
        point, other = points[position], points[cut]
        cut += (point.x if by_x else point.y) < middle
        point.x, other.x, point.y, other.y = other.x, point.x, other.y, point.y
        point.label, other.label = other.label, point.label
    if cut == first:
        cut = (first + box.end) // 2
    box.halves = index.search[0].boxes
    _add_box(index, first, cut, number)
    _add_box(index, cut, as_int(box.end), number)


@inline
def _add_box(index: Index, first: int, end: int, parent: int) -> None:
    west = south = math.inf
    east = north = -math.inf
    for position in range(first, end):
        point = index.points[position]
        west, east = min(west, point.x), max(east, point.x)
        south, north = min(south, point.y), max(north, point.y)
    box = index.boxes[index.search[0].boxes]
    index.search[0].boxes += 1
    box.west, box.east, box.south, box.north = west, east, south, north
    box.first, box.end, box.left, box.parent, box.halves = first, end, end - first, parent, 0


@inline
def _before(distance: float, item: int, other: Record) -> bool:
    """At equal distance points come before boxes, or a crowd at one place would be opened whole."""
    return distance < other.squared_distance or (
        distance == other.squared_distance and (item < 0 <= other.item or other.item < item < 0)
    )


@inner
def _push(index: Index, distance: float, item: int) -> None:
    queue, at = index.queue, index.search[0].queued
    index.search[0].queued += 1
    while at > 0 and _before(distance, item, queue[(at - 1) // 2]):
        queue[at] = queue[(at - 1) // 2]
        at = (at - 1) // 2
    queue[at].squared_distance, queue[at].item = distance, item


@inline
def _pop(index: Index) -> tuple[float, int]:
    queue, size = index.queue, index.search[0].queued - 1
    index.search[0].queued = size
    least, at, child = (queue[0].squared_distance, queue[0].item), 0, 1
    while child < size:
        if child + 1 < size:
            child += _before(queue[child + 1].squared_distance, queue[child + 1].item, queue[child])
        if not _before(queue[child].squared_distance, queue[child].item, queue[size]):
            break
        queue[at] = queue[child]
        at, child = child, 2 * child + 1
    queue[at] = queue[size]
    return least
