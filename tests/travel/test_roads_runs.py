from itertools import pairwise

import networkx as nx
import numpy as np
import pandas as pd
import pytest
from maps import cut_at
from small import claim, courier, scripted, third_party

import desim
from desim.errors import InputError


def on(graph, claims, couriers, **keys):
    return desim.Scenario(
        {"dispatch_interval": "10s", "couriers": {"speed": "1m/s", "max_claims": 2}, **keys},
        claims=pd.DataFrame(claims),
        couriers=pd.DataFrame(couriers),
        network=graph,
    )


def avenue():
    return nx.path_graph([(x, 0) for x in range(0, 1001, 100)])


def town():
    """Streets of mixed speeds, every other one running east only."""
    graph = nx.grid_2d_graph(range(0, 1200, 100), range(0, 900, 100), create_using=nx.DiGraph)
    graph.remove_edges_from([(a, b) for a, b in graph.edges if a[1] % 200 and a[0] > b[0]])
    rng = np.random.default_rng(0)
    for *_, edge in graph.edges(data=True):
        edge.update(travel_time=rng.uniform(10, 40), highway="residential")
    return graph


def busy_town(**keys):
    keys = {
        "claims": {"rate": "100/h", "until": "1h", "trip": "500m"},
        "couriers": {"count": 5, "speed": "10m/s", "max_claims": 3},
        **keys,
    }
    return desim.Scenario(keys, network=town())


@pytest.mark.parametrize("dispatcher", ["random", "greedy", "hungarian", "insertion", "lookahead"])
def test_every_leg_takes_the_time_that_networkx_finds(dispatcher):
    result = desim.simulate(busy_town(), dispatcher)
    assert result.metrics["completion_rate"] == 1
    assert desim.audit(result) == []
    legs = result.legs
    ends = {*zip(legs.from_x, legs.from_y, strict=True), *zip(legs.to_x, legs.to_y, strict=True)}
    assert len(ends - set(town())) > 50
    truth = dict(nx.all_pairs_dijkstra_path_length(cut_at(town(), ends), weight="travel_time"))
    expected = [truth[leg.from_x, leg.from_y][leg.to_x, leg.to_y] for leg in legs.itertuples()]
    assert (legs.arrived - legs.departed).tolist() == pytest.approx(expected, abs=1e-5)
    steps = result.paths.groupby("leg")[["x", "y"]].diff().abs().sum(axis=1)
    assert steps.groupby(result.paths.leg).sum().tolist() == pytest.approx(legs.distance.tolist())


def test_insertion_adds_the_least_travel_that_brute_force_finds():
    truth = dict(nx.all_pairs_dijkstra_path_length(town(), weight="travel_time"))
    nodes, rng = list(town()), np.random.default_rng(1)
    starts = [nodes[i] for i in rng.choice(len(nodes), 4)]
    trips = [(nodes[a], nodes[b]) for a, b in rng.choice(len(nodes), (24, 2))]
    routes = [[start] for start in starts]

    def travel(route):
        return sum(truth[a][b] for a, b in pairwise(route))

    for source, destination in trips:
        _, chosen, route = min(
            (round(travel(new) - travel(old), 6), number, new)
            for number, old in enumerate(routes)
            for i in range(1, len(old) + 1)
            for j in range(i, len(old) + 1)
            for new in [[*old[:i], source, *old[i:j], destination, *old[j:]]]
        )
        routes[chosen] = route
    scenario = on(town(), [claim(0, *trip) for trip in trips], [courier(s) for s in starts])
    overrides = {"couriers.speed": "10m/s", "couriers.max_claims": 24}
    legs = desim.simulate(scenario.with_overrides(overrides), "insertion").legs
    assert (legs.arrived - legs.departed).sum() == pytest.approx(sum(map(travel, routes)))


def test_a_diverted_courier_goes_on_to_the_next_junction():
    scenario = on(avenue(), [claim(0, 1000, 900), claim(130, 0, 100)], [courier(0)])
    script = {
        0: lambda assignment: assignment.assign("q0", "c0"),
        130: lambda assignment: assignment.assign("q1", "c0", pickup_at=0, dropoff_at=0),
    }
    result = desim.simulate(scenario, scripted(script))
    cut = result.legs.iloc[0]
    assert not cut.served
    assert (cut.to_x, cut.arrived, cut.distance) == pytest.approx((200, 200, 200))
    assert result.claims.delivered.tolist() == [1500, 500]


def test_places_that_snap_to_one_point_take_just_the_service_times():
    only = claim(0, (290, 20), (290, -5), pickup_service=30, dropoff_service=45)
    result = desim.simulate(on(avenue(), [only], [courier(290)]), "greedy")
    assert result.claims.delivered.tolist() == [75]


def test_a_drop_off_in_a_one_way_dead_end_traps_nobody():
    graph = avenue().to_directed()
    graph.add_edge((500, 0), (500, 80))
    scenario = on(graph, [claim(0, 0, (500, 80)), claim(600, 400, 0)], [courier(0)])
    result = desim.simulate(scenario, "greedy")
    assert result.claims.delivered.tolist() == [500, 1100]
    assert "1 of 12 nodes are left out" in result.info.notes[0]


def test_rows_off_the_network_are_bad_rows():
    claims = [claim(0, 0, 100, id="near"), claim(0, 0, (500, 12_000), id="far")]
    with pytest.raises(InputError, match=r"(?s)1 of 2 rows.*12,000 m.*log\.skip_bad_rows"):
        on(avenue(), claims, [courier(0)])
    scenario = on(avenue(), claims, [courier(0)], log={"skip_bad_rows": True})
    result = desim.simulate(scenario, "greedy")
    assert (result.claims.id.tolist(), result.skipped.id.tolist()) == (["near"], ["far"])
    wider = scenario.with_overrides({"travel.snap_limit": "15km"})
    assert desim.simulate(wider, "greedy").metrics["delivered"] == 2
    with pytest.raises(InputError, match="1 of 1 rows"):
        on(avenue(), claims[:1], [courier(9000)], log={"skip_bad_rows": True})


def test_a_hot_spot_off_the_network_is_refused():
    spot = {"x": "30km", "y": "0m", "spread": "1km"}
    with pytest.raises(InputError, match="hot_spots"):
        busy_town(claims={"rate": "9/h", "until": "1h", "source": {"hot_spots": [spot]}})


def test_each_type_has_its_own_roads_and_speeds():
    graph = nx.DiGraph()
    nx.add_cycle(graph, [(0, 0), (300, 0), (300, 400)], highway="primary")
    types = {
        "van": {"speed": "10m/s", "road_speeds": {"primary": "5m/s", "motorway": "0km/h"}},
        "walker": {"speed": "1m/s", "ignores_one_way": True},
    }
    for kind, seconds in [("van", 180), ("walker", 300)]:
        scenario = desim.Scenario(
            {"couriers": {"types": types}},
            claims=pd.DataFrame([claim(0, 300, 0)]),
            couriers=pd.DataFrame([courier(300, type=kind)]),
            network=graph,
        )
        assert desim.simulate(scenario, "greedy").claims.delivered.tolist() == [seconds]


def test_paths_follow_the_bends_either_way():
    graph = nx.Graph([((0, 0), (400, 0), {"geometry": "LINESTRING (0 0, 0 300, 400 0)"})])
    paths = desim.simulate(on(graph, [claim(0, 400, 0)], [courier(0)]), "greedy").paths
    there = [[0, 0, 0, 0], [0, 0, 300, 3 / 8], [0, 400, 0, 1]]
    back = [[1, 400, 0, 0], [1, 0, 300, 5 / 8], [1, 0, 0, 1]]
    assert paths.to_numpy() == pytest.approx(np.array(there + back))


def test_a_run_in_a_projected_networks_own_coordinates_repeats_from_its_folder(tmp_path):
    graph = nx.path_graph([(593_000 + x, 5_762_000) for x in (0, 400, 1000)])
    graph.graph["crs"] = "EPSG:32631"
    west, _, east = graph
    result = desim.simulate(on(graph, [claim(0, east, west)], [courier(west)]), "greedy")
    assert result.claims.delivered[0] == pytest.approx(2000, rel=1e-3)
    result.save(tmp_path / "run")
    again = desim.simulate(desim.load_scenario(tmp_path / "run"), "greedy")
    pd.testing.assert_frame_equal(again.legs, result.legs)


def test_new_york_trips_run_on_manhattan():
    ends = {"source_lon": 7, "source_lat": 8, "destination_lon": 9, "destination_lat": 10}
    log = {"file": str(third_party("logs/nyc_taxi_2013_debs.csv")), "header": False}
    keys = {
        "claims": {**log, "columns": {"created": 3, **ends}, "patience": "10min"},
        "couriers": {"count": 300, "speed": "30km/h", "max_claims": 3},
        "log": {"skip_bad_rows": True},
        "travel": {"network": str(third_party("networks/lower_manhattan_drive.graphml"))},
    }
    result = desim.simulate(desim.Scenario(keys), "insertion")
    assert result.metrics["claims"] + len(result.skipped) == 10_004
    assert result.metrics["delivered"] > 3000
    assert desim.audit(result) == []
