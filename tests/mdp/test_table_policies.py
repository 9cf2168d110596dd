import json
import shutil
from pathlib import Path

import numpy as np
import pytest
from safetensors.numpy import load_file
from small import claim, command, courier, scenario

import desim
from desim.dispatchers.tabular.learner import TableLearner
from desim.dispatchers.tabular.tables import Zones
from desim.dispatchers.tabular.warehouse_learning import first_table, sample_day
from desim.dispatchers.tabular.warehouse_policy import (
    CARRY,
    FIRST_MOVE,
    WarehousePolicy,
)
from desim.dispatchers.tabular.zone_learning import delivery_steps, plot_zone_values
from desim.dispatchers.tabular.zone_value import FLAT, ValueTable, ZoneValue
from desim.plots.style import new_figure
from desim.training import train

STORED = Path(__file__).parent / "format-1"
SHORT_CITY = {"couriers.max_claims": 1, "claims.scale": 1.5, "horizon": "3h"}
SMALL = {"rounds": 1, "days": 1, "check_days": 1}


@pytest.fixture
def no_plots(monkeypatch):
    monkeypatch.setattr(TableLearner, "finish", lambda _, selected: selected)
    monkeypatch.setattr("desim.training.loop.save_training_plot", lambda *_: None)


def test_the_table_sends_a_courier_towards_the_better_zone():
    # The stored table values the east, from x = 0 on, at twice the west.
    day = scenario([claim(0, 0, -100), claim(0, 0, 120)], [courier()])
    flat = desim.simulate(day, "zone-value:table=flat").claims
    valued = desim.simulate(day, f"zone-value:table={STORED / 'zone-value.json'}").claims
    assert (flat.assigned.idxmin(), valued.assigned.idxmin()) == (0, 1)


def test_priority_outweighs_the_table():
    day = scenario([claim(0, 0, 120), claim(0, 0, -900, priority=0.1)], [courier()])
    assert desim.simulate(day, ZoneValue(STORED / "zone-value.json")).claims.assigned[1] == 0


def test_values_change_steadily_between_periods_and_hold_beyond_them():
    table = ValueTable.load(STORED / "zone-value.json")
    assert table.value(1, np.array([-99, 1800, 3600, 5400, np.inf])).tolist() == [2, 2, 3, 4, 4]
    image = plot_zone_values(table, 1, new_figure().add_subplot()).images[0]
    assert image.get_array().tolist() == [[2, 4], [2, 4]]


def test_a_day_becomes_steps_from_one_delivery_to_the_next():
    day = scenario([claim(0, -60, 60), claim(3540, 60, -60)], [courier(-60, end=7200)])
    result = desim.simulate(day.with_overrides({"horizon": "3h"}), "greedy")
    steps = delivery_steps(result, ValueTable.load(STORED / "zone-value.json"))
    assert (steps.state.tolist(), steps.next_state.tolist()) == ([2, 3, 6], [3, 6, 6])
    assert (steps.duration.tolist(), steps.last.tolist()) == ([2, 59, 59], [False, False, True])
    assert steps.reward == pytest.approx([0.98**2, 0.98**59, 0])


def test_an_idle_courier_moves_to_the_better_zone_and_the_move_is_no_step():
    table = ValueTable.load(STORED / "zone-value.json")
    claims, couriers = [claim(0, 60, 120)], [courier(60, end=7200), courier(-60, 60, 7200)]
    day = scenario(claims, couriers, {"horizon": "2h"})
    assert "reposition" not in set(desim.simulate(day, ZoneValue(table)).legs.kind)
    result = desim.simulate(day, ZoneValue(table := table.changed(moves=True)))
    moves = result.legs[result.legs.kind == "reposition"]
    assert moves[["courier", "to_x", "arrived"]].to_numpy().tolist() == [["c1", 60, 300]]
    steps = delivery_steps(result, table)
    assert (steps.state.tolist(), steps.duration.tolist()) == ([3, 3, 2, 3], [1, 119, 2, 115])


def test_the_table_of_commute_beats_the_flat_one():
    ours, flat = (desim.simulate("commute", name) for name in ("zone-value", ZoneValue("flat")))
    assert ours.metrics["completion_rate"] > flat.metrics["completion_rate"] + 0.1
    assert desim.audit(ours) == []


@pytest.mark.parametrize(
    ("name", "keys"),
    [("marketplace", {}), ("dark-store", {}), ("hard-pooled", {"rules.divert": False})],
)
def test_moves_are_legal_in_other_operations(name, keys):
    day = desim.load_scenario(name, keys | {"horizon": "1h"})
    zones = Zones.covering(day, 0, 2)
    table = FLAT.changed(zones=zones.model_dump(), values=[[1.0, 3.0, 9.0, 27.0]], moves=True)
    assert desim.audit(desim.simulate(day, ZoneValue(table))) == []


def test_the_bundled_warehouse_table_waits_less_than_its_start():
    day = desim.load_scenario("warehouse")
    ours, start = (
        sum(desim.simulate(day, policy, seed).metrics["total_waiting_s"] for seed in range(3))
        for policy in ("warehouse-policy", WarehousePolicy(first_table(day)))
    )
    assert ours < 0.97 * start


def test_the_bundled_table_beats_hungarian_and_is_not_used_elsewhere():
    city = desim.load_scenario("city", SHORT_CITY)
    ours, theirs = (desim.simulate(city, name).metrics for name in ("zone-value", "hungarian"))
    assert ours["delivered"] > theirs["delivered"]
    elsewhere = desim.load_scenario("easy", {"horizon": "30min"})
    with pytest.warns(UserWarning, match="no table for 'easy'"):
        metrics = desim.simulate(elsewhere, "zone-value").metrics
    assert metrics == desim.simulate(elsewhere, ZoneValue("flat")).metrics


@pytest.mark.parametrize("table", ["bundled", STORED / "warehouse-policy.json"])
def test_stored_warehouse_policies_wait_less_than_greedy(table):
    day = desim.load_scenario("warehouse", {"charging.below": 0.5})
    result, greedy = desim.simulate(day, WarehousePolicy(table)), desim.simulate(day, "greedy")
    assert result.metrics["completion_rate"] == 1
    assert result.metrics["total_waiting_s"] < 0.85 * greedy.metrics["total_waiting_s"]
    assert desim.audit(result) == []


@pytest.mark.parametrize("rules", [{}, {"divert": False}, {"reposition": False}])
def test_random_choices_are_legal_even_on_a_tiny_battery(rules):
    keys = {"horizon": "1h", "couriers.battery": "200m", "charging.full_in": "1min", "rules": rules}
    day = desim.load_scenario("warehouse", keys)
    steps = sample_day(day, first_table(day), seed=0, epsilon=1.0)
    assert set(steps.action) == set(range(7))
    assert not steps.terms["shorter queue"][steps.action != CARRY].any()
    assert (steps.terms["energy"][steps.action >= FIRST_MOVE] <= 0).all()
    assert steps.last.sum() == 12


@pytest.mark.parametrize("method", ["value-iteration", "td"])
def test_training_learns_that_the_centre_is_worth_more(tmp_path, method):
    city = desim.load_scenario("city", SHORT_CITY)
    options = SMALL | {"days": 4, "zones": 3, "method": method, "moves": False}
    train(city, "zone-value", tmp_path, options=options)
    assert np.mean(ValueTable.load(tmp_path).values, axis=0).argmax() == 4
    assert (tmp_path / "value-map.png").exists()


def test_a_resumed_training_ends_as_an_unbroken_one(tmp_path, no_plots):
    day = desim.load_scenario("warehouse", {"horizon": "30min"})
    for folder, rounds, resume in [("a", 2, False), ("b", 1, False), ("b", 2, True)]:
        options = SMALL | {"rounds": rounds, "caution": 0}
        train(day, "warehouse-policy", tmp_path / folder, resume=resume, options=options)
    whole, resumed = (load_file(tmp_path / folder / "checkpoint.safetensors") for folder in "ab")
    np.testing.assert_equal(whole, resumed)
    assert whole["state/rounds"] == 2
    assert whole["state/times"].sum() > 50


@pytest.mark.parametrize(
    ("name", "policy", "zones"), [("warehouse", "warehouse-policy", 1), ("hard", "zone-value", 2)]
)
def test_a_folder_of_the_first_release_resumes(tmp_path, no_plots, name, policy, zones):
    folder = shutil.copytree(STORED / f"{policy}-training", tmp_path / "copy")
    day, options = desim.load_scenario(name, {"horizon": "1h"}), SMALL | {"zones": zones}
    stored = desim.simulate(day, f"{policy}:table={folder}").metrics
    with pytest.raises(desim.InputError, match="other zones"):
        train(day, policy, folder, resume=True, options=options | {"zones": 3})
    (same,) = train(day, policy, folder, resume=True, options=options)
    assert (same["rounds"], same["click_to_delivery_s"]) == (1, stored["click_to_delivery_s"])
    (more,) = train(day, policy, folder, resume=True, options=options | {"rounds": 2})
    assert more["rounds"] == 2


def test_the_command_trains_within_its_budget_and_names_the_dispatcher(tmp_path):
    words = ["warehouse", "--policy", "warehouse-policy", "--set", "horizon=30min", "--out", "w"]
    done = command(
        "train", *words, "--option", "check_days=1", "--time", "1ms", "--json", cwd=tmp_path
    )
    (summary,) = json.loads(done.stdout)
    assert (summary["dispatcher"], summary["rounds"]) == ("warehouse-policy:table=w", 1)
    assert {"table.json", "policy-map.png", "gamma.png"} <= {p.name for p in tmp_path.glob("w/*")}


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"format": 3}, "Upgrade desim"),
        ({"policy": "warehouse-policy"}, "for the policy 'warehouse-policy'"),
        ({"values": [[1.0]]}, "needs 4 zones"),
        ({"gamma": float("nan")}, "gamma"),
        ({"format": None}, "states no format"),
    ],
)
def test_an_unusable_table_is_refused(tmp_path, change, message):
    stated = json.loads((STORED / "zone-value.json").read_text()) | change
    (tmp_path / "table.json").write_text(json.dumps(stated))
    with pytest.raises(desim.InputError, match=message):
        ZoneValue(tmp_path)


@pytest.mark.parametrize(
    ("policy", "options", "message"),
    [
        ("warehouse-policy", {}, "needs a scenario with batteries"),
        ("zone-value", {"round": 1}, "Did you mean 'rounds'"),
        ("zone-value", {"gamma": 1.5}, "--option gamma"),
    ],
)
def test_a_training_that_cannot_work_is_refused(tmp_path, policy, options, message):
    with pytest.raises(desim.InputError, match=message):
        train("easy", policy, tmp_path, options=options)
