"""Where claims will come from next, going by other days that the user supplies."""

from collections.abc import Iterator
from pathlib import Path

import numpy as np

from desim.errors import InputError
from desim.gamble import Gamble
from desim.routing.plan import Plan
from desim.scenario.loading import load_scenario
from desim.scenario.scenario import Scenario
from desim.units import DAY

from .tuning import CLAIMS_AVERAGED, FORECAST_DAYS, FORECAST_SPAN, SOURCES

_FIRST_SEED = 2**40  # far from any that is run
_CLAIMS_TO_COMPARE = 20


class Forecast:
    """A scenario's claims by time of day: all days of a log, or a few generated ones."""

    def __init__(self, source: Scenario | str | Path) -> None:
        scenario = load_scenario(source)
        count = FORECAST_DAYS if scenario.tables.claims is None else 1
        days = [scenario.day(_FIRST_SEED + seed).claims for seed in range(count)]
        created, ready, x, y, trips = (
            np.concatenate([claims[name] for claims in days])
            for name in ("created", "ready", "source_x", "source_y", "trip")
        )
        if not len(created):
            raise InputError(f"forecast: {scenario.name} has no claims.")
        self._days = count * max(1, np.ceil(np.ptp(created) / DAY))
        times = (scenario.clock + np.maximum(created, ready)) % DAY
        order = np.argsort(times)
        self._times = np.concatenate([times[order], times[order] + DAY])
        self._x, self._y, self._origin = x[order], y[order], scenario.projection
        self._marks = set(_marks(scenario.clock + created, trips))

    def ahead(self, gamble: Gamble, plan: Plan, job: float) -> tuple[np.ndarray, float]:
        """Rows of x, y and node for the sources of the next while, and claims a second."""
        seen = plan.claims[gamble.history.number[-CLAIMS_AVERAGED:]]
        self._refuse_this_day(seen[-_CLAIMS_TO_COMPARE:], gamble.clock - gamble.now)
        span = min(FORECAST_SPAN * job, DAY)
        first, end = np.searchsorted(self._times, gamble.clock % DAY + np.array([0, span]))
        rows = np.linspace(first, end - 1, min(end - first, SOURCES)).astype(int) % len(self._x)
        x, y = self._x[rows], self._y[rows]
        if gamble.origin and self._origin and gamble.origin != self._origin:
            x, y = gamble.origin.to_metres(*self._origin.to_degrees(x, y))
        sources = np.column_stack([x, y, np.full(len(rows), -1.0)])
        if (
            seen["source_node"][-1] >= 0
        ):  # Off open ground, only places that were served have nodes.
            known = np.vstack([_places(seen, "source"), _places(seen, "destination")])
            sources = known[np.linalg.norm(sources[:, None, :2] - known[:, :2], axis=2).argmin(1)]
        return sources, (end - first) / self._days / span

    def _refuse_this_day(self, claims: np.ndarray, clock: float) -> None:
        marks = set(_marks(clock + claims["created"], claims["trip"]))
        if len(marks) >= _CLAIMS_TO_COMPARE / 2 and marks <= self._marks:
            raise InputError(
                "forecast: it holds the very claims that are being run, which would show the "
                "dispatcher the future. Give other days, or a scenario from `desim fit`."
            )


def _marks(clock: np.ndarray, trips: np.ndarray) -> Iterator[tuple[float, float]]:
    """What tells a claim from those of other days."""
    return zip((clock % DAY).round().tolist(), (trips / 10).round().tolist(), strict=True)


def _places(claims: np.ndarray, end: str) -> np.ndarray:
    return np.column_stack([claims[f"{end}_{part}"] for part in ("x", "y", "node")])
