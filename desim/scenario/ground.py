"""The ground and traffic that a scenario describes."""

from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np

from ..errors import InputError
from ..geography import Projection
from ..logs.contents import Tables
from ..model import Columns
from ..travel.ground import Ground
from ..travel.plane import Plane
from ..travel.roads.vehicles import Vehicle, likely_mode
from ..travel.traffic import SLOWDOWN, Traffic
from .clocks import WallClock
from .schema import CourierType, Settings, Travel

_PLACES = {"claims": ("source_", "destination_"), "couriers": ("",)}
_EXAMPLES = 3


def vehicles_of(types: dict[str, CourierType]) -> list[Vehicle]:
    vehicles = []
    for name, kind in types.items():
        speed, road_speeds = kind.speed or 0.0, kind.road_speeds or {}
        mode = kind.vehicle or likely_mode(name, speed, road_speeds)
        vehicles.append(Vehicle(speed, road_speeds, bool(kind.ignores_one_way), mode))
    return vehicles


def build_ground(
    travel: Travel, network: Path | Any, projection: Projection | None, vehicles: list[Vehicle]
) -> Ground:
    """`network` is a file, a NetworkX graph or None."""
    if travel.aisles is not None:
        if network is not None:
            raise InputError("travel: give `network` or `aisles`, not both.")
        from .aisles import aisle_graph

        network = aisle_graph(travel.aisles)
    if network is None:
        return Plane(float(travel.detour), travel.metric == "manhattan", float(travel.round_up))
    from ..travel.roads.network import load_network

    return load_network(
        network,
        projection=projection,
        types=vehicles,
        snap_limit=travel.snap_limit,
        nodes_only=travel.aisles is not None,
    )


def fit_to_ground(tables: Tables, ground: Any, settings: Settings) -> Tables:
    """The tables in the network's metres. Rows too far from its streets are bad rows."""
    if isinstance(ground, Plane):
        return tables
    if settings.area is None:
        _check_hot_spots(ground, settings)
    fitted = replace(tables, projection=ground.projection, notes=list(tables.notes))
    if ground.nodes_left_out:
        fitted.notes.append(
            f"The network: {ground.nodes_left_out:,} of {ground.nodes_left_out + len(ground.x):,} "
            "nodes are left out, as couriers could not both reach and leave them."
        )
    for name in _PLACES:
        if getattr(tables, name) is not None:
            fitted = _fit_table(fitted, name, ground, settings)
    return fitted


def _fit_table(tables: Tables, name: str, network: Any, settings: Settings) -> Tables:
    columns: Columns = dict(getattr(tables, name))
    rows = tables.rows[name]
    gaps = np.zeros(len(rows))
    for place in _PLACES[name]:
        x, y = network.frame.understand(columns[f"{place}x"], columns[f"{place}y"])
        columns[f"{place}x"], columns[f"{place}y"] = x, y
        gaps = np.maximum(gaps, network.gaps(x, y))
    far = gaps > network.snap_limit
    if not far.any():
        return replace(tables, **{name: columns})  # type: ignore[arg-type]

    reason = (
        f"a place is over {network.snap_limit:g} m (travel.snap_limit) from any street "
        "where all couriers can stop"
    )
    count = f"{far.sum():,} of {len(far):,} rows"
    table = getattr(settings, name).file or name
    if far.all() or not settings.log.skip_bad_rows:
        examples = [f"row {rows[i]} ({gaps[i]:,.0f} m)" for i in np.flatnonzero(far)[:_EXAMPLES]]
        skip = "" if far.all() else ", or go on without these rows: set log.skip_bad_rows = true"
        raise InputError(
            f"{table}: in {count}, {reason}, such as {', '.join(examples)}.\n"
            f"Use a network that covers them ({network.extent(in_degrees=True)}){skip}."
        )
    skipped = {
        "table": np.full(far.sum(), name, object),
        "row": rows[far],
        "id": columns["id"][far] if "id" in columns else np.full(far.sum(), "", object),
        "reason": np.full(far.sum(), reason, object),
    }
    changes: dict[str, Any] = {
        name: {key: column[~far] for key, column in columns.items()},
        "rows": tables.rows | {name: rows[~far]},
        "skipped": {k: np.append(tables.skipped.get(k, v[:0]), v) for k, v in skipped.items()},
        "notes": [*tables.notes, f"{Path(table).name}: skipped {count} as off the network."],
    }
    return replace(tables, **changes)


def _check_hot_spots(network: Any, settings: Settings) -> None:
    """Places are folded into the network's extent, which would hide a misplaced hot spot."""
    for places in (settings.claims.source, settings.claims.destination, settings.couriers.place):
        if places and places.hot_spots:
            x, y = np.transpose([(spot.x, spot.y) for spot in places.hot_spots])
            network.locate(x, y, "hot_spots")


def build_traffic(travel: Travel, clock: WallClock) -> Traffic:
    hourly = np.array(travel.hourly_speed or [1.0] * 24, float)[clock.hours % 24]
    slowdowns = np.array(
        [
            (s.start, s.end, s.factor, s.x, s.y, np.inf if s.radius is None else s.radius)
            for s in travel.slowdowns
        ],
        SLOWDOWN,
    )
    steady = travel.hourly_speed is None and not travel.slowdowns
    return Traffic(steady, float(hourly.max()), float(clock.start), hourly, slowdowns)
