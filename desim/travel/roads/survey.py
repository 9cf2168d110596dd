"""A network as its source states it: junctions and roads, with their attributes checked."""

import math
from array import array
from collections.abc import Hashable, Iterable, Mapping
from functools import lru_cache
from typing import Any

import numpy as np

from ...errors import InputError
from .lines import Lines, starts
from .speeds import KPH, kinds_of, speed_limit
from .vehicles import GRAPH_TAGS, Signs, Tags

MAX_NODES = 1_000_000
MAX_ROADS = 5_000_000

_ROAD = np.dtype(
    [
        ("tail", "i8"),
        ("head", "i8"),
        ("signs", "i8"),
        ("metres", "f8"),  # NaN if not stated
        ("seconds", "f8"),  # likewise
        ("speed", "f8"),  # likewise
        ("points", "i8"),  # in its stated shape
    ]
)


class Survey:
    """Readers add nodes and roads in any order, with attributes named as OSMnx names them."""

    def __init__(self) -> None:
        self.crs: Any = None
        self.signs: dict[Signs, int] = {}
        self._numbers: dict[Hashable, int] = {}
        self._places: dict[int, tuple[float, float]] = {}
        self._roads: list[tuple[Any, ...]] = []
        self._shapes = array("d")
        self._in_degrees = False

    def add_node(self, name: Hashable, attributes: Mapping[str, Any]) -> None:
        if "x" in attributes and "y" in attributes:
            place: Any = attributes["x"], attributes["y"]
        elif "lon" in attributes and "lat" in attributes:
            place, self._in_degrees = (attributes["lon"], attributes["lat"]), True
        else:
            place = attributes.get("pos", name if isinstance(name, tuple) else ())
        try:
            x, y = map(float, place)
        except (TypeError, ValueError):
            x = y = math.nan
        if not math.isfinite(x + y):
            raise InputError(
                f"node {name!r} has no usable position. Give every node numbers x and y."
            )
        self._places[self._number(name)] = x, y

    def add_edge(
        self, tail: Hashable, head: Hashable, attributes: Mapping[str, Any], *, directed: bool
    ) -> None:
        """A graph's edge, whose tags are among its attributes."""
        tags: Tags = ()
        if not GRAPH_TAGS.isdisjoint(attributes):
            keys = sorted(GRAPH_TAGS.intersection(attributes))
            tags = tuple((key, str(attributes[key]).lower()) for key in keys)
        signs = _edge_signs(str(attributes.get("highway", "")), directed, tags)
        self.add_road(tail, head, attributes, signs)

    def add_road(
        self, tail: Hashable, head: Hashable, attributes: Mapping[str, Any], signs: Signs
    ) -> None:
        get = attributes.get
        try:
            metres = _amount(attributes, "length" if "length" in attributes else "distance")
            seconds, kph = _amount(attributes, "travel_time"), _amount(attributes, "speed_kph")
            if "weight" in attributes and math.isnan(metres) and math.isnan(seconds):
                raise InputError(
                    "has only a weight, which could be a time or a distance. "
                    "Name it length (metres) or travel_time (seconds)."
                )
            shape = shape_of(get("geometry"))
        except InputError as error:
            raise InputError(f"the edge from {tail!r} to {head!r} {error}") from None
        ends = self._number(tail), self._number(head)
        signed = self.signs.setdefault(signs, len(self.signs))
        speed = speed_limit(str(get("maxspeed", ""))) if math.isnan(kph) else kph * KPH
        self._roads.append((*ends, signed, metres, seconds, speed, len(shape) // 2))
        self._shapes.extend(shape)
        if len(self._roads) > MAX_ROADS:
            raise too_large(MAX_ROADS, "edges")

    def stated_crs(self) -> Any:
        return "EPSG:4326" if self._in_degrees else self.crs

    def roads(self) -> np.ndarray:
        if not self._roads:
            raise InputError("it has no roads. Give a network with at least one edge.")
        return np.array(self._roads, _ROAD)

    def places(self) -> np.ndarray:
        """The nodes' x and y, as two rows."""
        for name, number in self._numbers.items():
            if number not in self._places:
                raise InputError(f"an edge ends at {name!r}, which is not a node. Add that node.")
        return np.array([self._places[number] for number in range(len(self._numbers))]).T

    def shapes(self, roads: np.ndarray, x: np.ndarray, y: np.ndarray) -> Lines:
        """Each road from tail to head: its stated shape, or else a straight line."""
        ends = np.column_stack([roads["tail"], roads["head"]]).ravel()
        stated = np.array(self._shapes).reshape(-1, 2)
        both = Lines(
            starts(np.concatenate([np.full(len(roads), 2), roads["points"]])),
            np.concatenate([x[ends], stated[:, 0]]),
            np.concatenate([y[ends], stated[:, 1]]),
        )
        chosen = np.arange(len(roads)) + len(roads) * (roads["points"] > 0)
        first = both.start[chosen]
        to_tail, to_head = (
            np.hypot(both.x[first] - x[roads[end]], both.y[first] - y[roads[end]])
            for end in ("tail", "head")
        )
        shapes = both.take(chosen, backwards=to_head < to_tail)
        for points, end in ((shapes.start[:-1], "tail"), (shapes.start[1:] - 1, "head")):
            shapes.x[points], shapes.y[points] = x[roads[end]], y[roads[end]]
        return shapes

    def _number(self, name: Hashable) -> int:
        number = self._numbers.setdefault(name, len(self._numbers))
        if number >= MAX_NODES:
            raise too_large(MAX_NODES, "nodes")
        return number


def too_large(limit: int, things: str) -> InputError:
    return InputError(f"it has more than {limit:,} {things}. Cut it down to the area you serve.")


@lru_cache(maxsize=4096)
def _edge_signs(highway: str, directed: bool, tags: Tags) -> Signs:
    return Signs(kinds_of(highway), int(directed), tags)


def _amount(attributes: Mapping[str, Any], key: str) -> float:
    value = attributes.get(key)
    if value is None or value == "":
        return math.nan
    try:
        amount = float(value)
    except (TypeError, ValueError):
        amount = -1.0
    if amount < 0 or amount == math.inf:
        raise InputError(f"has the {key} {value!r}. Write a plain number, zero or more.")
    return amount


def shape_of(geometry: Any) -> list[float]:
    """x, y, x, y, … from well-known text, a Shapely line or a list of points."""
    if geometry is None or geometry == "":
        return []
    try:
        if isinstance(geometry, str):
            text = geometry.partition("(")[2].rstrip(") \n")
            points: Iterable[Any] = map(str.split, text.split(","))
        else:
            points = getattr(geometry, "coords", geometry)
        shape = [float(point[axis]) for point in points for axis in (0, 1)]
    except (TypeError, ValueError, IndexError, NotImplementedError):
        shape = []
    if len(shape) < 4 or not math.isfinite(sum(shape)):
        raise InputError("has a geometry that is not a LINESTRING. Correct it or leave it out.")
    return shape
