import re
from datetime import UTC, datetime, time, timedelta
from zoneinfo import ZoneInfo

import numpy as np
import pandas as pd
import pytest
from sample_logs import PLACES, read, shifts, timed

from desim import InputError

HOUR = 3600


def created(tables):
    return tables.claims["created"].tolist()


@pytest.mark.parametrize(
    "spelling",
    [
        "%Y-%m-%d %H:%M:%S",
        "%Y-%m-%dT%H:%M:%S.000%z",
        "%Y/%m/%d %H:%M:%S",
        "%Y%m%dT%H%M%S",
        "%d.%m.%Y %H:%M:%S",
        "%d/%m/%y %H:%M:%S",
        "%m/%d/%Y %I:%M:%S %p",
        "%d-%b-%Y %H:%M:%S",
        '"%a, %d %b %Y %H:%M:%S %z"',
        '"%B %d, %Y %I:%M:%S%p"',
        lambda moment: moment.astimezone(UTC).strftime("%Y-%m-%dT%H:%M:%SZ"),
        lambda moment: int(moment.timestamp()),
        lambda moment: int(moment.timestamp()) * 1000,
        lambda moment: int(moment.timestamp()) * 10**9,
    ],
)
def test_spellings_of_random_times_across_a_clock_change(tmp_path, spelling):
    zone, first = ZoneInfo("America/New_York"), datetime(2024, 3, 1, 14, 30, tzinfo=UTC)
    seconds = [0, *np.random.default_rng(0).integers(0, 20 * 86_400, 200).tolist()]
    moments = [(first + timedelta(seconds=s)).astimezone(zone) for s in seconds]
    cells = [m.strftime(spelling) if isinstance(spelling, str) else spelling(m) for m in moments]
    tables = read(tmp_path, timed(*cells), log={"time_zone": zone.key})
    assert created(tables) == seconds
    assert (tables.clock, tables.started) == (9.5 * HOUR, "2024-03-01T09:30:00-05:00")


def test_offsets_give_the_local_clock(tmp_path):
    tables = read(tmp_path, timed("2024-03-05T09:30:00.25+05:30", "2024-03-05T04:01Z"))
    assert (created(tables), tables.clock) == ([0.25, 60], 9.5 * HOUR)


@pytest.mark.parametrize("kind", ["frame", "parquet", "xlsx", "aware"])
def test_typed_times(tmp_path, kind):
    moments = pd.to_datetime(["2024-03-04 23:30", "2024-03-05 00:00"])
    source = pd.DataFrame({"created": moments} | dict.fromkeys(PLACES.split(","), 1))
    source["ready"] = [time(23, 45), None]
    if kind == "aware":
        source["created"] = moments.tz_localize("Asia/Kolkata")
    elif kind != "frame":
        path = tmp_path / f"log.{kind}"
        source.to_excel(path) if kind == "xlsx" else source.to_parquet(path)
        source = path
    tables = read(tmp_path, source)
    assert (created(tables), tables.clock) == ([0, 1800], 23.5 * HOUR)
    np.testing.assert_equal(tables.claims["ready"], [900, np.nan])


def test_an_ambiguous_day_and_month_needs_the_order(tmp_path):
    text = timed("03/04/2024 10:00", "04/04/2024 10:00")
    with pytest.raises(InputError, match=r"'03/04/2024' is ambiguous. Set log\.date_order"):
        read(tmp_path, text)
    assert created(read(tmp_path, text, log={"date_order": "day-first"}))[1] == 24 * HOUR
    assert created(read(tmp_path, text, log={"date_order": "month-first"}))[1] == 31 * 24 * HOUR


def test_a_separate_date_and_time_with_a_later_time_past_midnight(tmp_path):
    text = timed("30-03-2022,11:55 PM,12:10 AM", header="day,placed,done")
    columns = {"created": ["day", "placed"], "ready": ["day", "done"]}
    tables = read(tmp_path, text, columns=columns)
    assert (tables.started, tables.claims["ready"][0]) == ("2022-03-30T23:55:00", 900)


@pytest.mark.parametrize(
    ("cells", "log", "hours", "clock"),
    [
        (["22:00", "23:30", "00:30", "02:00"], {}, [0, 1.5, 2.5, 4], 22),
        (["02:00", "00:30", "23:30", "22:00"], {}, [4, 2.5, 1.5, 0], 22),
        (["23:00", "00:15", "23:45", "00:30"], {}, [0, 1.25, 0.75, 1.5], 23),
        (["00:00", "12:00", "23:45"], {}, [0, 12, 23.75], 0),
        (["21:00", "08:00", "12:00"], {}, [13, 0, 4], 8),
        (["23:00", "25:30"], {}, [0, 2.5], 23),
        (["01:00", "19:00", "23:00"], {"day_starts": "04:00"}, [6, 0, 4], 19),
    ],
)
def test_clock_times_wrap_at_midnight(tmp_path, cells, log, hours, clock):
    tables = read(tmp_path, timed(*cells), log=log)
    assert created(tables) == [hour * HOUR for hour in hours]
    assert (tables.clock, tables.started) == (clock * HOUR, None)


def test_shifts_share_the_night_with_the_claims(tmp_path):
    roster = shifts("21:00,03:00", "00:30,02:00", "22:00,22:00")
    tables = read(tmp_path, timed("22:00", "23:50", "01:00"), roster)
    assert created(tables) == [HOUR, 2 * HOUR + 3000, 4 * HOUR]
    assert (tables.couriers["start"] / HOUR).tolist() == [0, 3.5, 1]
    assert (tables.couriers["end"] / HOUR).tolist() == [6, 5, 1]


def test_a_window_keeps_its_claims_and_cuts_shifts(tmp_path):
    claims = timed("2024-03-04 12:00", "2024-03-05 11:30", "2024-03-05 14:00", "2024-03-06 12:00")
    claims = claims.replace("03-06 12:00,0", "03-06 12:00,broken")
    log = {"day": "2024-03-05", "start": "11:00", "end": "14:00"}
    tables = read(tmp_path, claims, shifts("08:00,12:00", "06:00,11:00"), log)
    assert (created(tables), tables.started) == ([1800], "2024-03-05T11:00:00")
    assert [tables.couriers[name].tolist() for name in ("start", "end")] == [[0], [HOUR]]
    assert "3 of 4 rows lie outside the chosen time" in tables.notes[0]


def test_a_day_is_the_local_day(tmp_path):
    claims = timed("2024-03-05T03:00:00Z", "2024-03-06T03:00:00Z")
    tables = read(tmp_path, claims, log={"day": "2024-03-05", "time_zone": "America/Bogota"})
    assert created(tables) == [22 * HOUR]


def test_bare_seconds_are_not_shifted(tmp_path):
    tables = read(tmp_path, timed(43200, 43260.5), shifts("100,1e9"))
    assert (created(tables), tables.couriers["end"][0]) == ([43200, 43260.5], 1e9)


def test_spreadsheet_days(tmp_path):
    tables = read(tmp_path, timed(45356.375, 45356.3756944444), time_unit="spreadsheet")
    assert (created(tables), tables.started) == ([0, 60], "2024-03-05T09:00:00")


@pytest.mark.parametrize(
    ("claims", "log", "message"),
    [
        (timed("24-03-05 10:00"), {}, '"day-first" or "year-first"'),
        (timed("2024-03-05"), {}, "has no time of day"),
        (timed("2024-02-30 10:00:00", "2024-02-28 10:61"), {}, "2 of 2 rows are bad"),
        (timed("2024-03-05 10:00 EST"), {}, "is not a date and time"),
        (timed("1970-01-01 00:00:00", "2024-03-05 10:00"), {}, "not in the years"),
        (timed("2024-03-05 10:00", "2024-03-05 10:00Z"), {}, "log.time_zone"),
        (timed("2024-10-27 02:30"), {"time_zone": "Europe/Paris"}, "when the clocks change"),
        (timed(1e300), {}, "not in the years"),
        (timed("never", "10:00"), {}, "1 of 2 rows is bad"),
        (timed(45356.3756944444), {}, "claims.time_unit"),
        (timed(20240305093000), {}, "without separators"),
        (timed("23:00", "01:00", "19:00", "00:30", "20:00"), {}, "log.day_starts"),
        (timed("10:00,15", header="created,ready"), {}, "claims.after_created"),
        (timed("2024-03-05 10:00"), {"day": "2024-03-06"}, "runs from 2024-03-05 10:00"),
        (timed("2024-03-05 10:00", "2024-03-07 10:00"), {"start": "09:00"}, "log.day"),
        (timed(5), {"day": "2024-03-06"}, "counts seconds"),
    ],
)
def test_doubtful_times_are_refused(tmp_path, claims, log, message):
    with pytest.raises(InputError, match=re.escape(message)):
        read(tmp_path, claims, log=log)


def test_seconds_beside_times_of_day_need_a_start(tmp_path):
    with pytest.raises(InputError, match=r"log\.start"):
        read(tmp_path, timed(30_000), shifts("08:00,12:00"))
    tables = read(tmp_path, timed(30_000), shifts("08:00,12:00"), {"start": "00:00"})
    assert (created(tables), tables.couriers["start"][0]) == ([30_000], 8 * HOUR)


@pytest.mark.parametrize(
    ("log", "minutes"),
    [({"start": "00:15"}, [15, 105]), ({"start": "21:00", "end": "01:00"}, [60, 210])],
)
def test_a_window_in_a_night(tmp_path, log, minutes):
    tables = read(tmp_path, timed("22:00", "00:30", "02:00"), log=log)
    assert created(tables) == [60 * minute for minute in minutes]


def test_a_parcel_ready_just_before_midnight_is_not_a_day_late(tmp_path):
    assert read(tmp_path, timed("00:02,23:58", header="created,ready")).claims["ready"] == -240
