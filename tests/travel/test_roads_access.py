"""OpenStreetMap's access and one-way tags, merged tags, and PBF files."""

import sys
from itertools import permutations

import networkx as nx
import numpy as np
import pandas as pd
import pytest
from maps import one_trip, osm
from small import claim, third_party

import desim
from desim.errors import InputError
from desim.travel.roads import osm as osm_module
from desim.travel.roads.network import Vehicle, load_network
from desim.travel.roads.vehicles import ACCESS_KEYS, likely_mode

WEST, EAST = (50, 8), (50, 8.01)
SQUARE = {1: WEST, 2: EAST, 3: (50.01, 8), 4: (50.01, 8.01), 5: (50, 8.005)}
DIRECT, AROUND = 717, 2941
MOTOR = "car van truck taxi motorcycle moped"
ALL = f"{MOTOR} bicycle foot"


def square(tags, on_the_way=""):
    """A way with these tags from west to east, and a residential street the long way round."""
    nodes = SQUARE | {5: (*SQUARE[5], on_the_way)}
    return osm(nodes, ((1, 5, 2), tags), ((1, 3, 4, 2), "highway=residential"))


def load(source, *types):
    return load_network(source, projection=None, types=types, snap_limit=500.0)


def who_goes_direct(text, folder):
    """The modes that take the short way eastwards, and those that take it westwards."""
    (folder / "map.osm").write_text(text)
    network = load(folder / "map.osm", *(Vehicle(0.5, mode=mode) for mode in ACCESS_KEYS))
    places = network.projection.to_metres(np.array([8, 8.01]), np.array([50, 50]))
    west, east = network.locate(*places, "ends")[2]
    modes = np.array(list(ACCESS_KEYS))
    metres = (network.legs(*ends, range(len(modes)))[1] for ends in ((west, east), (east, west)))
    return tuple(" ".join(modes[each < 1000]) for each in metres)


@pytest.mark.parametrize(
    ("tags", "modes"),
    [
        ("highway=residential", ALL),
        ("highway=residential access=private", ""),
        ("highway=residential access=destination", ALL),
        ("highway=residential access=no foot=yes", "foot"),
        ("highway=residential access=no psv=yes", "taxi"),
        ("highway=residential access=no vehicle=unknown", ""),
        ("highway=residential vehicle=no", "foot"),
        ("highway=residential vehicle=no motor_vehicle=delivery", f"{MOTOR} foot"),
        ("highway=residential motor_vehicle=no motorcycle=yes", "motorcycle bicycle foot"),
        ("highway=residential motor_vehicle=agricultural;delivery", ALL),
        ("highway=residential motor_vehicle=agricultural;forestry", "bicycle foot"),
        ("highway=residential motorcar=no goods=yes", "van motorcycle moped bicycle foot"),
        ("highway=residential hgv=no bicycle=no", "car van taxi motorcycle moped foot"),
        ("highway=motorway oneway=no", "car van truck taxi motorcycle"),
        ("highway=trunk motorroad=yes", "car van truck taxi motorcycle"),
        ("highway=cycleway moped=designated", "moped bicycle"),
        ("highway=footway access=yes", "foot"),
        ("highway=footway bicycle=yes", "bicycle foot"),
        ("highway=pedestrian motor_vehicle=delivery", f"{MOTOR} foot"),
        ("highway=path foot=no", "bicycle"),
        ("highway=construction", ""),
    ],
)
def test_the_most_specific_access_tag_decides(tags, modes, tmp_path):
    assert who_goes_direct(square(tags), tmp_path) == (modes, modes)


@pytest.mark.parametrize(
    ("tags", "eastwards", "westwards"),
    [
        ("oneway=yes", ALL, "foot"),
        ("oneway=-1 oneway:bicycle=no", "bicycle foot", ALL),
        ("oneway=yes cycleway:left=opposite_lane", ALL, "bicycle foot"),
        ("oneway=yes oneway:moped=no oneway:foot=yes", ALL, "moped"),
        ("oneway=yes oneway:bicycle=-1", f"{MOTOR} foot", "bicycle foot"),
        ("oneway:bicycle=yes", ALL, f"{MOTOR} foot"),
        ("junction=roundabout", ALL, "foot"),
        ("motor_vehicle:forward=no", "bicycle foot", ALL),
    ],
)
def test_one_way_rules_for_each_mode(tags, eastwards, westwards, tmp_path):
    found = who_goes_direct(square(f"highway=residential {tags}"), tmp_path)
    assert found == (eastwards, westwards)


@pytest.mark.parametrize(
    ("tags", "modes"),
    [
        ("barrier=bollard", "bicycle foot"),
        ("barrier=bollard moped=yes", "moped bicycle foot"),
        ("barrier=bollard access=destination", ALL),
        ("barrier=gate", ALL),
        ("barrier=gate access=private foot=yes", "foot"),
    ],
)
def test_barriers(tags, modes, tmp_path):
    assert who_goes_direct(square("highway=residential", tags), tmp_path) == (modes, modes)


def test_a_car_goes_right_up_to_a_bollard_from_either_side(tmp_path):
    (tmp_path / "map.osm").write_text(square("highway=residential", "barrier=bollard"))
    result = desim.simulate(one_trip(tmp_path / "map.osm", (50, 8.004), (50, 8.006)), "greedy")
    assert result.claims.trip[0] == pytest.approx(AROUND + 0.8 * DIRECT, abs=1)
    assert (desim.audit(result), result.info.notes) == ([], [])


CYCLING = {"road_speeds": {"cycleway": "16km/h", "residential": "16km/h"}}


@pytest.mark.parametrize(
    ("tags", "couriers", "metres"),
    [
        ("motorcar=no", {}, AROUND),
        ("access=private", {}, AROUND),
        ("motor_vehicle=no bicycle=yes", CYCLING, DIRECT),
        ("motor_vehicle=no bicycle=yes", CYCLING | {"vehicle": "moped"}, AROUND),
        ("motor_vehicle=no", {"types": {"cargo-bike": {}}}, DIRECT),
        ("bicycle=no", {"vehicle": "bicycle"}, AROUND),
        ("oneway=-1", {"ignores_one_way": True}, DIRECT),
    ],
)
def test_a_scenario_gives_each_type_its_rules(tags, couriers, metres, tmp_path):
    (tmp_path / "map.osm").write_text(square(f"highway=residential {tags}"))
    result = desim.simulate(one_trip(tmp_path / "map.osm", WEST, EAST, **couriers), "greedy")
    assert result.legs.distance.sum() == pytest.approx(metres, abs=1)


def test_a_variant_with_another_vehicle_has_its_own_roads(tmp_path):
    (tmp_path / "map.osm").write_text(square("highway=cycleway"))
    by_car = one_trip(tmp_path / "map.osm", WEST, EAST)
    variants = by_car, by_car.with_overrides({"couriers.vehicle": "bicycle"})
    trips = [scenario.day().claims["trip"][0] for scenario in variants]
    assert trips == pytest.approx([AROUND, DIRECT], abs=1)


@pytest.mark.parametrize(
    ("name", "kph", "kinds", "mode"),
    [
        ("courier", 30, {"residential": 5, "cycleway": 0}, "car"),
        ("cargo", 25, {}, None),
        ("E-Bike", 25, {}, "bicycle"),
        ("bike", 60, {}, "motorcycle"),
        ("large_van", 50, {"footway": 1}, "van"),
        ("courier", 5, {"footway": 1}, "foot"),
    ],
)
def test_the_mode_of_a_type_that_states_none(name, kph, kinds, mode):
    assert likely_mode(name, kph / 3.6, kinds) == mode


def test_a_bicycle_is_pushed_where_it_must_be():
    graph = nx.Graph([((0, 0), (1000, 0), {"highway": "footway", "bicycle": "dismount"})])
    network = load(graph, Vehicle(5.0, mode="bicycle"))
    assert network.legs(*network.served)[0] == pytest.approx(720)


def seconds_on(vehicle, backwards=False, **tags):
    """On a one-way kilometre with these tags. The other way takes 10,000 s."""
    graph = nx.MultiDiGraph([((0, 0), (1000, 0), tags)])
    for way in permutations([(0, 0), (1000, 0)]):
        graph.add_edge(*way, travel_time=10_000)
    network = load(graph, vehicle)
    return network.legs(*network.served[:: -1 if backwards else 1])[0][0]


@pytest.mark.parametrize("spell", [list, str, set, ";".join])
@pytest.mark.parametrize(
    ("kinds", "vehicle", "seconds"),
    [
        (["primary", "living_street"], Vehicle(50.0), 36 + 180),
        (["primary", "living_street"], Vehicle(10.0), 50 + 180),
        (["primary", "service"], Vehicle(50.0, {"service": 2.0}), 36 + 250),
        (["primary", "motorway_link"], Vehicle(50.0, {"motorway": 0}), 10_000),
        (["residential", "steps", "service"], Vehicle(50.0, mode="car"), 10_000),
        (["residential", "cycleway"], Vehicle(5.0, mode="bicycle"), 200),
    ],
)
def test_merged_kinds_count_alike_in_any_order(kinds, vehicle, seconds, spell):
    for order in permutations(kinds):
        assert seconds_on(vehicle, highway=spell(list(order))) == pytest.approx(seconds)


def test_a_graphs_edges_have_access_and_one_way_tags_too():
    car, bicycle = Vehicle(5.0), Vehicle(5.0, mode="bicycle")
    for access in permutations(["yes", "no"]):
        assert seconds_on(car, access=list(access)) == 10_000
    assert seconds_on(car, access=["yes", "destination"]) == 200
    assert seconds_on(car, highway="cycleway") == 200
    contraflow = {"oneway:bicycle": "no", "backwards": True}
    assert [seconds_on(vehicle, **contraflow) for vehicle in (car, bicycle)] == [10_000, 200]


def test_a_graphs_tags_are_saved_with_its_run(tmp_path):
    graph = nx.cycle_graph([(0, 0), (300, 0), (300, 400)])
    graph.edges[(0, 0), (300, 0)]["access"] = ["yes", "private"]
    keys = {"couriers": {"count": 1, "speed": "1m/s", "vehicle": "van"}}
    scenario = desim.Scenario(keys, claims=pd.DataFrame([claim(0, 0, 300)]), network=graph)
    desim.simulate(scenario, "greedy").save(tmp_path / "run")
    assert desim.load_scenario(tmp_path / "run").day().claims["trip"].tolist() == [900]


@pytest.mark.parametrize(("island", "notes"), [("footway", []), ("service", ["2 of 4 nodes"])])
def test_only_roads_that_couriers_may_use_count_as_left_out(island, notes, tmp_path):
    nodes = {1: WEST, 2: EAST, 3: (50.001, 8), 4: (50.001, 8.01), 5: (50.002, 8.005)}
    nodes |= {6: (50.005, 8), 7: (50.005, 8.001)}
    footways = [(way, "highway=footway") for way in [(1, 3, 4, 2), (3, 5), (5, 4)]]
    text = osm(nodes, ((1, 2), "highway=residential"), *footways, ((6, 7), f"highway={island}"))
    (tmp_path / "map.osm").write_text(text)
    found = one_trip(tmp_path / "map.osm", WEST, EAST).tables.notes
    assert [note[13:25] for note in found if "left out" in note] == notes


def as_pbf(source, folder):
    osmium = pytest.importorskip("osmium")
    with osmium.SimpleWriter(str(folder / "map.osm.pbf")) as writer:
        for thing in osmium.FileProcessor(str(source)):
            writer.add(thing)
    return folder / "map.osm.pbf"


def assert_same_network(*paths):
    one, other = (load(path, Vehicle(13.0), Vehicle(5.0, mode="bicycle")) for path in paths)
    assert np.hstack(one.streets()) == pytest.approx(np.hstack(other.streets()), abs=1e-6)
    legs = *np.random.default_rng(0).choice(one.served, (2, 200)), np.arange(200) % 2
    assert np.array(one.legs(*legs)) == pytest.approx(np.array(other.legs(*legs)))


def test_pbf_is_read_as_its_xml_is(tmp_path):
    text = square("highway=primary oneway=-1 oneway:bicycle=no maxspeed=30", "barrier=bollard")
    (tmp_path / "map.osm").write_text(text.replace('<nd ref="1"/>', '<nd ref="99"/><nd ref="1"/>'))
    path = as_pbf(tmp_path / "map.osm", tmp_path)
    assert_same_network(tmp_path / "map.osm", path)
    desim.simulate(one_trip(path, WEST, EAST), "greedy").save(tmp_path / "run")
    assert desim.load_scenario(tmp_path / "run").day().claims["trip"] == pytest.approx(
        AROUND, abs=1
    )


def test_a_real_city_is_the_same_as_pbf(tmp_path):
    source = third_party("networks/campo_grande.osm.gz")
    assert_same_network(source, as_pbf(source, tmp_path))


def test_a_pbf_with_nodes_drawn_in_an_editor_is_refused(tmp_path):
    (tmp_path / "map.osm").write_text(osm({-1: WEST, 2: EAST}, ((-1, 2), "highway=service")))
    with pytest.raises(InputError, match="negative ids"):
        load(as_pbf(tmp_path / "map.osm", tmp_path), Vehicle(5.0))


def test_unusable_pbf_files_are_refused(tmp_path, monkeypatch):
    (tmp_path / "map.osm").write_text(square("highway=residential"))
    path = as_pbf(tmp_path / "map.osm", tmp_path)
    for broken in (b"", b"<html>Not found</html>", path.read_bytes()[:-20]):
        path.write_bytes(broken)
        with pytest.raises(InputError, match=r"map\.osm\.pbf: it cannot be read"):
            load(path, Vehicle(5.0))
    monkeypatch.setitem(sys.modules, "osmium", None)
    with pytest.raises(InputError, match=r"desim-dispatch\[osm\]"):
        load(path, Vehicle(5.0))
    monkeypatch.setattr(osm_module, "MAX_PBF_MEGABYTES", 0)
    with pytest.raises(InputError, match="Cut it down"):
        load(path, Vehicle(5.0))
