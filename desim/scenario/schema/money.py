"""The keys for what couriers earn, and for what the operation takes in and pays out."""

from typing import Annotated, Any, Self

import numpy as np
from pydantic import Field, model_validator

from ...errors import InputError
from ...settings import Amount, Clock, Section, key
from ...units import DAY, HOUR

PAY_RATES = ("per_claim", "per_km", "hourly_guarantee")  # columns of a day's couriers


class Bonus(Section):
    start: Clock = key(..., "The time of day from which it holds, every day.")
    end: Clock = key(..., "Until when. It may pass midnight.")
    per_claim: Amount = key(0.0, "For each delivery of a claim that is created then.")
    per_hour: Amount = key(0.0, "For each hour on shift then.")

    @model_validator(mode="after")
    def _check(self) -> Self:
        if not self.length:
            raise InputError("`start` and `end` are the same time of day.")
        return self

    @property
    def length(self) -> float:
        return (self.end - self.start) % DAY


class Pay(Section):
    per_claim: Amount = key(0.0, "For each delivery.")
    per_km: Amount = key(0.0, "For each kilometre travelled.")
    hourly_guarantee: Amount = key(
        0.0, "Pay by claim and kilometre is topped up to this much an hour."
    )
    overtime_hour: Amount = key(0.0, "On top, for each hour of work after the shift's end.")
    bonus: Annotated[dict[str, Bonus], Field(max_length=100)] = key(
        {}, "Bonuses for some times of day, which are paid on top."
    )

    @property
    def by_the_claim(self) -> bool:
        return bool(self.per_claim or self.per_km or any(b.per_claim for b in self.bonus.values()))

    def bonus_at(self, clock: Any) -> Any:
        """For a claim that is created at this time, in seconds from some midnight."""
        return sum(b.per_claim * ((clock - b.start) % DAY < b.length) for b in self.bonus.values())

    def bonus_until(self, clock: np.ndarray) -> Any:
        """For being on shift from some moment long ago until this time."""
        total = 0.0
        for bonus in self.bonus.values():
            days, within = np.divmod(clock - bonus.start, DAY)
            total += (
                bonus.per_hour * (days * bonus.length + np.minimum(within, bonus.length)) / HOUR
            )
        return total


class Money(Section):
    revenue: Amount | None = key(None, "The revenue from each delivery.")
    revenue_per_km: Amount | None = key(None, "Further revenue for each kilometre of its trip.")
    lost_claim: Amount | None = key(
        None, "The cost of a claim that is not served, beyond its revenue."
    )
    late_delivery: Amount | None = key(None, "The cost of a delivery that is later than promised.")
    late_minute: Amount | None = key(None, "The cost of each minute by which it is late.")
    waiting_minute: Amount | None = key(None, "The cost of each minute from creation to delivery.")
    km: Amount | None = key(None, "The cost of a kilometre travelled, beyond the courier's pay.")
