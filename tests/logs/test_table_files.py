import bz2
import gzip
import io
import lzma
import re
import zipfile

import numpy as np
import pandas as pd
import pytest
from sample_logs import PLACES, read, shifts, timed

from desim import InputError
from desim.logs import cells, files

HEADER = f"id,created,{PLACES},pickup_service"
BODY = "007,0.5,-10.25,20,1300.5,40,\nZoë,60,1,2,3,4,1200\n"
CLEAN = f"{HEADER}\n{BODY}"
EXPECTED = {
    "id": ["007", "Zoë"],
    "created": [0.5, 60],
    "source_x": [-10.25, 1],
    "source_y": [20, 2],
    "destination_x": [1300.5, 3],
    "destination_y": [40, 4],
    "pickup_service": [np.nan, 1200],
}
EUROPEAN = CLEAN.replace(",", ";").replace(".", ",")
SAVED = {
    "as it is": CLEAN,
    "byte-order mark": "\ufeff" + CLEAN,
    "mixed line ends": CLEAN.replace("\n", "\r\n", 1),
    "carriage returns": CLEAN.replace("\n", "\r"),
    "tabs": CLEAN.replace(",", "\t"),
    "bars": CLEAN.replace(",", "|"),
    "decimal comma": EUROPEAN,
    "thousands points": EUROPEAN.replace("1300", "1.300").replace("1200", "1.200"),
    "thousands commas": CLEAN.replace("1300.5", '"1,300.5"').replace("1200", '"1,200"'),
    "typographic minus": CLEAN.replace("-", "−"),
    "spaces": CLEAN.replace(",", " , "),
    "header in words": f"{HEADER.replace('_', ' ').title()}\n{BODY}",
    "titles": f"Orders, March\nExported:,2024-03-05 10:00\n\n{CLEAN}",
    "empty rows": CLEAN.replace("\n", "\n\n,,,,,,\n  \n"),
    "trailing separator": CLEAN.replace("\n", ",\n"),
    "written duration": CLEAN.replace("1200", "20min"),
    "elapsed duration": CLEAN.replace("1200", "00:20:00"),
    "blank as text": CLEAN.replace("40,\n", "40,NaN \n"),
}


def assert_clean(tables):
    np.testing.assert_equal({k: v.tolist() for k, v in tables.claims.items()}, EXPECTED)
    assert (tables.skipped, tables.notes, tables.clock, tables.projection) == ({}, [], None, None)


@pytest.mark.parametrize("way", SAVED)
def test_other_ways_of_saving_give_the_clean_result(tmp_path, way):
    assert_clean(read(tmp_path, SAVED[way]))


@pytest.mark.parametrize("kind", ["csv.gz", "csv.bz2", "csv.xz", "zip", "parquet", "xlsx", "frame"])
def test_other_formats_give_the_clean_result(tmp_path, kind):
    source, frame = tmp_path / f"log [1]*'.{kind}", pd.DataFrame(EXPECTED)
    if kind == "zip":
        with zipfile.ZipFile(source, "w") as archive:
            archive.writestr("log.csv", CLEAN)
    elif kind == "parquet":
        frame.to_parquet(source)
    elif kind == "xlsx":
        frame.to_excel(source, index=False, startrow=2)
    elif kind == "frame":
        source = frame.set_index("id")
    else:
        packer = {"csv.gz": gzip, "csv.bz2": bz2, "csv.xz": lzma}[kind]
        source.write_bytes(packer.compress(CLEAN.encode()))
    assert_clean(read(tmp_path, source))


def test_columns_by_position_without_a_header(tmp_path):
    columns = {name: at for at, name in enumerate(HEADER.split(","), 1)}
    assert_clean(read(tmp_path, BODY, columns=columns))
    assert_clean(read(tmp_path, CLEAN, columns=columns))


def test_the_first_row_of_a_headerless_roster_is_kept(tmp_path):
    roster = "Mar 5 2024 9:00,Mar 5 2024 17:00,1,2,bike,a,b\n" * 2
    tables = read(tmp_path, None, roster, columns={"start": 1, "end": 2, "x": 3, "y": 4})
    assert tables.couriers["end"].tolist() == [8 * 3600] * 2


def test_another_encoding_is_named(tmp_path):
    (path := tmp_path / "log.csv").write_bytes(CLEAN.encode("cp1252"))
    with pytest.raises(InputError, match=r"claims\.encoding"):
        read(tmp_path, path)
    assert_clean(read(tmp_path, path, encoding="cp1252"))


def test_a_workbook_with_several_sheets_needs_one_named(tmp_path):
    with pd.ExcelWriter(path := tmp_path / "log.xlsx") as book:
        pd.DataFrame({"a": [1]}).to_excel(book, sheet_name="notes")
        pd.DataFrame(EXPECTED).head(1).to_excel(book, sheet_name="older")
        pd.DataFrame(EXPECTED).to_excel(book, sheet_name="orders")
    with pytest.raises(InputError, match=r"claims\.sheet to one of: older, orders"):
        read(tmp_path, path)
    assert_clean(read(tmp_path, path, sheet="orders"))


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("", "is empty"),
        (BODY, "no header row"),
        (CLEAN.replace("source_y", "sorce_y"), 'source_y = "sorce_y"'),
        (CLEAN.replace("pickup_service", "pickup_servce"), "looks like 'pickup_service'"),
        (CLEAN.replace("pickup_service", "pickup_service_min"), "looks like 'pickup_service'"),
        (CLEAN.replace("pickup_service", "created"), "columns 2 and 7 are both called"),
        (CLEAN.replace("Zoë", "007"), "duplicate id: row 3 ('007')"),
        (CLEAN.replace("Zoë", ""), "id is missing: row 3"),
        (CLEAN.replace("\nZoë,60,1", "\n\n\nZoë,60,NaN"), "source_x is missing: row 5"),
        (CLEAN.replace(",20,", ",#REF!,"), "source_y is not a number: row 2 ('#REF!')"),
        (CLEAN.replace(",20,", ",inf,"), "source_y is not a number"),
        (CLEAN.replace("1200", "-5"), "pickup_service is negative: row 3 ('-5')"),
        (CLEAN.replace(",60,", ",-60,"), "created is negative"),
        (CLEAN.replace("1300.5,40,", "1300,5,40,9"), "more cells than the header: row 2"),
        (CLEAN + "Total,60.5,-9.25,22,1303.5,44,1200", "it is a row of totals: row 4"),
        (CLEAN[:-6], "fewer cells than the header: row 3"),
        (CLEAN.replace("Zoë", '"Zoë'), "quote"),
        (timed("5,4", header="created,cancel_at"), "cancel_at is before created"),
        (timed('"1,200"'), "claims.decimal"),
        (f"created,{PLACES},note\n0,1,2,3,4,a\n,,,,,lost\n", "created is missing: row 3"),
    ],
)
def test_faults_are_named(tmp_path, text, message):
    with pytest.raises(InputError, match=re.escape(message)):
        read(tmp_path, text)


@pytest.mark.parametrize("name", ["x.csv.gz", "x.zip", "x.xlsx", "x.parquet"])
def test_damaged_and_missing_files_are_named(tmp_path, name):
    with pytest.raises(InputError, match="no such file"):
        read(tmp_path, tmp_path / name)
    (tmp_path / name).write_text(CLEAN, "utf-8")
    with pytest.raises(InputError, match=f"{name}.*read"):
        read(tmp_path, tmp_path / name)


def test_skipped_rows_are_listed(tmp_path):
    text = CLEAN + "c,x,1,2,3,4,5\n007,1,1,2,3,4,5\n"
    with pytest.raises(InputError, match=r"(?s)2 of 4 rows are bad.*log\.skip_bad_rows"):
        read(tmp_path, text)
    tables = read(tmp_path, text, shifts("0,0", "9,8", "1,inf"), {"skip_bad_rows": True})
    assert list(zip(*tables.skipped.values(), strict=True)) == [
        ("claims", 4, "c", "created is not a time"),
        ("claims", 5, "007", "duplicate id"),
        ("couriers", 3, "", "end is before start"),
    ]
    assert tables.claims["id"].tolist() == EXPECTED["id"]
    assert tables.couriers["end"].tolist() == [0, np.inf]


def test_units_of_bare_numbers(tmp_path):
    text = timed("2,1.5,10", header="created,stop_min,prep")
    columns = {"pickup_service": "stop_min", "ready": "prep"}
    with pytest.raises(InputError, match=r"claims\.duration_unit"):
        read(tmp_path, text, columns=columns)
    units = {"time_unit": "h", "duration_unit": "min", "length_unit": "km"}
    claims = read(tmp_path, text, columns=columns, after_created=["ready"], **units).claims
    names = ("created", "ready", "pickup_service", "destination_x")
    assert [claims[name][0] for name in names] == [7200, 7800, 90, 300_000]


def test_a_lookalike_can_be_ignored(tmp_path):
    text = timed("0,170", header="created,height")
    assert "weight" not in read(tmp_path, text, ignore=["height"]).claims


@pytest.mark.parametrize("as_frame", [False, True])
def test_tables_may_have_no_rows(tmp_path, as_frame):
    tables = [HEADER + "\n", "start,end,lat,lon,type"]
    if as_frame:
        tables = [pd.read_csv(io.StringIO(text)) for text in tables]
    loaded = read(tmp_path, *tables)
    assert len(loaded.claims["created"]) == len(loaded.couriers["x"]) == 0


def test_too_many_rows_are_refused(tmp_path, monkeypatch):
    for module in (files, cells):
        monkeypatch.setattr(module, "MAX_ROWS", 10)
    for source in (timed(*range(200)), pd.DataFrame({"created": range(11)})):
        with pytest.raises(InputError, match="too large"):
            read(tmp_path, source)
