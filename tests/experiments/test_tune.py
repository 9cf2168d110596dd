import json

import numpy as np
import pytest
from small import claim, courier, log_of_days, scenario

import desim
from desim.cli import app
from desim.experiments.runs.jobs import Outcome
from desim.experiments.runs.runner import Runner


def tune(day, vary, minimise=None, **options):
    options = {"dispatcher": "greedy", "seeds": 2, "trials": 8, "workers": 1} | options
    return desim.tune(day, vary, minimise, **options)


def test_it_finds_the_slowest_speed_that_meets_a_target():
    """100 m within 50 s takes 2 m/s."""

    def speed(result):
        return result.couriers["speed"][0]

    day = scenario([claim(0, 0, 100)], [courier()], {"couriers.speed": "9m/s"})
    found = tune(day, {"couriers.speed": "1..10m/s"}, speed, target="CTD<=50s", trials=40)
    assert 2 <= found.scenario.settings.couriers.speed < 2.1
    assert "no other day confirms it" in " ".join(found.summary().split())


def test_the_folder_is_the_tuned_scenario_and_fresh_days_were_not_searched(town, tmp_path, capfd):
    words = "tune town.toml --vary dispatcher=random,hungarian --vary couriers.count=2,30"
    words += " --maximise CR --seeds 2 -j1 --json --out best --cache kept"
    app(words.split(), standalone_mode=False)
    told = json.loads(capfd.readouterr().out)
    assert told["best"] == {"dispatcher": "hungarian", "couriers.count": 30}
    assert told["improved"] and told["trials"] == 4
    result = desim.simulate("best")
    assert (result.info.dispatcher, result.metrics["couriers"]) == ("hungarian", 30)
    seeds = [{int(run.stem) for run in kept.iterdir()} for kept in (tmp_path / "kept").iterdir()]
    fresh = set(told["confirmation"]["seeds"])
    assert sum(not each & fresh for each in seeds) == 3  # The losers never ran on them.


def test_a_key_without_effect_gives_no_gain_and_keeps_the_start(town, tmp_path):
    found = tune(town, {"couriers.capacity": (5, 50)}, "CTD", trials=4)
    assert not found.improved and "There is no gain" in " ".join(found.summary().split())
    folder = found.save(tmp_path / "out")
    assert desim.load_scenario(folder).settings.couriers.capacity is None
    assert desim.load_scenario(folder / "candidate").settings.couriers.capacity >= 5


def test_the_luckiest_of_equal_settings_is_seldom_called_a_gain(town, monkeypatch):
    """The runs are stand-ins: noise that the key only reshuffles."""

    def run(self, setups, seeds):
        def outcome(setup, seed):
            key = int(1000 * (setup.scenario.settings.couriers.capacity or 0))
            rate = np.random.default_rng([attempt, key, seed]).normal(0.8, 0.05)
            return Outcome({"completion_rate": rate, "click_to_delivery_s": 1.0})

        return [[outcome(setup, seed) for seed in seeds] for setup in setups]

    monkeypatch.setattr(Runner, "run", run)
    gains = 0
    for attempt in range(20):  # noqa: B007
        gains += tune(town, {"couriers.capacity": (5, 50)}, maximise="CR", trials=10).improved
    assert gains <= 2


def test_it_follows_a_target_to_the_least_value_though_the_search_has_easy_days(town, monkeypatch):
    """Stand-ins: capacity times range must be 400, which costs least at 20 and 20."""

    def run(self, setups, seeds):
        def outcome(couriers, seed):
            a, b = couriers.capacity or 50, couriers.range or 50
            minutes = 12_000 / (a * b) - 0.5 * (seed < 2) + 0.125 * (2 <= seed < 10)
            return Outcome(
                {"completion_rate": 1, "click_to_delivery_s": 60 * minutes, "cost": a + b}
            )

        return [[outcome(s.scenario.settings.couriers, seed) for seed in seeds] for s in setups]

    monkeypatch.setattr(Runner, "run", run)
    ranges = {"couriers.capacity": (5, 50), "couriers.range": "5m..50m"}
    found = tune(town, ranges, "cost", target="CTD<=30min", trials=40)
    assert found.adopted
    assert 40 <= found.gain.after < 40.4


def test_a_time_is_not_lowered_by_dropping_claims(town):
    found = tune(town, {"claims.patience": ["1s", "9min", "12min"]}, "CTD")
    assert found.best != {"claims.patience": "1s"}
    assert "was added" in found.summary()


def test_claims_may_be_dropped_where_their_loss_is_priced(town):
    priced = town.with_overrides({"money": {"lost_claim": 0.01, "waiting_minute": 1}})
    found = tune(priced, {"claims.patience": ["1s", "9min", "12min"]}, "priced_cost")
    assert found.best == {"claims.patience": "1s"}


def test_it_says_when_no_trial_meets_the_target(town):
    found = tune(town, {"couriers.count": [5, 7]}, "courier_hours", target="CR>=0.99")
    assert not found.meets()
    assert "No trial met the target" in " ".join(found.summary().split())


def test_every_other_day_of_a_log_is_kept_back():
    found = tune(log_of_days("2024-05-01"), {"couriers.speed": ["4m/s", "9m/s"]}, "CTD")
    assert found.confirmation.days == ["2024-05-02", "2024-05-04"]
    assert found.best == {"couriers.speed": "9m/s"}


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"minimise": None}, "give one metric"),
        ({"maximise": "CR"}, "give one metric"),
        ({"minimise": "ctdd"}, "no metric 'ctdd'"),
        ({"minimise": "cost"}, "cost is undefined"),
        ({"target": "late_share<=5%"}, "late_share is undefined"),
        ({"trials": 10**9}, "trials"),
        ({"vary": {"couriers.count": "9..2"}}, "a range rises"),
    ],
)
def test_bad_options_are_named(town, options, message):
    with pytest.raises(desim.InputError, match=message):
        tune(town, **{"vary": {"couriers.count": "2..9"}, "minimise": "CTD"} | options)
