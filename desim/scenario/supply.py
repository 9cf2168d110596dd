"""One seed's couriers: their shifts, starting places and types."""

import numpy as np

from ..errors import InputError, suggestion
from ..model import Columns
from .draws import choose, stream
from .equipment import starting_charge
from .generators import arrival_times, draw_places, sample_rows
from .schema import MOST_TYPES, Area, Couriers, CourierType, Pay, Places, Settings, Vehicle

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
    types = {}
    for name, own in described.items():
        inherited = {
            key: getattr(spec, key) for key in Vehicle.model_fields if getattr(own, key) is None
        }
        types[name] = own.model_copy(update=inherited)
        if types[name].speed is None:
            whose = f" for type '{name}'" if spec.types else ""
            raise InputError(f'couriers.speed is missing{whose}. Add one such as speed = "15km/h".')
    return types


def _named_types(spec: Couriers, table: Columns | None) -> list[str]:
    names = [shift.type for shift in spec.shifts or []]
    if table is not None and "type" in table:
        names = table["type"].tolist()
    spellings = {_type_name(name).casefold(): _type_name(name) for name in reversed(names)}
    return sorted(spellings.values()) or [DEFAULT_TYPE]


def _type_name(cell: object) -> str:
    return cell if isinstance(cell, str) and cell else DEFAULT_TYPE


def generate_couriers(
    settings: Settings, area: Area | np.ndarray | None, claims: Columns, clock: float, seed: int
) -> Columns:
    spec, couriers = settings.couriers, {}
    places = spec.place
    if spec.count is not None:
        start, length = np.zeros(spec.count), np.full(spec.count, np.inf)
    elif spec.shifts is not None:
        counts = [shift.count for shift in spec.shifts]
        start = np.repeat([shift.start for shift in spec.shifts], counts).astype(float)
        length = np.repeat([shift.length for shift in spec.shifts], counts).astype(float)
        couriers["type"] = np.repeat(np.array([s.type for s in spec.shifts], object), counts)
    else:
        start = arrival_times(spec, clock, settings.arrivals_end(spec), seed, "couriers/arrivals")
        length = np.full(len(start), np.inf)
        if spec.shift is not None:
            length = spec.shift.draw(seed, "couriers/shift", len(start))
        places = places or (None if area is None else Places.model_construct())

    if places is not None and area is not None:
        points = draw_places(places, area, seed, "couriers/place", len(start))
    elif settings.claims.generated and area is not None:
        points = draw_places(
            settings.claims.source, area, seed, "couriers/place", len(start), "claims/source"
        )
    else:
        sources = np.column_stack([claims["source_x"], claims["source_y"]])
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
    couriers["type"] = kinds

    def by_type(values: list[float]) -> np.ndarray:
        return np.array(values)[kinds]

    for name, default in (("speed", np.nan), *_LIMITS, _BATTERY):
        values = [getattr(kind, name) for kind in types.values()]
        couriers[name] = by_type([default if value is None else value for value in values])
    for name in Pay.model_fields:
        couriers[name] = by_type([getattr(kind.pay, name, np.nan) for kind in types.values()])
    couriers["charge"] = starting_charge(settings.charging, couriers, seed)
    couriers["no_show"] = np.zeros(count, bool)
    if settings.uncertainty.no_show:
        draws = stream(seed, "couriers/no_show").random(count)
        couriers["no_show"] = draws < settings.uncertainty.no_show
    return couriers
