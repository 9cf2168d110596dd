"""Gambles and assignments as JSON, and a gamble with parts hidden."""

import json

import pytest
from chaos import chaotic_run, finish, random_scenario
from small import assert_same_run, claim, courier, scenario

import desim
from desim.gamble.forms import actions_of


def through_json(form):
    return json.loads(json.dumps(form, allow_nan=False))


@pytest.mark.parametrize("seed", range(16))
def test_a_run_is_the_same_when_all_goes_through_json(seed):
    day, answers = random_scenario(seed, streets=seed % 2 == 0), []
    whole = chaotic_run(day, seed, lambda assignment: answers.append(assignment.by_number()))
    simulation = desim.Simulation(day, seed)
    for answer in answers:
        form = simulation.gamble.to_dict()
        assert through_json(form) == form
        routed = {stop["claim"] for order in form["orders"] for stop in order["route"]}
        assert routed == {row["id"] for row in form["under_way"]}
        simulation.step(desim.Assignment.from_dict(through_json(answer.to_dict(simulation.gamble))))
    assert_same_run(finish(simulation), whole)


def test_a_gamble_has_its_columns_and_routes():
    claims = [claim(0, 100, 300), claim(0, 5, 9, deliver_by=70), claim(500, 1, 2)]
    claims[0]["deliver_by"] = claims[2]["deliver_by"] = float("inf")
    simulation = desim.Simulation(scenario(claims, [courier(), courier(7)]))
    form = simulation.step(desim.Assignment({"q0": "c0"})).to_dict()
    (waiting,), (idle,), (busy,) = form["claims"], form["couriers"], form["orders"]
    assert (form["now"], waiting["id"], waiting["deliver_by"], idle["x"]) == (10, "q1", 70, 7)
    assert waiting["cancel_at"] is None
    assert list(waiting) == list(simulation.gamble.claims.to_pandas())
    assert [(stop["kind"], stop["done"]) for stop in busy["route"]] == [
        ("pickup", 100),
        ("dropoff", 300),
    ]
    assert "q2" not in json.dumps(form)


@pytest.mark.parametrize("action", actions_of(desim.Assignment))
def test_every_method_has_a_form(action):
    usual = {"claim": "q", "courier": "c", "stops": [{"claim": "q", "kind": "dropoff"}], "x": -1}
    change = {key: usual.get(key, 1) for key in actions_of(desim.Assignment)[action]}
    form = {"changes": [{"action": action, **change}]}
    assert desim.Assignment.from_dict(form).to_dict() == form


PAIR = {"action": "assign", "claim": "q0", "courier": "c0"}


@pytest.mark.parametrize(
    ("change", "words"),
    [
        (["q0", "c0"], 'needs an "action"'),
        (PAIR | {"action": "asign"}, "Did you mean 'assign'"),
        (PAIR | {"action": "to_dict"}, "no action"),
        (PAIR | {"curier": "c0"}, "Did you mean 'courier'"),
        (PAIR | {"courier": None}, "'courier' should be an id"),
        (PAIR | {"claim": True}, "'claim' should be an id"),
        (PAIR | {"pickup_at": 0.5}, "whole number"),
        (PAIR | {"dropoff_at": 1}, "needs pickup_at"),
        ({"action": "reposition", "courier": "c0", "x": "1", "y": 2}, "'x' should be a number"),
        ({"action": "ask_again", "time": float("nan")}, "'time' should be a number"),
        ({"action": "replace_route", "courier": "c0", "stops": ["q0"]}, "'stops' should be a list"),
    ],
)
def test_a_fault_names_its_change(change, words):
    with pytest.raises(desim.IllegalAssignment, match=rf"changes\[1\].*{words}"):
        desim.Assignment.from_dict({"changes": [PAIR, change]})


@pytest.mark.parametrize("form", [None, "{}", [PAIR], {"q0": "c0"}, {"changes": [], "more": 1}])
def test_another_shape_is_shown_the_right_one(form):
    with pytest.raises(desim.IllegalAssignment, match="reads like"):
        desim.Assignment.from_dict(form)


@pytest.mark.parametrize("name", ["lookahead", "hungarian", "insertion"])
def test_a_wrapped_dispatcher_leaves_alone_what_is_hidden(name):
    inner = desim.load_dispatcher(name)

    def wrapper(gamble):
        fewer = gamble.without(couriers=[row.id for row in gamble.fleet if row.number % 3 == 0])
        return inner(fewer.without(gamble.claims[gamble.claims.waited < 120]))

    result = desim.simulate(desim.load_scenario("hard-pooled", {"horizon": "3h"}), wrapper)
    assert (result.claims["assigned"] - result.claims["created"]).min() >= 120
    assert result.legs["courier"].nunique() > 3
    assert not result.legs["courier"].isin(result.couriers["id"][::3]).any()
    assert desim.audit(result) == []


def test_only_what_is_there_can_be_hidden():
    gamble = desim.Simulation(scenario([claim(0, 1, 2)], [courier()])).gamble
    with pytest.raises(desim.DispatcherError, match="'c0' is no waiting claim"):
        gamble.without(["c0"])
