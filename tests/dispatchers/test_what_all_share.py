"""Every built-in dispatcher holds pre-orders back, and reads priority as an order."""

import numpy as np
import pytest
from small import claim, courier, scenario

import desim

RULES = ["random", "greedy", "hungarian", "insertion", "zone-value:table=flat"]
EVERYONE = [*RULES, "lookahead", "learned", "transformer"]


@pytest.mark.parametrize("interval", ["30s", "on_arrival"])
@pytest.mark.parametrize("dispatcher", [*EVERYONE, "hungarian:lead=3min"])
def test_no_courier_is_parked_for_a_preorder(dispatcher, interval):
    claims = [claim(0, 1000, 2000, ready=7200), claim(600, 0, 500, ready=600)]
    keys = {"couriers.speed": "10m/s", "dispatch_interval": interval, "claims.patience": "20min"}
    result = desim.simulate(scenario(claims, [courier()], keys), dispatcher)
    later, now = result.claims["delivered"]
    assert later == 7300
    assert now <= 750 or (dispatcher == "transformer" and now <= 800)
    assert result.claims["assigned"][0] > 6400


def test_a_preorder_for_another_day_is_still_served():
    day = scenario([claim(0, 10, 20, ready=200_000)], [courier(end=np.inf)])
    result = desim.simulate(day.with_overrides({"dispatch_interval": "10min"}), "greedy")
    assert result.claims["delivered"].tolist() == [200_010]


@pytest.mark.parametrize("interval", ["10s", "on_arrival"])
def test_a_lead_counts_from_the_nearest_idle_courier_in_traffic(interval):
    keys = {"dispatch_interval": interval, "travel.hourly_speed": [0.5] * 24}
    day = scenario([claim(0, 100, 200, ready=1000)], [courier(-900), courier()], keys)
    row = desim.simulate(day, "hungarian:lead=3min").claims.loc[0]
    assert row["courier"] == "c1"
    assert row["assigned"] == pytest.approx(1000 - 180 - 200, abs=1)


def test_a_preorders_patience_begins_when_it_is_ready():
    claims = [claim(0, 0, 1, ready=3599), claim(0, 0, 1, ready=3600)]
    day = scenario(claims, [], {"claims.patience": "100s"}).day()
    assert day.claims["cancel_at"].tolist() == [100, 3700]


def test_asking_again_needs_a_later_time_and_cannot_go_on_for_ever():
    day = scenario([claim(0, 0, 1)], [courier(end=np.inf)], {"dispatch_interval": "on_arrival"})
    with pytest.raises(desim.IllegalAssignment, match="ask_again"):
        desim.simulate(day, lambda gamble: desim.Assignment().ask_again(gamble.now))
    result = desim.simulate(day, lambda gamble: desim.Assignment().ask_again(gamble.now + 36_000))
    assert result.ticks["time"].tolist() == [0, 36_000, 72_000]  # The next is past 24 hours.


def overloaded(low, high):
    """Short trips beside the couriers, twice as many as they can make, and a few long, far ones."""
    rng = np.random.default_rng(3)
    claims = [
        claim(time, tuple(rng.uniform(0, 100, 2)), tuple(rng.uniform(0, 100, 2)), priority=low)
        for time in range(0, 4000, 10)
    ]
    claims += [claim(time, 400, 900, priority=high) for time in (1000, 2500)]
    return scenario(claims, [courier(50)] * 4, {"claims.patience": "200s"})


@pytest.mark.parametrize("dispatcher", [*RULES, "lookahead", "learned"])
def test_only_the_order_of_priorities_counts(dispatcher):
    runs = [
        desim.simulate(overloaded(*levels), dispatcher).claims
        for levels in ((0, 0.1), (0, 50), (-2, -1))
    ]
    assert (runs[0].loc[runs[0]["priority"] > 0, "status"] == "delivered").all()
    assert (runs[0]["status"] == "cancelled").mean() > 0.3
    for other in runs[1:]:
        assert other["delivered"].equals(runs[0]["delivered"])
