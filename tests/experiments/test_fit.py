import json

import numpy as np
import pandas as pd
import pytest
from scipy import stats
from small import invoke

import desim
from desim.scenario.distributions import Durations
from desim.statistics.shapes import fit_distribution

RATES = {11: 40, 12: 120, 19: 80}
SPOTS = np.array([[20_000, 5000], [24_000, 8000]])


def known_log(days, rates=RATES):
    rng = np.random.default_rng(1)
    hours = [day * 24 + hour for day in range(days) for hour in rates]
    hours = np.repeat(hours, rng.poisson(list(rates.values()) * days))
    count = len(hours)
    created = pd.Timestamp("2024-03-01") + pd.to_timedelta(hours + rng.random(count), "h")
    source = SPOTS[(rng.random(count) < 0.25).astype(int)] + rng.normal(0, 300, (count, 2))
    trip = rng.gamma(3, 400, count) * np.exp(2j * np.pi * rng.random(count))
    return pd.DataFrame(
        {
            "created": created,
            "ready": created + pd.to_timedelta(rng.lognormal(np.log(600), 0.4, count), "s"),
            "source_x": source[:, 0],
            "source_y": source[:, 1],
            "destination_x": source[:, 0] + trip.real,
            "destination_y": source[:, 1] + trip.imag,
        }
    )


def fit_of(log, couriers=None):
    fleet = {"speed": "15km/h"} | ({"count": 9} if couriers is None else {})
    return desim.fit_log(desim.Scenario({"couriers": fleet}, claims=log, couriers=couriers))


def test_the_fit_recovers_a_known_process():
    fit = fit_of(known_log(12))
    claims = fit.scenario().settings.claims
    assert (fit.fitted.days, fit.held_out.days, fit.scenario().settings.couriers.count) == (9, 3, 9)
    np.testing.assert_allclose(claims.hourly, [RATES.get(h, 0) for h in range(24)], rtol=0.15)
    big, small = claims.source.hot_spots
    np.testing.assert_allclose([small.x - big.x, small.y - big.y], SPOTS[1] - SPOTS[0], atol=50)
    np.testing.assert_allclose([big.share, big.spread, small.spread], [0.75, 300, 300], rtol=0.07)
    assert claims.trip.mean() == pytest.approx(1200, rel=0.04)
    assert claims.preparation.mean() == pytest.approx(600 * np.exp(0.08), rel=0.04)
    assert max(abs(fit.checks[name]) for name in ("volume", "hours", "trips")) < 0.08


def test_trips_head_for_the_real_destinations():
    log = known_log(2)
    log["destination_x"] = log["source_x"] + (log["destination_x"] - log["source_x"]).abs()
    claims = fit_of(log).generated.claims
    assert np.mean(claims["destination_x"] > claims["source_x"]) > 0.7


def test_held_out_days_reach_the_saved_model_but_not_the_check():
    log = known_log(4)
    last = log[log["created"].dt.day == 4]
    fit = fit_of(pd.concat([log, last, last]))
    daily = sum(fit.scenario().settings.claims.hourly)
    assert daily == pytest.approx((len(log) + 2 * len(last)) / 4, 0.02)
    assert fit.checks["volume"] == pytest.approx(-2 / 3, abs=0.05)


def test_part_of_a_night_gives_nights_like_it_with_shifts():
    log = known_log(1, {23: 400, 24: 400})
    log = log[log["created"].between("2024-03-01 23:30", "2024-03-02 00:30")]
    starts = ["22:00"] * 30 + ["00:10"] * 10
    roster = pd.DataFrame({"start": starts, "end": "02:00", "x": 20_000, "y": 5000, "type": "van"})
    fit = fit_of(log, roster)
    day = fit.scenario().day(3)
    assert (fit.held_out, day.clock) == (None, 23.5 * 3600)
    assert len(day.claims["created"]) == pytest.approx(len(log), rel=0.2)
    assert day.claims["created"].max() < 3600
    assert (len(day.couriers["start"]), *day.type_names) == (40, "van")


@pytest.mark.parametrize("shape", ["constant", "few", "two humps", "many zeros"])
def test_awkward_distributions_are_reproduced(shape):
    rng = np.random.default_rng(0)
    real = {
        "constant": np.full(5000, 90.0),
        "few": rng.choice([300.0, 600, 900], 5000, p=[0.2, 0.7, 0.1]),
        "two humps": rng.normal(rng.choice([300, 1500], 5000, p=[0.35, 0.65]), 60),
        "many zeros": rng.exponential(200, 5000) * (rng.random(5000) < 0.7),
    }[shape]
    drawn = Durations.model_validate(fit_distribution(real, "s")).draw(0, "test", 20_000)
    assert stats.ks_2samp(real, drawn).statistic < 0.05


def test_the_command_writes_a_scenario_and_a_plot(tmp_path):
    known_log(2).to_csv(tmp_path / "log.csv", index=False)
    words = ["fit", str(tmp_path / "log.csv"), "--out", str(tmp_path / "days.toml"), "--json"]
    printed = json.loads(invoke(*words).stdout)
    assert (printed["fitted_days"], printed["held_out_days"]) == (1, 1)
    assert (tmp_path / "days.png").read_bytes().startswith(b"\x89PNG")
    day = desim.load_scenario(tmp_path / "days.toml").day()
    assert len(day.claims["created"]) == pytest.approx(240, rel=0.3)


def test_couriers_own_speeds_and_limits_become_their_types():
    roster = pd.DataFrame({"type": ["van"] * 3 + ["bike"], "speed": [8, 9, 7, 4], "capacity": 30})
    roster = roster.assign(start="11:00", end="20:00", x=20_000, y=5000)
    types = fit_of(known_log(1), roster).scenario().types
    assert {name: (kind.speed, kind.capacity) for name, kind in types.items()} == {
        "van": (8, 30),
        "bike": (4, 30),
    }


def test_a_handful_of_claims_is_refused():
    with pytest.raises(desim.InputError, match="at least 30 claims"):
        fit_of(known_log(1).head(10))
