import io
import json
import signal
import sys
from itertools import product
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from small import claim, courier, scenario

import desim
from desim.cli import main
from desim.experiments.size.rostering import Roster, apportion, courier_hours, hour_edges, on_duty
from desim.experiments.size.searching import smallest
from desim.statistics.targets import parse_targets


def size(day, target, seeds=3, **options):
    return desim.size(day, target, "greedy", seeds, workers=1, **options)


def bursts(counts, **more):
    """So many claims early in each hour, which take 50 min where they are and cannot wait."""
    times = [3600 * hour + 60 for hour, count in enumerate(counts) for _ in range(count)]
    return [claim(t, 0, 0, cancel_at=t + 30, dropoff_service=3000, **more) for t in times]


def test_a_log_gets_the_fleet_and_the_plan_that_can_be_worked_out(tmp_path):
    day = scenario(bursts([2, 7, 3, 0, 1]), [courier()], {"dispatch_interval": "1min"})
    found = size(day, "CR>=100%", 2, shortest_shift="1h")
    assert found.fleet.couriers == 7
    assert found.plan.on_duty(found.edges).tolist() == [2, 7, 3, 0, 1]
    assert any("this one day" in note for note in found.notes)
    folder = found.save(tmp_path / "plan")
    metrics = desim.simulate(folder, "greedy").metrics
    assert (metrics["completion_rate"], metrics["courier_hours"]) == (1, 13)
    assert json.loads((folder / "sizing.json").read_text())["fleet"]["couriers"] == 7


def test_the_fleet_is_the_one_that_erlangs_loss_formula_gives():
    """With 5 couriers' worth of work, 7 couriers lose 12.1% of the claims and 8 lose 7.0%."""
    claims = {"rate": "30/h", "patience": "0s", "trip": "0m", "dropoff_service": "10min"}
    keys = {"dispatch_interval": "on_arrival", "area": {"width": "1m", "height": "1m"}}
    keys |= {"claims": claims | {"until": "20h"}, "couriers": {"count": 1, "speed": "1km/s"}}
    found = size(desim.Scenario(keys), "CR >= 0.9", plan=False)
    assert found.feasible
    assert found.fleet.couriers == 8
    assert min(found.fleet.seeds) >= max(map(len, found.tried.values()))


def test_a_plan_with_types_holds_on_other_days(town):
    types = {"bike": {"speed": "4m/s", "share": 2}, "van": {"speed": "8m/s"}}
    hourly = [10, 60, 60, 10] + [0] * 20
    day = town.with_overrides(
        {"couriers.types": types, "claims.hourly": hourly, "horizon": None, "claims.until": "4h"}
    )
    found = size(day, "CR ≥ 0.9 and 80% delivered within 25 min", shortest_shift="1h")
    assert found.plan.confirmed
    assert not set(found.plan.seeds) & set(found.fleet.seeds)
    assert found.plan.courier_hours < 0.8 * found.fleet.courier_hours
    mix = found.plan.shifts.groupby("type")["count"].sum()
    assert abs(mix["bike"] - 2 * mix["van"]) <= 2
    runs = [desim.simulate(found.plan.scenario, "greedy", seed).claims for seed in range(500, 520)]
    assert np.mean([(run["status"] == "delivered").mean() for run in runs]) >= 0.9
    assert np.mean([(run["delivered"] - run["created"] <= 1500).mean() for run in runs]) >= 0.8


def test_a_tables_types_and_time_zero_are_kept():
    def dated(rows, *columns):
        table, start = pd.DataFrame(rows), pd.Timestamp("2024-03-05 08:00")
        return table.assign(**{c: start + pd.to_timedelta(table[c], "s") for c in columns})

    claims = dated(bursts([0, 0, 4], courier_types="van"), "created", "cancel_at")
    couriers = dated([courier(type="van"), courier(type="bike")], "start", "end")
    day = desim.Scenario({"couriers": {"speed": "1m/s"}}, claims=claims, couriers=couriers)
    found = size(day, "CR>=1", 2, plan=False)
    assert found.fleet.shifts.set_index("type")["count"]["van"] == 4
    assert found.fleet.scenario.day().claims["created"][0] == day.day().claims["created"][0]


def test_it_says_when_no_fleet_can_do_it(town, tmp_path):
    found = size(town, "99% within 2min", progress=pytest.fail)
    assert not found.feasible
    assert "Even with a courier at every source" in found.summary()
    assert not (found.save(tmp_path / "none") / "scenario.toml").exists()
    found = size(town, "CTD<=1min", max_couriers=40)
    assert found.fleet is None
    assert "No fleet of up to 40 couriers" in found.summary()


def test_a_time_target_is_not_met_by_dropping_claims(town):
    found = size(town, "CTD <= 1h", plan=False)
    assert found.mean(found.fleet.values, "completion_rate").mean > 0.8


def test_a_target_that_the_scenario_cannot_measure_is_refused(town):
    with pytest.raises(desim.InputError, match="late_share is undefined"):
        size(town, "late_share<=5%")


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("cr>=95%, p90 <= 45min", [(True, 0.95), (False, 2700)]),
        ("CR ≥ 0.95 and 90% delivered within 45 min", [(True, 0.95), (True, 0.9)]),
        ("completion_rate>=0.95,90% in 1h", [(True, 0.95), (True, 0.9)]),
        ("click_to_delivery_s<1800", [(False, 1800)]),
    ],
)
def test_targets_as_they_are_typed(text, expected):
    assert [target[1:3] for target in parse_targets(text)] == expected


@pytest.mark.parametrize(
    "text", ["", "CR>=95", "CR<=0.9", "CR>=0,95", "cost>=5", "9% within 4", "x"]
)
def test_unclear_targets_are_refused(text):
    with pytest.raises(desim.InputError, match="target"):
        parse_targets(text)


def test_the_search_finds_every_threshold():
    for answer, guess, step in product(range(1, 45), (1, 7, 40), (0.02, 1.0)):
        assert smallest(answer.__le__, guess, 40, step) == (answer if answer <= 40 else None)


def test_shifts_cover_the_need_with_the_fewest_hours():
    edges = hour_edges(0.0, 4 * 3600.0)
    covers = np.array([[1, 1, 0, 0], [0, 1, 1, 0], [0, 0, 1, 1], [1, 1, 1, 0], [0, 1, 1, 1]])
    every = np.array(list(product(range(4), repeat=5))) @ covers
    for wanted in np.random.default_rng(0).integers(0, 4, (20, 4)):
        shifts = Roster(edges, 2, 3).cover(wanted)
        assert (on_duty(shifts, edges) >= wanted).all()
        assert courier_hours(shifts) == every[(every >= wanted).all(axis=1)].sum(axis=1).min()


def test_one_more_courier_takes_none_from_another_hour():
    shares = np.array([0.0, 5.0, 0.3, 2.0])
    counts = np.array([apportion(shares, total) for total in range(74)])
    assert (np.diff(counts, axis=0) >= 0).all()
    assert counts[-1].tolist() == [0, 50, 3, 20]


def test_a_terminal_without_our_signs_still_gets_the_result(town, monkeypatch):
    monkeypatch.setattr(sys, "stdout", io.TextIOWrapper(io.BytesIO(), "cp1252"))
    monkeypatch.setattr(signal, "signal", lambda *_: None)
    words = "desim size town.toml --target CR>=0.5 -d greedy --seeds 2 --no-plan -j 1 --out 東"
    monkeypatch.setattr(sys, "argv", words.split())
    with pytest.raises(SystemExit, match=r"^0$"):
        main()
    sys.stdout.seek(0)
    printed = sys.stdout.read()
    assert "CR >= 50" in printed and "Saved in \\u6771" in printed
    assert Path("東", "fleet.toml").is_file()
