import numpy as np
import pytest
from scipy import sparse
from scipy.optimize import linprog

from desim.errors import InputError
from desim.mdp import (
    MDP,
    action_values,
    evaluate_policy,
    greedy_policy,
    grid_world,
    policy_iteration,
    value_iteration,
)

SOLVERS = pytest.mark.parametrize("solve", [value_iteration, policy_iteration])


def random_mdp(seed):
    """Every mix of masks, terminal states, endings, durations, ties and slow or quick mixing."""
    random = np.random.default_rng(seed)
    states, actions = random.integers(1, 30), random.integers(1, 5)
    pairs = (states, actions)
    chances = np.zeros((*pairs, states))
    for state, action in np.ndindex(pairs):
        reach = random.choice([1, states])
        onward = (state + random.integers(-reach, reach + 1, random.integers(1, 4))) % states
        np.add.at(chances[state, action], onward, random.dirichlet(np.ones(len(onward))))
    ending = random.random(pairs) * 0.3 * (seed % 5 == 0)
    return MDP(
        chances * (1 - ending[..., None]),
        random.normal(random.normal(0, 3), 1, pairs).round(seed % 4),
        random.random(pairs) < [1, 0.6][seed % 2],
        ending=ending,
        durations=random.uniform(0.5, 3, pairs) if seed % 3 == 0 else 1,
    )


def linear_programme(mdp, gamma):
    state, action = np.nonzero(mdp.legal)
    onward = mdp.transitions.toarray()[state * mdp.actions + action]
    rows = gamma ** mdp.durations[state, action, None] * onward - np.eye(mdp.states)[state]
    bounds = [(0, 0) if terminal else (None, None) for terminal in mdp.terminal]
    return linprog(np.ones(mdp.states), rows, -mdp.rewards[state, action], bounds=bounds).x


@SOLVERS
def test_the_corner_six_steps_from_the_goal(solve):
    solution = solve(grid_world(4), 0.9)
    assert solution.values[0] == pytest.approx(-4.68559, abs=1e-6)
    assert (solution.values[-1], solution.policy[-1]) == (0, -1)


@SOLVERS
def test_a_large_slippery_grid_has_its_closed_form(solve):
    steps = np.add.outer(np.arange(30), np.arange(30))[::-1, ::-1].ravel()
    per_step = 0.8 * 0.95 / (1 - 0.2 * 0.95)
    expected = -(1 - per_step**steps) / (1 - 0.95)
    assert solve(grid_world(30, slip=0.2), 0.95).values == pytest.approx(expected, abs=1e-6)


@SOLVERS
@pytest.mark.parametrize("gamma", [0, 0.5, 0.95, 0.999])
def test_solvers_agree_with_linear_programming(solve, gamma):
    for seed in range(60):
        mdp = random_mdp(seed)
        optimum, solution = linear_programme(mdp, gamma), solve(mdp, gamma)
        assert solution.values == pytest.approx(optimum, abs=2e-6), seed
        assert evaluate_policy(mdp, solution.policy, gamma) == pytest.approx(optimum, abs=1e-5)
        assert solution.action_changes[-1] == 0
        assert solution.value_changes[-1] <= 1e-6


def test_the_stated_error_bounds_the_true_one():
    for seed in range(60):
        mdp = random_mdp(seed)
        rough = value_iteration(mdp, 0.97, tolerance=0.1)
        assert abs(rough.values - linear_programme(mdp, 0.97)).max() <= rough.error + 1e-7 <= 0.11


def test_small_rewards_do_not_stop_it_while_actions_still_change():
    grid = grid_world(6)
    faint = MDP(grid.transitions, grid.rewards * 1e-9, grid.legal)
    policy = value_iteration(faint, 0.9).policy
    assert evaluate_policy(grid, policy, 0.9) == pytest.approx(value_iteration(grid, 0.9).values)


@SOLVERS
def test_huge_rewards_converge_as_far_as_rounding_allows(solve):
    mdp = random_mdp(2)
    huge = MDP(mdp.transitions, mdp.rewards * 1e14, mdp.legal)
    assert solve(huge, 0.95).values / 1e14 == pytest.approx(linear_programme(mdp, 0.95))


def test_a_good_rule_of_thumb_saves_policy_iteration_its_rounds():
    down_then_right = np.where(np.arange(64) < 56, 1, 3)
    helped = policy_iteration(grid_world(8), 0.9, start=down_then_right)
    unaided = policy_iteration(grid_world(8), 0.9)
    assert helped.values == pytest.approx(unaided.values)
    assert len(helped.action_changes) == 1 < len(unaided.action_changes)


def test_a_mixed_policy_satisfies_its_bellman_equation():
    for mdp in [random_mdp(3), random_mdp(15), grid_world(25, slip=0.1)]:
        policy = mdp.legal / np.maximum(mdp.legal.sum(axis=1, keepdims=True), 1)
        values = evaluate_policy(mdp, policy, 0.9)
        by_action = np.where(mdp.legal, action_values(mdp, values, 0.9), 0)
        assert (policy * by_action).sum(axis=1) == pytest.approx(values, abs=1e-5)


def test_an_illegal_action_is_never_taken_whatever_it_holds():
    mdp = MDP([[[np.float32(1)], [0]]], [[-1, np.nan]], [[True, False]])
    solution = value_iteration(mdp, 0.5)
    assert solution.values == pytest.approx([-2])
    assert solution.policy == greedy_policy(action_values(mdp, solution.values, 0.5)) == [0]


@pytest.mark.parametrize(
    ("attempt", "message"),
    [
        (lambda: MDP([[[0.5]]], [[0]]), "State 0, action 0: its probabilities"),
        (lambda: MDP([[[1]]], [[np.inf]]), "reward must be a finite"),
        (lambda: MDP([[[2, -1]], [[0, 1]]], [[0], [0]]), "negative or missing"),
        (lambda: MDP(sparse.eye_array(3), np.zeros((3, 2))), r"give \(3, 2, 3\) or \(6, 3\)"),
        (lambda: MDP([[[1]]], [[0]], durations=0), "duration must be above zero"),
        (lambda: value_iteration(grid_world(), 1), "gamma is 1"),
        (lambda: value_iteration(grid_world(), 0.9, max_sweeps=2), "After 2 sweeps"),
        (lambda: evaluate_policy(grid_world(), np.full(16, 7), 0.9), "says 7 in state 0"),
        (lambda: evaluate_policy(grid_world(), [0, 1], 0.9), "each of the 16 states"),
    ],
)
def test_bad_input_is_named(attempt, message):
    with pytest.raises(InputError, match=message):
        attempt()
