import gymnasium
import numpy as np
import pandas as pd
import pytest
from gymnasium.utils.env_checker import check_env
from small import claim, courier, scenario

import desim
from desim.learning.deliberation import Deliberation
from desim.learning.environment import DispatchEnv

SHORT = {"horizon": "70min"}


def play(env, seed=0, action=0):
    env.reset(seed=seed)
    while not any((outcome := env.step(action))[2:4]):
        assert outcome[0] in env.observation_space
    return outcome


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("name", ["hard", "hard-pooled"])
def test_it_passes_gymnasiums_checker(name):
    env = gymnasium.make("desim.learning.environment:desim/Dispatch-v0", scenario=name)
    check_env(env.unwrapped)


@pytest.mark.parametrize("name", ["easy", "hard"])
def test_always_taking_the_nearest_is_greedy(name):
    env = DispatchEnv(name, SHORT)
    play(env, seed=3)
    pd.testing.assert_frame_equal(
        env.result().claims, desim.simulate(env.scenario, "greedy", 3).claims
    )


def test_candidates_are_the_cheapest_insertions_of_all():
    simulation = desim.Simulation(desim.load_scenario("hard-pooled", SHORT))
    inserting = desim.registry.load_dispatcher("insertion")
    while (gamble := simulation.gamble).now < 3000 or not gamble.claims:
        simulation.step(inserting(gamble))
    costs = np.sort(gamble.insertions(costs=desim.Costs(travel=0.5, waiting=0.5)).cost)
    deliberation = Deliberation(gamble, candidates=5)
    offer = deliberation.offer(deliberation.claims, deliberation.with_room())
    assert offer.pairs["cost"] == pytest.approx(costs[:, :5])


def test_a_courier_is_masked_once_full_and_may_take_several_claims_until_then():
    day = scenario([claim(0, 10, 50)] * 3, [courier(0), courier(900)], {"couriers.max_claims": 2})
    env = DispatchEnv(day, candidates=3)
    masks = [env.reset(seed=0)[0]["action_mask"], *(env.step(0)[0]["action_mask"] for _ in "ab")]
    assert np.array(masks).tolist() == [[1, 1, 0, 1], [1, 1, 0, 1], [1, 0, 0, 1]]
    env.step(0)
    assert env.result().claims["courier"].tolist() == ["c0", "c0", "c1"]


@pytest.mark.parametrize(("insert", "assigned"), [(True, 10), (False, 100)])
def test_open_orders_take_claims_on_the_way(insert, assigned):
    day = scenario([claim(0, 0, 100), claim(10, 40, 60)], [courier()], {"couriers.max_claims": 2})
    env = DispatchEnv(day, insert=insert)
    play(env)
    assert env.result().claims["assigned"].tolist() == [0, assigned]


def test_the_horizon_truncates_with_a_real_observation_to_bootstrap_from():
    env = DispatchEnv(scenario([claim(0, 0, 500)], [courier()], {"horizon": "100s"}))
    observation, _, terminated, truncated, info = play(env)
    assert (terminated, truncated, info["elapsed"]) == (False, True, 100)
    assert info["metrics"]["in_progress"] == 1
    assert observation["claim"].any()


def test_a_day_that_runs_out_of_claims_terminates():
    env = DispatchEnv(scenario([claim(0, 0, 500)], [courier()]))
    assert play(env)[2:4] == (True, False)
    with pytest.raises(gymnasium.error.ResetNeeded):
        env.step(0)


@pytest.mark.parametrize(("claims", "couriers"), [([], [courier()]), ([claim(0, 0, 5)], [])])
def test_a_day_without_choices_takes_one_step(claims, couriers):
    env = DispatchEnv(scenario(claims, couriers), candidates=2)
    assert env.reset(seed=0)[0]["action_mask"].tolist() == [0, 0, 1]
    assert env.step(2)[4]["metrics"]["delivered"] == 0


def test_a_masked_action_leaves_the_claim_waiting_and_says_so():
    env = DispatchEnv(scenario([claim(0, 0, 5, cancel_at=5)], [courier()]))
    info = play(env, action=1)[4]
    assert info["masked_action"]
    assert info["metrics"]["cancelled"] == 1
    env.reset()
    with pytest.raises(desim.InputError, match="0 to 8"):
        env.step(9)


def test_a_long_queue_is_gone_through_to_its_end():
    claims = [claim(0, 0, 5, weight=9)] * 300 + [claim(0, 0, 5, weight=1)]
    env = DispatchEnv(scenario(claims, [courier()], {"couriers.capacity": 1, "horizon": "10s"}))
    assert play(env)[4]["metrics"]["delivered"] == 1


def test_unseeded_resets_keep_off_the_days_for_testing():
    env = DispatchEnv("hard", SHORT)
    env.reset(seed=0)
    days = {env.reset()[1]["day"] for _ in range(5)}
    assert len(days) == 5
    assert min(days) >= 2_000_000


@pytest.mark.filterwarnings("ignore:.*render_mode")
def test_stable_baselines_makes_it_by_id():
    baselines = pytest.importorskip("stable_baselines3")
    name = "desim.learning.environment:desim/Dispatch-v0"
    from stable_baselines3.common.env_util import make_vec_env

    assert baselines.PPO("MultiInputPolicy", name).action_space.n == 9
    many = make_vec_env(name, 2, env_kwargs={"candidates": 3})
    assert many.reset()["action_mask"].shape == (2, 4)
