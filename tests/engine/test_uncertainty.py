"""Traffic, noise, refusals, no-shows and withdrawals."""

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from small import claim, courier, scenario

import desim

RAIN = {"start": "50s", "end": "150s", "factor": 0.5}


def delivered(claims, overrides, dispatcher="greedy"):
    return desim.simulate(scenario(claims, [courier()], overrides), dispatcher).claims["delivered"]


def city(overrides, dispatcher="hungarian"):
    return desim.simulate(
        desim.load_scenario("city", {"claims.until": "4h"} | overrides), dispatcher
    )


@pytest.mark.parametrize(
    ("travel", "seconds"),
    [
        ({"metric": "manhattan"}, 70),
        ({"detour": 1.4}, 70),
        ({"round_up": "1min"}, 60),
    ],
)
def test_open_ground(travel, seconds):
    assert delivered([claim(0, 0, (30, 40))], {"travel": travel})[0] == pytest.approx(seconds)


def test_speed_follows_the_hour_within_a_leg():
    overrides = {"clock": "00:59", "travel.hourly_speed": [2.0, 0.5] + [1.0] * 22}
    assert delivered([claim(0, 0, 150)], overrides)[0] == pytest.approx(60 + 30 / 0.5)


def test_a_slowdown_applies_in_its_period_and_area():
    assert delivered([claim(0, 0, 200)], {"travel.slowdowns": [RAIN]})[0] == pytest.approx(250)
    area = {"start": "0s", "end": "1h", "factor": 0.5, "x": "100m", "y": "30m", "radius": "50m"}
    assert delivered([claim(0, 0, 200)], {"travel.slowdowns": [area]})[0] == pytest.approx(280)


def test_a_slowdown_is_unknown_until_it_begins():
    expected = {}

    def watch(gamble):
        expected[gamble.now] = gamble.orders.free_at.sum()
        return gamble.match(-gamble.distances())

    delivered([claim(0, 0, 200)], {"travel.slowdowns": [RAIN]}, watch)
    assert (expected[40], expected[50]) == pytest.approx((200, 250))


@settings(max_examples=15, derandomize=True, deadline=None)
@given(st.lists(st.floats(0.1, 3), min_size=24, max_size=24), st.integers(100, 9000))
def test_leaving_later_never_arrives_earlier(hourly, metres):
    departures = range(0, 9000, 170)
    claims = [claim(time, 0, metres) for time in departures]
    rain = {"start": "1000s", "end": "5000s", "factor": 0.2, "x": "900m", "radius": "700m"}
    overrides = {"travel": {"hourly_speed": hourly, "slowdowns": [rain]}}
    overrides["dispatch_interval"] = "on_arrival"
    result = desim.simulate(scenario(claims, [courier()] * len(claims), overrides), "greedy")
    assert (np.diff(result.claims["delivered"]) > 0).all()


def test_noise_has_the_stated_mean_and_spread():
    claims = [claim(0, 0, 100, dropoff_service=50, ready=80)] * 3000
    noise = {"travel": 0.2, "service": 0.3, "preparation": 0.1}
    legs = desim.simulate(
        scenario(claims, [courier()] * 3000, {"uncertainty": noise}), "random"
    ).legs
    pickups, dropoffs = (legs[legs["kind"] == kind] for kind in ("pickup", "dropoff"))
    for times, mean, spread in [
        (dropoffs["arrived"] - dropoffs["departed"], 100, 0.2),
        (dropoffs["finished"] - dropoffs["started"], 50, 0.3),
        (pickups["started"], 80, 0.1),
    ]:
        assert times.mean() == pytest.approx(mean, rel=0.02)
        assert times.std() == pytest.approx(mean * spread, rel=0.06)


def test_two_dispatchers_face_the_same_draws():
    noise = {"travel": 0.2, "service": 0.2, "preparation": 0.2, "no_show": 0.2}
    one, other = (city({"uncertainty": noise}, name) for name in ("greedy", "lookahead"))
    draws = ["created", "ready", "cancel_at", "pickup_service", "pickup_travel", "dropoff_travel"]
    assert one.claims[draws].equals(other.claims[draws])
    assert one.couriers["no_show"].equals(other.couriers["no_show"])
    absent = one.couriers[one.couriers["no_show"]]
    assert len(absent) / len(one.couriers) == pytest.approx(0.2, abs=0.09)
    assert not one.legs["courier"].isin(absent["id"]).any()


def test_a_refused_claim_is_offered_to_somebody_else():
    result = city({"uncertainty.refusal": 0.3})
    offers = result.metrics["refusals"] + result.claims["assigned"].count()
    assert result.metrics["refusals"] / offers == pytest.approx(0.3, abs=0.05)
    assert (result.claims.query("refusals > 0")["status"] == "delivered").mean() > 0.8


@pytest.mark.parametrize(
    ("after", "status", "metres"), [(30, "cancelled", 30), (55, "delivered", 60)]
)
def test_a_customer_withdraws_until_pickup_begins(after, status, metres):
    overrides = {"uncertainty": {"withdrawal": 1, "withdrawal_after": f"{after}s"}}
    claims = [claim(0, 50, 60, pickup_service=10)]
    result = desim.simulate(scenario(claims, [courier()], overrides), "greedy")
    assert result.claims["status"].tolist() == [status]
    assert result.metrics["distance_m"] == metres
