from functools import partial

import numpy as np
import pytest

from desim.errors import InputError
from desim.mdp import (
    END,
    MDP,
    Experience,
    action_values,
    evaluate_policy,
    explore,
    greedy_policy,
    grid_world,
    monte_carlo,
    q_learning,
    temporal_difference,
    value_iteration,
)

LEARNERS = [
    monte_carlo,
    temporal_difference,
    partial(temporal_difference, trace_decay=0.5),
    partial(temporal_difference, trace_decay=0.9),
]


def endless():
    random = np.random.default_rng(1)
    chances = random.dirichlet(np.full(8, 0.3), (8, 4))
    return MDP(chances, random.random((8, 4)), durations=random.uniform(0.5, 2, (8, 4)))


def uniform(mdp):
    return mdp.legal / 4


@pytest.mark.parametrize("learn", LEARNERS)
@pytest.mark.parametrize("mdp", [grid_world(slip=0.1), endless()], ids=["grid", "endless"])
def test_values_come_within_a_fifth_of_one_reward_of_the_exact_ones(mdp, learn):
    experience = mdp.sample(uniform(mdp), episodes=1000 if mdp.states == 8 else 20_000, steps=400)
    error = learn(experience, mdp.states, 0.9) - evaluate_policy(mdp, uniform(mdp), 0.9)
    assert abs(error[~mdp.terminal]).max() < 0.2


@pytest.mark.parametrize("mdp", [grid_world(slip=0.1), endless()], ids=["grid", "endless"])
def test_q_learning_comes_within_a_tenth_of_the_optimum(mdp):
    optimum = value_iteration(mdp, 0.9).values
    experience = mdp.sample(uniform(mdp), episodes=10_000, steps=100)
    learned = q_learning(experience, mdp.legal, 0.9)
    assert learned == pytest.approx(action_values(mdp, optimum, 0.9), abs=0.1)
    explored = explore(mdp.sample, mdp.legal, 0.9, rounds=200)
    assert evaluate_policy(mdp, greedy_policy(explored), 0.9) == pytest.approx(optimum, abs=0.1)


def test_traces_carry_a_reward_back_along_the_episode_and_no_further():
    experience = Experience([3, 0, 1, 2], 0, [0, 0, 0, 8], [END, 1, 2, END])
    learn = partial(temporal_difference, experience, 4, 0.5, step_size=1)
    assert learn().tolist() == [0, 0, 8, 0]
    assert learn(trace_decay=0.5).tolist() == [0.5, 2, 8, 0]
    assert learn(trace_decay=1).tolist() == monte_carlo(experience, 4, 0.5).tolist() == [2, 4, 8, 0]


def test_an_episode_that_is_cut_off_is_not_taken_to_have_ended():
    experience = Experience(np.zeros(50), 0, 1, 0, last=True)
    assert temporal_difference(experience, 1, 0.5, step_size=1) == pytest.approx([2])
    assert q_learning(experience, np.ones((1, 1), bool), 0.5, step_size=1) == pytest.approx(2)
    assert np.isnan(monte_carlo(experience, 1, 0.5)).all()


def test_an_untried_action_does_not_look_better_than_a_costly_one():
    learned = q_learning(Experience([0], 1, -5, END), np.ones((1, 2), bool), 0.9)
    assert greedy_policy(learned) == [1]


def test_a_seed_fixes_the_sample():
    mdp = endless()
    first, again, other = (mdp.sample(uniform(mdp), seed).state for seed in (1, 1, 2))
    assert first.tolist() == again.tolist() != other.tolist()


def test_joined_logs_keep_their_episodes_apart():
    joined = Experience.join([Experience([0], 0, {"a": 1}, 1), Experience([1], 0, {"b": 2}, 0)])
    assert joined.last.all()
    assert (joined.reward.tolist(), joined.terms["b"].tolist()) == ([1, 2], [0, 2])


@pytest.mark.parametrize(
    ("attempt", "message"),
    [
        (lambda: Experience([0, 1.5], 0, 0, 0), "Step 1: 'state' is 1.5"),
        (lambda: Experience([0, 1], 0, [0, np.nan], 0), "Step 1: 'reward' is nan"),
        (lambda: Experience([0, 1], [0, 0, 0], 0, 0), "'action' must hold one number"),
        (lambda: monte_carlo(Experience([0], 0, 0, 9), 4, 0.9), "'next_state' is 9"),
        (lambda: q_learning(Experience([15], 0, 0, 0), grid_world().legal, 0.9), "not legal"),
        (lambda: grid_world().sample(np.zeros(16), start=15), "a start with a legal action"),
    ],
)
def test_bad_input_is_named(attempt, message):
    with pytest.raises(InputError, match=message):
        attempt()
