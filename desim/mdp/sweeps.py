"""Bellman sweeps over a sparse MDP, with bounds on how far the values are from the optimum."""

from typing import Any, NamedTuple

import numpy as np

from ..compiled import inline, kernel
from ..errors import InputError
from .process import MDP, NO_ACTION

# Values that differ by less than this share of their size are equal but for rounding.
_TIE = 1e-14


class _Model(NamedTuple):
    row_starts: np.ndarray
    successors: np.ndarray
    weights: np.ndarray  # times `discount`: the discounted probabilities
    discount: float
    rewards: np.ndarray
    legal: np.ndarray


class _Leaders(NamedTuple):
    """Each state's best action, with its row copied out so that sweeps read memory in order."""

    action: np.ndarray
    safe_until: np.ndarray  # no other action can catch up before the drift reaches this
    reward: np.ndarray
    row_starts: np.ndarray  # with room for the state's longest row
    successors: np.ndarray
    weights: np.ndarray


class Sweeps:
    """Bellman sweeps, with two savings that change no result.

    The least and greatest change in a sweep bound all the change still to come (Porteus's bounds),
    so the values are known long before they stop moving. The same bounds tell for how long an
    action that leads must go on leading, and until then its rivals are not looked at.
    """

    def __init__(self, mdp: MDP, gamma: float, tolerance: float, max_sweeps: int) -> None:
        self.mdp, self.tolerance, self.max_sweeps = mdp, tolerance, max_sweeps
        matrix, lengths = mdp.transitions, np.diff(mdp.transitions.indptr)
        durations = mdp.durations[mdp.legal] if any(mdp.durations.strides) else mdp.durations[0]
        shortest, longest = durations.min(initial=1e300), durations.max(initial=0)
        self.most_discount = float(gamma**shortest)
        if self.most_discount == 1:
            raise InputError(f"gamma {gamma} does not discount a step of {shortest}. Lower gamma.")
        can_end = mdp.terminal.any() or mdp.ending.max() > 0
        self.least_discount = 0.0 if can_end else float(gamma**longest)
        weights = matrix.data
        if shortest < longest:
            extra = np.where(mdp.legal, mdp.durations - shortest, 0)
            weights = weights * np.repeat(gamma ** extra.ravel(), lengths)
        row_starts, successors = _unsigned(matrix.indptr), _unsigned(matrix.indices)
        self.model = _Model(
            row_starts, successors, weights, self.most_discount, mdp.rewards, mdp.legal
        )
        room = _room(row_starts, mdp.actions)
        self.policy = np.full(mdp.states, NO_ACTION, np.int32)
        self.leaders = _Leaders(
            self.policy,
            np.empty(mdp.states),
            np.empty(mdp.states),
            room,
            np.empty(room[-1], successors.dtype),
            np.empty(room[-1]),
        )
        self.values, self.spare = np.zeros(mdp.states), np.empty(mdp.states)
        self.error, self.closing = np.inf, 0.0  # The bound, and its ratio to the one before.
        self.drift = 0.0  # The most that any action can have gained on another so far.
        self.value_changes: list[float] = []
        self.action_changes: list[int] = []
        self.restart(self.values)

    def restart(self, values: np.ndarray) -> None:
        self.values, self.to_come, self.pace = values, 0.0, np.inf
        self.leaders.safe_until[:] = -np.inf

    def improve(self) -> bool:
        """Sweep once, and say whether that converged."""
        if len(self.value_changes) >= self.max_sweeps:
            raise InputError(
                f"After {self.max_sweeps} sweeps the values may still be {self.error:.3g} off. "
                "Lower gamma, raise tolerance or max_sweeps, or use policy_iteration."
            )
        backwards = self.spare is self.values and len(self.value_changes) % 2 == 1
        least, most, size, changed = _sweep(
            self.model, self.leaders, (self.drift, self.pace), self.values, self.spare, backwards
        )
        self.values, self.spare = self.spare, self.values
        discounts = (self.least_discount, self.most_discount)
        self.pace = max(d * most for d in discounts) - min(d * least for d in discounts)
        self.drift += self.pace
        low = min(least * d / (1 - d) for d in discounts)
        high = max(most * d / (1 - d) for d in discounts)
        shift = (low + high) / 2 - self.to_come
        self.closing = (high - low) / 2 / self.error if self.error else 0.0
        self.to_come, self.error = (low + high) / 2, (high - low) / 2
        self.value_changes.append(max(abs(least + shift), abs(most + shift)))
        self.action_changes.append(changed)
        reachable = max(self.tolerance, _TIE * size / (1 - self.most_discount))
        return not changed and max(self.error, self.value_changes[-1]) <= reachable

    def hasten(self) -> None:
        """Where the bounds close slowly, go over to updating in place (Gauss–Seidel)."""
        early = len(self.value_changes) * (1 - self.most_discount) < 0.5
        if self.spare is self.values or early or self.closing < self.most_discount**2:
            return
        # From below, good news is passed on at once; from above, stale values would outbid it.
        self.restart(np.where(self.mdp.terminal, 0.0, self.values + self.to_come - self.error))
        self.spare, self.least_discount = self.values, 0.0
        weights, rewards = _without_loops(self.model)
        self.model = self.model._replace(weights=weights, rewards=rewards)


def _unsigned(indices: np.ndarray) -> np.ndarray:
    """Spares compiled code its test for negative indices."""
    return indices.view(f"u{indices.itemsize}")


@kernel
def _room(row_starts: np.ndarray, actions: int) -> np.ndarray:
    room = np.zeros((len(row_starts) - 1) // actions + 1, row_starts.dtype)
    for state in range(len(room) - 1):
        longest = np.int64(0)
        for row in range(state * actions, (state + 1) * actions):
            longest = np.maximum(longest, np.int64(row_starts[row + 1] - row_starts[row]))
        room[state + 1] = room[state] + longest
    return room


@kernel
def _without_loops(model: _Model) -> tuple[np.ndarray, np.ndarray]:
    """Weights and rewards with the same solution: each action repeats until the state changes."""
    weights, rewards = model.weights.copy(), model.rewards.copy()
    states, actions = rewards.shape
    for state in range(states):
        for action in range(actions):
            row, staying = state * actions + action, 0.0
            for entry in range(model.row_starts[row], model.row_starts[row + 1]):
                if model.successors[entry] == state:
                    staying += weights[entry]
                    weights[entry] = 0.0
            if staying:
                repeats = 1 / (1 - model.discount * staying)
                rewards[state, action] *= repeats
                for entry in range(model.row_starts[row], model.row_starts[row + 1]):
                    weights[entry] *= repeats
    return weights, rewards


@kernel
def _sweep(
    model: _Model,
    leaders: _Leaders,
    gains: tuple[float, float],
    values: np.ndarray,
    updated: np.ndarray,
    backwards: bool,
) -> tuple[float, float, float, int]:
    """Fill `updated`. Gives the least and most change, the largest size and the actions changed."""
    least, most, size, changed = np.inf, -np.inf, 0.0, 0
    drift, pace = gains
    in_place = updated is values
    for turn in range(len(values)):
        state = len(values) - 1 - turn if backwards else turn
        so_far = max(most, 0.0) - min(least, 0.0) if in_place else 0.0
        if drift + so_far < leaders.safe_until[state]:
            value = leaders.reward[state] + model.discount * _expected(leaders, state, values)
        else:
            action, value, lead = _best_action(model, state, leaders.action[state], values)
            changed += action != leaders.action[state]
            leaders.action[state] = action
            if action != NO_ACTION and lead > pace:  # A lead lost by the next sweep is no use.
                leaders.safe_until[state] = drift + lead
                _copy_row(model, leaders, state)
        least, most = min(least, value - values[state]), max(most, value - values[state])
        updated[state] = value
        size = max(size, abs(value))
    return least, most, size, changed


@inline
def _expected(matrix: Any, row: int, values: np.ndarray) -> float:
    total = 0.0
    for entry in range(matrix.row_starts[row], matrix.row_starts[row + 1]):
        total += matrix.weights[entry] * values[matrix.successors[entry]]
    return total


@inline
def _best_action(
    model: _Model, state: int, incumbent: int, values: np.ndarray
) -> tuple[int, float, float]:
    """The action, its value and its lead over the next best. The incumbent wins ties."""
    actions = model.legal.shape[1]
    chosen, best, second, held = NO_ACTION, -np.inf, -np.inf, -np.inf
    for action in range(actions):
        if model.legal[state, action]:
            onward = _expected(model, state * actions + action, values)
            value = model.rewards[state, action] + model.discount * onward
            held = value if action == incumbent else held
            chosen = action if value > best else chosen
            best, second = max(best, value), max(second, min(best, value))
    if chosen == NO_ACTION:
        return NO_ACTION, 0.0, 0.0
    if chosen != incumbent and best - held <= _TIE * abs(best):
        return incumbent, best, 0.0
    return chosen, best, best - second


@inline
def _copy_row(model: _Model, leaders: _Leaders, state: int) -> None:
    action = leaders.action[state]
    leaders.reward[state] = model.rewards[state, action]
    row = state * model.legal.shape[1] + action
    entry, stop = np.int64(model.row_starts[row]), np.int64(model.row_starts[row + 1])
    for slot in range(leaders.row_starts[state], leaders.row_starts[state + 1]):
        leaders.successors[slot] = model.successors[entry] if entry < stop else state
        leaders.weights[slot] = model.weights[entry] if entry < stop else 0.0
        entry += 1
