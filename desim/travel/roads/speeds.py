"""How fast each kind of road is, by OpenStreetMap's tags and for each type of courier."""

import math
import re
from collections.abc import Mapping
from dataclasses import dataclass, field

from ...units import parse_quantity

KPH = parse_quantity("1km/h", "speed")
_MPH = parse_quantity("1mph", "speed")

# Kilometres an hour on a road that states no speed, by its `highway` tag.
MOTOR_ROADS = {
    "motorway": 100,
    "trunk": 70,
    "primary": 50,
    "secondary": 50,
    "tertiary": 40,
    "unclassified": 40,
    "road": 30,
    "residential": 30,
    "service": 20,
    "living_street": 10,
}
OTHER_WAYS = {
    "busway": 30,
    "track": 15,
    "cycleway": 20,
    "path": 15,
    "bridleway": 10,
    "pedestrian": 10,
    "footway": 10,
    "corridor": 5,
    "steps": 2,
}
_USUAL = MOTOR_ROADS | OTHER_WAYS
_NAMED_LIMITS = {"urban": 50, "rural": 90, "walk": 7, "bicycle_road": 30, **MOTOR_ROADS}
_PLAUSIBLE_KPH = (3, 160)


@dataclass(frozen=True)
class Vehicle:
    """How one type of courier uses the streets. Speeds are in metres a second."""

    speed: float  # never exceeded
    road_speeds: Mapping[str, float] = field(default_factory=dict)  # by `highway`; 0 closes it
    ignores_one_way: bool = False

    def speed_on(self, highway: str) -> float:
        """The speed set for this kind of road, or NaN."""
        return self.road_speeds.get(highway, self.road_speeds.get(main_kind(highway), math.nan))


def main_kind(highway: str) -> str:
    return highway.removesuffix("_link")


def plausible_speed(maxspeed: str, highway: str) -> float:
    """The mean of the limits in a `maxspeed` tag, or else the usual speed on such a road."""
    limits = [_limit(part) for part in re.split(r"[|;,]", maxspeed.lower())]
    usable = [limit for limit in limits if _PLAUSIBLE_KPH[0] <= limit / KPH <= _PLAUSIBLE_KPH[1]]
    if usable:
        return sum(usable) / len(usable)
    unknown = MOTOR_ROADS["road"] if highway else math.inf
    return _USUAL.get(main_kind(highway), unknown) * KPH


def _limit(text: str) -> float:
    if number := re.search(r"[0-9]+(\.[0-9]+)?", text):
        return float(number[0]) * (_MPH if "mph" in text else KPH)
    return next((kph * KPH for name, kph in _NAMED_LIMITS.items() if name in text), math.nan)
