import numpy as np
import pytest
from small import claim, courier, scenario

import desim
from desim.experiments.ceiling import earliest_deliveries


@pytest.mark.parametrize(("name", "rate", "time"), [("easy", 0.848, 2198), ("hard", 0.785, 2045)])
def test_the_ceiling_of_the_studys_days(name, rate, time):
    days = [earliest_deliveries(desim.load_scenario(name), seed) for seed in range(40)]
    times = np.concatenate([day["delivered"] - day["created"] for day in days])
    assert np.mean(~np.isnan(times)) == pytest.approx(rate, abs=0.01)
    assert np.nanmean(times) == pytest.approx(time, rel=0.015)


def test_it_is_what_the_engine_does_with_a_courier_at_every_source():
    rng = np.random.default_rng(0)
    claims = [
        claim(
            created,
            at * 10_000,
            at * 10_000 + rng.uniform(0, 200),
            cancel_at=created + rng.uniform(0, 20),
            ready=created + rng.uniform(0, 60),
            deliver_by=created + rng.uniform(150, 400),
            pickup_service=7,
            dropoff_service=5,
            weight=rng.uniform(0, 6),
        )
        for at, created in enumerate(np.sort(rng.uniform(0, 500, 80)))
    ]
    keys = {"horizon": "500s", "couriers.capacity": 5, "rules.pickup_entry": "4s"}
    keys |= {"rules.pickup_exit": "3s", "rules.dropoff_entry": "2s"}
    day = scenario(claims, [courier(row["source_x"]) for row in claims], keys)
    delivered = desim.simulate(day, "greedy").claims["delivered"]
    assert 15 < delivered.notna().sum() < 50
    np.testing.assert_allclose(earliest_deliveries(day, 0)["delivered"], delivered)


def test_no_claim_is_delivered_before_its_ceiling():
    keys = {"claims.until": "3h", "uncertainty.travel": 0.3, "uncertainty.withdrawal": 0.2}
    day = desim.load_scenario("city", keys | {"rules.shared_service": "never"})
    delivered = desim.simulate(day, "greedy", 1).claims["delivered"].to_numpy()
    done = ~np.isnan(delivered)
    assert done.sum() > 100
    assert (earliest_deliveries(day, 1)["delivered"][done] <= delivered[done] + 1e-6).all()
