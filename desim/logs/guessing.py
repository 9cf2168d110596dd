"""Proposing which of a log's columns are ours."""

from pathlib import Path
from typing import TYPE_CHECKING, Any

from ..errors import InputError
from .cells import Cells, open_cells
from .fields import Fields, lookalike, mapped_columns, plain
from .places import INHABITED
from .profiles import Profile, profile_columns
from .quantities import unit_in_header
from .settings import TableFile

if TYPE_CHECKING:
    import pandas as pd

# Words in headers, the most telling first.
_PLACES = {
    "source_": "source src pick pu origin orig from start restaurant store shop merchant vendor "
    "sender depot warehouse o",
    "destination_": "dest dst drop do to end delivery customer client recipient receiver user d",
}
_COURIER = "courier driver rider"
_TIMES = {
    "created": ("creat place request book received submit", "order call", "pick start depart"),
    "ready": ("ready",),
    "promised": ("promis", "expected due deadline"),
    "start": ("start begin on online login from in",),
    "end": ("end finish stop off offline logout until to out",),
}
_NOT_CREATION = "ready promis expected due deadline drop delivered end finish arriv cancel updat"
_TIME_WORDS = "time at ts timestamp s sec seconds min minutes creat ready start end"
_IDS = {"claims": "order claim request trip task job booking", "couriers": _COURIER}


class Guess:
    """The settings that read one table, with the user's own taking precedence."""

    def __init__(self, source: "Path | pd.DataFrame", fields: Fields, given: TableFile) -> None:
        self._fields = fields
        self.keys: dict[str, Any] = {}
        self.doubts: list[str] = []
        with open_cells(source, given, fields.section) as cells:
            self._name, self._headers = cells.name, cells.headers
            self._columns = profile_columns(cells)
            stated = mapped_columns(cells.headers, cells.name, fields, given)
            self._chosen = {ours: [self._columns[i] for i in at] for ours, at in stated.items()}
            self._ignored = list(given.ignore or [])
            for ours in fields.names:
                if not self._chosen.keys() & _rivals(ours, fields):
                    self._take(ours, [c for c in self._free if plain(c.header) == plain(ours)])
            self._guess_places()
            self._guess_times()
            self._guess_others()
            if "id" not in stated:
                self._guess_id(cells)
        self._finish(given)

    @property
    def _free(self) -> list[Profile]:
        taken = {column.position for columns in self._chosen.values() for column in columns}
        ignored = set(map(plain, self._ignored))
        return [
            c for c in self._columns if c.position not in taken and plain(c.header) not in ignored
        ]

    def _take(self, ours: str, candidates: list[Profile]) -> None:
        if candidates and ours not in self._chosen:
            self._chosen[ours] = candidates[:1]

    def _cannot_tell(self, what: str, ours: str) -> InputError:
        names = ", ".join(filter(None, self._headers[:40])) or "not named"
        return InputError(
            f"{self._name}: cannot tell which columns hold {what}. Its columns are {names}. Name "
            f"them, as in --set {self._fields.section}.columns.{ours}=HEADER_OR_POSITION."
        )

    def _guess_places(self) -> None:
        for place in self._fields.places:
            numeric = [c for c in self._free if c.kind in ("degrees", "number")]
            if place:
                other = next(words for name, words in _PLACES.items() if name != place)
                numeric = [c for c in numeric if c.says(_PLACES[place]) and not c.says(_COURIER)]
                numeric.sort(key=lambda column: column.says(other))
            self._take_axes(place, numeric)
        for place in self._fields.places:
            if not self._placed(place):
                self._take_axes(place, [c for c in self._free if c.kind != "text"])
                self._take_unnamed_degrees(place)
                if not self._placed(place):
                    raise self._cannot_tell(f"the {place[:-1] or 'position'}", f"{place}lat")
                self.doubts.append(f"{self._name}: the {place[:-1] or 'position'} is a guess.")
        first = self._fields.places[0]
        pair = [self._chosen[first + axis][0] for axis in "xy" if first + axis in self._chosen]
        if (
            pair
            and all(c.kind == "degrees" for c in pair)
            and max(abs(c.typical) for c in pair) > 3
        ):
            for place in self._fields.places:
                for flat, round_ in (("x", "lon"), ("y", "lat")):
                    if place + flat in self._chosen:
                        self._chosen[place + round_] = self._chosen.pop(place + flat)
            self.doubts.append(f"{self._name}: x and y are taken as longitude and latitude.")

    def _placed(self, place: str) -> bool:
        pairs = [{place + axis for axis in axes} for axes in (("lat", "lon"), "xy")]
        return any(pair <= self._chosen.keys() for pair in pairs)

    def _take_axes(self, place: str, candidates: list[Profile]) -> None:
        for axes in ({"lat": "lat lati", "lon": "lon lng long"}, {"x": "x east", "y": "y north"}):
            for axis, words in axes.items():
                if not self._chosen.keys() & _rivals(place + axis, self._fields):
                    named = [c for c in candidates if c.says(words) or _ends_in(c, axis)]
                    self._take(place + axis, named)

    def _take_unnamed_degrees(self, place: str) -> None:
        pair = [column for column in self._free if column.kind == "degrees"][:2]
        if len(pair) == 2 and not self._placed(place):
            could_be_lat = [INHABITED[0] < column.typical < INHABITED[1] for column in pair]
            if all(could_be_lat):
                self.doubts.append(f"{self._name}: check that {place}lat is the latitude.")
            lat, lon = pair if could_be_lat[0] else pair[::-1]
            self._chosen |= {place + "lat": [lat], place + "lon": [lon]}

    def _guess_times(self) -> None:
        required = self._fields.times[: self._fields.required_times]
        for ours in (name for name in self._fields.times if name in _TIMES):
            written = [c for c in self._free if c.kind in ("stamp", "clock")]
            bare = [c for c in self._free if c.kind == "number" and c.says(_TIME_WORDS)]
            if ours == "created":
                written, bare = (
                    [c for c in g if not c.says(_NOT_CREATION)] for g in (written, bare)
                )
            first = self._chosen.get(required[0])
            candidates = written or bare
            if first:
                candidates = bare if first[-1].kind == "number" else written
            if ours == "promised":
                candidates = [c for c in candidates if not c.says("pick prep ready")]
            for words in _TIMES[ours]:
                self._take(ours, [column for column in candidates if column.says(words)])
            if ours in required and ours not in self._chosen:
                if not candidates:
                    raise self._cannot_tell(f"the time `{ours}`", ours)
                self._take(ours, candidates)
                self.doubts.append(f"{self._name}: `{ours}` is a guess, by the columns' order.")
        first = self._chosen[required[0]]
        dates = [column for column in self._free if column.kind == "date"]
        if dates and len(first) == 1 and first[0].kind == "clock":
            first.insert(0, max(dates, key=lambda date: len({*date.words} & {*first[0].words})))
        if first[-1].kind == "number" and (unit := unit_in_header(first[-1].header)):
            self.keys["time_unit"] = unit

    def _guess_others(self) -> None:
        if self._fields.section == "couriers":
            texts = [c for c in self._free if c.kind == "text" and not c.says("id number plate")]
            self._take("type", [c for c in texts if c.says("vehicle type mode transport")])
            return
        for ours, words in (("ready", "prep"), *((name, "") for name in self._fields.durations)):
            for column in self._free:
                unit = unit_in_header(column.header)
                named = column.says(words) or (not words and lookalike(ours, [column.header]))
                fits = unit and unit == self.keys.get("duration_unit", unit)
                if named and fits and column.kind == "number" and ours not in self._chosen:
                    self._take(ours, [column])
                    self.keys["duration_unit"] = unit
                    if ours == "ready":
                        self.keys["after_created"] = ["ready"]

    def _guess_id(self, cells: Cells) -> None:
        """Only a column that is really unique: repeats would be skipped as bad rows."""
        owners = _IDS[self._fields.section]
        named = [c for c in self._free if c.says(owners) and c.says("id no number ref code key")]
        candidates = self._chosen.pop("id", []) + named
        if candidates:
            cells.load(column.position for column in candidates)
        for column in candidates:
            text = cells.text(column.position)
            if cells.one(f"select count(distinct nullif({text}, '')) = count(*) from cells")[0]:
                self._take("id", [column])
            elif plain(column.header) == "id":
                self._ignored.append(column.header)
                self.doubts.append(f"{self._name}: '{column.header}' has gaps or repeats: unused.")

    def _finish(self, given: TableFile) -> None:
        for ours in self._fields.optional:
            while ours not in self._chosen and (
                header := lookalike(ours, [column.header for column in self._free])
            ):
                self._ignored.append(header)
                self.doubts.append(f"{self._name}: '{header}' is unused; could it be `{ours}`?")
        if self._ignored:
            self.keys["ignore"] = self._ignored
        self.keys |= given.model_dump(exclude_none=True, exclude={"columns", "ignore", "file"})
        self.keys["columns"] = {
            ours: self._reference(self._chosen[ours])
            for ours in self._fields.names
            if ours in self._chosen
        }
        self.unused = [column.header for column in self._free if column.header]

    def _reference(self, columns: list[Profile]) -> Any:
        names = [
            c.header if c.header and self._headers.count(c.header) == 1 else c.position + 1
            for c in columns
        ]
        return names if len(names) > 1 else names[0]


def _ends_in(column: Profile, axis: str) -> bool:
    return len(axis) > 1 and plain(column.header).rstrip("0123456789").endswith(axis)


def _rivals(ours: str, fields: Fields) -> set[str]:
    """The coordinates that cannot stand beside this one."""
    flat, degrees = set(fields.coordinates("x", "y")), set(fields.coordinates("lat", "lon"))
    return degrees if ours in flat else flat if ours in degrees else set()
