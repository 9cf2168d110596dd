"""The ground and traffic that a scenario describes."""

from dataclasses import replace
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from ..errors import InputError
from ..logs.contents import Tables, skipped_rows
from ..model import Columns
from ..rows import take
from ..travel.function import Function
from ..travel.ground import Ground
from ..travel.matrix import Matrix
from ..travel.plane import Plane
from ..travel.roads.vehicles import Vehicle, likely_mode
from ..travel.traffic import NO_PAIR_PACES, SLOWDOWN, Traffic
from .clocks import WallClock
from .matrices import build_matrix
from .schema import Settings
from .schema.couriers import CourierType
from .schema.travel import Travel

_PLACES = {"claims": ("source_", "destination_"), "couriers": ("", "depot_", "end_")}
_EXAMPLES = 3


class _Cover(NamedTuple):
    """How far a ground reaches, and what to say of rows beyond that."""

    limit: float
    reason: str
    fix: str
    ground: str


def vehicles_of(types: dict[str, CourierType]) -> list[Vehicle]:
    vehicles = []
    for name, kind in types.items():
        speed, road_speeds = kind.speed or 0.0, kind.road_speeds or {}
        mode = kind.vehicle or likely_mode(name, speed, road_speeds)
        vehicles.append(Vehicle(speed, road_speeds, bool(kind.ignores_one_way), mode))
    return vehicles


def build_ground(
    travel: Travel, network: Path | Any, function: Any, tables: Tables, vehicles: list[Vehicle]
) -> Ground:
    """`network` is a file, a NetworkX graph or None."""
    top_speed = max(vehicle.speed for vehicle in vehicles)
    if function is not None:
        return Function(function, tables.projection, top_speed)
    if tables.places and tables.matrix:
        return build_matrix(tables.places, tables.matrix, top_speed)
    if travel.aisles is not None:
        from .aisles import aisle_graph

        network = aisle_graph(travel.aisles)
    if network is None:
        return Plane(float(travel.detour), travel.metric == "manhattan", float(travel.round_up))
    from ..travel.roads.network import load_network

    return load_network(
        network,
        projection=tables.projection,
        types=vehicles,
        snap_limit=travel.snap_limit,
        nodes_only=travel.aisles is not None,
    )


def fit_to_ground(tables: Tables, ground: Any, settings: Settings) -> Tables:
    """The tables in the ground's metres. Rows too far from its streets or zones are bad rows."""
    if isinstance(ground, Plane | Function):
        return tables
    if isinstance(ground, Matrix):
        return _fit_to_matrix(tables, ground, settings)
    if settings.area is None:
        _check_hot_spots(ground, settings)
    fitted = replace(tables, projection=ground.projection, notes=list(tables.notes))
    if ground.nodes_left_out:
        fitted.notes.append(
            f"The network: {ground.nodes_left_out:,} of {ground.nodes_left_out + len(ground.x):,} "
            "nodes are left out, as couriers could not both reach and leave them."
        )
    fitted = replace(fitted, sites={k: _fit_sites(v, k, ground) for k, v in tables.sites.items()})
    for name in _PLACES:
        if getattr(tables, name) is not None:
            fitted = _fit_table(fitted, name, ground, settings)
    return fitted


def _fit_sites(sites: Columns, name: str, network: Any) -> Columns:
    x, y = network.frame.understand(sites["x"], sites["y"])
    if (far := network.gaps(x, y) > network.snap_limit).any():
        raise InputError(
            f"{name}.file: {far.sum():,} of {len(far):,} places are over {network.snap_limit:g} m "
            "(travel.snap_limit) from any street where all couriers can stop. Remove them, or use "
            f"a network that covers them ({network.extent(in_degrees=True)})."
        )
    return sites | {"x": x, "y": y}


def _fit_to_matrix(tables: Tables, matrix: Matrix, settings: Settings) -> Tables:
    for name, places in _PLACES.items():
        columns = getattr(tables, name) or {}
        gaps = np.zeros(len(tables.rows.get(name, ())))
        for place in (place for place in places if f"{place}x" in columns):
            x, y = columns[f"{place}x"], columns[f"{place}y"]
            if (rows := (columns.get(f"{place}zone", -1) < 0) & ~np.isnan(x)).any():
                gaps[rows] = np.maximum(gaps[rows], matrix.gaps(x[rows], y[rows]))
        # The outermost zones reach about as far as zones are apart.
        limit = max(settings.travel.snap_limit, matrix.widest_gap()) if gaps.any() else np.inf
        if (gaps > limit).any():
            reason = f"a place is over {limit:,.0f} m from any of travel.places"
            fix = "Add places near them, or raise travel.snap_limit"
            tables = _skip_far(tables, name, settings, gaps, _Cover(limit, reason, fix, "matrix"))
    return tables


def _fit_table(tables: Tables, name: str, network: Any, settings: Settings) -> Tables:
    columns: Columns = dict(getattr(tables, name))
    gaps = np.zeros(len(tables.rows[name]))
    for place in (place for place in _PLACES[name] if f"{place}x" in columns):
        x, y = columns[f"{place}x"].copy(), columns[f"{place}y"].copy()
        rows = ~np.isnan(x)
        x[rows], y[rows] = network.frame.understand(x[rows], y[rows])
        columns[f"{place}x"], columns[f"{place}y"] = x, y
        gaps[rows] = np.maximum(gaps[rows], network.gaps(x[rows], y[rows]))
    tables = replace(tables, **{name: columns})  # type: ignore[arg-type]
    if not (gaps > network.snap_limit).any():
        return tables
    reason = (
        f"a place is over {network.snap_limit:g} m (travel.snap_limit) from any street "
        "where all couriers can stop"
    )
    fix = f"Use a network that covers them ({network.extent(in_degrees=True)})"
    return _skip_far(
        tables, name, settings, gaps, _Cover(network.snap_limit, reason, fix, "network")
    )


def _skip_far(
    tables: Tables, name: str, settings: Settings, gaps: np.ndarray, cover: _Cover
) -> Tables:
    columns, rows = getattr(tables, name), tables.rows[name]
    far, reason = gaps > cover.limit, cover.reason
    count = f"{far.sum():,} of {len(far):,} rows"
    table = getattr(settings, name).file or name
    if far.all() or not settings.log.skip_bad_rows:
        examples = [f"row {rows[i]} ({gaps[i]:,.0f} m)" for i in np.flatnonzero(far)[:_EXAMPLES]]
        skip = "" if far.all() else ", or go on without these rows: set log.skip_bad_rows = true"
        raise InputError(
            f"{table}: in {count}, {reason}, such as {', '.join(examples)}.\n{cover.fix}{skip}."
        )
    skipped = skipped_rows(name, columns, rows, far, reason)
    changes: dict[str, Any] = {
        name: take(columns, ~far),
        "rows": tables.rows | {name: rows[~far]},
        "skipped": {k: np.append(tables.skipped.get(k, v[:0]), v) for k, v in skipped.items()},
        "notes": [*tables.notes, f"{Path(table).name}: skipped {count} as off the {cover.ground}."],
    }
    return replace(tables, **changes)


def _check_hot_spots(network: Any, settings: Settings) -> None:
    """Places are folded into the network's extent, which would hide a misplaced hot spot."""
    for places in (settings.claims.source, settings.claims.destination, settings.couriers.place):
        if places and places.hot_spots:
            x, y = np.transpose([(spot.x, spot.y) for spot in places.hot_spots])
            network.locate(x, y, "hot_spots")


def build_traffic(travel: Travel, clock: WallClock, ground: Ground) -> Traffic:
    hourly = np.array(travel.hourly_speed or [1.0] * 24, float)[clock.hours % 24]
    slowdowns = np.array(
        [
            (s.start, s.end, s.factor, s.x, s.y, np.inf if s.radius is None else s.radius)
            for s in travel.slowdowns
        ],
        SLOWDOWN,
    )
    by_pair = ground.paces(clock.hours % 24) if isinstance(ground, Matrix) else NO_PAIR_PACES
    steady = travel.hourly_speed is None and not travel.slowdowns and not len(by_pair.periods)
    return Traffic(steady, float(hourly.max()), float(clock.start), hourly, slowdowns, by_pair)


def locate(ground: Ground, table: Columns, place: str, what: str) -> None:
    """Give the table's places with this prefix their nodes."""
    named = [table[f"{place}zone"]] if f"{place}zone" in table else []
    table[f"{place}x"], table[f"{place}y"], table[f"{place}node"] = ground.locate(
        table[f"{place}x"], table[f"{place}y"], what, *named
    )
