"""Batteries, chargers and congestion, from their settings to what the engine takes."""

from typing import Any, NamedTuple

import numpy as np

from ..errors import InputError
from ..geography import Projection
from ..model import CHARGER, Columns, Congestion
from ..travel.plane import Plane
from .schema import ChargingSettings, CourierType, Settings, Travel


class Charging(NamedTuple):
    chargers: np.ndarray  # of CHARGER
    full_in: float
    below: float
    up_to: float


def build_charging(
    settings: Settings, types: dict[str, CourierType], ground: Any, projection: Projection | None
) -> Charging | None:
    spec = settings.charging
    if any(kind.battery is not None for kind in types.values()) != (spec is not None):
        raise InputError(
            'batteries need both couriers.battery, such as "30km", and a [charging] section with '
            "`chargers` and `full_in`. Give both or neither."
        )
    if spec is None:
        return None
    chargers = np.zeros(len(spec.chargers), CHARGER)
    for charger, given in zip(chargers, spec.chargers, strict=True):
        charger["places"], charger["full_in"] = given.places, spec.full_in
        if given.lat is None or given.lon is None:
            charger["x"], charger["y"] = given.x, given.y
        elif projection is None:
            raise InputError("charging.chargers: this scenario is not on the globe. Use x and y.")
        else:
            charger["x"], charger["y"] = projection.to_metres(given.lon, given.lat)
    located = ground.locate(chargers["x"], chargers["y"], "chargers")
    gaps = np.hypot(located[0] - chargers["x"], located[1] - chargers["y"])
    if np.any(gaps > settings.travel.snap_limit):
        raise InputError(
            f"charging.chargers: number {gaps.argmax() + 1} is {gaps.max():,.0f} m from the "
            "network. Move it, or raise travel.snap_limit."
        )
    chargers["x"], chargers["y"], chargers["node"] = located
    return Charging(chargers, float(spec.full_in), float(spec.below), float(spec.up_to))


def starting_charge(spec: ChargingSettings | None, couriers: Columns, seed: int) -> np.ndarray:
    battery = couriers["battery"]
    if spec is None or spec.start is None:
        return battery
    shares = spec.start.draw(seed, "couriers/charge", len(battery))
    if not ((shares >= 0) & (shares <= 1)).all():
        raise InputError("charging.start: it is a share of the battery, so keep it within 0 to 1.")
    return battery * np.where(battery < np.inf, shares, 1.0)


def build_congestion(travel: Travel, ground: Any) -> Congestion | None:
    spec = travel.congestion
    if spec is None:
        return None
    if isinstance(ground, Plane) or travel.stated:
        raise InputError("travel.congestion needs roads. Add travel.network or [travel.aisles].")
    return Congestion(float(spec.spacing), float(spec.slowdown), spec.block, spec.shared)
