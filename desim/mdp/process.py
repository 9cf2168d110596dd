"""A finite Markov decision process with sparse transitions, and policies for it."""

from typing import Any

import numpy as np
from numpy.typing import ArrayLike
from scipy import sparse

from ..compiled import inner, kernel
from ..errors import InputError
from .experience import END, Experience

NO_ACTION = -1  # What a policy says in a terminal state.
_ROUNDING = 1e-6


class MDP:
    """States and actions are numbered from 0. A state with no legal action is terminal, worth 0.

    transitions: P(next | state, action), as an array (state, action, next) or as a sparse matrix
        whose row is `state * actions + action`.
    rewards: the expected reward of each (state, action).
    legal: which (state, action) may be taken; by default all.
    ending: the chance that a (state, action) ends the episode. With its row, it adds up to 1.
    durations: how long each takes, by default 1. What follows is discounted by γ ** duration.
    """

    def __init__(
        self,
        transitions: Any,
        rewards: ArrayLike,
        legal: ArrayLike = True,
        *,
        ending: ArrayLike = 0.0,
        durations: ArrayLike = 1.0,
    ) -> None:
        self.rewards = np.ascontiguousarray(rewards, float)
        if self.rewards.ndim != 2 or not self.rewards.size:
            raise InputError("'rewards' needs a row for each state and a column for each action.")
        self.states, self.actions = self.rewards.shape
        self.legal = self._by_pair("legal", legal).astype(bool, order="C")
        self.ending = self._by_pair("ending", ending)
        self.durations = self._by_pair("durations", durations)
        self.transitions = self._matrix(transitions)
        self.terminal = np.asarray(~self.legal.any(axis=1))

        self._refuse(~np.isfinite(self.rewards), "its reward must be a finite number")
        self._refuse(~(self.durations > 0), "its duration must be above zero")
        self._refuse(~(self.ending >= 0), "its chance of ending must be zero or more")
        total = (self.transitions @ np.ones(self.states)).reshape(self.legal.shape) + self.ending
        self._refuse(~(abs(total - 1) < _ROUNDING), "its probabilities must add up to 1")
        if abs(total - 1).max(where=self.legal, initial=0) > 1e-12:
            # The solvers' error bounds need sums that are 1 to the last digits.
            scale = 1 / np.where(self.legal, total, 1)
            self.transitions = sparse.diags_array(scale.ravel()) @ self.transitions
            self.ending = self.ending * scale

    def probabilities(self, policy: ArrayLike) -> np.ndarray:
        """A policy, given as an action or as probabilities for each state, as probabilities."""
        given = np.asarray(policy)
        chances = given[:, None] == np.arange(self.actions) if given.ndim == 1 else given
        if chances.shape != self.legal.shape:
            raise InputError(
                f"A policy needs an action, or {self.actions} probabilities, for each of the "
                f"{self.states} states. This one has the shape {given.shape}."
            )
        allowed = np.where(self.legal, chances, 0.0)
        sound = (abs(allowed.sum(axis=1) - 1) < _ROUNDING) & (allowed == abs(chances)).all(axis=1)
        if not (sound | self.terminal).all():
            state = (sound | self.terminal).argmin()
            raise InputError(
                f"The policy says {given[state]} in state {state}. It must choose among the legal "
                f"actions {np.flatnonzero(self.legal[state]).tolist()} with total probability 1."
            )
        return allowed

    def under(self, policy: ArrayLike, gamma: float) -> "MDP":
        """The process of one action, "follow the policy", that has the policy's values at γ."""
        chances = self.probabilities(policy)
        state, action = np.nonzero(chances)
        # Actions differ in duration, so each one's discount moves into its chance of going on.
        shortest = self.durations.min(where=self.legal, initial=1e300)
        going_on = chances[state, action] * gamma ** (self.durations[state, action] - shortest)
        mix = sparse.csr_array(
            (going_on, (state, state * self.actions + action)), (self.states, self.legal.size)
        )
        transitions = mix @ self.transitions
        rewards = (chances * np.where(self.legal, self.rewards, 0)).sum(axis=1, keepdims=True)
        ending = np.maximum(1 - transitions.sum(axis=1), 0)[:, None]
        return MDP(transitions, rewards, ~self.terminal[:, None], ending=ending, durations=shortest)

    def sample(
        self,
        policy: ArrayLike,
        seed: int = 0,
        *,
        episodes: int = 100,
        steps: int = 100,
        start: int | None = None,
    ) -> Experience:
        """Play the policy, cutting each episode off after `steps`. This method is a `Sampler`.

        Episodes begin at `start`, or else at random states that are not terminal.
        """
        starts = np.flatnonzero(~self.terminal)
        if start is not None:
            starts = starts[starts == start]
        if not len(starts) or min(episodes, steps) < 1:
            raise InputError("Sampling needs an episode, a step and a start with a legal action.")
        random = np.random.default_rng(seed)
        matrix = self.transitions
        state, action, next_state, last = _play(
            (matrix.indptr, matrix.indices, matrix.data),
            self.probabilities(policy),
            self.terminal,
            random.choice(starts, episodes),
            random.random((episodes, steps, 2)),
        ).T
        reward, duration = self.rewards[state, action], self.durations[state, action]
        return Experience(state, action, reward, next_state, duration, last)

    def _by_pair(self, name: str, given: ArrayLike) -> np.ndarray:
        if np.shape(given) not in [(), self.rewards.shape]:
            raise InputError(f"'{name}' must have the shape of 'rewards', {self.rewards.shape}.")
        return np.broadcast_to(np.asarray(given, float), self.rewards.shape)

    def _matrix(self, given: Any) -> sparse.csr_array:
        shape = (self.legal.size, self.states)
        if np.shape(given) not in [shape, (*self.legal.shape, self.states)]:
            raise InputError(
                f"'transitions' has the shape {np.shape(given)}. For {self.states} states and "
                f"{self.actions} actions, give {(*self.legal.shape, self.states)} or {shape}."
            )
        rows = given if sparse.issparse(given) else np.asarray(given)
        matrix = sparse.csr_array(rows.reshape(shape), dtype=float)
        matrix.check_format(full_check=True)
        if not matrix.data.min(initial=0) >= 0:
            raise InputError("'transitions' holds a negative or missing probability.")
        if max(matrix.nnz, self.states) < 2**31:  # Sweeps are bound by memory traffic.
            matrix.indices = matrix.indices.astype(np.int32, copy=False)
            matrix.indptr = matrix.indptr.astype(np.int32, copy=False)
        return matrix

    def _refuse(self, wrong: np.ndarray, rule: str) -> None:
        if (wrong & self.legal).any():
            state, action = np.argwhere(wrong & self.legal)[0]
            raise InputError(f"State {state}, action {action}: {rule}, unless it is not legal.")


def greedy_policy(action_values: np.ndarray) -> np.ndarray:
    """The best action of each state, where an illegal action is worth minus infinity."""
    return np.where(action_values.max(axis=1) > -np.inf, action_values.argmax(axis=1), NO_ACTION)


def epsilon_greedy(action_values: np.ndarray, epsilon: float) -> np.ndarray:
    """Probabilities that spread `epsilon` over the legal actions and the rest over the best."""
    legal = action_values > -np.inf
    best = legal & (action_values == action_values.max(axis=1, keepdims=True))
    return epsilon * _evenly(legal) + (1 - epsilon) * _evenly(best)


def _evenly(chosen: np.ndarray) -> np.ndarray:
    return chosen / np.maximum(chosen.sum(axis=1, keepdims=True), 1)


@kernel
def _play(
    matrix: tuple, policy: np.ndarray, terminal: np.ndarray, starts: np.ndarray, draws: np.ndarray
) -> np.ndarray:
    row_starts, successors, chances = matrix
    episodes, steps, _ = draws.shape
    played = np.zeros((episodes * steps, 4), np.int64)
    count = 0
    for episode in range(episodes):
        state = starts[episode]
        for step in range(steps):
            action = _pick(policy[state], draws[episode, step, 0] * (1 - _ROUNDING))
            row = state * policy.shape[1] + action
            first, stop = row_starts[row], row_starts[row + 1]
            entry = first + _pick(chances[first:stop], draws[episode, step, 1])
            ends = entry == stop or terminal[successors[entry]]
            played[count, 0], played[count, 1] = state, action
            state = played[count, 2] = END if ends else successors[entry]
            count += 1
            if ends:
                break
        played[count - 1, 3] = 1
    return played[:count]


@inner
def _pick(chances: np.ndarray, draw: float) -> int:
    """The index that a uniform draw falls on; the length if it falls past them all."""
    for index in range(len(chances)):
        draw -= chances[index]
        if draw < 0:
            return index
    return len(chances)
