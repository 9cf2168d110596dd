"""One seed's couriers: their shifts, starting places and types."""

from collections.abc import Mapping
from itertools import product
from typing import Any

import numpy as np

from ..errors import InputError, suggestion
from ..logs.fields import COURIERS
from ..model import Columns
from ..rows import points_of
from .clocks import WallClock
from .draws import choose, stream
from .equipment import starting_charge
from .generators import draw_places, sample_rows
from .schema import Settings
from .schema.couriers import MOST_TYPES, Couriers, CourierType, Vehicle
from .schema.money import PAY_RATES
from .schema.places import Area, Places
from .shift_plans import planned_couriers
from .shifts import earliest_rows
from .sites import draw_sites

DEFAULT_TYPE = "courier"
_LIMITS = (("max_claims", 1), ("capacity", np.inf), ("max_weight", np.inf), ("range", np.inf))
_BATTERY = ("battery", np.inf)


def courier_types(spec: Couriers, table: Columns | None) -> dict[str, CourierType]:
    """Each type with what it inherits. If none is described, those named in the table are alike."""
    named = _named_types(spec, table)
    described = spec.types or {name: CourierType.model_construct() for name in named}
    if len(described) > MOST_TYPES:
        raise InputError(
            f"couriers: {len(described)} types is past the limit of {MOST_TYPES}. "
            "Is the right column mapped to `type`?"
        )
    known = set(map(str.casefold, described))
    if missing := [n for n in named if n != DEFAULT_TYPE and n.casefold() not in known]:
        raise InputError(
            f"couriers: type '{missing[0]}' is not described under [couriers.types]. "
            f"{suggestion(missing[0], described)} Or add a table, even an empty one, for each of: "
            f"{', '.join(missing[:MOST_TYPES])}."
        )
    if spec.types and table is not None and "type" in table and DEFAULT_TYPE in named:
        described = {DEFAULT_TYPE: CourierType.model_construct(), **described}
    types, speeds = {}, (table or {}).get("speed", np.empty(0))
    for name, own in described.items():
        inherited = {
            key: getattr(spec, key) for key in Vehicle.model_fields if getattr(own, key) is None
        }
        types[name] = own.model_copy(update=inherited)
        if types[name].speed is None and len(speeds) and np.isfinite(speeds).all():
            types[name] = types[name].model_copy(update={"speed": float(speeds.max())})
        if types[name].speed is None:
            whose = f" for type '{name}'" if spec.types else ""
            raise InputError(f'couriers.speed is missing{whose}. Add one such as speed = "15km/h".')
    return types


def states_speed(spec: Couriers, table: Columns | None) -> bool:
    return "speed" in (table or {}) or any(kind.speed for kind in (spec, *spec.types.values()))


def own_values(table: Columns | None, type_name: str, key: str) -> np.ndarray:
    """What the table states for the couriers who may be of a type; NaN where it is blank."""
    if table is None or key not in table:
        return np.empty(0)
    if "type" not in table:
        return table[key]
    names = np.array([_type_name(cell).casefold() for cell in table["type"]], object)
    return table[key][names == type_name.casefold()]


def as_driven(types: dict[str, CourierType], table: Columns | None) -> dict[str, CourierType]:
    """Each type at the speed of its fastest courier, which is what streets are timed for."""
    driven = dict(types)
    for name, kind in types.items():
        if len(own := own_values(table, name, "speed")):
            fastest = np.nan_to_num(own, nan=kind.speed or 0.0).max()
            driven[name] = kind.model_copy(update={"speed": float(fastest)})
    return driven


def typical_vehicles(types: dict[str, CourierType], table: Columns | None) -> dict[str, Any]:
    """By type, as keys: the medians of couriers' own speeds and limits, and their usual depot."""
    typical: dict[str, Any] = {name: {} for name in types}
    for name, key in product(types, COURIERS.vehicle):
        values = np.sort(own_values(table, name, key))  # with blanks last
        if len(values) and np.isfinite(median := values[(len(values) - 1) // 2]):
            written = {"speed": f"{median}m/s", "range": f"{median}m", "max_claims": int(median)}
            typical[name][key] = written.get(key, float(median))
    for name, place in product(types, ("depot", "end")):
        points = np.column_stack([own_values(table, name, f"{place}_{axis}") for axis in "xy"])
        points, counts = np.unique(points[~np.isnan(points[:, 0])], axis=0, return_counts=True)
        if len(points):
            x, y = points[counts.argmax()]
            typical[name]["depot"] = {"x": f"{x}m", "y": f"{y}m"}
            typical[name] |= {"returns": "shift_end"} if place == "end" else {}
    return {name: keys for name, keys in typical.items() if keys}


def _named_types(spec: Couriers, table: Columns | None) -> list[str]:
    names = [shift.type for shift in spec.shifts or []]
    if table is not None and "type" in table:
        names = table["type"].tolist()
    spellings = {_type_name(name).casefold(): _type_name(name) for name in reversed(names)}
    return sorted(spellings.values()) or [DEFAULT_TYPE]


def _type_name(cell: object) -> str:
    return cell if isinstance(cell, str) and cell else DEFAULT_TYPE


def generate_couriers(
    settings: Settings,
    area: Area | np.ndarray | None,
    sites: Mapping[str, Columns],
    claims: Columns,
    clock: WallClock,
    seed: int,
) -> Columns:
    spec, couriers = settings.couriers, {}
    places = spec.place
    if spec.count is not None:
        start, length = np.zeros(spec.count), np.full(spec.count, np.inf)
    elif spec.shifts is not None:
        couriers = planned_couriers(settings, claims, clock)
        start, length = couriers["start"], couriers.pop("length")
    else:
        start = clock.arrivals(spec, settings.arrivals_end(spec), seed, "couriers/arrivals")
        length = np.full(len(start), np.inf)
        if spec.shift is not None:
            length = spec.shift.draw(seed, "couriers/shift", len(start))
        places = places or (None if area is None else Places.model_construct())

    at_sources = settings.claims.generated and (places is None or area is None)
    if own := sites.get("couriers.place") or (at_sources and sites.get("claims.source")):
        points = points_of(own)[draw_sites(own, seed, "couriers/place", len(start))]
    elif places is not None and area is not None:
        points = draw_places(places, area, seed, "couriers/place", len(start))
    elif settings.claims.generated and area is not None:
        points = draw_places(
            settings.claims.source, area, seed, "couriers/place", len(start), "claims/source"
        )
    else:
        sources = points_of(claims, "source_")
        points = sample_rows(
            sources if len(sources) else np.zeros((1, 2)), seed, "couriers/place", len(start)
        )
    return couriers | {"start": start, "end": start + length, "x": points[:, 0], "y": points[:, 1]}


def complete_couriers(
    given: Columns, settings: Settings, types: dict[str, CourierType], seed: int
) -> Columns:
    couriers, count = dict(given), len(given["start"])
    kinds = choose(seed, "couriers/type", [kind.share for kind in types.values()], count)
    if "type" in given:
        index = {name.casefold(): at for at, name in enumerate(types)}
        stated = np.array(
            [index.get(_type_name(n).casefold(), -1) for n in given["type"]], np.int64
        )
        kinds = np.where(stated < 0, kinds, stated)
    couriers["type"] = kinds = kinds[earliest_rows(given)]

    def by_type(values: list[float]) -> np.ndarray:
        return np.array(values)[kinds]

    def own_or_types(name: str, default: float) -> np.ndarray:
        values = [getattr(kind, name) for kind in types.values()]
        usual = by_type([default if value is None else value for value in values])
        if name not in given:
            return usual
        own = np.where(np.isnan(given[name]), usual, given[name])
        return own.astype(int if name == "max_claims" else float)

    for name, default in (("speed", np.nan), *_LIMITS, _BATTERY):
        couriers[name] = own_or_types(name, default)
    if "max_volume" in given or any(kind.max_volume is not None for kind in types.values()):
        couriers["max_volume"] = own_or_types("max_volume", np.inf)
    for name in PAY_RATES:
        couriers[name] = by_type([getattr(kind.pay, name, np.nan) for kind in types.values()])
    couriers["charge"] = starting_charge(settings.charging, couriers, seed)
    couriers["no_show"] = np.zeros(count, bool)
    if settings.uncertainty.no_show:
        draws = stream(seed, "couriers/no_show").random(count)
        couriers["no_show"] = draws < settings.uncertainty.no_show
    return couriers
