"""The zone-value dispatcher."""

import warnings
from functools import cached_property
from typing import Annotated, Any, Literal, Self

import numpy as np
from pydantic import Field, model_validator

from desim.errors import InputError
from desim.gamble import Assignment, Gamble
from desim.routing.timing import Costs

from .matching import match_due
from .tables import Positive, Table, Zones

GAMMA = 0.98
# Among pairs that the table cannot tell apart, as past a shift's end, the quicker wins.
_PER_SECOND = 1e-5
_TIME_TAKEN = Costs(travel=0.0, busy=1.0, overtime=1.0)


class ValueTable(Table):
    """The deliveries, discounted by `gamma` a minute, ahead of a courier who comes free."""

    policy: Literal["zone-value"] = "zone-value"
    gamma: Annotated[float, Field(gt=0, lt=1)]
    start: float  # seconds after midnight at which the first period begins
    period: Positive
    values: Annotated[list[list[float]], Field(min_length=1)]  # by period, then by zone

    @model_validator(mode="after")
    def _check(self) -> Self:
        if any(len(row) != len(self.zones) for row in self.values):
            raise InputError(f"each row of `values` needs {len(self.zones)} zones")
        return self

    @cached_property
    def grid(self) -> np.ndarray:
        """`values`, with each period's mean as one more zone and the last period twice."""
        values = np.array([*self.values, self.values[-1]])
        return np.column_stack([values, values.mean(axis=1)])

    def value(self, zone: Any, clock: Any) -> np.ndarray:
        """Between the middles of two periods, values change steadily."""
        along = np.minimum((clock - self.start) / self.period - 0.5, len(self.values) - 1)
        share, period = np.modf(np.maximum(along, 0))
        period = period.astype(int)
        return self.grid[period, zone] * (1 - share) + self.grid[period + 1, zone] * share


FLAT = ValueTable(
    scenario="",
    zones=Zones(west=0, south=0, width=1, height=1, across=1),
    gamma=GAMMA,
    start=0,
    period=1,
    values=[[1.0]],
)


class ZoneValue:
    """The matching that leaves couriers with most deliveries ahead, going by zone and time.

    `table` is a folder written by `desim train`, or "flat" for one value everywhere and always.
    """

    def __init__(self, table: Any = "bundled") -> None:
        self._on_trial = table == "bundled"
        named = {"bundled": ValueTable.bundled, "flat": lambda: FLAT}
        self.table = named[table]() if table in list(named) else ValueTable.load(table)

    def __call__(self, gamble: Gamble) -> Assignment:
        if not gamble.claims:
            return Assignment()
        fleet = gamble.fleet
        couriers = fleet[fleet.accepts & (fleet.claims < fleet.max_claims)]
        if not couriers:
            return Assignment()
        table = self._table_for(gamble)
        pairs = gamble.insertions(couriers, _TIME_TAKEN)
        free_at = np.where(pairs.feasible, pairs.free_at, gamble.now)
        at_end = table.value(-1, gamble.clock + couriers.end - gamble.now)
        beyond_shift = table.gamma ** ((couriers.end - gamble.now) / 60) * at_end

        def ahead(x: np.ndarray, y: np.ndarray, time: np.ndarray) -> np.ndarray:
            value = table.value(table.zones.of(x, y), gamble.clock + time - gamble.now)
            within_shift = table.gamma ** ((time - gamble.now) / 60) * value - beyond_shift
            return np.maximum(within_shift, 0) * (time < couriers.end)

        before = ahead(couriers.free_x, couriers.free_y, couriers.free_at)
        gain = ahead(pairs.free_x, pairs.free_y, free_at) - before
        earned = table.gamma ** ((np.minimum(pairs.delivered, couriers.end) - gamble.now) / 60)
        return match_due(gamble, gain + earned - _PER_SECOND * pairs.added_time, couriers)

    def _table_for(self, gamble: Gamble) -> ValueTable:
        if not self._on_trial or gamble.scenario_name == self.table.scenario:
            return self.table
        warnings.warn(
            f"zone-value has no table for '{gamble.scenario_name}', so all zones count alike. "
            "Learn one with `desim train`, and give it as zone-value:table=DIR",
            stacklevel=2,
        )
        return FLAT
