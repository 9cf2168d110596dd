import gymnasium
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from small import claim, courier, scenario

import desim
from desim.learning.environment import DispatchEnv
from desim.learning.rewards import RunningRatio


def paid(env, seed=0, choose=lambda env: 0):
    """Each step's terms, and the final metrics."""
    env.reset(seed=seed)
    terms = []
    while True:
        _, reward, *ends, info = env.step(choose(env))
        assert reward == pytest.approx(sum(info["reward_terms"].values()))
        terms.append(info["reward_terms"])
        if any(ends):
            return terms, info["metrics"]


def totals(terms):
    return {name: sum(step.get(name, 0) for step in terms) for name in set().union(*terms)}


@settings(max_examples=60, derandomize=True, deadline=None)
@given(st.lists(st.tuples(st.integers(0, 50), st.integers(0, 50)), max_size=30))
def test_densified_steps_follow_the_formula_and_sum_to_the_ratio(steps):
    ratio, top, bottom, total = RunningRatio(), 0, 0, 0.0
    for m, n in steps:
        m = m if bottom + n else 0  # Nothing is delivered before anything is created.
        expected = (m * bottom - n * top) / (bottom * (bottom + n)) if bottom else n and m / n
        reward = ratio.add(m, n)
        assert reward == pytest.approx(expected, abs=1e-12)
        top, bottom, total = top + m, bottom + n, total + reward
    assert total == pytest.approx(top / bottom if bottom else 0)


@pytest.mark.parametrize("seed", range(12))
def test_an_episodes_densified_rewards_sum_to_its_final_ratio(seed):
    rng = np.random.default_rng(seed)
    overrides = {
        "horizon": f"{rng.integers(3000, 4500)}s",
        "warm_up": rng.choice(["0s", "500s"]).item(),
        "dispatch_interval": rng.choice(["30s", "170s", "on_arrival"]).item(),
        "couriers.max_claims": int(rng.integers(1, 4)),
    }
    ratio = ("delivered", "assigned")[seed % 2]
    env = DispatchEnv("hard", overrides, reward="densified", ratio=ratio)
    terms, metrics = paid(env, seed, lambda env: rng.choice(np.flatnonzero(env.action_masks())))
    counted = metrics["delivered"] + (ratio == "assigned") * metrics["in_progress"]
    assert counted > 0
    assert totals(terms)["densified"] == pytest.approx(counted / metrics["claims"])


def test_additive_terms_add_up_to_the_runs_own_tables():
    names = ["created", "assigned", "delivered", "cancelled", "delivery_hours"]
    env = DispatchEnv("hard", {"horizon": "90min"}, terms=dict.fromkeys(names, 2.0))
    terms, metrics = paid(env)
    hours = metrics["click_to_delivery_s"] * metrics["delivered"] / 3600
    assigned = env.result().claims["assigned"].count()
    expected = [metrics["claims"], assigned, metrics["delivered"], metrics["cancelled"], hours]
    assert [totals(terms)[name] / 2 for name in names] == pytest.approx(expected)


def test_time_must_advance_for_a_reward_and_arrival_distance_is_a_mean():
    day = scenario([claim(0, 1000, 1010), claim(0, 8000, 8010)], [courier(0), courier(5000)])
    terms, _ = paid(DispatchEnv(day, terms={"assigned": 1, "arrival_km": -1}))
    assert terms == [{}, {"assigned": 2, "arrival_km": -2}]


def test_expected_costs_are_in_typical_jobs():
    # A job is 100 s. The only courier is idle for the first claim, and busy for the second.
    claims = [claim(0, 0, 100), claim(10, 150, 250)]
    day = scenario(claims, [courier(0)], {"couriers.max_claims": 2})
    terms, _ = paid(DispatchEnv(day, terms={"effort": 1, "detour": 1, "delay": 1}))
    assert terms[0] == pytest.approx({"effort": 0, "detour": 0, "delay": 1})
    assert terms[1] == pytest.approx({"effort": 1.5, "detour": 0.5, "delay": 2.4})


def test_the_sparse_reward_is_each_windows_completion_rate():
    claims = [claim(0, 0, 5), claim(0, 5, 9, weight=9), claim(40, 5, 10)]
    day = scenario(claims, [courier(0)], {"horizon": "60s", "couriers.capacity": 1})
    terms, _ = paid(DispatchEnv(day, reward="sparse", every=3))
    assert [step["sparse"] for step in terms] == [0.5, 1.0]


def test_penalties_fall_on_late_and_lost_priority_claims_alone():
    claims = [
        claim(0, 0, 100, promised=64, priority=1, cancel_at=99),
        claim(0, 0, 100, promised=64, priority=0, cancel_at=99),
        claim(0, 0, 100, promised=100, priority=1, cancel_at=99),
        claim(10, 0, 100, promised=999, priority=1, cancel_at=20),
    ]
    costs = {"late_priority": 5, "cancelled_priority": 7, "late_hours": 100}
    env = DispatchEnv(scenario(claims, [courier()] * 3), reward="densified", penalties=costs)
    assert totals(paid(env)[0]) == pytest.approx(
        {
            "densified": 0.75,
            "late_priority_penalty": -5,
            "cancelled_priority_penalty": -7,
            "late_hours_penalty": -2,
        }
    )


@pytest.mark.parametrize(
    ("given", "message"),
    [
        ({"terms": {"asigned": 1}}, "Did you mean 'assigned'"),
        ({"penalties": {"late": -1}}, "penalties.late"),
        ({"reward": "dense"}, "'densified'"),
        ({"candidate": 3}, "Did you mean 'candidates'"),
    ],
)
def test_bad_settings_are_named(given, message):
    with pytest.raises(desim.InputError, match=message):
        gymnasium.make("desim/Dispatch-v0", **given)
