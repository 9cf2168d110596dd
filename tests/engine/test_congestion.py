from collections import defaultdict

import pytest
from small import claim, courier, scenario, scripted

import desim

# With batteries too, so that the engine is compiled once for these tests and for `warehouse`.
ELECTRIC = {
    "couriers.battery": "100km",
    "charging": {"chargers": [{"x": "0m", "y": "0m"}], "full_in": "1h"},
}


def corridor(claims, couriers, **congestion):
    """Junctions at 0, 10, … 40 on the x axis."""
    travel = {
        "aisles": {"count": 5, "spacing": "10m", "bays": 1, "bay": "500m", "cross_aisles": 1},
        "congestion": {"spacing": "10m", **congestion},
    }
    return scenario(claims, couriers, {"travel": travel, **ELECTRIC})


@pytest.mark.parametrize(
    ("congestion", "delivered"),
    [
        ({}, [40, 50, 60]),
        ({"block": False, "slowdown": 0.0}, [40, 40, 40]),
        # Half-full roads take 12 s, and the third courier waits 10 s to get in.
        ({"spacing": "5m", "slowdown": 0.4}, [40, 48, 58]),
    ],
)
def test_couriers_in_file_are_slowed_or_blocked(congestion, delivered):
    result = desim.simulate(
        corridor([claim(0, 0, 40)] * 3, [courier()] * 3, **congestion), "greedy"
    )
    assert sorted(result.claims.delivered) == pytest.approx(delivered)
    assert result.metrics["congestion_delay_s"] == pytest.approx(sum(delivered) - 120)


@pytest.mark.parametrize(("shared", "delivered"), [(False, [30, 30]), (True, [30, 40])])
def test_oncoming_couriers_meet_only_in_a_shared_aisle(shared, delivered):
    day = corridor([claim(0, 0, 30), claim(0, 30, 0)], [courier(0), courier(30)], shared=shared)
    assert sorted(desim.simulate(day, "greedy").claims.delivered) == pytest.approx(delivered)


def test_a_blocked_courier_is_seen_standing_and_can_turn_at_once():
    seen = {}

    def dispatch(gamble):
        seen[gamble.now] = gamble.fleet.x.tolist(), gamble.congestion
        script = {
            0: lambda a: a.reposition("c0", 40, 0).reposition("c1", 40, 0),
            5: lambda a: a.assign("q0", "c1"),
        }
        return scripted(script)(gamble)

    day = corridor([claim(0, 10, 0)], [courier(10), courier(10)])
    result = desim.simulate(day.with_overrides({"dispatch_interval": "5s"}), dispatch)
    assert seen[5] == ([20, 10], 0.5)
    assert (result.claims.delivered[0], result.metrics["congestion_delay_s"]) == (15, 5)


def test_a_courier_who_turns_back_gives_up_the_roads_ahead():
    script = {
        0: lambda a: a.reposition("c0", 40, 0),
        10: lambda a: a.reposition("c0", 0, 0).assign("q0", "c1"),
    }
    day = corridor([claim(0, 10, 40)], [courier(0), courier(10)])
    assert desim.simulate(day, scripted(script)).claims.delivered[0] == 40


def test_no_road_ever_holds_more_than_its_room():
    keys = {"horizon": "20min", "couriers.count": 40, "travel.congestion.spacing": "3m"}
    simulation = desim.Simulation(desim.load_scenario("warehouse", keys))
    fullest = 0
    while (gamble := simulation.gamble) is not None:
        wander = desim.Assignment()
        for robot in gamble.couriers[gamble.rng.random(len(gamble.couriers)) < 0.3]:
            wander.reposition(robot, *gamble.rng.uniform(0, 20, 2))
        crowd, roads = simulation.world.crowd, defaultdict(list)
        for passage in crowd.ways:
            while passage:
                road, enters, leaves, *_, passage, _, _, _ = crowd.passages[passage].item()
                roads[road] += [(enters + 1e-4, 1), (leaves, -1)]
        for events in roads.values():
            present = 0
            for _, change in sorted(events):
                present += change
                fullest = max(fullest, present)
        simulation.step(wander)
    assert fullest == 2


def test_open_ground_has_no_roads_to_fill():
    with pytest.raises(desim.InputError, match="congestion needs roads"):
        desim.load_scenario("easy", {"travel.congestion.spacing": "5m"})
