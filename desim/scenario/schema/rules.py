"""The keys for what assignments may do, and for what goes other than planned."""

from typing import Annotated, Literal

from pydantic import Field

from ...settings import Duration, Section, Share, Spread, key
from ..distributions import Durations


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


class Uncertainty(Section):
    travel: Spread = key(0.0, "How much travel times vary: 0.2 is a standard deviation of 20%.")
    preparation: Spread = key(0.0, "How much preparation varies around the stated time, likewise.")
    service: Spread = key(0.0, "How much service times vary, likewise.")
    refusal: Annotated[float, Field(ge=0, le=0.99)] = key(
        0.0, "The chance that a courier refuses a given claim."
    )
    no_show: Share = key(0.0, "The chance that a courier misses their shift.")
    withdrawal: Share = key(0.0, "The share of customers who cancel, even after assignment.")
    withdrawal_after: Durations | None = key(
        None,
        "How long after creation they do so, unless the pickup has begun. Default: within 15min.",
    )
