"""Logs that read without fault under a wrong guess: each is read rightly, or stopped."""

import re

import numpy as np
import pandas as pd
import pytest
from sample_logs import DEGREES, PLACES, placed, read
from small import claim, courier, scenario, third_party

import desim
from desim.logs.plausibility import trip_lengths

EPOCH = 1_709_600_400


def propose(folder, log, **overrides):
    text = log if isinstance(log, str) else log.to_csv(index=False)
    (folder / "log.csv").write_text(text, "utf-8")
    keys = {key.replace("__", "."): value for key, value in overrides.items()}
    return desim.propose(folder / "log.csv", overrides={"couriers.count": 1} | keys)


def trips(tables):
    return trip_lengths(tables.claims)


def offers(scale=1):
    """Four orders, of which the second and third were refused once."""
    order = np.array([0, 1, 1, 2, 2, 3])
    placed = EPOCH + 400 * order
    degrees = {"sender_lng": 121.4, "sender_lat": 31.2, "to_lng": 121.415, "to_lat": 31.211}
    return pd.DataFrame(
        {
            "order_id": order + 70,
            "trip_id": range(6),
            "is_grabbed": [1, 0, 1, 0, 1, 1],
            "estimate_arrived_time": placed + 2400,
            **{name: (at + order / 1000) * scale for name, at in degrees.items()},
            "arrive_time": placed + 1600,
            "estimate_meal_prepare_time": np.where(order == 2, 0, placed + 600),
            "order_push_time": placed + 90,
            "platform_order_time": placed,
        }
    ).round(6)


@pytest.mark.parametrize("scale", [1, 10**6, 10**7])
def test_a_log_of_offers_gives_its_orders_with_their_times(tmp_path, scale):
    tables = propose(tmp_path, offers(scale)).tables
    claims = tables.claims
    assert claims["id"].tolist() == ["70", "71", "72", "73"]
    assert (tables.started, tables.projection.lat) == ("2024-03-05T01:00:00+00:00", 31.21)
    np.testing.assert_equal(claims["ready"] - claims["created"], [600, 600, np.nan, 600])
    assert set(claims["promised"] - claims["created"]) == {2400}
    assert trips(tables) == pytest.approx([1878] * 4, abs=2)


def test_a_row_without_an_id_does_not_hide_the_repeats(tmp_path):
    tables = propose(tmp_path, offers().to_csv(index=False).replace("\n73,", "\n,")).tables
    assert (tables.claims["id"].tolist(), tables.skipped["row"]) == (["70", "71", "72"], [7])


def test_offers_that_differ_in_time_need_a_choice(tmp_path):
    log = offers().assign(platform_order_time=lambda log: log.platform_order_time + log.trip_id)
    with pytest.raises(desim.InputError, match=r"claims\.one_per_id.*claims\.where"):
        propose(tmp_path, log)
    for keys in ({"claims__where__is_grabbed": 1}, {"claims__one_per_id": "last"}):
        assert propose(tmp_path, log, **keys).tables.rows["claims"].tolist() == [2, 4, 6, 7]


def test_a_scale_that_the_numbers_leave_open_is_asked_for(tmp_path):
    text = placed("6500000,3400000,6510000,3400000")
    with pytest.raises(desim.InputError, match=r"log\.degree_scale"):
        read(tmp_path, text)
    assert trips(read(tmp_path, text, log={"degree_scale": 1e6})) == pytest.approx([1106], abs=1)
    lagos = read(tmp_path, placed("65000000,34000000,65200000,34000000"))
    assert (lagos.projection.lat, lagos.projection.lon) == (6.52, 3.4)


def test_projected_places_are_not_taken_for_metres(tmp_path):
    log = f"created,{PLACES}\n2024-03-05 09:00,1196000,8380000,1198000,8380000"
    with pytest.raises(desim.InputError, match=r"look projected.*log\.crs"):
        propose(tmp_path, log)
    assert "look projected" in read(tmp_path, log).notes[0]
    assert trips(propose(tmp_path, log, log__crs="EPSG:3857").tables) == pytest.approx([1005], 1e-2)
    assert trips(propose(tmp_path, log, claims__length_unit="m").tables) == [2000]


@pytest.mark.parametrize(
    ("headers", "day", "keys"),
    [
        ("Booked - Day of Month", "{}", {}),
        ("day", "{}.0", {}),
        ("dt", "202403{:02}", {}),
        ("year,month,day", "2024,3,{}", {}),
        ("month,day", "3,{}", {"log__year": 2024}),
    ],
)
def test_a_clock_time_gets_its_day(tmp_path, headers, day, keys):
    times = {"10:05:00 AM": 4, "9:10:00 AM": 19, "10:20:00 AM": 11, "11:00:00 AM": 4}
    rows = [f"{day.format(n)},{time},5.601,-0.181,5.622,-0.17\n" for time, n in times.items()]
    log = f"{headers},Booked - Time,{DEGREES}\n{''.join(rows)}"
    claims = propose(tmp_path, log, **keys).scenario().day().claims
    assert (claims["created"] / 60).tolist() == [605, 660]


def test_weekdays_are_days_and_what_is_no_day_stops_the_proposal(tmp_path):
    log = f"Day,Booked,{PLACES}\nMon,10:00,0,0,500,0\nTue,11:00,0,0,500,0"
    assert propose(tmp_path, log).tables.claims["created"].tolist() == [0, 25 * 3600]
    log = log.replace("Mon", "Lunes").replace("Tue", "Martes")
    with pytest.raises(desim.InputError, match="clock time alone"):
        propose(tmp_path, log)


def test_a_node_number_is_no_time(tmp_path):
    log = pd.DataFrame({"rq_time": [100, 1900, 3700], "start": [4012, 4010, 4011], "end": 4020})
    log = log.assign(start_pos_x=100.5, start_pos_y=200.5, end_pos_x=900.5, end_pos_y=700.5)
    assert propose(tmp_path, log).tables.claims["created"].tolist() == [100, 1900, 3700]
    with pytest.raises(desim.InputError, match=r"within 2 s.*claims\.columns\.created"):
        propose(tmp_path, log.drop(columns="rq_time"))


def test_minutes_of_the_day_are_not_taken_for_seconds(tmp_path):
    log = f"order_time,{PLACES}\n" + "".join(f"{m},0,0,500,0\n" for m in (600, 660, 1200))
    with pytest.raises(desim.InputError, match=r"claims\.time_unit"):
        propose(tmp_path, log)
    assert propose(tmp_path, log, claims__time_unit="min").tables.claims["created"][0] == 36_000


def test_a_customers_own_dates_and_an_elapsed_time_are_told_from_the_orders(tmp_path):
    log = f"user_created_at,created_at,prep_time,{PLACES}\n"
    log += "2021-03-05 10:00,2024-03-05 11:40,00:12:00,0,0,500,0"
    tables = propose(tmp_path, log).tables
    assert (tables.started, tables.claims["ready"]) == ("2024-03-05T11:40:00", [720])


def test_a_long_shift_in_another_language_keeps_its_start_and_end(tmp_path):
    (tmp_path / "log.csv").write_text(f"created,{PLACES}\n10:00,0,0,500,0")
    (tmp_path / "shifts.csv").write_text("von,bis,x,y\n06:00,23:00,0,0")
    couriers = desim.propose(tmp_path / "log.csv", tmp_path / "shifts.csv").tables.couriers
    assert couriers["end"] - couriers["start"] == [17 * 3600]


def test_a_roster_without_dates_goes_with_the_busiest_day(tmp_path):
    rows = "".join(f"2024-03-0{day} 10:00,0,0,500,0\n" for day in (4, 6, 6))
    (tmp_path / "log.csv").write_text(f"created,{PLACES}\n{rows}")
    (tmp_path / "shifts.csv").write_text("start,end,x,y\n09:00,18:00,0,0")
    day = desim.propose(tmp_path / "log.csv", tmp_path / "shifts.csv").scenario().day()
    assert (day.claims["created"].tolist(), day.couriers["start"]) == ([36_000] * 2, [32_400])


def test_the_customers_door_is_not_the_source(tmp_path):
    log = pd.DataFrame({"lng": [126.6301, 126.6402], "lat": [45.7221, 45.6903]})
    log = log.assign(accept_time="2024-07-14 08:10", accept_gps_lng=126.601, accept_gps_lat=45.701)
    log = log.assign(delivery_gps_lng=log.lng + 0.0002, delivery_gps_lat=log.lat - 0.0002)
    assert propose(tmp_path, log).keys["claims"]["columns"]["source_lat"] == "accept_gps_lat"
    doors = log.drop(columns=["accept_gps_lng", "accept_gps_lat"])
    with pytest.raises(desim.InputError, match="may be the same door"):
        propose(tmp_path, doors)
    stated = propose(tmp_path, doors, claims__columns={"source_lat": "lat"})
    assert "may be the same door" in stated.summary()


def test_unused_times_are_offered_in_any_language(tmp_path):
    log = f"fertig,bestellt,{PLACES}\n2024-03-05 00:07,2024-03-04 23:55,0,0,500,0"
    proposal = propose(tmp_path, log)
    assert proposal.keys["claims"]["columns"]["created"] == "bestellt"
    assert "'fertig' (+12). If one is `ready`" in proposal.summary()


def test_nights_that_are_days_in_utc_and_repeated_rows_are_noted(tmp_path):
    rng = np.random.default_rng(0)
    moments = pd.Timestamp("2024-03-04") + pd.to_timedelta(
        24 * rng.integers(0, 5, 300) + rng.normal(3, 2, 300), "h"
    )
    sydney = dict(zip(DEGREES.split(","), (-33.87, 151.2, -33.89, 151.22), strict=True))
    log = pd.DataFrame({"created": moments.round("s")} | sydney)
    assert 'claims.written_in = "UTC"' in read(tmp_path, log).notes[0]
    local = {"log": {"time_zone": "Australia/Sydney"}, "written_in": "UTC"}
    assert read(tmp_path, log, **local).notes == []
    assert re.search(r"10\d of 400", read(tmp_path, pd.concat([log, log[:100]]), **local).notes[0])


def test_a_long_queue_is_noted():
    claims = [claim(60 * minute, 0, 100) for minute in range(60)]
    short, enough = (desim.simulate(scenario(claims, [courier()] * n), "greedy") for n in (1, 4))
    assert "A long queue builds up" in short.info.notes[0]
    assert enough.info.notes == []


@pytest.mark.parametrize(("every", "side", "service"), [(75, 4000, 0), (5, 8000, 180)])
def test_the_proposed_fleet_keeps_up_and_is_not_lavish(tmp_path, every, side, service):
    rng = np.random.default_rng(every)
    count = 3 * 3600 // every
    sources = rng.uniform(0, side, (count, 2))
    places = np.hstack([sources, sources + rng.normal(0, 700, (count, 2))]).round()
    log = pd.DataFrame(places, columns=PLACES.split(",")).assign(created=np.arange(count) * every)
    log.assign(dropoff_service=service).to_csv(tmp_path / "log.csv", index=False)
    proposed = desim.propose(tmp_path / "log.csv").scenario()
    fewer = proposed.with_overrides({"couriers.count": proposed.settings.couriers.count * 2 // 3})
    waits = [
        desim.simulate(s, "hungarian").metrics["time_to_assignment_s"] for s in (proposed, fewer)
    ]
    assert waits[0] < 120 < waits[1]


@pytest.mark.parametrize(
    ("name", "claims"), [("wolt_august_2020.csv", 460), ("sendy_first_half.csv", 135)]
)
def test_real_months_are_replayed_on_one_day_without_a_queue(name, claims):
    result = desim.simulate(desim.propose(third_party(f"outcomes/{name}")).scenario(), "hungarian")
    assert result.metrics["delivered"] == claims
    assert result.metrics["time_to_assignment_s"] < 60
