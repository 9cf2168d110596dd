"""The one search for near couriers or claims: points come out one by one, nearest first.

It is a k-d tree whose boxes are split only when a search first enters them, so that a tick with
one claim pays for little more than one look at each point. Stated travel times obey no
geometry, so there each search looks up every point.

Many points at one place are a crowd. They come out together, in the order in which they were given.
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
_DROPPED = -1  # in place of a point's box

# A point with a `reach` stands for a disc of that radius.
POINT = record(x="f8", y="f8", reach="f4", node="i4", label="i4", box="i4")
_BOX = record(
    **dict.fromkeys(("west", "east", "south", "north"), "f8"),
    reach="f4",  # the greatest
    first="i4",  # of its points, which lie together
    end="i4",
    left="i4",  # how many of them are not dropped
    parent="i4",
    halves="i4",  # the first of the two boxes within it; 0 until it is split
)
# `item` is a box or, if negative, the complement of a point.
_QUEUED = record(squared_distance="f8", item="i8")
_SEARCH = record(
    **dict.fromkeys(("x", "y", "distance"), "f8"),
    **dict.fromkeys(("boxes", "queued", "last"), "i8"),
    crowd="i8",  # the box whose points are coming out, or -1
    outbound="?",
)


class Index(NamedTuple):
    points: np.ndarray  # then as much room again, for sorting them
    boxes: np.ndarray
    queue: np.ndarray  # a binary heap
    search: np.ndarray


@allocating
def blank_index(most: int) -> Index:
    """With room for that many points, which are where the legs begin."""
    size = 2 * most + 1
    boxes, queue = np.empty(size, _BOX), np.empty(size, _QUEUED)
    index = Index(np.empty(size, POINT), boxes, queue, np.empty(1, _SEARCH))
    index.search[0].boxes, index.search[0].outbound = 0, False
    _add_box(index, as_int(0), as_int(0), as_int(-1))
    return index


@inline
def add_point(index: Index, place: Place, reach: float, label: int) -> None:
    """Only before the first search."""
    box = index.boxes[0]
    point = index.points[box.end]
    point.x, point.y, point.node = place
    point.reach, point.label, point.box = reach, label, 0
    box.west, box.east = min(box.west, place.x), max(box.east, place.x)
    box.south, box.north = min(box.south, place.y), max(box.north, place.y)
    box.reach = max(box.reach, point.reach)
    box.end = box.left = box.end + 1


@allocating
def index_couriers(plan: Plan, couriers: np.ndarray) -> Index:
    """By where their routes can next change. Labels are positions in `couriers`."""
    index = blank_index(len(couriers))
    for slot in range(len(couriers)):
        add_point(index, place_of(plan.couriers[couriers[slot]]), 0.0, slot)
    return index


@allocating
def index_sources(plan: Plan, claims: np.ndarray) -> Index:
    index = blank_index(len(claims))
    for slot in range(len(claims)):
        add_point(index, source_of(plan.claims[claims[slot]]), 0.0, slot)
    index.search[0].outbound = True  # Legs lead to these points.
    return index


@inner
def search_from(index: Index, ground: Any, place: Place) -> None:
    search = index.search[0]
    search.x, search.y, search.queued, search.crowd = place.x, place.y, 0, -1
    if is_stated(ground):
        for position in range(index.boxes[0].end):
            point = index.points[position]
            if point.box != _DROPPED:
                ends = (place, place_of(point)) if search.outbound else (place_of(point), place)
                _push(index, span(ground, ends[0], ends[1]) ** 2, ~position)
    elif index.boxes[0].left:
        _push(index, _gap(search, index.boxes[0]), as_int(0))


@inner
def next_nearest(index: Index) -> tuple[int, float]:
    """The label of the next point and its `span`, or `NO_POINT` and infinity.

    For a disc, it is no more than the span to its edge.
    """
    search = index.search[0]
    while search.crowd >= 0 or search.queued:
        if search.crowd >= 0:
            box = index.boxes[search.crowd]
            search.last += 1
            if search.last == box.end:
                search.crowd = -1
            elif index.points[search.last].box != _DROPPED:
                index.points[search.last].box = search.crowd
                return as_int(index.points[search.last].label), search.distance
            else:
                box.first += search.last == box.first
            continue
        squared_distance, item = _pop(index)
        if item < 0:
            search.last = ~item
            return as_int(index.points[~item].label), math.sqrt(squared_distance)
        if _is_crowd(index.boxes[item]):
            search.crowd, search.last = item, index.boxes[item].first - 1
            search.distance = math.sqrt(squared_distance)
        else:
            _open(index, item)
    return NO_POINT, math.inf


@inline
def in_crowd(index: Index) -> bool:
    """Whether the point that `next_nearest` has just given is one of a crowd."""
    return index.search[0].crowd >= 0


@inline
def leave_crowd(index: Index) -> None:
    """This search will pass over the rest of that crowd, if there is one."""
    index.search[0].crowd = -1


@inline
def drop_last(index: Index) -> None:
    """Later searches will not give the point that `next_nearest` has just given."""
    point = index.points[index.search[0].last]
    number, point.box = as_int(point.box), _DROPPED
    while number >= 0:
        index.boxes[number].left -= 1
        number = index.boxes[number].parent


@inline
def _is_crowd(box: Record) -> bool:
    return (
        box.west == box.east and box.south == box.north and box.end - box.first > _POINTS_PER_LEAF
    )


@inline
def _open(index: Index, number: int) -> None:
    """Queue the points of the box's nearest leaf, and the boxes passed over on the way there."""
    search, box = index.search[0], index.boxes[number]
    while box.end - box.first > _POINTS_PER_LEAF:
        if _is_crowd(box):
            _push(index, _gap(search, box), number)
            return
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
        if point.box != _DROPPED:
            point.box = number
            _push(index, _to_edge(point.x - search.x, point.y - search.y, point.reach), ~position)


@inline
def _gap(search: Record, box: Record) -> float:
    east = max(box.west - search.x, search.x - box.east, 0.0)
    north = max(box.south - search.y, search.y - box.north, 0.0)
    return _to_edge(east, north, box.reach) if box.left else math.inf


@inline
def _to_edge(east: float, north: float, reach: float) -> float:
    """The squared distance."""
    squared = east * east + north * north
    return max(0.0, math.sqrt(squared) - reach) ** 2 if reach else squared


@inline
def _split(index: Index, number: int) -> None:
    """Across the middle of the longer side. The points of each half keep their order."""
    box, points = index.boxes[number], index.points
    by_x = box.east - box.west >= box.north - box.south
    low, high = (box.west, box.east) if by_x else (box.south, box.north)
    middle = (low + high) / 2 if (low + high) / 2 > low else high
    first, end, room = as_int(box.first), as_int(box.end), as_int(index.boxes[0].end)
    cut = first
    for position in range(first, end):
        point = points[position]
        points[room + position - cut] = points[cut] = point
        cut += (point.x if by_x else point.y) < middle
    for position in range(cut, end):
        points[position] = points[room + position - cut]
    box.halves = index.search[0].boxes
    _add_box(index, first, cut, number)
    _add_box(index, cut, end, number)


@inner
def _add_box(index: Index, first: int, end: int, parent: int) -> None:
    west = south = math.inf
    east = north = -math.inf
    reach = np.float32(0)
    for position in range(first, end):
        point = index.points[position]
        west, east = min(west, point.x), max(east, point.x)
        south, north, reach = min(south, point.y), max(north, point.y), max(reach, point.reach)
    box = index.boxes[index.search[0].boxes]
    index.search[0].boxes += 1
    box.west, box.east, box.south, box.north, box.reach = west, east, south, north, reach
    box.first, box.end, box.left, box.parent, box.halves = first, end, end - first, parent, 0


@inline
def _before(distance: float, item: int, other: Record) -> bool:
    """At equal distance points come before boxes, and in the order in which they lie."""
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
