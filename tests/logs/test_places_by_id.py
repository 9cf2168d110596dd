"""Tables of places and of travel times, and logs that refer to them."""

import numpy as np
import pytest
from small import delivered

import desim
from desim.cli import app

FILES = {
    "places.csv": "place_id,longitude,latitude\n1,11.50,48.10\n2,11.52,48.11\n3,11.49,48.12\n",
    "times.csv": "from,to,seconds\n1,2,100\n2,1,110\n1,3,200\n3,1,210\n2,3,300\n3,2,310\n",
    "orders.csv": "created,source_id,destination_id\n0,1,2\n600,3,2\n",
    "shifts.csv": "start,end,place_id\n0,9000,2\n",
}
KEYS = {
    "claims": {"file": "orders.csv"},
    "couriers": {"file": "shifts.csv"},
    "travel": {"places": "places.csv", "matrix": "times.csv"},
}
EXPORT = "order_id,creation_time,pickup_id,delivery_id\n1,08:00:00,1,2\n2,08:20:00,2,3\n"


@pytest.fixture
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for name, text in FILES.items():
        (tmp_path / name).write_text(text)
    return tmp_path


def test_ids_alone_are_enough(folder):
    assert delivered(desim.Scenario(KEYS)) == [210, 1210]


def test_a_matrix_may_have_other_headers_units_and_marks(folder):
    lines = [f"{a};{b};{a},5;0,{b}" for a in "123" for b in "123" if a != b]
    (folder / "other.csv").write_text("\n".join(["Origin;Destination;Minutes;Way", *lines]))
    keys = {"travel.matrix": "other.csv", "travel.matrix.columns.seconds": "Minutes"}
    with pytest.raises(desim.InputError, match=r"travel\.matrix\.duration_unit"):
        desim.Scenario(KEYS).with_overrides(keys)
    keys |= {"travel.matrix.duration_unit": "min", "travel.matrix.columns.metres": "Way"}
    scenario = desim.Scenario(KEYS).with_overrides(keys | {"travel.matrix.length_unit": "km"})
    assert delivered(scenario) == [150 + 90, 600 + 150 + 210]
    assert scenario.day().claims["trip"].tolist() == [200, 200]


@pytest.mark.parametrize(
    ("file", "old", "new", "message"),
    [
        ("times.csv", "3,1,210\n", "", "no row for 1 of its pairs.*from '3' to '1'"),
        ("times.csv", "3,1,210\n", "3,1,210\n3,1,9\n", "same from, to: row 6"),
        ("times.csv", "3,1,210", "3,1,", r"seconds is missing: row 5 \('3', '1'\)"),
        ("times.csv", "3,1,210", "3,1,-2", "seconds is negative: row 5"),
        ("times.csv", "3,1,210", "3,1,inf", "seconds is too long: row 5"),
        ("times.csv", "3,1,210", "3,7,210", r"to is no id in places.csv: row 5 \('7'\)"),
        ("places.csv", "3,11.49", "2,11.49", "duplicate id"),
        ("places.csv", "3,11.49", "3,", r"lon \(longitude\) is missing: row 4"),
        ("orders.csv", "600,3", "600,9", r"source_id is no id in .*row 3 \('9'\)"),
        ("shifts.csv", "9000,2", "9000,", "place_id is missing: row 2"),
    ],
)
def test_a_faulty_row_is_named(folder, file, old, new, message):
    (folder / file).write_text(FILES[file].replace(old, new))
    with pytest.raises(desim.InputError, match=f"(?s){file}.*{message}"):
        desim.Scenario(KEYS | {"log": {"skip_bad_rows": file in ("times.csv", "places.csv")}})


def test_an_hour_needs_all_its_pairs(folder):
    rows = [f"{line},8" for line in FILES["times.csv"].split()[1:]]
    (folder / "times.csv").write_text("\n".join(["from,to,seconds,hour", *rows, "1,2,50,9"]))
    with pytest.raises(desim.InputError, match="no row at hour 9 for 5 of its pairs"):
        desim.Scenario(KEYS)


def test_a_restaurants_id_beside_coordinates_is_no_zone(folder):
    header = "created,source_id,source_lon,source_lat,destination_lon,destination_lat"
    (folder / "orders.csv").write_text(f"{header}\n0,3,11.501,48.10,11.521,48.11\n")
    assert delivered(desim.Scenario(KEYS)) == [210]


def test_init_asks_for_the_places_and_then_uses_them(folder):
    (folder / "export.csv").write_text(EXPORT)
    with pytest.raises(desim.InputError, match=r"'pickup_id' may name places\. Set travel\.places"):
        desim.propose("export.csv")
    words = ["init", "--from", "export.csv", "--set", "travel.places=places.csv"]
    app([*words, "--out", "plain/scenario.toml"], standalone_mode=False)
    trips = desim.load_scenario("plain").day().claims["trip"]
    np.testing.assert_allclose(trips / 1.3, [1858, 2495], rtol=0.005)
    app([*words, "--set", "travel.matrix=times.csv", "--out", "timed"], standalone_mode=False)
    claims = desim.simulate("timed", "greedy").claims
    assert (claims["delivered"] - claims["picked_up"]).tolist() == [100, 300]
