import re

import networkx as nx
import numpy as np
import pandas as pd
import pytest
from pyproj import Geod, Transformer
from sample_logs import DEGREES, PLACES, placed, read, shifts

from desim import InputError, Scenario
from desim.logs.plausibility import trip_lengths

NEW_YORK = "40.7128,-74.0061,40.7306,-73.9866"
TOKYO = "35.6812,139.7671,35.6586,139.7454"


@pytest.mark.parametrize(
    ("lat", "lon", "crs"),
    [
        (3.4, -76.5, None),
        (69.6, 18.9, None),
        (-16.8, 179.95, None),
        (51.5, 0.0, None),
        (60.2, 24.9, "EPSG:3857"),
        (40.7, -74.0, "EPSG:2263"),
    ],
)
def test_distances_across_a_city_are_geodesic(tmp_path, lat, lon, crs):
    rng, earth = np.random.default_rng(0), Geod(ellps="WGS84")
    bearings, metres = rng.uniform(0, 360, 400), rng.uniform(0, 35_000, 400)
    lons, lats, _ = earth.fwd(np.full(400, lon), np.full(400, lat), bearings, metres)
    if crs:
        points = Transformer.from_crs(4326, crs, always_xy=True).transform(lons, lats)
    rows = np.column_stack(points if crs else (lats, lons)).reshape(-1, 4)
    cells = [",".join(map(str, row)) for row in rows]
    tables = read(
        tmp_path, placed(*cells, header=PLACES) if crs else placed(*cells), log={"crs": crs}
    )
    truth = earth.inv(lons[::2], lats[::2], lons[1::2], lats[1::2])[2]
    np.testing.assert_allclose(trip_lengths(tables.claims), truth, rtol=1e-4)
    back = tables.projection.to_degrees(tables.claims["source_x"], tables.claims["source_y"])
    np.testing.assert_allclose(back, (lons[::2], lats[::2]), atol=1e-7)


def test_couriers_share_the_projection(tmp_path):
    roster = "start,end,Longitude,Latitude\n0,1,-73.9866,40.7306"
    tables = read(tmp_path, placed(NEW_YORK), roster)
    assert tables.couriers["x"] == tables.claims["destination_x"]


@pytest.mark.parametrize(
    ("claims", "couriers", "message"),
    [
        (placed("139.7671,35.6812,139.7454,35.6586"), None, "seem to be swapped"),
        (placed("-74.0061,40.7128,-73.9866,40.7306"), None, "seem to be swapped"),
        (placed(*["52.01,4.36,4.37,52.02"] * 3), None, "seem to be swapped"),
        (placed("52.01,4.36,52.02,4.37"), "start,end,lat,lon\n0,1,4.3,52", "seem to be swapped"),
        (placed(NEW_YORK, header=PLACES), None, "look like degrees"),
        (placed("4507000,583000,4508000,584000"), None, "log.crs"),
        (placed(NEW_YORK), shifts("0,1"), "log.crs"),
        (placed(NEW_YORK, "0,0,40.7,-74"), None, "the source has zero coordinates: row 3"),
        (placed(NEW_YORK, "40.7,-74,404.7,-74"), None, "the destination is not on the map"),
        (placed(NEW_YORK, "40.7,74,40.7,-74"), None, "the source is over 80 km"),
        (placed(*[NEW_YORK] * 40, *[TOKYO] * 30), None, "choose one with log.area"),
    ],
)
def test_impossible_places_are_refused(tmp_path, claims, couriers, message):
    with pytest.raises(InputError, match=re.escape(message)):
        read(tmp_path, claims, couriers)


def test_an_area_chooses_a_city(tmp_path):
    area = {"west": 139, "south": 35, "east": 140, "north": 36}
    tables = read(tmp_path, placed(NEW_YORK, NEW_YORK, TOKYO), log={"area": area})
    assert (len(tables.claims["created"]), round(tables.projection.lon)) == (1, 140)
    assert "2 of 3 rows lie outside log.area" in tables.notes[0]


def test_an_unknown_crs_is_named(tmp_path):
    with pytest.raises(InputError, match=r"log\.crs: 'UTM 18' is not"):
        read(tmp_path, placed("1,2,3,4", header=PLACES), log={"crs": "UTM 18"})


def test_degrees_against_a_projected_graph_are_converted_and_a_swap_is_refused():
    lons, lats = [4.36, 4.37], [52.01, 52.02]
    corners = zip(
        *Transformer.from_crs(4326, 32631, always_xy=True).transform(lons, lats), strict=True
    )
    graph = nx.MultiDiGraph(crs="EPSG:32631")
    graph.add_nodes_from((at, {"x": x, "y": y}) for at, (x, y) in enumerate(corners))
    graph.add_edges_from([(0, 1), (1, 0)], length=1500.0)

    def day(*place):
        claims = pd.DataFrame([[0, *place]], columns=["created", *DEGREES.split(",")])
        keys = {"couriers": {"count": 1, "speed": "20km/h"}}
        return Scenario(keys, claims=claims, network=graph).day()

    assert day(52.01, 4.36, 52.02, 4.37).claims["trip"] == pytest.approx([1500])
    with pytest.raises(InputError, match="swap"):
        day(4.36, 52.01, 4.37, 52.02)
