"""The keys for claims, and for the arrivals that couriers may have too."""

from typing import Annotated, Literal

from pydantic import Field

from ...logs.settings import TableFile
from ...settings import Amount, Duration, PositiveDuration, Rate, Section, Share, Spread, key
from ...units import Weekday
from ..distributions import Durations, Lengths, Numbers
from .places import Places

Hourly = Annotated[list[Amount], Field(min_length=24, max_length=24)]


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
