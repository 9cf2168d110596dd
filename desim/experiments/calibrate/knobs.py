"""The amounts that a log does not show, where their search starts, and the keys that they give."""

from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass, field
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from ...model import Columns
from ...scenario.scenario import Scenario
from ...statistics.shapes import skewed
from ..fit.measured import MINUTES, Measures, overlaps
from ..fit.orders import near_closing, stage_seconds
from ..variants import Point
from .supply import Supply

_SERVICE_SPREAD, _TRAVEL_SPREAD, _UNFORESEEN = 0.5, 0.2, 0.4
_USUAL_SPEED, _SPEEDS = 20 / 3.6, (1.0, 15.0)  # m/s
_REFINING = ("speed", "traffic", "unforeseen")  # These work on what was measured.
_FEWEST_LOST = 5
_share, _times = "{:.0%}".format, "{:.2f} times".format


def _minutes(seconds: float) -> str:
    return MINUTES(seconds / 60)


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
        limits = np.array(self.limits)
        low, high = (
            np.log(limits / self.start) if self.factor else limits - self.start
        ) / self.step
        return min(low, 0.0), max(high, 0.0)


@dataclass
class Model:
    """From the knobs' positions, and the options of a dispatcher, to scenario keys."""

    scenario: Scenario
    orders: pd.DataFrame
    measures: Measures
    given: list[str]
    knobs: dict[str, Knob] = field(init=False)
    hourly: np.ndarray = field(default_factory=lambda: np.ones(24))  # of kitchens, beyond the rush
    sites: np.ndarray | None = None  # factors on preparation

    def __post_init__(self) -> None:
        orders, kitchens = self.orders, self.measures.kitchens
        self.unit = float(orders["delivered"].mean()) / 30  # a minute, where deliveries take 30
        self._quiet = orders[orders["load"] <= orders["load"].median()].dropna(subset="delivered")
        self.speed, self.door = self._first_ride()
        counts = np.bincount(orders["hour"], minlength=24)
        self._rush = (counts - counts[orders["hour"]].mean()) / counts.max()
        self.cooks = "stated" not in orders and not overlaps("claims.preparation", self.given)
        self.sites = kitchens.sites if kitchens and self.cooks else None
        self.supply = None
        if self.scenario.tables.couriers is None and not any(
            overlaps(f"couriers.{key}", self.given) for key in ("count", "shifts", "rate", "hourly")
        ):
            self.supply = Supply(orders, self.measures.sample, self._busy())
        settled = [*self.given, *self.measures.keys]
        self.knobs = {
            name: knob
            for name, knob in (*self._riding(), *self._cooking(), *self._staffing())
            if not overlaps(knob.key, self.given if name in _REFINING else settled)
        }
        # What the preparation in the keys, and in the table of restaurants, stands for.
        self.usual_preparation = kitchens.mean if kitchens else self._first_preparation()

    def _first_ride(self) -> tuple[float, float]:
        if rides := self.measures.rides:
            return float(1 / np.mean(1 / rides.speeds)), rides.door
        trips, total = self._quiet["trip"], self._quiet["delivered"]
        pace = trips.cov(total) / trips.var() if trips.var() > 0 else 0.0
        return float(np.clip(1 / pace, *_SPEEDS)) if pace > 0 else _USUAL_SPEED, 2.5 * self.unit

    def _first_preparation(self) -> float:
        quiet = self._quiet
        until = quiet.get("picked_up", quiet["delivered"] - quiet["trip"] / self.speed - self.door)
        return max(0.8 * (float(until.median()) - 2 * self.unit), self.unit)

    def _busy(self) -> float:
        if "assigned" in self.orders:
            return float(np.nanmean(stage_seconds(self.orders, "assigned", "delivered")))
        return 1.5 * self.orders["trip"].mean() / self.speed + self.door + 7 * self.unit

    def _riding(self) -> Iterator[tuple[str, Knob]]:
        unit, seen, rides = self.unit, self.orders.columns, self.measures.rides
        if not any(key.endswith(".speed") for key in [*self.measures.keys, *self.given]):
            show, limits = lambda speed: f"{speed * 3.6:.1f} km/h", (self.speed / 3, self.speed * 3)
            knob = Knob("couriers.speed", "Speed", self.speed, 0.07, 0.3, limits, show, True)
            yield "speed", knob
        service = 0.8 * unit, 2 * unit, (0, 40 * unit), _minutes
        key, meaning = "claims.dropoff_service", "Time at the door"
        if not rides:
            # Little else would keep it from passing for preparation altogether.
            limits = 0.1 * unit, 40 * unit
            yield "door", Knob(key, meaning, self.door, 0.25, 0.45, limits, _minutes, True)
        else:
            yield "door", Knob(key, meaning, self.door, *service)
            key, spread = "uncertainty.travel", min(rides.travel_spread, 0.5)
            yield "travel", Knob(key, "Spread of travel times", spread, 0.1, 0.15, (0, 1), _share)
            if "courier" not in seen and np.ptp(rides.hourly) > 0.04:
                # Rides also take longer in the rush because more of them are shared.
                meaning, traffic = (
                    "Part of the rush's delay that is traffic",
                    (1, 0.4, 0.6, (0, 1.2), _share),
                )
                yield "traffic", Knob("travel.hourly_speed", meaning, *traffic)
            yield "pickup", Knob("claims.pickup_service", "Time to pick up", 2 * unit, *service)
        if "arrived" in seen and "picked_up" in seen:
            uneven = _SERVICE_SPREAD, 0.3, 0.6, (0.1, 2.0), _share, True
            yield "pickup_spread", Knob("claims.pickup_service", "Spread of pickup times", *uneven)

    def _cooking(self) -> Iterator[tuple[str, Knob]]:
        unit, seen = self.unit, self.orders.columns
        if self.cooks:
            key, start = "claims.preparation", self._first_preparation()
            limits = 0.1 * unit, 60 * unit
            yield (
                "preparation",
                Knob(key, "Preparation", start, 1.5 * unit, 10 * unit, limits, _minutes),
            )
            yield (
                "spread",
                Knob(key, "Spread of preparation", 0.35, 0.25, 0.5, (0.05, 2), _share, True),
            )
            if "assigned" in seen or "arrived" in seen:
                share = _UNFORESEEN, 0.3, 0.4, (0, 0.95), _share
                yield (
                    "unforeseen",
                    Knob(
                        "uncertainty.preparation", "Unforeseen part of preparation's spread", *share
                    ),
                )
        elif "stated" in seen and "ready" not in seen:
            meaning = "Real over stated preparation"
            yield "stated", Knob("kitchens.scale", meaning, 1, 0.1, 0.15, (0.3, 3), _times, True)
            yield (
                "noise",
                Knob("uncertainty.preparation", "Its spread", 0.15, 0.15, 0.2, (0, 1), _share),
            )
        if "ready" not in seen and not self.measures.sample and (self.cooks or "stated" in seen):
            meaning, show = "Kitchens slow down in the rush by", "{:+.0%}".format
            yield "rush", Knob("kitchens.hourly", meaning, 0, 0.2, 0.2, (-0.6, 1), show)

    def _staffing(self) -> Iterator[tuple[str, Knob]]:
        unit, seen, supply = self.unit, self.orders.columns, self.supply
        if supply:
            peak, key = float(supply.wanted.max()), "couriers.hourly"
            doubt, show = 0.2 if supply.from_activity else 0.7, lambda size: f"{size * peak:.0f}"
            meaning = "Couriers at the peak"
            yield "fleet", Knob(key, meaning, 1.05, 0.1, doubt, (0.3, 10), show, True)
            if not supply.from_activity:
                meaning = "How closely shifts follow demand"
                yield "following", Knob(key, meaning, 0.9, 0.2, 0.3, (0.2, 1.3), _share)
        elif self.measures.rides:
            meaning, limits = "Pause after a delivery", (0, 20 * unit)
            yield (
                "pause",
                Knob("rules.dropoff_exit", meaning, 0, 0.8 * unit, 2 * unit, limits, _minutes),
            )
        if "assigned" in seen or "arrived" in seen:
            yield (
                "refusal",
                Knob("uncertainty.refusal", "Offers refused", 0, 0.2, 0.3, (0, 0.85), _share),
            )
        gave_up = self.orders["served"] == 0
        if "cancelled" not in seen:
            gave_up &= ~near_closing(self.orders)
        if gave_up.sum() >= _FEWEST_LOST and "cancel_at" not in self._claims:
            start = 1.5 * self.orders.get("cancelled", self.orders["delivered"] / 2).mean()
            patience = start, 0.2, 0.8, (start / 10, start * 30), _minutes, True
            yield "patience", Knob("claims.patience", "Patience", *patience)

    @property
    def _claims(self) -> Mapping[str, np.ndarray]:
        return self.scenario.tables.claims or {}

    def values(self, steps: np.ndarray) -> dict[str, float]:
        return {name: k.at(at) for (name, k), at in zip(self.knobs.items(), steps, strict=True)}

    def fixed_keys(self) -> Point:
        span = float(self._claims["created"].max())
        return self.measures.keys | (self.supply.fixed_keys(span) if self.supply else {})

    def restaurants(self, orders: pd.DataFrame | None = None) -> Columns:
        """The sources of these orders, by default those that are fitted to, as a table of sites."""
        by_site = (self.orders if orders is None else orders).groupby("site")
        table = {axis: by_site[f"source_{axis}"].median().to_numpy() for axis in "xy"}
        table["share"], numbers = by_site.size().to_numpy(), by_site.size().index.to_numpy()
        named = "source_id" in self.orders
        ids = by_site["source_id"].first() if named else [f"s{number}" for number in numbers]
        if self.sites is not None and np.ptp(self.sites) > 0.02:
            factors = np.append(self.sites, 1.0)[np.minimum(numbers, len(self.sites))]
            table["preparation"] = (factors * self.usual_preparation).round()
        return {"id": np.array(ids, object), **table}

    def keys(self, steps: np.ndarray, options: Point) -> Point:
        value, options = self.values(steps), dict(options)
        keys = self._kitchen_keys(value, options.pop("family", "lognorm"))
        rides = self.measures.rides
        hourly = rides.hourly ** value.get("traffic", 1.0) if rides else np.ones(24)
        if "traffic" in value:
            keys["travel.hourly_speed"] = hourly.round(2).tolist()
        if "speed" in value:
            keys |= self._speed_keys(value["speed"], hourly)
        if "door" in value:
            spread = rides.door_spread if rides and "courier" in self.orders else _SERVICE_SPREAD
            keys["claims.dropoff_service"] = skewed("gamma", value["door"], spread)
        if "pickup" in value or ("door" in value and not rides):
            pickup = value.get("pickup", 0.8 * value.get("door", 0.0))
            spread = value.get("pickup_spread", _SERVICE_SPREAD)
            keys["claims.pickup_service"] = skewed("gamma", pickup, spread)
        keys["uncertainty.travel"] = round(value.get("travel", _TRAVEL_SPREAD), 2)
        if "fleet" in value and self.supply:
            keys |= self.supply.keys(value["fleet"], value.get("following", 1.0))
        if "pause" in value:
            keys["rules.dropoff_exit"] = f"{value['pause']:.0f}s"
        if "refusal" in value:
            keys["uncertainty.refusal"] = round(value["refusal"], 2)
        if "patience" in value:
            keys["claims.patience"] = skewed("gamma", value["patience"], 0.45)
        # Kitchens and speeds that were measured are refined above, not replaced.
        settled = self.measures.keys.keys() - {"claims.preparation", "travel.hourly_speed"}
        keys = {k: v for k, v in (keys | options).items() if k not in settled}
        return {key: value for key, value in keys.items() if not overlaps(key, self.given)}

    def _kitchen_keys(self, value: dict[str, float], family: str) -> Point:
        keys: Point = {}
        if kitchens := self.measures.kitchens:
            family, value = kitchens.family, {"spread": kitchens.spread, **value}
        if self.cooks:
            # The two spreads multiply, and only the first is known to the dispatcher.
            whole, share = np.log1p(value["spread"] ** 2), value.get("unforeseen", _UNFORESEEN)
            known, noise = np.sqrt(np.expm1([whole * (1 - share), whole * share]))
            keys["claims.preparation"] = skewed(family, self.usual_preparation, known)
            keys["uncertainty.preparation"] = round(float(noise), 2)
        if "preparation" in value:
            scale = value["preparation"] / self.usual_preparation
            keys["kitchens.scale"] = round(float(np.clip(scale, 0.01, 100)), 3)
        if "stated" in value:
            keys["kitchens.scale"] = round(value["stated"], 3)
        if "noise" in value:
            keys["uncertainty.preparation"] = round(value["noise"], 2)
        if "rush" in value or np.ptp(self.hourly):
            factors = np.maximum(self.hourly + value.get("rush", 0.0) * self._rush, 0.1)
            keys["kitchens.hourly"] = factors.round(2).tolist()
        return keys

    def _speed_keys(self, speed: float, hourly: np.ndarray) -> Point:
        scenario, rides = self.scenario, self.measures.rides
        own = (scenario.tables.couriers or {}).get("speed")
        if own is not None or scenario.on_streets or scenario.settings.travel.stated:
            # The roster, the streets or the matrix set the speeds. Traffic then corrects them.
            usual = np.nanmean(own) if own is not None else getattr(scenario.ground, "speed", speed)
            usual = self.speed if scenario.on_streets else usual
            hourly = hourly * speed / usual
            return {"travel.hourly_speed": np.clip(hourly, 0.01, 100).round(3).tolist()}
        if len(scenario.types) == 1:
            described = scenario.keys["couriers"].get("types", {})
            return {"couriers.speed": f"{speed * 3.6:.1f}km/h"} | _typed(described, [speed])
        speeds = np.array([kind.speed for kind in scenario.types.values()])
        if rides and len(rides.speeds) == len(speeds):
            speeds = rides.speeds
        described = scenario.keys["couriers"].get("types", {})
        described = {name: described.get(name, {}) for name in scenario.types}
        return _typed(described, speeds * speed * np.mean(1 / speeds))


def _typed(types: Mapping[str, Any], speeds: Any) -> Point:
    described = {
        name: kind | {"speed": f"{speed * 3.6:.1f}km/h"}
        for (name, kind), speed in zip(types.items(), speeds, strict=False)
    }
    return {"couriers.types": described} if described else {}
