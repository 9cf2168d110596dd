import numpy as np
import pytest

import desim
from desim import mdp
from desim.dispatchers.neural.dqn import dqn

QUICK = {"rounds": 12, "updates": 50, "target_every": 20, "batch": 64, "learning_rate": 0.01}


@pytest.mark.parametrize("kind", ["states", "bins", "numbers"])
def test_it_finds_the_grids_exact_values(kind):
    grid = mdp.grid_world()
    features = {
        "states": None,
        "bins": mdp.StateSpace(row=mdp.Bins("abcd"), column=mdp.Bins("abcd")),
        "numbers": np.column_stack(np.divmod(np.arange(16), 4)) * 1000,
    }[kind]
    values = dqn(grid.sample, grid.legal, 0.9, features, **QUICK)
    exact = mdp.value_iteration(grid, 0.9).values
    assert values[0].max() == pytest.approx(-4.68559, abs=0.1)
    assert mdp.evaluate_policy(grid, mdp.greedy_policy(values), 0.9) == pytest.approx(
        exact, abs=1e-4
    )
    assert (values[~grid.legal] == -np.inf).all()


@pytest.mark.parametrize(("following", "worth"), [(0, 1000 / (1 - 0.5**2)), (mdp.END, 1000)])
def test_only_a_true_ending_forfeits_the_future(following, worth):
    def one_long_step(policy, seed):
        return mdp.Experience([0], [0], [1000], [following], duration=2, last=True)

    values = dqn(one_long_step, np.array([[True, False]]), 0.5, **QUICK | {"rounds": 4})
    assert values[0, 0] == pytest.approx(worth, rel=0.02)


def test_bad_input_is_named():
    grid = mdp.grid_world()
    with pytest.raises(desim.InputError, match="each of 16 states"):
        dqn(grid.sample, grid.legal, 0.9, np.zeros((3, 2)))
    with pytest.raises(desim.InputError, match="Did you mean 'rounds'"):
        dqn(grid.sample, grid.legal, 0.9, round=3)
