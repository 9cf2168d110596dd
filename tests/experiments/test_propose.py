import json
import tomllib

import networkx as nx
import numpy as np
import pandas as pd
import pytest
from sample_logs import real_log
from small import invoke

import desim
from desim.results.geojson import write_geojson
from desim.scenario.parsing import apply_overrides

NAMES = ["created", "source_lat", "source_lon", "destination_lat", "destination_lon"]


def orders(count=40, days=1):
    rng = np.random.default_rng(0)
    seconds = np.sort(rng.integers(0, days, count) * 86_400 + rng.integers(36_000, 43_200, count))
    places = rng.normal([41.88, -87.63] * 2, 0.01, (count, 4)).round(6)
    created = pd.Timestamp("2024-03-14") + pd.to_timedelta(seconds, "s")
    return pd.DataFrame({"created": created} | dict(zip(NAMES[1:], places.T, strict=True)))


def command(*words):
    return invoke(*words).output


@pytest.mark.parametrize(
    "headers",
    [
        "OrderPlacedAt,RestaurantLatitude,RestaurantLongitude,CustomerLatitude,CustomerLongitude",
        "request_ts,from_lat,from_lng,to_lat,to_lng",
        "Start Time,Start Lat,Start Lon,End Lat,End Lon",
        "accepted,pickup_y,pickup_x,dropoff_y,dropoff_x",
    ],
)
def test_columns_are_found_by_their_headers_in_any_order(tmp_path, headers):
    log = orders().set_axis(headers.split(","), axis=1)
    log = log.assign(courier_lat=41.812345, delivered_at=log.iloc[:, 0], fare=2.5)
    log.iloc[:, ::-1].to_csv(tmp_path / "log.csv", index=False, sep=";", decimal=",")
    columns = desim.propose(tmp_path / "log.csv").keys["claims"]["columns"]
    assert columns == dict(zip(NAMES, headers.split(","), strict=True))


def test_columns_are_found_by_their_values_without_a_header(tmp_path):
    log = orders().iloc[:, [0, 2, 1, 4, 3]]
    log.insert(1, "miles", np.linspace(0.5, 3, len(log)).round(2))
    log.to_csv(tmp_path / "log.csv", index=False, header=False)
    columns = desim.propose(tmp_path / "log.csv").keys["claims"]["columns"]
    assert columns == dict(zip(NAMES, [1, 4, 3, 6, 5], strict=True))


def test_doubtful_columns_stay_unused_and_durations_get_their_unit(tmp_path):
    log = orders().assign(id=7, prep_minutes=12, cancelled_at="", order_no=range(40))
    log.to_parquet(tmp_path / "log.parquet")
    proposal = desim.propose(tmp_path / "log.parquet")
    assert proposal.keys["claims"]["ignore"] == ["id"]
    assert proposal.keys["claims"]["columns"]["observed_cancelled"] == "cancelled_at"
    claims = proposal.tables.claims
    assert (set(claims["ready"] - claims["created"]), claims["id"][-1]) == ({720}, "39")


def test_what_cannot_be_guessed_can_be_set(tmp_path):
    orders().to_csv(tmp_path / "log.csv", date_format="03/04/2024 %H:%M")
    with pytest.raises(desim.InputError, match=r"log\.date_order"):
        desim.propose(tmp_path / "log.csv")
    overrides = {"log.date_order": "day-first", "couriers.count": 2}
    proposal = desim.propose(tmp_path / "log.csv", overrides=overrides)
    assert (proposal.tables.started[:10], proposal.keys["couriers"]["count"]) == ("2024-04-03", 2)
    orders().iloc[:, :3].to_csv(tmp_path / "log.csv")
    with pytest.raises(desim.InputError, match="which columns hold the destination"):
        desim.propose(tmp_path / "log.csv")


def test_a_long_log_is_replayed_on_its_busiest_day(tmp_path):
    (log := orders(300, days=20)).to_csv(tmp_path / "log.csv")
    proposal, days = desim.propose(tmp_path / "log.csv"), log["created"].dt.strftime("%Y-%m-%d")
    assert len(proposal.tables.claims["created"]) == days.value_counts().max()
    assert (days == proposal.keys["log"]["day"]).sum() == days.value_counts().max()


def test_from_a_log_to_a_run_and_back_to_degrees(tmp_path):
    log = orders().assign(**{"note\nhorizon = '1s'": "x"})
    log.loc[5, ["source_lat", "source_lon"]] = 0
    log.to_csv(tmp_path / "log.csv", index=False)
    printed = command("init", "--from", tmp_path / "log.csv", "--out", tmp_path / "study")
    assert "1 because the source has zero coordinates" in printed
    keys = tomllib.loads((tmp_path / "study" / "scenario.toml").read_text("utf-8"))
    assert (keys["claims"]["file"], "horizon" in keys) == ("../log.csv", False)

    desim.simulate(desim.load_scenario(tmp_path / "study"), "greedy").save(tmp_path / "run")
    run = desim.load_run(tmp_path / "run")
    assert (run.metrics["delivered"], run.skipped["row"].tolist()) == (39, [7])
    write_geojson(run, tmp_path / "run.geojson")
    features = json.loads((tmp_path / "run.geojson").read_text("utf-8"))["features"]
    assert len(features) == len(run.claims) + len(run.couriers) + len(run.legs)
    lines = [f["geometry"]["coordinates"] for f in features if f["properties"]["table"] == "claims"]
    np.testing.assert_allclose(np.reshape(lines, (-1, 4)), log.drop(5).iloc[:, [2, 1, 4, 3]], 1e-8)


def test_geojson_legs_follow_the_streets(tmp_path):
    corners = [[4.36, 52.01], [4.37, 52.01], [4.37, 52.02]]
    graph = nx.MultiDiGraph(crs="EPSG:4326")
    graph.add_nodes_from((at, {"x": lon, "y": lat}) for at, (lon, lat) in enumerate(corners))
    graph.add_edges_from([(0, 1), (1, 0), (1, 2), (2, 1)], length=1200.0)
    claims = pd.DataFrame([[0, 52.01, 4.36, 52.02, 4.37]], columns=NAMES)
    keys = {"couriers": {"count": 1, "speed": "20km/h"}}
    result = desim.simulate(desim.Scenario(keys, claims=claims, network=graph), "greedy")
    write_geojson(result, tmp_path / "run.geojson")
    last = json.loads((tmp_path / "run.geojson").read_text("utf-8"))["features"][-1]
    assert last["properties"]["kind"] == "dropoff"
    np.testing.assert_allclose(last["geometry"]["coordinates"], corners, atol=1e-7)


def test_the_starter_runs_and_is_not_overwritten(tmp_path):
    command("init", "--out", tmp_path)
    result = desim.simulate(desim.load_scenario(tmp_path), "greedy")
    assert result.metrics["completion_rate"] > 0.9
    with pytest.raises(desim.InputError, match="already exists"):
        command("init", "--out", tmp_path)
    with pytest.raises(desim.InputError, match="not placed on the globe"):
        write_geojson(result, tmp_path / "run.geojson")


def test_the_rappi_day_runs_with_its_own_shifts_and_passes_the_audit(tmp_path):
    proposal = desim.propose(real_log("rappi_13_orders.csv"), real_log("rappi_13_couriers.csv"))
    result = desim.simulate(proposal.scenario(), "hungarian")
    couriers = result.couriers
    assert (len(result.claims), len(couriers), couriers["type"].nunique()) == (4516, 1876, 4)
    assert (couriers["start"] == couriers["end"]).sum() == 45
    assert result.claims["promised"].max() > 86_400
    assert invoke("audit", result.save(tmp_path / "run")).exit_code == 0


@pytest.mark.parametrize(
    ("name", "created", "source_lat", "claims"),
    [
        ("nyc_taxi_2013_debs.csv", 3, 8, 9826),
        ("chicago_taxi_tfx.csv", "trip_start_timestamp", "pickup_latitude", 15_002 - 483),
        ("kaggle_india_food_test.csv", ["Order_Date", "Time_Orderd"], "Restaurant_latitude", 848),
    ],
)
def test_the_other_real_logs_load(name, created, source_lat, claims):
    proposal = desim.propose(real_log(name), every_day=True)
    columns = proposal.keys["claims"]["columns"]
    assert (columns["created"], columns["source_lat"]) == (created, source_lat)
    assert len(proposal.tables.claims["created"]) == claims


def test_a_proposal_lists_unused_columns_and_takes_a_network_later(tmp_path):
    orders().assign(Fahrzeug="Rad").to_csv(tmp_path / "log.csv", index=False)
    proposal = desim.propose(tmp_path / "log.csv")
    assert "Kept for the results: Fahrzeug" in proposal.summary()
    streets = {"travel.network": "city.graphml"}
    assert apply_overrides(proposal.keys, streets)["travel"] == {"network": "city.graphml"}
    with pytest.raises(desim.InputError, match="detour would have no effect"):
        proposal.scenario().with_overrides({"travel.detour": 1.2} | streets)


def test_an_export_is_never_named_as_what_it_is_not(tmp_path):
    orders(3).to_csv(tmp_path / "log.csv", index=False)
    result = desim.simulate(desim.propose(tmp_path / "log.csv").scenario(), "greedy")
    assert json.loads(desim.export(result, tmp_path / "run.geojson").read_text())["features"]
    for name, format in (("run.xlsx", None), ("tables.json", "csv"), ("run.shp", "geojson")):
        with pytest.raises(desim.InputError, match="export is a"):
            desim.export(result, tmp_path / name, format)


def test_rows_off_the_network_are_counted_and_get_no_couriers(tmp_path):
    graph = nx.MultiDiGraph(crs="EPSG:4326")
    graph.add_nodes_from([(0, {"x": 4.36, "y": 52.01}), (1, {"x": 4.37, "y": 52.01})])
    graph.add_edges_from([(0, 1), (1, 0)], length=700.0)
    nx.write_graphml(graph, tmp_path / "street.graphml")
    near, far = [0, 52.0101, 4.3601, 52.0101, 4.3701], [0, 52.0101, 4.3601, 52.0501, 4.3701]
    pd.DataFrame([near] + [far] * 9, columns=NAMES).to_csv(tmp_path / "log.csv", index=False)
    streets = {"travel.network": str(tmp_path / "street.graphml")}
    proposal = desim.propose(tmp_path / "log.csv", overrides=streets)
    assert "skipped 9 of 10 rows as off the network" in proposal.summary()
    day = proposal.scenario().day()
    assert len(day.claims["created"]) == len(day.couriers["start"]) == 1
