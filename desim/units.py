"""Quantities as people write them ("30s", "15km/h", "600/h"), in seconds and metres."""

import math
import re
from typing import Literal, get_args

from .errors import InputError

Dimension = Literal["duration", "length", "speed", "rate"]

HOUR = 3600.0
DAY = 24 * HOUR
Weekday = Literal["monday", "tuesday", "wednesday", "thursday", "friday", "saturday", "sunday"]
WEEKDAYS: tuple[Weekday, ...] = get_args(Weekday)

_SECONDS = {
    name: size
    for size, names in [
        (1e-9, "ns"),
        (1e-3, "ms"),
        (1.0, "s sec secs second seconds"),
        (60.0, "min mins minute minutes"),
        (HOUR, "h hr hrs hour hours"),
        (DAY, "d day days"),
        (7 * DAY, "week weeks"),
        (365 * DAY, "y year years"),
    ]
    for name in names.split()
}
_METRES = {"m": 1.0, "km": 1000.0, "mi": 1609.344, "ft": 0.3048}
_SPEEDS = {
    f"{length}/{time}": metres / seconds
    for length, metres in _METRES.items()
    for time, seconds in _SECONDS.items()
}
_UNITS: dict[Dimension, dict[str, float]] = {
    "duration": _SECONDS,
    "length": _METRES,
    "speed": {**_SPEEDS, "mph": _SPEEDS["mi/h"], "kph": _SPEEDS["km/h"], "kmh": _SPEEDS["km/h"]},
    "rate": {f"/{name}": 1 / seconds for name, seconds in _SECONDS.items()},
}
_EXAMPLES: dict[Dimension, str] = {
    "duration": '"30s", "5min" or "2h"',
    "length": '"800m" or "3km"',
    "speed": '"15km/h" or "4m/s"',
    "rate": '"600/h" or "10/min"',
}
_QUANTITY = re.compile(r"([-+]?(?:[0-9]+(?:\.[0-9]*)?|\.[0-9]+)(?:e[-+]?[0-9]+)?)\s*([a-z/ ]*)")
_CLOCK = re.compile(r"([01]?[0-9]|2[0-3]):([0-5][0-9])(?::([0-5][0-9]))?")


def parse_quantity(text: object, dimension: Dimension) -> float:
    """The quantity in seconds, metres, metres per second or events per second."""
    advice = f"Write a {dimension} such as {_EXAMPLES[dimension]}."
    match = _QUANTITY.fullmatch(str(text).strip().lower().replace("−", "-"))
    if not match:
        if isinstance(text, str) and re.search("[0-9],[0-9]", text):
            advice = "Write the number with a decimal point, and without commas."
        raise InputError(f"{text!r} is not a {dimension}. {advice}")
    unit = match[2].replace(" ", "")
    if not unit:
        raise InputError(f"{text!r} has no unit. {advice}")
    if unit not in _UNITS[dimension]:
        raise InputError(f"'{unit}' in {text!r} is not a unit of {dimension}. {advice}")
    value = float(match[1]) * _UNITS[dimension][unit]
    if not math.isfinite(value):
        raise InputError(f"{text!r} is too large. {advice}")
    return value


def parse_clock(text: object) -> float:
    """A time of day such as "05:30", in seconds after midnight."""
    match = _CLOCK.fullmatch(str(text).strip())
    if not match:
        raise InputError(f'{text!r} is not a time of day. Write one such as "05:00" or "17:30".')
    return int(match[1]) * HOUR + int(match[2]) * 60 + int(match[3] or 0)


def format_clock(seconds: float) -> str:
    minutes, second = divmod(round(seconds) % int(DAY), 60)
    return f"{minutes // 60:02}:{minutes % 60:02}" + (f":{second:02}" if second else "")
