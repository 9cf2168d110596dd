"""The amounts that a log does not show, and where the search for each starts."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
import pandas as pd

from ...scenario.scenario import Scenario
from ..fit.measured import MINUTES, Measures, overlaps
from ..fit.orders import near_closing, stage_seconds
from .supply import Supply

SERVICE_SPREAD = 0.5
UNFORESEEN = 0.4  # the part of preparation's variance that dispatchers cannot foresee
_USUAL_SPEED, _SPEEDS = 20 / 3.6, (1.0, 15.0)  # m/s
_REFINING = ("speed", "traffic", "unforeseen")  # These work on what was measured.
_FEWEST_LOST = 5
_share, _times = "{:.0%}".format, "{:.2f} times".format


def _minutes(seconds: float) -> str:
    return MINUTES(seconds / 60)


def _km_an_hour(speed: float) -> str:
    return f"{speed * 3.6:.1f} km/h"


class Knob(NamedTuple):
    """It is turned in `step`s from its `start`. For a `factor`, steps and doubt are shares."""

    key: str
    meaning: str
    start: float
    step: float  # large enough for its effect to stand out from the noise
    doubt: float  # how far from the start it could plausibly be, as a standard deviation
    limits: tuple[float, float]
    show: Callable[[float], str]
    factor: bool = False

    def at(self, steps: float) -> float:
        moved = steps * self.step
        value = self.start * np.exp(min(moved, 20)) if self.factor else self.start + moved
        return float(np.clip(value, *self.limits))

    @property
    def bounds(self) -> tuple[float, float]:
        """Its limits, in steps."""
        limits = np.array(self.limits)
        moves = np.log(limits / self.start) if self.factor else limits - self.start
        low, high = moves / self.step
        return min(low, 0.0), max(high, 0.0)


@dataclass
class Unknowns:
    """The `knobs` of one log: those that its columns call for, and that the user has not set."""

    scenario: Scenario
    orders: pd.DataFrame
    measures: Measures
    given: list[str]  # keys

    def __post_init__(self) -> None:
        orders, given = self.orders, self.given
        self.claims = self.scenario.tables.claims or {}
        # Steps and limits count in this: a minute where deliveries take 30, less in a warehouse.
        self.unit = float(orders["delivered"].mean()) / 30
        self._quiet = orders[orders["load"] <= orders["load"].median()].dropna(subset="delivered")
        self.speed, self.door = self._first_ride()
        self.draws_preparation = not ("stated" in orders or overlaps("claims.preparation", given))
        self.supply = None
        if self.scenario.tables.couriers is None and not any(
            overlaps(f"couriers.{key}", given) for key in ("count", "shifts", "rate", "hourly")
        ):
            self.supply = Supply(orders, self.measures.sample, self._busy())
        settled = [*given, *self.measures.keys]
        self.knobs = {
            name: knob
            for name, knob in (self._riding() | self._cooking() | self._staffing()).items()
            if not overlaps(knob.key, given if name in _REFINING else settled)
        }

    def _first_ride(self) -> tuple[float, float]:
        if rides := self.measures.rides:
            return float(1 / np.mean(1 / rides.speeds)), rides.door
        trips, total = self._quiet["trip"], self._quiet["delivered"]
        pace = trips.cov(total) / trips.var() if trips.var() > 0 else 0.0
        return float(np.clip(1 / pace, *_SPEEDS)) if pace > 0 else _USUAL_SPEED, 2.5 * self.unit

    def first_preparation(self) -> float:
        quiet = self._quiet
        until = quiet.get("picked_up", quiet["delivered"] - quiet["trip"] / self.speed - self.door)
        return max(0.8 * (float(until.median()) - 2 * self.unit), self.unit)

    def _busy(self) -> float:
        if "assigned" in self.orders:
            return float(np.nanmean(stage_seconds(self.orders, "assigned", "delivered")))
        return 1.5 * self.orders["trip"].mean() / self.speed + self.door + 7 * self.unit

    def _riding(self) -> dict[str, Knob]:
        unit, seen, rides = self.unit, self.orders.columns, self.measures.rides
        knobs: dict[str, Knob] = {}
        if not any(key.endswith(".speed") for key in [*self.measures.keys, *self.given]):
            turning = self.speed, 0.07, 0.3, (self.speed / 3, self.speed * 3)
            knobs["speed"] = Knob("couriers.speed", "Speed", *turning, _km_an_hour, factor=True)
        key, meaning = "claims.dropoff_service", "Time at the door"
        if not rides:
            # Little else would keep it from passing for preparation altogether.
            turning = self.door, 0.25, 0.45, (0.1 * unit, 40 * unit)
            knobs["door"] = Knob(key, meaning, *turning, _minutes, factor=True)
        else:
            service = 0.8 * unit, 2 * unit, (0, 40 * unit), _minutes
            knobs["door"] = Knob(key, meaning, self.door, *service)
            turning = min(rides.travel_spread, 0.5), 0.1, 0.15, (0, 1)
            knobs["travel"] = Knob("uncertainty.travel", "Spread of travel times", *turning, _share)
            if "courier" not in seen and np.ptp(rides.hourly) > 0.04:
                # Rides also take longer in the rush because more of them are shared.
                named = "travel.hourly_speed", "Part of the rush's delay that is traffic"
                knobs["traffic"] = Knob(*named, 1, 0.4, 0.6, (0, 1.2), _share)
            knobs["pickup"] = Knob("claims.pickup_service", "Time to pick up", 2 * unit, *service)
        if "arrived" in seen and "picked_up" in seen:
            named = "claims.pickup_service", "Spread of pickup times"
            knobs["pickup_spread"] = Knob(*named, SERVICE_SPREAD, 0.3, 0.6, (0.1, 2), _share, True)
        return knobs

    def _cooking(self) -> dict[str, Knob]:
        unit, seen, knobs = self.unit, self.orders.columns, {}
        if self.draws_preparation:
            turning = self.first_preparation(), 1.5 * unit, 10 * unit, (0.1 * unit, 60 * unit)
            knobs["preparation"] = Knob("claims.preparation", "Preparation", *turning, _minutes)
            named = "claims.preparation", "Spread of preparation"
            knobs["spread"] = Knob(*named, 0.35, 0.25, 0.5, (0.05, 2), _share, factor=True)
            if "assigned" in seen or "arrived" in seen:
                named = "uncertainty.preparation", "Unforeseen part of preparation's spread"
                knobs["unforeseen"] = Knob(*named, UNFORESEEN, 0.3, 0.4, (0, 0.95), _share)
        elif "stated" in seen and "ready" not in seen:
            named = "kitchens.scale", "Real over stated preparation"
            knobs["stated"] = Knob(*named, 1, 0.1, 0.15, (0.3, 3), _times, factor=True)
            named = "uncertainty.preparation", "Its spread"
            knobs["noise"] = Knob(*named, 0.15, 0.15, 0.2, (0, 1), _share)
        prepared = self.draws_preparation or "stated" in seen
        if prepared and "ready" not in seen and not self.measures.sample:
            named = "kitchens.hourly", "Kitchens slow down in the rush by"
            knobs["rush"] = Knob(*named, 0, 0.2, 0.2, (-0.6, 1), "{:+.0%}".format)
        return knobs

    def _staffing(self) -> dict[str, Knob]:
        unit, seen, supply = self.unit, self.orders.columns, self.supply
        knobs: dict[str, Knob] = {}
        if supply:
            peak = float(supply.wanted.max())
            turning = 1.05, 0.1, 0.2 if supply.from_activity else 0.7, (0.3, 10)
            knobs["fleet"] = Knob(
                "couriers.hourly",
                "Couriers at the peak",
                *turning,
                lambda size: f"{size * peak:.0f}",
                True,
            )
            if not supply.from_activity:
                named = "couriers.hourly", "How closely shifts follow demand"
                knobs["following"] = Knob(*named, 0.9, 0.2, 0.3, (0.2, 1.3), _share)
        elif self.measures.rides:
            named = "rules.dropoff_exit", "Pause after a delivery"
            knobs["pause"] = Knob(*named, 0, 0.8 * unit, 2 * unit, (0, 20 * unit), _minutes)
        if "assigned" in seen or "arrived" in seen:
            named = "uncertainty.refusal", "Offers refused"
            knobs["refusal"] = Knob(*named, 0, 0.2, 0.3, (0, 0.85), _share)
        gave_up = self.orders["served"] == 0
        if "cancelled" not in seen:
            gave_up &= ~near_closing(self.orders)
        if gave_up.sum() >= _FEWEST_LOST and "cancel_at" not in self.claims:
            start = 1.5 * self.orders.get("cancelled", self.orders["delivered"] / 2).mean()
            turning = start, 0.2, 0.8, (start / 10, start * 30)
            knobs["patience"] = Knob("claims.patience", "Patience", *turning, _minutes, factor=True)
        return knobs
