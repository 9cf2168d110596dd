"""Claim by claim against other simulators, and on average against the published study."""

import numpy as np
import pandas as pd
import pytest
from small import ROOT

import desim

GOLDEN = ROOT / "tests" / "golden"


@pytest.mark.parametrize(
    ("name", "dispatcher"),
    [
        ("easy", "hungarian"),
        ("easy", "greedy"),
        ("hard", "hungarian"),
        ("hard", "greedy"),
        ("pooling", "insertion"),
    ],
)
def test_every_claim_fares_as_in_the_other_simulator(name, dispatcher):
    claims = desim.simulate(GOLDEN / name, dispatcher).claims
    expected = pd.read_csv(GOLDEN / name / f"expected-{dispatcher}.csv")
    for column in ("id", "status", "courier"):
        assert claims[column].fillna("").tolist() == expected[column].fillna("").tolist()
    np.testing.assert_array_equal(claims["assigned"], expected["assigned"])
    np.testing.assert_allclose(claims["delivered"], expected["delivered"], rtol=0, atol=0.01)


@pytest.mark.parametrize(
    ("name", "rate", "tolerance", "seconds"),
    [("easy", 0.846, 0.005, 2447), ("hard", 0.624, 0.015, 2516)],
)
def test_hungarian_reproduces_the_study(name, rate, tolerance, seconds):
    scenario = desim.load_scenario(name)
    days = pd.DataFrame(desim.simulate(scenario, "hungarian", seed).metrics for seed in range(20))
    assert days["completion_rate"].mean() == pytest.approx(rate, abs=tolerance)
    assert days["click_to_delivery_s"].mean() == pytest.approx(seconds, rel=0.02)
