"""Insertion against trying every position, with timing written out afresh."""

import math
from itertools import combinations_with_replacement, permutations

import numpy as np
import pandas as pd
import pytest
from hypothesis import example, given, settings
from hypothesis import strategies as st
from small import claim, courier, scenario

import desim
from desim.dispatchers.insertion import Insertion

SPEED, CAPACITY, SHIFT_END = 1.0, 4, 500


def random_claims(rng, count):
    # Few distinct places, so that shared visits and ties come up.
    places = [tuple(point) for point in rng.integers(0, 80, (6, 2)).tolist()]
    return [
        claim(
            0,
            places[rng.integers(3)],
            places[rng.integers(6)],
            ready=rng.choice([0, rng.uniform(0, 200)]),
            pickup_by=rng.uniform(200, 700),
            deliver_by=rng.uniform(250, 900),
            promised=rng.uniform(50, 400),
            pickup_service=rng.uniform(0, 25),
            dropoff_service=rng.uniform(0, 25),
            weight=int(rng.integers(1, 4)),
        )
        for _ in range(count)
    ]


def straight(place, target, time):
    """The leg's seconds without traffic, and when it ends."""
    return math.dist(place, target) / SPEED, time + math.dist(place, target) / SPEED


def stated_times(rng, points, hours):
    """Times that ignore the map, with many short cuts. The first hour ends after 120 s."""
    pairs = list(permutations(points, 2))
    times = {pair: rng.choice([2, 30, 150]) * rng.uniform(0.5, 1, hours) for pair in pairs}
    rows = [(str(a), str(b), hour, times[a, b][hour]) for a, b in pairs for hour in range(hours)]
    tables = {
        "places": pd.DataFrame(
            [(str(point), *point) for point in points], columns=["id", "x", "y"]
        ),
        "matrix": pd.DataFrame(rows, columns=["from", "to", "hour", "seconds"]),
    }

    def drive(place, target, time):
        if place == target:
            return 0.0, time
        early, late = times[place, target][[0, -1]]
        share = min(max(120 - time, 0) / early, 1)
        return min(early, late), time + share * early + (1 - share) * late

    return tables, drive


def route_cost(start, stops, costs, max_aboard, shared, drive, since=0.0):
    """None if the route breaks a limit."""
    place, time, load, total, picked_up = start, since, 0, 0.0, {}
    visit, spent = None, 0.0
    for job, kind in stops:
        end = "source" if kind == "pickup" else "destination"
        target = (job[f"{end}_x"], job[f"{end}_y"])
        leg, time = drive(place, target, time)
        spent = spent if shared and visit == (target, kind) else 0.0
        time = max(time, job["ready"] if kind == "pickup" else 0)
        time += max(0.0, job[f"{kind}_service"] - spent)
        place, visit, spent = target, (target, kind), max(spent, job[f"{kind}_service"])
        total += costs.travel * leg
        if kind == "pickup":
            load, picked_up[id(job)] = load + job["weight"], time
            if load > CAPACITY or time > job["pickup_by"]:
                return None
        else:
            load -= job["weight"]
            total += costs.waiting * time + costs.lateness * max(0, time - job["promised"])
            if time > job["deliver_by"] or time - picked_up[id(job)] > max_aboard:
                return None
    return total + costs.busy * min(time, SHIFT_END) + costs.overtime * max(0, time - SHIFT_END)


def brute_force(start, stops, job, *settings):
    """(cost, pickup position, drop-off position, route) for each feasible insertion, in order."""
    before = route_cost(start, stops, *settings)
    for first, second in combinations_with_replacement(range(len(stops) + 1), 2):
        route = [*stops[:first], (job, "pickup"), *stops[first:second], (job, "dropoff")]
        after = route_cost(start, route + stops[second:], *settings)
        if after is not None:
            yield round(after - before, 8), first, second, route + stops[second:]


def build(seed, max_aboard, shared, hours):
    rng = np.random.default_rng(seed)
    claims, starts = (
        random_claims(rng, 9),
        [tuple(rng.uniform(0, 80, 2).round(2)) for _ in range(2)],
    )
    overrides = {
        "couriers": {"speed": "1m/s", "capacity": CAPACITY, "max_claims": 9},
        "rules": {
            "max_aboard": f"{max_aboard}s",
            "shared_service": "always" if shared else "never",
        },
        "reveal": ["service"],
    }
    couriers = [courier(start, end=SHIFT_END) for start in starts]
    day = scenario(claims, couriers, overrides)
    if not hours:
        return claims, starts, day, straight
    ends = [
        (job[f"{end}_x"], job[f"{end}_y"]) for job in claims for end in ("source", "destination")
    ]
    tables, drive = stated_times(rng, sorted({*ends, *starts}), hours)
    return (
        claims,
        starts,
        desim.Scenario(day.keys | {"clock": "00:58"}, **day.given, **tables),
        drive,
    )


GROUNDS = pytest.mark.parametrize("hours", [0, 1, 2], ids=["plane", "matrix", "hourly matrix"])
CASES = (st.integers(0, 10**6), st.sampled_from([130, 10**6]), st.booleans())


@GROUNDS
@settings(max_examples=40, derandomize=True, deadline=None)
@given(*CASES)
def test_the_dispatcher_takes_the_least_added_travel(hours, seed, max_aboard, shared):
    claims, starts, day, drive = build(seed, max_aboard, shared, hours)
    routes = [[], []]
    for job in claims:
        options = [
            (cost, who, first, second, route)
            for who, start in enumerate(starts)
            for cost, first, second, route in brute_force(
                start, routes[who], job, desim.Costs(), max_aboard, shared, drive
            )
        ]
        if options:
            _, who, _, _, routes[who] = min(options, key=lambda option: option[:4])

    simulation = desim.Simulation(day)
    simulation.step(Insertion()(simulation.gamble))
    while simulation.gamble:
        simulation.step(desim.Assignment())
    legs = desim.result_of(simulation).legs
    for who, route in enumerate(routes):
        driven = legs.loc[legs["courier"] == f"c{who}", ["claim", "kind"]].to_numpy().tolist()
        assert driven == [[f"q{claims.index(job)}", kind] for job, kind in route]


@GROUNDS
@settings(max_examples=40, derandomize=True, deadline=None)
@given(*CASES)
@example(seed=3600, max_aboard=10**6, shared=True)  # A service is done during a wait.
def test_weighted_costs_for_all_pairs(hours, seed, max_aboard, shared):
    claims, starts, day, drive = build(seed, max_aboard, shared, hours)
    costs = desim.Costs(*np.random.default_rng(seed).uniform(0, 1, 5))
    # The second tick comes so soon that nobody has got anywhere.
    simulation = desim.Simulation(
        day.with_overrides({"dispatch_interval": "1e-7s", "horizon": "1s"})
    )
    routes, assignment = [[], []], desim.Assignment()
    for number, job in enumerate(claims[:6]):
        who = number % 2
        options = list(brute_force(starts[who], routes[who], job, costs, max_aboard, shared, drive))
        if options:
            _, first, second, routes[who] = options[seed % len(options)]
            assignment.assign(number, who, first, second)
    gamble = simulation.step(assignment)
    pairs = gamble.insertions(costs=costs)
    for row, waiting in enumerate(gamble.claims):
        for who, start in enumerate(starts):
            place, since = start, 0.0
            if hours and routes[who]:  # On a matrix they can turn only at the end of the leg.
                place = tuple(routes[who][0][0][f"source_{axis}"] for axis in "xy")
                since = drive(start, place, 0.0)[1]
            rules = costs, max_aboard, shared, drive, since
            found = brute_force(place, routes[who], claims[waiting.number], *rules)
            least = min((option[0] for option in found), default=math.inf)
            assert pairs.cost[row, who] == pytest.approx(least, abs=1e-4)
            assert pairs.feasible[row, who] == (least < math.inf)
            assert gamble.feasible(gamble.fleet)[row, who] == (least < math.inf)
