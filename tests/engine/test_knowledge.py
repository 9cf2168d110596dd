"""A dispatcher knows only what a real one could."""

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


def test_the_draft_holds_no_future_and_cannot_harm_the_run():
    def vandal(gamble):
        assignment = gamble.match(-gamble.distances())
        plan = gamble.draft(gamble.fleet)
        assert not plan.claims["source_x"][len(gamble.history) :].any()
        plan.couriers["speed"], plan.routes["x"] = 99, -5
        return assignment

    result = desim.simulate(scenario([claim(0, 5, 20), claim(30, 25, 30)], [courier()]), vandal)
    assert result.claims["delivered"].tolist() == [20, 40]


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
