import json
import os
import subprocess
import sys

import numpy as np
import pytest
from scipy import stats

import desim
from desim.scenario.distributions import Distribution
from desim.scenario.draws import stream


def day(claims, seed=0, **keys):
    keys = {
        "horizon": "24h",
        "area": {"width": "10km", "height": "6km"},
        "claims": {"rate": "200/h", **claims},
        "couriers": {"count": 5, "speed": "5m/s"},
        **keys,
    }
    keys["claims"] = {name: value for name, value in keys["claims"].items() if value is not None}
    return desim.Scenario(keys).day(seed)


def test_regular_arrivals():
    assert day({"rate": "600/h", "arrivals": "regular"}).claims["created"][:3].tolist() == [
        0,
        6,
        12,
    ]


def test_poisson_gaps_are_exponential():
    gaps = np.diff(day({}).claims["created"])
    assert stats.kstest(gaps, "expon", (0, 18)).pvalue > 0.01


def test_hourly_rates_follow_the_clock_past_midnight():
    hourly = [3000, 0, 1000] + [0] * 20 + [2000]
    created = day({"rate": None, "hourly": hourly}, clock="23:00").claims["created"]
    counts = np.bincount((created // 3600).astype(int), minlength=24)
    assert counts.tolist() == pytest.approx([2000, 3000, 0, 1000] + [0] * 20, rel=0.1)


def test_a_mixture_with_limits():
    parts = [
        {"share": 3, "value": "10s"},
        {"distribution": "normal", "loc": "100s", "scale": "50s", "min": "100s"},
    ]
    services = day({"pickup_service": {"mix": parts}}).claims["pickup_service"]
    assert (services == 10).mean() == pytest.approx(0.75, abs=0.02)
    assert (services == 100).mean() == pytest.approx(0.125, abs=0.02)


def test_hot_spots_sites_and_trips():
    spot = {"x": "2km", "y": "3km", "spread": "200m"}
    claims = {"source": {"hot_spots": [spot], "sites": 40}, "trip": "2500m"}
    one, other = (day(claims, seed).claims for seed in (1, 2))
    assert set(one["source_x"]) == set(other["source_x"])
    assert len(set(one["source_x"])) == 40
    assert one["source_x"].mean() == pytest.approx(2000, abs=100)
    np.testing.assert_allclose(one["trip"], 2500)
    assert one["destination_x"].min() >= 0


def test_a_longer_day_and_a_larger_fleet_keep_the_earlier_draws():
    short = desim.load_scenario("hard", {"couriers.count": 5}).day(4)
    long = desim.load_scenario("hard", {"couriers.count": 9, "horizon": "9h"}).day(4)
    for table, other in ((short.claims, long.claims), (short.couriers, long.couriers)):
        for name, column in table.items():
            np.testing.assert_array_equal(column, other[name][: len(column)])


def test_one_seed_gives_one_result_in_any_process():
    program = "import desim, json; print(json.dumps(desim.simulate('city', 'random', 5).metrics))"
    environment = os.environ | {"PYTHONHASHSEED": "123"}
    printed = subprocess.check_output([sys.executable, "-c", program], env=environment)
    assert json.loads(printed) == desim.simulate("city", "random", 5).metrics
    assert json.loads(printed) != desim.simulate("city", "random", 6).metrics


@pytest.mark.parametrize(
    ("name", "shape", "mean"),
    [
        ("binom", [10, 0.3], 3),
        ("binom", [4, 1], 4),
        ("betabinom", [10, 2, 3], 4),
        ("hypergeom", [20, 5, 8], 2),
        ("nchypergeom_fisher", [20, 5, 8, 1], 2),
        ("nbinom", [3, 0.5], 3),
        ("randint", [1, 6], 3),
        ("irwinhall", 4, 2),
        ("erlang", 3, 3),
    ],
)
def test_distributions_whose_shapes_are_counts(name, shape, mean):
    service = {"distribution": name, "shape": shape, "scale": "1min"}
    assert day({"pickup_service": service}).claims["pickup_service"].mean() == pytest.approx(
        60 * mean, rel=0.05
    )


@pytest.mark.parametrize(
    ("name", "shape"),
    [("binom", [2.5, 0.3]), ("binom", [1e30, 0.3]), ("poisson", 1e30), ("gamma", -1)],
)
def test_a_shape_that_cannot_be_drawn_from_is_refused(name, shape):
    with pytest.raises(desim.InputError, match=r"pickup_service.*not a valid `shape`"):
        day({"pickup_service": {"distribution": name, "shape": shape, "scale": "1min"}})


@pytest.mark.parametrize("name", ["norm", "expon", "uniform", "gamma", "lognorm"])
def test_the_usual_distributions_give_scipys_very_draws(name):
    family = getattr(stats, name)
    shapes = [0.7] * family.numargs
    given = {"distribution": name, "loc": 9.0, "scale": 2.0, "shape": shapes or None}
    expected = family.rvs(*shapes, loc=9, scale=2, size=50, random_state=stream(3, "x"))
    assert Distribution[float](**given).draw(3, "x", 50).tolist() == expected.tolist()
