"""Which columns hold the places."""

import numpy as np

from ...errors import InputError
from ..fields import id_of, plain
from ..places import INHABITED
from .choices import Choices
from .profiles import Profile, typical_gap

COURIER_WORDS = "courier driver rider"
_WORDS = {
    "source_": "source src pick pu origin orig from start restaurant store shop merchant vendor "
    "venue sender depot warehouse o",
    "destination_": "dest dst drop do to end delivery customer client recipient receiver user d",
}
_ID_WORDS = "id zone place location node code area"
_SAME_DOOR = 0.001  # degrees


def guess_places(choices: Choices) -> None:
    places = choices.fields.places
    if choices.given.unplaced:
        return
    for place in places:
        numeric = [c for c in choices.free if c.is_numeric]
        if place:
            other = next(words for name, words in _WORDS.items() if name != place)
            numeric = [c for c in numeric if c.says(_WORDS[place]) and not c.says(COURIER_WORDS)]
            numeric.sort(key=lambda column: column.says(other))
        _take_axes(choices, place, numeric)
    for place in places:
        if _placed(choices, place):
            continue
        name = place[:-1] or "position"
        ids = choices.chosen.get(id_of(place)) or _ids_of(choices, place)
        if choices.fields.by_id and ids:
            choices.take(id_of(place), ids)
        else:
            _take_axes(choices, place, _elsewhere_first(choices))
            _take_unnamed_degrees(choices, place)
            if not _placed(choices, place):
                if ids:
                    raise InputError(
                        f"{choices.cells.name} has no coordinates for the {name}, but "
                        f"{ids[0].name} may name places. Set travel.places to a table of "
                        "their `id`, with `lat` and `lon` or `x` and `y`."
                    )
                if not place and not any(c.kind == "degrees" for c in choices.columns):
                    choices.keys["unplaced"] = True
                    choices.note("it seems to have no places, so couriers start at sources.")
                    return
                raise choices.cannot_tell(f"the {name}", f"{place}lat")
            choices.note(f"the {name} is a guess.")
    chosen = choices.chosen
    pair = [chosen[places[0] + axis][0] for axis in "xy" if places[0] + axis in chosen]
    if pair and all(c.kind == "degrees" for c in pair) and max(abs(c.typical) for c in pair) > 3:
        for place in places:
            for flat, round_ in (("x", "lon"), ("y", "lat")):
                if place + flat in chosen:
                    chosen[place + round_] = chosen.pop(place + flat)
        choices.note("x and y are taken as longitude and latitude.")


def _ids_of(choices: Choices, place: str) -> list[Profile]:
    """The columns that may name the place, the likeliest first."""
    free = [c for c in choices.free if c.kind == "text" or c.is_count]
    if not place:
        return [c for c in free if c.says("zone place location node depot base home")]
    own = [c for c in free if c.says(_WORDS[place]) and not c.says(COURIER_WORDS)]
    named = [c for c in own if c.says(_ID_WORDS) or (c.kind == "text" and len(c.words) == 1)]
    return sorted(named, key=lambda column: not column.says(_ID_WORDS.removeprefix("id ")))


def _placed(choices: Choices, place: str) -> bool:
    pairs = [{place + axis for axis in axes} for axes in (("lat", "lon"), "xy")]
    return any(pair <= choices.chosen.keys() for pair in pairs)


def _elsewhere_first(choices: Choices) -> list[Profile]:
    """The free numbers. A pair that only repeats the other end, as a GPS fix does, comes last."""
    names = choices.fields.coordinates("lat", "lon")
    known = [choices.chosen[name][0] for name in names if name in choices.chosen]
    numeric = [column for column in choices.free if column.is_numeric]
    echoes = [
        column
        for column in numeric
        if any(typical_gap(np.abs(column.values - end.values)) < _SAME_DOOR for end in known)
    ]
    return sorted(numeric, key=lambda column: len(echoes) > 1 and column in echoes)


def _take_axes(choices: Choices, place: str, candidates: list[Profile]) -> None:
    for axes in ({"lat": "lat lati", "lon": "lon lng long"}, {"x": "x east", "y": "y north"}):
        for axis, words in axes.items():
            if not choices.has_rival(place + axis):
                named = [c for c in candidates if c.says(words) or _ends_in(c, axis)]
                choices.take(place + axis, named)


def _ends_in(column: Profile, axis: str) -> bool:
    return len(axis) > 1 and plain(column.header).rstrip("0123456789").endswith(axis)


def _take_unnamed_degrees(choices: Choices, place: str) -> None:
    pair = [column for column in _elsewhere_first(choices) if column.kind == "degrees"][:2]
    if len(pair) == 2 and not _placed(choices, place):
        could_be_lat = [INHABITED[0] < column.typical < INHABITED[1] for column in pair]
        if all(could_be_lat):
            choices.note(f"check that {place}lat is the latitude.")
        lat, lon = pair if could_be_lat[0] else pair[::-1]
        choices.chosen |= {place + "lat": [lat], place + "lon": [lon]}
