"""From the positions of the knobs, and the options of a dispatcher, to scenario keys."""

from collections.abc import Mapping
from typing import Any

import numpy as np
import pandas as pd

from ...model import Columns
from ...statistics.shapes import skewed
from ..fit.measured import overlaps
from ..variants import Point
from .knobs import SERVICE_SPREAD, UNFORESEEN, Unknowns

_TRAVEL_SPREAD = 0.2  # where the log has no rides to measure it by


class Model(Unknowns):
    """The search also fits `sites` and `hourly`, the kitchens' factors, which are no knobs."""

    def __post_init__(self) -> None:
        super().__post_init__()
        kitchens, hours = self.measures.kitchens, self.orders["hour"]
        self.sites = kitchens.sites if kitchens and self.draws_preparation else None
        self.hourly = np.ones(24)  # beyond the rush
        # What the preparation in the keys, and in the table of restaurants, stands for.
        self.usual_preparation = kitchens.mean if kitchens else self.first_preparation()
        counts = np.bincount(hours, minlength=24)
        self._rush = (counts - counts[hours].mean()) / counts.max()

    def values(self, steps: np.ndarray) -> dict[str, float]:
        return {name: k.at(at) for (name, k), at in zip(self.knobs.items(), steps, strict=True)}

    def fixed_keys(self) -> Point:
        span = float(self.claims["created"].max())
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
            spread = rides.door_spread if rides and "courier" in self.orders else SERVICE_SPREAD
            keys["claims.dropoff_service"] = skewed("gamma", value["door"], spread)
        if "pickup" in value or ("door" in value and not rides):
            pickup = value.get("pickup", 0.8 * value.get("door", 0.0))
            spread = value.get("pickup_spread", SERVICE_SPREAD)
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
        if self.draws_preparation:
            # The two spreads multiply, and only the first is known to the dispatcher.
            whole, share = np.log1p(value["spread"] ** 2), value.get("unforeseen", UNFORESEEN)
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
