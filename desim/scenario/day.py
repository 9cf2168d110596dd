"""A day: one seed's claims and couriers, with every draw made, ready for the engine."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from ..model import Columns, Congestion, Rules, Spreads
from ..travel.ground import Ground
from ..travel.traffic import Traffic
from .equipment import Charging


@dataclass(frozen=True)
class Day:
    scenario_name: str
    seed: int
    claims: Columns  # as they will really be, in order of creation
    expected: Columns  # the columns of `claims` for which a dispatcher knows something else
    couriers: Columns
    type_names: np.ndarray
    ground: Ground
    traffic: Traffic
    rules: Rules
    horizon: float | None
    interval: float | None  # None: on arrival
    clock: float
    spreads: Spreads
    schedule_revealed: bool
    impatient: bool  # the scenario gives claims a patience
    after_horizon: int  # claims of the table that are created too late to be part of the run
    charging: Charging | None
    congestion: Congestion | None

    @cached_property
    def claim_ids(self) -> np.ndarray:
        return _ids(self.claims, "q", "created")

    @cached_property
    def courier_ids(self) -> np.ndarray:
        return _ids(self.couriers, "c", "start")

    @property
    def working(self) -> np.ndarray:
        """Which couriers turn up for a shift."""
        return (self.couriers["end"] > self.couriers["start"]) & ~self.couriers["no_show"]

    @cached_property
    def exact(self) -> bool:
        """Whether every stop ends just when the dispatcher expects it to."""
        known = ("ready", "pickup_service", "dropoff_service")
        return bool(
            self.traffic.steady
            and self.congestion is None
            and all(np.array_equal(self.claims[name], self.expected[name]) for name in known)
            and (self.claims["pickup_travel"] == 1).all()
            and (self.claims["withdraw_at"] == np.inf).all()
            and self.spreads.refusal == 0
        )


def _ids(table: Columns, prefix: str, any_column: str) -> np.ndarray:
    if "id" in table:
        return table["id"]
    rows = table["row"].tolist() if "row" in table else range(len(table[any_column]))
    return np.array([f"{prefix}{row}" for row in rows], object)
