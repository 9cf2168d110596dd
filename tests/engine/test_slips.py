"""A slip in a dispatcher gives a message, never a crash or a run without end."""

import networkx as nx
import numpy as np
import pandas as pd
import pytest
from small import claim, courier, scenario

import desim

CHARGING = {"chargers": [{"x": "0m", "y": "0m"}], "full_in": "100s"}
METHODS = ("distances", "travel_times", "feasible", "insertions", "draft")
ASKING = {
    **{name: getattr(desim.Gamble, name) for name in METHODS},
    "match": lambda gamble, couriers: gamble.match(np.zeros((3, 3)), couriers),
}


def started(couriers=2, overrides=None):
    return desim.Simulation(scenario([claim(0, 50, 90)] * 3, [courier()] * couriers, overrides))


@pytest.mark.parametrize("method", ASKING)
def test_only_a_couriers_table_of_this_run_is_taken(method):
    gamble = started().gamble
    foreign = started(couriers=500).gamble.couriers
    rows = gamble.couriers[0], list(gamble.couriers), gamble.couriers.number
    for wrong in (gamble.claims, gamble.history, foreign, *rows):
        with pytest.raises(desim.DispatcherError, match="must be a couriers table of this run"):
            ASKING[method](gamble, wrong)


@pytest.mark.parametrize("index", [None, np.True_, [[0], [1]]])
def test_a_table_stays_flat(index):
    with pytest.raises(IndexError, match="flat"):
        started().gamble.couriers[index]


@pytest.mark.parametrize(
    "rows",
    [
        [[0, 1], [2, 0]],
        ((0, 1, 0, 0), (2, 0, 0, 0)),
        zip(np.array([0, 2]), np.array([1, 0]), strict=True),
        pd.DataFrame([[0, 1], [2, 0]]),
        np.array([[0, 1], [2, 0]], np.uint8),
    ],
)
def test_assign_many_takes_any_table_of_integers(rows):
    gamble = started().step(desim.Assignment().assign_many(rows).assign_many([]))
    assert [order.route[0].claim.id for order in gamble.orders] == ["q2", "q0"]


@pytest.mark.parametrize(
    ("method", "arguments", "rule"),
    [
        ("assign_many", [[[0, 1], [2]]], "integer rows"),
        ("assign_many", [[0, 1]], "integer rows"),
        ("assign_many", [[["q0", "c0"]]], "integer rows"),
        ("assign_many", [[[0.5, 1]]], "integer rows"),
        ("assign_many", [[[2**70, 1]]], "integer rows"),
        ("assign_many", [np.array([[0, 0, 2**64 - 1, 0]], np.uint64)], "integer rows"),
        ("assign", [2**63, 0], "unknown claim"),
        ("assign", [0, -(2**70)], "unknown courier"),
        ("assign", [0, np.uint64(2**63)], "unknown courier"),
        ("assign", [np.array([0, 1]), 0], "unknown claim"),
        ("assign", [0, 0, 2**63], "positions"),
        ("move", [0, 0, 0, 2**80], "positions"),
        ("replace_route", [0, [(2**63, "pickup")]], "unknown claim"),
        ("reposition", [0, np.zeros(2), np.zeros(2)], "finite x and y"),
        ("reposition", [0, None, 0], "finite x and y"),
        ("reposition", [0, 10**400, 0], "finite x and y"),
        ("reposition", [0, 1e300, 1e300], "20,000 km"),
        ("reposition", [0, 0, -3e7], "20,000 km"),
        ("charge", [2**63], "unknown courier"),
        ("charge", [0, np.array([0, 1])], "gamble.chargers"),
        ("charge", [0, 0, 10**400], "up_to"),
    ],
)
def test_nonsense_is_an_illegal_assignment(method, arguments, rule):
    simulation = started(overrides={"couriers.battery": "1km", "charging": CHARGING})
    assignment = getattr(desim.Assignment(), method)(*arguments)
    with pytest.raises(desim.IllegalAssignment, match=rule):
        simulation.step(assignment)


def test_charging_without_batteries_is_illegal_whatever_the_charger():
    with pytest.raises(desim.IllegalAssignment, match="no battery"):
        started().step(desim.Assignment().charge(0, "near"))


def test_a_place_off_the_streets_is_the_dispatchers_fault():
    tables = {"claims": pd.DataFrame([claim(0, 0, 100)]), "couriers": pd.DataFrame([courier()])}
    streets = nx.path_graph([(0, 0), (100, 0)])
    day = desim.Scenario({"couriers": {"speed": "1m/s"}}, network=streets, **tables)
    with pytest.raises(desim.IllegalAssignment, match="outside the network"):
        desim.Simulation(day).step(desim.Assignment().reposition(0, 9e5, 0))
