"""Kitchens' queues, and couriers who think over offers."""

import numpy as np
import pytest
from small import claim, courier, scenario

import desim
from desim.errors import InputError
from desim.registry import load_dispatcher


def watched(day, read):
    """The result under `greedy`, and what `read` finds in each gamble."""
    dispatch, found = load_dispatcher("greedy"), []

    def spy(gamble):
        found.append(read(gamble))
        return dispatch(gamble)

    return desim.simulate(day, spy), found


@pytest.mark.parametrize("tells", [True, False])
def test_orders_queue_for_their_own_kitchens_cooks(tells):
    orders = [claim(at, place, 50) for at, place in [(0, 0), (10, 0), (20, 0), (20, 7), (30, 0)]]
    keys = {"claims.preparation": "100s", "kitchens": {"cooks": 2, "tells": tells}}
    day = scenario(orders, [courier()] * 5, keys)
    result, seen = watched(day, lambda g: (g.history.ready.tolist(), g.uncertainty.preparation))
    real = [100, 110, 200, 120, 210]
    assert result.claims.ready.tolist() == result.claims.picked_up.tolist() == real
    assert seen[-1][0] == (real if tells else [100, 110, 120, 120, 130])
    assert [seen[0][1], seen[-1][1]] == pytest.approx([0, 0 if tells else 0.8 * (2 / 5) ** 0.5])
    assert desim.audit(result) == []


def test_a_kitchens_wait_is_that_of_queueing_theory():
    created = np.random.default_rng(1).exponential(100, 2500).cumsum()
    keys = {"claims.preparation": "50s", "uncertainty.preparation": 0.5, "kitchens.cooks": 1}
    keys["dispatch_interval"] = "10min"
    day = scenario([claim(at, 0, 0) for at in created], [courier(end=10**7)] * 20, keys)
    wait = 0.5 * 50 * (1 + 0.5**2) / (2 * (1 - 0.5))  # Pollaczek and Khinchine
    found = desim.simulate(day, "greedy").metrics["preparation_s"]
    assert found == pytest.approx(50 + wait, rel=0.06)


def test_restaurants_have_their_own_cooks_and_preparation_beside_a_log(tmp_path):
    (tmp_path / "shops.csv").write_text("x,y,cooks,preparation\n0,0,1,60\n900,0,,30\n")
    orders = [claim(0, place, 50) for place in (0, 3, 0, 900, 900, 500)]
    day = scenario(orders, [courier()], {"claims.source.file": str(tmp_path / "shops.csv")})
    result = desim.simulate(day, "greedy")
    assert result.claims.ready.tolist() == [60, 120, 180, 30, 30, 0]
    assert "1 claims come from no site" in result.summary()


def test_a_courier_waits_to_answer_and_a_refused_claim_goes_to_the_next():
    keys = {"offers": {"least_hourly": 10, "delay": "15s"}, "couriers.types.free.pay.per_claim": 1}
    keys["couriers.types.staff.pay.hourly_guarantee"] = 12
    fleet = [courier(0, type="free"), courier(-40, type="staff")]
    near, far = (
        desim.simulate(scenario([claim(0, 0, x)], fleet, keys), "greedy") for x in (350, 370)
    )
    assert near.claims.loc[0, ["courier", "delivered", "refusals"]].tolist() == ["c0", 365, 0]
    assert far.claims.loc[0, ["courier", "delivered", "refusals"]].tolist() == ["c1", 445, 1]
    assert desim.audit(near) == desim.audit(far) == []


def test_acceptance_follows_the_curve_and_the_bonus_and_dispatchers_are_told():
    """Each offer is 6 min long. It pays 10 an hour, or 15 with the bonus."""
    orders = [claim(60 * at, 0, 0, cancel_at=60 * at + 1) for at in range(1440)]
    keys = {"offers.least_hourly": {"distribution": "uniform", "scale": 20}}
    keys |= {"claims.dropoff_service": "6min", "dispatch_interval": "1min"}
    bonus = {"late": {"start": "18:00", "end": "06:00", "per_claim": 0.5}}
    keys["couriers.pay"] = {"per_claim": 1, "bonus": bonus}
    result, told = watched(scenario(orders, [courier()] * 8, keys), lambda g: g.uncertainty.refusal)
    night = (result.claims.created // 3600 + 6) % 24 < 12
    refusals = result.claims.refusals
    assert refusals.groupby(night).mean().tolist() == pytest.approx([0.5, 0.25], abs=0.05)
    assert (told[0], told[-1]) == pytest.approx((0, refusals.mean()), abs=0.005)


def test_a_claim_that_nobody_wants_is_given_up():
    keys = {"offers.least_hourly": 99, "couriers.pay.per_claim": 1}
    result = desim.simulate(scenario([claim(0, 0, 500)], [courier()] * 9, keys), "greedy")
    assert result.claims.loc[0, ["reason", "refusals"]].tolist() == ["rejected", 20]
    assert desim.audit(result) == []


@pytest.mark.parametrize(
    ("keys", "message"),
    [
        ({"offers.least_hourly": 9}, "offers.least_hourly would have no effect"),
        ({"kitchens.cooks": 1}, "Add claims.preparation"),
        ({"admission": {}}, "every order"),
        ({"couriers.pay.bonus.peak": {"start": "18:00", "end": "18:00"}}, "same time of day"),
    ],
)
def test_senseless_keys_are_refused(keys, message):
    with pytest.raises(InputError, match=message):
        scenario([claim(0, 0, 1)], [courier()], keys)
