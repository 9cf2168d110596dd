"""A dispatcher knows only what a real one could."""

import networkx as nx
import numpy as np
import pandas as pd
import pytest
from small import ROOT, claim, courier, scenario

import desim

HARD = ROOT / "tests" / "golden" / "hard"
CUT = 4500


def first_gamble(claims, couriers, overrides=None):
    return desim.Simulation(scenario(claims, couriers, overrides)).gamble


def hard_day(claims, couriers):
    keys = {"horizon": "100min", "couriers": {"speed": "12.6m/s", "max_claims": 3}}
    return desim.Scenario(keys, claims=claims, couriers=couriers)


def decisions(result):
    legs = result.legs[result.legs["departed"] < CUT]
    legs = legs[["courier", "claim", "kind", "departed", "from_x"]].reset_index(drop=True)
    return legs, result.claims.loc[result.claims["assigned"] < CUT, ["id", "assigned"]]


@pytest.mark.parametrize("dispatcher", ["hungarian", "insertion", "lookahead", "learned"])
def test_changing_the_future_and_hidden_draws_changes_no_earlier_decision(dispatcher):
    claims, couriers = (pd.read_csv(HARD / f"{name}.csv") for name in ("claims", "couriers"))
    usual = desim.simulate(hard_day(claims, couriers), dispatcher)

    fates = usual.claims.reindex(claims.index)
    changed = claims.copy()
    changed.loc[claims["created"] > CUT, ["source_x", "destination_y"]] = 0.0
    changed.loc[claims["cancel_at"] > CUT, "cancel_at"] += 5000
    changed.loc[~(fates["picked_up"] <= CUT), "pickup_service"] += 700
    changed.loc[~(fates["delivered"] <= CUT), "dropoff_service"] += 700
    changed = changed[(claims["created"] <= CUT) | (claims.index % 2 == 0)]
    other = desim.simulate(hard_day(changed, couriers[couriers["start"] <= CUT]), dispatcher)

    assert other.metrics != usual.metrics
    for before, after in zip(decisions(usual), decisions(other), strict=True):
        assert len(before) > 100
        pd.testing.assert_frame_equal(before, after)


def test_draws_are_hidden_unless_revealed():
    claims = [claim(0, 0, 1, cancel_at=77, pickup_service=5), claim(0, 0, 1, pickup_service=9)]
    couriers = [courier(), courier(start=50)]
    hidden = first_gamble(claims, couriers)
    assert hidden.claims.cancel_at.tolist() == [np.inf, np.inf]
    assert hidden.claims.pickup_service.tolist() == [0, 0]
    assert len(hidden.upcoming) == 0

    shown = first_gamble(claims, couriers, {"reveal": ["patience", "service", "schedule"]})
    assert shown.claims.cancel_at.tolist() == [77, np.inf]
    assert shown.claims.pickup_service.tolist() == [5, 9]
    assert shown.upcoming.start.tolist() == [50]


def test_expected_service_is_the_mean_of_the_distribution():
    simulation = desim.Simulation(desim.load_scenario("hard"))
    while not simulation.gamble.claims:
        simulation.step(desim.Assignment())
    assert simulation.gamble.claims[0].pickup_service == pytest.approx(1 + 0.91 * 492, rel=0.01)


def arrays_in(thing):
    """All that can be reached through tuples, `base` and other public attributes."""
    if isinstance(thing, np.ndarray):
        yield thing
        own = [part for name, part in getattr(thing, "__dict__", {}).items() if name[0] != "_"]
        thing = (thing.base, *own)
    for part in thing if isinstance(thing, tuple) else ():
        yield from arrays_in(part)


def all_shown(gamble):
    tables = (gamble.claims, gamble.history, gamble.couriers, gamble.fleet, gamble.upcoming)
    columns = [getattr(table, name) for table in tables for name in table.COLUMNS]
    return (gamble.draft(gamble.fleet), gamble.chargers, gamble.insertions(), *columns)


def on_ground(streets, claims, couriers, keys):
    network = nx.path_graph([(x, 0) for x in range(0, 101, 5)]) if streets else None
    keys = {"dispatch_interval": "10s", "couriers": {"speed": "1m/s", "max_claims": 900}, **keys}
    tables = {"claims": pd.DataFrame(claims), "couriers": pd.DataFrame(couriers)}
    return desim.Scenario(keys, network=network, **tables)


@pytest.mark.parametrize("streets", [False, True])
def test_no_array_tells_how_many_claims_couriers_or_slowdowns_are_to_come(streets):
    def seen(more):
        claims = [claim(at, 5, 20) for at in range(100)] + [claim(500, 10, 30)] * more
        couriers = [courier(start=at) for at in range(70)] + [courier(start=500)] * more
        rain = [{"start": "500s", "end": "600s", "factor": 0.5}] * more
        day = on_ground(streets, claims, couriers, {"travel": {"slowdowns": rain}})
        simulation, sizes = desim.Simulation(day), []
        while (gamble := simulation.gamble).now < 110:
            plan = gamble.draft(gamble.fleet)
            assert not plan.claims["source_x"][len(gamble.history) :].any()
            assert (plan.claims["created"][gamble.history.number] == gamble.history.created).all()
            sizes.append([plan.traffic.steady, *(a.shape for a in arrays_in(all_shown(gamble)))])
            simulation.step(gamble.match(-gamble.distances()))
        return sizes

    assert seen(0) == seen(300)


@pytest.mark.parametrize("streets", [False, True])
def test_nothing_that_a_dispatcher_can_write_to_is_real(streets):
    def vandal(gamble):
        assignment = gamble.match(-gamble.distances())
        for array in arrays_in(all_shown(gamble)):
            if array.flags.writeable and array.dtype != object:
                array[...] = 7
        return assignment

    rain = {"start": "20s", "end": "60s", "factor": 0.5}
    travel = {"hourly_speed": [0.5] * 24, "slowdowns": [rain]}
    day = on_ground(streets, [claim(0, 5, 20), claim(70, 25, 30)], [courier()], {"travel": travel})
    assert desim.simulate(day, vandal).claims["delivered"].tolist() == [60, 90]


def test_the_draft_keeps_its_routes_as_it_grows():
    claims = [claim(0, 100, 200)] + [claim(15, 0, 1)] * 200
    simulation = desim.Simulation(scenario(claims, [courier()] + [courier(start=15)] * 200))
    gamble = simulation.step(desim.Assignment([("q0", "c0")]))
    small = gamble.draft(gamble.fleet)
    gamble = simulation.step(desim.Assignment())
    large = gamble.draft(gamble.fleet)
    assert max(len(small.claims), len(small.couriers)) < 201 <= min(map(len, large[3:6]))
    assert large.routes["done"][0, :2].tolist() == [100, 200]
    assert large.couriers["number"][:201].tolist() == list(range(201))


def test_columns_rows_and_routes():
    claims = [claim(0, 100, (100, 30)), claim(4, (3, 4), 0, weight=2)]
    simulation = desim.Simulation(scenario(claims, [courier(), courier()]))
    gamble = simulation.step(desim.Assignment([("q0", "c1")]))
    (waiting,), (idle,), (order,) = gamble.claims, gamble.couriers, gamble.orders
    assert (waiting.id, waiting.waited, waiting.source, waiting.weight) == ("q1", 6, (3, 4), 2)
    assert (idle.id, order.id, order.position, order.free_at) == ("c0", "c1", (10, 0), 130)
    assert [(stop.claim.id, stop.kind, stop.done) for stop in order.route] == [
        ("q0", "pickup", 100),
        ("q0", "dropoff", 130),
    ]
    assert gamble.distances().tolist() == [[5]]
    with pytest.raises(ValueError, match="read-only"):
        gamble.claims.created[0] = 0
    with pytest.raises(ValueError, match="read-only"):
        gamble.claims.number[0] = 0
    with pytest.raises(AttributeError, match="Did you mean 'waited'"):
        _ = waiting.wait


def test_a_gamble_kept_past_its_tick_never_shows_a_later_state():
    simulation = desim.Simulation(scenario([claim(0, 100, 0)], [courier()]))
    early = simulation.gamble
    position = early.couriers.x
    simulation.step(desim.Assignment([("q0", "c0")]))
    assert position.tolist() == early.couriers.x.tolist() == [0]
    with pytest.raises(desim.DispatcherError, match="tick is over"):
        _ = early.orders


def test_a_score_of_nan_names_the_pair():
    gamble = first_gamble([claim(0, 0, 1)], [courier(), courier()])
    with pytest.raises(desim.DispatcherError, match=r"claim 'q0' with courier 'c1' is nan"):
        gamble.match([[1, np.nan]])
