"""The ground and traffic that a scenario describes."""

from pathlib import Path
from typing import Any

import numpy as np

from ..errors import InputError
from ..geography import Projection
from ..travel.ground import Ground
from ..travel.plane import Plane
from ..travel.traffic import SLOWDOWN, Traffic
from .schema import CourierType, Travel


def build_ground(
    travel: Travel, network: Path | Any, projection: Projection | None, types: list[CourierType]
) -> Ground:
    """`network` is a file, a NetworkX graph or None."""
    if travel.aisles is not None:
        if network is not None:
            raise InputError("travel: give `network` or `aisles`, not both.")
        from .aisles import aisle_graph

        network = aisle_graph(travel.aisles)
    if network is None:
        return Plane(float(travel.detour), travel.metric == "manhattan", float(travel.round_up))
    from ..travel.roads.network import Vehicle, load_network

    vehicles = [
        Vehicle(kind.speed or 0.0, kind.road_speeds or {}, bool(kind.ignores_one_way))
        for kind in types
    ]
    return load_network(
        network, projection=projection, types=vehicles, snap_limit=travel.snap_limit
    )


def build_traffic(travel: Travel, clock: float) -> Traffic:
    hourly = np.array(travel.hourly_speed or [1.0] * 24, float)
    slowdowns = np.array(
        [
            (s.start, s.end, s.factor, s.x, s.y, np.inf if s.radius is None else s.radius)
            for s in travel.slowdowns
        ],
        SLOWDOWN,
    )
    steady = travel.hourly_speed is None and not travel.slowdowns
    return Traffic(steady, float(hourly.max()), float(clock), hourly, slowdowns)
