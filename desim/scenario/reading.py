"""Reading the tables that a scenario's settings name."""

from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path
from typing import Any

from ..errors import InputError
from ..geography import Projection
from ..logs.contents import TableInput, Tables
from ..logs.settings import TableFile
from .schema import Settings
from .schema.travel import TRAVEL_TABLES


def read_tables(settings: Settings, frames: Mapping[str, Any], folder: Path) -> Tables:
    """From their files in `folder`, or from the DataFrames that stand in for those."""

    def table(name: str, shift: float | None = None) -> TableInput | None:
        spec = getattr(settings.travel if name in TRAVEL_TABLES else settings, name)
        if spec is None:
            return None
        source = frames.get(
            name, None if spec.file is None else folder / Path(spec.file).expanduser()
        )
        return None if source is None else TableInput(spec, source, shift)

    shift = settings.couriers.shift
    claims, couriers = table("claims"), table("couriers", shift.value if shift else None)
    tables, origin = Tables(), settings.origin
    sites = {
        name: TableInput(spec, folder / Path(spec.file or "").expanduser())
        for name, spec in settings.site_tables.items()
    }
    if claims or couriers or sites or settings.travel.places:
        from ..logs.load import load_tables

        tables = load_tables(
            claims, couriers, settings.log, table("places"), table("matrix"), sites
        )
    if origin and tables.projection:
        raise InputError("origin would have no effect: the tables are on the globe already.")
    return replace(
        tables,
        projection=Projection(origin.lat, origin.lon) if origin else tables.projection,
        started=settings.started or tables.started,
        time_zone=settings.log.time_zone or tables.time_zone,
    )


def reading_keys(settings: Settings) -> list[Any]:
    """All that `read_tables` depends on. Where these are equal, so are the tables."""
    claims, couriers, travel = settings.claims, settings.couriers, settings.travel
    layouts = [getattr(spec, key) for spec in (claims, couriers) for key in TableFile.model_fields]
    other_tables = travel.places, travel.matrix, settings.site_tables
    shift = None if couriers.generated else couriers.shift
    return [*layouts, *other_tables, shift, settings.log, settings.origin, settings.started]


def with_roster(keys: dict[str, Any], folder: Path) -> dict[str, Any]:
    """Where `couriers.shifts` names a file, the keys with that file's shifts in its place."""
    couriers = keys.get("couriers")
    if not (isinstance(couriers, dict) and isinstance(couriers.get("shifts"), str)):
        return keys
    from ..logs.rosters import read_roster

    shifts = read_roster(folder / Path(couriers["shifts"]).expanduser())
    return keys | {"couriers": couriers | {"shifts": shifts}}
