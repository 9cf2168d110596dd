"""The keys for couriers: their vehicles, shifts, breaks and chargers."""

from typing import Annotated, Any, Literal, Self

from pydantic import BeforeValidator, Field, model_validator

from ...errors import InputError
from ...logs.settings import MOST_OPEN_CLAIMS
from ...settings import (
    Amount,
    Clock,
    Duration,
    Length,
    PositiveDuration,
    Section,
    Share,
    Speed,
    SpeedOrZero,
    key,
)
from ...units import DAY, Weekday
from ..distributions import Durations, Numbers
from .claims import Arrivals
from .money import Pay
from .places import Extent, Places, Point

MOST_TYPES = 62
Count = Annotated[int, Field(ge=0)]
OpenClaims = Annotated[int, Field(ge=0, le=MOST_OPEN_CLAIMS)]
Mode = Literal["car", "van", "truck", "taxi", "motorcycle", "moped", "bicycle", "foot"]


def _one_capacity(given: Any) -> Any:
    if isinstance(given, list):
        raise InputError("give one number, for weight. A second capacity is `max_volume`.")
    return given


class Break(Section):
    length: Annotated[Duration, Field(gt=0, le=12 * 3600)] = key(..., "How long it lasts.")
    at: Clock | None = key(None, "The time of day at which it falls due.")
    after: Annotated[Duration, Field(ge=60)] | None = key(
        None, "Or after so long on duty, since the shift's start or a break as long."
    )
    spread: Duration = key(
        0.0, "Couriers take turns: up to this much later than `at`, or sooner than `after`."
    )

    @model_validator(mode="after")
    def _check(self) -> Self:
        if (self.at is None) == (self.after is None):
            raise InputError("a break needs either `at` or `after`.")
        if self.after is not None and self.spread >= self.after:
            raise InputError("`spread` must be shorter than `after`.")
        return self


class Vehicle(Section):
    speed: Speed | None = key(None, "Top speed. Required.")
    max_claims: OpenClaims | None = key(
        None, "The most claims held at once, assigned or aboard. Default: 1."
    )
    capacity: Annotated[Amount, BeforeValidator(_one_capacity)] | None = key(
        None, "The most weight aboard. Default: unlimited."
    )
    max_volume: Amount | None = key(None, "The most volume aboard. Default: unlimited.")
    max_weight: Amount | None = key(None, "The heaviest single claim. Default: unlimited.")
    range: Length | None = key(None, "The longest trip from source to destination.")
    battery: Extent | None = key(None, "How far a full battery goes. Default: no battery.")
    vehicle: Mode | None = key(
        None, "Decides which streets are open. Default: told from the type's name and speeds."
    )
    road_speeds: dict[str, SpeedOrZero] | None = key(
        None, "On streets, speed by `highway` tag; 0 closes such roads."
    )
    ignores_one_way: bool | None = key(None, "May go against one-way streets. Default: false.")
    depot: Point | None = key(None, "Where they go back to, as part of their work.")
    returns: Literal["when_empty", "shift_end", "never"] | None = key(
        None, 'When they go back there. Default: "when_empty".'
    )
    breaks: Annotated[list[Break], Field(max_length=24)] | None = key(
        None, "The breaks that they take in each shift."
    )
    pay: Pay | None = key(None, "What the courier earns; gives the cost metrics.")


class CourierType(Vehicle):
    share: Annotated[float, Field(gt=0)] = key(
        1.0, "How common this type is among generated couriers."
    )


class Shift(Section):
    start: Duration | None = key(None, "When it begins, counted from the start of the run.")
    at: Clock | None = key(None, "Or every day at this time, for as long as claims come.")
    length: Duration = key(..., "How long it lasts.")
    count: Count = key(1, "How many couriers work it.")
    type: str | None = key(None, "Their type. Default: drawn by `share`.")
    weekdays: list[Weekday] | None = key(None, "Only if it would start on one of these.")

    @model_validator(mode="after")
    def _check(self) -> Self:
        if (self.start is None) == (self.at is None):
            raise InputError("a shift needs either `start` or `at`.")
        if self.at is not None and self.length > DAY:
            raise InputError("a shift that recurs every day lasts at most 24h.")
        return self


class Couriers(Arrivals, Vehicle):
    count: Count | None = key(None, "Or this many couriers, on duty throughout.")
    shifts: list[Shift] | None = key(None, "Or a shift plan, or the file of a roster.")
    shift: Durations | None = key(
        None,
        "The length of a shift, for generated couriers and rows without an `end`. A "
        "shift of 0 never starts.",
    )
    place: Places | None = key(
        None,
        "Where they start. Default: at their depot. Without one, anywhere if they "
        "come at a rate, or else at sources.",
    )
    types: Annotated[dict[str, CourierType], Field(max_length=MOST_TYPES)] = key(
        {}, "Kinds of courier. What a type leaves out comes from `[couriers]`."
    )


class Charger(Point):
    places: Annotated[int, Field(ge=1, le=10_000)] = key(1, "Couriers it charges at once.")


class ChargingSettings(Section):
    chargers: Annotated[list[Charger], Field(min_length=1, max_length=10_000)] = key(
        ..., "Where batteries are charged."
    )
    full_in: PositiveDuration = key(..., "From empty to full, at a steady rate.")
    start: Numbers | None = key(None, "The share of charge at the start of a shift. Default: 1.")
    below: Share = key(0.2, "An idle courier with less than this share goes to charge.")
    up_to: Annotated[Share, Field(gt=0)] = key(1.0, "They leave with this share.")

    @model_validator(mode="after")
    def _check(self) -> Self:
        if self.below >= self.up_to:
            raise InputError("`below` must be less than `up_to`.")
        return self
