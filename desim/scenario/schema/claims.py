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
    rate: Rate | None = key(None, "Generate new ones at this rate.")
    hourly: Hourly | None = key(None, "Or at 24 rates an hour, one for each hour from midnight.")
    weekdays: dict[Weekday, Amount | Hourly] | None = key(
        None, "For each weekday, a factor on the rate, or 24 rates of its own. Default: 1."
    )
    day_to_day: Spread = key(0.0, "How much whole days differ: 0.15 is give or take 15%.")
    arrivals: Literal["poisson", "regular"] = key(
        "poisson", "Whether they come at random, or evenly."
    )
    scale: Amount = key(1.0, "A factor on the rates, or on the number of claims in a file.")
    until: Duration | None = key(None, "When generating stops. Default: the horizon.")

    @property
    def generated(self) -> bool:
        return self.rate is not None or self.hourly is not None


class Booking(Section):
    ahead: Durations = key(..., "How long after creation a window may open at the earliest.")
    window: PositiveDuration = key(..., "How long a window stays open.")
    every: PositiveDuration | None = key(
        None, "Windows open this often, from midnight. Default: at any time."
    )
    share: Share = key(1.0, "The share of claims that book. The others are wanted at once.")


class Claims(Arrivals):
    source: Places = key(Places.model_construct(), "Where generated claims are picked up.")
    destination: Places = key(Places.model_construct(), "Where they go.")
    trip: Lengths | None = key(None, "How far they go, towards a `destination` if there is one.")
    patience: Durations | None = key(
        None, "How long a claim waits for a courier before it cancels. Default: for ever."
    )
    preparation: Durations | None = key(None, "The time from creation until the parcel is ready.")
    pickup_within: Durations | None = key(
        None, "A hard limit on the time from creation to pickup (`pickup_by`)."
    )
    deliver_within: Durations | None = key(
        None, "A hard limit on the time to delivery (`deliver_by`)."
    )
    promise: Durations | None = key(
        None, "The time to delivery after which a claim is late (`promised`)."
    )
    pickup_service: Durations | None = key(None, "The time that a pickup takes. Default: 0.")
    dropoff_service: Durations | None = key(None, "The time that a drop-off takes. Default: 0.")
    expected_pickup_service: Duration | None = key(
        None, "The pickup time that dispatchers plan with. Default: the mean."
    )
    expected_dropoff_service: Duration | None = key(None, "The same for a drop-off.")
    weight: Numbers | None = key(None, "It counts against a courier's `capacity`. Default: 1.")
    volume: Numbers | None = key(None, "It counts against a courier's `max_volume`. Default: 0.")
    booking: Booking | None = key(None, "Delivery windows for claims without a `deliver_after`.")
    priority: Numbers | None = key(
        None, "A claim with a higher one gets a courier first. Default: 0."
    )
