"""Users' processes: what they hear, what they can do, and how a run with them ends."""

import math
from functools import partial

import numpy as np
import pytest
import simpy
from chaos import meddler, random_scenario
from small import assert_same_run, claim, courier, scenario

import desim
from desim.engine.journal import EVENT_KINDS


def run(process, claims=None, couriers=None, overrides=None, dispatcher="greedy", seed=0):
    """By default one claim, 100 s from the one courier, with a trip of 200 s."""
    claims = [claim(0, 100, 300)] if claims is None else claims
    day = scenario(claims, [courier()] if couriers is None else couriers, overrides)
    return desim.simulate(day, dispatcher, seed, processes=[process])


def at(time, deed):
    def process(model):
        yield model.env.timeout(time)
        deed(model)

    return process


def listener(model, kinds=EVENT_KINDS):
    def listen(queue):
        while True:
            event = yield queue.get()
            model.record("heard", kind=event.kind, claim=event.claim, courier=event.courier)
            assert event.time == model.env.now
            if event.claim and event.claim.status in ("waiting", "in_progress"):
                model.quote(event.claim)
            if event.courier:
                assert np.isfinite(event.courier.position).all()

    for kind in kinds:
        model.env.process(listen(model.watch(kind)))


def test_events_come_at_their_exact_times():
    claims = [claim(3, 100, 300, pickup_service=7), claim(4, 0, 9, cancel_at=8.5, pickup_service=7)]
    heard = run(listener, claims, [courier(start=2, end=500)]).tables["heard"]
    assert heard.fillna("").to_numpy().tolist() == [
        [2, "shift_started", "", "c0"],
        [3, "requested", "q0", ""],
        [3, "created", "q0", ""],
        [4, "requested", "q1", ""],
        [4, "created", "q1", ""],
        [8.5, "cancelled", "q1", ""],
        [10, "assigned", "q0", "c0"],
        [110, "arrived", "q0", "c0"],
        [117, "picked_up", "q0", "c0"],
        [317, "arrived", "q0", "c0"],
        [317, "delivered", "q0", "c0"],
        [500, "shift_ended", "", "c0"],
    ]


@pytest.mark.parametrize(("since", "heard"), [(50, [100, 320]), (110, [320]), (330, [])])
def test_arrivals_can_be_watched_from_any_time_on(since, heard):
    times = []

    def latecomer(model):
        yield model.env.timeout(since)
        arrivals = model.watch("arrived")
        while True:
            times.append((yield arrivals.get()).time)

    result = run(latecomer, [claim(0, 100, 300, pickup_service=20, dropoff_service=20)])
    assert (times, result.claims["delivered"][0]) == (heard, 340)


@pytest.mark.parametrize("seed", range(20))
def test_watching_changes_nothing_that_other_processes_do(seed):
    day = random_scenario(seed).with_processes([meddler])
    # A watched request puts `created` later within its instant, which the meddler would notice.
    watch = partial(listener, kinds=[kind for kind in EVENT_KINDS if kind != "requested"])
    runs = (desim.simulate(day, "insertion", seed, processes=more) for more in ([], [watch]))
    assert_same_run(*runs)


@pytest.mark.parametrize("seed", range(60))
def test_a_process_that_only_watches_changes_nothing(seed):
    day, dispatcher = random_scenario(seed, seed % 4 == 0), ("insertion", "greedy")[seed % 3 == 1]
    assert_same_run(
        desim.simulate(day, dispatcher, seed, processes=[listener]),
        desim.simulate(day, dispatcher, seed),
    )


def test_one_stove_gives_the_waiting_time_of_an_mg1_queue():
    def one_stove(model):
        stove, orders = simpy.Resource(model.env, 1), model.watch("created")

        def cook(claim):
            with stove.request() as turn:
                yield turn
                yield model.env.timeout(model.rng.uniform(100, 500))
            model.release(claim)

        while True:
            event = yield orders.get()
            model.hold(event.claim)
            model.env.process(cook(event.claim))

    keys = {
        "dispatch_interval": "on_arrival",
        "area": {"width": "1m", "height": "1m"},
        "claims": {"rate": "6/h", "until": "1500h"},
        "couriers": {"count": 30, "speed": "100m/s"},
    }
    claims = desim.simulate(desim.Scenario(keys), "greedy", processes=[one_stove]).claims
    rate, mean, variance = 1 / 600, 300, 400**2 / 12
    queueing = rate * (variance + mean**2) / (2 * (1 - rate * mean))  # Pollaczek and Khinchine
    waits = claims["picked_up"] - claims["created"] - mean
    assert waits.mean() == pytest.approx(queueing, rel=0.08)


@pytest.mark.parametrize(
    ("release", "early", "picked_up"), [(50, False, 150), (120, True, 120), (400, False, 400)]
)
def test_a_held_parcel_is_ready_when_released_and_no_dispatcher_knows(release, early, picked_up):
    def kitchen(model):
        order = (yield model.watch("created").get()).claim
        model.hold(order)
        yield model.env.timeout(release)
        model.release(order, early)

    def dispatch(gamble):
        assert gamble.history.ready.tolist() == [150]
        return gamble.match(-gamble.distances())

    result = run(kitchen, [claim(0, 100, 300, ready=150)], dispatcher=dispatch)
    assert result.claims.loc[0, ["ready", "picked_up"]].tolist() == [picked_up, picked_up]
    assert result.actions["action"].tolist() == ["hold", "release"]
    assert result.info.exact is False


@pytest.mark.parametrize("interval", ["10s", "on_arrival"])
def test_added_claims_are_served_like_those_of_a_table(interval):
    rng = np.random.default_rng(0)
    claims = [
        claim(7.5 * n, *rng.integers(0, 50, 2), id=f"n{n}", cancel_at=7.5 * n + 99)
        for n in range(150)
    ]

    def customers(model):
        for row in claims[1::3]:
            yield model.env.timeout(row["created"] - model.env.now)
            places = (row["source_x"], 0), (row["destination_x"], 0)
            model.add_claim(*places, id=row["id"], cancel_at=row["cancel_at"])

    keys, fleet = {"dispatch_interval": interval, "couriers.max_claims": 3}, [courier()] * 2
    rest = [row for row in claims if row not in claims[1::3]]
    added = run(customers, rest, fleet, keys, "insertion")
    whole = desim.simulate(scenario(claims, fleet, keys), "insertion")
    assert 0 < whole.metrics["cancelled"] < 150
    assert added.metrics == whole.metrics
    assert added.legs.equals(whole.legs)


def test_a_process_may_bring_all_the_claims_and_couriers():
    def everything(model):
        for number in range(100):
            yield model.env.timeout(1000)
            model.add_courier((0, number), end=model.env.now + 5, speed=2, max_claims=number + 1)
            model.add_claim((0, number), (100, number))

    result = run(everything, [], [])
    assert (result.claims["delivered"] - result.claims["created"]).tolist() == [50] * 100
    assert result.claims["courier"].tolist() == result.couriers["id"].tolist()


def test_a_claim_added_after_the_last_tick_wakes_the_dispatcher():
    def late(model):
        yield model.watch("shift_ended").get()
        model.add_claim((300, 0), (310, 0))

    result = run(late, couriers=[courier(), courier(9000, end=1001)])
    assert result.claims["delivered"].tolist() == [300, 1020]


@pytest.mark.parametrize(("time", "delivered"), [(55, 400), (110, 400), (200, 400)])
def test_a_pause_stops_the_courier_but_not_a_service(time, delivered):
    result = run(
        at(time, lambda model: model.pause("c0", 80)), [claim(0, 100, 300, pickup_service=20)]
    )
    assert result.claims["delivered"].tolist() == [delivered]
    pause = result.legs.query("kind == 'pause'").iloc[0]
    assert (pause["started"], pause["finished"]) == (
        120 if time == 110 else time,
        pause["started"] + 80,
    )
    assert result.metrics["distance_m"] == pytest.approx(300)


def test_a_paused_courier_is_given_nothing():
    result = run(at(1, lambda model: model.pause("c0", 95)), [claim(5, 0, 10)])
    assert result.claims["assigned"].tolist() == [100]


def test_a_pause_at_the_door_makes_no_second_arrival():
    def parking(model):
        arrivals = model.watch("arrived")
        while True:
            model.pause((yield arrivals.get()).courier, 30)

    assert run(parking).claims["delivered"].tolist() == [360]


@pytest.mark.parametrize("time", [55, 105])
def test_a_claim_that_is_handed_back_goes_to_another_courier(time):
    claims = [claim(0, 100, 300, pickup_service=20)]
    result = run(at(time, lambda model: model.refuse("q0")), claims, [courier(), courier(-100)])
    row = result.claims.loc[0]
    assert (row["courier"], row["refusals"], row["delivered"]) == ("c1", 1, time + 5 + 420)


def test_a_claim_handed_back_after_its_patience_has_ended_cancels():
    result = run(at(55, lambda model: model.refuse("q0")), [claim(0, 100, 300, cancel_at=20)])
    assert result.claims["cancelled"].tolist() == [55]


def test_cancelling_turns_the_courier_back_and_ending_a_shift_does_not():
    cancelled = run(at(55, lambda model: model.cancel("q0")))
    assert (cancelled.metrics["cancelled"], cancelled.metrics["distance_m"]) == pytest.approx(
        (1, 55)
    )
    ended = run(at(55, lambda model: model.end_shift("c0")), [claim(0, 100, 300), claim(400, 0, 1)])
    assert ended.claims["status"].tolist() == ["delivered", "waiting"]
    assert (ended.couriers["end"][0], ended.metrics["overtime_s"]) == (55, 245)


def test_a_quote_counts_the_work_in_hand_and_the_queue():
    def quoting(model):
        orders = model.watch("created")
        while True:
            order = (yield orders.get()).claim
            model.record("quotes", quote=model.quote(order))

    claims = [claim(0, 100, 300), claim(20, 300, 0), claim(30, 50, 60)]
    result = run(quoting, claims)
    assert result.tables["quotes"]["quote"].tolist() == [300, 600, 660]
    assert result.claims["delivered"].tolist() == [300, 600, 660]
    assert run(quoting, couriers=[]).tables["quotes"]["quote"].tolist() == [math.inf]


def test_random_numbers_are_paired_across_dispatchers_and_apart_from_each_other():
    def dice(model):
        deliveries = model.watch("delivered")
        model.record("own", draw=model.rng.random())
        while True:
            order = (yield deliveries.get()).claim
            model.record("draws", claim=order, draw=model.rng_for(order).random())

    day = desim.load_scenario("easy", {"horizon": "1h"})
    one, other = (desim.simulate(day, who, processes=[dice, dice]) for who in ("greedy", "random"))
    assert one.tables["own"].equals(other.tables["own"])
    assert one.tables["own"]["draw"].nunique() == 2
    both = set(one.tables["draws"]["claim"]) & set(other.tables["draws"]["claim"])
    draws = [
        set(r.tables["draws"].query("claim in @both", local_dict={"both": both})["draw"])
        for r in (one, other)
    ]
    assert draws[0] == draws[1] != set()


def test_what_processes_did_and_recorded_is_saved(tmp_path):
    def diary(model):
        model.record("notes", value=1)
        yield model.env.timeout(5)
        model.record("notes", value="=two", who=model.couriers[0])
        model.pause("c0", 3)

    result = run(diary)
    loaded = desim.load_run(result.save(tmp_path / "run"))
    assert loaded.info.processes == ["diary"]
    assert loaded.tables["notes"].equals(result.tables["notes"])
    assert loaded.actions.equals(result.actions)
    assert desim.simulate(scenario([], [])).actions is None


class TwoParts(Exception):
    def __init__(self, one, two):
        super().__init__(one + two)


def crash(_):
    raise TwoParts("burnt ", "toast")


@pytest.mark.parametrize(
    ("deed", "words"),
    [
        (crash, "TwoParts: burnt toast"),
        (lambda model: model.release("q0"), "is not held"),
        (lambda model: model.cancel("q0"), "has been picked up"),
        (lambda model: model.refuse("q0"), "has been picked up"),
        (lambda model: model.hold("q7"), "no claim of this run"),
        (lambda model: model.pause("c0", -1), "finite number of seconds"),
        (lambda model: model.watch("deliverd"), "Did you mean 'delivered'"),
        (lambda model: model.add_claim((0, math.nan), (0, 0)), "finite metres"),
        (lambda model: model.add_claim((0, 0), (0, 0), id="q0"), "already"),
        (lambda model: model.add_claim((0, 0), (0, 0), ready=5), "from now"),
        (lambda model: model.add_claim((0, 0), (0, 0), wieght=5), "Did you mean 'weight'"),
        (lambda model: model.add_courier((0, 0), type="van"), "no courier type"),
        (lambda model: model.record("../up", a=1), "is a word"),
    ],
)
def test_a_fault_is_named_with_its_file_and_line(deed, words):
    with pytest.raises(desim.ProcessError, match=words) as raised:
        run(at(150, deed))
    assert "failed at 150 s" in str(raised.value)
    assert "test_processes.py, line" in str(raised.value)


def test_a_process_that_ticks_for_ever_is_told_that_it_needs_a_horizon():
    def metronome(model):
        while True:
            yield model.env.timeout(600)
            model.record("beats")

    with pytest.raises(desim.ProcessError, match=r"'metronome'.*horizon"):
        run(metronome, overrides={"dispatch_interval": "10min"})
    assert len(run(metronome, overrides={"horizon": "1h"}).tables["beats"]) == 6


def test_a_parcel_that_is_never_released_is_named():
    forgetful = at(1, lambda model: model.hold("q0"))
    with pytest.raises(desim.ProcessError, match="'q0' is held and never released"):
        run(forgetful)
    cut = run(forgetful, overrides={"horizon": "1h"})
    assert cut.claims.loc[0, ["status", "ready"]].tolist() == ["in_progress", 3600]


def test_a_timer_that_nobody_waits_for_keeps_nothing_alive():
    def impatient(model):
        yield model.watch("delivered").get() | model.env.timeout(1e9)

    assert run(impatient).ticks["time"].max() < 400
