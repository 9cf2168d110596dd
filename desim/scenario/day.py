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
        return ids_of(self.claims, "q", "created")

    @cached_property
    def courier_ids(self) -> np.ndarray:
        return ids_of(self.couriers, "c", "start")

    @property
    def working(self) -> np.ndarray:
        """Which couriers turn up for a shift."""
        return (self.couriers["end"] > self.couriers["start"]) & ~self.couriers["no_show"]


def ids_of(table: Columns, prefix: str, any_column: str) -> np.ndarray:
    if "id" in table:
        return table["id"]
    rows = table["row"].tolist() if "row" in table else range(len(table[any_column]))
    return np.array([f"{prefix}{row}" for row in rows], object)
