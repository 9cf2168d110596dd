"""Places are served at the nearest point of a street, which may lie between its junctions."""

import pickle
from itertools import pairwise
from pathlib import Path

import networkx as nx
import numpy as np
import pandas as pd
import pytest
from maps import cut_at, one_trip, osm
from small import claim, courier, scripted, third_party

import desim
from desim.travel.roads import search
from desim.travel.roads.network import Vehicle, load_network

STREET = {1: (50, 8), 2: (50, 8.005), 3: (50, 8.01), 4: (50, 8.02)}
BYPASS = STREET | {4: (50.0006, 8.005), 5: (50.0006, 8.04), 6: (50, 8.04)}
BYPASS_WAYS = [
    ((1, 2, 3), "highway=residential"),
    ((3, 6, 5), "highway=residential"),
    ((5, 4), "highway=motorway oneway=no"),
]
RING = {1: (50, 8), 2: (50, 8.01), 3: (50.01, 8.01), 4: (50.01, 8)}


def load(graph, *types):
    return load_network(graph, projection=None, types=types or [Vehicle(1e6)], snap_limit=1e6)


def run(graph, claims, couriers, dispatcher="greedy", **keys):
    keys = {"dispatch_interval": "10s", "couriers": {"speed": "1m/s", "max_claims": 2}, **keys}
    tables = {"claims": pd.DataFrame(claims), "couriers": pd.DataFrame(couriers)}
    result = desim.simulate(desim.Scenario(keys, network=graph, **tables), dispatcher)
    assert desim.audit(result) == []
    return result


def block():
    """One-way, anticlockwise."""
    return nx.cycle_graph([(0, 0), (400, 0), (400, 100), (0, 100)], nx.DiGraph)


@pytest.mark.parametrize(
    ("text", "source", "destination", "metres"),
    [
        (osm(STREET, ((1, 2, 3, 4), "highway=residential")), (50, 8), (50, 8.005), 358.5),
        (osm(STREET, ((1, 2, 3, 4), "highway=residential")), (50, 8), (50, 8.01), 717),
        (osm(BYPASS, *BYPASS_WAYS), (50, 8), (50, 8.005), 358.5),
        (osm(BYPASS, *BYPASS_WAYS), (50, 8), (50.0005, 8.007), 502),  # beside the motorway
        (osm(RING, ((1, 2, 3, 4, 1), "highway=service oneway=yes")), (50, 8.005), (50, 8), 3300),
    ],
)
def test_a_trip_along_one_street_has_its_true_length(text, source, destination, metres, tmp_path):
    (tmp_path / "map.osm").write_text(text)
    result = desim.simulate(one_trip(tmp_path / "map.osm", source, destination), "greedy")
    assert result.claims.trip[0] == pytest.approx(metres, abs=1)
    assert result.legs.distance.sum() == pytest.approx(metres, abs=1)
    assert desim.audit(result) == []


@pytest.mark.parametrize(
    ("graph", "there", "back"),
    [
        (block(), 150, 850),
        (block().to_undirected(), 150, 150),
        (nx.Graph(block()).to_directed(), 150, 150),
    ],
)
def test_two_places_on_one_street_in_either_order(graph, there, back):
    west, east = (100, -30), (250, 20)
    result = run(graph, [claim(0, west, east), claim(2000, east, west)], [courier(west)])
    assert result.claims.trip.tolist() == [there, back]
    assert result.claims.delivered.tolist() == [there, 2000 + back]


def test_a_slow_street_is_left_for_a_quicker_way_round():
    graph = block().to_undirected()
    nx.set_edge_attributes(graph, 1, "travel_time")
    graph.edges[(0, 0), (400, 0)]["travel_time"] = 400
    network = load(graph)
    west, east = network.locate(np.array([20, 370]), np.zeros(2), "places")[2]
    assert np.ravel(network.legs([west], [east])) == pytest.approx([20 + 3 + 30, 650])


def test_the_last_decimal_sends_nobody_round_the_block():
    assert run(block(), [claim(0, (0.4, 0), (0, 0))], [courier(0)]).claims.trip[0] == 0


@pytest.mark.parametrize("kind", [nx.Graph, nx.MultiDiGraph])
def test_paths_start_and_end_between_bends(kind):
    bends = "LINESTRING (0 0, 0 300, 400 300, 400 0)"
    graph = kind([((0, 0), (400, 0), {"geometry": bends}), ((400, 0), (0, 0), {"geometry": bends})])
    result = run(graph, [claim(0, (100, 310), (-5, 200))], [courier((400, 100))])
    there = [[0, 400, 100, 0], [0, 400, 300, 0.4], [0, 100, 300, 1]]
    back = [[1, 100, 300, 0], [1, 0, 300, 0.5], [1, 0, 200, 1]]
    assert result.paths.to_numpy() == pytest.approx(np.array(there + back))


def test_a_loop_stated_once_each_way_is_one_street():
    graph = nx.MultiDiGraph(nx.Graph([((0, 0), (-100, 0))]))
    for points in ("0 0, 300 0, 300 400, 0 0", "0 0, 300 400, 300 0, 0 0"):
        graph.add_edge((0, 0), (0, 0), geometry=f"LINESTRING ({points})")
    trips = [claim(0, (300, 100), (200, 0)), claim(0, (200, 0), (300, 100)), claim(0, 0, (30, 40))]
    assert run(graph, trips, [courier(0)]).claims.trip.tolist() == pytest.approx([200, 200, 50])


def test_a_courier_diverted_on_the_way_from_a_spot_goes_on_to_the_junction():
    claims = [claim(0, (350, 100), (300, 100)), claim(50, (200, 0), (250, 0))]
    script = {
        0: lambda assignment: assignment.assign("q0", "c0"),
        50: lambda assignment: assignment.assign("q1", "c0", pickup_at=0, dropoff_at=0),
    }
    result = run(block(), claims, [courier((100, 0))], scripted(script))
    assert result.legs[["to_x", "to_y", "arrived"]].iloc[0].tolist() == pytest.approx([400, 0, 300])
    assert result.claims.delivered.tolist() == pytest.approx([1500, 1150])


def test_couriers_on_different_parts_of_a_road_share_its_room():
    claims = [claim(0, (100, 0), (200, 0)), claim(0, (300, 0), (350, 0))]
    congestion = {"spacing": "200m", "slowdown": 1.0, "block": False}
    couriers = [courier((100, 0)), courier((300, 0))]
    result = run(block(), claims, couriers, travel={"congestion": congestion})
    assert (result.claims.delivered / [100, 50]).sort_values().tolist() == pytest.approx([1, 1.5])


def test_a_mixed_fleet_is_served_where_all_can_stop():
    graph = nx.path_graph([(0, 0), (500, 0), (1000, 0)])
    nx.add_path(graph, [(0, 0), (0, 100), (1000, 100), (1000, 0)], highway="cycleway")
    nx.add_path(graph, [(0, 0), (500, -300), (1000, 0)], highway="residential", bicycle="no")
    nx.add_path(graph, [(0, 0), (500, -300)], highway="residential")
    van, bicycle = Vehicle(9.0, mode="van"), Vehicle(5.0, mode="bicycle")
    for types, expected in [([van], 0), ([bicycle], 100), ([van, bicycle], 0)]:
        x, y, _ = load(graph, *types).locate(np.array([300.0]), np.array([90.0]), "places")
        assert (x[0], y[0]) == (300, expected)


def test_types_that_share_no_street_are_served_where_they_meet():
    graph = nx.Graph([((0, 0), (1000, 0), {"highway": "primary", "bicycle": "no"})])
    nx.add_path(graph, [(0, 0), (500, 50), (1000, 0)], highway="cycleway")
    network = load(graph, Vehicle(9.0, mode="van"), Vehicle(5.0, mode="bicycle"))
    assert network.locate(np.array([400.0, 600.0]), np.zeros(2), "places")[0].tolist() == [0, 1000]


def test_robots_in_aisles_stop_at_bays():
    aisles = {"count": 2, "spacing": "5m", "bays": 3, "bay": "4m"}
    result = run(None, [claim(0, (1, 5), (4.5, 9))], [courier(0)], travel={"aisles": aisles})
    assert result.legs[["to_x", "to_y"]].to_numpy().tolist() == [[0, 4], [5, 8]]


def random_streets(seed):
    """Long and short streets, a third of them one-way, and at different speeds each way."""
    rng = np.random.default_rng(seed)
    points = [tuple(point) for point in rng.uniform(0, 1000, (40, 2)) ** 2 / 1000]
    graph = nx.DiGraph()
    for tail in points:
        near = sorted(points, key=lambda head: np.hypot(*np.subtract(head, tail)))[1:8]
        for head in (near[index] for index in rng.choice(7, 2)):
            for ends in [(tail, head), (head, tail)][: 1 + (rng.random() < 0.67)]:
                metres = np.hypot(*np.subtract(head, tail))
                graph.add_edge(*ends, travel_time=metres / rng.uniform(1, 15))
    return graph.subgraph(max(nx.strongly_connected_components(graph), key=len)).copy()


def gaps_by_brute_force(places, tails, heads):
    along = ((places[:, None] - tails) / (heads - tails)).real.clip(0, 1)
    return np.abs(tails + along * (heads - tails) - places[:, None]).min(axis=1)


@pytest.mark.parametrize("seed", range(6))
def test_places_and_times_are_those_of_brute_force_and_networkx(seed, monkeypatch):
    graph, rng = random_streets(seed), np.random.default_rng(seed)
    network = load(graph)
    x, y = np.hstack([rng.uniform(-200, 1200, (2, 80)), np.transpose(list(graph))[:, :5]])
    at_x, at_y, nodes = network.locate(x, y, "places")
    truth = gaps_by_brute_force(x + 1j * y, *(np.array(graph.edges) @ [1, 1j]).T)
    gaps = np.hypot(at_x - x, at_y - y)
    is_spot = nodes >= len(network.x)
    assert gaps[is_spot] == pytest.approx(truth[is_spot], abs=1e-4)
    assert gaps == pytest.approx(truth, abs=1)
    assert np.array_equal(network.locate(at_x, at_y, "places")[2], nodes)

    places = list(zip(at_x, at_y, strict=True))
    times = dict(nx.all_pairs_dijkstra_path_length(cut_at(graph, places), weight="travel_time"))
    expected = np.array([times[one][other] for one in places for other in places])
    origins, targets = np.repeat(nodes, len(nodes)), np.tile(nodes, len(nodes))
    seconds, metres = network.legs(origins, targets)
    assert seconds == pytest.approx(expected, abs=1e-6)
    lines, elapsed = network.driven(np.column_stack([0 * origins, origins, targets]))
    assert lines.totals(lines.steps()) == pytest.approx(metres, abs=1e-6)
    assert lines.totals(elapsed) == pytest.approx(seconds, abs=1e-6)

    for name, value in {"_ROW_BYTES": 0, "_SMALL_NETWORK": 0, "_FEWEST_ROWS": 2}.items():
        monkeypatch.setattr(search, name, value)
    monkeypatch.setattr(search, "_WHOLE_ROW_SHARE", 100)
    monkeypatch.setattr(search, "_MOST_LEGS", 7)
    order = rng.permutation(len(origins))
    cramped = pickle.loads(pickle.dumps(network)).legs(origins[order], targets[order])
    assert np.array_equal(cramped, [seconds[order], metres[order]])


def test_no_street_in_delft_is_nearer_than_the_one_chosen():
    path = third_party("networks/delft_drive.graphml")
    network = load_network(path, projection=None, types=[Vehicle(13.0)], snap_limit=1e4)
    graph, segments = nx.read_graphml(path, force_multigraph=True), []
    graph.remove_edges_from(
        [e for *e, shut in graph.edges(keys=True, data="access") if shut == "no"]
    )
    connected = graph.subgraph(max(nx.strongly_connected_components(graph), key=len))
    for *ends, edge in connected.edges(data=True):
        if "motorway" not in edge["highway"] and edge.get("tunnel") != "yes":
            points = [(graph.nodes[end]["x"], graph.nodes[end]["y"]) for end in ends]
            if "geometry" in edge:
                points = [point.split() for point in edge["geometry"][12:-1].split(",")]
            segments += pairwise(points)
    x, y = network.projection.to_metres(*np.array(segments, float).T)
    places = np.random.default_rng(0).uniform(-4000, 4000, (300, 2)) @ [1, 1j]
    truth = gaps_by_brute_force(places, *(x + 1j * y))
    assert network.gaps(places.real, places.imag) == pytest.approx(truth, abs=1)


def test_the_audit_notices_a_shortcut_between_two_spots(tmp_path):
    result = run(block(), [claim(0, (250, 0), (250, 100))], [courier((250, 0))])
    result.save(tmp_path / "run")
    result.paths[result.paths.share.isin([0, 1])].to_parquet(tmp_path / "run/paths.parquet")
    assert [fault.rule for fault in desim.audit(desim.load_run(tmp_path / "run"))] == ["streets"]


def test_a_format_1_run_on_streets_opens_and_passes_the_audit():
    folder = Path(__file__).with_name("format-1")
    stored = desim.load_run(folder)
    assert stored.metrics["delivered"] == len(stored.claims) > 0
    assert desim.audit(stored) == []
    assert desim.audit(desim.simulate(folder, "greedy")) == []
