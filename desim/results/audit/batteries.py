"""Batteries run down with distance, never below empty, and fill only at chargers with room."""

import numpy as np

from ...model import CHARGE
from ...rows import pairs
from .books import SLACK, Books, close


def check(books: Books) -> None:
    legs, charging = books.legs, books.settings.charging
    stays = legs["kind"] == CHARGE
    if charging is None or "charge" not in legs or "battery" not in books.couriers:
        fault = "The tables and the scenario disagree on whether there are batteries."
        books.require_once(charging is None and not stays.any(), "battery", fault)
        return
    charge, full = legs["charge"], books.of_courier("battery")
    true = books.as_left(charge, "charge") - legs["distance"]
    most = true + (legs["finished"] - legs["started"]) / charging.full_in * full
    holds = np.where(stays, charge <= np.minimum(most, full) + SLACK, close(charge, true))
    books.require("legs", holds, "battery", "ends with a wrong charge", charge=charge)
    books.require("legs", charge >= -SLACK, "battery", "empties the battery", charge=charge)

    rows = np.flatnonzero(stays)
    spots, spot = np.unique(pairs(legs["to_x"][rows], legs["to_y"][rows]), return_inverse=True)
    begins, ends = (pairs(spot, legs[moment][rows]) for moment in ("started", "finished"))
    plugged, room = np.zeros((2, len(stays)))
    plugged[rows] = np.searchsorted(np.sort(begins), begins, "right")
    plugged[rows] -= np.searchsorted(np.sort(ends), begins, "right")
    for charger in charging.chargers:
        # Degrees and streets move a charger from where it is stated, so it may be at any spot.
        here = books.on_streets or charger.x is None or spots == complex(charger.x, charger.y or 0)
        room[rows] += charger.places * np.broadcast_to(here, spots.shape)[spot]
    fault = "charges where there is no free charger"
    books.require("legs", plugged <= room, "battery", fault, charging=plugged, places=room)
