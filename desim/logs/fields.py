"""The columns that desim knows, and finding them among a file's headers."""

import re
from collections.abc import Iterator
from difflib import get_close_matches
from typing import NamedTuple

from ..errors import InputError, suggestion
from .settings import TableFile


class Fields(NamedTuple):
    """A kind of table. The first of its times is required, and places a row in the day."""

    section: str
    times: tuple[str, ...]
    places: tuple[str, ...]  # prefixes of x and y, or of lat and lon
    durations: tuple[str, ...]
    numbers: tuple[str, ...]
    texts: tuple[str, ...]
    vehicle: tuple[str, ...] = ()  # a courier's own speed and limits
    more_places: tuple[str, ...] = ()  # that a table may lack, and a row may leave blank
    needed: tuple[str, ...] = ()  # in a table without times
    by_id: bool = False  # there is a table of places, whose ids may stand for coordinates
    observed: tuple[str, ...] = ()  # when things really happened, in their usual order

    @property
    def stamps(self) -> tuple[str, ...]:
        return self.times + self.observed

    @property
    def outcomes(self) -> list[str]:
        return [*self.observed, OBSERVED_COURIER] if self.observed else []

    def coordinates(self, *axes: str) -> list[str]:
        return [place + axis for place in self.places for axis in axes]

    def more_place_columns(self, place: str) -> list[str]:
        return [place + part for part in ("x", "y", "lat", "lon", "id")]

    @property
    def required(self) -> list[str]:
        return [*self.times[:1], *self.needed]

    @property
    def optional(self) -> list[str]:
        names = [*self.times[1:], *self.durations, *self.numbers, *self.texts, *self.vehicle]
        return [name for name in names if name not in self.needed]

    @property
    def names(self) -> list[str]:
        places = self.coordinates("x", "y", "lat", "lon")
        places += [name for place in self.more_places for name in self.more_place_columns(place)]
        return [*self.required, *places, *self.optional, *self.outcomes]


OBSERVED_COURIER = "observed_courier"
_STAGES = ("assigned", "arrived", "ready", "picked_up", "delivered", "cancelled")

CLAIMS = Fields(
    section="claims",
    times=("created", "cancel_at", "ready", "pickup_by", "deliver_by", "promised", "deliver_after"),
    places=("source_", "destination_"),
    durations=("pickup_service", "dropoff_service", "max_aboard"),
    numbers=("weight", "volume", "priority"),
    texts=("id", "source_id", "destination_id", "courier_types"),
    observed=tuple(f"observed_{stage}" for stage in _STAGES),
)
COURIERS = Fields(
    section="couriers",
    times=("start", "end", "break_start", "break_end"),
    places=("",),
    durations=(),
    numbers=(),
    texts=("id", "type", "place_id"),
    vehicle=("speed", "max_claims", "capacity", "max_volume", "max_weight", "range"),
    more_places=("depot_", "end_"),
)
PLACES = Fields(
    section="travel.places",
    times=(),
    places=("",),
    durations=(),
    numbers=(),
    texts=("id",),
    needed=("id",),
)
MATRIX = Fields(
    section="travel.matrix",
    times=(),
    places=(),
    durations=("seconds",),
    numbers=("hour", "metres"),
    texts=("from", "to"),
    needed=("from", "to", "seconds"),
)
SITES = {
    section: Fields(section, (), ("",), durations, ("share", *numbers), texts)
    for section, durations, numbers, texts in [
        ("claims.source", ("preparation",), ("cooks",), ("id",)),
        ("claims.destination", (), (), ("source_id",)),
        ("couriers.place", (), (), ()),
    ]
}
# Headers that can mean nothing else in these tables.
_SYNONYMS = {
    "claims.source": {"id": "source_id restaurant_id venue_id store_id", "share": "weight"},
    "claims.destination": {"source_id": "restaurant_id venue_id store_id", "share": "weight"},
    "couriers.place": {"share": "weight"},
    "travel.places": {"id": "place_id zone_id location_id node_id place zone"},
    "travel.matrix": {
        "from": "from_id origin origin_id source source_id",
        "to": "to_id destination destination_id target",
        "seconds": "duration_s time_s travel_time_s duration_seconds travel_seconds",
        "metres": "meters distance_m",
    },
}
_SELDOM_GIVEN = ("deliver_after", "max_aboard", "volume", "break_start", "break_end")
ROW = "original_row"  # of a table made from another, as a saved run's is; never guessed
END_WORDS = "end finish stop off offline logout until to out"
_UNITS = "s|secs?|seconds|mins?|minutes|kg|kmh|kph|mph|ms|km|at|time"

Found = dict[str, list[int]]  # our name: its position from 0, or those of a day and a time


def id_of(place: str) -> str:
    """The column that names a place, given the prefix of its coordinates."""
    return f"{place or 'place_'}id"


def plain(header: str) -> str:
    """A header without the differences that don't matter: case, spaces and punctuation."""
    letters = re.sub(r"[\W_]+", "", header.casefold())
    return re.sub(r"(longitude|long|lng)$", "lon", re.sub(r"latitude$", "lat", letters))


def words_of(header: str) -> list[str]:
    return re.findall(r"[^\W\d_]+", re.sub(r"(?<=[a-z])(?=[A-Z])", " ", header).casefold())


def says(header: str, words: str) -> bool:
    """Whether the header has one of these words; the longer ones may just begin its own."""
    return any(
        own == word or (len(word) > 3 and own.startswith(word))
        for word in words.split()
        for own in words_of(header)
    )


def find_columns(
    headers: list[str], name: str, fields: Fields, settings: TableFile
) -> tuple[Found, list[str]]:
    """Our columns, and the headers that are neither ours nor ignored."""
    found = mapped_columns(headers, name, fields, settings)
    taken = {position for positions in found.values() for position in positions}
    ignored = {plain(header) for header in settings.ignore or ()}
    used_elsewhere = set(map(plain, [*settings.filtered, *(settings.keep or ())]))
    free = [
        "" if i in taken or plain(header) in ignored else header for i, header in enumerate(headers)
    ]
    axes = _axes(fields, found, free)
    present = {*map(plain, [*found, *free])}
    required = fields.required
    for place in fields.places:
        located = any(plain(place + axis) in present for axis in axes)
        named = fields.by_id and plain(id_of(place)) in present
        required += [id_of(place)] if named and not located else [place + axis for axis in axes]
    for place in fields.more_places:
        columns = [name for name in fields.more_place_columns(place) if plain(name) in present]
        if set(columns) - {id_of(place)}:
            required += [place + axis for axis in axes]
        elif columns and fields.by_id:
            required += columns
    our_headers = not found.keys() >= set(required)
    known = [*required, *fields.optional, *fields.outcomes, ROW]
    for ours in known:
        for header in [ours, *_SYNONYMS.get(fields.section, {}).get(ours, "").split()]:
            if ours not in found and (position := _position(free, header, name)) is not None:
                found[ours] = [position]
                free[position] = ""
    if missing := [ours for ours in required if ours not in found]:
        raise _missing_columns(missing, headers, free, name, fields)
    unused = [header for header in free if header and plain(header) not in used_elsewhere]
    for ours, advice in lookalikes(fields, found, unused):
        # Among our own headers, a near miss is a typing error. Among foreign ones, it is chance.
        if ours == "end" or (our_headers and ours not in (*fields.vehicle, *_SELDOM_GIVEN)):
            raise InputError(f"{name}: {advice}")
    return {ours: found[ours] for ours in known if ours in found}, unused


def lookalikes(fields: Fields, found: Found, unused: list[str]) -> Iterator[tuple[str, str]]:
    """Each of our missing columns that an unused one resembles, and what to do about it."""
    for ours in fields.optional:
        if ours not in found and (header := lookalike(ours, unused)):
            yield (
                ours,
                f"column '{header}' looks like '{ours}'. If it is, write "
                f'{ours} = "{header}" under [{fields.section}.columns]; if not, write '
                f'ignore = ["{header}"] under [{fields.section}].',
            )


def mapped_columns(headers: list[str], name: str, fields: Fields, settings: TableFile) -> Found:
    found: Found = {}
    for ours, theirs in (settings.columns or {}).items():
        key = f"{fields.section}.columns.{ours}"
        if ours not in fields.names:
            raise InputError(f"{key}: unknown column. {suggestion(ours, fields.names)}")
        if isinstance(theirs, list) and ours not in fields.stamps:
            raise InputError(f"{key}: only a time can be made of several columns. Name one.")
        parts = theirs if isinstance(theirs, list) else [theirs]
        found[ours] = [position_of(part, headers, name, key) for part in parts]
    return found


def position_of(column: str | int, headers: list[str], name: str, key: str) -> int:
    """From 0, of the column that a key names by its header or by its position from 1."""
    position = _position(headers, column, name) if isinstance(column, str) else None
    if position is None and str(column).isdecimal():
        position = int(column) - 1
    if position is None or not 0 <= position < len(headers):
        named = [header for header in headers if header]
        advice = f"Give a position from 1 to {len(headers)}."
        if isinstance(column, str):
            advice = suggestion(column, named) if named else f"It has no header. {advice}"
        raise InputError(f"{key}: {name} has no column {column!r}. {advice}")
    return position


def _position(headers: list[str], wanted: str, name: str) -> int | None:
    matches = [i for i, header in enumerate(headers) if header == wanted] or [
        i for i, header in enumerate(headers) if header and plain(header) == plain(wanted)
    ]
    if len(matches) > 1:
        raise InputError(
            f"{name}: columns {matches[0] + 1} and {matches[1] + 1} are both called '{wanted}'. "
            "Rename one, or choose by position."
        )
    return matches[0] if matches else None


def _axes(fields: Fields, mapped: Found, headers: list[str]) -> tuple[str, str]:
    """Metres or degrees: what the user mapped, or else what the file has more of."""
    options = [("x", "y"), ("lon", "lat")]
    chosen = [axes for axes in options if mapped.keys() & fields.coordinates(*axes)]
    if len(chosen) > 1:
        raise InputError(f"{fields.section}.columns: give x and y, or lat and lon, not both.")
    present = set(map(plain, headers))
    return max(
        chosen or options, key=lambda axes: len(present & {*map(plain, fields.coordinates(*axes))})
    )


def lookalike(ours: str, headers: list[str]) -> str | None:
    if ours.endswith("id"):
        return None
    for header in headers:
        if ours.endswith("_by") and "b" not in plain(header):
            continue  # "Pickup time" is when it happened, not a deadline.
        if ours == "end" and says(header, END_WORDS) and not says(header, "x y lat lon lng long"):
            return header
        letters = re.sub(rf"({_UNITS})$", "", plain(header))
        if get_close_matches(plain(ours), [plain(header), letters], cutoff=0.82):
            return header
    return None


def _missing_columns(
    missing: list[str], headers: list[str], free: list[str], name: str, fields: Fields
) -> InputError:
    advice = f"under [{fields.section}.columns]; `desim init --from FILE` proposes a mapping"
    if not fields.times:
        advice = f"under [{fields.section}.columns]"
    elif any(column.endswith(("x", "lon")) for column in missing):
        ids = " and ".join(map(id_of, fields.places))
        advice += f". If it gives places by id, set travel.places to their table and map {ids}"
    if not any(headers):
        return InputError(
            f"{name} has no header row. Give the positions of {', '.join(missing)} {advice}."
        )
    nearest = get_close_matches(missing[0], free, n=1)
    example = f'{missing[0]} = "{nearest[0] if nearest else "its header"}"'
    return InputError(
        f"{name} has no column {', '.join(map(repr, missing))}. "
        f"Its columns are: {', '.join(filter(None, headers[:40]))}. Write {example} {advice}."
    )
