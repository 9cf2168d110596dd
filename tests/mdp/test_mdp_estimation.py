import io

import numpy as np
import pandas as pd
import pytest
from scipy.stats import binomtest

from desim.errors import InputError
from desim.mdp import END, MDP, Counts, Experience, estimate, grid_world, value_iteration


def counted(*rows, states=2, actions=1):
    """Counts from rows of (state, action, reward, next state, times)."""
    *columns, times = np.transpose(rows)
    return Counts.of(Experience(*columns), states, actions, times)


def test_simulation_counts_recover_the_values():
    grid = grid_world(slip=0.3)
    counts = Counts.of(grid.sample(grid.legal / 4, episodes=5000), 16, 4)
    values = value_iteration(estimate(counts, legal=grid.legal).mdp, 0.9).values
    assert values == pytest.approx(value_iteration(grid, 0.9).values, abs=0.1)


def test_a_log_a_simulation_and_a_prior_blend_by_their_weights():
    log = pd.read_csv(io.StringIO("state,action,reward,next_state,duration\n0,0,4,1,3\n0,0,4,1,3"))
    simulated = counted((0, 0, 1, 0, 30), (0, 0, 1, END, 10))
    prior = MDP([[[0.5, 0.5]], [[0, 1]]], [[0], [7]])
    counts = Counts.of(Experience(**log), 2, 1) + simulated * 0.1
    mdp = estimate(counts, prior=prior, prior_visits=4).mdp
    assert mdp.transitions.toarray() == pytest.approx(np.array([[0.5, 0.4], [0, 1]]))
    assert (mdp.ending[0], mdp.durations[0]) == pytest.approx((0.1, 1.4))
    assert mdp.rewards.ravel() == pytest.approx([1.2, 7])


def test_a_prior_alone_is_the_estimate():
    fitted = estimate(prior=grid_world())
    assert value_iteration(fitted.mdp, 0.9).values[0] == pytest.approx(-4.68559)
    assert len(fitted.rare()) == 60


def test_intervals_are_scipys_exact_ones():
    table = estimate(counted((0, 0, 0, 0, 19), (0, 0, 0, 1, 81), (1, 0, 0, END, 3))).intervals(0.9)
    expected = [binomtest(*seen).proportion_ci(0.9) for seen in [(19, 100), (81, 100), (3, 3)]]
    assert table[["low", "high"]].to_numpy() == pytest.approx(np.array(expected))
    assert table.next_state.tolist() == [0, 1, END]


def test_rare_pairs_are_listed_and_unseen_ones_are_not_chosen():
    fitted = estimate(counted((0, 0, -1, 0, 50), (0, 2, -2, 0, 3), states=1, actions=3))
    assert fitted.rare(10).to_numpy().tolist() == [[0, 1, 0], [0, 2, 3]]
    assert value_iteration(fitted.mdp, 0.9).policy == [0]


def test_a_state_never_left_is_no_escape_from_costs():
    counts = counted((0, 0, -1, 0, 9), (0, 1, -2, 1, 1), actions=2)
    solution = value_iteration(estimate(counts).mdp, 0.9)
    assert solution.policy[0] == 0
    assert solution.values == pytest.approx([-10, -11])


@pytest.mark.parametrize(
    ("attempt", "message"),
    [
        (estimate, "nothing to estimate from"),
        (lambda: estimate(Counts.of(Experience.join([]), 2, 1)), "hold no step"),
        (lambda: counted((0, 0, 0, 0, -1)), "'times' needs a count"),
        (lambda: estimate(counted((0, 0, 0, 0, 1)), prior=grid_world()), "one state space"),
    ],
)
def test_bad_input_is_named(attempt, message):
    with pytest.raises(InputError, match=message):
        attempt()
