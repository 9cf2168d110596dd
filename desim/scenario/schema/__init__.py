"""Every key of a scenario file: the top level here, and its sections beside it.

The descriptions are the reference documentation.
"""

import re
from datetime import datetime
from typing import Annotated, Any, Literal

from pydantic import BeforeValidator, PlainSerializer, PlainValidator, WithJsonSchema

from ...errors import InputError
from ...logs.settings import LogSettings
from ...settings import Clock, Duration, PositiveDuration, Section, key
from ...units import Weekday, parse_quantity
from .claims import Arrivals, Claims
from .couriers import ChargingSettings, Couriers
from .money import Money
from .people import Admission, Customers, Kitchens, Offers
from .places import Area, Origin, Places
from .rules import RuleSettings, Uncertainty
from .travel import Travel

FORMAT_VERSION = 1
SITE_TABLES = ("claims.source", "claims.destination", "couriers.place")
ORIGINS = ("file", "rate", "hourly", "count", "shifts")  # of claims or couriers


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


def _parse_date(given: Any) -> str:
    return datetime.fromisoformat(str(given)).isoformat()


Interval = Annotated[
    float | Literal["on_arrival"],
    PlainValidator(_parse_interval),
    PlainSerializer(lambda value: value if isinstance(value, str) else f"{value!r}s"),
    WithJsonSchema({"type": "string", "format": 'duration or "on_arrival"'}),
]


class Settings(Section):
    format: Literal[1] = key(FORMAT_VERSION, "The version of this file format.")
    name: str | None = key(None, "The name in reports. Default: the file's name.")
    description: str | None = key(None, "One line, shown in lists and reports.")
    horizon: PositiveDuration | None = key(
        None, "How long the run lasts. Default: until no claim can change any more."
    )
    dispatch_interval: Interval = key(
        30.0, "The time between ticks, at which the dispatcher is asked."
    )
    dispatcher: Annotated[str, BeforeValidator(_check_dispatcher)] | None = key(
        None, 'A built-in dispatcher, such as "hungarian:lead=3min". Default: lookahead.'
    )
    warm_up: Duration = key(0.0, "Metrics leave out this period and the claims created in it.")
    clock: Clock | None = key(None, "The time of day at the start. Default: the log's, or 00:00.")
    started: Annotated[str, BeforeValidator(_parse_date)] | None = key(
        None, "The date and time at the start, for labels. Default: the log's."
    )
    weekday: Weekday | Literal["by_seed"] | None = key(
        None, "The weekday at the start. Default: by the date, or else seed 0 is a Monday."
    )
    origin: Origin | None = key(
        None, "Where x = y = 0 lies, for tables in metres. Default: a log in degrees sets it."
    )
    reveal: list[Literal["patience", "service", "schedule"]] = key(
        [], "What dispatchers may know beyond the usual."
    )
    area: Area | None = key(None, "Where generated places lie.")
    claims: Claims = key(..., "The orders: read from a file, or generated.")
    couriers: Couriers = key(..., "The fleet: a file, a count, shifts or an arrival rate.")
    kitchens: Kitchens = key(Kitchens.model_construct(), "What preparation depends on.")
    customers: Customers | None = key(None, "Customers see a quoted time, and may not order.")
    offers: Offers | None = key(None, "Couriers take time to answer, and may find the pay too low.")
    admission: Admission | None = key(None, "Turn down orders that meet all of its conditions.")
    money: Money | None = key(None, "Revenue and costs other than pay; gives the margin.")
    log: LogSettings = key(
        LogSettings.model_construct(),
        "The tables' time zone and coordinates, and which day to use.",
    )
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
