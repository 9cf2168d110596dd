"""The zone-value dispatcher."""

import math
import warnings
from functools import cache, cached_property, partial
from typing import Annotated, Any, Literal, Self

import numpy as np
from pydantic import Field, model_validator

from desim.errors import InputError
from desim.gamble import Assignment, Couriers, Gamble
from desim.routing.pairs import all_approaches
from desim.routing.timing import Costs
from desim.settings import Positive

from .near_matching import match_near
from .tables import Table, Zones

GAMMA = 0.98
# Among pairs that the table cannot tell apart, as past a shift's end, the quicker wins.
_PER_SECOND = 1e-5
_TIME_TAKEN = Costs(travel=0.0, busy=1.0, overtime=1.0)
_BUNDLED = {"city": "", "commute": "-commute"}  # by scenario, the end of the file's name
_SECONDS_BETWEEN_MOVES = 180.0
_RECENT = 1000  # A move goes to the latest source in its zone, among so many claims.


class ValueTable(Table):
    """The deliveries, discounted by `gamma` a minute, ahead of a courier who comes free."""

    policy: Literal["zone-value"] = "zone-value"
    gamma: Annotated[float, Field(gt=0, lt=1)]
    start: float  # seconds after midnight at which the first period begins
    period: Positive
    values: Annotated[list[list[float]], Field(min_length=1)]  # by period, then by zone
    moves: bool = False  # whether idle couriers go where they have more ahead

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


@cache
def _bundled(scenario: str) -> ValueTable:
    return ValueTable.bundled(_BUNDLED[scenario])


class ZoneValue:
    """The matching that leaves couriers with most deliveries ahead, going by zone and time.

    `table` is a folder written by `desim train`, or "flat" for one value everywhere and always.
    """

    rests_until = 0.0

    def __init__(self, table: Any = "bundled") -> None:
        self._on_trial = table == "bundled"
        named = {"bundled": ValueTable.bundled, "flat": lambda: FLAT}
        self.table = named[table]() if table in list(named) else ValueTable.load(table)
        self._next_moves = 0.0

    def __call__(self, gamble: Gamble) -> Assignment:
        if gamble.tick == 0:
            self._next_moves = 0.0
        table = self._table_for(gamble)
        moves = table.moves and gamble.rules.reposition
        moving = moves and gamble.now >= self._next_moves
        self.rests_until = self._next_moves if moves else math.inf
        if not (gamble.claims or moving):
            return Assignment()
        fleet = gamble.fleet
        couriers = fleet[fleet.accepts & (fleet.claims < fleet.max_claims)]
        assignment = Assignment()
        if gamble.claims and couriers:
            score = partial(_gains, table, gamble, couriers)
            assignment, couriers = match_near(gamble, couriers, _TIME_TAKEN, score)
        if moving:
            self._next_moves = gamble.now + _SECONDS_BETWEEN_MOVES
            _move_idle(table, gamble, couriers, assignment)
        return assignment

    def _table_for(self, gamble: Gamble) -> ValueTable:
        if not self._on_trial:
            return self.table
        if gamble.scenario_name in _BUNDLED:
            return _bundled(gamble.scenario_name)
        warnings.warn(
            f"zone-value has no table for '{gamble.scenario_name}', so all zones count alike. "
            "Learn one with `desim train`, and give it as zone-value:table=DIR",
            stacklevel=2,
        )
        return FLAT


def _ahead(table: ValueTable, gamble: Gamble, x: Any, y: Any, time: Any, end: Any) -> np.ndarray:
    """The deliveries ahead of couriers who come free there and then, up to their shifts' `end`."""

    def discounted(zone: Any, when: np.ndarray) -> np.ndarray:
        seconds = when - gamble.now
        return table.gamma ** (seconds / 60) * table.value(zone, gamble.clock + seconds)

    within_shift = discounted(table.zones.of(x, y), time) - discounted(-1, end)
    return np.maximum(within_shift, 0) * (time < end)


def _gains(
    table: ValueTable, gamble: Gamble, couriers: Couriers, pairs: np.recarray, whose: np.ndarray
) -> np.ndarray:
    x, y, free_at, end = (
        getattr(couriers, name)[whose] for name in ("free_x", "free_y", "free_at", "end")
    )
    before = _ahead(table, gamble, x, y, free_at, end)
    after = _ahead(table, gamble, pairs.free_x, pairs.free_y, pairs.free_at, end)
    earned = table.gamma ** ((np.minimum(pairs.delivered, end) - gamble.now) / 60)
    return after - before + earned - _PER_SECOND * pairs.added_time


def _move_idle(table: ValueTable, gamble: Gamble, spare: Couriers, assignment: Assignment) -> None:
    """Zones are drawn in proportion to their gain, or everybody would go to the best one."""
    standing = (spare.claims == 0) & ~spare.repositioning & ~spare.paused
    # The values know nothing of charge, and those with a depot wait there.
    idle = spare[standing & (spare.battery == np.inf) & np.isnan(spare.depot_x)]
    recent = gamble.history[: -_RECENT - 1 : -1]
    if not (idle and recent):
        return
    zones = table.zones.of(recent.source_x, recent.source_y)
    targets = recent[np.unique(zones, return_index=True)[1]]
    arrival = gamble.now + all_approaches(gamble.draft(idle), targets.number, idle.number, 0)
    x, y = targets.source_x, targets.source_y
    there = _ahead(table, gamble, x[:, None], y[:, None], arrival, idle.end)
    gains = np.maximum(there - _ahead(table, gamble, idle.x, idle.y, gamble.now, idle.end), 0)
    gains[table.zones.of(x, y)[:, None] == table.zones.of(idle.x, idle.y)] = 0
    for courier in np.flatnonzero(gains.any(axis=0)):
        target = gamble.rng.choice(len(x), p=gains[:, courier] / gains[:, courier].sum())
        assignment.reposition(idle.number[courier], x[target], y[target])
