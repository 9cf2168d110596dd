"""A run is reused only while all that decides it is known to be unchanged, or on request."""

import json
import os
import sys
from pathlib import Path

import networkx as nx
import pytest
from small import ROOT, invoke

import desim
from desim.experiments.runs import cache, runner

LATE = """
import desim
from desim.dispatchers.greedy import Greedy
{}

class Late:
    def __init__(self, weights=None):
        self.start = {}

    def __call__(self, gamble):
        return Greedy()(gamble) if gamble.now >= self.start else desim.Assignment()
"""


@pytest.fixture
def made(monkeypatch):
    """The seeds of the dispatchers' runs that were really carried out."""
    seeds, carry_out = [], runner.carry_out

    def counting(setup, seed):
        seeds.extend([seed] if setup.contender else [])
        return carry_out(setup, seed)

    monkeypatch.setattr(runner, "carry_out", counting)
    return seeds


def rate(scenario, dispatcher, **options):
    found = desim.compare(scenario, {"it": dispatcher}, 1, workers=1, **options)
    return found.mean("it", "CR").mean


def test_only_new_seeds_are_run_and_the_cache_is_json(town, made):
    first = desim.compare("town.toml", "greedy", 3, workers=1)
    second = desim.compare("town.toml", "greedy", 5, workers=1)
    assert made == [0, 1, 2, 3, 4]
    assert second.values["greedy"][:3] == first.values["greedy"]
    entries = list(Path("cache").glob("*/*"))
    assert all(json.loads(entry.read_text())["metrics"] for entry in entries)
    for entry in entries:
        entry.write_text(entry.read_text()[:20])
    assert desim.compare("town.toml", "greedy", 5, workers=1) == second


ELSEWHERE = "import sys; sys.path.insert(0, 'lib'); import helper"
IF_THERE = "int(open('start').read()) if __import__('os').path.exists('start') else 0"


@pytest.mark.parametrize(
    ("imports", "start", "file", "text"),
    [
        ("import helper", "helper.START", "own/helper.py", "START = {}"),
        (ELSEWHERE, "helper.START", "lib/helper.py", "START = {}"),
        ("from kit import a", "a.START", "own/kit/b.py", "START = {}"),
        ("from importlib import *", "import_module('kit.b').START", "own/kit/b.py", "START = {}"),
        ("", IF_THERE, "start", "{}"),
    ],
)
def test_a_users_code_runs_as_it_is_now(town, write, monkeypatch, imports, start, file, text):
    monkeypatch.setattr(sys, "dont_write_bytecode", False)
    write("own/late.py", LATE.format(imports, start))
    write("own/kit/a.py", "from .b import START")
    if file == "start":
        assert rate(town, "own/late.py:Late") == rate(town, "greedy")
    for value in (1000, 5000):
        write(file, text.format(value))
        os.utime(file, (1e9, 1e9))
        write("plain.py", LATE.format("", value))
        assert rate(town, "own/late.py:Late") == rate(town, "plain.py:Late", cache=False)


def test_a_module_that_the_caller_imported_is_read_anew_and_put_back(town, write, monkeypatch):
    write("tardy.py", LATE.format("", 0))
    monkeypatch.setattr(sys, "dont_write_bytecode", True)
    monkeypatch.syspath_prepend(".")
    monkeypatch.setitem(sys.modules, "tardy", imported := __import__("tardy"))
    write("tardy.py", LATE.format("", 9000))
    assert rate(town, "tardy:Late") == 0
    assert sys.modules["tardy"] is imported


def test_an_edit_during_an_experiment_does_not_reach_its_runs(town, write):
    write("late.py", LATE.format("import helper", f"helper.START + ({IF_THERE})"))
    write("helper.py", "START = 1000")
    write("plain.py", LATE.format("", 1000))
    edited = rate(town, "late.py:Late", progress=lambda *_: write("helper.py", "START = 9000"))
    assert edited == rate(town, "plain.py:Late") > 0


@pytest.mark.parametrize(
    "command",
    [
        "compare town.toml",
        "sweep town.toml --vary couriers.count=3,4",
        "size town.toml --target CR>=0.5 --no-plan",
    ],
)
def test_a_users_runs_are_reused_only_on_resume(town, write, made, command):
    def runs_made(more=""):
        made.clear()
        words = f"{command} -d late.py:Late --seeds 2 --workers 1 {more}".split()
        return invoke(*words).stdout, len(made)

    write("late.py", LATE.format("", 0))
    printed, count = runs_made()
    assert count >= 2
    assert [runs_made(), runs_made("--resume")] == [(printed, count), (printed, 0)]
    write("late.py", LATE.format("", 1))
    assert runs_made("--resume")[1] >= 2


def test_resuming_goes_on_from_the_latest_start_only(town, write, made):
    def interrupt(done, asked):
        if asked - done == 3:
            raise KeyboardInterrupt

    write("late.py", LATE.format("", IF_THERE))
    desim.compare(town, "late.py:Late", 5, workers=1)
    write("start", "9000")
    with pytest.raises(KeyboardInterrupt):
        desim.compare(town, "late.py:Late", 5, workers=1, progress=interrupt)
    made.clear()
    resumed = desim.compare(town, "late.py:Late", 5, workers=1, resume=True)
    assert resumed.series("late.py:Late", "delivered").tolist() == [0] * 5
    assert made == [2, 3, 4]


def test_an_object_is_never_kept_and_resuming_needs_the_cache(town, made):
    for _ in range(2):
        rate(town, lambda gamble: desim.Assignment(), resume=True)
    assert len(made) == 2
    with pytest.raises(desim.InputError, match="not both"):
        rate(town, "greedy", resume=True, cache=False)


def test_a_changed_file_of_a_built_in_dispatcher_is_noticed(town, write, made):
    table = (ROOT / "dispatchers" / "tabular" / "zone-value.json").read_text()
    for text in (table, table, table + "\n"):
        write("table.json", text)
        rate(town, "zone-value:table=table.json")
    assert len(made) == 2


def test_changed_settings_tables_networks_and_desim_are_noticed(write, made, monkeypatch):
    def seconds(length=100, created=0, speed="1m/s"):
        streets = nx.MultiGraph()
        streets.add_nodes_from([(1, {"x": 0.0, "y": 0.0}), (2, {"x": 300.0, "y": 400.0})])
        streets.add_edge(1, 2, length=5.0 * length)
        nx.write_graphml(streets, "streets.graphml")
        write(
            "log.csv",
            f"created,source_x,source_y,destination_x,destination_y\n{created},0,0,300,400",
        )
        keys = {"claims": {"file": "log.csv"}, "couriers": {"count": 1, "speed": speed}}
        day = desim.Scenario(keys | {"travel": {"network": "streets.graphml"}})
        return desim.compare(day, "greedy", 1, workers=1).mean("greedy", "CTD").mean

    assert [seconds(), seconds(), len(made)] == [500, 500, 1]
    assert [seconds(length=200), seconds(created=10), seconds(speed="2m/s")] == [1000, 520, 250]
    monkeypatch.setattr(cache, "versions", lambda: {"desim": "another"})
    assert [seconds(), len(made)] == [500, 5]


def test_a_cache_that_cannot_be_written_only_costs_time(town, write):
    write("blocked", "")
    assert rate(town, "greedy", cache="blocked") == rate(town, "greedy", cache=False)
