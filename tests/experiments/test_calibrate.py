"""A log of an operation whose settings are known gives those back, and predicts other days."""

import json

import numpy as np
import pandas as pd
import pytest
import tomli_w
from pydantic_core import to_json
from small import invoke

import desim
from desim.experiments.calibrate.model import Model
from desim.experiments.days import Days
from desim.experiments.fit.measured import measure
from desim.experiments.fit.orders import orders_of
from desim.experiments.fit.week import fit_week
from desim.experiments.provenance import Alternative, Provenance, as_good_as, with_new_days
from desim.statistics.effects import effects
from desim.statistics.measures import CTD, show

ALONE = {"workers": 1, "cache": False}
TRUTH = {
    "dispatch_interval": "120s",
    "area": {"width": "4km", "height": "4km"},
    "claims": {
        "rate": "100/h",
        "until": "2h",
        "source": {"sites": 8},
        "preparation": {"distribution": "gamma", "shape": 9, "scale": "60s"},
        "pickup_service": {"distribution": "gamma", "shape": 4, "scale": "30s"},
        "dropoff_service": {"distribution": "gamma", "shape": 4, "scale": "45s"},
    },
    "kitchens": {"spread": 0.3},
    "couriers": {"count": 40, "speed": "18km/h"},
    "travel": {"detour": 1.3},
    "uncertainty": {"travel": 0.15},
}
STAGES = ["assigned", "arrived", "ready", "picked_up", "delivered", "cancelled"]


def export(folder, days, name="log", dispatcher="greedy", **keys):
    """The log and roster of these evenings, and their true mean delivery time."""
    scenario, logs, rosters = desim.Scenario(TRUTH).with_overrides(keys), [], []
    for day in days:
        result = desim.simulate(scenario, dispatcher, day)
        zero, claims = pd.Timestamp("2025-03-03 18:00") + pd.Timedelta(days=day), result.claims
        pickups = result.legs.query("kind == 'pickup' and served").set_index("claim")
        claims["arrived"] = claims["id"].map(pickups["arrived"])
        log = claims.filter(regex="^(source|destination)_[xy]$").round()
        log["order_id"], log["rider_id"] = f"{day}-" + claims["id"], f"{day}-" + claims["courier"]
        for stage in ["created", *STAGES]:
            log[f"{stage}_at"] = zero + pd.to_timedelta(claims[stage].round(), "s")
        shifts = result.couriers[["x", "y"]].assign(id=f"{day}-" + result.couriers["id"])
        logs.append(log.assign(rain=day % 2))
        rosters.append(shifts.assign(start=zero, end=zero + pd.Timedelta(hours=5)))
    paths = folder / f"{name}.csv", folder / f"{name}-shifts.csv"
    for path, parts in zip(paths, (logs, rosters), strict=True):
        pd.concat(parts).to_csv(path, index=False)
    log = pd.concat(logs)
    return *paths, (log["delivered_at"] - log["created_at"]).dt.total_seconds().mean()


def measured(log, roster=None):
    scenario = desim.propose(log, roster, every_day=True).scenario()
    orders, notes = orders_of(scenario, Days(scenario, replay=True))
    found = measure(orders, scenario)
    return scenario.with_overrides(found.keys).settings, found, notes


@pytest.fixture(scope="module")
def model(tmp_path_factory):
    folder = tmp_path_factory.mktemp("calibrated")
    log, roster, _ = export(folder, range(8))
    words = ["calibrate", log, "--couriers", roster, "--out", folder / "model", "-j1", "--no-cache"]
    assert invoke(*words).exit_code == 0
    return folder / "model"


def test_what_a_log_shows_is_measured_despite_its_slips(tmp_path):
    path, roster, _ = export(tmp_path, range(8), **{"uncertainty.no_show": 0.1})
    log = pd.read_csv(path, parse_dates=["delivered_at"])
    log.loc[::50, "delivered_at"] += pd.Timedelta(hours=7)
    log.loc[1::50, "picked_up_at"] = log["delivered_at"][1::50].astype(str)
    log.to_csv(path, index=False)
    settings, found, notes = measured(path, roster)
    assert settings.couriers.speed == pytest.approx(5, rel=0.04)
    assert settings.claims.dropoff_service.mean() == pytest.approx(180, abs=20)
    assert settings.claims.pickup_service.mean() == pytest.approx(120, abs=8)
    assert settings.uncertainty.travel == pytest.approx(0.15, abs=0.03)
    assert settings.uncertainty.no_show == pytest.approx(0.1, abs=0.04)
    assert (settings.dispatch_interval, settings.couriers.max_claims) == (120, 1)
    assert found.kitchens.spread == pytest.approx(1 / 3, abs=0.03)
    assert "impossibly fast" in notes[0]
    assert "hours later" in notes[0]


def test_batches_patience_and_a_grid_are_measured(tmp_path):
    keys = {"couriers.count": 11, "couriers.max_claims": 3, "travel.metric": "manhattan"}
    keys["claims.patience"] = {"distribution": "gamma", "shape": 4, "scale": "150s"}
    settings, _, _ = measured(*export(tmp_path, range(6), dispatcher="insertion", **keys)[:2])
    assert (settings.couriers.max_claims, settings.travel.metric) == (3, "manhattan")
    assert settings.claims.patience.mean() == pytest.approx(600, rel=0.1)


def test_orders_left_over_at_closing_are_no_sign_of_impatience(tmp_path):
    def has_patience(rows):
        log = pd.read_csv(path).drop(columns="cancelled_at")
        log.loc[log.groupby(log["created_at"].str[:10]).nth(rows).index, outcomes] = None
        log.to_csv(tmp_path / "lost.csv", index=False)
        scenario = desim.propose(tmp_path / "lost.csv", roster, every_day=True).scenario()
        orders = orders_of(scenario, Days(scenario, replay=True))[0]
        assert (orders["served"] == 0).sum() == 8
        return "patience" in Model(scenario, orders, measure(orders, scenario), []).knobs

    path, roster, _ = export(tmp_path, range(2))
    outcomes = [f"{stage}_at" for stage in STAGES[:-1]]
    assert (has_patience(slice(-4, None)), has_patience(slice(20, 24))) == (False, True)


def test_a_sample_is_told_from_a_whole_log(tmp_path):
    path, _, _ = export(tmp_path, range(6))
    assert not measured(path)[1].sample
    pd.read_csv(path)[::6].to_csv(path, index=False)
    assert measured(path)[1].sample


def test_fit_measures_with_the_same_estimator(tmp_path):
    log, roster, _ = export(tmp_path, range(3))
    fitted = desim.fit_log(log, roster).scenario().settings
    assert fitted.couriers.speed == measured(log, roster)[0].couriers.speed


def test_the_model_predicts_other_days_and_a_thinner_fleet(model, tmp_path):
    assert desim.load_scenario(model).settings.dispatcher == "greedy"
    true, told = [], []
    for count in (40, 35):
        log, roster, mean = export(tmp_path, range(10, 22), **{"couriers.count": count})
        told.append(desim.backtest(model, log, roster, 2, **ALONE).claims["simulated"].mean())
        true.append(mean)
    assert told[0] == pytest.approx(true[0], abs=60)
    assert np.diff(told) == pytest.approx(np.diff(true), rel=0.25)


def test_the_folder_says_where_each_setting_came_from(model):
    stored = json.loads((model / "calibration.json").read_text())
    sources = {each["meaning"]: each["source"] for each in stored["settings"]}
    assert (sources["Speed"], sources["Patience"]) == ("measured", "assumed")
    assert sources["Dispatcher most like yours"] == "searched"
    assert len(stored["fitted_days"]) == 6
    assert stored["check"]["unseen"]
    assert stored["check"]["grade"] != "poor"
    assert "# Measured. Speed: " in (model / "scenario.toml").read_text()
    assert "days that it had not seen" in (model / "report.html").read_text()


def test_new_days_have_the_real_restaurants_and_volume(model):
    scenario, log = desim.load_scenario(model / "new-days.toml"), desim.load_scenario(model).day()
    days = [scenario.day(seed) for seed in range(14)]
    assert np.mean([len(day.claims["created"]) for day in days]) == pytest.approx(200, rel=0.08)
    assert set(days[0].claims["source_x"].round()) == set(log.claims["source_x"].round())
    assert len(days[0].couriers["start"]) == 40


def test_sizing_takes_the_new_days_with_the_users_changes(model):
    changed = desim.load_scenario(model, {"couriers.pay.per_claim": 4, "dispatch_interval": "7min"})
    drawn = with_new_days(changed).settings
    assert drawn.claims.generated
    assert (drawn.couriers.pay.per_claim, drawn.dispatch_interval) == (4, 420)
    assert with_new_days(changed.with_overrides({"horizon": "30h"})) is None
    assert "new-days.toml stands in" in desim.size(model, "99% within 1min").notes[0]


def test_shuffled_outcomes_change_no_simulated_time(model, tmp_path):
    path, roster, _ = export(tmp_path, [30, 31])
    honest = desim.backtest(model, path, roster, 2, by=["rain"], **ALONE)
    log, outcomes = pd.read_csv(path), ["rider_id", *(f"{stage}_at" for stage in STAGES)]
    log[outcomes] = log[outcomes].sample(frac=1, random_state=0).to_numpy()
    log.to_csv(path, index=False)
    shuffled = desim.backtest(model, path, roster, 2, **ALONE)
    simulated = honest.claims.filter(regex="^(id|seed|simulated)")
    pd.testing.assert_frame_equal(shuffled.claims[simulated.columns], simulated)
    assert not shuffled.claims["observed"].equals(honest.claims["observed"])
    assert len(simulated) == 2 * len(log)
    assert (honest.unseen, len(honest.breakdowns["rain"].groups)) == (True, 2)


def test_a_wrong_model_is_called_wrong(model):
    slow = desim.backtest(model, seeds=1, overrides={"couriers.speed": "12km/h"}, **ALONE)
    assert slow.verdict.grade == "poor"
    assert "too slow" in slow.verdict.sentences[0]
    assert (slow.scores["days"], slow.claims["date"].nunique()) == (2, 8)
    scored = slow.claims[slow.claims["scored"]]
    assert slow.scores["bias_s"] == pytest.approx((scored["simulated"] - scored["observed"]).mean())


def test_faults_are_named(model, tmp_path):
    log, _, _ = export(tmp_path, [40])
    with pytest.raises(desim.InputError, match="roster has no shift on 1 of"):
        desim.backtest(model, log, **ALONE)
    with pytest.raises(desim.InputError, match="replays no orders"):
        desim.backtest("easy", **ALONE)
    pd.read_csv(log)[:50].to_csv(log, index=False)
    with pytest.raises(desim.InputError, match="needs 100 orders with a delivery time"):
        desim.calibrate(log, **ALONE)
    pd.read_csv(log).filter(regex="source|destination|created").to_csv(log, index=False)
    with pytest.raises(desim.InputError, match="no column says when orders were delivered"):
        desim.calibrate(log, **ALONE)


def test_staffing_answers_span_the_settings_that_fit_as_well(tmp_path):

    keys = TRUTH | {"dispatcher": "greedy", "claims": TRUTH["claims"] | {"until": "1h"}}
    (tmp_path / "scenario.toml").write_text(tomli_w.dumps(keys))
    slower = Alternative("slower", {"couriers.speed": ("18km/h", "13km/h")})
    (tmp_path / "calibration.json").write_bytes(to_json(Provenance({}, 0.0, False, [slower])))
    fewer = {"variants": {"fewer": {"couriers.count": 34}}, "seeds": 2, **ALONE}
    scenario = desim.load_scenario(tmp_path)
    (other,) = as_good_as(scenario).values()
    compared = [desim.compare(each, **fewer) for each in (scenario, other)]
    ends = sorted(each.gaps(*each.pairs[0], CTD).mean() for each in compared)
    assert as_good_as(scenario.with_overrides({"couriers.speed": "20km/h"})) == {}
    assert " to ".join(show(end, CTD, True) for end in ends) in compared[0].doubts[0]
    sized = desim.size(scenario, "CTD<=32min", seeds=2, plan=False, **ALONE)
    assert sized.fleets_alike["slower"] > sized.fleet.couriers
    assert f"{sized.fleet.couriers} to {sized.fleets_alike['slower']}" in sized.account().lead[1]


def test_groups_are_believed_as_far_as_their_samples_allow():
    rng = np.random.default_rng(0)
    true, groups = rng.normal(0, 1, 400), rng.integers(0, 400, 1600)
    values = true[groups] + rng.normal(0, 2, 1600)
    # With four values each, theory halves the variance of 1 that plain means would miss by.
    assert np.mean((effects(values, groups, 400) - true) ** 2) == pytest.approx(0.53, abs=0.07)
    assert np.abs(effects(rng.normal(0, 2, 1600), groups, 400)).max() < 0.5


def test_weekdays_are_told_from_day_to_day_chance():
    rng, factors = np.random.default_rng(0), np.array([0.8, 0.8, 0.9, 1, 1.3, 1.3, 0.9])
    day = np.repeat(np.arange(70), rng.poisson(300 * np.tile(factors, 10) * rng.normal(1, 0.1, 70)))
    week = fit_week(day * 86_400 + rng.uniform(40_000, 70_000, len(day)), day, day % 7)
    assert week.factors == pytest.approx(factors, abs=0.08)
    assert week.day_to_day == pytest.approx(0.1, abs=0.025)
    assert not week.own_hours
