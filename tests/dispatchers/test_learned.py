import numpy as np
import pandas as pd
import pytest
from small import ROOT

import desim
from desim.dispatchers.neural.learned import Learned
from desim.dispatchers.neural.learned.values import blank_weights
from desim.dispatchers.neural.weights import load_weights, save_weights
from desim.training import train

MORNING = {"horizon": "70min"}
QUICK = {"pairs": 2, "days": 2, "validation_days": 2, "test_days": 2, "workers": 1}


def test_with_silent_networks_it_is_lookahead():
    day = desim.load_scenario("hard-pooled", MORNING)
    silent = Learned(blank_weights(np.random.default_rng(0)))
    assert desim.simulate(day, silent).metrics == desim.simulate(day, "lookahead").metrics


def test_the_shipped_weights_improve_on_lookahead():
    day = desim.load_scenario("hard-pooled")
    learned, usual = (
        pd.DataFrame(desim.simulate(day, name, seed).metrics for seed in range(6)).mean()
        for name in ("learned", "lookahead")
    )
    assert learned["completion_rate"] > usual["completion_rate"]
    assert learned["click_to_delivery_s"] < 1.005 * usual["click_to_delivery_s"]


def test_the_order_of_couriers_does_not_matter():
    drawn = desim.load_scenario("hard-pooled", MORNING)
    couriers = desim.simulate(drawn, "greedy").couriers[["id", "start", "end", "x", "y"]]
    keys = {**drawn.keys, "couriers": {"speed": "12.6m/s", "max_claims": 4}}
    one, other = (
        desim.simulate(desim.Scenario(keys, couriers=table), "learned").claims
        for table in (couriers, couriers.sample(frac=1, random_state=0))
    )
    assert one["courier"].equals(other["courier"])


@pytest.fixture(scope="module")
def trained(tmp_path_factory):
    folder, day = tmp_path_factory.mktemp("learned"), desim.load_scenario("hard-pooled", MORNING)
    (summary,) = train(day, "learned", folder / "whole", options=QUICK | {"iterations": 2})
    return day, folder, summary


def test_training_gives_weights_that_score_as_reported(trained):
    day, folder, summary = trained
    rates = [desim.simulate(day, summary["dispatcher"], seed).metrics for seed in range(2)]
    assert np.mean([run["completion_rate"] for run in rates]) == summary["completion_rate"]
    assert load_weights(folder / "whole", "learned").arrays["courier.direct"].any()


def test_weights_for_other_features_are_refused(trained):
    day, folder, _ = trained
    weights = load_weights(folder / "whole", "learned")
    weights.features["claim"].append("weather")
    save_weights(weights, folder / "other.safetensors")
    with pytest.raises(desim.DispatcherError, match=r"claim features .*weather"):
        desim.simulate(day, f"learned:weights={folder / 'other.safetensors'}")


def test_weights_of_format_1_still_open():
    stored = ROOT / "tests" / "dispatchers" / "learned-format-1.safetensors"
    day = desim.load_scenario("hard-pooled", MORNING)
    metrics = desim.simulate(day, f"learned:weights={stored}").metrics
    assert metrics["delivered"] > 0
    assert metrics != desim.simulate(day, "lookahead").metrics
