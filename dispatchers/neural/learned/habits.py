"""What one operation does day after day: its demand, its roster and its kitchens' queues."""

import math
from collections.abc import Sequence

import numpy as np

from desim.errors import InputError
from desim.gamble import Assignment, Gamble
from desim.geography import Projection
from desim.results.result import Result
from desim.running import simulate
from desim.scenario.scenario import Scenario
from desim.training.arrays import Arrays
from desim.units import DAY

from ...hungarian import Hungarian
from ...lookahead.forecast import Forecast, slot_of, sources_of, zone_of
from ...lookahead.tuning import FORECAST_SLOTS

_MIDDLES = (np.arange(FORECAST_SLOTS) + 0.5) * DAY / FORECAST_SLOTS
_JOBS_AHEAD = 1.5
_FEW = 5  # claims, or couriers: a change among so few says little
_MOST_BY_TIME = 4.0
_SAME_PLACE = 100.0  # metres
NO_KITCHENS = np.empty((0, 3))


def fit_habits(days: Sequence[tuple[Scenario, int]]) -> Arrays:
    """From scenarios, each with a seed."""
    origin = days[0][0].projection
    drawn = [scenario.day(seed) for scenario, seed in days]
    forecast = Forecast.of_days(drawn, origin)
    away = _from_zones(forecast.zones, np.vstack([sources_of(day) for day in drawn]))
    results, stated = zip(*(_watch(*day) for day in days), strict=True)
    return {
        "zones": forecast.zones,
        "zone_radius": np.quantile(away, [0.9]),
        "demand": forecast.demand,
        "origin": np.array([origin.lat, origin.lon] if origin else []),
        "roster": np.mean([_on_shift(result) for result in results], axis=0),
        **_fit_queues(forecast.zones, results, stated),
    }


class Habits:
    def __init__(self, arrays: Arrays) -> None:
        zones = len(arrays.get("zones", ()))
        shapes = {"zones": (zones, 2), "demand": (FORECAST_SLOTS, zones), "delays": (zones,)}
        shapes |= dict.fromkeys(("roster", "delays_by_time"), (FORECAST_SLOTS,))
        shapes["zone_radius"] = (1,)
        found, origin = {name: array.shape for name, array in arrays.items()}, arrays.get("origin")
        if not zones or found.pop("origin", None) not in ((0,), (2,)) or found != shapes:
            raise InputError("the weights' habits do not fit together. Train them again.")
        self._arrays = arrays
        centre = Projection(*origin.tolist()) if origin is not None and len(origin) else None
        self.forecast = Forecast(arrays["zones"], arrays["demand"], centre)

    def cover(self, sources: np.ndarray) -> bool:
        """Whether claims from these places can be the same operation's."""
        usual = max(self._arrays["zone_radius"][0], _SAME_PLACE)
        return bool(np.median(_from_zones(self.forecast.zones, sources)) <= 2 * usual)

    def trends(self, clock: float, job: float) -> tuple[float, float]:
        """How demand and the fleet are about to grow, as logarithms."""
        span, between = _JOBS_AHEAD * job, self.forecast.between
        past, coming = between(clock - span, clock).sum(), between(clock, clock + span).sum()
        now, then = np.interp([clock, clock + job], _MIDDLES, self._arrays["roster"], period=DAY)
        return math.log((coming + _FEW) / (past + _FEW)), math.log((then + _FEW) / (now + _FEW))

    def kitchens(self, clock: float) -> np.ndarray:
        """Rows of a zone's x and y, and how long after the stated time its parcels are ready."""
        if not self._arrays["delays"].any():
            return NO_KITCHENS
        factor = np.interp(clock, _MIDDLES, self._arrays["delays_by_time"], period=DAY)
        return np.column_stack([self.forecast.zones, factor * self._arrays["delays"]])


def _from_zones(zones: np.ndarray, places: np.ndarray) -> np.ndarray:
    return np.linalg.norm(places - zones[zone_of(zones, places)], axis=1)


def _on_shift(result: Result) -> np.ndarray:
    """By slot, over the first day of the run."""
    times = (_MIDDLES - result.info.clock) % DAY
    start, end = (np.sort(result.shifts[name].fillna(np.inf)) for name in ("start", "end"))
    return np.searchsorted(start, times) - np.searchsorted(end, times)


def _watch(scenario: Scenario, seed: int) -> tuple[Result, dict[str, float]]:
    """A day with `hungarian`, and when it was told that each parcel would be ready."""
    dispatch, stated = Hungarian(), dict[str, float]()

    def watching(gamble: Gamble) -> Assignment:
        stated.update(zip(gamble.claims.id, gamble.claims.ready, strict=True))
        return dispatch(gamble)

    return simulate(scenario, watching, seed), stated


def _fit_queues(
    zones: np.ndarray, results: Sequence[Result], stated: Sequence[dict[str, float]]
) -> Arrays:
    """A parcel's delay is taken to be a figure for its zone, times one for its time of day."""
    delays, claims = np.zeros((2, FORECAST_SLOTS, len(zones)))
    for result, told in zip(results, stated, strict=True):
        # Without processes, stated times are right on average.
        if result.actions is not None:
            table = result.claims.assign(
                late=result.claims["ready"] - result.claims["id"].map(told)
            )
            table = table[np.isfinite(table["late"])]
            slots = slot_of(result.info.clock + table["created"].to_numpy())
            cells = slots, zone_of(zones, table[["source_x", "source_y"]].to_numpy())
            np.add.at(delays, cells, table["late"].to_numpy())
            np.add.at(claims, cells, 1)
    by_zone = np.maximum(delays.sum(axis=0), 0) / (claims.sum(axis=0) + _FEW)
    by_time = np.maximum(delays.sum(axis=1), 0) / np.maximum(claims @ by_zone, 1.0)
    return {"delays": by_zone, "delays_by_time": np.minimum(by_time, _MOST_BY_TIME)}
