"""Between degrees and the true metres that the simulator works in."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from .errors import InputError

_EARTH_RADIUS = 6_371_000.0


@dataclass(frozen=True)
class Projection:
    """Metres east and north of a centre. Across a city, distances are true to well under 0.1%."""

    lat: float
    lon: float

    def to_metres(self, x: Any, y: Any, crs: Any = "EPSG:4326") -> tuple[np.ndarray, np.ndarray]:
        """Project longitudes and latitudes, or eastings and northings in `crs`."""
        return _transform(crs, self.crs, x, y)

    def to_degrees(self, x: Any, y: Any) -> tuple[np.ndarray, np.ndarray]:
        """Longitudes and latitudes."""
        return _transform(self.crs, "EPSG:4326", x, y)

    @property
    def crs(self) -> str:
        return f"+proj=tmerc +lat_0={self.lat} +lon_0={self.lon} +datum=WGS84 +units=m"


def degrees_from(crs: str, x: Any, y: Any) -> tuple[np.ndarray, np.ndarray]:
    """The longitudes and latitudes of eastings and northings in a user's `log.crs`."""
    from pyproj.exceptions import ProjError

    try:
        return _transform(crs, "EPSG:4326", x, y)
    except ProjError:
        raise InputError(
            f"log.crs: '{crs}' is not a coordinate system. Write one such as \"EPSG:32618\"."
        ) from None


def metres_between(lon: Any, lat: Any, other_lon: Any, other_lat: Any) -> np.ndarray:
    """Great-circle distances, for telling near from far before there is a projection."""
    lat, other_lat, apart = np.radians(lat), np.radians(other_lat), np.radians(lon - other_lon)
    haversine = np.sin((lat - other_lat) / 2) ** 2
    haversine += np.cos(lat) * np.cos(other_lat) * np.sin(apart / 2) ** 2
    return 2 * _EARTH_RADIUS * np.arcsin(np.sqrt(np.clip(haversine, 0, 1)))


def _transform(source: Any, target: Any, x: Any, y: Any) -> tuple[np.ndarray, np.ndarray]:
    from pyproj import Transformer

    transformer = Transformer.from_crs(source, target, always_xy=True)
    east, north = transformer.transform(np.asarray(x, float), np.asarray(y, float))
    return np.asarray(east), np.asarray(north)
