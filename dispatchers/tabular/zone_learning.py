"""Learning the zone-value table from simulated days, and its map."""

import math
from functools import partial
from typing import Any, Literal

import numpy as np
from matplotlib.axes import Axes
from pydantic import Field

from desim.mdp import (
    Bins,
    Experience,
    StateSpace,
    estimate,
    plots,
    temporal_difference,
    value_iteration,
)
from desim.plots.style import styled
from desim.results.result import Result
from desim.running import simulate
from desim.settings import PositiveDuration, Share
from desim.training import Job, Summary
from desim.training.loop import run_training
from desim.units import format_clock

from .learner import Options, Plots, TableLearner, read_options
from .tables import Across, Zones
from .zone_value import GAMMA, ValueTable, ZoneValue

_MOST_PERIODS = 1000
# A cell's value is drawn to its period's mean plus its zone's lead, as if by so many visits.
_SMOOTHING_VISITS = 100


class ZoneOptions(Options):
    baselines: list[str] = ["zone-value:table=flat", "hungarian"]  # noqa: RUF012
    gamma: float = Field(GAMMA, gt=0, lt=1)
    zones: Across = 10
    period: PositiveDuration = 1800.0
    method: Literal["value-iteration", "td"] = "value-iteration"
    trace_decay: Share = 0.7


def train(job: Job, **given: Any) -> Summary:
    options = read_options(ZoneOptions, job, given)
    return run_training(job, ZoneLearner(job, options), options)


class ZoneLearner(TableLearner):
    """A state is the period and zone in which a courier comes free; a step, their next delivery."""

    dispatcher = ZoneValue
    table: ValueTable

    def __init__(self, job: Job, options: ZoneOptions) -> None:
        scenario, self._options = job.scenario, options
        zones = Zones.covering(scenario, 0, options.zones)
        span = scenario.settings.horizon or float(scenario.day(0).claims["created"][-1])
        period = max(options.period, span / _MOST_PERIODS)
        values = np.ones((math.floor(span / period) + 1, len(zones)))
        first = ValueTable(
            scenario=scenario.name,
            zones=zones,
            gamma=options.gamma,
            start=scenario.clock,
            period=period,
            values=values.tolist(),
        )
        super().__init__(job, options, first, (values.size, 1))

    def sample(self, seed: int) -> Experience:
        return delivery_steps(simulate(self.job.scenario, ZoneValue(self.table), seed), self.table)

    def solve(self, steps: Experience) -> tuple[ValueTable, Plots]:
        table, counts = self.table, self.counts
        options, shape = self._options, np.shape(table.values)
        drawings: Plots = {}
        if options.method == "td":
            values = temporal_difference(
                steps,
                self.shape[0],
                options.gamma,
                trace_decay=options.trace_decay,
                passes=5,
                start=np.ravel(table.values),
            )
        else:
            solution = value_iteration(estimate(counts).mdp, options.gamma)
            values = solution.values
            drawings["convergence"] = partial(plots.plot_convergence, solution)
        smooth = _smoothed(values.reshape(shape), counts.visits.reshape(shape)).round(3)
        changes = {"gamma": options.gamma, "values": smooth.tolist()}
        return ValueTable.model_validate(table.model_dump() | changes), drawings

    def maps(self, table: ValueTable) -> Plots:
        space = StateSpace(
            period=Bins([f"{at}: {_label(table, at)}" for at in range(len(table.values))]),
            zone=Bins([str(zone) for zone in range(len(table.zones))]),
        )
        values = np.ravel(table.values)
        return {
            "values": partial(plots.plot_value_map, space, values, "period", "zone"),
            "value-map": partial(plot_zone_values, table, None),
        }


def delivery_steps(result: Result, table: ValueTable) -> Experience:
    """One episode for each courier, cut off at the shift's end. Durations are in minutes."""
    couriers = result.couriers[result.couriers.on_duty > 0].set_index("id")
    done = result.claims[result.claims.status == "delivered"]
    done = done[done.courier.isin(couriers.index)]
    everyone = np.arange(len(couriers))
    who = np.concatenate([everyone, couriers.index.get_indexer(done.courier), everyone])
    last = done.sort_values("delivered").groupby("courier").last().reindex(couriers.index)
    ends = np.fmax(np.minimum(couriers.end, result.info.end), last.delivered)
    time = np.concatenate([couriers.start, done.delivered, np.maximum(ends, couriers.start)])
    x, y = (
        np.concatenate([couriers[axis], done[place], last[place].fillna(couriers[axis])])
        for axis, place in [("x", "destination_x"), ("y", "destination_y")]
    )
    delivery = np.repeat([0, 1, 0], [len(couriers), len(done), len(couriers)])
    period = np.minimum(time // table.period, len(table.values) - 1)
    state = period * len(table.zones) + table.zones.of(x, y)

    order = np.lexsort([time, who])
    before, after = order[:-1], order[1:]
    kept = (who[before] == who[after]) & (time[after] > time[before])
    before, after = before[kept], after[kept]
    minutes = (time[after] - time[before]) / 60
    reward = {"deliveries": delivery[after] * table.gamma**minutes}
    parted = np.diff(who[before], append=-1) != 0
    return Experience(state[before], 0, reward, state[after], minutes, parted)


def _smoothed(values: np.ndarray, visits: np.ndarray) -> np.ndarray:
    by_period = visits.sum(axis=1)
    seen = np.flatnonzero(by_period)
    means = (values * visits).sum(axis=1)[seen] / by_period[seen]
    mean = np.interp(np.arange(len(values)), seen, means)[:, None]
    lead = ((values - mean) * visits).sum(axis=0) / (visits.sum(axis=0) + 1)
    return (values * visits + (mean + lead) * _SMOOTHING_VISITS) / (visits + _SMOOTHING_VISITS)


def _label(table: ValueTable, period: int) -> str:
    return format_clock(table.start + period * table.period)


def plot_zone_values(table: Any, period: int | None = None, ax: Axes | None = None) -> Axes:
    """The value of each zone in one period, or on average. `table` may be a training's folder."""
    table = ValueTable.load(table)
    zones, values = table.zones, np.array(table.values)
    shown = values.mean(axis=0) if period is None else values[period]
    when = "over the day" if period is None else f"from {_label(table, period)}"
    ax = styled(ax, f"Deliveries ahead of a free courier, {when}", "east (m)", "north (m)")
    ax.grid(False)
    extent = (zones.west, zones.west + zones.width, zones.south, zones.south + zones.height)
    image = ax.imshow(shown.reshape(zones.across, -1), origin="lower", extent=extent)
    ax.figure.colorbar(image, ax=ax, label=f"discounted by {table.gamma:g} a minute")
    return ax
