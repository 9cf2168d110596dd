"""A run in degrees, for QGIS, kepler.gl and other maps."""

import json
from collections.abc import Iterator
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np

from ..errors import InputError
from ..geography import Projection
from ..saving import new_file
from .result import Result

if TYPE_CHECKING:
    import pandas as pd

_PLACES = {
    "claims": ("source_", "destination_"),
    "couriers": ("",),
    "legs": ("from_", "to_"),
}
_DECIMALS = 7  # of a degree: about a centimetre


def write_geojson(result: Result, path: str | Path, overwrite: bool = False) -> None:
    """One feature for each claim, courier and leg. The property `table` tells them apart."""
    projection = result.info.projection
    if projection is None:
        raise InputError(
            "GeoJSON needs degrees, but this run is not placed on the globe. Use lat and lon "
            "columns, or set log.crs or origin in the scenario; or export another format."
        )
    with new_file(path, overwrite) as staged, staged.open("w", encoding="utf-8") as out:
        out.write('{"type": "FeatureCollection", "features": [')
        for count, feature in enumerate(_features(result, projection)):
            out.write(("," if count else "") + "\n" + json.dumps(feature, allow_nan=False))
        out.write("\n]}\n")


def _features(result: Result, projection: Projection) -> Iterator[dict[str, Any]]:
    for name, places in _PLACES.items():
        table = getattr(result, name)
        xs, ys = ([place + axis for place in places] for axis in "xy")
        shapes = _degrees(projection, table[xs], table[ys]).tolist()
        if name == "legs" and result.paths is not None:
            _follow_streets(shapes, result.paths, projection)
        facts = table.drop(columns=xs + ys).replace([np.inf, -np.inf], np.nan)
        rows = json.loads(facts.to_json(orient="records", double_precision=6))
        for points, properties in zip(shapes, rows, strict=True):
            geometry = {"type": "LineString", "coordinates": points}
            if len(points) == 1:
                geometry = {"type": "Point", "coordinates": points[0]}
            properties = {"table": name, **properties}
            yield {"type": "Feature", "geometry": geometry, "properties": properties}


def _follow_streets(shapes: list[Any], paths: "pd.DataFrame", projection: Projection) -> None:
    points = _degrees(projection, paths["x"], paths["y"])
    for leg, rows in paths.groupby("leg").indices.items():
        if len(rows) > 1:
            shapes[leg] = points[rows].tolist()


def _degrees(projection: Projection, x: Any, y: Any) -> np.ndarray:
    return np.stack(projection.to_degrees(x, y), axis=-1).round(_DECIMALS)
