"""Weekdays, days that differ, sites from tables, preparation, and scaled logs."""

import numpy as np
import pandas as pd
import pytest
from small import assert_same_run

import desim
from desim.errors import InputError

HOUR, DAY = 3600, 86_400
FLEET = {"count": 4, "speed": "20km/h"}


def generated(claims, folder=".", **keys):
    area = {} if "source" in claims else {"area": {"width": "3km", "height": "3km"}}
    return desim.Scenario({"claims": claims, "couriers": FLEET} | area | keys, folder=folder)


def test_weekdays_follow_the_calendar_through_a_run_and_the_seed_without_a_date():
    week = {"saturday": 2, "sunday": [0] * 12 + [5] * 12}
    claims = {"rate": "10/h", "arrivals": "regular", "until": "4d", "weekdays": week}

    def by_day(scenario, seed=0):
        return np.bincount(((scenario.day(seed).claims["created"] + 1) // DAY).astype(int)).tolist()

    assert by_day(generated(claims, weekday="friday"), 2) == [240, 480, 60, 240]
    assert by_day(generated(claims, started="2024-03-02T00:00")) == [480, 60, 240, 240]
    assert by_day(generated(claims), 13) == [60, 240, 240, 240]


def test_shifts_are_worked_on_their_weekdays():
    shifts = [{"start": at, "length": "1h", "weekdays": ["tuesday"]} for at in ("0h", "3h")]
    fleet = {"speed": "5m/s", "shifts": shifts}
    scenario = generated({"rate": "1/h", "until": "4h"}, clock="22:00", couriers=fleet)
    assert [scenario.day(s).couriers["start"].tolist() for s in range(3)] == [[3 * HOUR], [0], []]


def test_days_vary_by_the_stated_spread_on_top_of_poisson():
    claims = {"rate": "20/h", "until": "600d", "day_to_day": 0.2}
    created = generated(claims).day(1).claims["created"]
    counts = np.bincount((created // DAY).astype(int))
    assert counts.mean() == pytest.approx(480, rel=0.03)
    assert counts.std() == pytest.approx(np.sqrt(480 + (0.2 * 480) ** 2), rel=0.1)
    shorter = generated(claims | {"until": "2.5d"}).day(1).claims["created"]
    assert shorter == pytest.approx(created[created < 2.5 * DAY])


@pytest.fixture
def folder(tmp_path):
    (tmp_path / "shops.csv").write_text(
        "id,lat,lon,share,preparation\na,60.17,24.94,3,5min\nb,60.18,24.96,1,\nc,60.2,24.9,0,1min\n"
    )
    (tmp_path / "homes.csv").write_text(
        "source_id,lat,lon\na,60.171,24.94\nb,60.19,24.96\na,60.172,24.94\n"
    )
    return tmp_path


SITES = {"source": {"file": "shops.csv"}, "destination": {"file": "homes.csv"}}


def test_sites_are_drawn_by_share_with_their_own_customers_and_preparation(folder):
    shape = {"distribution": "gamma", "shape": 4, "scale": "3min"}
    claims = {"rate": "4000/h", "until": "2h", "preparation": shape, **SITES}
    day = generated(claims, folder, kitchens={"hourly": [1, 2] + [1] * 22}).day(0)
    frame = pd.DataFrame(day.claims).eval("cooking = ready - created")
    assert (frame.source_id == "a").mean() == pytest.approx(0.75, abs=0.02)
    trips = frame.groupby("source_id").trip.agg(lambda trip: sorted(set(trip.round(-1))))
    assert trips.to_dict() == {"a": [110, 220], "b": [1110]}
    means = frame.groupby(["source_id", frame.created // HOUR]).cooking.mean()
    assert means.tolist() == pytest.approx([300, 600, 720, 1440], rel=0.06)
    assert (day.expected["ready"] == day.claims["ready"]).all()


def test_a_run_on_sites_is_saved_whole(folder):
    result = desim.simulate(generated({"rate": "20/h", "until": "1h", **SITES}, folder), "greedy")
    result.save(folder / "run")
    (folder / "shops.csv").unlink()
    assert desim.audit(folder / "run") == []
    assert_same_run(result, desim.simulate(folder / "run", "greedy"))


def test_a_trip_chooses_among_real_destinations(folder):
    pd.DataFrame({"x": np.arange(0, 5000, 100), "y": 0}).to_csv(folder / "line.csv", index=False)
    (folder / "one.csv").write_text("x,y\n0,0\n")
    claims = {"rate": "300/h", "until": "1h", "trip": "2030m", "source": {"file": "one.csv"}}
    assert generated(claims, folder).day(0).claims["trip"] == pytest.approx(2030)
    trips = generated(claims | {"destination": {"file": "line.csv"}}, folder).day(0).claims["trip"]
    assert np.median(trips) == 2000 and not (trips % 100).any()


@pytest.mark.parametrize(
    ("file", "text", "message"),
    [
        ("shops", "id,lat,lon\na,60.17,24.94\n", "source_id 'b' is no id"),
        ("shops", "id,lat,lon,share\na,60.17,24.94,-1\n", "share is negative: row 2"),
        ("shops", "id,lat,lon\na,60.17,24.94\nb,,24.9\n", "lat is missing: row 3"),
        ("shops", "id,lat,lon\n", "has no rows"),
        ("homes", "source_id,lat,lon\na,60.17,24.94\n", "no row for source 'b'"),
    ],
)
def test_bad_site_tables_are_refused(folder, file, text, message):
    (folder / f"{file}.csv").write_text(text)
    with pytest.raises(InputError, match=message):
        generated({"rate": "1/h", "until": "1h", **SITES}, folder)


def test_restaurants_keep_their_pace_on_every_seed():
    claims = {"rate": "9000/h", "until": "1h", "preparation": "10min"}
    scenario = generated(claims, kitchens={"spread": 0.3})
    scenario = scenario.with_overrides({"claims.source.sites": 5000})
    days = pd.concat(pd.DataFrame(scenario.day(seed).claims) for seed in (0, 1))
    cooking = (days.ready - days.created).groupby(days.source_x)
    assert cooking.std().max() < 1e-6
    assert [cooking.mean().mean(), cooking.mean().std()] == pytest.approx([600, 180], rel=0.04)


def log_of(count):
    rng = np.random.default_rng(0)
    ends = ["source_x", "source_y", "destination_x", "destination_y"]
    log = pd.DataFrame(rng.uniform(0, 2000, (count, 4)), columns=ends)
    log["created"] = rng.triangular(0, 3 * HOUR, 8 * HOUR, count)
    log["ready"] = log.created + 300
    keys = {"couriers": FLEET, "claims": {"patience": {"distribution": "expon", "scale": "1h"}}}
    return desim.Scenario(keys, claims=log)


def test_a_scaled_log_keeps_its_shape_and_includes_every_smaller_scale():
    scenario, smaller = log_of(4000), None
    hourly = np.bincount((scenario.day(0).claims["created"] // HOUR).astype(int))
    for scale in (0.5, 1, 1.4, 2.5):
        day = scenario.with_overrides({"claims.scale": scale}).day(3)
        frame = pd.DataFrame(day.claims).set_index(day.claim_ids)
        assert frame.index.is_unique and frame.created.is_monotonic_increasing
        counts = np.bincount((frame.created // HOUR).astype(int))
        assert counts == pytest.approx(scale * hourly, abs=3 * np.sqrt(hourly.max()))
        assert (frame.ready - frame.created).to_numpy() == pytest.approx(300)
        frame = frame[["created", "source_x", "cancel_at"]]
        if smaller is not None:
            pd.testing.assert_frame_equal(frame.loc[smaller.index], smaller)
        smaller = frame


@pytest.mark.parametrize("scale", [0, 0.6, 1.7])
def test_a_scaled_log_passes_the_audit_and_runs_again_from_its_folder(tmp_path, scale):
    result = desim.simulate(log_of(60).with_overrides({"claims.scale": scale}), "greedy")
    result.save(tmp_path / "run")
    assert desim.audit(result) == desim.audit(tmp_path / "run") == []
    assert_same_run(result, desim.simulate(tmp_path / "run", "greedy"))
