"""A network as its source states it: junctions and roads, with their attributes checked."""

import math
from array import array
from collections.abc import Hashable, Iterable, Mapping, Sequence
from functools import lru_cache
from itertools import repeat
from typing import Any

import numpy as np

from ...errors import InputError
from .lines import Lines, starts
from .speeds import KPH, kinds_of, speed_limit
from .vehicles import GRAPH_TAGS, Signs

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


# Attributes by name, with a value for each of some nodes or roads. Numbers need no test for this.
Attributes = Mapping[str, Sequence[Any]]
ABSENT = float("nan")


def as_columns(rows: Sequence[Mapping[str, Any]]) -> Attributes:
    return {name: [row.get(name, ABSENT) for row in rows] for name in set().union(*rows)}


class Survey:
    """Readers add nodes and roads in any order, with attributes named as OSMnx names them."""

    def __init__(self) -> None:
        self.crs: Any = None
        self.signs: dict[Signs, int] = {}
        self._numbers: dict[Hashable, int] = {}
        self._places: list[tuple[list[int], np.ndarray]] = []
        self._roads: list[np.ndarray] = []
        self._road_count = 0
        self._shapes = array("d")
        self._in_degrees = False

    def add_nodes(self, names: Sequence[Hashable], attributes: Attributes) -> None:
        columns = (attributes.get(key, repeat(ABSENT)) for key in ("x", "y", "lon", "lat", "pos"))
        places = np.fromiter(map(self._place, names, *columns), (float, 2), len(names))
        self._places.append((self._numbered(names), places))

    def add_edges(
        self, ends: Sequence[Hashable], attributes: Attributes, directed: Iterable[bool]
    ) -> None:
        """A graph's edges, whose tags are among their attributes."""
        keys = tuple(sorted(GRAPH_TAGS.intersection(attributes)))
        texts = (map(str, attributes.get(key, repeat(""))) for key in ("highway", *keys))
        kinds = list(zip(directed, *texts, strict=False))
        numbers = {kind: self.number_of(_edge_signs(keys, *kind)) for kind in dict.fromkeys(kinds)}
        self.add_roads(ends, attributes, list(map(numbers.__getitem__, kinds)))

    def number_of(self, signs: Signs) -> int:
        return self.signs.setdefault(signs, len(self.signs))

    def add_roads(self, ends: Sequence[Hashable], attributes: Attributes, signs: list[int]) -> None:
        """`ends` has the first road's tail and head, then the second's, and so on."""
        roads = np.zeros(len(signs), _ROAD)
        try:
            _measure(roads, attributes)
            for row, geometry in enumerate(attributes.get("geometry", ())):
                shape = shape_of(geometry, row)
                self._shapes.extend(shape)
                roads["points"][row] = len(shape) // 2
        except _Unusable as unusable:
            row, fault = unusable.args
            tail, head = ends[2 * row : 2 * row + 2]
            raise InputError(f"the edge from {tail!r} to {head!r} {fault}") from None
        roads["tail"], roads["head"] = np.reshape(self._numbered(ends), (-1, 2)).T
        roads["signs"] = signs
        self._roads.append(roads)
        self._road_count += len(roads)
        if self._road_count > MAX_ROADS:
            raise too_large(MAX_ROADS, "edges")

    def stated_crs(self) -> Any:
        return "EPSG:4326" if self._in_degrees else self.crs

    def roads(self) -> np.ndarray:
        if not self._road_count:
            raise InputError("it has no roads. Give a network with at least one edge.")
        return np.concatenate(self._roads)

    def places(self) -> np.ndarray:
        """The nodes' x and y, as two rows."""
        places = np.full((len(self._numbers), 2), np.nan)
        for numbers, stated in self._places:
            places[numbers] = stated
        for number in np.flatnonzero(np.isnan(places[:, 0]))[:1]:
            name = list(self._numbers)[number]
            raise InputError(f"an edge ends at {name!r}, which is not a node. Add that node.")
        return places.T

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

    def _place(
        self, name: Any, x: Any, y: Any, lon: Any, lat: Any, pos: Any
    ) -> tuple[float, float]:
        if x is not ABSENT and y is not ABSENT:
            pos = x, y
        elif lon is not ABSENT and lat is not ABSENT:
            pos, self._in_degrees = (lon, lat), True
        elif pos is ABSENT and isinstance(name, tuple):
            pos = name
        try:
            x, y = map(float, pos)
        except (TypeError, ValueError):
            x = y = math.nan
        if not math.isfinite(x + y):
            raise InputError(
                f"node {name!r} has no usable position. Give every node numbers x and y."
            )
        return x, y

    def _numbered(self, names: Iterable[Hashable]) -> list[int]:
        known = self._numbers
        numbers = [known.setdefault(name, len(known)) for name in names]
        if len(known) > MAX_NODES:
            raise too_large(MAX_NODES, "nodes")
        return numbers


class _Unusable(Exception):
    """A road's row, and what is wrong with it."""


def too_large(limit: int, things: str) -> InputError:
    return InputError(f"it has more than {limit:,} {things}. Cut it down to the area you serve.")


@lru_cache(maxsize=4096)
def _edge_signs(keys: tuple[str, ...], directed: bool, highway: str, *values: str) -> Signs:
    stated = zip(keys, map(str.lower, values), strict=True)
    tags = tuple((key, value) for key, value in stated if value != str(ABSENT))
    return Signs(kinds_of(highway), int(directed), tags)


def _measure(roads: np.ndarray, attributes: Attributes) -> None:
    """Fill in what is stated of their lengths, times and speeds."""
    metres, seconds = _amounts(attributes, "length"), _amounts(attributes, "travel_time")
    if "distance" in attributes:
        lengths = zip(
            attributes["distance"], attributes.get("length", repeat(ABSENT)), strict=False
        )
        used = [distance if length is ABSENT else ABSENT for distance, length in lengths]
        metres = np.fmax(metres, _amounts({"distance": used}, "distance"))
    roads["metres"], roads["seconds"] = metres, seconds
    roads["speed"] = _amounts(attributes, "speed_kph") * KPH
    if "maxspeed" in attributes:
        limits = list(map(speed_limit, map(str, attributes["maxspeed"])))
        roads["speed"] = np.where(np.isnan(roads["speed"]), limits, roads["speed"])
    if "weight" in attributes:
        for row in np.flatnonzero(np.isnan(roads["metres"]) & np.isnan(roads["seconds"])).tolist():
            if attributes["weight"][row] is not ABSENT:
                raise _Unusable(
                    row,
                    "has only a weight, which could be a time or a distance. "
                    "Name it length (metres) or travel_time (seconds).",
                )


def _amounts(attributes: Attributes, key: str) -> Any:
    values = attributes.get(key, [ABSENT])
    try:
        amounts = np.fromiter(map(float, values), float)
    except (TypeError, ValueError):
        amounts = np.fromiter(map(_amount, values), float)
    for row in np.flatnonzero((amounts < 0) | (amounts == math.inf))[:1].tolist():
        raise _Unusable(row, f"has the {key} {values[row]!r}. Write a plain number, zero or more.")
    return amounts


def _amount(value: Any) -> float:
    try:
        return float(value)
    except (TypeError, ValueError):
        return math.nan if value is None or value == "" else -1.0


def shape_of(geometry: Any, row: int = 0) -> list[float]:
    """x, y, x, y, … from well-known text, a Shapely line or a list of points."""
    if geometry is ABSENT or geometry is None or geometry == "":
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
        raise _Unusable(row, "has a geometry that is not a LINESTRING. Correct it or leave it out.")
    return shape
