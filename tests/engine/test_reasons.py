"""An undelivered claim is blamed on what kept it from a courier, not on how its wait ended."""

import pytest
from small import claim, courier, scenario, scripted

import desim


def reasons(claims, couriers, overrides=None, dispatcher="greedy"):
    result = desim.simulate(scenario(claims, couriers, overrides), dispatcher)
    assert desim.audit(result) == []
    return result.claims["reason"].fillna("").tolist()


@pytest.mark.parametrize("overrides", [{}, {"horizon": "1h"}, {"dispatch_interval": "on_arrival"}])
@pytest.mark.parametrize("more", [{}, {"cancel_at": 900}, {"deliver_by": 50}])
def test_an_ignored_claim_outlasts_the_shift_or_its_deadline(overrides, more):
    claims = [claim(0, 0, 10, **more), claim(500, 0, 10)]
    found = reasons(claims, [courier(end=100)], overrides, scripted({}))
    assert found == ["left_by_dispatcher", "no_courier_on_shift"]


def test_a_run_ends_when_nobody_is_left_to_take_an_ignored_claim():
    result = desim.simulate(scenario([claim(0, 0, 10, ready=30)], [courier(end=100)]), scripted({}))
    assert result.claims["reason"].tolist() == ["left_by_dispatcher"]
    assert result.ticks["time"].max() == 100


@pytest.mark.parametrize(("ready", "reason"), [(0, "left_by_dispatcher"), (60, "couriers_full")])
def test_passing_a_claim_over_counts_once_it_is_ready(ready, reason):
    claims = [claim(0, 0, 10, ready=ready, cancel_at=200), claim(50, 0, 900)]

    def only_the_second(gamble):
        pairs = [(gamble.claims[-1], gamble.couriers[0])] if gamble.now == 50 else []
        return desim.Assignment(pairs)

    assert reasons(claims, [courier()], None, only_the_second) == [reason, ""]


@pytest.mark.parametrize(
    ("end", "more"), [(100, {}), (5000, {"deliver_by": 300}), (5000, {"deliver_by": 1000})]
)
def test_couriers_were_full_until_the_shift_or_the_deadline_ended(end, more):
    claims = [claim(0, 0, 900), claim(5, 0, 10, **more)]
    assert reasons(claims, [courier(end=end)]) == ["", "couriers_full"]


def test_nobody_came_before_the_deadline():
    assert reasons([claim(0, 0, 10, deliver_by=50)], [courier(start=90)]) == ["no_courier_on_shift"]


def test_a_claim_that_was_offered_to_everyone_was_not_ignored():
    fleet = [courier(end=100), courier(5, end=100)]
    overrides = {"uncertainty.refusal": 0.99, "horizon": "300s"}
    assert reasons([claim(0, 0, 10)], fleet, overrides) == ["refused_by_couriers"]
