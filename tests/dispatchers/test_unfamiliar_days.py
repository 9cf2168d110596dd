"""Small days on which a planner that was tuned elsewhere once went wrong."""

from pathlib import Path

import numpy as np
import pytest

import desim

CASES = Path(__file__).parent / "cases"
PLANNERS = ["lookahead", "learned"]


def means(case, dispatcher, seeds=1, overrides=None):
    day = desim.load_scenario(CASES / case, overrides)
    runs = [desim.simulate(day, dispatcher, seed).metrics for seed in range(seeds)]
    return np.mean([[run["completion_rate"], run["click_to_delivery_s"]] for run in runs], axis=0)


@pytest.mark.parametrize("planner", PLANNERS)
@pytest.mark.parametrize(
    ("case", "seeds", "overrides"),
    [
        ("depot-wave/steady.toml", 1, None),
        ("depot-wave/wave.toml", 1, {"dispatch_interval": "5min", "claims.patience": "2min"}),
        ("mixed-fleet-blind/day.toml", 1, None),
        ("mixed-fleet-blind/day.toml", 1, {"claims.patience": "3min"}),
        ("late-commit-ignores-traffic/one.toml", 1, None),
        ("late-commit-ignores-traffic/day.toml", 2, None),
        ("late-commit-ready-noise/day.toml", 4, None),
        ("late-commit-refusals/day.toml", 4, None),
    ],
)
def test_it_serves_all_as_soon_as_greedy_does(planner, case, seeds, overrides):
    rate, seconds = means(case, planner, seeds, overrides)
    assert rate >= 0.997
    assert seconds <= 1.005 * means(case, "greedy", seeds, overrides)[1]


@pytest.mark.parametrize("max_claims", [1, 3])
def test_a_wave_at_a_depot_is_assigned_at_its_first_tick(max_claims):
    day = desim.load_scenario(CASES / "depot-wave/wave.toml", {"couriers.max_claims": max_claims})
    assert (desim.simulate(day).claims["assigned"] == 0).all()


@pytest.mark.parametrize("planner", PLANNERS)
@pytest.mark.parametrize("max_claims", [1, 2])
def test_earlier_notice_does_no_harm(planner, max_claims):
    short, long = (
        means("earlier-notice/day.toml", planner, 1, keys | {"couriers.max_claims": max_claims})
        for keys in ({"claims.file": "notice10.csv"}, {})
    )
    assert long[0] == short[0] == 1
    assert long[1] - 3000 <= 1.02 * short[1]


@pytest.mark.parametrize("overrides", [None, {"claims.patience": None}])
def test_repositioning_counts_the_charge_that_it_uses(overrides):
    case = "battery-repositioning/day.toml"
    ours, theirs = (means(case, who, 6, overrides) for who in ("lookahead", "hungarian"))
    assert ours[0] >= theirs[0]
    assert ours[1] <= theirs[1]
