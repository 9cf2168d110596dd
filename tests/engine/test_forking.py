"""Forks go on as their originals do, and imagined runs know nothing of the true future."""

import contextlib
from copy import deepcopy

import numpy as np
import pandas as pd
import pytest
from chaos import chaotic_run, finish, meddler, random_scenario
from small import assert_same_run, claim, courier, scenario

import desim
from desim.registry import load_dispatcher


def stepped(day, seed, ticks, dispatch):
    simulation = desim.Simulation(day, seed)
    while simulation.gamble is not None and simulation.gamble.tick < ticks:
        simulation.step(dispatch(simulation.gamble))
    return simulation


@pytest.mark.parametrize("seed", range(80))
def test_a_fork_at_any_tick_ends_as_the_original(seed):
    day, answers = random_scenario(seed, streets=seed % 2 == 0), []
    day = day.with_processes([meddler] * (seed % 5 == 0))
    whole = chaotic_run(day, seed, lambda assignment: answers.append(assignment.by_number()))
    simulation, rng = desim.Simulation(day, seed, "chaos"), np.random.default_rng(seed)
    for answer in answers:  # Those that were refused are left out, and must have left no trace.
        if rng.random() < 0.1:
            simulation, original = simulation.fork(), simulation
            with contextlib.suppress(desim.IllegalAssignment):
                original.step(desim.Assignment())
        simulation.step(answer)
    assert_same_run(finish(simulation), whole)


@pytest.mark.parametrize(
    ("name", "overrides", "dispatcher"),
    [
        ("city", {"claims.until": "3h"}, "lookahead"),
        ("city", {"claims.until": "3h"}, "random"),
        ("warehouse", {"claims.until": "2h", "charging.below": 0.6}, "greedy"),
    ],
)
def test_forks_of_bundled_days(name, overrides, dispatcher):
    dispatch = load_dispatcher(dispatcher)
    simulation = stepped(desim.load_scenario(name, overrides), 0, 290, dispatch)
    twin, copied = simulation.fork(), deepcopy(dispatch)
    assert_same_run(finish(simulation, dispatch), finish(twin, copied))


def test_a_process_with_a_memory_outside_it_cannot_be_forked():
    calls = []

    def restless(model):
        calls.append(1)
        yield model.env.timeout(5)
        model.pause("c0", len(calls))

    day = scenario([claim(0, 100, 300)], [courier()]).with_processes([restless])
    with pytest.raises(desim.ProcessError, match="cannot be forked"):
        stepped(day, 0, 3, load_dispatcher("greedy")).fork()


def test_a_refused_assignment_can_be_tried_again():
    simulation = desim.Simulation(scenario([claim(0, 100, 300), claim(0, 0, 5)], [courier()]))
    gamble = simulation.gamble
    for wrong in (
        desim.Assignment({"q0": "c0", "q1": "c0"}),
        desim.Assignment({0: 0}).reposition(0, 1, 1),
    ):
        with pytest.raises(desim.IllegalAssignment):
            simulation.step(wrong)
        assert simulation.gamble is gamble
        assert gamble.fleet[0].route == ()
    simulation.step(desim.Assignment({"q1": "c0"}))
    assert finish(simulation).claims["delivered"].tolist() == [305, 5]


def two_futures(other):
    """Days that are the same up to 600 s, as far as a dispatcher can tell."""
    rng, later = np.random.default_rng(0), np.random.default_rng(other)
    claims = [claim(20 * n, *rng.integers(0, 200, 2), cancel_at=20 * n + 150) for n in range(30)]
    for row in claims:
        row["cancel_at"] += later.uniform(0, 900) * (row["cancel_at"] > 600)
    claims += [claim(601 + later.uniform(0, 900), 5, 9, cancel_at=9000) for _ in range(9 + other)]
    couriers = [courier(), courier(50), *[courier(start=700 + other)] * (1 + other)]
    rain = [{"start": f"{1200 + 99 * other}s", "end": "1h", "factor": 0.3}]
    keys = {"couriers.max_claims": 2, "travel.slowdowns": rain, "claims.dropoff_service": "9s"}
    return scenario(claims, couriers, keys)


def test_changing_the_true_future_changes_nothing_that_is_imagined():
    gambles = [stepped(two_futures(n), n, 60, load_dispatcher("insertion")) for n in (0, 3)]
    one, other = (finish(each.gamble.imagine(7)) for each in gambles)
    assert_same_run(one, other)
    assert one.scenario.tables.claims is None
    assert len(one.couriers) == 2
    assert (one.claims["created"] > 600).sum() > 60
    assert finish(gambles[0].gamble.imagine(8)).metrics != one.metrics


@pytest.mark.parametrize("seed", range(60))
def test_an_imagined_run_starts_from_the_same_gamble_and_leaves_the_real_one_alone(seed):
    day, dispatch = random_scenario(seed, seed % 3 == 0), load_dispatcher("insertion")
    day = day.with_processes([meddler] * (seed % 4 == 1))
    simulation = stepped(day, seed, 12, dispatch)
    if (gamble := simulation.gamble) is None:
        return
    imagined = gamble.imagine(seed, ahead=300)
    seen = imagined.gamble
    assert (seen.now, list(seen.claims.id)) == (gamble.now, list(gamble.claims.id))
    for name in ("id", "claims", "aboard", "paused"):
        assert list(getattr(seen.fleet, name)) == list(getattr(gamble.fleet, name))
    assert seen.fleet.position == pytest.approx(gamble.fleet.position)
    rounding = day.settings.travel.round_up + 1e-6  # The rest of a leg is a leg of its own.
    assert seen.fleet.free_at == pytest.approx(gamble.fleet.free_at, abs=rounding)
    aboard = [s.claim.id for c in gamble.orders for s in c.route if s.kind == "dropoff"]
    outcome = finish(imagined).claims.set_index("id").loc[aboard]
    assert outcome["status"].isin(["delivered", "cancelled", "in_progress"]).all()
    assert not (outcome["delivered"] < gamble.now).any()
    assert_same_run(finish(simulation), desim.simulate(day, "insertion", seed))


def test_with_nothing_hidden_and_nothing_ahead_the_imagined_day_is_the_real_one():
    rng = np.random.default_rng(1)
    claims = [claim(0, *rng.integers(0, 300, 2), ready=rng.integers(400)) for _ in range(20)]
    keys = {"couriers.max_claims": 3, "claims.pickup_service": "25s", "rules.pickup_exit": "4s"}
    for ticks in range(3, 60, 4):
        simulation = stepped(
            scenario(claims, [courier()] * 3, keys), 0, ticks, load_dispatcher("insertion")
        )
        imagined, real = finish(simulation.gamble.imagine(ahead=0)), finish(simulation)
        pd.testing.assert_series_equal(imagined.claims["delivered"], real.claims["delivered"])
        assert imagined.metrics["distance_m"] == pytest.approx(real.metrics["distance_m"])
