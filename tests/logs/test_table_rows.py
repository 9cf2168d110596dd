"""Which rows and columns of a table are used."""

import re

import numpy as np
import pandas as pd
import pytest
from sample_logs import PLACES, read, timed
from small import claim, courier, scenario

from desim import InputError, propose

ORDERS = timed(
    "a,0,Delivered,1,2.5", "b,1,cancelled,0,9", "c,2,,true,", "d,3,late,1.0,15", "e,4,O'Neil,,-1",
    header="id,created,status,paid,km",
)  # fmt: skip


@pytest.mark.parametrize("typed", [False, True])
@pytest.mark.parametrize(
    ("keys", "ids"),
    [
        ({"where": {"status": "delivered"}}, "a"),
        ({"where": {"Status": ["late", "o'neil"]}}, "de"),
        ({"where": {"paid": 1}}, "acd"),
        ({"where": {"paid": False}}, "b"),
        ({"where": {"km": {"min": 2.5, "max": 9}}}, "ab"),
        ({"where": {"km": {"min": 0}, "paid": True}}, "ad"),
        ({"where": {"3": "late"}}, "d"),
        ({"unless": {"status": ["cancelled", ""], "km": {"min": 10}}}, "ae"),
        ({"where": {"paid": 1}, "unless": {"id": "a"}}, "cd"),
    ],
)
def test_rows_are_chosen_by_their_cells(tmp_path, keys, ids, typed):
    (path := tmp_path / "log.csv").write_text(ORDERS)
    tables = read(tmp_path, pd.read_csv(path) if typed else path, **keys)
    assert "".join(tables.claims["id"]) == ids
    assert tables.rows["claims"].tolist() == ["abcde".index(id) + 2 - typed for id in ids]
    assert sum(map(int, re.findall(r"(\d) by claims", tables.notes[0]))) == 5 - len(ids)


def test_rows_that_are_left_out_have_no_say_in_how_the_others_are_read(tmp_path):
    text = timed("13/01/2024 10:00,ok", *["01/13/2024 10:00,test"] * 3, header="created,kind")
    assert read(tmp_path, text, where={"kind": "ok"}).started == "2024-01-13T10:00:00"


@pytest.mark.parametrize(
    ("keys", "message"),
    [
        ({"where": {"statos": "late"}}, "Did you mean 'status'"),
        ({"where": {"status": "done"}}, "values of 'status' are '', 'Delivered'"),
        ({"one_per_id": "first", "ignore": ["id"]}, "has no id"),
    ],
)
def test_a_filter_that_cannot_work_is_named(tmp_path, keys, message):
    with pytest.raises(InputError, match=re.escape(message)):
        read(tmp_path, ORDERS, **keys)


def test_one_row_of_each_id(tmp_path):
    text = timed("a,0", "b,1", "a,2", header="id,created")
    with pytest.raises(InputError, match=r"claims\.one_per_id"):
        read(tmp_path, text)
    assert read(tmp_path, text, one_per_id="first").claims["created"].tolist() == [0, 1]
    assert read(tmp_path, text, one_per_id="last").claims["created"].tolist() == [1, 2]


def test_an_outcome_is_not_taken_for_a_misspelt_deadline(tmp_path):
    text = timed("0,5,9", header="created,Pickup - Time,delivery_time")
    assert read(tmp_path, text).notes == []


def test_a_lookalike_among_foreign_headers_is_only_noted(tmp_path):
    columns = dict(zip(["created", *PLACES.split(",")], "tabcd", strict=True))
    tables = read(tmp_path, "t,a,b,c,d,height\n0,1,2,3,4,5", columns=columns)
    assert "'height' looks like 'weight'" in tables.notes[0]


def test_columns_named_after_keys_are_never_passed_over_in_silence():
    claims = [claim(0, 0, 5, patience=60, divert=5, speed=3, colour="red")]
    day = scenario(claims, [courier(battery=80, per_km=1)])
    pointers = ["columns.cancel_at", "rules.divert", "couriers' table"]
    pointers += ["couriers.battery", "couriers.pay.per_km"]
    assert all(key in note for key, note in zip(pointers, day.tables.notes, strict=True))
    quiet = {"claims.ignore": list(claims[0])[5:], "couriers.ignore": ["battery", "per_km"]}
    assert day.with_overrides(quiet).tables.notes == []


def test_binary_and_nested_parquet_columns(tmp_path):
    frame = pd.DataFrame([claim(0, 0, 5), claim(1, 0, 5)])
    frame = frame.assign(id=[b"a", b"\xff\xfe"], shape=[b"\x01\x80", None], items=[[1, 2], [3]])
    frame.assign(meta=[{"a": 1}, None]).to_parquet(tmp_path / "log.parquet")
    claims = propose(tmp_path / "log.parquet", overrides={"couriers.count": 1}).tables.claims
    np.testing.assert_equal(claims["id"], ["a", r"\xff\xfe"])


@pytest.mark.parametrize(
    ("text", "kind"),
    [
        ('{"name":"demo","deliveries":[{"id":"a"}]}', "JSON"),
        ('[\n  {"created": 0}\n]', "JSON"),
        ("<?xml version='1.0'?><orders/>", "XML"),
        ("PAR1\0\0", "Parquet"),
    ],
)
def test_other_formats_are_named(tmp_path, text, kind):
    with pytest.raises(InputError, match=rf"is {kind}.*CSV.*\.parquet"):
        read(tmp_path, text)
