"""Learning the zone-value table from simulated days, and its map."""

from collections.abc import Callable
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
from .tables import Across, Zones, period_count
from .trials import Trials
from .zone_value import GAMMA, ValueTable, ZoneValue

# A cell's value is drawn to its period's mean plus its zone's lead, as if by so many visits.
_SMOOTHING_VISITS = 100
_FREE, _DELIVERED, _LEFT, _ENDED = range(4)  # what happened to a courier at some moment


class ZoneOptions(Options):
    baselines: list[str] = ["hungarian"]  # noqa: RUF012
    gamma: float = Field(GAMMA, gt=0, lt=1)
    zones: Across = 10
    period: PositiveDuration = 1800.0
    method: Literal["value-iteration", "td"] = "value-iteration"
    trace_decay: Share = 0.7
    moves: bool = True  # whether to try moving idle couriers


def train(job: Job, **given: Any) -> Summary:
    options = read_options(ZoneOptions, job, given)
    return run_training(job, ZoneLearner(job, options), options)


class ZoneLearner(TableLearner):
    """A state is the period and zone in which a courier comes free; a step, their next delivery."""

    dispatcher = ZoneValue
    shown = ("distance_per_delivery_m",)
    table: ValueTable

    def __init__(self, job: Job, options: ZoneOptions) -> None:
        scenario, self._options = job.scenario, options
        zones = Zones.covering(scenario, 0, options.zones)
        period, count = period_count(scenario, options.period)
        values = np.ones((count, len(zones)))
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
        result = simulate(self.job.scenario_of(seed), ZoneValue(self.table), seed)
        return delivery_steps(result, self.table)

    def solve(self, steps: Experience, trials: Callable[[Any], Trials]) -> tuple[ValueTable, Plots]:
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
        trial = trials(table.changed(gamma=options.gamma, values=smooth.tolist(), moves=False))
        if options.moves and self.job.scenario.settings.rules.reposition:
            trial.offer(moves=True)
        return trial.table, drawings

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
    """One episode for each courier, cut off at the shift's end. Durations are in minutes.

    A move cuts it off too, so that a zone's value is that of staying there.
    """
    couriers = result.couriers[result.couriers.on_duty > 0].set_index("id")
    done = result.claims[result.claims.status == "delivered"]
    done = done[done.courier.isin(couriers.index)]
    last = done.sort_values("delivered").groupby("courier").last().reindex(couriers.index)
    left, arrived = _moves(result, table, couriers.index)
    ends = np.fmax(np.minimum(couriers.end, result.info.end), last.delivered)
    end_x, end_y = (last[f"destination_{axis}"].fillna(couriers[axis]) for axis in "xy")
    moments = [
        (_FREE, couriers.index, couriers.start, couriers.x, couriers.y),
        (_DELIVERED, done.courier, done.delivered, done.destination_x, done.destination_y),
        (_LEFT, left.courier, left.departed, left.from_x, left.from_y),
        (_FREE, arrived.courier, arrived.arrived, arrived.to_x, arrived.to_y),
        (_ENDED, couriers.index, np.maximum(ends, couriers.start), end_x, end_y),
    ]
    kinds, *columns = zip(*moments, strict=True)
    kind = np.repeat(kinds, list(map(len, columns[0])))
    names, time, x, y = map(np.concatenate, columns)
    who = couriers.index.get_indexer(names)
    period = np.minimum(time // table.period, len(table.values) - 1)
    state = period * len(table.zones) + table.zones.of(x, y)

    order = np.lexsort([time, who])
    before, after = order[:-1], order[1:]
    kept = (who[before] == who[after]) & (time[after] > time[before])
    kept &= (kind[before] != _LEFT) & (kind[before] != _ENDED)
    before, after = before[kept], after[kept]
    minutes = (time[after] - time[before]) / 60
    reward = {"deliveries": (kind[after] == _DELIVERED) * table.gamma**minutes}
    parted = (np.diff(who[before], append=-1) != 0) | (kind[after] == _LEFT)
    return Experience(state[before], 0, reward, state[after], minutes, parted)


def _moves(result: Result, table: ValueTable, couriers: Any) -> tuple[Any, Any]:
    """The legs that were moves, and those of them that no claim cut short."""
    legs = result.legs[result.legs.courier.isin(couriers)].sort_values("departed", kind="stable")
    moved = (legs.kind == "reposition") & table.moves
    turned = legs.groupby("courier", observed=True).departed.shift(-1) <= legs.arrived
    return legs[moved], legs[moved & ~turned]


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
