"""The keys of a scenario's generators, estimated from tables."""

from collections import Counter
from typing import Any

import numpy as np

from ...errors import InputError
from ...logs.contents import Tables
from ...logs.fields import CLAIMS
from ...logs.settings import without_layout
from ...model import Columns
from ...rows import points_of, take
from ...scenario.demand import AFTER_CREATION
from ...scenario.parsing import validate
from ...scenario.schema.couriers import CourierType
from ...scenario.supply import states_speed, typical_vehicles
from ...scenario.windows import is_scheduled
from ...statistics.shapes import fit_distribution, fit_places
from ...units import DAY
from ..propose.assumptions import DETOUR, SPEED
from ..propose.result import Proposal
from .demand import Demand, hourly_rates, hours_covered

_DELAYS = {column: key for column, key, _ in AFTER_CREATION}


def fit_ground(fit: Proposal, tables: Tables, corner: np.ndarray, size: np.ndarray) -> None:
    fit.keys["area"] = {"width": f"{size[0]:.0f}m", "height": f"{size[1]:.0f}m"}
    if tables.projection:
        lon, lat = tables.projection.to_degrees(*corner)
        fit.keys["origin"] = {"lat": round(float(lat), 6), "lon": round(float(lon), 6)}
    else:
        fit.comments["area"] = f"x = y = 0 here is {corner[0]:.0f}, {corner[1]:.0f} in the log."
    travel = dict(fit.keys.get("travel", {}))
    travel.pop("places", None)
    for ground in ("network", "matrix", "function"):
        if travel.pop(ground, None) is not None:
            travel["detour"] = DETOUR
            fit.explain(
                "travel.detour", f"In place of the {ground}, which generated places may miss."
            )
    if tables.matrix and not states_speed(validate(fit.keys).couriers, tables.couriers):
        fit.keys["couriers"]["speed"] = SPEED
        fit.explain("couriers.speed", "Assumed, in place of the matrix.")
    if travel.pop("slowdowns", None):
        fit.notes.append("travel.slowdowns belong to the log's own day, and are left out.")
    fit.keys["travel"] = travel


def rounded(rates: np.ndarray, digits: int = 4) -> list[float]:
    return [float(f"{rate:.{digits}g}") for rate in rates]


def fit_claims(fit: Proposal, demand: Demand, length: float, size: np.ndarray) -> None:
    claims = fit.keys["claims"] = without_layout(fit.keys["claims"])
    claims |= {"hourly": rounded(demand.hourly), "until": f"{length / 60:g}min"}
    claims["trip"] = fit_distribution(demand.trips, "m")
    fit_columns(fit, demand.claims)
    claims |= {end: fit_places(demand.places(end), size) for end in ("source", "destination")}


def fit_columns(fit: Proposal, table: Columns) -> None:
    """What the claims state, beside their times and places."""
    claims, scheduled = fit.keys["claims"], is_scheduled(table)
    if scheduled.any():
        claims["booking"] = _fit_booking(take(table, scheduled))
        claims["booking"]["share"] = round(float(scheduled.mean()), 3)
    if "max_aboard" in table:
        fit.notes.append("each claim's max_aboard is not fitted. Set rules.max_aboard.")
    for column in (*_DELAYS, "pickup_service", "dropoff_service", *CLAIMS.numbers):
        if column in table and not (column in _DELAYS and scheduled.all()):
            key, values = _DELAYS.get(column, column), table[column]
            values = values - table["created"] if column in _DELAYS else values
            values = np.maximum(np.nan_to_num(values), 0) if column == "ready" else values
            values = values[~scheduled] if column in _DELAYS and column != "ready" else values
            if np.isfinite(values).mean() >= 0.9:
                unit = "" if column in CLAIMS.numbers else "s"
                claims[key] = fit_distribution(values[np.isfinite(values)], unit)
            else:
                fit.notes.append(f"claims.{key} is not fitted: many claims have no {column}.")


def _fit_booking(claims: Columns) -> dict[str, Any]:
    opens = claims["deliver_after"]
    ends = np.fmin(claims.get("promised", np.inf), claims.get("deliver_by", np.inf))
    lengths = (ends - opens)[np.isfinite(ends - opens)]
    window = max(np.median(lengths), 1.0) if len(lengths) else DAY
    ahead = np.maximum(opens - claims["created"], 0)
    booking = {"window": f"{window:.0f}s"}
    if len(slots := np.unique(opens)) > 1 and (step := np.diff(slots).min()) >= 300:
        booking["every"], ahead = f"{step:.0f}s", np.maximum(ahead - step / 2, 0)
    return booking | {"ahead": fit_distribution(ahead, "s")}


def fit_couriers(
    fit: Proposal,
    table: Columns,
    starts: np.ndarray,
    period: tuple[float, float],
    size: np.ndarray,
) -> None:
    couriers = fit.keys["couriers"] = without_layout(fit.keys["couriers"])
    couriers.pop("shift", None)
    opening, length = period
    lengths = np.minimum(table["end"] - table["start"], DAY)
    worked, days = lengths > 0, 1
    if not worked.any() or (np.ptp(starts) == 0 and lengths[worked].min() >= length):
        couriers["count"] = int(worked.sum())
        fit_types(couriers, table, worked)
        return
    if length == DAY:
        days = np.unique((starts - opening) // DAY).size
    else:
        # Those already at work when the claims begin join in the generated day's first hour.
        lengths = lengths - np.maximum(opening - starts, 0)
        starts, worked = np.maximum(starts, opening), (lengths > 0) & (starts < opening + length)
        if not worked.any():
            raise InputError("No shift meets the log's claims. Check the couriers' times.")
    covered = hours_covered(np.array(opening), np.array(opening + length)) * days
    # Rounded down, since a hair over a whole number of regular arrivals would be one more.
    couriers["hourly"] = rounded(hourly_rates(starts[worked], covered) * (1 - 5e-4))
    couriers["arrivals"] = "regular"
    fit.comments["couriers.hourly"] = "Shifts that start in each hour, from midnight."
    couriers["until"] = f"{length / 60:g}min"
    couriers["shift"] = fit_distribution(lengths[worked], "s")
    couriers["place"] = fit_places(points_of(table)[worked], size)
    fit_types(couriers, table, worked)


def fit_types(couriers: dict[str, Any], table: Columns, worked: np.ndarray) -> None:
    if "type" in table:
        types = {name.casefold(): kind for name, kind in couriers.get("types", {}).items()}
        counts = Counter(name.casefold() or "courier" for name in table["type"][worked])
        couriers["types"] = {
            name: types.get(name, {}) | {"share": count} for name, count in counts.most_common()
        }


def fit_vehicles(fit: Proposal, types: dict[str, CourierType], table: Columns) -> None:
    """Generated couriers differ by type alone."""
    couriers, typical = fit.keys["couriers"], typical_vehicles(types, table)
    described = {name.casefold(): kind for name, kind in couriers.get("types", {}).items()}
    for name, own in typical.items():
        described.get(name.casefold(), {} if described else couriers).update(own)
    if typical:
        fit.notes.append("Couriers' own speeds and limits give way to the medians of their type.")
