"""The keys that say where something is, or where generated places lie."""

from typing import Annotated, Self

from pydantic import Field, model_validator

from ...errors import InputError
from ...logs.settings import TableFile
from ...settings import Coordinate, Length, Section, Share, key

Extent = Annotated[Length, Field(gt=0)]


class Area(Section):
    width: Length = key(..., "From west to east; x runs from 0 to this.")
    height: Length = key(..., "From south to north.")


class Origin(Section):
    lat: Annotated[float, Field(ge=-90, le=90)] = key(..., "Degrees north.")
    lon: Annotated[float, Field(ge=-360, le=360)] = key(..., "Degrees east.")


class Point(Section):
    x: Coordinate | None = key(None, "How far east it is.")
    y: Coordinate | None = key(None, "How far north it is.")
    lat: Annotated[float, Field(ge=-90, le=90)] | None = key(None, "Or its latitude, in degrees.")
    lon: Annotated[float, Field(ge=-180, le=180)] | None = key(None, "And its longitude.")

    @model_validator(mode="after")
    def _check(self) -> Self:
        given = [name for name in ("x", "y", "lat", "lon") if getattr(self, name) is not None]
        if given not in (["x", "y"], ["lat", "lon"]):
            raise InputError("it needs `x` and `y`, or else `lat` and `lon`.")
        return self


class HotSpot(Section):
    x: Coordinate = key(..., "Its centre.")
    y: Coordinate = key(..., "Its centre.")
    spread: Length = key(..., "The standard deviation of x and of y.")
    share: Annotated[float, Field(gt=0)] = key(1.0, "Its weight among the hot spots.")


class Places(TableFile):
    file: str | None = key(None, "A table of sites: `x`, `y` or `lat`, `lon`, and perhaps `share`.")
    hot_spots: list[HotSpot] = key([], "With none, places are uniform over the area.")
    uniform: Share = key(0.0, "The share of places that are uniform despite the hot spots.")
    sites: Annotated[int, Field(ge=1, le=1_000_000)] | None = key(
        None, "Use only this many places, such as restaurants; the same ones on every seed."
    )

    @model_validator(mode="after")
    def _check(self) -> Self:
        if self.file and (self.hot_spots or self.uniform or self.sites):
            raise InputError("give a `file`, or else `hot_spots`, `uniform` and `sites`.")
        return self
