"""Between degrees and the true metres that the simulator works in."""

from dataclasses import dataclass
from typing import Any

import numpy as np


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


def _transform(source: Any, target: Any, x: Any, y: Any) -> tuple[np.ndarray, np.ndarray]:
    from pyproj import Transformer

    transformer = Transformer.from_crs(source, target, always_xy=True)
    east, north = transformer.transform(np.asarray(x, float), np.asarray(y, float))
    return np.asarray(east), np.asarray(north)
