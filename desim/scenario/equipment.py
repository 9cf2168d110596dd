"""Batteries, chargers and congestion, from their settings to what the engine takes."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from ..errors import InputError
from ..geography import Projection
from ..model import CHARGER, Columns, Congestion
from ..travel.plane import Plane
from .schema import Settings
from .schema.couriers import ChargingSettings, CourierType
from .schema.places import Point
from .schema.travel import Travel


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
    chargers["places"], chargers["full_in"] = [c.places for c in spec.chargers], spec.full_in
    chargers["x"], chargers["y"], chargers["node"] = locate_points(
        spec.chargers, "charging.chargers", settings, ground, projection
    )
    return Charging(chargers, float(spec.full_in), float(spec.below), float(spec.up_to))


def locate_points(
    points: Sequence[Point],
    key: str,
    settings: Settings,
    ground: Any,
    projection: Projection | None,
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Their x, y and node on the ground. `key` names them in errors."""

    def metres(point: Point) -> Any:
        if point.lat is None or point.lon is None:
            return point.x, point.y
        if projection is None:
            raise InputError(f"{key}: this scenario is not on the globe. Use x and y.")
        return projection.to_metres(point.lon, point.lat)

    x, y = np.array(list(map(metres, points)), float).T.copy()
    located = ground.locate(x, y, key)
    gaps = np.hypot(located[0] - x, located[1] - y)
    if np.any(gaps > settings.travel.snap_limit):
        which = f"number {gaps.argmax() + 1}" if len(points) > 1 else "it"
        raise InputError(
            f"{key}: {which} is {gaps.max():,.0f} m from the network. "
            "Move it, or raise travel.snap_limit."
        )
    return located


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
