"""A scenario's claims with other couriers: a constant fleet, or a plan of shifts."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from ...scenario.scenario import Scenario
from ...scenario.supply import DEFAULT_TYPE, typical_vehicles
from .rostering import Shift, deal


class Fleets:
    """Types keep their mix exactly: by their `share`s or, without any, as the scenario has them.

    Where a table gives couriers their own speeds and limits, each type gets the median ones.
    """

    def __init__(self, scenario: Scenario) -> None:
        self._names = list(scenario.types)
        self._shares = _mix(scenario)
        keys: dict[str, Any] = {"couriers.count": 1}
        typical = typical_vehicles(scenario.types, scenario.tables.couriers)
        if typical or self._names != [DEFAULT_TYPE]:
            described = scenario.keys["couriers"].get("types", {})
            keys["couriers.types"] = {
                name: described.get(name, {}) | typical.get(name, {}) for name in self._names
            }
        # Read without the couriers' table, a log could get another time 0 and another centre.
        self.base = scenario.with_tables(replace(scenario.as_read, couriers=None), keys)

    def constant(self, count: int, end: float) -> Scenario:
        if len(self._names) > 1:
            return self.planned([Shift(0.0, end, count)])
        return self.base.with_overrides({"couriers.count": count})

    def planned(self, shifts: Sequence[Shift]) -> Scenario:
        kinds = iter(deal(self._shares, sum(shift.couriers for shift in shifts)).tolist())
        rows = []
        for start, length, couriers in shifts:
            for kind, count in sorted(Counter(next(kinds) for _ in range(couriers)).items()):
                typed = {"type": self._names[kind]} if len(self._names) > 1 else {}
                rows.append({"start": f"{start}s", "length": f"{length}s", "count": count, **typed})
        return self.base.with_overrides({"couriers.shifts": rows})


def _mix(scenario: Scenario) -> np.ndarray:
    spec, kinds = scenario.settings.couriers, scenario.types.values()
    shares = np.array([kind.share for kind in kinds])
    named = "type" in (scenario.tables.couriers or {}) or any(s.type for s in spec.shifts or [])
    if not named or any("share" in kind.model_fields_set for kind in kinds):
        return shares
    found = np.bincount(scenario.day(0).couriers["type"], minlength=len(shares))
    return found if found.any() else shares
