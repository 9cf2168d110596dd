"""Running a log's days, and getting back what happened to each order."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from ...errors import DispatcherError
from ...model import Columns
from ...results.result import Result
from ...scenario.scenario import Scenario
from ..days import Days
from ..fit.orders import MILESTONES
from ..runs.runner import Runner
from ..variants import Point, Variants

TIMES = (*MILESTONES, "ready", "cancelled")


def outcomes(result: Result) -> dict[str, Any]:
    """A measure. As in a log, an order's assignment is to the courier who delivered it."""
    claims, legs = result.claims, result.legs
    times = {name: claims[name].to_numpy() for name in TIMES if name != "arrived"}
    times["assigned"] = claims["last_assigned"].to_numpy()
    pickups = legs[(legs["kind"] == "pickup").to_numpy() & legs["served"].to_numpy()]
    times["arrived"] = np.full(len(claims), np.nan)
    times["arrived"][pd.Index(claims["id"]).get_indexer(pickups["claim"])] = pickups["arrived"]
    created, couriers = claims["created"].to_numpy(), pd.factorize(claims["courier"])[0]
    found = {name: (column - created).round(2).tolist() for name, column in times.items()}
    return {"orders": found | {"row": claims["row"].tolist(), "courier": couriers.tolist()}}


class Replays:
    """The days of one scenario. It is given no outcome, so that none can reach a run."""

    def __init__(self, runner: Runner, scenario: Scenario, dispatcher: Any = None) -> None:
        self.runner, self._dispatcher = runner, dispatcher
        self.scenario = scenario.with_tables(replace(scenario.as_read, record=None), {})
        self.days = Days(self.scenario, replay=True)
        self._variants = Variants(self.scenario, (outcomes,))

    def seeds(self, days: Sequence[int], repeats: Sequence[int]) -> list[int]:
        return [int(day) + len(self.days) * repeat for repeat in repeats for day in days]

    def lay_out(self, orders: pd.DataFrame, seeds: Sequence[int]) -> pd.DataFrame:
        """The orders that these seeds play, in the order in which `play` gives their times."""
        by_day = orders.groupby("day").indices
        parts = [by_day[seed % len(self.days)] for seed in seeds]
        laid = orders.iloc[np.concatenate(parts)].reset_index(drop=True)
        return laid.assign(run=np.repeat(seeds, list(map(len, parts))))

    def play(self, points: Sequence[Point], laid: pd.DataFrame) -> list[Columns]:
        """For each variant, seconds after creation and the `courier`, by row of `laid`."""
        setups = [self._variants.setup(point, self._dispatcher) for point in points]
        setups = [setup._replace(days=self.days.of(setup.scenario)) for setup in setups]
        runs, rows = laid.groupby("run", sort=False).indices, laid["row"].to_numpy()
        played = []
        for ended in self.runner.run(setups, [int(seed) for seed in runs]):
            times = {name: np.full(len(laid), np.nan) for name in (*TIMES, "courier")}
            named = 0
            for (seed, at), outcome in zip(runs.items(), ended, strict=True):
                if outcome.error is not None:
                    day = self.days.label(int(seed))
                    raise DispatcherError(f"the run of {day} failed: {outcome.error}")
                own: Any = outcome.metrics["orders"]
                index = np.argsort(own["row"], kind="stable")
                listed = np.array(own["row"], int)[index]
                found = np.minimum(np.searchsorted(listed, rows[at]), len(listed) - 1)
                there = listed[found] == rows[at] if len(listed) else np.zeros(len(at), bool)
                for name, column in times.items():
                    values = np.array(own[name], float)[index[found[there]]]
                    if name == "courier":
                        values = np.where(values < 0, np.nan, values + named)
                    column[at[there]] = values
                named += len(listed)
            played.append(times)
        return played
