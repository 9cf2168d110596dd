import numpy as np
import pandas as pd
import pytest
from small import claim, courier, scenario, third_party

import desim
from desim.dispatchers.lookahead import Lookahead


def means(name, dispatcher, seeds=range(3), overrides=None):
    day = desim.load_scenario(name, overrides)
    runs = pd.DataFrame(desim.simulate(day, dispatcher, seed).metrics for seed in seeds)
    return runs["completion_rate"].mean(), runs["click_to_delivery_s"].mean()


def test_it_waits_for_a_near_courier_who_is_almost_free():
    claims = [claim(0, 0, 500), claim(450, 500, 900)]
    result = desim.simulate(
        scenario(claims, [courier(), courier(-900)], {"rules.reposition": False})
    )
    assert result.claims["courier"].tolist() == ["c0", "c0"]
    assert result.claims["delivered"].tolist() == [500, 900]


def test_it_commits_late_and_still_in_time():
    result = desim.simulate(scenario([claim(0, 100, 200, ready=600)], [courier()]))
    assert result.claims["assigned"][0] >= 500
    assert result.claims["picked_up"][0] == 600


def test_it_commits_at_once_while_a_claim_might_cancel():
    result = desim.simulate(scenario([claim(0, 500, 510, ready=3000, cancel_at=15)], [courier()]))
    assert result.claims["status"].tolist() == ["delivered"]


def test_it_bundles_claims_that_go_the_same_way():
    claims = [claim(0, 10, 1000), claim(0, 10, 1010)]
    result = desim.simulate(
        scenario(claims, [courier(), courier(-800)], {"couriers.max_claims": 2})
    )
    assert result.metrics["batch_size"] == 2


def test_it_moves_a_claim_to_a_better_courier():
    result = desim.simulate(scenario([claim(0, 1000, 1500)], [courier(), courier(990, start=100)]))
    assert result.claims.loc[0, ["courier", "moves"]].tolist() == ["c1", 1]


def test_it_sends_idle_couriers_towards_demand():
    claims = [claim(time, 0, 300) for time in range(0, 9000, 450)]
    with_moves, without = (
        desim.simulate(scenario(claims, [courier()] * 2, {"rules.reposition": allowed})).metrics
        for allowed in (True, False)
    )
    assert with_moves["completion_rate"] == without["completion_rate"] == 1
    assert with_moves["click_to_delivery_s"] < 0.75 * without["click_to_delivery_s"]


def test_it_beats_hungarian_on_hard_pooled():
    rate, seconds = means("hard-pooled", "lookahead", range(6))
    usual_rate, usual_seconds = means("hard-pooled", "hungarian", range(6))
    assert rate > usual_rate + 0.085
    assert seconds <= usual_seconds


def test_completion_trades_rate_against_time():
    found = [means("hard-pooled", f"lookahead:completion={value}", [0]) for value in (0.3, 1, 3)]
    assert (np.diff(found, axis=0) > 0).all()


def test_its_choices_do_not_depend_on_the_unit_of_length():
    keys = {"area": {"width": "400m", "height": "300m"}, "couriers.speed": "0.126m/s"}
    assert means("hard-pooled", "lookahead", overrides=keys) == pytest.approx(
        means("hard-pooled", "lookahead"), rel=0.01
    )


def test_one_object_can_serve_several_runs():
    dispatcher, day = Lookahead(), desim.load_scenario("hard-pooled", {"horizon": "1h"})
    desim.simulate(day, dispatcher, 1)
    assert desim.simulate(day, dispatcher).metrics == desim.simulate(day, "lookahead").metrics


def test_it_beats_the_published_algorithm_on_grubhub():
    published = pd.read_csv(third_party("grubhub/published.csv"), index_col="instance")
    days = [desim.simulate(third_party(f"grubhub/{name}")).metrics for name in published.index]
    minutes = np.array([day["click_to_delivery_s"] / 60 for day in days])
    assert all(day["completion_rate"] == 1 for day in days)
    assert minutes.mean() <= 30.33
    assert (minutes < published["online_click_to_door_min"]).all()
