"""Runs on a user's matrix or function, against sums on paper and brute force."""

import dataclasses
import math
from itertools import permutations

import numpy as np
import pandas as pd
import pytest
from chaos import chaotic_run, finish, on_stated_times, random_scenario
from small import claim, courier, delivered, scenario, scripted

import desim
from desim.dispatchers.greedy import Greedy

PLACES = pd.DataFrame({"id": ["A", "B", "C"], "x": [0, 1000, 2000], "y": 0})
# A to C is far quicker by way of B, and no way back takes as long as the way there.
SECONDS = {"AB": 100, "BA": 150, "BC": 100, "CB": 170, "AC": 900, "CA": 40}


def rows(seconds, **more):
    return [{"from": a, "to": b, "seconds": time, **more} for (a, b), time in seconds.items()]


def on_matrix(trips, starts="A", matrix=None, created=0, **keys):
    claims = pd.DataFrame(list(map(tuple, trips)), columns=["source_id", "destination_id"])
    return desim.Scenario(
        {"dispatch_interval": "10s", "couriers": {"speed": "2m/s"}, **keys},
        claims=claims.assign(created=created),
        couriers=pd.DataFrame({"start": 0, "end": 10**6, "place_id": list(starts)}),
        places=PLACES,
        matrix=pd.DataFrame(matrix or rows(SECONDS)),
    )


def test_times_are_used_as_given():
    assert delivered(on_matrix(["AC"])) == [900]
    assert delivered(on_matrix(["CA"], "B")) == [140]
    assert desim.simulate(on_matrix(["AC"]), "greedy").claims["trip"][0] == 1800


def test_a_trip_within_a_zone_takes_time():
    matrix = rows(SECONDS | {"AA": 60})
    assert delivered(on_matrix(["AA", "AB", "BB"], matrix=matrix)) == [120, 280, 280]


def test_points_belong_to_the_nearest_zone():
    day = scenario(
        [claim(0, 10, 990), claim(200, 990, 1020), claim(300, 1020, 1900)], [courier(20)]
    )
    matrix = pd.DataFrame(rows(SECONDS | {"AA": 60}))
    zoned = desim.Scenario(day.keys, **day.given, places=PLACES, matrix=matrix)
    assert delivered(zoned) == [160, 230, 400]
    far = scenario([claim(0, 10, 3100)], [courier()])
    with pytest.raises(desim.InputError, match=r"over 1,000 m from any of travel\.places.*row 1"):
        desim.Scenario(far.keys, **far.given, places=PLACES, matrix=matrix)


def test_a_leg_takes_each_hour_at_its_own_pace():
    matrix = rows(SECONDS) + rows({"AC": 3600}, hour=8)
    created = [0, 3150, 3600, 5400, 7190, 7200]
    # Leaving at 07:52:30, half is done by 08:00, and the other half takes half an hour.
    ends = [delivered(on_matrix(["AC"], "A", matrix, time, clock="07:00"))[0] for time in created]
    assert ends == pytest.approx([900, 5400, 7200, 7650, 8097.5, 8100])


def test_an_hour_holds_until_the_next_that_is_listed():
    matrix = rows(SECONDS, hour=6) + rows(SECONDS | {"AB": 200}, hour=9)
    times = [delivered(on_matrix(["AB"], matrix=matrix, clock=f"{h}:00")) for h in (5, 6, 8, 9)]
    assert times == [[200], [100], [100], [200]]


def test_a_diverted_courier_finishes_the_leg():
    script = {0: lambda a: a.assign(0, 0), 50: lambda a: a.assign(1, 0, 0, 0)}
    day = on_matrix(["BC", "AB"], couriers={"speed": "2m/s", "max_claims": 2})
    assert delivered(day, scripted(script)) == [100 + 150 + 100 + 100, 100 + 150 + 100]


def test_slower_couriers_take_longer_in_proportion():
    types = {"van": {"speed": "4m/s"}, "bike": {"speed": "2m/s"}}
    day = on_matrix(["AB", "AB"])
    fleet = pd.DataFrame({"start": 0, "end": 999, "place_id": "A", "type": list(types)})
    mixed = desim.Scenario({"couriers": {"types": types}}, **day.given | {"couriers": fleet})
    assert delivered(mixed) == [100, 200]


def random_ground(rng, count):
    places = pd.DataFrame({"id": range(count), "x": rng.uniform(0, 5e3, count), "y": 0.0})
    seconds = rng.choice([20, 300, 3000], (count, count)) * rng.uniform(0.5, 1, (count, count))
    np.fill_diagonal(seconds, 0)
    origin, target = np.indices(seconds.shape).reshape(2, -1)
    matrix = pd.DataFrame({"from": origin, "to": target, "seconds": seconds.ravel()})
    return seconds, {"places": places, "matrix": matrix}


@pytest.mark.parametrize(("claims", "couriers"), [(3, 14), (14, 3), (6, 6), (1, 60)])
@pytest.mark.parametrize("seed", range(3))
def test_matching_agrees_with_brute_force(claims, couriers, seed):
    seconds, tables = random_ground(np.random.default_rng(seed), claims + couriers)
    day = desim.Scenario(
        {"couriers": {"speed": "100m/s"}, "horizon": "1s"},
        claims=pd.DataFrame({"created": 0, "source_id": range(claims), "destination_id": 0}),
        couriers=pd.DataFrame({"start": 0, "place_id": claims + np.arange(couriers)}),
        **tables,
    )
    metres = 100 * seconds[claims:, :claims].T
    weights = np.exp(-(metres if claims <= couriers else metres.T) / 100e3)
    best = max(
        weights[range(len(weights)), chosen].sum()
        for chosen in permutations(range(weights.shape[1]), len(weights))
    )
    found = desim.simulate(day, "hungarian").claims["arrival_distance"]
    assert np.exp(-found / 100e3).sum() == pytest.approx(best, rel=1e-12)

    nearest = []
    for row in range(min(claims, couriers)):
        nearest.append(metres[row].min())
        metres[:, metres[row].argmin()] = math.inf
    found = desim.simulate(day, "greedy").claims["arrival_distance"]
    assert found.dropna().tolist() == pytest.approx(nearest)


@pytest.mark.parametrize("kind", ["places", "zones", "hourly", "function"])
@pytest.mark.parametrize("seed", range(8))
def test_the_audit_passes_whatever_a_dispatcher_does(kind, seed):
    assert desim.audit(chaotic_run(on_stated_times(random_scenario(seed), seed, kind), seed)) == []


@pytest.mark.parametrize("kind", ["zones", "hourly", "function"])
def test_a_saved_run_is_audited_and_runs_again(kind, tmp_path):
    day = on_stated_times(random_scenario(1), 1, kind)
    result = desim.simulate(day, "greedy")
    saved = desim.load_run(result.save(tmp_path / "run"))
    assert desim.audit(saved) == []
    again = desim.load_scenario(tmp_path / "run", travel=day.given.get("travel"))
    pd.testing.assert_frame_equal(desim.simulate(again, "greedy").legs, result.legs)
    if kind == "function":
        with pytest.raises(desim.InputError, match="came from a Python function"):
            desim.load_scenario(tmp_path / "run")


@pytest.mark.parametrize(
    ("change", "rule"), [({"AC": 901}, "speeding"), ({"AC": 899}, "speed"), ({"AC": 5}, "distance")]
)
def test_the_audit_notices_other_times_than_stated(change, rule):
    result = desim.simulate(on_matrix(["AC"]), "greedy")
    other = on_matrix(["AC"], matrix=rows(SECONDS | change))
    assert rule in {each.rule for each in desim.audit(dataclasses.replace(result, scenario=other))}


def test_a_function_gives_the_run_of_the_ground_that_it_describes():
    calls = []

    def blocks(origins, destinations):
        calls.append(len(origins))
        metres = abs(origins.x - destinations.x) + abs(origins.y - destinations.y)
        return metres / 5, metres

    keys = {
        "horizon": "1h",
        "area": {"width": "5km", "height": "5km"},
        "claims": {"rate": "200/h"},
        "couriers": {"count": 60, "speed": "5m/s", "max_claims": 3},
        "rules": {"divert": False},
    }
    own = desim.simulate(desim.Scenario(keys, travel=blocks), "insertion")
    plain = desim.simulate(desim.Scenario(keys | {"travel": {"metric": "manhattan"}}), "insertion")
    np.testing.assert_allclose(own.claims["delivered"], plain.claims["delivered"])
    assert sum(calls) > 20 * len(calls)


@pytest.mark.parametrize(
    ("answer", "message"),
    [(np.nan, r"nan seconds from \(5, 0\) to \(0, 0\)"), (-1, "-1 seconds"), ("soon", "an array")],
)
def test_a_wrong_answer_is_named(answer, message):
    day = scenario([claim(0, 0, 10)], [courier(5)])

    def faulty(origins, destinations):
        return [answer if x == 5 else 1 for x in origins.x]

    with pytest.raises(desim.DesimError, match=f"travel function 'faulty'.*{message}"):
        desim.simulate(desim.load_scenario(day, travel=faulty), "greedy")


def test_an_imagined_run_keeps_to_the_hours_of_the_matrix():
    day = on_matrix(["AC"], matrix=rows(SECONDS) + rows({"AC": 300}, hour=5))
    imagined = desim.Simulation(day).gamble.imagine(1, ahead=0)
    assert finish(imagined, "greedy").claims["delivered"][0] == pytest.approx(900)


def test_processes_forks_and_imagined_runs_keep_to_the_matrix():
    quotes = []

    def latecomer(model):
        yield model.env.timeout(1000)
        quotes.append(model.quote(model.add_claim(source=(2000, 0), destination=(2000, 0))))

    day = on_matrix(["AC"], matrix=rows(SECONDS | {"CC": 60}) + rows({"CC": 30}, hour=5))
    assert delivered(day.with_processes([latecomer])) == [900, 1120]
    assert quotes == [1120]

    run, dispatch = desim.Simulation(day), Greedy()
    while run.gamble.now < 300:
        run.step(dispatch(run.gamble))
    for other in (run.fork(), run.gamble.imagine(1)):
        assert finish(other, dispatch).claims["delivered"][0] == pytest.approx(900)
