"""From simulated days to the MDP of one robot among the others, and on to its policy."""

from array import array
from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from pydantic import Field

from desim.errors import InputError
from desim.mdp import MDP, Counts, Experience, estimate, plots, value_iteration
from desim.plots.style import BLUE, styled
from desim.results.result import Result
from desim.running import simulate
from desim.scenario.scenario import Scenario
from desim.settings import PositiveDuration, Share
from desim.training import Job, Summary
from desim.training.loop import run_training
from desim.training.scores import Scores
from desim.units import HOUR

from .learner import Count, Options, Plots, TableLearner, read_options
from .tables import Zones, period_count
from .trials import Trials
from .warehouse_policy import (
    BATTERY,
    CARRY,
    FIRST_MOVE,
    PolicyTable,
    WarehousePolicy,
    action_names,
    legal_actions,
    rule_of_thumb,
)

_LEAST_VISITS = 10
_CRITICAL = float(BATTERY.edges[0])  # A threshold this low adds nothing.
_FIRST_THRESHOLDS = (0.15, 0.2, 0.3, 0.45, 0.7)
_CHANGE = 1.6  # the factor by which a threshold is raised or lowered on trial
_MOST_SPANS = 16


class WarehouseOptions(Options):
    rounds: Count = 1
    gamma: float = Field(0.99, gt=0, lt=1)
    zones: int = Field(2, ge=1, le=8)
    period: PositiveDuration = HOUR
    epsilon: Share = 0.15  # the share of choices made at random while learning


def train(job: Job, **given: Any) -> Summary:
    options = read_options(WarehouseOptions, job, given)
    return run_training(job, WarehouseLearner(job, options), options)


class WarehouseLearner(TableLearner):
    dispatcher = WarehousePolicy
    shown = ("total_waiting_s",)
    table: PolicyTable

    def __init__(self, job: Job, options: WarehouseOptions) -> None:
        if job.scenario.settings.charging is None:
            raise InputError("warehouse-policy needs a scenario with batteries, such as warehouse.")
        first, self._options = first_table(job.scenario, options.zones), options
        period, count = period_count(job.scenario, options.period)
        self._periods = {"start": job.scenario.clock, "period": period}
        self._no_thresholds = [_CRITICAL] * count
        self._legal = legal_actions(first.zones)
        super().__init__(job, options, first, (len(self._legal), self._legal.shape[1]))

    def merit(self, scores: Scores) -> tuple[float]:
        return (-(scores["total_waiting_s"] or 0.0),)

    def maps(self, table: PolicyTable) -> Plots:
        return {"charging": partial(plot_thresholds, table)}

    def sample(self, seed: int) -> Experience:
        return sample_day(self.job.scenario_of(seed), self.table, seed, self._options.epsilon)

    def solve(
        self, steps: Experience, trials: Callable[[Any], Trials]
    ) -> tuple[PolicyTable, Plots]:
        counts, trial = self.counts, trials(self.table)
        mdp = self._cautious_process(self.table, counts)
        solution = value_iteration(mdp, self._options.gamma, tolerance=1e-3)
        trial.offer(actions=solution.policy.tolist())
        self._try_thresholds(trial)
        table = trial.table
        seen = counts.visits.sum(axis=1) >= _LEAST_VISITS
        values, policy = np.where(seen, solution.values, np.nan), np.where(seen, table.actions, -1)
        names, view = action_names(table.zones), ("battery", "queue")
        return table, {
            "rewards": partial(plots.plot_reward_terms, steps),
            "convergence": partial(plots.plot_convergence, solution),
            "gamma": partial(plots.plot_gamma_sensitivity, mdp, (0.8, 0.9, 0.95, 0.99, 0.995)),
            "value-map": partial(plots.plot_value_map, table.space, values, *view),
            "policy-map": partial(
                plots.plot_policy_map, table.space, policy, names, *view, charger="free"
            ),
        }

    def _try_thresholds(self, trial: Trials) -> None:
        """One for the whole day at first. Each later round halves the spans that are changed."""
        count = len(self._no_thresholds)
        if self.rounds == 1:
            for share in _FIRST_THRESHOLDS:
                trial.offer(charge_below=[share] * count, **self._periods)
            return
        spans = min(2 ** (self.rounds - 1), _MOST_SPANS, count)
        for span in np.array_split(np.arange(count), spans):
            for factor in (_CHANGE, 1 / _CHANGE):
                shares = np.array(trial.table.charge_below or self._no_thresholds)
                held = shares[span]
                shares[span] = np.clip(held * factor, _CRITICAL, 1).round(3)
                if (shares[span] != held).any() and trial.offer(
                    charge_below=shares.tolist(), **self._periods
                ):
                    break

    def _cautious_process(self, table: PolicyTable, counts: Counts) -> MDP:
        """Other actions than the table's pay for their sampling error, or luck would pick them."""
        options, visits = self._options, counts.visits
        held = np.arange(self.shape[1]) == np.array(table.actions)[:, None]
        mdp = estimate(counts, legal=self._legal & (held | (visits >= _LEAST_VISITS))).mdp
        values = value_iteration(mdp, options.gamma, tolerance=1e-3).values
        mean, square = ((mdp.transitions @ values**n).reshape(self.shape) for n in (1, 2))
        variance = np.maximum(square - mean**2, 0) / np.maximum(visits, 1)
        error = np.sqrt(variance + variance[held][:, None])
        rewards = mdp.rewards - options.caution * error * ~held
        return MDP(mdp.transitions, rewards, mdp.legal, durations=mdp.durations)


def first_table(scenario: Scenario, zones_across: int = 2) -> PolicyTable:
    """The rule of thumb, as a table for this scenario."""
    zones = Zones.covering(scenario, 0, zones_across)
    return PolicyTable(scenario=scenario.name, zones=zones, actions=rule_of_thumb(zones).tolist())


def plot_thresholds(table: Any, ax: Axes | None = None) -> Axes:
    """When robots take a free charger though work waits. `table` may be a training's folder."""
    table = PolicyTable.load(table)
    shares = 100 * np.maximum(table.charge_below or [0.0], _CRITICAL)
    hours = (table.start + table.period * np.arange(len(shares) + 1)) / HOUR
    ax = styled(ax, "Robots leave work for a free charger below", "hour of the day", "charge (%)")
    ax.stairs(shares, hours, baseline=None, color=BLUE, linewidth=2)
    ax.set_ylim(0, 100)
    return ax


class _Explorer(WarehousePolicy):
    """Logs each choice, and now and then tries a legal action at random."""

    def __init__(self, table: PolicyTable, epsilon: float, seed: int) -> None:
        super().__init__(table)
        self.log = array("d")
        self._epsilon, self._random = epsilon, np.random.default_rng(seed)
        self._legal = legal_actions(table.zones)

    def choose(self, robot: int, state: int, now: float, needs_charge: bool) -> int:
        action = super().choose(robot, state, now, needs_charge)
        if self._random.random() < self._epsilon:
            action = self._random.choice(np.flatnonzero(self._legal[state]))
        self.log.extend((robot, now, state, action))
        return action


def sample_day(
    scenario: Scenario, table: PolicyTable, seed: int, epsilon: float = 0.1
) -> Experience:
    """One episode for each robot. Durations and rewards are in minutes.

    Carrying a claim earns the waiting that it saves. Without this robot, the queue would be one
    longer until some robot is next spare, and that robot's approach would be of average length.
    A move costs the time for which its energy will hold up a charger that others want.
    """
    explorer = _Explorer(table, epsilon, seed)
    result = simulate(scenario, explorer, seed)
    log = np.reshape(explorer.log, (-1, 4))
    spare = log[table.space.levels(log[:, 2].astype(int))["queue"] == 0, 1]
    robot, now, state, action = log[np.argsort(log[:, 0], kind="stable")].T
    claims = result.claims.dropna(subset="picked_up")
    approach = _at_choices(
        result, claims, "assigned", claims.picked_up - claims.assigned, robot, now
    )
    carried = (action == CARRY) & ~np.isnan(approach)
    next_spare = np.append(spare, result.info.end)[np.searchsorted(spare, now)]
    terms = {
        "shorter queue": np.where(carried, next_spare - now, 0),
        "nearer robot": np.where(
            carried, approach[carried].sum() / max(carried.sum(), 1) - approach, 0
        ),
    }
    # A minute of a robot's time, at what the fleet's time earned that day.
    price = terms["shorter queue"].sum() / max(result.couriers.on_duty.sum(), 1)
    moves = result.legs[result.legs.kind == "reposition"]
    metres = _at_choices(result, moves, "departed", moves.distance, robot, now)
    drained = np.nan_to_num(metres) / result.couriers.battery.to_numpy()[robot.astype(int)]
    full_in = getattr(scenario.settings.charging, "full_in", 0)
    terms["energy"] = -price * full_in * drained * (action >= FIRST_MOVE)
    steps = np.flatnonzero((robot[1:] == robot[:-1]) & (now[1:] > now[:-1]))
    rewards = {name: term[steps] / 60 for name, term in terms.items()}
    minutes = (now[steps + 1] - now[steps]) / 60
    return Experience(state[steps], action[steps], rewards, state[steps + 1], minutes)


def _at_choices(
    result: Result, rows: Any, moment: str, amounts: Any, robot: np.ndarray, now: np.ndarray
) -> np.ndarray:
    """For each choice, the amount of the row with its robot and its time; NaN without one."""
    numbers = result.couriers.set_index("id").index.get_indexer(rows.courier)
    found = dict(zip(zip(numbers.tolist(), rows[moment], strict=True), amounts, strict=True))
    return np.array([found.get(key, np.nan) for key in zip(robot, now, strict=True)])
