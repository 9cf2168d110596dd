import gc
import math
import pickle
import weakref

import networkx as nx
import numpy as np
import pytest

from desim.compiled import kernel
from desim.model import COURIER, Place
from desim.travel.ground import free_leg, least_leg, turning_point
from desim.travel.roads import hierarchy, search
from desim.travel.roads import network as network_module
from desim.travel.roads.network import Vehicle, load_network

FAST = Vehicle(1e6)


def load(graph, *types):
    return load_network(graph, projection=None, types=types or [FAST], snap_limit=1.0)


def random_town(seed, nodes=60):
    """One-way and parallel roads, loops, roads of no length, and many ties."""
    rng = np.random.default_rng(seed)
    graph = nx.MultiDiGraph()
    places = rng.uniform(0, 1000, (nodes, 2))
    graph.add_nodes_from((n, {"x": x, "y": y}) for n, (x, y) in enumerate(places))
    for tail in range(nodes):
        near = np.argsort(np.hypot(*(places - places[tail]).T))[:7]
        for head in [*rng.choice(near, 4), *rng.choice(nodes, int(rng.random() < 0.1))]:
            seconds = rng.integers(0, 5)
            metres = rng.integers(0, 4) * 100 * bool(seconds)
            graph.add_edge(tail, int(head), travel_time=seconds, length=metres)
    return graph


def grid(columns, rows):
    return nx.relabel_nodes(nx.grid_2d_graph(columns, rows), lambda n: (100 * n[0], 100 * n[1]))


def numbers(network, graph, names):
    x, y = ([graph.nodes[name][axis] for name in names] for axis in "xy")
    return network.locate(np.array(x), np.array(y), "nodes")[2]


def all_pairs(nodes):
    return np.repeat(nodes, len(nodes)), np.tile(nodes, len(nodes))


@kernel
def _turn(ground, couriers, number, origin, target, share):
    courier, end = couriers[number], Place(0.0, 0.0, target)
    place, time, metres = turning_point(ground, courier, Place(0.0, 0.0, origin), end, share)
    return place, time, metres, free_leg(ground, courier, place, end)


def turn(tables, origin, target, share, number=0):
    couriers = np.zeros(2, COURIER)
    couriers["number"] = 0, 1
    return _turn(tables, couriers, number, int(origin), int(target), float(share))


@pytest.mark.parametrize("seed", range(12))
def test_times_equal_networkx_on_the_largest_strongly_connected_part(seed):
    graph = random_town(seed)
    names = sorted(max(nx.strongly_connected_components(graph), key=len))
    network = load(graph)
    assert len(network.x) == len(names)
    assert network.nodes_left_out == len(graph) - len(names)
    truth = dict(nx.all_pairs_dijkstra_path_length(graph, weight="travel_time"))
    seconds, _ = network.legs(*all_pairs(numbers(network, graph, names)))
    assert seconds == pytest.approx([truth[a][b] for a in names for b in names], abs=1e-7)


@pytest.mark.parametrize("seed", range(6))
def test_the_shortest_of_equally_quick_ways_is_driven(seed):
    graph = random_town(seed)
    for *_, edge in graph.edges(data=True):
        edge["travel_time"] += 1
        edge["both"] = edge["travel_time"] * 10**6 + edge["length"]
    names = sorted(max(nx.strongly_connected_components(graph), key=len))
    network = load(graph)
    nodes = numbers(network, graph, names)
    truth = dict(nx.all_pairs_dijkstra_path_length(graph, weight="both"))
    expected = [truth[a][b] for a in names for b in names]
    seconds, metres = network.legs(*all_pairs(nodes))
    assert (seconds * 10**6 + metres).tolist() == expected

    name_of = dict(zip(nodes, names, strict=True))
    paths = network.paths(*all_pairs(nodes))
    ways = [[name_of[node] for node in way] for way in np.split(paths.nodes, paths.start[1:-1])]
    assert [(way[0], way[-1]) for way in ways] == [(a, b) for a in names for b in names]
    assert [nx.path_weight(graph, way, "both") for way in ways] == expected


def test_answers_do_not_depend_on_the_caches(monkeypatch):
    graph = random_town(0, nodes=150)
    rng = np.random.default_rng(0)
    for tail, head, edge in graph.edges(data=True):
        direct = math.dist(graph.nodes[tail].values(), graph.nodes[head].values())
        edge.update(length=direct * rng.uniform(1, 2), travel_time=direct * rng.uniform(0.1, 0.4))
    vehicles = FAST, Vehicle(9.0, ignores_one_way=True)
    roomy = load(graph, *vehicles)
    origins, targets = rng.choice(roomy.served, (2, 5000))
    types = rng.integers(0, 2, 5000)
    expected = np.array(roomy.legs(origins, targets, types))
    paths = roomy.paths(origins, targets, types)

    monkeypatch.setattr(search, "_ROW_BYTES", 0)
    monkeypatch.setattr(search, "_SMALL_NETWORK", 0)
    monkeypatch.setattr(search, "_WHOLE_ROW_SHARE", 100)
    monkeypatch.setattr(search, "_FEWEST_ROWS", 2)
    monkeypatch.setattr(search, "_MOST_LEGS", 7)
    monkeypatch.setattr(network_module, "_ARCS_AT_A_TIME", 50)
    cramped = pickle.loads(pickle.dumps(roomy))
    for order in (rng.permutation(5000), np.argsort(origins), np.argsort(targets)):
        found = cramped.legs(origins[order], targets[order], types[order])
        assert np.array_equal(found, expected[:, order])
    assert np.array_equal(cramped.paths(origins, targets, types).nodes, paths.nodes)


@pytest.mark.parametrize("large_from", [1000, 5000], ids=["cut along streets", "cut anyhow"])
def test_a_grid_has_manhattan_distances(large_from, monkeypatch):
    monkeypatch.setattr(hierarchy, "_LARGE_GRID", large_from)
    network = load(grid(40, 30), Vehicle(5.0))
    origins, targets = np.random.default_rng(0).choice(network.served, (2, 2000))
    blocks = sum(abs(axis[origins] - axis[targets]) for axis in (network.x, network.y))
    assert np.array_equal(network.legs(origins, targets), [blocks / 5, blocks])


def test_no_leg_beats_the_straight_line_bound():
    graph = random_town(3)
    for *_, edge in graph.edges(data=True):
        edge["length"] += 40
    network = load(graph, Vehicle(30.0))
    origins, targets = all_pairs(network.served)
    seconds, metres = network.legs(origins, targets)
    direct = np.hypot(*(axis[origins] - axis[targets] for axis in (network.x, network.y)))
    stretch = network.tables(0).least_stretch
    assert stretch > 0
    assert np.all(metres >= stretch * direct - 1e-7)
    assert np.all(seconds >= metres / 30 - 1e-7)


def test_nor_does_a_leg_on_the_straight_part_of_a_winding_street():
    bends = {"geometry": "LINESTRING (0 0, 0 500, 10 500, 10 0)", "length": 505}
    network = load(nx.Graph([((0, 0), (10, 0), bends)]))
    low, high = network.locate(np.zeros(2), np.array([100, 400]), "places")[2]
    assert network.legs([low], [high])[1] == pytest.approx(150)
    assert network.tables(0).least_stretch == pytest.approx(0.5)


def test_a_courier_turns_at_the_next_junction():
    graph = nx.DiGraph()
    nx.add_cycle(graph, [(0, 0), (100, 0), (400, 0), (500, 0)], travel_time=60)
    network = load(graph)
    origin, target = network.locate(np.array([0, 500]), np.zeros(2), "ends")[2]
    tables = network.tables(1)
    for share, x, thirds in [
        (0, 0, 0),
        (0.01, 100, 1),
        (1 / 3, 100, 1),
        (0.5, 400, 2),
        (1, 500, 3),
    ]:
        place, time, metres, rest = turn(tables, origin, target, share)
        assert (place.x, network.x[place.node]) == (x, x)
        assert (time, metres) == pytest.approx((thirds / 3, x / 500))
        assert rest == (180 - 60 * thirds, 500 - x)
    assert turn(tables, origin, origin, 0.5)[0].node == origin


def test_turning_points_follow_the_path_of_a_long_leg_in_any_order():
    network = load(grid(700, 3), Vehicle(10.0))
    origin, target = network.locate(np.array([0, 69_900]), np.array([0, 200]), "ends")[2]
    path = network.paths([origin], [target]).nodes
    tables = network.tables(2)
    shuffled = np.random.default_rng(0).random(100)
    for share in [*np.sort(shuffled), *shuffled]:
        assert turn(tables, origin, target, share)[0].node == path[math.ceil(share * 701)]
        turn(tables, target, origin, share, number=1)


@kernel
def _bounds(ground, couriers, origins, targets):
    bounds = np.empty(len(origins))
    for leg in range(len(origins)):
        origin, target = Place(0.0, 0.0, origins[leg]), Place(0.0, 0.0, targets[leg])
        bounds[leg] = least_leg(ground, couriers[0], origin, target)
    return bounds


@pytest.mark.parametrize("seed", range(3))
def test_landmarks_never_overestimate_and_outlive_their_network(seed):
    network = load(random_town(seed))
    spots = network.locate(*np.random.default_rng(seed).uniform(200, 800, (2, 60)), "places")[2]
    pairs = all_pairs(np.append(network.served, spots))
    seconds, tables = network.legs(*pairs)[0], network.tables(1)
    kept = weakref.ref(network._search.landmarks)
    del network
    gc.collect()
    assert kept() is not None
    bounds = _bounds(tables, np.zeros(1, COURIER), *pairs)
    assert np.all(bounds <= seconds)
    assert bounds.sum() > seconds.sum() / 2
