import numpy as np
import pandas as pd
import pytest
from small import ROOT, claim, courier, scenario

import desim
from desim.dispatchers.neural.learned import Learned
from desim.dispatchers.neural.learned.habits import Habits, fit_habits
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


def test_habits_are_used_only_where_they_were_learned(trained):
    day, folder, _ = trained
    arrays = load_weights(folder / "whole", "learned").arrays
    general = {name: array for name, array in arrays.items() if "habits" not in name}
    far = {"hot_spots": [{"x": "90km", "y": "10km", "spread": "2km"}]}
    elsewhere = day.with_overrides({"area.width": "100km", "claims.source": far})
    for place, same in ((day, False), (elsewhere, True)):
        one, other = (desim.simulate(place, Learned(each)).metrics for each in (arrays, general))
        assert (one == other) == same


def test_damaged_habits_are_refused(trained):
    day, folder, _ = trained
    weights = load_weights(folder / "whole", "learned")
    weights.arrays["habits.zones"] = weights.arrays["habits.zones"][1:]
    save_weights(weights, folder / "damaged.safetensors")
    with pytest.raises(desim.DispatcherError, match="habits do not fit"):
        desim.simulate(day, f"learned:weights={folder / 'damaged.safetensors'}")


def test_a_resumed_training_equals_an_unbroken_one(trained):
    day, folder, _ = trained
    for iterations in (1, 2):
        options = QUICK | {"iterations": iterations}
        train(day, "learned", folder / "parts", options=options, resume=iterations > 1)
    whole, parts = (
        load_weights(folder / name / "final.safetensors", "learned") for name in ("whole", "parts")
    )
    assert all(np.array_equal(array, parts.arrays[name]) for name, array in whole.arrays.items())


def test_training_lowers_the_priced_cost_on_other_days(tmp_path):
    money = {"lost_claim": 15, "waiting_minute": 0.4, "km": 0.4}
    keys = {"money": money, "claims.scale": 0.3, "couriers.count": 25, "claims.until": "2h"}
    day = desim.load_scenario("commute", keys | {"dispatch_interval": "2min"})
    options = {"iterations": 25, "validation_days": 1, "baselines": ["lookahead"], "workers": 1}
    (summary,) = train(day, "learned", tmp_path, options=options)
    assert summary["priced_cost[final]"] < 0.995 * summary["priced_cost[lookahead]"]


def test_a_day_that_repeats_teaches_no_habits(tmp_path):
    day = scenario([claim(60 * minute, 0, 100) for minute in range(20)], [courier()] * 2)
    train(day, "learned", tmp_path, options=QUICK | {"iterations": 1})
    assert not [name for name in load_weights(tmp_path, "learned").arrays if "habits" in name]


def test_habits_hold_the_peak_the_roster_and_the_slow_kitchen():
    spots = [{"x": f"{x}km", "y": "1km", "spread": "0m"} for x in (1, 3)]
    day = desim.Scenario(
        {
            "area": {"width": "4km", "height": "2km"},
            "clock": "10:00",
            "claims": {"hourly": [0] * 10 + [20, 80] + [0] * 12, "until": "2h"}
            | {"source": {"hot_spots": spots}},
            "couriers": {
                "speed": "20km/h",
                "shifts": [{"start": "0h", "length": "3h", "count": 9}],
            },
        }
    )

    def slow_in_the_east(model):
        def cook(order):
            yield model.env.timeout(300)
            model.release(order)

        orders = model.watch("created")
        while True:
            order = (yield orders.get()).claim
            if order.source[0] > 2000:
                model.hold(order)
                model.env.process(cook(order))

    day = day.with_processes([slow_in_the_east])
    habits = Habits(fit_habits([(day, seed) for seed in range(8)]))
    assert habits.forecast.between(11 * 3600, 12 * 3600).sum() == pytest.approx(80, rel=0.1)
    demand, fleet = zip(*(habits.trends(hour * 3600, 1200) for hour in (11, 12.8)), strict=True)
    assert demand[0] > 0.7 and fleet[0] == 0 > fleet[1]
    west, east = sorted(habits.kitchens(11.5 * 3600).tolist())
    assert (west[2], east[2]) == (0, pytest.approx(300, rel=0.05))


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
