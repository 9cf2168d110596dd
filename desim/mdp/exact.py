"""Dynamic programming: policy evaluation, value iteration and policy iteration."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from ..errors import InputError
from .process import MDP, NO_ACTION
from .sweeps import Sweeps

MAX_SWEEPS = 1_000_000
# Up to this many states, solving a policy's linear system takes less than a few thousand sweeps.
_DIRECT_STATES = 500


@dataclass(frozen=True)
class Solution:
    values: np.ndarray
    policy: np.ndarray  # the action of each state; -1 in a terminal one
    error: float  # no value is further than this from the optimum
    value_changes: np.ndarray  # the largest change of a value in each sweep
    action_changes: np.ndarray  # the number of states that changed action in each sweep


def value_iteration(
    mdp: MDP, gamma: float, *, tolerance: float = 1e-6, max_sweeps: int = MAX_SWEEPS
) -> Solution:
    """The optimal values, to within `tolerance`, and policy.

    It stops after a sweep that changes no action and no value by more than `tolerance`, once the
    values are also proven to be that close to the optimum.
    """
    _check(gamma, tolerance)
    sweeps = Sweeps(mdp, gamma, tolerance, max_sweeps)
    while not sweeps.improve():
        sweeps.hasten()
    return _solution(sweeps)


def policy_iteration(
    mdp: MDP,
    gamma: float,
    *,
    start: ArrayLike | None = None,
    tolerance: float = 1e-6,
    max_sweeps: int = MAX_SWEEPS,
) -> Solution:
    """As `value_iteration`, but it evaluates each policy before improving on it.

    `start` is a first policy, such as a rule of thumb. Without it, the first is the short-sighted.
    """
    _check(gamma, tolerance)
    sweeps = Sweeps(mdp, gamma, tolerance, max_sweeps)
    if start is None:
        sweeps.improve()
    else:
        sweeps.policy[:] = np.where(mdp.terminal, NO_ACTION, mdp.probabilities(start).argmax(1))
    while True:
        # An error in the evaluation comes back up to 1 / (1 - γ) times larger in the next bound.
        finer = tolerance * (1 - sweeps.most_discount) / 4
        sweeps.restart(evaluate_policy(mdp, sweeps.policy, gamma, tolerance=finer))
        converged = sweeps.improve()
        while not converged and not sweeps.action_changes[-1]:
            converged = sweeps.improve()
        if converged:
            return _solution(sweeps)


def evaluate_policy(
    mdp: MDP, policy: ArrayLike, gamma: float, *, tolerance: float = 1e-6
) -> np.ndarray:
    """The value of each state under a policy: an action, or probabilities, for each state."""
    _check(gamma, tolerance)
    chain = mdp.under(policy, gamma)
    if mdp.states > _DIRECT_STATES:
        return value_iteration(chain, gamma, tolerance=tolerance).values
    onward = gamma**chain.durations * chain.transitions.toarray()
    return np.linalg.solve(np.eye(mdp.states) - onward, chain.rewards[:, 0])


def action_values(mdp: MDP, values: np.ndarray, gamma: float) -> np.ndarray:
    """The value of each (state, action) if `values` follow it; minus infinity if illegal."""
    onward = (mdp.transitions @ values).reshape(mdp.legal.shape)
    return np.where(mdp.legal, mdp.rewards + gamma**mdp.durations * onward, -np.inf)


def _check(gamma: float, tolerance: float) -> None:
    if not 0 <= gamma < 1:
        raise InputError(f"gamma is {gamma}. It must be at least 0 and below 1, such as 0.95.")
    if not tolerance > 0:
        raise InputError(f"tolerance is {tolerance}. It must be above 0, such as 1e-6.")


def _solution(sweeps: Sweeps) -> Solution:
    values = np.where(sweeps.mdp.terminal, 0.0, sweeps.values + sweeps.to_come)
    history = np.array(sweeps.value_changes), np.array(sweeps.action_changes)
    return Solution(values, sweeps.policy, sweeps.error, *history)
