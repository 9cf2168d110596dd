"""The keys for the ground and its traffic."""

from typing import Annotated, Any, Literal, Self

from pydantic import Field, model_validator

from ...errors import InputError
from ...logs.settings import TableFile
from ...settings import Coordinate, Duration, Factor, HourlyFactors, Length, Section, Spread, key
from .places import Extent

OPEN_GROUND_KEYS = {"metric", "detour", "round_up"}
TRAVEL_TABLES = ("places", "matrix")


class Slowdown(Section):
    start: Duration = key(..., "From the start of the run. Dispatchers learn of it then.")
    end: Duration = key(..., "When it is over.")
    factor: Annotated[Factor, Field(le=1)] = key(..., "On speed: 0.7 is 30% slower.")
    x: Coordinate = key(0.0, "The centre of its area.")
    y: Coordinate = key(0.0, "The centre of its area.")
    radius: Length | None = key(None, "The radius of its area. Default: everywhere.")

    @model_validator(mode="after")
    def _check(self) -> Self:
        if self.end <= self.start:
            raise InputError("`end` must come after `start`.")
        if self.radius is None and (self.x or self.y):
            raise InputError("`x` and `y` need a `radius`.")
        return self


class Aisles(Section):
    count: Annotated[int, Field(ge=1, le=500)] = key(..., "Aisles, running north from y = 0.")
    spacing: Annotated[Length, Field(ge=0.1)] = key(..., "Between them; the first is at x = 0.")
    bays: Annotated[int, Field(ge=1, le=500)] = key(..., "Stops along each, after its start.")
    bay: Annotated[Length, Field(ge=0.1)] = key(..., "The distance between those stops.")
    cross_aisles: Annotated[int, Field(ge=1, le=501)] = key(2, "Spread evenly, from y = 0.")


class CongestionSettings(Section):
    spacing: Extent = key(..., "A road holds one courier for each such length, and at least one.")
    slowdown: Spread = key(1.0, "Extra time on a road, as a share, times how full it is.")
    block: bool = key(True, "Couriers wait at the junction until a full road has room.")
    shared: bool = key(False, "Both directions share the room, as in a narrow aisle.")


class TravelTable(TableFile):
    @model_validator(mode="before")
    @classmethod
    def _accept_path(cls, given: Any) -> Any:
        return {"file": given} if isinstance(given, str) else given


class Travel(Section):
    network: str | None = key(None, "A GraphML, OSM XML or OSM PBF file. Default: open ground.")
    aisles: Aisles | None = key(None, "Or a warehouse floor.")
    matrix: TravelTable | None = key(
        None, "Or a file of `from`, `to`, `seconds`, and perhaps `metres` and `hour`."
    )
    function: bool | None = key(None, "Marks a saved run whose times came from a Python function.")
    places: TravelTable | None = key(
        None, "A file of `id` with `x`, `y` or `lat`, `lon`, for places that go by id."
    )
    congestion: CongestionSettings | None = key(None, "Roads that slow or block with load.")
    snap_limit: Length = key(500.0, "How far a place may be from a street.")
    metric: Literal["straight", "manhattan"] = key("straight", "Distance on open ground.")
    detour: Annotated[float, Field(ge=1, le=100)] = key(
        1.0, "A factor on that distance, for the bends of real streets."
    )
    round_up: Duration = key(0.0, "On open ground, legs take whole multiples of this.")
    hourly_speed: HourlyFactors | None = key(
        None, "Factors on speed for the 24 hours from midnight."
    )
    slowdowns: Annotated[list[Slowdown], Field(max_length=1000)] = key(
        [], "Periods of slower travel, such as rain."
    )

    @property
    def on_roads(self) -> bool:
        return self.network is not None or self.aisles is not None

    @property
    def stated(self) -> bool:
        """Whether the times are the user's own."""
        return self.matrix is not None or bool(self.function)
