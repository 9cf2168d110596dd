"""Windows, volume, depots, breaks, split shifts and rejections, worked out on paper."""

import numpy as np
import pandas as pd
import pytest
from chaos import chaotic_run, finish, meddler, random_scenario, with_operations
from small import assert_same_run, claim, courier, scenario, scripted

import desim
from desim.plots.activity import activities
from desim.registry import load_dispatcher

DEPOT = {"couriers.depot": {"x": "0m", "y": "0m"}}
RULES = [
    "random",
    "greedy",
    "hungarian",
    "hungarian:lead=3min",
    "insertion",
    "lookahead",
    "learned",
]


def run(day, dispatcher="greedy"):
    result = desim.simulate(day, dispatcher)
    assert desim.audit(result) == []
    return result


def story(result):
    return result.legs[["kind", "departed", "finished"]].round(6).to_numpy().tolist()


def test_a_courier_who_is_early_waits_at_the_door():
    day = scenario([claim(0, 0, 100, deliver_after=500, dropoff_service=30)], [courier()])
    result = run(day, scripted({0: lambda assignment: assignment.assign("q0", "c0")}))
    assert result.legs.iloc[-1][["arrived", "started", "finished"]].tolist() == [100, 500, 530]


@pytest.mark.parametrize("interval", ["30s", "on_arrival"])
@pytest.mark.parametrize("dispatcher", RULES)
def test_booking_early_ties_nobody_up_and_is_no_slow_delivery(dispatcher, interval):
    booked = claim(0, 0, 300, deliver_after=36_000, promised=37_800)
    claims = [booked, claim(600, 0, 200), claim(30_000, 0, 200)]
    keys = {"dispatch_interval": interval, "claims.patience": "10min", "rules.reposition": False}
    result = run(scenario(claims, [courier()], keys | DEPOT), dispatcher)
    assert result.metrics["click_to_delivery_s"] == 200
    assert [result.metrics[name] for name in ("delivered", "scheduled", "in_window_share")] == [
        3,
        1,
        1,
    ]
    assert 36_000 <= result.claims["delivered"][0] <= 37_800
    assert result.couriers["busy"][0] < 1400 + 200


@pytest.mark.parametrize("dispatcher", RULES)
def test_a_parcel_stays_at_its_source_if_it_may_not_wait_aboard(dispatcher):
    claims = [claim(0, 0, 50, deliver_after=3600, max_aboard=60), claim(0, 0, 70, max_aboard=60)]
    done = run(scenario(claims, [courier()]), dispatcher).claims
    assert done["delivered"][0] >= 3600 and done["delivered"][0] - done["picked_up"][0] <= 60
    assert done["reason"][1] == "no_route_within_limits"


def test_windows_are_booked_on_the_clock():
    booking = {"share": 0.4, "ahead": "1h", "every": "30min", "window": "45min"}
    keys = {"claims.booking": booking, "claims.promise": "20min", "claims.patience": "5min"}
    claims = [claim(time, 0, 9) for time in range(0, 10_000, 10)]
    drawn = scenario(claims, [courier()], keys | {"clock": "08:10"}).day(1).claims
    booked = ~np.isnan(opens := drawn["deliver_after"])
    assert booked.mean() == pytest.approx(0.4, abs=0.05)
    assert ((opens + 600)[booked] % 1800 == 0).all()
    assert np.isin((opens - drawn["created"])[booked] // 1800, [2]).all()
    assert (drawn["promised"] == np.where(booked, opens + 2700, drawn["created"] + 1200)).all()
    assert (drawn["cancel_at"] == np.where(booked, drawn["promised"], drawn["created"]) + 300).all()


def test_volume_and_weight_each_fill_the_bag():
    keys = {"couriers": {"speed": "1m/s", "max_claims": 3, "capacity": 10, "max_volume": 3}}
    for weight, volume, together in ((1, 1, 3), (5, 1, 2), (1, 1.5, 2), (1, 3, 1), (1, 4, 0)):
        claims = [claim(0, 0, 100, weight=weight, volume=volume)] * 3
        result = run(scenario(claims, [courier()], keys), "insertion")
        assert result.metrics["largest_batch"] == together


def test_going_back_is_work():
    keys = DEPOT | {"couriers.pay": {"per_km": 10}, "rules.reposition": False}
    result = run(scenario([claim(0, 0, 100), claim(150, 0, 300)], [courier(end=600)], keys))
    # The second claim comes half way back, and so changes nothing.
    assert story(result) == [
        *(["pickup", 0, 0], ["dropoff", 0, 100], ["return", 100, 150]),
        *(["pickup", 150, 200], ["dropoff", 200, 500], ["return", 500, 800]),
    ]
    figures = [result.metrics[name] for name in ("utilisation", "overtime_s", "distance_m", "cost")]
    assert figures == [1, 200, 800, 8]


def test_each_courier_has_their_own_depot_and_time_to_return():
    couriers = [
        courier(0, end=500, end_x=-50, end_y=0),
        courier(900, depot_x=900, depot_y=0),
        courier(2000),
    ]
    claims = [claim(0, place, place + 100) for place in (0, 900, 2000)]
    back = run(scenario(claims, couriers)).legs.query("kind == 'return'")
    assert back[["courier", "departed", "to_x"]].to_numpy().tolist() == [
        ["c0", 500, -50],
        ["c1", 100, 900],
    ]


def test_the_way_back_counts_in_the_choice_of_a_courier():
    # Both are as near, but the second claim is on the way home of c1 alone.
    couriers = [courier(0, depot_x=-500, depot_y=0), courier(0, depot_x=500, depot_y=0)]
    assert run(scenario([claim(0, 0, 400)], couriers), "insertion").claims["courier"][0] == "c1"


@pytest.mark.parametrize("interval", ["10s", "on_arrival"])
@pytest.mark.parametrize("dispatcher", RULES)
def test_no_work_runs_into_a_break(dispatcher, interval):
    keys = {"clock": "12:50", "couriers.breaks": [{"at": "13:00", "length": "30min"}]}
    keys |= {"dispatch_interval": interval, "rules.reposition": False}
    claims = [claim(400, 0, 150), claim(560, 150, 250)]
    result = run(scenario(claims, [courier(end=7200)], keys), dispatcher)
    assert result.claims["delivered"].tolist() == [550, 2500]
    assert ["break", 600, 2400] in story(result) and result.metrics["on_break_s"] == 1800


def test_breaks_after_work_recur_and_a_long_one_resets_a_short_one():
    rules = [{"after": "2h", "length": "10min"}, {"after": "5h", "length": "1h"}]
    day = scenario([claim(0, 0, 1)], [courier(end=9 * 3600)], {"couriers.breaks": rules})
    taken = run(day).legs.query("kind == 'break'")[["started", "finished"]] / 60
    assert taken.to_numpy().tolist() == [[120, 130], [250, 260], [300, 360], [480, 490]]


def test_couriers_take_turns_and_a_run_with_endless_shifts_still_ends():
    keys = {"couriers.breaks": [{"after": "4h", "length": "20min", "spread": "2h"}]}
    fleet = [{"start": 0, "x": 0, "y": 0}] * 12
    result = run(scenario([claim(0, 0, 1), claim(5 * 3600, 0, 1)], fleet, keys))
    starts = np.sort(result.breaks["due"])
    assert len(starts) == 12 and (starts[3:] - starts[:-3] > 1200).all()


def test_a_delay_puts_a_break_off_but_does_not_shorten_it():
    keys = {"travel.slowdowns": [{"start": "5s", "end": "1h", "factor": 0.5}]}
    day = scenario([claim(0, 0, 95)], [courier(break_start=100, break_end=400)], keys)
    assert story(run(day))[-1] == ["break", 185, 485]


def test_rows_with_one_id_are_one_courier(tmp_path):
    couriers = [courier(500, 2000, 3000, id="k"), courier(0, 0, 1000, id="k")]
    result = run(scenario([claim(900, 0, 200), claim(1500, 500, 600)], couriers))
    assert result.claims[["courier", "delivered"]].to_numpy().tolist() == [["k", 1100], ["k", 2100]]
    assert result.couriers[["start", "end", "on_duty", "busy", "overtime"]].to_numpy().tolist() == [
        [0, 3000, 2000, 200, 100]
    ]
    idle = activities(result)[-1].spans
    assert (idle.start.tolist(), idle.end.tolist()) == ([0], [900])
    saved = desim.load_run(result.save(tmp_path / "run"))
    pd.testing.assert_frame_equal(saved.shifts, result.shifts)
    assert desim.audit(saved) == []
    assert_same_run(desim.simulate(tmp_path / "run" / "scenario.toml", "greedy"), result)


def test_overtime_may_run_into_the_next_shift():
    couriers = [courier(0, 0, 100, id="k"), courier(900, 150, 1000, id="k")]
    result = run(scenario([claim(0, 0, 200), claim(160, 200, 300)], couriers))
    assert result.claims["delivered"].tolist() == [200, 300] and result.metrics["overtime_s"] == 50


def test_a_later_shift_is_upcoming_only_if_the_schedule_is_revealed():
    couriers = [courier(0, 0, 100, id="k"), courier(70, 500, 900, id="k")]
    for reveal, shown in (([], []), (["schedule"], [(500, 70)])):
        simulation = desim.Simulation(scenario([claim(200, 0, 9)], couriers, {"reveal": reveal}))
        while simulation.gamble.now < 200:
            simulation.step(desim.Assignment())
        assert [(each.start, each.x) for each in simulation.gamble.upcoming] == shown
        assert len(finish(simulation.gamble.imagine(0, 0), "greedy").shifts) == 1 + len(shown)


def test_a_courier_who_never_came_takes_no_claim():
    couriers = [courier(0, 0), courier(0, 0)]
    day = scenario([claim(0, 0, 9)], couriers, {"uncertainty.no_show": 1.0})
    with pytest.raises(desim.IllegalAssignment, match="off shift"):
        desim.Simulation(day).step(desim.Assignment([("q0", "c0")]))


def test_a_rejected_claim_has_its_own_reason_and_metric():
    day = scenario([claim(0, 0, 9), claim(0, 0, 9000)], [courier()])
    result = run(day, scripted({10: lambda a: a.reject("q1").assign("q0", "c0")}))
    assert result.claims.loc[1, ["status", "reason", "cancelled"]].tolist() == [
        "cancelled",
        "rejected",
        10,
    ]
    assert (result.metrics["rejected"], result.metrics["completion_rate"]) == (1, 0.5)
    simulation = desim.Simulation(day)
    with pytest.raises(desim.IllegalAssignment, match="used twice"):
        simulation.step(desim.Assignment([("q0", "c0")]).reject("q0"))
    simulation.step(desim.Assignment([("q0", "c0")]))
    with pytest.raises(desim.IllegalAssignment, match="only a waiting claim"):
        simulation.step(desim.Assignment().reject("q0"))


@pytest.mark.parametrize(
    ("claims", "couriers", "keys", "message"),
    [
        ([], [courier(0, 0, 9, id="k"), courier(0, 8, 20, id="k")], {}, "overlaps another shift"),
        (
            [],
            [courier(0, 0, 9, id="k", speed=1), courier(0, 9, 20, id="k", speed=2)],
            {},
            "another speed",
        ),
        ([], [courier(0, 0, 9, break_start=5, break_end=12)], {}, "after the shift's end"),
        ([], [courier(break_start=5)], {}, "no column 'break_end'"),
        ([], [courier(depot_x=5)], {}, "no column 'depot_y'"),
        ([], [courier()], {"couriers.returns": "shift_end"}, "there is no depot"),
        ([], [courier()], {"couriers.capacity": [10, 3]}, "max_volume"),
        ([], [courier()], {"couriers.breaks": [{"length": "5min"}]}, "either `at` or `after`"),
        ([claim(0, 0, 9, deliver_after=50, deliver_by=40)], [], {}, "before deliver_after"),
        ([claim(0, 0, 9, volume=-1)], [], {}, "volume is negative"),
    ],
)
def test_bad_input_is_named(claims, couriers, keys, message):
    with pytest.raises(desim.InputError, match=message):
        scenario(claims, couriers, keys).day()


@pytest.mark.parametrize("seed", range(40))
def test_anything_legal_passes_the_audit(seed):
    day = with_operations(random_scenario(seed, streets=seed % 5 == 4), seed)
    day = day.with_processes([meddler] * (seed % 3 == 0))
    assert desim.audit(chaotic_run(day, seed)) == []


@pytest.mark.parametrize("seed", range(40, 48))
def test_every_dispatcher_keeps_the_rules_and_forks_are_exact(seed):
    day = with_operations(random_scenario(seed), seed)
    for dispatcher in RULES:
        assert desim.audit(desim.simulate(day, dispatcher, seed)) == []
    simulation, insertion = desim.Simulation(day, seed), load_dispatcher("insertion")
    while simulation.gamble and simulation.gamble.now < 30 * (seed - 36):
        simulation.step(insertion(simulation.gamble))
    if simulation.gamble:
        finish(simulation.gamble.imagine(seed, 100))
        assert_same_run(finish(simulation.fork()), finish(simulation))


@pytest.mark.parametrize(
    ("rule", "table", "column", "value"),
    [
        ("deliver_after", "claims", "deliver_after", 400),
        ("volume", "couriers", "max_volume", 3),
        ("max_aboard", "claims", "max_aboard", 20),
        ("break", "breaks", "due", 50),
        ("break", "breaks", "seconds", 900),
        ("depot", "couriers", "depot_x", 30),
        ("shift", "shifts", "end", 2500),
    ],
)
def test_the_audit_catches(rule, table, column, value):
    claims = [claim(0, 0, 100, deliver_after=200, volume=2, max_aboard=500)] * 2
    couriers = [
        courier(0, 0, 1000, id="k", break_start=500, break_end=600),
        courier(0, 2000, 3000, id="k"),
    ]
    keys = DEPOT | {"couriers.max_volume": 4, "couriers.max_claims": 2}
    result = run(scenario(claims, couriers, keys), "insertion")
    getattr(result, table).loc[0, column] = value
    assert rule in {finding.rule for finding in desim.audit(result)}
