"""Insertion against trying every position, with timing written out afresh."""

import math
from itertools import combinations_with_replacement, permutations
from typing import NamedTuple

import numpy as np
import pandas as pd
import pytest
from hypothesis import example, given, settings
from hypothesis import strategies as st
from small import claim, courier, scenario

import desim
from desim.dispatchers.insertion import Insertion

SPEED, CAPACITY, MAX_VOLUME, SHIFT_END = 1.0, 4, 10, 500


class Limits(NamedTuple):
    max_aboard: float
    shared: bool
    depot: tuple | None = None
    returns: str = "when_empty"
    break_at: float = math.inf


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


def add_windows_and_volume(rng, claims):
    for job in claims:
        job["volume"] = rng.uniform(0, 7)
        if rng.random() < 0.5:
            job["deliver_after"] = job["promised"] * rng.random() * 0.6
        elif rng.random() < 0.5:
            job["max_aboard"] = rng.uniform(60, 300)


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


def route_cost(start, stops, costs, limits, drive, since=0.0):
    """None if the route breaks a limit."""
    place, time, load, total, picked_up = start, since, 0, 0.0, {}
    visit, spent, volume = None, 0.0, 0.0
    for job, kind in stops:
        end = "source" if kind == "pickup" else "destination"
        target = (job[f"{end}_x"], job[f"{end}_y"])
        leg, time = drive(place, target, time)
        spent = spent if limits.shared and visit == (target, kind) else 0.0
        time = max(time, job["ready"] if kind == "pickup" else job.get("deliver_after", 0))
        time += max(0.0, job[f"{kind}_service"] - spent)
        place, visit, spent = target, (target, kind), max(spent, job[f"{kind}_service"])
        total += costs.travel * leg
        if kind == "pickup":
            load, picked_up[id(job)] = load + job["weight"], time
            volume += job.get("volume", 0)
            if load > CAPACITY or volume > MAX_VOLUME or time > job["pickup_by"]:
                return None
        else:
            load, volume = load - job["weight"], volume - job.get("volume", 0)
            closes = min(job["promised"], job["deliver_by"])
            wanted = (job["deliver_after"] + closes) / 2 if "deliver_after" in job else 0
            total += costs.waiting * max(0, time - wanted)
            total += costs.lateness * max(0, time - job["promised"])
            too_long = time - picked_up[id(job)] > job.get("max_aboard", limits.max_aboard) + 1e-9
            if time > min(job["deliver_by"], limits.break_at) or too_long:
                return None
    leg, back = drive(place, limits.depot or place, time)
    if limits.returns == "when_empty":
        total, time = total + costs.travel * leg, back
    return total + costs.busy * min(time, SHIFT_END) + costs.overtime * max(0, back - SHIFT_END)


def brute_force(start, stops, job, *settings):
    """(cost, pickup position, drop-off position, route) for each feasible insertion, in order."""
    before = route_cost(start, stops, *settings)
    for first, second in combinations_with_replacement(range(len(stops) + 1), 2):
        route = [*stops[:first], (job, "pickup"), *stops[first:second], (job, "dropoff")]
        after = route_cost(start, route + stops[second:], *settings)
        if after is not None:
            yield round(after - before, 8), first, second, route + stops[second:]


def build(seed, max_aboard, shared, operations, hours):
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
    limits, own = Limits(max_aboard, shared), {}
    if operations:
        add_windows_and_volume(rng, claims)
        limits = limits._replace(
            depot=(40, int(rng.integers(-200, 80))),
            returns=str(rng.choice(["when_empty", "shift_end"])),
            break_at=rng.choice([300, 490]),
        )
        overrides["couriers"] |= {"max_volume": MAX_VOLUME, "returns": limits.returns}
        own = dict(zip(("depot_x", "depot_y"), limits.depot, strict=True))
        own |= {"break_start": limits.break_at, "break_end": SHIFT_END}
    couriers = [courier(start, end=SHIFT_END, **own) for start in starts]
    day = scenario(claims, couriers, overrides)
    for job, ready in zip(claims, day.day().claims["ready"], strict=True):
        job["ready"] = ready  # Later for a parcel that could not stay aboard until its window.
    if not hours:
        return claims, starts, day, (limits, straight)
    ends = [
        (job[f"{end}_x"], job[f"{end}_y"]) for job in claims for end in ("source", "destination")
    ]
    tables, drive = stated_times(rng, sorted({*ends, *starts, limits.depot or starts[0]}), hours)
    return (
        claims,
        starts,
        desim.Scenario(day.keys | {"clock": "00:58"}, **day.given, **tables),
        (limits, drive),
    )


GROUNDS = pytest.mark.parametrize("hours", [0, 1, 2], ids=["plane", "matrix", "hourly matrix"])
CASES = (st.integers(0, 10**6), st.sampled_from([130, 10**6]), st.booleans(), st.booleans())


@GROUNDS
@settings(max_examples=50, derandomize=True, deadline=None)
@given(*CASES)
def test_the_dispatcher_takes_the_least_added_travel(hours, seed, max_aboard, shared, operations):
    claims, starts, day, rules = build(seed, max_aboard, shared, operations, hours)
    routes = [[], []]
    for job in claims:
        options = [
            (cost, who, first, second, route)
            for who, start in enumerate(starts)
            for cost, first, second, route in brute_force(
                start, routes[who], job, desim.Costs(), *rules
            )
        ]
        if options:
            _, who, _, _, routes[who] = min(options, key=lambda option: option[:4])

    simulation = desim.Simulation(day)
    simulation.step(Insertion()(simulation.gamble))
    while simulation.gamble:
        simulation.step(desim.Assignment())
    legs = desim.result_of(simulation).legs.query("served")
    for who, route in enumerate(routes):
        driven = legs.loc[legs["courier"] == f"c{who}", ["claim", "kind"]].to_numpy().tolist()
        assert driven == [[f"q{claims.index(job)}", kind] for job, kind in route]


@GROUNDS
@settings(max_examples=50, derandomize=True, deadline=None)
@given(*CASES)
@example(
    seed=3600, max_aboard=10**6, shared=True, operations=False
)  # A service is done during a wait.
def test_weighted_costs_for_all_pairs(hours, seed, max_aboard, shared, operations):
    claims, starts, day, (limits, drive) = build(seed, max_aboard, shared, operations, hours)
    costs = desim.Costs(*np.random.default_rng(seed).uniform(0, 1, 5))
    # The second tick comes so soon that nobody has got anywhere.
    simulation = desim.Simulation(
        day.with_overrides({"dispatch_interval": "1e-7s", "horizon": "1s"})
    )
    routes, assignment = [[], []], desim.Assignment()
    for number, job in enumerate(claims[:6]):
        who = number % 2
        options = list(brute_force(starts[who], routes[who], job, costs, limits, drive))
        if options:
            _, first, second, routes[who] = options[seed % len(options)]
            assignment.assign(number, who, first, second)
    gamble = simulation.step(assignment)
    pairs = gamble.insertions(costs=costs)
    for row, waiting in enumerate(gamble.claims):
        for who, start in enumerate(starts):
            place, since = start, 0.0
            going_back = limits.depot and limits.returns == "when_empty"
            if hours and (routes[who] or going_back):  # On a matrix they turn only at a leg's end.
                first = routes[who] and routes[who][0][0]
                place = tuple(first[f"source_{axis}"] for axis in "xy") if first else limits.depot
                since = drive(start, place, 0.0)[1]
            rules = costs, limits, drive, since
            found = brute_force(place, routes[who], claims[waiting.number], *rules)
            least = min((option[0] for option in found), default=math.inf)
            assert pairs.cost[row, who] == pytest.approx(least, abs=1e-4)
            assert pairs.feasible[row, who] == (least < math.inf)
            assert gamble.feasible(gamble.fleet)[row, who] == (least < math.inf)
