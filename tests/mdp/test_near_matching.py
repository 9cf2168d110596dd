import numpy as np
import pytest
from small import claim, courier, scenario

import desim
from desim.dispatchers.tabular.near_matching import match_near

COSTS = desim.Costs()


def soonest(gamble):
    return match_near(gamble, gamble.couriers, COSTS, lambda pairs, _: -pairs.delivered)[0]


def densely(gamble):
    return gamble.match(-gamble.insertions(gamble.couriers, COSTS).delivered)


def first_tick(day, dispatcher):
    claims = desim.simulate(day, dispatcher).claims
    return claims[claims.assigned == 0]


@pytest.mark.parametrize(("claims", "couriers"), [(12, 40), (40, 12), (25, 25), (100, 400)])
def test_it_is_as_good_as_matching_every_pair(claims, couriers):
    rng = np.random.default_rng(claims)
    sources, places = (rng.uniform(0, 1000, (count, 2)) for count in (claims, couriers))
    day = scenario(
        [claim(0, tuple(at), tuple(at + rng.uniform(0, 50, 2)), pickup_by=200) for at in sources],
        [courier(tuple(at)) for at in places],
        {"horizon": "30min", "dispatch_interval": "1h"},
    )
    near, best = first_tick(day, soonest), first_tick(day, densely)
    assert len(near) == len(best) > 5
    assert near.delivered.sum() == pytest.approx(best.delivered.sum())


def test_a_crowd_that_shares_its_nearest_couriers_looks_further():
    day = scenario([claim(0, 0, 1)] * 150, [courier(x) for x in range(200)])
    assert set(first_tick(day, soonest).courier) == {f"c{number}" for number in range(150)}


def test_an_urgent_claim_is_seen_behind_many_nearer_ones():
    claims = [claim(0, 0, 1, priority=0)] * 1100 + [claim(0, 500, 501, priority=1)]
    day = scenario(claims, [courier()], {"horizon": "1s"})
    assert first_tick(day, soonest).priority.tolist() == [1]
