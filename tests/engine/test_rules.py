"""The model's rules, on days that can be worked out on paper."""

import math

import numpy as np
import pytest
from small import claim, courier, scenario, scripted

import desim


def outcome(claims, couriers, overrides=None, dispatcher="greedy"):
    return desim.simulate(scenario(claims, couriers, overrides), dispatcher)


def ticks_of(claims, couriers, overrides):
    return outcome(claims, couriers, overrides).ticks["time"].tolist()


def test_a_stop_is_travel_then_waiting_then_service():
    result = outcome([claim(0, 30, 70, ready=50, pickup_service=5, dropoff_service=8)], [courier()])
    moments = result.legs[["departed", "arrived", "started", "finished"]].to_numpy().tolist()
    assert moments == [[0, 30, 50, 55], [55, 95, 95, 103]]
    assert result.metrics["click_to_delivery_s"] == 103
    assert result.metrics["arrival_distance_m"] == 30


def test_the_next_trip_starts_from_a_drop_off_that_ended_between_ticks():
    result = outcome([claim(0, 0, 15), claim(1, 20, 30)], [courier()])
    assert result.claims["assigned"].tolist() == [0, 20]
    assert result.claims["delivered"].tolist() == [15, 35]


def test_a_long_idle_courier_does_the_work_once():
    result = outcome([claim(1000, 5, 10)], [courier()])
    assert result.claims["delivered"].tolist() == [1010]
    assert len(result.legs) == 2


def test_a_tick_sees_all_that_happens_at_its_instant():
    claims = [claim(0, 0, 20), *[claim(20, 0, 1, cancel_at=20)] * 3]
    couriers = [courier(), courier(start=20), courier(start=1, end=20)]
    result = outcome(claims, couriers)
    assert result.ticks.set_index("time").loc[20, ["waiting", "idle"]].tolist() == [3, 2]
    assert result.claims["status"].tolist() == ["delivered"] * 3 + ["cancelled"]
    assert "c2" not in result.claims["courier"].tolist()


def test_rounding_does_not_move_an_event_across_a_tick():
    times = [round(0.7 * step, 1) for step in range(1, 200)]
    claims = [claim(time, 0, 0, cancel_at=time) for time in times]
    result = outcome(claims, [courier()], {"dispatch_interval": "0.7s"})
    assert result.claims["assigned"].tolist() == times


def test_a_claim_that_no_tick_sees_cancels():
    result = outcome([claim(11, 0, 1, cancel_at=15), claim(19, 0, 1)], [courier()])
    assert result.claims.loc[0, ["cancelled", "reason"]].tolist() == [15, "no_tick_while_waiting"]
    assert result.claims["status"].tolist() == ["cancelled", "delivered"]


def test_ticks_fall_before_the_horizon():
    assert ticks_of([], [], {"horizon": "30s"}) == [0, 10, 20]


def test_ticks_on_arrival_and_when_room_is_gained_while_claims_wait():
    claims = [claim(3, 0, 10), claim(4, 10, 40), claim(5, 0, 1)]
    couriers = [courier(), courier(start=20), courier(start=25)]
    assert ticks_of(claims, couriers, {"dispatch_interval": "on_arrival"}) == [3, 4, 5, 13, 20]


def test_the_route_in_hand_is_finished_as_overtime():
    result = outcome([claim(0, 0, 100), claim(1, 100, 101)], [courier(end=60)])
    assert result.claims["status"].tolist() == ["delivered", "waiting"]
    assert result.metrics["overtime_s"] == 40
    assert result.metrics["utilisation"] == 1


def test_the_horizon_leaves_claims_unfinished():
    claims = [claim(0, 0, 100), claim(1, 0, 1), claim(60, 0, 1)]
    result = outcome(claims, [courier()], {"horizon": "50s"})
    assert result.claims["status"].tolist() == ["in_progress", "waiting"]
    assert result.claims["reason"].tolist() == ["under_way_at_horizon", "couriers_full"]
    assert result.metrics["completion_rate"] == 0
    assert result.metrics["click_to_delivery_s"] is None
    assert result.metrics["distance_m"] == 50
    assert "1 claim" in result.info.notes[0]


@pytest.mark.parametrize("dispatcher", ["random", "greedy", "hungarian", "insertion", "lookahead"])
class TestEveryDispatcher:
    def test_no_claims_or_no_couriers(self, dispatcher):
        assert outcome([], [courier()], None, dispatcher).metrics["completion_rate"] is None
        result = outcome([claim(0, 0, 1)], [], None, dispatcher)
        assert result.claims["reason"].tolist() == ["no_courier_on_shift"]

    def test_source_equals_destination(self, dispatcher):
        claims = [claim(0, 0, 0, pickup_service=3, dropoff_service=4)]
        assert outcome(claims, [courier()], None, dispatcher).claims["delivered"].tolist() == [7]

    def test_trips_that_share_a_place(self, dispatcher):
        claims = [claim(0, 0, 10), claim(0, 10, 20)]
        result = outcome(claims, [courier()], {"couriers.max_claims": 2}, dispatcher)
        assert result.metrics["completion_rate"] == 1

    @pytest.mark.parametrize("capacity", [0, 2])
    def test_too_heavy_a_claim_is_never_assigned(self, dispatcher, capacity):
        claims, couriers = [claim(0, 0, 1, weight=3)], [courier(end=math.inf)]
        result = outcome(claims, couriers, {"couriers.capacity": capacity}, dispatcher)
        assert result.claims["reason"].tolist() == ["no_courier_may_take_it"]
        assert len(result.ticks) < 5

    def test_two_claims_that_only_one_courier_may_serve(self, dispatcher):
        claims = [claim(0, 0, 25, weight=5, cancel_at=5)] * 2
        types = {"walker": {"max_weight": 2}, "car": {}}
        couriers = [courier(type="walker"), courier(3, type="car")]
        result = outcome(claims, couriers, {"couriers.types": types}, dispatcher)
        assert sorted(result.claims["courier"].fillna("")) == ["", "c1"]

    def test_priority_goes_first(self, dispatcher):
        claims = [claim(1, 0, 50, priority=0), claim(2, 8, 58, priority=1)]
        result = outcome(claims, [courier()], None, dispatcher)
        assert result.claims["assigned"][1] == 10
        assert result.metrics["completion_rate[priority=1]"] == 1

    def test_a_deadline_that_cannot_be_met(self, dispatcher):
        claims = [claim(0, 50, 60, deliver_by=59), claim(0, 50, 60, deliver_by=60)]
        result = outcome(claims, [courier()], None, dispatcher)
        assert result.claims["reason"].fillna("").tolist() == ["no_route_within_limits", ""]

    def test_range(self, dispatcher):
        claims = [claim(0, 0, 101), claim(0, 0, 100)]
        result = outcome(claims, [courier()], {"couriers.range": "100m"}, dispatcher)
        assert result.claims["status"].tolist() == ["waiting", "delivered"]


def test_diagonal_legs_are_not_truncated():
    claims = [claim(0, (step, step), (step + 1, step + 1)) for step in range(10)]
    result = outcome(claims, [courier()], {"dispatch_interval": "on_arrival"})
    assert result.claims["delivered"].max() == pytest.approx(10 * math.sqrt(2), abs=1e-9)


def test_a_run_ends_even_if_the_dispatcher_never_assigns():
    overrides = {"dispatch_interval": "1h"}
    result = outcome([claim(0, 0, 1)], [courier(end=math.inf)], overrides, scripted({}))
    assert result.claims["reason"].tolist() == ["left_by_dispatcher"]
    assert len(result.ticks) == 25


def test_warm_up_is_left_out():
    result = outcome([claim(0, 0, 20), claim(30, 20, 25)], [courier()], {"warm_up": "25s"})
    assert [result.metrics[name] for name in ("claims", "click_to_delivery_s")] == [1, 5]
    assert result.metrics["distance_m"] == 5


def test_pay_is_the_greater_of_earnings_and_guarantee():
    pay = {"per_claim": 4, "per_km": 10, "hourly_guarantee": 6}
    couriers = [courier(end=3600), courier(5000, end=1800)]
    result = outcome([claim(0, 0, 1000)], couriers, {"couriers.pay": pay})
    assert result.couriers["pay"].tolist() == [14, 3]
    assert result.metrics["cost_per_delivery"] == 17


def test_stepping_gives_the_same_run_as_simulate():
    hard = desim.load_scenario("hard", {"horizon": "1h"})
    simulation = desim.Simulation(hard, seed=3)
    with pytest.raises(desim.DispatcherError, match="not reached its end"):
        desim.result_of(simulation)
    while gamble := simulation.gamble:
        simulation.step(gamble.match(np.exp(-gamble.distances() / 100_000)))
    assert desim.result_of(simulation).metrics == desim.simulate(hard, "hungarian", 3).metrics


def test_ticks_on_arrival_go_on_for_days_while_a_backlog_is_worked_off():
    claims = [claim(0, 0, 20_000)] * 6
    day = scenario(claims, [courier(end=1e6)], {"dispatch_interval": "on_arrival"})
    assert desim.simulate(day, "greedy").claims.delivered.max() == 11 * 20_000
