"""Routes that change under way, and assignments that break a rule."""

import numpy as np
import pytest
from small import claim, courier, scenario, scripted

import desim

POOLED = {"couriers.max_claims": 4}


def run(claims, couriers, script, overrides=None):
    keys = POOLED | {"horizon": "1000s"} | (overrides or {})
    return desim.simulate(scenario(claims, couriers, keys), scripted(script))


def first(assignment):
    return assignment.assign("q0", "c0")


def test_a_courier_is_diverted_in_the_middle_of_a_leg():
    claims = [claim(0, 100, 110), claim(25, (30, 40), (30, 0))]
    result = run(claims, [courier()], {0: first, 30: lambda a: a.assign("q1", "c0", 0)})
    assert result.claims["delivered"].tolist() == [190, 110]
    assert result.claims["arrival_distance"].tolist() == [100, 40]
    assert result.legs.loc[0, ["served", "arrived", "to_x"]].tolist() == [False, 30, 30]


def test_a_service_under_way_finishes_first_and_once():
    claims = [claim(0, 0, 100, pickup_service=25), claim(5, 10, 20, pickup_service=25)]
    result = desim.simulate(scenario(claims, [courier()], POOLED), "insertion")
    assert result.claims["picked_up"].tolist() == [25, 60]
    assert result.claims["delivered"].tolist() == [150, 70]


def test_a_wait_for_food_absorbs_a_detour():
    claims = [claim(0, 10, 20, ready=100, deliver_by=110), claim(0, -30, -10, deliver_by=60)]
    result = desim.simulate(scenario(claims, [courier()], POOLED), "insertion")
    assert result.claims["delivered"].tolist() == [110, 50]


@pytest.mark.parametrize(("sharing", "last_pickup"), [("never", 100), ("pickups", 40)])
def test_three_pickups_at_one_restaurant(sharing, last_pickup):
    claims = [claim(0, 10, 50 + more, pickup_service=30) for more in range(3)]
    overrides = POOLED | {"rules.shared_service": sharing}
    result = desim.simulate(scenario(claims, [courier()], overrides), "insertion")
    assert result.claims["picked_up"].max() == last_pickup
    assert result.metrics["batch_size"] == 3


def test_time_aboard_limits_how_long_a_parcel_is_postponed():
    claims = [claim(0, 0, 1000)] + [
        claim(10 * at, (9 * at, 9), (9 * at, -9)) for at in range(1, 40)
    ]

    def aboard(overrides):
        keys = {"couriers.max_claims": 40} | overrides
        found = desim.simulate(scenario(claims, [courier()], keys), "insertion").claims
        return (found["delivered"] - found["picked_up"]).max()

    assert aboard({"rules.max_aboard": "1100s"}) <= 1100 < aboard({})


def test_entry_overlaps_the_wait_and_exit_follows_the_handover():
    rules = {
        f"rules.{stop}_{way}": "2s" for stop in ("pickup", "dropoff") for way in ("entry", "exit")
    }
    claims = [claim(0, 10, 20, ready=11), claim(1, 20, 30, ready=60)]
    result = desim.simulate(scenario(claims, [courier()], rules), "greedy")
    assert result.claims["picked_up"].tolist() == [12, 60]
    assert result.claims["delivered"].tolist() == [26, 74]


def test_a_claim_moves_to_another_courier():
    script = {0: first, 20: lambda a: a.move("q0", "c1")}
    result = run([claim(0, 100, 110)], [courier(), courier(95)], script)
    columns = ["courier", "assigned", "last_assigned", "moves", "delivered"]
    assert result.claims.loc[0, columns].tolist() == ["c1", 0, 20, 1, 35]
    assert result.couriers["distance"].tolist() == [20, 15]


def test_full_couriers_swap_claims():
    script = {
        0: lambda a: first(a).assign("q1", "c1"),
        10: lambda a: a.move("q0", "c1").move("q1", "c0"),
    }
    claims, couriers = [claim(0, 100, 101), claim(0, 0, 1)], [courier(), courier(100)]
    result = run(claims, couriers, script, {"couriers.max_claims": 1})
    assert result.claims["delivered"].tolist() == [21, 21]


def test_a_route_is_replaced():
    stops = [("q1", "pickup"), ("q1", "dropoff"), ("q0", "dropoff")]
    script = {0: first, 10: lambda a: a.replace_route("c0", stops)}
    result = run([claim(0, 0, 100), claim(5, 5, 0)], [courier()], script)
    assert result.claims["delivered"].tolist() == [120, 20]


@pytest.mark.parametrize(("divert", "delivered"), [(True, 40), (False, 200)])
def test_work_for_a_courier_who_is_being_repositioned(divert, delivered):
    script = {0: lambda a: a.reposition("c0", 100, 0), 20: first}
    result = run([claim(15, 10, 0)], [courier()], script, {"rules.divert": divert})
    assert result.claims["delivered"].tolist() == [delivered]


ILLEGAL = [
    (lambda a: a.assign("nobody", "c0"), {}, "unknown claim"),
    (lambda a: a.assign("q3", "c0"), {}, "unknown claim"),
    (lambda a: a.assign("q1", "nobody"), {}, "unknown courier"),
    (lambda a: a.assign("q1", 99), {}, "unknown courier"),
    (lambda a: a.assign("q1", "c0").assign("q1", "c1"), {}, "used twice"),
    (lambda a: a.assign("q0", "c1"), {}, "not waiting"),
    (lambda a: a.assign("q1", "c2"), {}, "off shift"),
    (lambda a: a.assign("q1", "c0"), {"couriers.max_claims": 1}, "max_claims"),
    (lambda a: a.assign("q1", "c0", 1), {"couriers.capacity": 1}, "weight aboard"),
    (lambda a: a.assign("q2", "c1"), {}, "deliver_by"),
    (lambda a: a.assign("q1", "c0", 3), {}, "positions"),
    (lambda a: a.assign("q1", "c0", 0.5), {}, "whole positions"),
    (lambda a: a.assign("q1", "c0", 0), {"rules.divert": False}, "locked"),
    (lambda a: a.assign("q1", "c0"), {"rules.insert": False}, "rules.insert"),
    (lambda a: a.assign("q1", "c0", 1), {"rules.single_source": True}, "single_source"),
    (lambda a: a.move("q0", "c1"), {"rules.move": False}, "rules.move"),
    (lambda a: a.replace_route("c0", []), {}, "leaves out"),
    (lambda a: a.replace_route("c0", [("q0", "dropoff"), ("q0", "pickup")]), {}, "then its"),
    (lambda a: a.replace_route("c1", [("q1", "pickup")]), {}, "then its"),
    (lambda a: a.replace_route("c1", [("q1", "fetch")]), {}, '"pickup" or "dropoff"'),
    (lambda a: a.replace_route("c1", []), {"rules.replace": False}, "rules.replace"),
    (lambda a: a.reposition("c0", 0, 0), {}, "only an idle"),
    (lambda a: a.reposition("c1", np.nan, 0), {}, "finite"),
    (lambda a: a.reposition("c1", 1, 1), {"rules.reposition": False}, "rules.reposition"),
]


@pytest.mark.parametrize(("change", "overrides", "rule"), ILLEGAL)
def test_an_illegal_assignment_names_the_rule(change, overrides, rule):
    claims = [claim(0, 50, 60), claim(1, 20, 30), claim(2, 90, 99, deliver_by=50), claim(500, 0, 1)]
    couriers = [courier(), courier(), courier(end=10)]
    with pytest.raises(desim.IllegalAssignment, match=rule) as raised:
        run(claims, couriers, {0: first, 10: change}, overrides)
    assert "dispatcher 'dispatch'" in str(raised.value)
    assert "at 10 s" in str(raised.value)
    assert "courier" in str(raised.value)


def test_a_dispatchers_own_error_arrives_whole():
    class TwoArguments(Exception):
        def __init__(self, first, second):
            super().__init__(f"{first} and {second}")

    def crash(gamble):
        raise TwoArguments("this", "that")

    with pytest.raises(
        desim.DispatcherError, match=r"crash.*at 0 s.*this and that.*line"
    ) as raised:
        desim.simulate(scenario([claim(0, 0, 1)], [courier()]), crash)
    assert isinstance(raised.value.__cause__, TwoArguments)


def test_something_other_than_an_assignment_is_refused():
    with pytest.raises(desim.DispatcherError, match="returned NoneType"):
        desim.simulate(scenario([claim(0, 0, 1)], [courier()]), lambda gamble: None)
