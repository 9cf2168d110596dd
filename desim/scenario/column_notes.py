"""What a run should say about the columns of its tables that bear the names of settings."""

from collections.abc import Iterator
from pathlib import Path

from ..logs.contents import Tables
from ..logs.fields import CLAIMS, COURIERS, plain
from ..logs.settings import TableFile
from .demand import AFTER_CREATION
from .schema import Settings
from .schema.claims import Claims
from .schema.couriers import Couriers, Vehicle
from .schema.money import Pay
from .schema.rules import RuleSettings

_KEYS = {
    plain(key): f"{section}.{key}"
    for section, model in (
        ("rules", RuleSettings),
        ("couriers.pay", Pay),
        ("couriers", Couriers),
        ("claims", Claims),
    )
    for key in model.model_fields.keys() - TableFile.model_fields.keys()
}
_TIMES = {plain(key): column for column, key, _ in AFTER_CREATION}


def notes_on_columns(tables: Tables, settings: Settings) -> Iterator[str]:
    for section, headers in tables.unused.items():
        file = getattr(settings, section).file
        name = Path(file).name if file else f"the {section} table"
        own = [key for key in COURIERS.vehicle if key in (getattr(tables, section) or {})]
        if overridden := [key for key in own if _is_set(settings.couriers, key)]:
            yield f"{name}: each courier's own {', '.join(overridden)} overrides the scenario's."
        for header in headers:
            if advice := _advice(section, header):
                yield (
                    f"{name}: column '{header}' is not read. {advice}; "
                    f"{section}.ignore drops this note."
                )


def _is_set(couriers: Couriers, key: str) -> bool:
    return any(getattr(kind, key) is not None for kind in (couriers, *couriers.types.values()))


def _advice(section: str, header: str) -> str | None:
    name = plain(header)
    if section == "claims" and (column := _TIMES.get(name)):
        return (
            f'To use it, set claims.columns.{column} = "{header}" and, if it counts from '
            f'creation, claims.after_created = ["{column}"]'
        )
    other = COURIERS if section == "claims" else CLAIMS
    if name in map(plain, other.vehicle + other.durations + other.numbers):
        return f"It belongs in the {other.section}' table"
    if key := _KEYS.get(name):
        by_type = name in map(plain, Vehicle.model_fields | Pay.model_fields)
        return f"Set {key} for all rows" + ", or by type under couriers.types" * by_type
    return None
