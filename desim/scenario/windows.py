"""Scheduled claims: those that may not be delivered before a time."""

import numpy as np

from ..model import TOLERANCE, Columns
from .draws import stream
from .schema.claims import Booking

WINDOW = ("deliver_after", "promised", "deliver_by")


def book_windows(given: Columns, booking: Booking | None, clock: float, seed: int) -> Columns:
    """Add the windows that are drawn. `deliver_after` is NaN for a claim that has none."""
    if booking is None:
        return given
    created, blank = given["created"], np.full(len(given["created"]), np.nan)
    opens = created + np.maximum(booking.ahead.draw(seed, "claims/booking/ahead", len(created)), 0)
    if booking.every:
        opens = np.ceil((opens + clock) / booking.every) * booking.every - clock
    stated, promised = given.get("deliver_after", blank), given.get("promised", blank)
    booked = stream(seed, "claims/booking").random(len(created)) < booking.share
    booked &= np.isnan(stated) & np.isnan(promised) & ~(given.get("deliver_by", blank) < np.inf)
    opens = np.where(booked, opens, stated)
    promised = np.where(np.isnan(promised) & np.isfinite(opens), opens + booking.window, promised)
    return given | {"deliver_after": opens, "promised": promised}


def is_scheduled(claims: Columns) -> np.ndarray:
    if "deliver_after" not in claims:
        return np.zeros(len(claims["created"]), bool)
    return np.isfinite(claims["deliver_after"])


def is_in_window(claims: Columns) -> np.ndarray:
    """False for a claim that is not delivered."""
    return claims["delivered"] <= window_ends(claims) + TOLERANCE


def window_ends(claims: Columns) -> np.ndarray:
    """Infinite where a window has no end."""
    return np.minimum(claims["promised"], claims["deliver_by"])
