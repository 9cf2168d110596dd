"""How preparation differs by restaurant and hour. Dispatchers know this much: it is in `ready`."""

import numpy as np

from ..model import PREORDER_NOTICE, Columns
from .clocks import WallClock
from .schema import Settings
from .sites import site_values


def stated_ready(
    claims: Columns, settings: Settings, sites: Columns | None, clock: WallClock, seed: int
) -> Columns:
    """The claims with their `ready`, if kitchens have a say in it."""
    kitchens, usual, created = settings.kitchens, settings.claims.preparation, claims["created"]
    alike = kitchens.hourly is None and kitchens.scale == 1 and kitchens.spread == 0
    if alike and "preparation" not in (sites or {}):
        return claims
    drawn, mean = np.zeros(len(created)), 0.0
    if usual is not None:
        drawn, mean = usual.draw(seed, "claims/preparation", len(created)), usual.mean()
    own = site_values(sites, "preparation", claims)
    seconds = np.where(
        np.isnan(own),
        drawn * _by_place(claims, kitchens.spread),
        own * (drawn / mean if mean else 1),
    )
    if "ready" in claims:
        seconds = np.where(np.isnan(claims["ready"]), seconds, claims["ready"] - created)
    factors = kitchens.scale * np.array(kitchens.hourly or [1.0] * 24)[clock.hour_at(created)]
    cooked_now = (seconds > 0) & (seconds < PREORDER_NOTICE)
    return claims | {"ready": created + seconds * np.where(cooked_now, factors, 1.0)}


def _by_place(claims: Columns, spread: float) -> np.ndarray | float:
    """Lognormal factors of mean 1, each fixed by the source's place alone."""
    if spread == 0:
        return 1.0
    from scipy.special import ndtri

    mixed = np.zeros(len(claims["created"]), np.uint64)
    for axis in ("source_x", "source_y"):
        mixed += claims[axis].round().astype(np.int64).view(np.uint64) + np.uint64(1)
        for odd in (0x9E3779B97F4A7C15, 0xBF58476D1CE4E5B9):
            mixed *= np.uint64(odd)
            mixed ^= mixed >> np.uint64(31)
    variance, uniform = np.log1p(spread**2), ((mixed >> np.uint64(12)) + 0.5) / 2.0**52
    return np.exp(np.sqrt(variance) * ndtri(uniform) - variance / 2)
