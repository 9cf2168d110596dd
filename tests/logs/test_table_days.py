"""Days and zones that a table does not spell out, and changes of the clocks."""

import re
from datetime import UTC, datetime, timedelta
from zoneinfo import ZoneInfo

import numpy as np
import openpyxl
import pandas as pd
import pytest
from sample_logs import PLACES, read, shifts, timed
from small import claim

import desim
from desim import InputError
from desim.plots.clock import moment_name, window_of

HOUR = 3600


def hours(tables, name="created"):
    return (tables.claims[name] / HOUR).tolist()


@pytest.mark.parametrize(
    ("cells", "started", "apart"),
    [
        (["07-14 08:00:00", "07-15 09:00:00"], "2023-07-14", 25),
        (["14/07 08:00", "15/07 09:00"], "2023-07-14", 25),
        (["Jul 4 08:00", "5 Jul 09:00"], "2023-07-04", 25),
        (["12-31 08:00", "01-02 08:00"], "2023-12-31", 48),
    ],
)
def test_dates_without_a_year_take_the_one_given(tmp_path, cells, started, apart):
    with pytest.raises(InputError, match=r"no year\. Set log\.year"):
        read(tmp_path, timed(*cells))
    tables = read(tmp_path, timed(*cells), log={"year": 2023})
    assert (tables.started[:10], hours(tables)) == (started, [0, apart])


def test_numbered_days(tmp_path):
    text = timed("4,10:00 AM,10:30", "6,9:00 AM,9:15", "4,11:00 PM,0:30", header="day,time,ready")
    columns = {"created": ["day", "time"]}
    tables = read(tmp_path, text, columns=columns)
    assert (hours(tables), hours(tables, "ready")) == ([0, 47, 13], [0.5, 47.25, 14.5])
    assert (tables.started, tables.day_number, tables.clock) == (None, 4, 10 * HOUR)
    sixth = read(tmp_path, text, shifts("08:00,12:00"), {"day": 6}, columns=columns)
    assert (hours(sixth), sixth.couriers["end"].tolist()) == ([9], [12 * HOUR])
    with pytest.raises(InputError, match="a day's number"):
        read(tmp_path, text, log={"day": "2024-03-04"}, columns=columns)


@pytest.mark.parametrize("weekday", ["%u", "%A"])
def test_weekdays_tell_the_days_of_unnamed_months_apart(tmp_path, weekday):
    moments = pd.date_range("2024-01-01 10:00", "2024-03-31 10:00", freq="D")
    text = timed(*moments.strftime(f"%d,{weekday},%H:%M"), header="day,weekday,time")
    tables = read(tmp_path, text, columns={"created": ["day", "weekday", "time"]})
    numbers = np.array(hours(tables)) / 24 + tables.day_number
    firsts = moments - pd.to_timedelta(moments.day - 1, "D")
    assert numbers.tolist() == (100 * (firsts.day_of_week + 1) + moments.day).tolist()


@pytest.mark.parametrize("blank", ["0", "-1"])
def test_zero_among_epochs_is_no_time(tmp_path, blank):
    rows = [f"1709600400,{ready}" for ready in (blank, blank, 1709604000)]
    tables = read(tmp_path, timed(*rows, header="created,ready"))
    np.testing.assert_equal(hours(tables, "ready"), [np.nan, np.nan, 1])


@pytest.mark.parametrize("blank", ["0", "0000-00-00 00:00:00", "1970-01-01 00:00:00"])
def test_zero_among_dates_is_no_time(tmp_path, blank):
    rows = [f"2024-03-05 10:00,{ready},0" for ready in (blank, blank, "2024-03-05 11:00")]
    tables = read(tmp_path, timed(*rows, header="created,ready,promised"))
    np.testing.assert_equal(hours(tables, "ready"), [np.nan, np.nan, 1])
    assert np.isnan(tables.claims["promised"]).all()


def test_zero_among_seconds_is_a_time(tmp_path):
    assert hours(read(tmp_path, timed("0,0", header="created,ready")), "ready") == [0]


@pytest.mark.parametrize("as_frame", [False, True])
@pytest.mark.parametrize("style", ["hh:mm", "[h]:mm"])
def test_excel_times_past_midnight(tmp_path, style, as_frame):
    book = openpyxl.Workbook()
    book.active.append(["created", *PLACES.split(",")])
    for row, hour in enumerate((23, 24, 25.5), 2):
        book.active.append([hour / 24, 0, 0, 300, 400])
        book.active.cell(row, 1).number_format = style
    book.save(path := tmp_path / "log.xlsx")
    tables = read(tmp_path, pd.read_excel(path, engine="openpyxl") if as_frame else path)
    assert np.array(hours(tables)) + (tables.clock or 0) / HOUR == pytest.approx([23, 24, 25.5])


@pytest.mark.parametrize("kind", ["parquet", "frame", "text"])
def test_orders_in_utc_meet_local_shifts(tmp_path, kind):
    moments = pd.to_datetime(["2024-03-05 15:00", "2024-03-05 22:30"], utc=True)
    source, keys = pd.DataFrame([claim(moment, 0, 500) for moment in moments]), {}
    if kind == "parquet":
        source.to_parquet(source := tmp_path / "log.parquet")
    elif kind == "text":
        source, keys = timed("2024-03-05 15:00", "2024-03-05 22:30"), {"written_in": "UTC"}
    with pytest.raises(InputError, match=re.escape("Set log.time_zone")):
        read(tmp_path, source, shifts("09:00,18:00"), **keys)
    log = {"time_zone": "America/New_York"}
    tables = read(tmp_path, source, shifts("09:00,18:00"), log, **keys)
    assert (tables.started, hours(tables)) == ("2024-03-05T09:00:00-05:00", [1, 8.5])


@pytest.mark.parametrize("name", ["ready", "deliver_after"])
@pytest.mark.parametrize("keys", [{}, {"written_in": "UTC"}])
def test_a_clock_time_just_before_creation_is_of_the_day_before(tmp_path, name, keys):
    text = timed("2024-03-05 00:10,23:40", header=f"created,{name}")
    assert hours(read(tmp_path, text, log={"time_zone": "Asia/Tokyo"}, **keys), name) == [-0.5]


def test_later_clock_times_are_written_in_the_same_zone(tmp_path):
    text = timed("2024-03-05 23:50,00:20", header="created,ready")
    tables = read(tmp_path, text, log={"time_zone": "Asia/Tokyo"}, written_in="UTC")
    assert (tables.started, hours(tables, "ready")) == ("2024-03-06T08:50:00+09:00", [0.5])
    with pytest.raises(InputError, match="needs times with dates"):
        read(tmp_path, timed("23:50"), written_in="UTC")


@pytest.mark.parametrize(
    ("zone", "day"),
    [
        ("Europe/Berlin", "2024-03-30"),
        ("Europe/Berlin", "2024-03-31"),
        ("Europe/Berlin", "2024-10-27"),
        ("America/Santiago", "2024-04-06"),
        ("Australia/Adelaide", "2024-10-05"),
    ],
)
def test_the_slow_hour_follows_the_clocks(tmp_path, zone, day):
    city = ZoneInfo(zone)
    midnight = datetime.fromisoformat(day).replace(tzinfo=city).astimezone(UTC)
    moments = [(midnight + timedelta(hours=h, minutes=10)).astimezone(city) for h in range(120)]
    speeds = [0.5 if hour in (2, 18) else 1.0 for hour in range(24)]
    keys = {
        "dispatch_interval": "on_arrival",
        "couriers": {"count": 1, "speed": "10m/s"},
        "travel": {"hourly_speed": speeds},
    }
    claims = pd.DataFrame([claim(moment, 0, 1000) for moment in moments])
    run = desim.simulate(desim.Scenario(keys, claims=claims), "greedy").save(tmp_path / "run")
    for result in (desim.load_run(run), desim.simulate(run, "greedy")):
        rides = result.claims["delivered"] - result.claims["picked_up"]
        assert rides.tolist() == pytest.approx([100 / speeds[moment.hour] for moment in moments])
        assert desim.audit(result) == []
    for created, moment in zip(result.claims["created"], moments, strict=True):
        assert (name := moment_name(result.info, created)) == f"{moment:%Y-%m-%d %H:%M}"
        assert window_of(result, name).start == created - HOUR * moment.fold


@pytest.mark.parametrize(("day", "hour"), [("2024-03-31", 17), ("2024-10-27", 19)])
def test_hourly_arrivals_follow_the_clocks(day, hour):
    couriers = {"hourly": [2.0 * (h == 18) for h in range(24)], "arrivals": "regular"}
    keys = {"couriers": couriers | {"speed": "1m/s"}, "horizon": "23h"}
    keys["log"] = {"day": day, "time_zone": "Europe/Berlin"}
    claims = pd.DataFrame([claim(f"{day} 12:00", 0, 5)])
    starts = desim.Scenario(keys, claims=claims).day().couriers["start"]
    assert (starts / HOUR).tolist() == [hour, hour + 0.5]
