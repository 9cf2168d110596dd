import json
import subprocess
import sys
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from chaos import chaotic_run, random_scenario
from hypothesis import given, settings
from hypothesis import strategies as st
from small import claim, command, courier, scenario, scripted

import desim
from desim.scenario.loading import bundled_scenarios
from desim.scenario.parsing import apply_overrides, validate

SEEDS = st.integers(0, 2**32)


@settings(max_examples=20, deadline=None, derandomize=True, database=None)
@given(SEEDS, st.sampled_from(["random", "greedy", "hungarian", "insertion", "lookahead"]))
def test_whatever_the_engine_accepts_passes_the_audit(seed, dispatcher):
    day = random_scenario(seed)
    assert desim.audit(desim.simulate(day, dispatcher, seed)) == []
    assert desim.audit(chaotic_run(day, seed)) == []


@settings(max_examples=5, deadline=None, derandomize=True, database=None)
@given(SEEDS)
def test_likewise_on_streets(seed):
    assert desim.audit(chaotic_run(random_scenario(seed, streets=True), seed)) == []


@pytest.mark.parametrize("name", bundled_scenarios())
def test_bundled_scenarios_pass(name):
    assert (
        desim.audit(desim.simulate(desim.load_scenario(name, {"horizon": "3h"}), "insertion")) == []
    )


@pytest.fixture(scope="module")
def sound():
    """c0 carries q0 and q1 together, c1 is repositioned and then takes over q2, and q3 cancels."""
    claims = [
        claim(0, 10, 100, ready=25, weight=2),
        claim(0, 40, 120),
        claim(5, 500, 600),
        claim(7, 0, 9, cancel_at=33),
    ]
    overrides = {
        "couriers.max_claims": 2,
        "claims.pickup_service": "4s",
        "rules.pickup_entry": "2s",
        "rules.dropoff_exit": "3s",
    }
    script = {
        0: lambda a: a.assign("q0", "c0").reposition("c1", 450, 0),
        10: lambda a: a.assign("q1", "c0").assign("q2", "c2"),
        60: lambda a: a.move("q2", "c1"),
    }
    couriers = [courier(end=50), courier(400), courier(900)]
    result = desim.simulate(scenario(claims, couriers, overrides), scripted(script))
    assert desim.audit(result) == [] and result.metrics["delivered"] == 3
    return result


def rules_broken(result, table="claims", damage=lambda frame: frame):
    def read(name):
        return damage(result.read_table(name)) if name == table else result.read_table(name)

    return {finding.rule for finding in desim.audit(replace(result, read_table=read))}


def setting(row, column, value):
    def damage(frame):
        frame.loc[row, column] = value
        return frame

    return damage


@pytest.mark.parametrize(
    ("table", "row", "column", "value", "rule"),
    [
        ("claims", 1, "id", "q0", "identity"),
        ("claims", 0, "status", "lost", "identity"),
        ("claims", 0, "courier", "c9", "identity"),
        ("claims", 3, "status", "delivered", "fate"),
        ("claims", 3, "cancelled", 40, "cancellation"),
        ("claims", 2, "created", 6, "input"),
        ("claims", 2, "assigned", 0, "assignment"),
        ("claims", 1, "last_assigned", 13, "assignment"),
        ("claims", 2, "cancel_at", 8, "assignment"),
        ("claims", 0, "courier", "c2", "stops"),
        ("claims", 0, "delivered", 20, "stops"),
        ("claims", 0, "ready", 26, "ready"),
        ("claims", 0, "pickup_service", 5, "service"),
        ("claims", 0, "pickup_travel", 0.5, "settings"),
        ("claims", 0, "destination_y", 1, "teleporting"),
        ("claims", 0, "arrival_distance", 9, "distance"),
        ("claims", 0, "pickup_by", 28, "pickup_by"),
        ("claims", 1, "deliver_by", 100, "deliver_by"),
        ("claims", 1, "batch", 1, "load"),
        ("couriers", 0, "end", 10, "shift"),
        ("couriers", 0, "no_show", True, "shift"),
        ("couriers", 0, "speed", 0.9, "speeding"),
        ("couriers", 0, "speed", 1.1, "speed"),
        ("couriers", 0, "max_claims", 1, "max_claims"),
        ("couriers", 0, "capacity", 2.5, "capacity"),
        ("couriers", 0, "max_weight", 1, "weight"),
        ("couriers", 0, "range", 85, "range"),
        ("couriers", 0, "overtime", 0, "metrics"),
        ("legs", 1, "from_x", 30, "teleporting"),
        ("legs", 2, "arrived", 100, "speeding"),
        ("legs", 1, "departed", 20, "order"),
        ("legs", 0, "kind", "dropoff", "stops"),
        ("legs", 0, "entered", 11, "entry"),
        ("legs", 3, "left", 149, "exit"),
        ("ticks", 2, "time", 21, "ticks"),
        ("ticks", 1, "waiting", 0, "ticks"),
    ],
)
def test_a_changed_cell_is_found(sound, table, row, column, value, rule):
    assert rule in rules_broken(sound, table, setting(row, column, value))


@pytest.mark.parametrize("table", ["claims", "couriers", "legs"])
def test_lost_and_repeated_rows_and_blank_columns_are_found(sound, table):
    whole = sound.read_table(table)
    for row in whole.index:
        assert rules_broken(sound, table, lambda frame, row=row: frame.drop(index=row))
        rows = sorted([*whole.index, row])
        assert rules_broken(sound, table, lambda frame, rows=rows: frame.loc[rows])
    unused = {"from_node", "to_node", "cancelled", "pay", "row"}
    for name in set(whole.select_dtypes("number")) - unused:
        blank = {name: np.nan}
        assert rules_broken(sound, table, lambda frame, blank=blank: frame.assign(**blank)), name


@pytest.mark.parametrize(
    ("key", "value", "rule"),
    [
        ("rules.insert", False, "insert"),
        ("rules.move", False, "move"),
        ("rules.reposition", False, "reposition"),
        ("rules.divert", False, "divert"),
        ("rules.single_source", True, "single_source"),
        ("rules.pickup_within_shift", True, "pickup_within_shift"),
        ("rules.max_aboard", "90s", "max_aboard"),
        ("couriers.speed", "0.5m/s", "settings"),
        ("travel.detour", 1.2, "distance"),
        ("travel.round_up", "7s", "speeding"),
        ("travel.hourly_speed", [0.9] * 24, "speeding"),
        ("travel.slowdowns", [{"start": "0s", "end": "5s", "factor": 0.5}], "speeding"),
        ("dispatch_interval", "20s", "ticks"),
        ("dispatch_interval", "on_arrival", "ticks"),
        ("horizon", "100s", "fate"),
        ("warm_up", "1s", "metrics"),
    ],
)
def test_a_run_fails_under_rules_that_it_did_not_keep(sound, key, value, rule):
    stricter = validate(apply_overrides(sound.scenario.keys, {key: value}))
    assert rule in rules_broken(replace(sound, settings=stricter))


def test_a_wrong_type_of_courier_is_found():
    day = scenario([claim(0, 1, 2, courier_types="van")], [courier(type="van")])
    assert "type" in rules_broken(
        desim.simulate(day, "greedy"), "couriers", setting(0, "type", "x")
    )


def test_a_flattering_metric_is_found(sound):
    flattered = replace(sound, metrics=sound.metrics | {"completion_rate": 1.0})
    assert list(map(str, desim.audit(flattered))) == [
        "metrics: completion_rate is stored as 1.0, but is 0.75."
    ]


def test_short_cuts_and_flat_batteries_are_found_in_the_warehouse():
    result = desim.simulate(desim.load_scenario("warehouse", {"horizon": "2h"}), "greedy")
    assert "streets" in rules_broken(result, "paths", lambda f: f[f["share"].isin([0, 1])])
    assert "distance" in rules_broken(
        result, "legs", lambda f: f.assign(distance=f["distance"] / 2)
    )
    assert "speeding" in rules_broken(result, "couriers", setting(0, "speed", 1.0))
    assert "battery" in rules_broken(result, "legs", setting(3, "charge", 2500.0))


def test_the_command_exits_with_1_on_findings(sound, tmp_path):
    run = sound.save(tmp_path / "run")
    script = (
        "import sys, desim; assert desim.audit(sys.argv[1]) == []\n"
        "assert not {'desim.engine', 'desim.routing', 'desim.travel', 'numba'} & set(sys.modules)"
    )
    subprocess.run([sys.executable, "-c", script, run], check=True)
    pd.read_parquet(run / "legs.parquet").drop(index=1).to_parquet(run / "legs.parquet")
    done = command("audit", run, "--json")
    assert done.returncode == 1
    assert "teleporting" in [finding["rule"] for finding in json.loads(done.stdout)]
