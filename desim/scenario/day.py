"""A day: one seed's claims and couriers, with every draw made, ready for the engine."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from ..geography import Projection
from ..model import Columns, Congestion, Rules, Spreads
from ..prices import Prices
from ..travel.ground import Ground
from ..travel.traffic import Traffic
from .draws import ids_of
from .equipment import Charging
from .schema.rules import RuleSettings
from .shifts import BreakRule, first_shifts, is_worked


@dataclass(frozen=True)
class Day:
    scenario_name: str
    seed: int
    claims: Columns  # as they will really be, in order of creation
    expected: Columns  # the columns of `claims` for which a dispatcher knows something else
    couriers: Columns  # each with their first shift
    later_shifts: np.ndarray  # of SHIFT
    breaks: list[list[BreakRule]]  # by courier type
    type_names: np.ndarray
    ground: Ground
    traffic: Traffic
    rules: Rules
    horizon: float | None
    interval: float | None  # None: on arrival
    clock: float
    spreads: Spreads
    prices: Prices
    origin: Projection | None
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
        """Which couriers turn up for their first shift."""
        return is_worked(self.couriers)

    @property
    def shifts(self) -> np.ndarray:
        """First and later ones together, by courier and then time."""
        shifts = np.concatenate([first_shifts(self.couriers), self.later_shifts])
        return shifts[np.argsort(shifts["courier"], kind="stable")]

    @property
    def shift_starts(self) -> np.ndarray:
        """Of all the shifts that are worked."""
        later = self.later_shifts
        return np.append(self.couriers["start"][self.working], later["start"][is_worked(later)])

    @property
    def has_breaks(self) -> bool:
        return any(self.breaks) or "break_start" in self.couriers

    @property
    def has_duties(self) -> bool:
        """Whether there is more to anybody's rota than one shift."""
        return len(self.later_shifts) > 0 or self.has_breaks or "returns" in self.couriers


def rules_of(settings: RuleSettings) -> Rules:
    derived: dict[str, Any] = {
        "share_pickups": settings.shared_service != "never" or settings.single_source,
        "share_dropoffs": settings.shared_service == "always",
        "max_aboard": np.inf if settings.max_aboard is None else settings.max_aboard,
    }
    return Rules(*(derived[k] if k in derived else getattr(settings, k) for k in Rules._fields))
