"""Arrival times and places, drawn as the scenario describes."""

import math
from collections.abc import Callable
from typing import Any

import numpy as np

from ..units import DAY, HOUR, WEEKDAYS
from .draws import choose, noise, stream
from .schema.claims import Arrivals
from .schema.places import Area, Places

_LAYOUT_SEED = 0
_CANDIDATES, _BLOCK = 64, 8192


def expected_arrivals(settings: Arrivals, clock: float, until: float) -> float:
    return float(
        _expected_by(_profile(settings), clock + until) - _expected_by(_profile(settings), clock)
    )


def arrival_times(
    settings: Arrivals, clock: float, until: float, seed: int, name: str
) -> np.ndarray:
    """Arrivals one unit apart, exactly or on average, stretched to follow the rate.

    With `weekdays`, the `clock` counts from a Monday's midnight.
    """
    expected = expected_arrivals(settings, clock, until)
    if varies := settings.day_to_day > 0 and expected > 0:
        usual, drawn = _totals_by_day(settings, clock, until, seed, name)
        expected = float(np.interp(expected, usual, drawn))
    if settings.arrivals == "regular":
        units = np.arange(math.ceil(expected), dtype=float)
    else:
        enough = math.ceil(expected + 10 * math.sqrt(expected) + 20)
        units = stream(seed, name).standard_exponential(enough).cumsum()
    if expected == 0:
        return np.empty(0)
    if varies:
        units = np.interp(units[units < expected], drawn, usual)
    if settings.rate is not None and settings.weekdays is None:
        times = units / (settings.rate * settings.scale)
    else:
        profile = _profile(settings)
        cycles, within = np.divmod(units + _expected_by(profile, clock), profile[-1])
        hours = np.searchsorted(profile, within, "right") - 1
        share = (within - profile[hours]) / np.diff(profile)[hours]
        times = cycles * (len(profile) - 1) * HOUR + (hours + share) * HOUR - clock
    # Whole microseconds, so that an arrival meant for a tick is not a hair after it.
    times = np.maximum(times.round(6), 0.0)
    return times[times < until]


def _totals_by_day(
    settings: Arrivals, clock: float, until: float, seed: int, name: str
) -> tuple[np.ndarray, np.ndarray]:
    """Arrivals expected by the end of each 24 hours of the run: in general, and on this seed."""
    profile, days = _profile(settings), math.ceil(until / DAY)
    usual = _expected_by(profile, clock + DAY * np.arange(days + 1)) - _expected_by(profile, clock)
    factors = noise(seed, f"{name}/day", settings.day_to_day, days)
    return usual, np.r_[0.0, np.cumsum(np.diff(usual) * factors)]


def _profile(settings: Arrivals) -> np.ndarray:
    """Expected arrivals from midnight to each full hour, of a day or of a week from Monday."""
    hourly: Any = settings.hourly or [(settings.rate or 0.0) * HOUR] * 24
    if settings.weekdays is not None:
        days = (settings.weekdays.get(name, 1.0) for name in WEEKDAYS)
        hourly = np.ravel([d if isinstance(d, list) else np.multiply(d, hourly) for d in days])
    return np.cumsum([0.0, *hourly]) * settings.scale


def _expected_by(profile: np.ndarray, time: Any) -> Any:
    cycles, within = divmod(time, (len(profile) - 1) * HOUR)
    return cycles * profile[-1] + np.interp(within / HOUR, np.arange(len(profile)), profile)


def draw_places(
    places: Places,
    area: Area | np.ndarray,
    seed: int,
    name: str,
    count: int,
    layout: str | None = None,
) -> np.ndarray:
    """Rows of x and y. The area is a rectangle, or the rows of x and y of a network's nodes.

    `layout` names the stream whose sites to use, if not this one's.
    """
    if places.sites is not None:
        anywhere = places.model_copy(update={"sites": None})
        sites = draw_places(anywhere, area, _LAYOUT_SEED, f"{layout or name}/sites", places.sites)
        return sample_rows(sites, seed, name, count)
    if isinstance(area, Area):
        points = stream(seed, name).random((count, 2)) * (area.width, area.height)
    else:
        points = sample_rows(area, seed, name, count)
    if not places.hot_spots:
        return points
    spots = np.array([(spot.x, spot.y, spot.spread, spot.share) for spot in places.hot_spots])
    chosen = spots[choose(seed, f"{name}/spot", spots[:, 3].tolist(), count)]
    near = chosen[:, :2] + chosen[:, 2:3] * stream(seed, f"{name}/offset").normal(size=(count, 2))
    uniform = stream(seed, f"{name}/uniform").random(count) < places.uniform
    return np.where(uniform[:, None], points, _fold_into(area, near))


def travel_from(
    sources: np.ndarray, trips: np.ndarray, area: Area | np.ndarray | None, seed: int
) -> np.ndarray:
    """Places `trips` metres from the sources; a trip that would leave the area turns inwards."""
    angles = stream(seed, "claims/direction").random(len(trips)) * 2 * np.pi
    steps = trips[:, None] * np.column_stack([np.cos(angles), np.sin(angles)])
    if area is None:
        return sources + steps
    low, high = _corners(area)
    outside = (sources + steps < low) | (sources + steps > high)
    return _fold_into(area, sources + np.where(outside, -steps, steps))


def travel_towards(
    places: Places, sources: np.ndarray, trips: np.ndarray, area: Area | np.ndarray, seed: int
) -> np.ndarray:
    """Likewise, but towards whichever of several drawn `places` is most nearly that far away."""

    def draw(name: str, count: int) -> np.ndarray:
        return draw_places(places, area, seed, name, count, "claims/destination")

    steps = nearest_in_length(draw, sources, trips) - sources
    distances = np.maximum(np.hypot(steps[:, :1], steps[:, 1:]), 1e-9)
    return _fold_into(area, sources + steps * trips[:, None] / distances)


def nearest_in_length(
    draw: Callable[[str, int], np.ndarray], sources: np.ndarray, trips: np.ndarray
) -> np.ndarray:
    """For each source, whichever of several drawn places is most nearly its trip away."""
    ends = sources.copy()
    for first in range(0, len(trips), _BLOCK):
        starts, lengths = sources[first : first + _BLOCK], trips[first : first + _BLOCK, None]
        drawn = draw(f"claims/destination/{first}", len(starts) * _CANDIDATES)
        drawn = drawn.reshape(-1, _CANDIDATES, 2)
        steps = drawn - starts[:, None]
        misses = np.abs(np.hypot(steps[..., 0], steps[..., 1]) - lengths)
        ends[first : first + _BLOCK] = drawn[np.arange(len(starts)), misses.argmin(axis=1)]
    return ends


def sample_rows(rows: np.ndarray, seed: int, name: str, count: int) -> np.ndarray:
    return rows[(stream(seed, name).random(count) * len(rows)).astype(np.int64)]


def _corners(area: Area | np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    if isinstance(area, Area):
        return np.zeros(2), np.array([area.width, area.height])
    return area.min(axis=0), area.max(axis=0)


def _fold_into(area: Area | np.ndarray, points: np.ndarray) -> np.ndarray:
    """Mirror points at the edges, where clipping would pile them up."""
    low, high = _corners(area)
    size = np.maximum(high - low, 1e-9)
    return low + size - np.abs((points - low) % (2 * size) - size)
