"""Couriers' own speeds and limits, and shifts without an end."""

import re

import networkx as nx
import numpy as np
import pandas as pd
import pytest
from sample_logs import read
from small import claim, courier, scenario

import desim
from desim.experiments.ceiling import earliest_deliveries
from desim.experiments.size.fleets import Fleets
from desim.scenario.preview import preview


def test_a_couriers_own_capacity_keeps_a_heavy_claim_waiting():
    day = scenario([claim(0, 0, 900, weight=50)], [courier(speed=1, capacity=2, max_claims=3)])
    result = desim.simulate(day, "greedy")
    assert result.claims["reason"].tolist() == ["no_courier_may_take_it"]
    assert result.couriers[["capacity", "max_claims"]].values.tolist() == [[2, 3]]


def test_own_values_hold_in_the_run_its_audit_its_ceiling_and_its_repeat(tmp_path):
    claims = [claim(0, 0, 900), claim(0, 5000, 5900), claim(0, 9000, 9900)]
    couriers = [courier(0, speed="36km/h"), courier(5000, range="1km"), courier(9000, speed=3)]
    day = scenario(claims, couriers)
    run = desim.simulate(day, "hungarian").save(tmp_path / "run")
    for result in (desim.load_run(run), desim.simulate(run, "hungarian")):
        assert result.claims["delivered"].tolist() == pytest.approx([90, 900, 300])
        assert result.couriers["range"].tolist() == [np.inf, 1000, np.inf]
        assert desim.audit(result) == []
    assert earliest_deliveries(day, 0)["delivered"].tolist() == pytest.approx([90] * 3)
    result.couriers.loc[2, "speed"] = 4
    assert "settings" in {finding.rule for finding in desim.audit(result)}


def test_a_table_of_speeds_needs_no_other_and_sizing_takes_their_median():
    couriers = [courier(speed=speed, max_claims=2) for speed in (2, 8, 3)]
    day = scenario([claim(0, 0, 900)], couriers, {"couriers.speed": None})
    fleet = Fleets(day).constant(2, 1000).day().couriers
    assert (fleet["speed"].tolist(), fleet["max_claims"].tolist()) == ([3, 3], [2, 2])


def test_validate_judges_each_courier_by_their_own_limits():
    claims = [claim(0, 0, 900, weight=9), claim(0, 0, 90, weight=9), claim(0, 0, 900)]
    day = scenario(claims, [courier(capacity=10, range=100), courier(capacity=2)])
    assert "No courier may take 1 of the claims" in preview(day, 0)


def on_a_street(claims, couriers, **keys):
    graph = nx.MultiDiGraph()
    graph.add_nodes_from((at, {"x": 600.0 * at, "y": 0.0}) for at in range(4))
    graph.add_edges_from([(a, b) for a in range(4) for b in (a - 1, a + 1) if 0 <= b < 4])
    tables = {"claims": pd.DataFrame(claims), "couriers": pd.DataFrame(couriers)}
    return desim.Scenario(keys, network=graph, **tables)


def test_own_speeds_hold_on_streets():
    claims = [claim(0, 0, 600), claim(0, 1800, 1200)]
    day = on_a_street(claims, [courier(0, speed=2), courier(1800, speed=3)])
    assert desim.simulate(day, "greedy").claims["delivered"].tolist() == pytest.approx([300, 200])
    median = Fleets(day).constant(1, 1000)
    assert earliest_deliveries(median, 0)["delivered"].tolist() == pytest.approx([300, 300])


@pytest.mark.parametrize(
    ("cells", "message"),
    [
        ("speed\n0,1,0,0,0", "speed is zero"),
        ("speed\n0,1,0,0,fast", "speed is not a speed"),
        ("capacity\n0,1,0,0,-1", "capacity is negative"),
        ("max_claims\n0,1,0,0,1.5", "not a whole number"),
    ],
)
def test_impossible_values_are_bad_rows(tmp_path, cells, message):
    with pytest.raises(desim.InputError, match=message):
        read(tmp_path, None, f"start,end,x,y,{cells}")


def test_the_unit_of_speeds(tmp_path):
    roster = "start,end,x,y,speed\n0,1,0,0,18"
    assert read(tmp_path, None, roster, speed_unit="km/h").couriers["speed"] == pytest.approx([5])
    assert "65 km/h typical" in read(tmp_path, None, roster).notes[0]


def test_shifts_without_an_end_go_on_or_take_a_length(tmp_path):
    claims = [claim(f"2024-03-05 {time}", 0, 5) for time in ("11:00", "18:30")]
    couriers = [{"start": f"2024-03-0{day} 10:00", "x": 0, "y": 0} for day in (4, 5)]
    day = scenario(claims, couriers, {"log.day": "2024-03-05", "log.start": "10:30"})
    assert day.day().couriers["end"].tolist() == [np.inf]
    assert any("couriers.shift" in note for note in day.tables.notes)
    timed = day.with_overrides({"couriers.shift": "8h"})
    run = desim.simulate(timed, "greedy").save(tmp_path / "run")
    assert desim.load_scenario(run).day().couriers["end"].tolist() == [7.5 * 3600]


def test_clock_times_without_an_end_share_the_night_with_the_claims():
    claims = [claim(time, 0, 5) for time in ("22:00", "23:30", "02:00")]
    couriers = [{"start": time, "x": 0, "y": 0} for time in ("21:00", "00:30")]
    assert scenario(claims, couriers).day().couriers["start"].tolist() == [0, 3.5 * 3600]


@pytest.mark.parametrize(
    ("row", "overrides", "message"),
    [
        ({"start": 0, "off_time": 9, "x": 0, "y": 0}, {}, "'off_time' looks like 'end'"),
        (courier(), {"couriers.shift": "8h"}, "every shift in the couriers table has an end"),
        (courier(end=None), {}, "end is missing"),
    ],
)
def test_a_doubtful_end_is_refused(row, overrides, message):
    with pytest.raises(desim.InputError, match=re.escape(message)):
        scenario([claim(0, 0, 5)], [row], overrides)
