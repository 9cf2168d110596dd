"""What a log does not say, and is assumed until its user or a calibration knows better."""

import numpy as np

from ...scenario.schema import ORIGINS
from ...statistics.shapes import fit_distribution
from .result import Proposal

SPEED, DETOUR = "20km/h", 1.3
_SPEEDS = {  # by a word in the vehicle's name; the first match counts
    "25km/h": ("motor", "moto", "moped", "scooter", "car", "van"),
    "20km/h": ("ebike", "e-bike", "electric"),
    "15km/h": ("bike", "cycl", "bici"),
    "5km/h": ("walk", "foot"),
}


def assume_the_rest(proposal: Proposal) -> None:
    tables, couriers = proposal.tables, proposal.keys["couriers"]
    assert tables.claims is not None
    speeds = (tables.couriers or {}).get("speed", np.array([np.nan]))
    by_matrix = tables.matrix is not None and "speed" not in (tables.couriers or {})
    own_speed = by_matrix or "speed" in couriers or np.isfinite(speeds).all()
    if not own_speed:
        couriers["speed"] = SPEED
        proposal.explain("couriers.speed", "Assumed, as are the speeds of any types.")
    if "max_claims" not in (tables.couriers or {}):
        couriers.setdefault("max_claims", 1)
    proposal.comments["couriers.max_claims"] = "Above 1, routes can be pooled."
    if tables.couriers is not None and "type" in tables.couriers and not own_speed:
        types = couriers.setdefault("types", {})
        for name in sorted(set(tables.couriers["type"]) - {""}):
            if name.casefold() not in map(str.casefold, types):
                types[name] = {"speed": _usual_speed(name)}
    if not couriers.keys() & ORIGINS:
        couriers["count"] = 1
        proposal.explain(
            "couriers.count",
            "Assumed: enough that no queue builds up in the busiest hours, with these settings.",
        )
    if proposal.keys.setdefault("travel", {}).keys() <= {"places"}:
        proposal.keys["travel"]["detour"] = DETOUR
        proposal.comments["travel.detour"] = (
            'Assumed: streets are longer than straight lines. Or use network = "city.graphml".'
        )
    recorded = (tables.record or {}).get("observed_ready", np.empty(0))
    if "ready" not in tables.claims and np.isfinite(recorded).any():
        fitted = fit_distribution(recorded[np.isfinite(recorded)], "s")
        proposal.keys["claims"].setdefault("preparation", fitted)
        proposal.comments["claims.preparation"] = "Drawn like the recorded ready times."
    if "observed_delivered" in (tables.record or {}):
        proposal.notes.append(
            "The log has real delivery times, which these assumptions will not match. "
            "`desim calibrate` fits the model to them."
        )
    lacking = [
        f'{key} = "{value}"'
        for column, key, value in (
            ("cancel_at", "patience", "20min"),
            ("pickup_service", "pickup_service", "3min"),
            ("dropoff_service", "dropoff_service", "3min"),
        )
        if column not in tables.claims and key not in proposal.keys["claims"]
    ]
    if lacking:
        proposal.comments["claims.file"] = "\n".join(
            ["What the log lacks can be added here, for example:", *lacking]
        )


def _usual_speed(vehicle: str) -> str:
    speeds = (speed for speed, words in _SPEEDS.items() if any(w in vehicle.lower() for w in words))
    return next(speeds, SPEED)
