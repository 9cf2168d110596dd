"""What the plots are drawn from: activities, phases, positions and occupancy."""

import re

import networkx as nx
import numpy as np
import pytest
from small import claim, courier, scenario

import desim
from desim.plots import time_spent
from desim.plots.activity import activities, queue_of
from desim.plots.clock import Window, busiest, window_of
from desim.plots.spans import Spans, occupancy
from desim.plots.tracks import tracks_of


def spans_by_activity(result):
    return {
        one.name: sorted(zip(one.spans.start, one.spans.end, strict=True))
        for one in activities(result)
    }


def spent(result, claim_id):
    return {name: value for name, value in time_spent(result).loc[claim_id].items() if value}


def test_one_delivery_worked_out_on_paper():
    order = claim(5, 100, 400, ready=150, pickup_service=20, dropoff_service=30)
    day = scenario([order], [courier(end=600)], {"horizon": "700s"})
    result = desim.simulate(day, "greedy")
    assert spans_by_activity(result) == {
        "idle": [(0, 10), (500, 600)],
        "to pickup": [(10, 110)],
        "waiting": [(110, 150)],
        "serving": [(150, 170), (470, 500)],
        "carrying": [(170, 470)],
    }
    assert spent(result, "q0") == {"preparation": 145, "service": 50, "ride": 300}


@pytest.mark.parametrize(
    ("assigned", "after_ready"),
    [(0, {}), (1240, {"approach": 20}), (1350, {"unassigned": 30, "approach": 100})],
)
def test_cooking_is_not_waiting_for_a_courier(assigned, after_ready):
    day = scenario([claim(0, 100, 400, ready=1320)], [courier(start=assigned)])
    result = desim.simulate(day, "greedy")
    assert spent(result, "q0") == {"preparation": 1320, **after_ready, "ride": 300}
    queue, waited = queue_of(result), after_ready.get("unassigned", 0)
    assert (queue.end - queue.start).sum() == result.metrics["wait_for_courier_s"] == waited
    parts = [result.metrics[f"{name}_s"] for name in ("preparation", "ready_to_pickup")]
    assert parts == [1320, sum(after_ready.values())]
    assert re.search(r"mean until ready +22\.0 min", result.summary())


@pytest.mark.parametrize("step", [1, -1])
def test_waiting_for_another_parcel_is_not_service(step):
    orders = [claim(0, 0, 100, ready=ready, pickup_service=10) for ready in (50, 300)][::step]
    day = scenario(orders, [courier()], {"couriers.max_claims": 2})
    result = desim.simulate(day, "insertion")
    first = result.claims.set_index("ready").loc[50]
    phases = spent(result, first["id"])
    assert phases.keys() == {"preparation", "other_parcels", "service", "ride"}
    assert (phases["preparation"], phases["service"]) == (50, 20)


def test_a_batch_shares_its_approach_and_the_second_drop_off_has_a_detour():
    orders = [claim(0, 100, (400, 400), dropoff_service=60), claim(0, 100, 700)]
    day = scenario(orders, [courier()], {"couriers.max_claims": 2})
    result = desim.simulate(day, "insertion")
    assert result.claims["delivered"].tolist() == [660, 1160]
    assert spent(result, "q0") == {"approach": 100, "ride": 500, "service": 60}
    assert spent(result, "q1") == {"approach": 100, "ride": 600, "detours": 400 + 60}


def test_a_claim_queued_behind_another_waits_for_earlier_stops():
    orders = [claim(0, 0, 300), claim(100, 350, 500)]
    result = desim.simulate(scenario(orders, [courier()], {"couriers.max_claims": 2}), "insertion")
    assert spent(result, "q1") == {"earlier_stops": 200, "approach": 50, "ride": 150}


def test_claims_that_are_not_delivered_count_until_their_end():
    orders = [claim(0, 100, 900), claim(5, 0, 10, cancel_at=65), claim(20, 0, 10)]
    orders = [{"cancel_at": 10_000, **order} for order in orders]
    result = desim.simulate(scenario(orders, [courier()], {"horizon": "300s"}), "greedy")
    assert spent(result, "q0") == {"approach": 100, "ride": 200}
    assert spent(result, "q1") == {"unassigned": 60}
    assert spent(result, "q2") == {"unassigned": 280}


@pytest.fixture(
    scope="module",
    params=[
        ("city", "lookahead", "3h"),
        ("city", "insertion", "3h"),
        ("warehouse", "greedy", "2h"),
    ],
    ids=lambda case: "-".join(case),
)
def busy_day(request):
    name, dispatcher, horizon = request.param
    return desim.simulate(desim.load_scenario(name, {"horizon": horizon}), dispatcher, seed=3)


def test_phases_add_up_to_each_claims_life(busy_day):
    claims, phases = busy_day.claims, time_spent(busy_day)
    ended = claims["delivered"].fillna(claims["cancelled"]).fillna(busy_day.info.end)
    assert (phases >= 0).all().all()
    np.testing.assert_allclose(phases.sum(axis=1), ended - claims["created"], atol=1e-6)
    done, metrics = claims["delivered"].notna().to_numpy(), busy_day.metrics
    assert phases["preparation"][done].mean() == pytest.approx(metrics["preparation_s"])
    parts = [metrics[f"{name}_s"] for name in ("preparation", "ready_to_pickup", "time_aboard")]
    assert sum(parts) == pytest.approx(metrics["click_to_delivery_s"])
    assert (phases["reassignment"].to_numpy()[claims["moves"] == 0] == 0).all()


@pytest.mark.parametrize("busy_day", [("city", "lookahead", "3h")], indirect=True)
def test_a_ride_is_the_trip_at_the_couriers_speed(busy_day):
    done = busy_day.claims.dropna(subset="delivered")
    speeds = busy_day.couriers.set_index("id")["speed"][done["courier"]].to_numpy()
    np.testing.assert_allclose(time_spent(busy_day)["ride"][done["id"]], done["trip"] / speeds)


def test_activities_tile_each_shift_and_agree_with_the_metrics(busy_day):
    couriers, doing = busy_day.couriers, activities(busy_day)
    who, start, end = map(np.concatenate, zip(*(one.spans for one in doing), strict=True))
    order = np.lexsort((start, who))
    same = np.diff(who[order]) == 0
    np.testing.assert_allclose(start[order][1:][same], end[order][:-1][same], atol=1e-6)
    in_shift = np.clip(np.minimum(end, couriers["end"].to_numpy()[who]) - start, 0, None)
    np.testing.assert_allclose(np.bincount(who, in_shift, len(couriers)), couriers["on_duty"])
    working = ("carrying", "serving", "waiting", "to pickup")
    total = {one.name: (one.spans.end - one.spans.start).sum() for one in doing}
    recorded = (couriers["busy"] + couriers["overtime"]).sum()
    recorded += busy_day.metrics.get("charger_queue_s", 0)
    assert sum(total.get(name, 0) for name in working) == pytest.approx(recorded)
    assert total.get("charging", 0) == pytest.approx(busy_day.metrics.get("charging_s", 0))


@pytest.mark.parametrize("window", [Window(0, 7200), Window(4000, 5000)])
def test_tracks_pass_through_both_ends_of_every_leg(busy_day, window):
    legs, tracks = busy_day.legs, tracks_of(busy_day, window)
    rows = busy_day.couriers.reset_index().set_index("id")["index"][legs["courier"]].to_numpy()
    for moment, end in (("departed", "from"), ("arrived", "to"), ("finished", "to")):
        shown = window.holds(legs[moment].to_numpy())
        assert shown.any()
        x, y = tracks.positions(rows[shown], legs[moment].to_numpy()[shown])
        np.testing.assert_allclose([x, y], legs[shown][[f"{end}_x", f"{end}_y"]].T, atol=1e-4)


def test_tracks_turn_the_corners_of_streets():
    streets = nx.Graph()
    for name, (x, y) in {"a": (0, 0), "b": (300, 0), "c": (300, 400)}.items():
        streets.add_node(name, x=x, y=y)
    streets.add_edges_from([("a", "b", {"length": 300}), ("b", "c", {"length": 400})])
    plain = scenario([claim(0, 0, (300, 400))], [courier()])
    result = desim.simulate(desim.Scenario(plain.keys, **plain.given, network=streets), "greedy")
    x, y = tracks_of(result, Window(0, 700)).positions(np.array(0), np.array([150, 300, 500, 900]))
    np.testing.assert_allclose([x, y], [[150, 300, 300, 300], [0, 0, 200, 400]], atol=1e-3)


def test_occupancy_matches_overlaps_counted_one_by_one():
    random = np.random.default_rng(0)
    start = random.uniform(-20, 120, 300)
    spans = Spans(random.integers(4, size=300), start, start + random.exponential(15, 300))
    edges = np.linspace(0, 100, 14)
    overlap = np.minimum(spans.end[:, None], edges[1:]) - np.maximum(start[:, None], edges[:-1])
    share = np.maximum(overlap, 0) / np.diff(edges)
    np.testing.assert_allclose(occupancy(spans, edges), share.sum(axis=0))
    by_row = [share[spans.who == row].sum(axis=0) for row in range(4)]
    np.testing.assert_allclose(occupancy(spans, edges, 4), by_row)


def test_periods_are_given_by_clock_or_duration_and_can_cross_midnight():
    orders = [claim(time, 0, 1, cancel_at=time + 5) for time in (100, 9000, 9100, 9200)]
    result = desim.simulate(scenario(orders, [], {"clock": "22:00", "horizon": "6h"}), "greedy")
    assert window_of(result, "23:30", "01:00") == (5400, 10800)
    assert window_of(result, "90min", 1e9) == (5400, 21600)
    assert busiest(result, 600).holds(np.array([9000, 9200])).all()
    with pytest.raises(desim.InputError, match="Choose times from 22:00 to 04:00"):
        window_of(result, "12:00")


@pytest.mark.parametrize(
    ("clock", "hours", "start", "end", "expected"),
    [
        ("11:00", 12, "10:00", "12:00", (0, 1)),
        ("11:00", 4, "00:00", "23:59", (0, 4)),
        ("11:00", 12, "20:00", "01:00", (9, 12)),
        ("11:00", 12, "20:00", "24:00", (9, 12)),
        ("00:00", 23, "20:00", "00:00", (20, 23)),
        ("22:00", 6, "21:00", "05:00", (0, 6)),
        ("22:00", 6, "01:00", None, (3, 6)),
        ("11:00", 72, "14:00", "12:00", (3, 25)),
        ("11:00", 72, "day 2 12:00", "13:00", (25, 26)),
        ("11:00", 72, "2025-03-15", "2025-03-15", (13, 37)),
        ("11:00", 72, "2025-03-01T09:00", "2025-03-16 12:00", (0, 49)),
        ("11:00", 12, "14:00", "12:00", "does not end after it begins"),
        ("11:00", 12, "14:00", "10:00", "does not end after it begins"),
        ("00:00", 23, "20:00", "08:00", "does not end after it begins"),
        ("22:00", 6, "03:00", "23:00", "does not end after it begins"),
        ("11:00", 12, "2h", "1h", "does not end after it begins"),
        ("11:00", 12, "09:00", "10:00", "holds nothing"),
        ("11:00", 12, None, "10:00", "holds nothing"),
        ("05:00", 4, "23:00", None, "holds nothing"),
        ("11:00", 72, "2025-02-30", None, "no such date"),
    ],
)
def test_a_period_is_cut_to_the_run_or_refused(clock, hours, start, end, expected):
    keys = {"started": f"2025-03-14T{clock}:00", "clock": clock}
    keys |= {"horizon": f"{hours}h", "dispatch_interval": "12h"}
    result = desim.simulate(scenario([], [], keys), "greedy")
    if isinstance(expected, str):
        with pytest.raises(desim.InputError, match=expected):
            window_of(result, start, end)
    else:
        assert window_of(result, start, end) == tuple(3600 * hour for hour in expected)
