import numpy as np
import pytest
from small import claim, courier, scenario, scripted

import desim


def electric(claims, couriers, chargers=(0,), places=1, **more):
    """Batteries last 1000 m, and gain 10 m a second."""
    spots = [{"x": f"{x}m", "y": "0m", "places": places} for x in chargers]
    keys = {"couriers.battery": "1km", "charging": {"chargers": spots, "full_in": "100s", **more}}
    return scenario(claims, couriers, keys)


def stays(result):
    rows = result.legs[result.legs.kind == "charge"]
    return rows[["courier", "arrived", "started", "finished", "charge"]].to_numpy().tolist()


@pytest.mark.parametrize("dispatcher", ["random", "greedy", "hungarian", "insertion", "lookahead"])
def test_a_courier_charges_before_a_claim_that_would_strand_them(dispatcher):
    day = electric([claim(0, 0, 300), claim(300, 300, 450)], [courier()], start=0.8)
    result = desim.simulate(day, dispatcher)
    # At 300 with 500 m left, the second claim needs 150 m and 450 m back.
    assert stays(result) == [["c0", 600, 600, 680, 1000]]
    assert result.claims.delivered.tolist() == [300, 680 + 450]


def test_just_enough_charge_is_enough():
    result = desim.simulate(electric([claim(0, 0, 500), claim(0, 0, 501)], [courier()]), "greedy")
    assert result.claims.status.tolist() == ["delivered", "waiting"]
    assert result.claims.reason[1] == "no_route_within_limits"


@pytest.mark.parametrize("interval", ["10s", "on_arrival"])
def test_places_go_in_order_of_arrival(interval):
    day = electric([claim(0, 0, 5)], [courier(50), courier(20)], start=0.1, up_to=0.8)
    result = desim.simulate(day.with_overrides({"dispatch_interval": interval}), "greedy")
    assert stays(result) == [["c0", 50, 92, 167, 800], ["c1", 20, 20, 92, 800]]
    assert (result.metrics["charging_s"], result.metrics["charger_queue_s"]) == (147, 42)
    assert result.claims.assigned[0] == (100 if interval == "10s" else 92)


def test_the_rule_prefers_a_farther_charger_to_a_longer_queue():
    day = electric([claim(500, 0, 5)], [courier(10), courier(10)], chargers=(0, 60), start=0.1)
    assert [stay[:3] for stay in stays(desim.simulate(day, "greedy"))] == [
        ["c0", 10, 10],
        ["c1", 50, 50],
    ]


def test_a_claim_unplugs_a_courier_and_frees_the_place():
    seen = {}

    def dispatch(gamble):
        seen[gamble.now] = len(gamble.couriers), gamble.charging.charge.tolist()
        if gamble.now == 0:
            return desim.Assignment().charge("c0").charge("c1", charger=0, up_to=0.6)
        if gamble.now == 20:
            assert (gamble.chargers.visitors, gamble.feasible(gamble.charging).all()) == ([2], True)
        return desim.Assignment({"q0": "c0"} if gamble.now == 20 else {})

    result = desim.simulate(electric([claim(0, 0, 50)], [courier()] * 2, start=0.5), dispatch)
    assert seen[10] == (0, [600, 500])
    assert stays(result) == [["c0", 0, 0, 20, 700], ["c1", 0, 20, 30, 600]]


def test_a_dispatcher_may_take_over_from_the_threshold():
    def frugal(gamble):
        return gamble.match(-gamble.distances())

    day = electric([claim(0, 0, 10)], [courier()], start=0.1)
    assert desim.simulate(day, frugal).claims.delivered[0] == 100
    frugal.own_charging = True
    assert desim.simulate(day, frugal).claims.delivered[0] == 10


def test_charging_stops_with_the_shift_and_at_the_horizon():
    day = electric([], [courier(end=30), courier()], start=0.0).with_overrides({"horizon": "50s"})
    expected = [["c0", 0, 0, 30, 300], ["c1", 0, 30, 50, 200]]
    assert stays(desim.simulate(day, "greedy")) == expected


@pytest.mark.parametrize(
    ("act", "message"),
    [
        (lambda a: a.assign("q0", "c0"), "would be stranded"),
        (lambda a: a.assign("q1", "c0").assign("q2", "c0", 2), "would be stranded"),
        (lambda a: a.reposition("c0", -300, 0), "would be stranded"),
        (lambda a: a.charge("c0", 1), "does not reach the charger"),
        (lambda a: a.charge("c0", 2), "2 is not a position"),
        (lambda a: a.charge("c0", up_to=80), "`up_to` is 80"),
        (lambda a: a.charge(7), "unknown courier"),
        (lambda a: a.assign("q1", "c0").charge("c0"), "only an idle courier"),
    ],
)
def test_illegal_orders_are_named(act, message):
    claims = [claim(0, 0, 260), claim(0, 0, 150), claim(0, 0, 150)]
    day = electric(claims, [courier()], chargers=(0, 900), start=0.5)
    with pytest.raises(desim.IllegalAssignment, match=message):
        desim.simulate(day.with_overrides({"couriers.max_claims": 2}), scripted({0: act}))


@pytest.mark.parametrize(
    ("overrides", "message"),
    [
        ({"charging": None}, "Give both or neither"),
        ({"couriers.battery": None}, "Give both or neither"),
        ({"charging.start": 80}, "within 0 to 1"),
        ({"charging.below": 0.9, "charging.up_to": 0.5}, "less than `up_to`"),
        ({"charging.chargers": [{"x": "1m"}]}, "needs `x` and `y`"),
        ({"charging.chargers": [{"lat": 50, "lon": 8}]}, "not on the globe"),
    ],
)
def test_bad_settings_are_named(overrides, message):
    with pytest.raises(desim.InputError, match=message):
        electric([], [courier()]).with_overrides(overrides).day()


@pytest.mark.parametrize("dispatcher", ["greedy", "insertion", "lookahead"])
@pytest.mark.parametrize("seed", range(4))
def test_on_random_days_a_charger_is_always_within_reach(dispatcher, seed):
    random = np.random.default_rng(seed)
    claims = [
        claim(random.uniform(0, 4000), *map(tuple, random.uniform(0, 250, (2, 2))))
        for _ in range(60)
    ]
    day = electric(claims, [courier()] * 3, chargers=(0, 250), below=0.3 * (seed % 2))
    more = {"couriers.max_claims": 3, "rules.divert": seed < 3, "uncertainty.withdrawal": 0.2}
    result = desim.simulate(day.with_overrides(more), dispatcher, seed)
    assert set(result.claims.status) <= {"delivered", "cancelled"}
    legs = result.legs
    gained = 10 * (legs.finished - legs.started) * (legs.kind == "charge")
    left = 1000 + (gained - legs.distance).groupby(legs.courier).cumsum()
    assert left.to_numpy() == pytest.approx(legs.charge, abs=1e-4)
    home = np.hypot(np.minimum(legs.to_x, 250 - legs.to_x), legs.to_y)
    assert (home - 1e-4 <= left).all()
    assert left.max() <= 1000 + 1e-4
    assert gained.sum() > 3000


def far_from_the_charger(waiting, interval):
    """Two couriers take turns to charge, and are never full once back at their depots."""
    keys = {"dispatch_interval": interval, "couriers.returns": "when_empty"}
    couriers = [courier(x, end=1e6, depot_x=x, depot_y=0) for x in (100, 180)]
    return electric([waiting], couriers, start=0.9).with_overrides(keys)


@pytest.mark.parametrize("interval", ["10s", "on_arrival"])
def test_nobody_charges_for_a_claim_that_they_could_not_serve_in_time(interval):
    day = far_from_the_charger(claim(0, 100, 520, deliver_by=50), interval)
    assert stays(desim.simulate(day, "greedy")) == []


@pytest.mark.parametrize("interval", ["10s", "on_arrival"])
def test_charging_in_vain_does_not_keep_a_run_going(interval):
    def impatient(gamble):
        assert gamble.now < 90_000
        return desim.Assignment()

    result = desim.simulate(far_from_the_charger(claim(0, 100, 900), interval), impatient)
    assert result.claims.status.tolist() == ["waiting"]
