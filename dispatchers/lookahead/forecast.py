"""Where and when claims will come, going by other days."""

from collections.abc import Iterator, Sequence
from pathlib import Path

import numpy as np

from desim.errors import InputError
from desim.gamble import Gamble
from desim.geography import Projection
from desim.routing.plan import Plan
from desim.scenario.day import Day
from desim.scenario.loading import load_scenario
from desim.scenario.scenario import Scenario
from desim.units import DAY

from .tuning import (
    CLAIMS_AVERAGED,
    CLAIMS_TO_TRUST_TODAY,
    FORECAST_DAYS,
    FORECAST_SLOTS,
    FORECAST_SPAN,
    FORECAST_ZONES,
    SOURCES,
)

_FIRST_SEED = 2**40  # far from any that is run
_CLAIMS_TO_COMPARE = 20
_CLAIMS_TO_CLUSTER = 5000


class Forecast:
    """`demand` has a usual day's claims: a row for each slot of time, a column for each zone."""

    def __init__(self, zones: np.ndarray, demand: np.ndarray, origin: Projection | None) -> None:
        self.zones, self.demand, self.origin = zones, demand, origin
        self._before = np.vstack([np.zeros(len(zones)), demand.cumsum(axis=0)])
        self._marks: set[tuple[float, float]] = set()

    @classmethod
    def of_days(cls, days: Sequence[Day], origin: Projection | None) -> "Forecast":
        places = np.vstack([sources_of(day) for day in days])
        if not len(places):
            raise InputError("forecast: its days have no claims.")
        times = [day.clock + np.maximum(day.claims["created"], day.claims["ready"]) for day in days]
        zones = _cluster(places)
        demand = np.zeros((FORECAST_SLOTS, len(zones)))
        np.add.at(demand, (slot_of(np.concatenate(times)), zone_of(zones, places)), 1)
        count = sum(np.ptp(each) // DAY + 1 if len(each) else 1 for each in times)
        return cls(zones, demand / count, origin)

    @classmethod
    def of_scenario(cls, source: Scenario | str | Path) -> "Forecast":
        """From all days of a log, or from a few generated ones."""
        scenario = load_scenario(source)
        count = FORECAST_DAYS if scenario.tables.claims is None else 1
        days = [scenario.day(_FIRST_SEED + seed) for seed in range(count)]
        forecast = cls.of_days(days, scenario.projection)
        for day in days:
            forecast._marks.update(_marks(day.clock + day.claims["created"], day.claims["trip"]))
        return forecast

    def move_to(self, origin: Projection | None) -> None:
        """Another log of the same city measures its metres from another point."""
        if origin and self.origin and origin != self.origin:
            self.zones = np.column_stack(origin.to_metres(*self.origin.to_degrees(*self.zones.T)))
            self.origin = origin

    def between(self, start: float, end: float) -> np.ndarray:
        """The claims that each zone usually has between these times of the clock."""
        return self._until(end) - self._until(start)

    def ahead(self, gamble: Gamble, plan: Plan, job: float) -> tuple[np.ndarray, float]:
        """Rows of x, y and node for the sources of the next while, and claims a second."""
        seen, began = (
            plan.claims[gamble.history.number[-CLAIMS_AVERAGED:]],
            gamble.clock - gamble.now,
        )
        self._refuse_this_day(seen[-_CLAIMS_TO_COMPARE:], began)
        span = FORECAST_SPAN * job
        claims = self.between(gamble.clock, gamble.clock + span).cumsum()
        evenly = claims[-1] * (np.arange(SOURCES if claims[-1] > 0 else 0) + 0.5) / SOURCES
        places = self.zones[np.searchsorted(claims, evenly)]
        sources = np.column_stack([places, np.full(len(places), -1.0)])
        # Off open ground, only places that were served are known to have nodes.
        if seen["source_node"][-1] >= 0:
            known = np.vstack([_places(seen, "source"), _places(seen, "destination")])
            sources = known[zone_of(known[:, :2], places)]
        usual = self.between(began, gamble.clock).sum()
        today = (len(gamble.history) + CLAIMS_TO_TRUST_TODAY) / (usual + CLAIMS_TO_TRUST_TODAY)
        return sources, today * claims[-1] / span

    def _until(self, clock: float) -> np.ndarray:
        days, slots = divmod(clock * FORECAST_SLOTS / DAY, FORECAST_SLOTS)
        slot = min(int(slots), FORECAST_SLOTS - 1)
        return days * self._before[-1] + self._before[slot] + (slots - slot) * self.demand[slot]

    def _refuse_this_day(self, claims: np.ndarray, clock: float) -> None:
        marks = set(_marks(clock + claims["created"], claims["trip"])) if self._marks else set()
        if len(marks) >= _CLAIMS_TO_COMPARE / 2 and marks <= self._marks:
            raise InputError(
                "forecast: it holds the very claims that are being run, which would show the "
                "dispatcher the future. Give other days, or a scenario from `desim fit`."
            )


def sources_of(day: Day) -> np.ndarray:
    return np.column_stack([day.claims["source_x"], day.claims["source_y"]])


def slot_of(clock: np.ndarray) -> np.ndarray:
    return (clock * FORECAST_SLOTS // DAY).astype(int) % FORECAST_SLOTS


def zone_of(zones: np.ndarray, places: np.ndarray) -> np.ndarray:
    from scipy.cluster.vq import vq

    return vq(places, zones)[0]


def _cluster(places: np.ndarray) -> np.ndarray:
    """A zone stands for many places, so that a stored forecast gives away no customer's door."""
    from scipy.cluster.vq import kmeans

    rng = np.random.default_rng(0)
    sample = rng.permutation(places)[:_CLAIMS_TO_CLUSTER]
    distinct = np.unique(sample, axis=0)
    count = min(FORECAST_ZONES, len(sample) // 10 + 1)
    return kmeans(sample, rng.permutation(distinct)[:count], thresh=1.0)[0]


def _marks(clock: np.ndarray, trips: np.ndarray) -> Iterator[tuple[float, float]]:
    """What tells a claim from those of other days."""
    return zip((clock % DAY).round().tolist(), (trips / 10).round().tolist(), strict=True)


def _places(claims: np.ndarray, end: str) -> np.ndarray:
    return np.column_stack([claims[f"{end}_{part}"] for part in ("x", "y", "node")])
