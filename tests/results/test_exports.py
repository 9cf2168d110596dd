import csv
import math
from itertools import groupby

import numpy as np
import pandas as pd
import pytest
from small import claim, courier, invoke, scenario, scripted, third_party

import desim

PARAMETERS = {
    "meters_per_minute": 320,
    "pickup service minutes": 4,
    "dropoff service minutes": 4,
    "target click-to-door": 40,
    "maximum click-to-door": 90,
    "pay per order": 10,
    "guaranteed pay per hour": 15,
}


def test_csv_holds_the_tables_and_formulas_stay_text(tmp_path):
    ids = ["=1+1", "@SUM(A1)", "-2+3", "+cmd|x", "-7", 'a,"b";=1', "ñ=1"]
    day = scenario([claim(0, 1, 1 / 3, id=id) for id in ids], [courier(id="=A1")])
    result = desim.simulate(day, "greedy")
    arguments = ["export", str(result.save(tmp_path / "run")), "--out", str(tmp_path / "csv")]
    assert invoke(*arguments).exit_code == 0
    with (tmp_path / "csv" / "claims.csv").open(encoding="utf-8", newline="") as file:
        rows = list(csv.DictReader(file))
    assert [row["id"] for row in rows] == ["'" + id for id in ids[:4]] + ids[4:]
    assert {row["courier"] for row in rows} == {"'=A1"}
    assert [float(row["delivered"]) for row in rows] == result.claims["delivered"].tolist()
    metrics = pd.read_csv(tmp_path / "csv" / "metrics.csv", index_col="metric")["value"]
    assert metrics["completion_rate"] == 1 and math.isnan(metrics["cost"])


def test_an_export_never_replaces_a_folder_of_inputs(tmp_path):
    (tmp_path / "claims.csv").write_text("mine")
    result = desim.simulate(scenario([], []), "greedy")
    with pytest.raises(desim.InputError, match="not output of this kind"):
        desim.export(result, tmp_path, overwrite=True)
    with pytest.raises(desim.InputError, match="Did you mean 'grubhub'"):
        desim.export(result, tmp_path / "out", "grubhup")
    assert pd.read_csv(desim.export(result, tmp_path / "out") / "legs.csv").empty


@pytest.fixture(scope="module")
def instance(tmp_path_factory):
    folder, rng = tmp_path_factory.mktemp("instance"), np.random.default_rng(1)

    def table(name, count, **more):
        x, y = rng.integers(0, 5000, (2, count))
        columns = {name: [f"{name[0]}{n}" for n in range(count)], "x": x, "y": y, **more}
        pd.DataFrame(columns).to_csv(folder / f"{name}s.txt", sep="\t", index=False)

    placed, on = rng.integers(0, 240, 120), rng.integers(0, 150, 12)
    table("restaurant", 4)
    table("courier", 12, on_time=on, off_time=on + 150)
    ready, restaurants = (
        placed + rng.integers(0, 20, 120),
        rng.choice(["r0", "r1", "r2", "r3"], 120),
    )
    table("order", 120, placement_time=placed, ready_time=ready, restaurant=restaurants)
    pd.DataFrame([PARAMETERS]).to_csv(folder / "instance_parameters.txt", sep="\t", index=False)
    return folder


def check_solution(instance, solution):
    """Replay the three files under the benchmark's rules. Gives click-to-door times and bundles."""

    def table(name):
        return pd.read_csv(instance / f"{name}.txt", sep="\t", index_col=0).to_dict("index")

    def lines(name):
        text = (solution / f"solution_info_{name}.txt").read_text()
        return [line.split(" ") for line in text.splitlines()[1:]]

    orders, couriers = table("orders"), table("couriers")
    places = orders | couriers | table("restaurants")
    ((speed, given),) = table("instance_parameters").items()
    at_pickup, at_door = (given[f"{stop} service minutes"] / 2 for stop in ("pickup", "dropoff"))
    stated = {order: [*map(int, times), who] for order, *times, who in lines("orders")}
    bundles = {(who, tuple(ids)): (int(at), int(up)) for at, up, who, *ids in lines("assignments")}
    assert sorted(o for _, ids in bundles for o in ids) == sorted(o for o, *_ in lines("orders"))
    led_by = {(who, ids[0]): ids for who, ids in bundles}

    walked, seen = {}, set()
    for who, moves in groupby(lines("couriers"), lambda line: line[0]):
        assert who not in seen
        seen.add(who)
        here, free, aboard, arrived = who, couriers[who]["on_time"], [], None
        for _, leaves, origin, destination in moves:
            assert origin == ("0" if here == who else here)
            if destination in orders and not aboard:
                aboard = list(led_by[who, destination])
                assigned, pickup = bundles[who, tuple(aboard)]
                assert {orders[order]["restaurant"] for order in aboard} == {here}
                assert max(orders[order]["placement_time"] for order in aboard) <= assigned
                assert pickup == max(
                    arrived + at_pickup, *(orders[o]["ready_time"] for o in aboard)
                )
                assert assigned <= pickup <= couriers[who]["off_time"]
                free = pickup + at_pickup
            assert int(leaves) >= free
            ends = [(places[end]["x"], places[end]["y"]) for end in (here, destination)]
            here, arrived = destination, int(leaves) + math.ceil(math.dist(*ends) / speed)
            free = arrived
            if aboard:
                assert here == aboard.pop(0)
                times = [orders[here]["placement_time"], orders[here]["ready_time"], pickup]
                walked[here], free = [*times, arrived + at_door, who], arrived + 2 * at_door
        assert not aboard
    assert walked == stated
    waits = [dropoff - placed for placed, _, _, dropoff, _ in stated.values()]
    assert max(waits) <= given["maximum click-to-door"]
    return waits, [ids for _, ids in bundles]


def solve_and_check(instance, dispatcher, folder):
    result = desim.simulate(instance, dispatcher)
    run = result.save(folder / "run")
    assert desim.audit(run) == []
    waits, bundles = check_solution(instance, desim.export(run, folder / "solution", "grubhub"))
    assert len(waits) == result.metrics["delivered"]
    assert np.mean(waits) * 60 == pytest.approx(result.metrics["click_to_delivery_s"])
    return bundles


@pytest.mark.parametrize("dispatcher", ["hungarian", "insertion", "lookahead"])
def test_solutions_keep_the_benchmarks_rules(instance, dispatcher, tmp_path):
    bundles = solve_and_check(instance, dispatcher, tmp_path)
    assert (max(map(len, bundles)) > 1) == (dispatcher != "hungarian")


@pytest.mark.parametrize("name", ["0o50t75s1p125", "1o100t100s2p100"])
def test_solutions_of_real_days_keep_the_benchmarks_rules(name, tmp_path):
    solve_and_check(third_party(f"grubhub/{name}"), "lookahead", tmp_path)


def sends_first_courier(instance, x, y):
    couriers = pd.read_csv(instance / "couriers.txt", sep="\t")
    who, start = couriers.iloc[0][["courier", "on_time"]]
    send = scripted({start * 60: lambda assignment: assignment.reposition(who, x, y)})
    return desim.simulate(instance, send), start


def test_a_repositioning_names_its_restaurant(instance, tmp_path):
    place = pd.read_csv(instance / "restaurants.txt", sep="\t", index_col=0).loc["r2"]
    result, start = sends_first_courier(instance, *place.tolist())
    moves = desim.export(result, tmp_path, "grubhub") / "solution_info_couriers.txt"
    assert moves.read_text() == f"courier departure_time origin destination\nc0 {start} 0 r2\n"


def test_a_repositioning_to_nowhere_is_refused(instance, tmp_path):
    with pytest.raises(desim.InputError, match="'c0' is sent to x = 1, y = 2"):
        desim.export(sends_first_courier(instance, 1, 2)[0], tmp_path, "grubhub")


@pytest.mark.parametrize(
    ("overrides", "cause"),
    [
        ({"rules.divert": True}, "rules.divert = false"),
        ({"uncertainty.travel": 0.1}, "uncertainty"),
        ({"dispatch_interval": "45s"}, "whole minutes"),
        ({"horizon": "2h"}, "under way at the horizon"),
    ],
)
def test_what_the_format_cannot_express_is_refused(instance, overrides, cause, tmp_path):
    result = desim.simulate(desim.load_scenario(instance, overrides), "hungarian")
    with pytest.raises(desim.InputError, match=cause):
        desim.export(result, tmp_path / "solution", "grubhub")
    assert not any(tmp_path.iterdir())
