"""A run is reused only while everything that decides it is unchanged."""

import json
import os
from pathlib import Path

import networkx as nx
import pytest

import desim
from desim.experiments import cache, runner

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


@pytest.mark.parametrize(
    ("imports", "start", "options", "file", "text"),
    [
        ("import helper", "helper.START", "", "own/helper.py", "START = {}"),
        ("from kit import a", "a.START", "", "own/kit/b.py", "START = {}"),
        ("", "__import__('helper').START", "", "own/helper.py", "START = {}"),
        ("", "int(open(weights).read())", ":weights=w.dat", "w.dat", "{}"),
        ("", "int(open(weights + '/w').read())", ":weights=model", "model/w", "{}"),
        ("", "int(open(__file__[:-7] + 'start').read())", "", "own/start", "{}"),
    ],
)
def test_a_changed_file_is_noticed(town, write, made, imports, start, options, file, text):
    write("own/late.py", LATE.format(imports, start))
    write("own/kit/a.py", "from .b import START")
    rates = []
    for value in (1000, 1000, 5000):
        write(file, text.format(value))
        os.utime(file, (1e9, 1e9))
        rates.append(rate(town, f"own/late.py:Late{options}"))
    assert rates[0] == rates[1] > rates[2]
    assert len(made) == 2


def test_changed_code_variables_and_listings_are_noticed(town, write, monkeypatch):
    write("flags/a", "")
    write("late.py", LATE.format("import os", "int(os.environ['T']) * len(os.listdir('flags'))"))
    monkeypatch.syspath_prepend(".")
    monkeypatch.setenv("T", "1000")
    rates = [rate(town, "late:Late")]
    monkeypatch.setenv("T", "2000")
    rates.append(rate(town, "late:Late"))
    write("flags/b", "")
    rates.append(rate(town, "late:Late"))
    write("late.py", LATE.format("", "9000"))
    assert rates[0] > rates[1] > rates[2] > rate(town, "late:Late") == 0


def test_what_cannot_be_known_is_never_kept(town, write, made):
    write("late.py", LATE.format("import subprocess", "int(subprocess.getoutput('echo 0'))"))
    for dispatcher in ("late.py:Late", lambda gamble: desim.Assignment()):
        assert rate(town, dispatcher) == rate(town, dispatcher)
    assert len(made) == 4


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
    monkeypatch.setattr(cache, "own_digest", lambda: "another desim")
    assert [seconds(), len(made)] == [500, 5]


def test_a_cache_that_cannot_be_written_only_costs_time(town, write):
    write("blocked", "")
    assert rate(town, "greedy", cache="blocked") == rate(town, "greedy", cache=False)
