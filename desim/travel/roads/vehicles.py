"""Where each kind of vehicle may go, by OpenStreetMap's tags."""

import math
import re
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from typing import NamedTuple

from .speeds import KPH, OTHER_WAYS, is_known, main_kind

_MOTOR = ("motor_vehicle", "vehicle", "access")
# For each mode, the tags that grant or deny it a road. The first that a road has decides.
ACCESS_KEYS = {
    "car": ("motorcar", *_MOTOR),
    "van": ("goods", "motorcar", *_MOTOR),
    "truck": ("hgv", "motorcar", *_MOTOR),
    "taxi": ("taxi", "psv", "motorcar", *_MOTOR),
    "motorcycle": ("motorcycle", *_MOTOR),
    "moped": ("moped", *_MOTOR),
    "bicycle": ("bicycle", "vehicle", "access"),
    "foot": ("foot", "access"),
}
ACCESS_TAGS = frozenset(key for keys in ACCESS_KEYS.values() for key in keys)
_CYCLE_LANES = ("cycleway", "cycleway:left", "cycleway:right", "cycleway:both")
GRAPH_TAGS = frozenset(
    {*ACCESS_TAGS, *(f"oneway:{key}" for key in ACCESS_TAGS), *_CYCLE_LANES, "motorroad", "tunnel"}
)
# These refer to the direction in which a way was drawn, which a graph's edge has lost.
MAP_TAGS = GRAPH_TAGS | {f"{key}:{side}" for key in ACCESS_TAGS for side in ("forward", "backward")}
DIRECTIONS = {"yes": 1, "true": 1, "1": 1, "-1": -1, "reverse": -1, "no": 0, "false": 0, "0": 0}

# Couriers count as local traffic.
_GRANTS = {"yes", "permissive", "designated", "official", "destination", "delivery", "customers"}
_GRANTS |= {"dismount", "use_sidepath", "optional_sidepath", "discouraged"}
_DENIALS = {"no", "private", "permit", "residents", "restricted", "agricultural", "forestry"}
_DENIALS |= {"emergency", "military", "psv", "bus"}

_FOOTWAYS = {"footway", "steps", "corridor"}
_ALSO_OPEN = {
    "bicycle": {"cycleway", "path", "track"},
    "foot": {*_FOOTWAYS, "pedestrian", "path", "track"},
}
_OFF_MOTORWAYS = ("moped", "bicycle", "foot")
_SYNONYMS = {
    **dict.fromkeys(("bike", "ebike", "cyclist"), "bicycle"),
    **dict.fromkeys(("walk", "walker", "walking", "pedestrian"), "foot"),
    **{"motorbike": "motorcycle", "lorry": "truck"},
}
# A little over 8, 25 and 45 km/h, which are inexact in metres a second.
_FASTEST_WALK, _USUAL_BICYCLE, _FASTEST_BICYCLE = 8.01 * KPH, 25.01 * KPH, 45.01 * KPH
_PUSHING = 5 * KPH

Tags = tuple[tuple[str, str], ...]


class Signs(NamedTuple):
    """What a road's tags say about who may use it. Many roads have the same."""

    kinds: tuple[str, ...]  # its `highway`; several if OSMnx has merged roads
    direction: int  # 1 if one-way, -1 if one-way backwards, else 0
    tags: Tags = ()
    barrier: Tags = ()  # of a gate or bollard on it
    on_map: bool = False  # as opposed to a graph, whose roads the user has chosen

    def allow_stops(self) -> bool:
        """A house beside a motorway or above a tunnel is not served from there."""
        return "motorway" not in map(main_kind, self.kinds) and ("tunnel", "yes") not in self.tags


@dataclass(frozen=True)
class Vehicle:
    """How one type of courier uses the streets. Speeds are in metres a second."""

    speed: float  # never exceeded
    road_speeds: Mapping[str, float] = field(default_factory=dict)  # by `highway`; 0 closes it
    ignores_one_way: bool = False
    mode: str | None = None  # None is a car that may use every kind of road in a graph

    def speed_on(self, highway: str) -> float:
        """The speed set for this kind of road, or NaN."""
        return self.road_speeds.get(highway, self.road_speeds.get(main_kind(highway), math.nan))

    def top_speed(self, signs: Signs) -> float:
        pushes = self.mode == "bicycle" and ("bicycle", "dismount") in signs.tags
        return min(self.speed, _PUSHING) if pushes else self.speed

    def directions(self, signs: Signs) -> tuple[bool, bool]:
        """Whether it may follow such a road forwards, and backwards."""
        if _verdict(dict(signs.barrier), self._keys)[0] is False:
            return False, False
        if self.ignores_one_way:
            is_open = self._may_use(signs, self._keys)
            return is_open, is_open
        direction = self._direction(signs)
        forwards, backwards = (
            self._may_use(signs, [key + end for key in self._keys for end in (side, "")])
            for side in (":forward", ":backward")
        )
        return forwards and direction >= 0, backwards and direction <= 0

    @property
    def _keys(self) -> tuple[str, ...]:
        return ACCESS_KEYS[self.mode or "car"]

    def _may_use(self, signs: Signs, keys: Iterable[str]) -> bool:
        tags = dict(signs.tags)
        granted, key = _verdict(tags, keys)
        if granted is False or any(self.speed_on(kind) == 0 for kind in signs.kinds):
            return False
        # access=yes on a footway says that it is public, not that cars may use it.
        if granted and not key.startswith("access"):
            return True
        if tags.get("motorroad") == "yes" and self.mode in _OFF_MOTORWAYS:
            return False
        if self.mode is None and not signs.on_map:
            return True
        return all(self.speed_on(kind) > 0 or self._belongs_on(kind) for kind in signs.kinds)

    def _belongs_on(self, highway: str) -> bool:
        kind = main_kind(highway)
        if kind in OTHER_WAYS:
            return kind in _ALSO_OPEN.get(self.mode or "car", ())
        return kind != "motorway" or self.mode not in _OFF_MOTORWAYS

    def _direction(self, signs: Signs) -> int:
        tags = dict(signs.tags)
        for key in self._keys:
            own = DIRECTIONS.get(tags.get(f"oneway:{key}", ""))
            if own == 0 or (own and signs.on_map):
                return own
        if self.mode == "foot" and all(map(is_known, signs.kinds)):
            return 0
        contraflow = any(tags.get(lane, "").startswith("opposite") for lane in _CYCLE_LANES)
        return 0 if self.mode == "bicycle" and contraflow else signs.direction


def likely_mode(name: str, speed: float, road_speeds: Mapping[str, float]) -> str | None:
    """The mode that a type's name states, or that its speeds imply."""
    for word in reversed(re.findall("[a-z]+", name.lower())):
        if (mode := _SYNONYMS.get(word, word)) in ACCESS_KEYS:
            return "motorcycle" if word == "bike" and speed > _FASTEST_BICYCLE else mode
    if any(road_speeds.get(kind) for kind in (*_FOOTWAYS, "cycleway", "path")):
        return "foot" if speed <= _FASTEST_WALK else "bicycle"
    return "car" if speed > _USUAL_BICYCLE else None


def _verdict(tags: Mapping[str, str], keys: Iterable[str]) -> tuple[bool | None, str]:
    """Whether the first of these tags that has a known value grants access, and that tag."""
    for key in keys:
        # Any of "delivery;psv" may pass, but each of the merged roads "['no', 'yes']" must be open.
        roads = [set(re.findall(r"\w+", road)) for road in tags.get(key, "").split(",")]
        if any(words & _DENIALS and not words & _GRANTS for words in roads):
            return False, key
        if all(words & _GRANTS for words in roads):
            return True, key
    return None, ""
