"""The columns that desim knows, and finding them among a file's headers."""

import re
from difflib import get_close_matches
from typing import NamedTuple

from ..errors import InputError, suggestion
from .settings import TableFile


class Fields(NamedTuple):
    """A kind of table. The first of its times is the one that places a row in the day."""

    section: str
    times: tuple[str, ...]
    required_times: int
    places: tuple[str, ...]  # prefixes of x and y, or of lat and lon
    durations: tuple[str, ...]
    numbers: tuple[str, ...]
    texts: tuple[str, ...]

    def coordinates(self, *axes: str) -> list[str]:
        return [place + axis for place in self.places for axis in axes]

    @property
    def optional(self) -> list[str]:
        return [*self.times[self.required_times :], *self.durations, *self.numbers, *self.texts]

    @property
    def names(self) -> list[str]:
        required = self.times[: self.required_times]
        return [*required, *self.coordinates("x", "y", "lat", "lon"), *self.optional]


CLAIMS = Fields(
    section="claims",
    times=("created", "cancel_at", "ready", "pickup_by", "deliver_by", "promised"),
    required_times=1,
    places=("source_", "destination_"),
    durations=("pickup_service", "dropoff_service"),
    numbers=("weight", "priority"),
    texts=("id", "source_id", "courier_types"),
)
COURIERS = Fields("couriers", ("start", "end"), 2, ("",), (), (), ("id", "type"))

Found = dict[str, list[int]]  # our name: its position from 0, or those of a date and a time


def plain(header: str) -> str:
    """A header without the differences that don't matter: case, spaces and punctuation."""
    letters = re.sub(r"[\W_]+", "", header.casefold())
    return re.sub(r"(longitude|long|lng)$", "lon", re.sub(r"latitude$", "lat", letters))


def find_columns(headers: list[str], name: str, fields: Fields, settings: TableFile) -> Found:
    found = mapped_columns(headers, name, fields, settings)
    taken = {position for positions in found.values() for position in positions}
    ignored = {plain(header) for header in settings.ignore or ()}
    free = [
        "" if i in taken or plain(header) in ignored else header for i, header in enumerate(headers)
    ]
    axes = _axes(fields, found, free)
    required = [*fields.times[: fields.required_times], *fields.coordinates(*axes)]
    for ours in [*required, *fields.optional]:
        if ours not in found and (position := _position(free, ours, name)) is not None:
            found[ours] = [position]
            free[position] = ""
    if missing := [ours for ours in required if ours not in found]:
        raise _missing_columns(missing, headers, free, name, fields)
    for ours in fields.optional:
        if ours not in found and (header := lookalike(ours, free)):
            raise InputError(
                f"{name}: column '{header}' looks like '{ours}'. If it is, write "
                f'{ours} = "{header}" under [{fields.section}.columns]; if not, write '
                f'ignore = ["{header}"] under [{fields.section}].'
            )
    return {ours: found[ours] for ours in [*required, *fields.optional] if ours in found}


def mapped_columns(headers: list[str], name: str, fields: Fields, settings: TableFile) -> Found:
    found: Found = {}
    for ours, theirs in (settings.columns or {}).items():
        key = f"{fields.section}.columns.{ours}"
        if ours not in fields.names:
            raise InputError(f"{key}: unknown column. {suggestion(ours, fields.names)}")
        if isinstance(theirs, list) and ours not in fields.times:
            raise InputError(f"{key}: only a time can be made of two columns. Name one.")
        found[ours] = []
        for part in theirs if isinstance(theirs, list) else [theirs]:
            position = part - 1 if isinstance(part, int) else _position(headers, part, name)
            if position is None or position >= len(headers):
                named = [header for header in headers if header]
                advice = f"Give a position from 1 to {len(headers)}."
                if isinstance(part, str):
                    advice = suggestion(part, named) if named else f"It has no header. {advice}"
                raise InputError(f"{key}: {name} has no column {part!r}. {advice}")
            found[ours].append(position)
    return found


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
        letters = re.sub(r"(s|secs?|seconds|mins?|minutes|kg|at|time)$", "", plain(header))
        if get_close_matches(plain(ours), [plain(header), letters], cutoff=0.82):
            return header
    return None


def _missing_columns(
    missing: list[str], headers: list[str], free: list[str], name: str, fields: Fields
) -> InputError:
    advice = f"under [{fields.section}.columns]; `desim init --from FILE` proposes a mapping"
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
