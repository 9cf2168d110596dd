"""How fast each kind of road is, by OpenStreetMap's tags."""

import math
import re
from functools import lru_cache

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


@lru_cache(maxsize=4096)
def kinds_of(highway: str) -> tuple[str, ...]:
    """OSMnx lists the kinds of the roads that it has merged, in no order. "" is no kind."""
    words = (re.search(r"\w+", part) for part in re.split("[,;]", highway))
    return tuple(sorted({word[0] for word in words if word} - {"nan", "None"})) or ("",)


def main_kind(highway: str) -> str:
    return highway.removesuffix("_link")


def is_known(highway: str) -> bool:
    return main_kind(highway) in _USUAL


def usual_speed(highway: str) -> float:
    return _USUAL.get(main_kind(highway), MOTOR_ROADS["road"] if highway else math.inf) * KPH


@lru_cache(maxsize=4096)
def speed_limit(maxspeed: str) -> float:
    """The mean of the plausible limits in a `maxspeed` tag, or NaN."""
    limits = [_limit(part) for part in re.split(r"[|;,]", maxspeed.lower())]
    usable = [limit for limit in limits if _PLAUSIBLE_KPH[0] <= limit / KPH <= _PLAUSIBLE_KPH[1]]
    return math.fsum(usable) / len(usable) if usable else math.nan


def _limit(text: str) -> float:
    if number := re.search(r"[0-9]+(\.[0-9]+)?", text):
        return float(number[0]) * (_MPH if "mph" in text else KPH)
    return next((kph * KPH for name, kph in _NAMED_LIMITS.items() if name in text), math.nan)
