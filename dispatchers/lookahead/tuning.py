"""The look-ahead dispatcher's constants.

None has a unit. Times are in *jobs*: the mean time that recent claims take from pickup to
delivery. Costs are in seconds of a customer's waiting.
"""

from typing import NamedTuple


class Tuning(NamedTuple):
    # Scarcity rises from 0 to 1 with the load, and falls with the share of couriers who are idle.
    scarce_load: float = 0.9
    scarcity_slope: float = 4.0
    idle_relief: float = 3.0

    # What a second of a courier's time costs.
    travel_price: float = 0.02
    ample_price: float = 0.02
    scarce_price: float = 0.72
    overtime_share: float = 0.18
    lateness_price: float = 0.3

    # How much worse than a courier at the door an offer may be before the claim waits instead.
    allowance: float = 0.125
    ample_allowance: float = 0.7
    long_trip_doubt: float = 0.3
    old_claim_doubt: float = 0.5
    seniority: float = 0.04

    # What losing a claim costs, and the worth of each second that a decision stays open.
    loss: float = 2.0
    flexibility: float = 0.15

    least_improvement: float = 0.01

    # Demand seen so far, as a guide to where couriers should be.
    reach: float = 0.28
    readiness: float = 0.7
    background: float = 0.05
    moving_price: float = 0.2
    standby_weight: float = 0.25
    early_start: float = 1.3  # how much more a source must be worth for a courier to wait there
