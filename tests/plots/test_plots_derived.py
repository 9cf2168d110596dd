"""What the plots are drawn from: activities, phases, positions and occupancy."""

import networkx as nx
import numpy as np
import pytest
from small import claim, courier, scenario

import desim
from desim.plots import time_spent
from desim.plots.activity import activities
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
    expected = {"unassigned": 5, "approach": 100, "preparation": 40, "service": 50, "ride": 300}
    assert spent(result, "q0") == expected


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
