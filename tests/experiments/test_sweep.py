import numpy as np
import pandas as pd
import pytest
from small import claim, courier, scenario

import desim
from desim.experiments.sweep.grids import parse_axes


def test_each_row_is_the_run_that_it_names(town, tmp_path):
    grid = {"couriers.count": np.array([2, 5]), "dispatcher.scale": ["500m", "50km"]}
    grid["claims.patience"] = ["2min", None]
    found = desim.sweep(town, grid, "hungarian", 2, workers=1)
    assert len(found.runs) == 16
    for row in found.runs.to_dict("records"):
        patience = None if row["claims.patience"] == "none" else row["claims.patience"]
        keys = {"couriers.count": row["couriers.count"], "claims.patience": patience}
        dispatcher = f"hungarian:scale={row['dispatcher.scale']}"
        run = desim.simulate(town.with_overrides(keys), dispatcher, row["seed"])
        assert row["click_to_delivery_s"] == run.metrics["click_to_delivery_s"]
    means = found.means.query("metric == 'completion_rate'")["mean"]
    np.testing.assert_allclose(
        means, found.runs.groupby(found.runs.index // 2).completion_rate.mean()
    )
    line = found.plot().axes[0].lines[0]
    np.testing.assert_allclose(
        line.get_xydata(), [[2, 100 * means.iloc[0]], [5, 100 * means.iloc[4]]]
    )


def test_a_day_without_chance_is_run_once_for_each_value(tmp_path):
    day = scenario([claim(0, 0, 100)], [courier()])
    grid = {"couriers.speed": ["1m/s", "7.2km/h"], "couriers.capacity": [4, None]}
    found = desim.sweep(day, grid, "greedy", workers=1)
    saved = pd.read_csv(found.save(tmp_path / "out") / "runs.csv")
    assert saved["click_to_delivery_s"].tolist() == [100, 100, 50, 50]
    assert found.means["low"].isna().all()


@pytest.mark.parametrize(
    ("text", "values"),
    [
        ("1, 2,3", [1, 2, 3]),
        ("10..30:10,50", [10, 20, 30, 50]),
        ("0.1..0.3:0.1", [0.1, 0.2, 0.3]),
        ("10s..30s:10s,on_arrival", ["10s", "20s", "30s", "on_arrival"]),
        ("true,false,none", [True, False, None]),
        ("../a.csv,05:00", ["../a.csv", "05:00"]),
        ("[1,2],[3]", [[1, 2], [3]]),
    ],
)
def test_values_as_they_are_typed(text, values):
    assert parse_axes([f"key={text}"]) == {"key": values}


@pytest.mark.parametrize(
    "text", ["k", "k=1,,2", "k=1,000", "k=5..1", "k=1s..2min", "k=1..9999999999"]
)
def test_unclear_values_are_refused(text):
    with pytest.raises(desim.InputError, match=r"k|limit"):
        parse_axes([text])


@pytest.mark.parametrize(
    ("grid", "message"),
    [
        ({"couriers.cont": [1]}, "Did you mean 'count'"),
        ({"couriers.count": [1, -1]}, "at couriers.count=-1"),
        ({"dispatcher.scal": [1]}, "Did you mean 'scale'"),
        ({"couriers.count": 3}, "give a list"),
        ({"couriers.count": [3, 3]}, "twice"),
        ({"a": range(10**6), "b": range(10**6)}, "past the limit of 10,000"),
        ({"a": range(100), "b": range(100)}, "past the limit of 250,000"),
    ],
)
def test_a_bad_grid_is_refused_before_any_run(town, grid, message):
    with pytest.raises(desim.DesimError, match=message):
        desim.sweep(town, grid, "hungarian", 30, progress=pytest.fail)
