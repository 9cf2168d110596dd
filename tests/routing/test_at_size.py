"""What only large fleets and long routes make use of, against asking everybody and everywhere."""

import numba
import numpy as np
import pandas as pd
import pytest

import desim
from desim.dispatchers.greedy import Greedy
from desim.dispatchers.hungarian import Hungarian
from desim.dispatchers.insertion import Insertion
from desim.dispatchers.lookahead import Lookahead
from desim.learning.candidates import make_insertions, near_candidates
from desim.routing.editing import insert_claim, remove_claim
from desim.routing.pairs import PAIR, all_insertions
from desim.routing.timing import FEASIBLE, cost_of, time_route


def operation(seed, claims, couriers, max_claims, width):
    """A mix of the features that lower bounds have to allow for."""
    rng = np.random.default_rng(seed)

    def maybe(chance=0.5):
        return rng.random() < chance

    hubs = rng.uniform(0, width, (rng.choice([1, 4, 500]), 2))
    sources = hubs[rng.integers(len(hubs), size=claims)]
    doors = sources + rng.normal(0, 600, (claims, 2)).round(-2 if maybe() else 1)
    table = pd.DataFrame(np.hstack([sources, doors]))
    table.columns = ["source_x", "source_y", "destination_x", "destination_y"]
    table["created"] = np.sort(rng.choice([0, 0, 60, 120, 300], claims))
    for name, low, high, chance in (
        *(("ready", 0, 900, 0.3), ("deliver_after", 500, 4000, 0.3), ("promised", 4000, 5000, 0.5)),
        ("deliver_by", 4500, 15_000, 0.3),
    ):
        if maybe(chance):
            table[name] = table["created"] + rng.uniform(low, high, claims)
    for name in ("pickup_service", "dropoff_service"):
        table[name] = rng.uniform(0, 40, claims) if maybe() else rng.choice([0, 20])
    starts = hubs[rng.integers(len(hubs), size=couriers)]
    starts = starts if maybe() else rng.uniform(0, width, (couriers, 2))
    fleet = pd.DataFrame({"start": 0, "end": rng.choice([2000, 6000, 1e5]), "x": starts[:, 0]})
    fleet["y"], fleet["speed"] = starts[:, 1], rng.choice([4, 9], couriers) if maybe() else 5
    keys = {
        "dispatch_interval": "1min",
        "horizon": "301s",
        "couriers": {"max_claims": max_claims},
        "rules": {"shared_service": str(rng.choice(["never", "pickups", "always"]))},
        "travel": {"metric": "manhattan" if maybe(0.3) else "straight"},
        "reveal": ["service"],
    }
    keys["rules"]["divert"] = maybe(0.7)
    if maybe(0.3):
        keys["travel"]["hourly_speed"] = [1.2, 0.6] * 12
    if maybe():
        keys["couriers"]["returns"] = str(rng.choice(["when_empty", "shift_end"]))
        fleet["depot_x"], fleet["depot_y"] = fleet["x"], fleet["y"]
    return desim.Simulation(desim.Scenario(keys, claims=table, couriers=fleet))


def every_pair(plan, claim, couriers, costs):
    pairs = np.empty((1, len(couriers)), PAIR)
    all_insertions(plan, np.array([claim]), couriers.copy(), costs, pairs)
    return pairs[0]


@pytest.mark.parametrize("seed", range(24))
def test_insertion_takes_what_asking_every_courier_would(seed):
    simulation = operation(seed, 500, 150, [1, 2, 6][seed % 3], 15_000)
    while gamble := simulation.gamble:
        assignment, fleet = Insertion()(gamble), gamble.fleet
        made = {row[0]: row for rows in assignment.edits for row in rows.tolist()}
        plan, expected = gamble.draft(fleet), {}
        for claim in made if gamble.has_preorders else gamble.claims.number.tolist():
            pairs = every_pair(plan, claim, fleet.number, desim.Costs())
            first = np.argmax(pairs["cost"] <= pairs["cost"].min() + 1e-7)
            if pairs["feasible"][first]:
                positions = pairs[["pickup_at", "dropoff_at"]][first].tolist()
                expected[claim] = [claim, fleet.number[first], *positions]
                make_insertions(plan, np.array([expected[claim]]))
        assert made == expected
        simulation.step(assignment)


@pytest.mark.parametrize("seed", range(12))
def test_candidates_are_the_cheapest_of_the_whole_fleet(seed):
    simulation = operation(seed, 300, 150, 4, 15_000)
    while gamble := simulation.gamble:
        fleet, claims = gamble.fleet, gamble.claims.number
        found = near_candidates(gamble.draft(fleet), claims, fleet.number, 5, gamble.now)
        costs = gamble.insertions(costs=desim.Costs(0.5, 0, 0, 0.5, 0)).cost
        assert found.pair["cost"] == pytest.approx(np.sort(costs)[:, :5])
        simulation.step(Insertion()(gamble))


@numba.njit
def cheapest_of_all_positions(plan, number, claim, costs):
    courier, least = plan.couriers[number], np.inf
    before = cost_of(costs, courier, time_route(plan, courier, False)[0])
    for pickup_at in range(courier.locked, courier.stops + 1):
        for dropoff_at in range(pickup_at, courier.stops + 1):
            insert_claim(plan, courier, claim, pickup_at, dropoff_at)
            end = time_route(plan, courier, False)[0]
            if end.broken == FEASIBLE:
                least = min(least, cost_of(costs, courier, end) - before)
            remove_claim(plan, courier, claim)
    return least


@pytest.mark.parametrize("seed", range(60))
def test_long_routes_get_the_cheapest_of_all_positions(seed):
    simulation, rng, longest = operation(seed, 45, 1, 45, 2000), np.random.default_rng(seed), 0
    while gamble := simulation.gamble:
        fleet, assignment = gamble.fleet, desim.Assignment()
        plan = gamble.draft(fleet)
        for claim in gamble.claims.number.tolist():
            costs = desim.Costs(*rng.uniform(0, 1, 5) * (rng.random(5) < 0.8))
            (pair,) = every_pair(plan, claim, fleet.number, costs)
            assert pair["cost"] == pytest.approx(cheapest_of_all_positions(plan, 0, claim, costs))
            row = np.array([[claim, 0, pair["pickup_at"], pair["dropoff_at"]]])
            plan = gamble.draft(fleet)
            if pair["feasible"]:
                assignment.assign_many(row)
            for rows in assignment.edits:
                make_insertions(plan, rows)
        longest = max(longest, plan.couriers["stops"][0])
        simulation.step(assignment)
    assert longest > 20


@pytest.mark.parametrize("crowded", ["sources", "couriers"])
@pytest.mark.parametrize(("claims", "couriers"), [(150, 110), (110, 150)])
def test_crowds_are_matched_as_any_other_places_are(crowded, claims, couriers):
    rng = np.random.default_rng(claims)
    sources = rng.uniform(0, 5000 * (crowded != "sources"), (2, claims))
    x, y = rng.uniform(0, 5000 * (crowded != "couriers"), (2, couriers))
    table = pd.DataFrame({"source_x": sources[0], "source_y": sources[1], "created": 0})
    table = table.assign(destination_x=0, destination_y=1, priority=rng.integers(2, size=claims))
    fleet = pd.DataFrame({"start": 0, "end": 1e4, "x": x, "y": y})
    day = desim.Scenario({"couriers": {"speed": "5m/s"}}, claims=table, couriers=fleet)
    gamble = desim.Simulation(day).gamble
    metres, row_of = gamble.distances(), np.argsort(gamble.claims.number)
    weights = np.exp(-metres / 1e5) + 1000 * gamble.claims.priority[:, None]

    def total(assignment):
        claim, courier = assignment.edits[0].T
        return weights[row_of[claim], courier].sum()

    assert total(Hungarian()(gamble)) == pytest.approx(total(gamble.match(weights)), abs=1e-7)
    for claim, courier in Greedy()(gamble).edits[0]:
        assert courier == metres[row_of[claim]].argmin()
        metres[:, courier] = np.inf


@pytest.mark.parametrize(
    ("name", "changes"),
    [
        ("city", {"claims.scale": 0.15}),
        ("hard-pooled", {"horizon": "3h", "rules.divert": False, "travel.metric": "manhattan"}),
        ("dark-store", {}),
        ("marketplace", {"claims.scale": 0.15}),
    ],
)
def test_contenders_include_whoever_adds_least_travel(name, changes):
    """Under a dispatcher that also moves claims and repositions couriers."""
    inner, checked = Lookahead(), []

    def check(gamble):
        if gamble.claims and gamble.fleet:
            first = gamble.without(claims=gamble.claims[1:])
            costs = first.insertions().cost[0]
            best = gamble.fleet.number[(costs <= costs.min() + 1e-7) & (costs < np.inf)]
            assert set(gamble.contenders().number) == set(best)
            checked.append(len(best))
        return inner(gamble)

    desim.simulate(desim.load_scenario(name, changes), check)
    assert np.count_nonzero(checked) > 50
