"""The keys for how kitchens, customers and couriers behave, and for turning orders down."""

from typing import Annotated, Self

from pydantic import Field, model_validator

from ...errors import InputError
from ...settings import Amount, Duration, Factor, HourlyFactors, Length, Section, Spread, key
from ..distributions import Durations, Numbers


class Kitchens(Section):
    hourly: HourlyFactors | None = key(
        None, "24 factors on preparation, one for each hour of creation from midnight."
    )
    scale: Factor = key(1.0, "A factor on all preparation.")
    spread: Spread = key(0.0, "How much restaurants differ in pace: 0.2 is give or take 20%.")
    cooks: Annotated[int, Field(ge=1)] | None = key(
        None, "Orders that a restaurant prepares at once; others queue. Default: all."
    )
    tells: bool = key(True, "The stated `ready` includes the wait that the kitchen expects.")


class Customers(Section):
    tolerance: Durations | None = key(
        None, "The longest quote at which a customer still orders. Default: any."
    )
    padding: Duration = key(0.0, "Added to the expected time to make the quote.")
    promise: bool = key(True, "The quote becomes the claim's `promised`.")


class Offers(Section):
    least_hourly: Numbers | None = key(
        None, "The least pay, for an hour of such work, at which a courier accepts. Default: any."
    )
    delay: Durations | None = key(None, "From an offer to the courier's answer. Default: 0.")
    most_refusals: Annotated[int, Field(ge=1, le=1000)] = key(
        20, "After this many refusals, the claim is rejected."
    )


class Admission(Section):
    trip: Length = key(0.0, "Turn down an order whose trip is at least this long,")
    load: Amount = key(0.0, "if there are at least this many open claims for each courier,")
    quote: Duration | None = key(None, "and its expected time to delivery is at least this.")

    @model_validator(mode="after")
    def _check(self) -> Self:
        if not (self.trip or self.load or self.quote):
            raise InputError("it would turn down every order. Give `trip`, `load` or `quote`.")
        return self
