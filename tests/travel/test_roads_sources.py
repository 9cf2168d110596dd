import bz2
import gzip
import re

import networkx as nx
import numpy as np
import pyproj
import pytest
from small import third_party

from desim.errors import InputError
from desim.geography import Projection
from desim.travel.roads import survey
from desim.travel.roads.network import Vehicle, load_network
from desim.travel.roads.speeds import KPH, MOTOR_ROADS, main_kind, speed_limit, usual_speed

CAR = Vehicle(50.0)
DELFT = Projection(lat=52.0, lon=4.36)
LON, LAT = np.array([4.35, 4.36, 4.37]), np.array([52.0, 52.01, 52.0])


def load(source, *types, projection=None):
    return load_network(source, projection=projection, types=types or [CAR], snap_limit=200.0)


def leg(network, origin, target, vehicle=0):
    places = network.frame.understand(*np.transpose([origin, target]))
    nodes = network.locate(*places, "places")[2]
    return tuple(cost[0] for cost in network.legs(nodes[:1], nodes[1:], vehicle))


def street(**attributes):
    return nx.Graph([((0, 0), (1000, 0), attributes)])


def triangle(x=LON, y=LAT, **graph_attributes):
    graph = nx.cycle_graph(3)
    graph.graph.update(graph_attributes)
    for node in graph:
        graph.nodes[node].update(x=float(x[node]), y=float(y[node]))
    return graph


def in_utm():
    return pyproj.Transformer.from_crs(4326, 32631, always_xy=True).transform(LON, LAT)


@pytest.mark.parametrize(
    ("maxspeed", "kph"),
    [
        ("70|100", 85),
        ("30 mph", 48.28),
        ("RO:urban", 50),
        ("DE:zone30", 30),
        ("['30', '50']", 40),
        (["25 mph", "35 mph"], 48.28),
        ("walk", 7),
        (60, 60),
        *[(unusable, 40) for unusable in (None, "none", "signals", "0", "999", float("nan"))],
    ],
)
def test_any_maxspeed_gives_a_plausible_speed(maxspeed, kph):
    network = load(street(maxspeed=maxspeed, highway=["tertiary", "unclassified"]))
    assert leg(network, (0, 0), (1000, 0))[0] == pytest.approx(3600 / kph, rel=1e-4)


@pytest.mark.parametrize(
    ("attributes", "vehicle", "expected"),
    [
        ({}, CAR, (20, 1000)),
        ({"length": "1500"}, CAR, (30, 1500)),
        ({"distance": 1500, "weight": 3}, CAR, (30, 1500)),
        ({"speed_kph": 36, "maxspeed": "90"}, CAR, (100, 1000)),
        ({"travel_time": 77, "speed_kph": 36}, CAR, (77, 1000)),
        ({"travel_time": 77}, Vehicle(4.0), (250, 1000)),
        ({"travel_time": 77, "highway": "primary_link"}, Vehicle(9, {"primary": 5}), (200, 1000)),
        ({"highway": "primary"}, Vehicle(4.0, {"primary": 5}), (250, 1000)),
        ({"geometry": "LINESTRING (1000 0, 1000 750, 0 0)"}, CAR, (40, 2000)),
    ],
)
def test_what_sets_a_roads_time_and_length(attributes, vehicle, expected):
    assert leg(load(street(**attributes), vehicle), (0, 0), (1000, 0)) == pytest.approx(expected)


def test_one_way_streets_bind_only_some_and_dead_ends_trap_nobody():
    graph = nx.DiGraph()
    nx.add_cycle(graph, [(0, 0), (300, 0), (300, 400)])
    graph.add_edge((300, 0), (400, 0))
    network = load(graph, CAR, Vehicle(2.0, ignores_one_way=True))
    assert leg(network, (400, 0), (0, 0)) == (18, 900)
    assert leg(network, (400, 0), (0, 0), vehicle=1) == (150, 300)


def test_a_closed_kind_of_road_is_left_to_other_types():
    graph = street(highway="residential", length=3000)
    nx.add_path(graph, [(0, 0), (500, 0), (1000, 0)], highway="motorway")
    network = load(graph, CAR, Vehicle(5.0, {"motorway": 0}))
    assert [leg(network, (0, 0), (1000, 0), vehicle)[1] for vehicle in (0, 1)] == [1000, 3000]
    assert sorted(network.x[network.served]) == [0, 1000]


@pytest.mark.parametrize("kind", [nx.Graph, nx.DiGraph, nx.MultiGraph, nx.MultiDiGraph])
def test_plain_graphml_equals_its_graph(kind, tmp_path):
    graph = kind()
    graph.add_nodes_from((name, {"x": 30 * n, "y": 40 * n}) for n, name in enumerate("abc"))
    nx.add_cycle(graph, "abc")
    graph.add_edge("a", "b", length=70.0)
    nx.write_graphml(graph, tmp_path / "aisles.graphml")
    there, back = 50 if graph.is_multigraph() else 70, 150 if graph.is_directed() else None
    for source in (graph, tmp_path / "aisles.graphml"):
        network = load(source)
        assert leg(network, (0, 0), (30, 40))[1] == there
        assert leg(network, (30, 40), (0, 0))[1] == (back or there)


def test_a_two_way_street_is_drawn_once_with_its_bends():
    streets = load(street(geometry="LINESTRING (0 0, 500 80, 1000 0)").to_directed()).streets()
    assert (streets.start.tolist(), streets.y.tolist()) == ([0, 3], [0, 80, 0])


OSM = """<osm version="0.6">
<node id="1" lat="0" lon="10"/> <node id="2" lat="0" lon="10.01"/>
<node id="3" lat="0.01" lon="10.01"/> <node id="4" lat="0.01" lon="10"/>
<way id="1"><nd ref="2"/><nd ref="1"/><tag k="highway" v="primary"/><tag k="oneway" v="-1"/></way>
<way id="2"><nd ref="2"/><nd ref="3"/><nd ref="4"/><nd ref="1"/><nd ref="99"/><nd ref="2"/>
  <tag k="highway" v="residential"/><tag k="oneway" v="yes; no"/></way>
<way id="3"><nd ref="2"/><nd ref="1"/><tag k="highway" v="steps"/></way>
<way id="4"><nd ref="2"/><nd ref="1"/><tag k="waterway" v="river"/></way>
</osm>"""


@pytest.mark.parametrize(
    ("suffix", "pack"), [("", bytes), (".gz", gzip.compress), (".bz2", bz2.compress)]
)
def test_osm_xml(suffix, pack, tmp_path):
    path = tmp_path / f"town.osm{suffix}"
    path.write_bytes(pack(OSM.encode()))
    network = load(path, CAR, Vehicle(1.0, {"steps": 0.5}))
    assert len(network.x) == 2
    west, east = (10, 0), (10.01, 0)
    assert leg(network, west, east) == pytest.approx((1113.2 / (50 * KPH), 1113.2), rel=1e-4)
    assert leg(network, east, west)[1] == pytest.approx(3324.7, rel=1e-4)
    assert leg(network, east, west, vehicle=1) == pytest.approx((2226.4, 1113.2), rel=1e-4)


@pytest.mark.parametrize(
    "graph",
    [
        triangle(),
        triangle(crs="epsg:4326"),
        triangle(crs="{'init': 'epsg:4326'}"),
        triangle(*in_utm(), crs="EPSG:32631"),
    ],
)
def test_degrees_and_projected_coordinates_meet_in_true_metres(graph):
    geodesic = pyproj.Geod(ellps="WGS84").inv(LON[0], LAT[0], LON[2], LAT[2])[2]
    logged, plain = load(graph, projection=DELFT), load(graph)
    cases = [(logged, DELFT.to_metres(LON, LAT)), (plain, (LON, LAT))]
    if "32631" in graph.graph.get("crs", ""):
        cases.append((plain, in_utm()))
    for network, (x, y) in cases:
        assert leg(network, (x[0], y[0]), (x[2], y[2]))[1] == pytest.approx(geodesic, rel=1e-5)


def test_swapped_and_far_places_are_refused():
    with pytest.raises(InputError, match="swapped"):
        load(triangle(), projection=Projection(lat=4.36, lon=52.0))
    with pytest.raises(InputError, match="swapped"):
        load(triangle()).frame.understand(LAT, LON)
    with pytest.raises(InputError, match="neither degrees"):
        load(triangle()).frame.understand(np.array([100.0]), np.array([200.0]))
    with pytest.raises(InputError, match="claims' city"):
        load(triangle(), projection=Projection(lat=40.7, lon=-74.0))
    with pytest.raises(InputError, match="crs attribute"):
        load(triangle(*in_utm()), projection=DELFT)
    with pytest.raises(InputError, match=r"sources: 1 of 2 .*snap_limit"):
        places = DELFT.to_metres([4.36, 4.36], [52.01, 52.12])
        load(triangle(), projection=DELFT).locate(*places, "sources")


@pytest.mark.parametrize(
    ("graph", "message"),
    [
        (nx.Graph(), "no roads"),
        (nx.path_graph(2), "node 0 has no usable position"),
        (nx.DiGraph([((0, 0), (1, 1))]), "go and come back"),
        (street(length=-1), "length -1"),
        (street(travel_time="soon"), "travel_time 'soon'"),
        (street(travel_time=1e12), "remove its edge"),
        (street(weight=3), "time or a distance"),
        (street(geometry="POINT (1 2)"), "LINESTRING"),
        (triangle(crs="mars"), "'mars' is not known"),
        (triangle(*in_utm(), crs="epsg:4326"), "not longitudes and latitudes"),
    ],
)
def test_unusable_graphs_are_refused(graph, message):
    with pytest.raises(InputError, match=message):
        load(graph)


@pytest.mark.parametrize(
    ("name", "text", "message"),
    [
        ("a.graphml", None, "no such file"),
        ("a.graphml", "", "cannot be read"),
        ("a.osm", OSM[:200], "cannot be read"),
        ("a.osm.gz", OSM, "cannot be read"),
        ("a.osm", OSM.replace('lat="0" ', ""), "node 1 has a missing"),
        ("a.osm.pbf", None, "no such file"),
        ("a.xml", "<html/>", "holds <html>"),
        ("a.graphml", '<graphml><graph><edge source="a" target="b"/></graph></graphml>', "'a'"),
    ],
)
def test_unusable_files_are_refused(name, text, message, tmp_path):
    if text is not None:
        (tmp_path / name).write_text(text)
    with pytest.raises(InputError, match=f"{name}: .*{message}"):
        load(tmp_path / name)


def test_a_misspelt_kind_of_road_and_too_many_nodes_are_refused(monkeypatch):
    with pytest.raises(InputError, match="Did you mean 'residential'"):
        load(street(), Vehicle(5.0, {"residental": 3}))
    monkeypatch.setattr(survey, "MAX_NODES", 2)
    with pytest.raises(InputError, match="more than 2 nodes"):
        load(triangle())


def read_with_other_libraries(path, folder):
    if path.suffix == ".graphml":
        return nx.read_graphml(path, force_multigraph=True)
    osmnx = pytest.importorskip("osmnx")
    # OSMnx refuses ways that refer to absent nodes, so those become nodes far away.
    text = gzip.decompress(path.read_bytes()).decode()
    absent = set(re.findall(r'<nd ref="(\d+)"', text)) - set(re.findall(r'<node id="(\d+)"', text))
    added = "".join(f'<node id="{name}" lat="0" lon="0"/>' for name in absent)
    (folder / "whole.osm").write_text(text.replace("<way ", added + "<way ", 1))
    graph = osmnx.graph_from_xml(folder / "whole.osm", simplify=False, retain_all=True)
    graph.remove_nodes_from(map(int, absent))
    geod = pyproj.Geod(ellps="WGS84")
    for tail, head, key, edge in list(graph.edges(keys=True, data=True)):
        ends = [graph.nodes[node][axis] for node in (tail, head) for axis in "xy"]
        edge["length"] = geod.inv(*ends)[2]
        if main_kind(edge.get("highway", "")) not in MOTOR_ROADS or "area" in edge:
            graph.remove_edge(tail, head, key)
    return graph


@pytest.mark.parametrize(
    "name", ["lower_manhattan_drive.graphml", "delft_drive.graphml", "campo_grande.osm.gz"]
)
def test_real_networks_have_the_times_that_networkx_finds(name, tmp_path):
    path = third_party(f"networks/{name}")
    graph = read_with_other_libraries(path, tmp_path)
    for *_, edge in graph.edges(data=True):
        kinds, limit = re.findall(r"\w+", edge["highway"]), speed_limit(edge.get("maxspeed", ""))
        speeds = [min(13.0, limit if limit > 0 else usual_speed(kind)) for kind in kinds]
        edge["seconds"] = np.mean(float(edge["length"]) / np.array(speeds))
    shut = [edge for *edge, access in graph.edges(keys=True, data="access") if access == "no"]
    graph.remove_edges_from(shut)
    network = load(path, Vehicle(13.0))
    names = np.array(sorted(max(nx.strongly_connected_components(graph), key=len)))
    lon, lat = (np.array([float(graph.nodes[name][axis]) for name in names]) for axis in "xy")
    x, y = network.projection.to_metres(lon, lat)
    is_served = np.isin(x + 1j * y, (network.x + 1j * network.y)[network.served])
    names, nodes = names[is_served], network.locate(x[is_served], y[is_served], "junctions")[2]
    assert len(set(nodes)) == len(network.served) > 0.9 * len(network.x)
    for origin in np.random.default_rng(0).choice(len(names), 8):
        truth = nx.single_source_dijkstra_path_length(graph, names[origin], weight="seconds")
        seconds, _ = network.legs(nodes[origin], nodes)
        assert seconds == pytest.approx([truth[name] for name in names], rel=2e-6)
