"""Coverage, against means that are known."""

import math

import numpy as np
import pytest
from scipy import stats

import desim
from desim.experiments.compare.result import Comparison
from desim.experiments.runs.jobs import Outcome
from desim.experiments.runs.runner import Runner
from desim.statistics.intervals import estimate, seeds_needed


def within_chance(hits, trials, level):
    return abs(hits / trials - level) < 3.3 * math.sqrt(level * (1 - level) / trials)


def test_the_interval_is_students():
    values = np.random.default_rng(0).normal(size=12)
    expected = stats.ttest_1samp(values, 0).confidence_interval(0.9)
    assert estimate(values, 0.9)[1:3] == pytest.approx(tuple(expected))


def test_undefined_values_are_left_out_and_one_value_has_no_interval():
    assert estimate(np.array([1, np.nan, 3]), 0.95)[::3] == (2, 2)
    assert np.isnan(estimate(np.array([1, np.nan]), 0.95)[1:3]).all()


def test_adding_seeds_keeps_the_coverage_that_naive_stopping_loses():
    trials, ours, naive = 3000, 0, 0
    for values in np.random.default_rng(1).normal(size=(trials, 400)):
        count = 5
        while (needed := math.ceil(seeds_needed(values[:count], 0.9, 5, 0.5))) > count:
            count = needed
        found = estimate(values[:count], 0.9, pilot=5)
        assert found.high - found.mean <= 0.5
        ours += found.low <= 0 <= found.high
        found = next(e for n in range(5, 400) if (e := estimate(values[:n], 0.9)).high - e[0] < 0.5)
        naive += found.low <= 0 <= found.high
    assert 0.89 < ours / trials < 0.94
    assert naive / trials < 0.88


def test_equal_dispatchers_are_seldom_told_apart_however_many_there_are():
    trials, alarms = 500, 0
    for noise in np.random.default_rng(2).normal(size=(trials, 5, 8)):
        values = {str(at): [{"completion_rate": v} for v in row] for at, row in enumerate(noise)}
        found = Comparison("", list(range(8)), values, [], 0.9, "claims")
        alarms += any(found.verdict(*pair, "CR") != "not established" for pair in found.pairs)
    assert 0.04 < alarms / trials < 0.11


@pytest.mark.parametrize("precision", [None, {"CR": 0.02}])
def test_compare_covers_a_known_difference(town, monkeypatch, precision):
    """The runs are stand-ins: a hard or easy day for both, and B is better by 0.03 on average."""

    def run(self, setups, seeds):
        days = [np.random.default_rng(seed).normal(size=3) for seed in seeds]
        rates = [[0.5 + 0.03 * at + 0.1 * d[2] + 0.03 * d[at] for d in days] for at in range(3)]
        return [[Outcome({"completion_rate": rate}) for rate in row] for row in rates]

    monkeypatch.setattr(Runner, "run", run)
    trials, hits = 400, 0
    for trial in range(trials):
        seeds = range(1000 * trial, 1000 * trial + 8)
        found = desim.compare(
            town, ["greedy", "random"], seeds, precision=precision, confidence=0.8
        )
        gap = found.difference("random", "greedy", "CR")
        hits += gap.low <= 0.03 <= gap.high
        assert precision is None or gap.high - gap.mean <= 0.02
    assert within_chance(hits, trials, 0.8)


def test_simulated_days_cover_the_mean_trip_time():
    """Trips are uniform from 1 to 3 km at 10 m/s, and start where the couriers stand: 200 s."""
    scenario = desim.Scenario(
        {
            "dispatch_interval": "on_arrival",
            "area": {"width": "100km", "height": "100km"},
            "claims": {
                "rate": "60/h",
                "arrivals": "regular",
                "until": "4min",
                "source": {"sites": 1},
                "trip": {"distribution": "uniform", "loc": "1km", "scale": "2km"},
            },
            "couriers": {"count": 4, "speed": "10m/s"},
        }
    )
    times = desim.compare(scenario, "greedy", 750, workers=1, cache=False).series("greedy", "CTD")
    found = [estimate(days, 0.8) for days in times.reshape(-1, 5)]
    assert within_chance(sum(each.low <= 200 <= each.high for each in found), len(found), 0.8)
