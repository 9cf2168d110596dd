"""One seed's claims: read or generated, completed with defaults, and partly hidden."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from ..errors import InputError, suggestion
from ..model import PREORDER_NOTICE, Columns
from ..rows import points_of
from .clocks import WallClock
from .draws import noise, stream
from .generators import draw_places, nearest_in_length, travel_from, travel_towards
from .schema import Settings
from .sites import draw_customers, draw_sites
from .windows import is_scheduled, window_ends

# Each column, the setting that draws it, and its value otherwise.
AFTER_CREATION = (
    ("ready", "preparation", 0.0),
    ("promised", "promise", np.inf),
    ("deliver_by", "deliver_within", np.inf),
    ("cancel_at", "patience", np.inf),
    ("pickup_by", "pickup_within", np.inf),
)
_AMOUNTS = (("pickup_service", 0.0), ("dropoff_service", 0.0), ("weight", 1.0), ("priority", 0.0))
SERVICES = ("pickup_service", "dropoff_service")
_USUAL_WITHDRAWAL = 900.0


def generate_claims(
    settings: Settings, area: Any, sites: Mapping[str, Columns], clock: WallClock, seed: int
) -> Columns:
    """`area` is a rectangle or rows of x and y; it may be None where `sites` has the places."""
    spec = settings.claims
    created = clock.arrivals(spec, settings.arrivals_end(spec), seed, "claims/arrivals")
    claims, count = {"created": created}, len(created)
    restaurants, homes = sites.get("claims.source"), sites.get("claims.destination")
    if restaurants:
        rows = draw_sites(restaurants, seed, "claims/source", count)
        sources = points_of(restaurants)[rows]
        if "id" in restaurants:
            claims["source_id"] = restaurants["id"][rows]
    else:
        sources = draw_places(spec.source, area, seed, "claims/source", count)
    trips = None if spec.trip is None else spec.trip.draw(seed, "claims/trip", count)
    if homes and restaurants and "source_id" in homes:
        destinations = points_of(homes)[draw_customers(homes, restaurants, rows, seed)]
    elif homes:
        destinations = _among(homes, sources, trips, seed)
    elif trips is None:
        destinations = draw_places(spec.destination, area, seed, "claims/destination", count)
    elif spec.destination.hot_spots or spec.destination.sites:
        destinations = travel_towards(spec.destination, sources, trips, area, seed)
    else:
        destinations = travel_from(sources, trips, area, seed)
    return claims | {
        "source_x": sources[:, 0],
        "source_y": sources[:, 1],
        "destination_x": destinations[:, 0],
        "destination_y": destinations[:, 1],
    }


def _among(homes: Columns, sources: np.ndarray, trips: np.ndarray | None, seed: int) -> np.ndarray:
    points = points_of(homes)

    def draw(name: str, count: int) -> np.ndarray:
        return points[draw_sites(homes, seed, name, count)]

    if trips is None:
        return draw("claims/destination", len(sources))
    return nearest_in_length(draw, sources, trips)


def complete_claims(given: Columns, settings: Settings, seed: int) -> tuple[Columns, Columns]:
    """All columns as they will really be, and those that a dispatcher expects to be otherwise."""
    spec, uncertainty = settings.claims, settings.uncertainty
    claims, created = dict(given), given["created"]
    count = len(created)

    def drawn(setting: str, default: float) -> np.ndarray:
        distribution = getattr(spec, setting)
        if distribution is None:
            return np.full(count, default)
        return distribution.draw(seed, f"claims/{setting}", count)

    def filled(column: str, fallback: np.ndarray) -> np.ndarray:
        if column not in given:
            return fallback
        return np.where(np.isnan(given[column]), fallback, given[column])

    for column, setting, default in AFTER_CREATION:
        claims[column] = filled(column, _counted(claims, column, drawn(setting, default)))
    for column, default in _AMOUNTS:
        claims[column] = filled(column, drawn(column, default))
    if "volume" in given or spec.volume:
        claims["volume"] = filled("volume", drawn("volume", 0.0))
    longest_aboard = np.full(
        count, np.inf if settings.rules.max_aboard is None else settings.rules.max_aboard
    )
    if "max_aboard" in given:
        longest_aboard = claims["max_aboard"] = filled("max_aboard", longest_aboard)

    expected = {"ready": claims["ready"], "cancel_at": claims["cancel_at"]}
    if "patience" not in settings.reveal:
        expected["cancel_at"] = np.full(count, np.inf)
    for column in SERVICES:
        expected[column] = _expected_service(claims[column], column in given, column, settings)
        claims[column] = claims[column] * noise(seed, f"noise/{column}", uncertainty.service, count)
    if uncertainty.preparation:
        factors = noise(seed, "noise/preparation", uncertainty.preparation, count)
        claims["ready"] = created + (claims["ready"] - created) * factors
    if "deliver_after" in claims:
        # A parcel that could not stay aboard until its window opens is kept at its source.
        pickup, dropoff = (np.nan_to_num(expected[column]) for column in SERVICES)
        earliest = claims["deliver_after"] + dropoff - longest_aboard - pickup
        claims["ready"], expected["ready"] = (
            np.fmax(t["ready"], earliest) for t in (claims, expected)
        )
    for column in ("pickup_travel", "dropoff_travel"):
        claims[column] = noise(seed, f"noise/{column}", uncertainty.travel, count)
    claims["withdraw_at"] = created + _withdrawal_delays(settings, seed, count)
    return claims, expected


def _counted(claims: Columns, column: str, delays: np.ndarray) -> np.ndarray:
    """The times that lie these delays after creation.

    A pre-order's patience counts from its `ready`, and a scheduled claim's times from its window.
    """
    since, scheduled = claims["created"], is_scheduled(claims)
    if column == "cancel_at":
        since = np.where(claims["ready"] - since >= PREORDER_NOTICE, claims["ready"], since)
    if column == "ready" or not scheduled.any():
        return since + delays
    times = claims["deliver_after"] + delays
    if column == "deliver_by":
        times = np.fmax(times, np.where(claims["promised"] < np.inf, claims["promised"], np.nan))
    elif column != "promised":
        times = np.where((ends := window_ends(claims)) < np.inf, ends + delays, times)
    return np.where(scheduled, times, since + delays)


def _expected_service(
    real: np.ndarray, in_table: bool, name: str, settings: Settings
) -> np.ndarray:
    """What dispatchers plan with. NaN stands for the mean of the services done so far.

    The mean of a table's whole column would tell them of claims that have not come yet.
    """
    stated = getattr(settings.claims, f"expected_{name}")
    distribution = getattr(settings.claims, name)
    if "service" in settings.reveal:
        return real
    if stated is not None:
        return np.full(len(real), stated)
    if distribution is not None and not in_table:
        return np.full(len(real), distribution.mean())
    # One value for every claim is a setting, not a draw.
    return real if (real == real[:1]).all() else np.full(len(real), np.nan)


def _withdrawal_delays(settings: Settings, seed: int, count: int) -> np.ndarray:
    share, after = settings.uncertainty.withdrawal, settings.uncertainty.withdrawal_after
    if share == 0:
        return np.full(count, np.inf)
    if after is None:
        delays = stream(seed, "claims/withdrawal_after").random(count) * _USUAL_WITHDRAWAL
    else:
        delays = after.draw(seed, "claims/withdrawal_after", count)
    return np.where(stream(seed, "claims/withdrawal").random(count) < share, delays, np.inf)


def allowed_types(lists: np.ndarray, type_names: list[str]) -> np.ndarray:
    """For each list such as "car|bicycle", one bit for each type that it names."""
    bits = {name.casefold(): 1 << index for index, name in enumerate(type_names)}
    masks = {}
    for text in set(lists.tolist()):
        names = (
            {name.strip().casefold() for name in text.split("|")} if isinstance(text, str) else {""}
        )
        for name in names - bits.keys() - {""}:
            raise InputError(
                f"claims: `courier_types` names '{name}', which is no courier type. "
                + suggestion(name, type_names)
            )
        masks[text] = sum(bits[name] for name in names - {""}) or -1
    return np.array([masks[text] for text in lists.tolist()], np.int64)
