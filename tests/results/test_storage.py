import json
import shutil

import networkx as nx
import numpy as np
import pandas as pd
import pytest
from small import claim, courier, scenario

import desim
from desim.results.columns import TABLES
from desim.scenario.loading import bundled_scenarios


@pytest.fixture(scope="module")
def result():
    claims = [claim(0, 10, 30, id="007"), claim(5, 0, 1 / 3, id="NA", cancel_at=20)]
    return desim.simulate(scenario(claims, [courier(end=np.inf)]), "greedy", seed=3)


@pytest.fixture
def folder(result, tmp_path):
    return result.save(tmp_path / "run")


def assert_same_tables(one, other, names=("claims", "couriers", "legs", "streets", "paths")):
    assert one.metrics == other.metrics
    for name in names:
        if getattr(one, name) is None:
            assert getattr(other, name) is None
        else:
            pd.testing.assert_frame_equal(
                getattr(one, name), getattr(other, name), check_exact=True
            )


def assert_repeats(result, folder):
    again = desim.simulate(result.save(folder), result.info.dispatcher, result.info.seed)
    assert_same_tables(result, again)
    assert again.info.projection == result.info.projection
    assert (again.info.clock, again.info.started) == (result.info.clock, result.info.started)


def test_a_loaded_run_is_the_saved_one(result, folder):
    loaded = desim.load_run(folder)
    assert_same_tables(result, loaded, TABLES.keys() - {"answers"})
    assert (loaded.info, loaded.timing) == (result.info, result.timing)
    assert loaded.summary() == result.summary()
    assert loaded.streets is None and loaded.paths is None
    assert {"desim", "python", "numpy"} <= set(
        json.loads((folder / "run.json").read_text())["versions"]
    )


def test_a_run_from_dataframes_repeats_from_its_folder(result, tmp_path):
    assert_repeats(result, tmp_path / "run")


def test_a_loaded_run_is_saved_whole_elsewhere(result, folder, tmp_path):
    copy = desim.load_run(folder).save(tmp_path / "copy")
    shutil.rmtree(folder)
    assert_same_tables(result, desim.simulate(copy, "greedy", 3))


@pytest.mark.parametrize("name", bundled_scenarios())
def test_bundled_scenarios_repeat_from_their_folders(name, tmp_path):
    day = desim.load_scenario(name, {"horizon": "40min"})
    assert_repeats(desim.simulate(day, "greedy", seed=2), tmp_path / "run")


def test_a_log_in_degrees_repeats_once_its_file_is_gone(tmp_path):
    (tmp_path / "log.csv").write_text(
        "id;when;source_lat;source_lon;destination_lat;destination_lon\n"
        "a;2024-03-05 17:30:10;4.601;-74.081;4.612;-74.07\n"
        "b;2024-03-05 17:31:00;0;0;4.612;-74.07\n"
        "c;2024-03-05 17:35:00;4.605;-74.06;4.6;-74.075\n"
    )
    settings = {
        "claims": {"file": "log.csv", "columns": {"created": "when"}},
        "couriers": {"count": 2, "speed": "20km/h"},
        "log": {"skip_bad_rows": True},
    }
    result = desim.simulate(desim.Scenario(settings, folder=tmp_path), "greedy")
    (tmp_path / "log.csv").unlink()
    assert_repeats(result, tmp_path / "run")
    loaded = desim.load_run(tmp_path / "run")
    assert loaded.info.started == "2024-03-05T17:30:00" and loaded.info.projection
    assert loaded.skipped[["table", "row", "id"]].to_numpy().tolist() == [["claims", 3, "b"]]
    assert "zero coordinates" in loaded.skipped["reason"][0]
    assert "skipped 1 of 3" in loaded.summary()


def street_run():
    graph = nx.Graph()
    graph.add_edge((0, 0), (100, 0), length=100.0, travel_time=300.0)
    graph.add_edge((100, 0), (100, 50), geometry=[(100, 0), (110, 25), (100, 50)], length=100)
    built = desim.Scenario(
        {"couriers": {"speed": "1m/s"}},
        claims=pd.DataFrame([claim(0, 0, (100, 50))]),
        couriers=pd.DataFrame([courier()]),
        network=graph,
    )
    return desim.simulate(built, "greedy")


def test_streets_and_paths_go_with_a_run(tmp_path):
    result = street_run()
    assert result.paths.to_numpy().tolist() == [
        [0, 0, 0, 0],
        *([1, 0, 0, 0], [1, 100, 0, 0.75], [1, 110, 25, 0.875], [1, 100, 50, 1]),
    ]
    assert desim.audit(result) == []
    assert sorted(result.streets.groupby("street").size()) == [2, 3]
    assert_repeats(result, tmp_path / "run")
    assert_same_tables(result, desim.load_run(tmp_path / "run"))
    assert_repeats(desim.simulate(tmp_path / "run", "greedy"), tmp_path / "from-file")


def test_overwriting_must_be_asked_for_and_keeps_the_users_files(result, tmp_path):
    folder = street_run().save(tmp_path / "run")
    (folder / "notes.txt").write_text("mine")
    earlier = desim.load_run(folder)
    with pytest.raises(desim.InputError, match="already exists"):
        result.save(folder)
    result.save(folder, overwrite=True)
    assert (folder / "notes.txt").read_text() == "mine"
    assert not (folder / "paths.parquet").exists()
    assert desim.load_run(folder).metrics == result.metrics
    with pytest.raises(desim.InputError, match="overwritten since"):
        _ = earlier.claims


def test_a_folder_that_is_no_run_is_never_replaced(result, tmp_path):
    (tmp_path / "scenario.toml").write_text("mine")
    with pytest.raises(desim.InputError, match="not output of this kind"):
        result.save(tmp_path, overwrite=True)


def test_the_empty_working_folder_is_filled(result, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    result.save(".")
    assert desim.load_run(".").metrics == result.metrics


def test_editing_a_table_changes_neither_the_saved_run_nor_the_scenario(tmp_path):
    day = scenario([claim(0, 10, 30)], [courier()])
    result = desim.simulate(day, "greedy")
    result.claims.loc[0, "source_x"] = 999
    assert desim.load_run(result.save(tmp_path / "run")).claims["source_x"][0] == 10
    assert desim.simulate(day, "greedy").metrics == result.metrics


def rewrite(path, old, new):
    path.write_text(path.read_text().replace(old, new))


@pytest.mark.parametrize(
    ("damage", "message"),
    [
        (lambda run: shutil.rmtree(run), "no such folder"),
        (lambda run: (run / "run.json").unlink(), "not a run folder"),
        (lambda run: (run / "run.json").write_text('{"format": 1, '), "run.json is damaged"),
        (lambda run: (run / "run.json").write_text("[]"), "run.json is damaged"),
        (lambda run: rewrite(run / "run.json", '"seed": 3', '"seed": "x"'), "info.seed"),
        (lambda run: (run / "run.json").write_text('{"format": 2}'), "Upgrade desim"),
        (lambda run: (run / "scenario.toml").unlink(), "scenario.toml is damaged"),
        (lambda run: (run / "legs.parquet").unlink(), "legs.parquet is missing"),
        (lambda run: (run / "legs.parquet").write_bytes(b"PAR1"), "legs.parquet is damaged"),
        (lambda run: shutil.copy(run / "legs.parquet", run / "claims.parquet"), "'id' is missing"),
    ],
)
def test_damaged_and_newer_folders_are_explained(folder, damage, message):
    damage(folder)
    with pytest.raises(desim.InputError, match=message):
        desim.load_run(folder)
