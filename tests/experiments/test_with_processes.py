"""Users' processes in experiments, on the command line, in the environment and in training."""

import json

import pytest
from small import claim, courier, scenario
from typer.testing import CliRunner

import desim
from desim.cli import app
from desim.experiments.chance import what_varies
from desim.learning.environment import DispatchEnv
from desim.training import train

KITCHEN = """
from pathlib import Path
cooked = []

def kitchen(model, most=900):
    from recipes import least
    with Path("calls").open("a") as calls:
        calls.write("x")
    orders = model.watch("created")
    while True:
        order = (yield orders.get()).claim
        cooked.append(order.id)
        model.hold(order)
        seconds = model.rng.uniform(least, most) + len(cooked)
        model.env.timeout(seconds).callbacks.append(lambda _, order=order: model.release(order))
"""
SHORT = {"horizon": "3h"}


@pytest.fixture(autouse=True)
def kitchen(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "cooking.py").write_text(KITCHEN)
    (tmp_path / "recipes.py").write_text("least = 600")


def times(found, label="greedy"):
    return [run["click_to_delivery_s"] for run in found.values[label]]


def alone(process, dispatcher="greedy", seeds=2):
    day = desim.load_scenario("easy", SHORT)
    runs = (desim.simulate(day, dispatcher, n, processes=[process]) for n in range(seeds))
    return [run.metrics["click_to_delivery_s"] for run in runs]


@pytest.mark.parametrize("workers", [1, 2])
def test_an_experiment_gives_what_single_runs_give(workers):
    day, process = desim.load_scenario("easy", SHORT), "cooking.py:kitchen:most=2000"
    found = desim.compare(day, ["greedy", "random"], 2, processes=[process], workers=workers)
    assert times(found) == alone(process) != alone("cooking.py:kitchen")
    assert times(found, "random") == alone(process, "random")
    assert found.example("greedy").info.processes == ["kitchen"]


def test_each_run_gets_its_own_copy_of_an_object():
    class Breaks:
        taken = 0

        def __call__(self, model):
            yield model.env.timeout(1800)
            self.taken += 1
            for each in model.couriers:
                model.pause(each, 600 * self.taken)

    day = desim.load_scenario("easy", SHORT)
    found = desim.compare(day, ["greedy"], 2, processes=[Breaks()], workers=1)
    assert times(found)[1] == alone(lambda model: Breaks()(model))[1]


def test_runs_with_processes_are_reused_only_when_resuming(tmp_path):
    def calls(**how):
        (tmp_path / "calls").write_text("")
        day, how = desim.load_scenario("easy", SHORT), how | {"cache": tmp_path / "cache"}
        desim.compare(day, ["greedy"], 2, processes=["cooking.py:kitchen"], workers=1, **how)
        return len((tmp_path / "calls").read_text())

    assert [calls(), calls(), calls(resume=True)] == [4, 4, 0]
    (tmp_path / "cooking.py").write_text(KITCHEN + "# edited")
    assert calls(resume=True) == 4


def test_the_ceiling_counts_added_claims_and_early_parcels_but_no_delay():
    def meddling(model):
        orders = model.watch("created")
        model.hold(early := (yield orders.get()).claim)
        model.release(early, early=True)
        yield model.env.timeout(10)
        model.hold(late := model.add_claim((0, 0), (100, 0)))
        yield model.env.timeout(500)
        model.release(late)

    day = scenario([claim(0, 0, 300, ready=900)], [courier(), courier()])
    found = desim.compare(day, ["greedy"], 2, processes=[meddling], workers=1)
    assert times(found) == [(300 + 600) / 2]
    assert found.ceiling["click_to_delivery_s"].mean == (300 + 100) / 2


def test_a_process_may_be_all_that_is_random():
    def rare(model):
        yield model.watch("delivered").get()
        model.record("luck", lucky=model.rng.random() < 1e-9)

    def customers(model):
        yield model.env.timeout(model.rng.uniform(0, 100))
        model.add_claim((0, 0), (5, 5))

    day = scenario([claim(0, 0, 300)], [courier()])
    found = [what_varies(day.with_processes([p])) for p in (lambda model: None, rare, customers)]
    assert found == ["nothing", "details", "claims"]


def test_sizing_and_sweeps_run_the_processes():
    def customers(model):
        for _ in range(3):
            model.add_claim((0, 0), (1000, 0))
        yield model.env.timeout(1)

    keys = {"horizon": "20min", "area": {"width": "1m", "height": "1m"}}
    keys |= {"claims": {"rate": "0.001/h"}, "couriers": {"count": 1, "speed": "1m/s"}}
    day, how = desim.Scenario(keys), {"processes": [customers], "workers": 1}
    found = desim.size(day, "CR >= 0.99", "greedy", 2, plan=False, **how)
    assert desim.simulate(found.fleet.scenario, "greedy").metrics["delivered"] == 3
    assert found.fleet.scenario.settings.couriers.count == 3
    swept = desim.sweep(day, {"couriers.count": [1, 2]}, ["greedy"], 2, **how)
    assert swept.runs["delivered"].tolist() == [1, 1, 2, 2]


def test_the_command_line():
    def desim_(*words):
        return CliRunner().invoke(app, [*words, "-d", "greedy", "--json"])

    given = ["easy", "--set", "horizon=3h", "--with", "cooking.py:kitchen"]
    metrics = json.loads(desim_("run", *given, "--out", "saved").stdout)
    assert [metrics["click_to_delivery_s"]] == alone("cooking.py:kitchen", seeds=1)
    assert "--with" in str(desim_("run", "saved").exception)
    assert json.loads(desim_("run", "saved", *given[-2:]).stdout) == metrics
    built_in = desim_(
        "run",
        *given[:3],
        "--set",
        "kitchens.cooks=2",
        "--set",
        "claims.preparation=5min",
        "--out",
        "cooked",
    )
    assert desim_("run", "cooked").stdout == built_in.stdout != ""
    assert "no 'kichen'" in str(desim_("compare", "easy", "--with", "cooking.py:kichen").exception)


def test_the_environment_and_training_run_the_processes(tmp_path):
    processes = ["cooking.py:kitchen"]
    env = DispatchEnv("easy", SHORT, processes=processes)
    env.reset(seed=0)
    while not any(env.step(0)[2:4]):
        pass
    assert env.result().metrics["preparation_s"] > 600
    (tmp_path / "calls").unlink()
    day = desim.load_scenario("easy", {"horizon": "20min"})
    few = {"rounds": 1, "days": 1, "check_days": 2, "zones": 2, "moves": False}
    train(day, "zone-value", "learned", processes=processes, options=few)
    assert (tmp_path / "calls").read_text()
    with pytest.raises(desim.InputError, match="different 'processes'"):
        train(day, "zone-value", "learned", resume=True)
