"""A scenario's claims with other couriers: a constant fleet, or a plan of shifts."""

from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from ...scenario.scenario import Scenario
from ...scenario.supply import DEFAULT_TYPE, typical_vehicles
from ...units import DAY, WEEKDAYS, format_clock
from ..days import Days, days_of
from .day_kinds import Kind
from .rostering import Shift, deal

Week = dict[Kind, list[Shift]]


class Fleets:
    """Types keep their mix exactly: by their `share`s or, without any, as the scenario has them.

    Where a table gives couriers their own speeds and limits, each type gets the median ones.
    On a log of several days, shifts recur by the clock.
    """

    def __init__(
        self, scenario: Scenario, days_of: Callable[[Scenario], Days | None] = days_of
    ) -> None:
        self._names = list(scenario.types)
        self._shares = _mix(scenario)
        keys: dict[str, Any] = {"couriers.count": 1}
        if not scenario.settings.claims.weekdays:
            keys["weekday"] = None
        typical = typical_vehicles(scenario.types, scenario.tables.couriers)
        if typical or self._names != [DEFAULT_TYPE]:
            described = scenario.keys["couriers"].get("types", {})
            keys["couriers.types"] = {
                name: described.get(name, {}) | typical.get(name, {}) for name in self._names
            }
        # Read without the couriers' table, a log could get another time 0 and another centre.
        self.base = scenario.with_tables(replace(scenario.as_read, couriers=None), keys)
        self.days = days_of(self.base)
        self.clock = self.days.boundary if self.days else self.base.clock  # when a day starts

    def constant(self, count: int, end: float) -> Scenario:
        if len(self._names) == 1:
            return self.base.with_overrides({"couriers.count": count})
        rows = list(self._rows([Shift(0.0, end, count)]))
        return self.base.with_overrides({"couriers.shifts": rows})

    def planned(self, week: Week) -> Scenario:
        rows = [
            row
            for kind, shifts in sorted(week.items(), key=lambda each: each[0].weekdays)
            for row in self._rows(shifts, kind.weekdays)
        ]
        return self.base.with_overrides({"couriers.shifts": rows})

    def _rows(
        self, shifts: Sequence[Shift], weekdays: Sequence[int] = ()
    ) -> Iterator[dict[str, Any]]:
        kinds = iter(deal(self._shares, sum(shift.couriers for shift in shifts)).tolist())
        for start, length, couriers in shifts:
            row: dict[str, Any] = (
                {"at": format_clock(self.clock + start)} if self.days else {"start": f"{start}s"}
            )
            if weekdays:
                later = int((self.clock + start) // DAY)
                row["weekdays"] = [WEEKDAYS[(day + later) % 7] for day in weekdays]
            for kind, count in sorted(Counter(next(kinds) for _ in range(couriers)).items()):
                typed = {"type": self._names[kind]} if len(self._names) > 1 else {}
                yield row | {"length": f"{length}s", "count": count, **typed}


def _mix(scenario: Scenario) -> np.ndarray:
    spec, kinds = scenario.settings.couriers, scenario.types.values()
    shares = np.array([kind.share for kind in kinds])
    named = "type" in (scenario.tables.couriers or {}) or any(s.type for s in spec.shifts or [])
    if not named or any("share" in kind.model_fields_set for kind in kinds):
        return shares
    found = np.bincount(scenario.day(0).couriers["type"], minlength=len(shares))
    return found if found.any() else shares
