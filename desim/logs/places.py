"""The tables' coordinates as true metres, and the rows that cannot be in the city."""

from typing import Any

import numpy as np

from ..errors import InputError
from ..geography import Projection, degrees_from, metres_between
from .fields import id_of
from .quantities import read_numbers, unit_size
from .settings import Box, LogSettings
from .table import Table

CITY_RADIUS = 80_000.0
_LARGEST_COORDINATE = 1e9
_LARGEST_PROJECTED = 2.1e7  # metres: half the equator
_SCALES = (1e6, 1e7)
_USUAL_TRIP = (800.0, 6000.0)  # the median in metres; too narrow for both scales to fit
INHABITED = (-60.0, 72.0)

Points = tuple[np.ndarray, np.ndarray]


class Places:
    """Each table's points as two arrays of (places, rows): degrees if on the globe, else metres."""

    def __init__(
        self, tables: list[Table], log: LogSettings, named: Table | None, zoned: bool
    ) -> None:
        """`named` is a table of places by id. They are `zoned` if a matrix has their times."""
        self._log, self._scale = log, log.degree_scale
        located = [t for t in (*tables, named) if t and len(t.rows) and _located(t)]
        on_globe = {bool(log.crs) or _in_degrees(table) for table in located}
        if len(on_globe) > 1:
            metres, *_, degrees = sorted(located, key=_in_degrees)
            raise InputError(
                f"{degrees.name} has latitudes and longitudes, but {metres.name} has x and y. "
                'Set log.crs to the system of x and y, such as "EPSG:32618".'
            )
        self._on_globe = any(on_globe)
        self._named = {named: self._read(named)} if named else {}
        self._points = {table: self._read(table) for table in tables}
        for places, points in self._named.items():
            places.require_sound()
            for table in tables:
                _look_up(table, self._points[table], places, points, zoned)
        for table, (x, y) in self._points.items():
            if log.area:
                _apply_area(table, x, y, log.area)
        if self._on_globe or log.radius:
            self._refuse_far_rows(CITY_RADIUS if log.radius is None else log.radius)

    def _read(self, table: Table) -> Points:
        """NaN stands for the places that the table gives by id alone."""
        x, y = np.full((2, len(table.fields.places), len(table.rows)), np.nan)
        if located := [table.fields.places.index(place) for place in _located(table)]:
            x[located], y[located] = self._read_coordinates(table)
        return x, y

    def _read_coordinates(self, table: Table) -> Points:
        xs, ys = _names(table)
        x, y = (np.array([read_numbers(table, name) for name in names]) for names in (xs, ys))
        optional = np.isin(_located(table), table.fields.more_places)[:, None]
        left_out = optional & np.isnan(x) & np.isnan(y)
        for name, missing in zip(
            xs + ys, [*(np.isnan(x) & ~left_out), *(np.isnan(y) & ~left_out)], strict=True
        ):
            table.refuse(missing, f"{table.label(name)} is missing")
        zero = (x == 0) & (y == 0) & self._on_globe
        if _in_degrees(table) or (self._log.crs or "").upper() == "EPSG:4326":
            x, y = self._unscaled(table, x, y)
        if not self._on_globe:
            size = unit_size(table, xs[0], "length_unit", "length")
            if not table.settings.length_unit:
                _refuse_disguised_degrees(table, x, y)
            x, y = x * size, y * size
        elif not _in_degrees(table) and self._log.crs:
            x, y = degrees_from(self._log.crs, x, y)
        elif not self._log.crs:
            _refuse_swapped(table, x[~zero], y[~zero])
        limits = (360, 90) if self._on_globe else (_LARGEST_COORDINATE,) * 2
        absurd = (np.abs(x) > limits[0]) | (np.abs(y) > limits[1])
        for i, place in enumerate(map(_in_words, _located(table))):
            table.refuse(zero[i], f"the {place} has zero coordinates")
            table.refuse(absurd[i], f"the {place} is not on the map", ys[i], xs[i])
        x[zero | absurd] = y[zero | absurd] = np.nan
        return x, y

    def _unscaled(self, table: Table, lon: np.ndarray, lat: np.ndarray) -> tuple[Any, Any]:
        """Databases often store degrees as whole millionths or ten-millionths."""
        sizes = np.fmax(np.abs(lon), np.abs(lat))
        known = sizes > 0
        if not known.any() or (typical := _middle(sizes[known])) <= 360:
            return lon, lat
        if self._scale is None:
            self._scale = _only_scale(lon, lat) if typical > _LARGEST_PROJECTED else None
            if self._scale is None:
                raise InputError(
                    f"{table.name}: {table.label(_names(table)[1][0])} is around "
                    f"{_middle(lat[known]):,.0f}, which is no latitude. Set log.degree_scale to "
                    "1e6 if these are millionths of a degree, or to 1e7 for ten-millionths. If "
                    "they are projected coordinates, map them to x and y and give log.crs."
                )
            north, east = (_middle(axis[known]) / self._scale for axis in (lat, lon))
            table.note(
                f"places are divided by {self._scale:,.0f} (log.degree_scale), which puts them "
                f"near latitude {north:.2f}, longitude {east:.2f}."
            )
        return lon / self._scale, lat / self._scale

    def _distances(self, x: np.ndarray, y: np.ndarray, centre: tuple[float, float]) -> np.ndarray:
        if self._on_globe:
            return metres_between(x, y, *centre)
        return np.hypot(x - centre[0], y - centre[1])

    def _centre(self) -> tuple[float, float] | None:
        """The middle of the busiest city, however many stray rows or other cities there are."""
        for table, (x, y) in (self._points | self._named).items():
            kept = np.flatnonzero(table.kept)
            if len(kept):
                sample = kept[:: len(kept) // 2000 + 1]
                known = np.isfinite(x[:, sample])
                x, y = x[:, sample][known], y[:, sample][known]
                if not len(x):
                    continue
                step = len(x) // 50 + 1
                near = [
                    self._distances(x, y, centre) < CITY_RADIUS
                    for centre in zip(x[::step], y[::step], strict=True)
                ]
                city = max(near, key=np.count_nonzero)
                return _middle(x[city]), _middle(y[city])
        return None

    def _refuse_far_rows(self, radius: float) -> None:
        if (centre := self._centre()) is None:
            return
        about = f"{centre[1]:.2f}, {centre[0]:.2f}" if self._on_globe else "the centre"
        for table, (x, y) in self._points.items():
            for i, prefix in enumerate(table.fields.places):
                place, located = _in_words(prefix), prefix in _located(table)
                shown = (
                    [prefix + axis for axis in _axes(table)[::-1]] if located else [id_of(prefix)]
                )
                far = self._distances(x[i], y[i], centre) > radius
                suspects = far & table.kept
                if located and suspects.any() and np.array_equal(suspects, table.kept):
                    swapped = self._distances(y[i][suspects], x[i][suspects], centre) <= radius
                    if swapped.mean() > 0.5:
                        raise _swapped(table, shown[0], shown[1], f"would then lie near {about}")
                reason = f"the {place} is over {radius / 1000:g} km (log.radius) from {about}"
                if np.count_nonzero(suspects) > max(np.count_nonzero(table.kept) / 5, 20):
                    reason += "; if the log covers several cities, choose one with log.area"
                table.refuse(far, reason, *shown)

    def project(self) -> Projection | None:
        """Fill in each table's x and y columns."""
        centre = self._centre() if self._on_globe else None
        projection = centre and Projection(lat=round(centre[1], 2), lon=round(centre[0], 2))
        for table, (x, y) in (self._points | self._named).items():
            for i, place in enumerate(table.fields.places):
                east, north = projection.to_metres(x[i], y[i]) if projection else (x[i], y[i])
                table.columns[place + "x"], table.columns[place + "y"] = east, north
        return projection or None


def _middle(values: np.ndarray) -> float:
    """A median that is one of the values, which is safe across the 180th meridian."""
    return float(np.sort(values)[len(values) // 2])


def _only_scale(lon: np.ndarray, lat: np.ndarray) -> float | None:
    """The one scale that puts the places on the globe, or else that gives a city's trips."""
    rows = (np.abs(lon * lat) > 0).all(axis=0)
    if not rows.any():
        return None
    lon, lat = lon[:, rows], lat[:, rows]
    scales = [
        s for s in _SCALES if abs(_middle(lat[0])) <= 90 * s and abs(_middle(lon[0])) <= 180 * s
    ]
    if len(scales) > 1:
        trips = (metres_between(lon[0] / s, lat[0] / s, lon[-1] / s, lat[-1] / s) for s in scales)
        shortest, longest = _USUAL_TRIP
        scales = [s for s, m in zip(scales, trips, strict=True) if shortest < _middle(m) < longest]
    return scales[0] if len(scales) == 1 else None


def _in_degrees(table: Table) -> bool:
    return any(name in table.found for name in table.fields.coordinates("lat"))


def _axes(table: Table) -> tuple[str, str]:
    return ("lon", "lat") if _in_degrees(table) else ("x", "y")


def _located(table: Table) -> list[str]:
    """The prefixes of the places whose coordinates the table has."""
    return [place for place in table.fields.places if place + _axes(table)[0] in table.found]


def _names(table: Table) -> tuple[list[str], list[str]]:
    xs, ys = ([place + axis for place in _located(table)] for axis in _axes(table))
    return xs, ys


def _in_words(place: str) -> str:
    return {"": "position", "end_": "place of the shift's end"}.get(place, place.rstrip("_"))


def _look_up(table: Table, points: Points, named: Table, known: Points, zoned: bool) -> None:
    """Fill in the `points` that go by id. On a matrix, note the number of each place named."""
    places = table.fields.places
    # Beside coordinates, a `source_id` alone may be a restaurant's, and no place of the table.
    usual = set(places) - set(table.fields.more_places)
    ids_are_zones = zoned and all(id_of(place) in table.found for place in usual)
    for i, place in enumerate(places):
        name, located = id_of(place), place in _located(table)
        if located and not (ids_are_zones and name in table.found):
            continue
        rows, blank = named.rows_of(table.columns[name]), table.columns[name] == ""
        where = f"both {named.short_name} and the matrix" if zoned else named.short_name
        table.refuse(~blank & (rows < 0), f"{table.label(name)} is no id in {where}", name)
        if not located:
            needed = place not in table.fields.more_places
            table.refuse(blank & needed, f"{table.label(name)} is missing")
            for axis, stated in zip(points, known, strict=True):
                axis[i] = np.where(rows < 0, np.nan, stated[0, rows])
        if zoned:
            table.columns[f"{place}zone"] = np.where(rows < 0, -1, np.cumsum(named.kept)[rows] - 1)


def _apply_area(table: Table, x: np.ndarray, y: np.ndarray, box: Box) -> None:
    outside = (x < box.west) | (x > box.east) | (y < box.south) | (y > box.north)
    known = np.isfinite(x + y)
    table.leave_out(np.logical_or.reduce(outside), "lie outside log.area")
    if known.any() and not (table.wanted & known.any(axis=0)).any():
        raise InputError(
            f"No row of {table.name} lies in log.area. Its places are around "
            f"{_middle(y[known]):g} north, {_middle(x[known]):g} east. Correct log.area."
        )


def _swapped(table: Table, lat: str, lon: str, why: str) -> InputError:
    return InputError(
        f"{table.name}: {table.label(lat)} and {table.label(lon)} seem to be swapped: the places "
        f"{why}. Exchange them under [{table.section}.columns]."
    )


def _refuse_swapped(table: Table, lon: np.ndarray, lat: np.ndarray) -> None:
    known = np.isfinite(lon + lat)
    south, north = INHABITED
    polar = (lat[known] < south) | (lat[known] > north)
    if not known.any() or polar.mean() < 0.9:
        return
    (lon_name, *_), (lat_name, *_) = _names(table)
    typical = _middle(lat[known])
    if south < _middle(lon[known]) < north:
        why = f"are at latitude {typical:.1f}"
        if abs(typical) <= 90:
            why += ' (if that is right, say so with log.crs = "EPSG:4326")'
        raise _swapped(table, lat_name, lon_name, why)


def _refuse_disguised_degrees(table: Table, x: np.ndarray, y: np.ndarray) -> None:
    known = np.isfinite(x + y) & ((x != 0) | (y != 0))
    if np.count_nonzero(known) < 2:
        return
    points = np.array([x[known][:10_000], y[known][:10_000]])
    low, high = np.quantile(points, [0.05, 0.95], axis=1)
    finely_written = np.any(np.abs(points * 100 - np.round(points * 100)) > 1e-6)
    if finely_written and 3 < np.abs(low).max() <= 180 and np.max(high - low) < 1.5:
        raise InputError(
            f"{table.name}: x and y lie around {low[0]:.2f}, {low[1]:.2f} and look like degrees. "
            f'If they are, set log.crs = "EPSG:4326"; if not, set {table.section}.length_unit.'
        )
