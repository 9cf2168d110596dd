"""Every key of a scenario file. Descriptions here are the reference documentation."""

import re
from datetime import datetime
from typing import Annotated, Any, Literal, Self, get_args

from pydantic import (
    BeforeValidator,
    Field,
    PlainSerializer,
    PlainValidator,
    WithJsonSchema,
    model_validator,
)

from ..errors import InputError
from ..logs.settings import MOST_OPEN_CLAIMS, LogSettings, TableFile
from ..settings import (
    Amount,
    Clock,
    Coordinate,
    Duration,
    Factor,
    HourlyFactors,
    Length,
    PositiveDuration,
    Rate,
    Section,
    Share,
    Speed,
    SpeedOrZero,
    Spread,
    key,
)
from ..units import DAY, parse_quantity
from .distributions import Durations, Lengths, Numbers
from .money import Money, Pay
from .people import Admission, Customers, Kitchens, Offers

FORMAT_VERSION = 1
MOST_TYPES = 62
OPEN_GROUND_KEYS = {"metric", "detour", "round_up"}
TRAVEL_TABLES = ("places", "matrix")
SITE_TABLES = ("claims.source", "claims.destination", "couriers.place")
ORIGINS = ("file", "rate", "hourly", "count", "shifts")  # of claims or couriers

Count = Annotated[int, Field(ge=0)]
OpenClaims = Annotated[int, Field(ge=0, le=MOST_OPEN_CLAIMS)]
Extent = Annotated[Length, Field(gt=0)]
Hourly = Annotated[list[Amount], Field(min_length=24, max_length=24)]
Weekday = Literal["monday", "tuesday", "wednesday", "thursday", "friday", "saturday", "sunday"]
WEEKDAYS: tuple[Weekday, ...] = get_args(Weekday)


def _parse_interval(given: Any) -> float | str:
    if given == "on_arrival":
        return given
    seconds = parse_quantity(given, "duration")
    if seconds <= 0:
        raise InputError('it must be above 0s, or "on_arrival".')
    return seconds


def _check_dispatcher(given: Any) -> Any:
    """A scenario may come from anyone, so it never names code. The registry knows the names."""
    if not isinstance(given, str) or not re.fullmatch(r"[\w-]+(:\s*\w+\s*=.*)?", given):
        raise InputError(
            'give a built-in dispatcher with its options as text, such as "hungarian:lead=3min". '
            "A scenario never names code: pass your own with -d."
        )
    return given


def _one_capacity(given: Any) -> Any:
    if isinstance(given, list):
        raise InputError("give one number, for weight. A second capacity is `max_volume`.")
    return given


def _parse_date(given: Any) -> str:
    return datetime.fromisoformat(str(given)).isoformat()


Interval = Annotated[
    float | Literal["on_arrival"],
    PlainValidator(_parse_interval),
    PlainSerializer(lambda value: value if isinstance(value, str) else f"{value!r}s"),
    WithJsonSchema({"type": "string", "format": 'duration or "on_arrival"'}),
]


class Area(Section):
    width: Length = key(..., "From west to east; x runs from 0 to this.")
    height: Length = key(..., "From south to north.")


class Origin(Section):
    lat: Annotated[float, Field(ge=-90, le=90)] = key(..., "Degrees north.")
    lon: Annotated[float, Field(ge=-360, le=360)] = key(..., "Degrees east.")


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


class Arrivals(TableFile):
    rate: Rate | None = key(None, "Generate arrivals at this rate.")
    hourly: Hourly | None = key(None, "Or this many an hour, for the 24 hours from midnight.")
    weekdays: dict[Weekday, Amount | Hourly] | None = key(
        None, "By weekday, a factor on those, or 24 rates of its own. Default: 1."
    )
    day_to_day: Spread = key(0.0, "Standard deviation of a factor that is drawn for each day.")
    arrivals: Literal["poisson", "regular"] = key("poisson", "How generated arrivals are spaced.")
    scale: Amount = key(1.0, "A factor on the rates, or on the claims of a table.")
    until: Duration | None = key(None, "When generated arrivals end. Default: the horizon.")

    @property
    def generated(self) -> bool:
        return self.rate is not None or self.hourly is not None


class Booking(Section):
    ahead: Durations = key(..., "From creation to the earliest time that may be booked.")
    window: PositiveDuration = key(..., "From `deliver_after` to `promised`.")
    every: PositiveDuration | None = key(
        None, "Windows open this often, from midnight. Default: at any time."
    )
    share: Share = key(1.0, "Of the claims. The others are wanted as soon as possible.")


class Claims(Arrivals):
    source: Places = key(Places.model_construct(), "Where generated claims are picked up.")
    destination: Places = key(Places.model_construct(), "Where they go.")
    trip: Lengths | None = key(None, "How far they go: towards `destination`, or any way.")
    patience: Durations | None = key(
        None, "From creation, or a pre-order's `ready`, to `cancel_at`. Default: for ever."
    )
    preparation: Durations | None = key(None, "From creation to `ready`.")
    pickup_within: Durations | None = key(None, "From creation to `pickup_by`.")
    deliver_within: Durations | None = key(
        None, "From creation, or `deliver_after`, to `deliver_by`."
    )
    promise: Durations | None = key(None, "From creation, or `deliver_after`, to `promised`.")
    pickup_service: Durations | None = key(None, "Default: 0.")
    dropoff_service: Durations | None = key(None, "Default: 0.")
    expected_pickup_service: Duration | None = key(None, "What dispatchers plan with.")
    expected_dropoff_service: Duration | None = key(None, "What dispatchers plan with.")
    weight: Numbers | None = key(None, "Default: 1.")
    volume: Numbers | None = key(None, "Default: 0.")
    booking: Booking | None = key(None, "Delivery windows for claims without a `deliver_after`.")
    priority: Numbers | None = key(None, "Higher goes first. Default: 0.")


Mode = Literal["car", "van", "truck", "taxi", "motorcycle", "moped", "bicycle", "foot"]


class Point(Section):
    x: Coordinate | None = key(None, "Its place.")
    y: Coordinate | None = key(None, "Its place.")
    lat: Annotated[float, Field(ge=-90, le=90)] | None = key(None, "Or its place in degrees.")
    lon: Annotated[float, Field(ge=-180, le=180)] | None = key(None, "Or its place in degrees.")

    @model_validator(mode="after")
    def _check(self) -> Self:
        given = [name for name in ("x", "y", "lat", "lon") if getattr(self, name) is not None]
        if given not in (["x", "y"], ["lat", "lon"]):
            raise InputError("it needs `x` and `y`, or else `lat` and `lon`.")
        return self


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
    max_claims: OpenClaims | None = key(None, "Open claims, assigned or aboard. Default: 1.")
    capacity: Annotated[Amount, BeforeValidator(_one_capacity)] | None = key(
        None, "Weight aboard. Default: unlimited."
    )
    max_volume: Amount | None = key(None, "Volume aboard. Default: unlimited.")
    max_weight: Amount | None = key(None, "The heaviest single claim. Default: unlimited.")
    range: Length | None = key(None, "The longest trip from source to destination.")
    battery: Extent | None = key(None, "How far a full battery goes. Default: no battery.")
    vehicle: Mode | None = key(
        None, "Whose access rules hold on streets. Default: by the type's name and speeds."
    )
    road_speeds: dict[str, SpeedOrZero] | None = key(
        None, "On streets, speed by `highway` tag; 0 closes such roads."
    )
    ignores_one_way: bool | None = key(None, "May go against one-way streets. Default: false.")
    depot: Point | None = key(None, "Where they go back to, as part of their work.")
    returns: Literal["when_empty", "shift_end", "never"] | None = key(
        None, 'When they go back there. Default: "when_empty".'
    )
    breaks: Annotated[list[Break], Field(max_length=24)] | None = key(None, "In each shift.")
    pay: Pay | None = key(None, "What the courier earns; gives the cost metrics.")


class CourierType(Vehicle):
    share: Annotated[float, Field(gt=0)] = key(1.0, "Its weight among generated couriers.")


class Shift(Section):
    start: Duration | None = key(None, "From the start of the run.")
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
        None, "Shift length, of arrivals or of rows without an `end`; 0 never starts."
    )
    place: Places | None = key(
        None, "Where they start. Default: their depot, else anywhere (arrivals) or at sources."
    )
    types: Annotated[dict[str, CourierType], Field(max_length=MOST_TYPES)] = key(
        {}, "By name. What a type leaves out comes from `[couriers]`."
    )


class RuleSettings(Section):
    insert: bool = key(True, "Claims may be added to a route under way.")
    replace: bool = key(True, "A route may be replaced, which can reorder its stops.")
    move: bool = key(True, "A claim not yet picked up may go to another courier.")
    reposition: bool = key(True, "Idle couriers may be sent somewhere.")
    divert: bool = key(True, "A courier may be turned away from the stop they have set out for.")
    single_source: bool = key(False, "Parcels aboard together come from one shared pickup.")
    pickup_within_shift: bool = key(False, "No pickup is planned after the shift's end.")
    shared_service: Literal["never", "pickups", "always"] = key(
        "never", "Successive stops of one kind at one place are one visit, with one service."
    )
    max_aboard: Duration | None = key(
        None, "The longest planned time from pickup to delivery, unless a claim has its own."
    )
    pickup_entry: Duration = key(0.0, "Parking and walking in; it overlaps the wait for `ready`.")
    pickup_exit: Duration = key(0.0, "Walking out, after the pickup.")
    dropoff_entry: Duration = key(0.0, "Likewise before a drop-off.")
    dropoff_exit: Duration = key(0.0, "Likewise after the delivery.")


class Slowdown(Section):
    start: Duration = key(..., "From the start of the run. Dispatchers learn of it then.")
    end: Duration = key(..., "When it is over.")
    factor: Annotated[Factor, Field(le=1)] = key(..., "On speed: 0.7 is 30% slower.")
    x: Coordinate = key(0.0, "The centre of its area.")
    y: Coordinate = key(0.0, "The centre of its area.")
    radius: Length | None = key(None, "Default: everywhere.")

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
    detour: Annotated[float, Field(ge=1, le=100)] = key(1.0, "A factor on that distance.")
    round_up: Duration = key(0.0, "On open ground, legs take whole multiples of this.")
    hourly_speed: HourlyFactors | None = key(
        None, "Factors on speed for the 24 hours from midnight."
    )
    slowdowns: Annotated[list[Slowdown], Field(max_length=1000)] = key([], "Such as rain.")

    @property
    def on_roads(self) -> bool:
        return self.network is not None or self.aisles is not None

    @property
    def stated(self) -> bool:
        """Whether the times are the user's own."""
        return self.matrix is not None or bool(self.function)


class Uncertainty(Section):
    travel: Spread = key(0.0, "Standard deviation of a leg's time, as a share of the expected.")
    preparation: Spread = key(0.0, "Likewise for the time from creation to `ready`.")
    service: Spread = key(0.0, "Likewise for service times.")
    refusal: Annotated[float, Field(ge=0, le=0.99)] = key(
        0.0, "The chance that a courier refuses a given claim."
    )
    no_show: Share = key(0.0, "The chance that a courier misses their shift.")
    withdrawal: Share = key(0.0, "The share of customers who cancel, even after assignment.")
    withdrawal_after: Durations | None = key(
        None, "When they do, from creation; too late once pickup begins. Default: within 15min."
    )


class Settings(Section):
    format: Literal[1] = key(FORMAT_VERSION, "The version of this file format.")
    name: str | None = key(None, "Default: the file's name.")
    description: str | None = key(None, "One line, shown in lists and reports.")
    horizon: PositiveDuration | None = key(None, "Default: until no claim can change any more.")
    dispatch_interval: Interval = key(30.0, "Time between ticks.")
    dispatcher: Annotated[str, BeforeValidator(_check_dispatcher)] | None = key(
        None, 'A built-in one, such as "hungarian:lead=3min". Default: lookahead.'
    )
    warm_up: Duration = key(0.0, "Metrics leave out this period and the claims created in it.")
    clock: Clock | None = key(None, "The time of day at the start. Default: the log's, or 00:00.")
    started: Annotated[str, BeforeValidator(_parse_date)] | None = key(
        None, "The date and time at the start, for labels. Default: the log's."
    )
    weekday: Weekday | Literal["by_seed"] | None = key(
        None, "That of the start. Default: by the date, or else by seed, with 0 a Monday."
    )
    origin: Origin | None = key(
        None, "Where x = y = 0 lies, for tables in metres. Default: a log in degrees sets it."
    )
    reveal: list[Literal["patience", "service", "schedule"]] = key(
        [], "What dispatchers may know beyond the usual."
    )
    area: Area | None = key(None, "Where generated places lie.")
    claims: Claims = key(..., "A table, a generator, or a table with generated columns.")
    couriers: Couriers = key(..., "A table, a generator, a count or a shift plan.")
    kitchens: Kitchens = key(Kitchens.model_construct(), "What preparation depends on.")
    customers: Customers | None = key(None, "Quote each a time, at which they may not order.")
    offers: Offers | None = key(None, "Couriers take time to answer, and may find the pay too low.")
    admission: Admission | None = key(None, "Turn down orders that meet all of its conditions.")
    money: Money | None = key(None, "Revenue and costs other than pay; gives the margin.")
    log: LogSettings = key(LogSettings.model_construct(), "How to read the tables.")
    travel: Travel = key(Travel.model_construct(), "The ground and the traffic.")
    charging: ChargingSettings | None = key(None, "For couriers with a `battery`.")
    rules: RuleSettings = key(RuleSettings.model_construct(), "What assignments may do.")
    uncertainty: Uncertainty = key(Uncertainty.model_construct(), "What goes other than planned.")

    @property
    def site_tables(self) -> dict[str, Places]:
        """The places that come from files, by their key."""
        specs = self.claims.source, self.claims.destination, self.couriers.place
        return {k: spec for k, spec in zip(SITE_TABLES, specs, strict=True) if spec and spec.file}

    @property
    def has_weekdays(self) -> bool:
        specs = self.claims, self.couriers, *(self.couriers.shifts or ())
        return any(spec.weekdays is not None for spec in specs)

    def arrivals_end(self, arrivals: Arrivals) -> float:
        """Couriers need not keep arriving after the claims have stopped."""
        ends = [self.horizon, arrivals.until]
        if ends == [None, None]:
            ends = [self.claims.until]
        return min((end for end in ends if end is not None), default=float("inf"))
