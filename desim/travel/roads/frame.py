"""Bringing a network and the places served on it into the same metres."""

import math
import re
from dataclasses import dataclass
from typing import Any

import numpy as np

from ...errors import InputError
from ...geography import Projection

_DEGREES = "EPSG:4326"
_METRES_PER_DEGREE = 111_000.0
# No network in metres has roads this short, and none in degrees has them longer.
_LONGEST_TYPICAL_DEGREES = 0.05
_LOCAL_GRID_M = 50_000.0
_FARTHEST_CENTRE_M = 500_000.0


@dataclass(frozen=True)
class Frame:
    """The network's own coordinates, and the run's: None if they are the same."""

    crs: Any
    projection: Projection | None
    # If the scenario's places have no projection: each crs that their x and y might be in after
    # all, with the corners of the network in it.
    boxes: tuple[tuple[Any, np.ndarray], ...] = ()

    def to_metres(self, x: np.ndarray, y: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        return self.projection.to_metres(x, y, self.crs) if self.projection else (x, y)

    def understand(self, x: np.ndarray, y: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """The run's metres for a table's x and y: degrees, or the network's own coordinates.

        Read as metres, all degrees would snap to the one junction at the centre.
        """
        if not (self.projection and self.boxes and len(x)):
            return x, y
        middle = np.array([np.median(x), np.median(y)])
        around = f"x = {middle[0]:.7g}, y = {middle[1]:.7g}"
        for crs, (low, high) in self.boxes:
            margin = (high - low).max()
            as_given, swapped = (
                bool(np.all((low - margin <= point) & (point <= high + margin)))
                for point in (middle, middle[::-1])
            )
            if as_given:
                return self.projection.to_metres(x, y, crs)
            if swapped:
                raise InputError(
                    f"places around {around} lie on the network only if x and y are swapped. "
                    "x is the longitude or easting: check the columns."
                )
        raise InputError(
            f"the network is placed on the globe, but places around {around} are neither degrees "
            "there nor in its crs. Give latitudes and longitudes, or set log.crs."
        )


def choose_frame(
    crs: Any, x: np.ndarray, y: np.ndarray, roads: np.ndarray, projection: Projection | None
) -> Frame:
    if not crs and _look_like_degrees(x, y, roads):
        crs = _DEGREES
    if not crs:
        if projection:
            raise InputError(
                "it has plain x and y, but the claims are placed on the globe. Set the graph's "
                "crs attribute (such as EPSG:32618), or give the claims in the same x and y."
            )
        return Frame(None, None)
    crs = _parse(crs)
    if crs.is_geographic and not _within_degrees(x, y):
        raise InputError(
            "its crs is in degrees, but its x and y are not longitudes and latitudes. "
            "Correct the graph's crs attribute, or swap x and y."
        )
    centre = _centre(crs, x, y)
    if projection:
        _require_near(centre, projection)
        return Frame(crs, projection)
    if crs.is_projected and math.hypot(np.median(x), np.median(y)) < _LOCAL_GRID_M:
        # Metres from the network's centre could not be told from the network's own.
        return Frame(crs, None) if crs.axis_info[0].unit_name == "metre" else Frame(crs, centre)
    degrees = centre.to_degrees(*centre.to_metres(x, y, crs))
    return Frame(crs, centre, ((crs, _box(x, y)), (_DEGREES, _box(*degrees))))


def _box(x: np.ndarray, y: np.ndarray) -> np.ndarray:
    return np.array([[x.min(), y.min()], [x.max(), y.max()]])


def _within_degrees(x: np.ndarray, y: np.ndarray) -> bool:
    return bool(np.abs(x).max() <= 180 and np.abs(y).max() <= 90)


def _look_like_degrees(x: np.ndarray, y: np.ndarray, roads: np.ndarray) -> bool:
    tail, head = roads["tail"], roads["head"]
    spans = np.hypot(x[tail] - x[head], y[tail] - y[head])
    if not _within_degrees(x, y) or not spans.any():
        return False
    measured = (spans > 0) & (roads["metres"] > 0)
    if measured.any():
        scale = np.median(roads["metres"][measured] / spans[measured])
        return bool(0.2 < scale / _METRES_PER_DEGREE < 5)
    return bool(np.median(spans[spans > 0]) < _LONGEST_TYPICAL_DEGREES)


def _parse(crs: Any) -> Any:
    from pyproj import CRS
    from pyproj.exceptions import CRSError

    # OSMnx once wrote "{'init': 'epsg:4326'}" and "+init=epsg:4326".
    code = re.search(r"init\W+(epsg:[0-9]+)", str(crs), re.IGNORECASE)
    try:
        parsed = CRS(code[1] if code else crs)
    except CRSError:
        parsed = None
    if parsed is None or not (parsed.is_geographic or parsed.is_projected):
        raise InputError(f"its crs {crs!r} is not known. Write a code such as EPSG:4326.")
    return parsed


def _centre(crs: Any, x: np.ndarray, y: np.ndarray) -> Projection:
    from pyproj import Transformer

    to_degrees = Transformer.from_crs(crs, _DEGREES, always_xy=True)
    lon, lat = to_degrees.transform(float(np.median(x)), float(np.median(y)))
    if not np.isfinite(lon + lat):
        raise InputError("its x and y lie outside its crs. Correct the graph's crs attribute.")
    return Projection(lat=round(lat, 4), lon=round(lon, 4))


def _require_near(centre: Projection, claims: Projection) -> None:
    def is_near(lon: float, lat: float) -> bool:
        return bool(np.hypot(*centre.to_metres(lon, lat)) < _FARTHEST_CENTRE_M)

    if is_near(claims.lon, claims.lat):
        return
    swapped = is_near(claims.lat, claims.lon)
    raise InputError(
        f"it lies at latitude {centre.lat:.2f}, longitude {centre.lon:.2f}, but the claims at "
        f"latitude {claims.lat:.2f}, longitude {claims.lon:.2f}. "
        + (
            "Latitude and longitude are swapped: check claims.columns."
            if swapped
            else "Give the network of the claims' city."
        )
    )
