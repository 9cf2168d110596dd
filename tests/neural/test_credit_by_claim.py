import numpy as np
import pytest
import torch
from small import claim, courier, scenario

import desim
from desim.dispatchers.neural.transformer.credit import lessons_of
from desim.dispatchers.neural.transformer.learner import TransformerLearner
from desim.dispatchers.neural.transformer.options import Options
from desim.dispatchers.neural.transformer.policy import Policy
from desim.dispatchers.neural.transformer.rollout import play_together
from desim.dispatchers.neural.transformer.scarcity import Events, scarcity_at
from desim.dispatchers.neural.weights import load_weights
from desim.training import loop, train

CPU = torch.device("cpu")
BY_CLAIM = {"credit": "claim", "size": "tiny"}


def lessons(day, skip):
    """Of a policy that always waits, or never, and takes waiting to be worth nothing."""
    options = Options(**BY_CLAIM, waiting=0.5, scarcity=0, candidates=2)
    policy = Policy(options, CPU)
    policy.network.skip[-1].bias.data.fill_(skip)
    for parameter in policy.network.value[-1].parameters():
        parameter.data.zero_()
    (play,) = play_together(policy, lambda _: day, [0], options, np.random.default_rng(0), "claim")
    return lessons_of(play, options, sampled=True)


def test_a_farther_courier_is_worse_by_the_price_of_the_waiting():
    (lesson,) = lessons(scenario([claim(0, 0, 100)], [courier(10), courier(50)]), -1e4)
    near, far, _ = lesson.advantages[0]
    assert near - far == pytest.approx(0.5 * 40 / 100, abs=1e-5)


def test_a_claim_answers_for_what_a_later_one_would_gain_by_its_courier():
    day = scenario([claim(0, 60, 160), claim(0, 0, 100)], [courier(0)], {"horizon": "5s"})
    (lesson,) = lessons(day, -1e4)
    takes, _, waits = lesson.advantages[0]
    assert takes - waits == pytest.approx(-0.5 * 60 / 100, abs=1e-5)


@pytest.mark.parametrize(("cancel_at", "earned"), [(55, 0.5 * 0.5), (305, 0.5 * (1 - 0.05))])
def test_a_lost_claim_is_forgiven_up_to_a_job_of_its_waiting(cancel_at, earned):
    day = scenario([claim(0, 0, 100, cancel_at=cancel_at)], [courier()])
    assert lessons(day, 1e4)[-1].waiting_earned == pytest.approx([earned], abs=1e-5)


@pytest.mark.parametrize(("idle", "lost", "price"), [(10, 0, 0), (0, 1, 1), (5, 1, 1 / 3)])
def test_couriers_time_costs_what_claims_lose_without_it(idle, lost, price):
    """Half busy, and half of the claims lost: p = (1 - (1 - p) / 2) / 2."""
    times, ones = np.arange(2000.0), np.ones(2000)
    ticks = np.column_stack([times, idle * ones, 10 * ones])
    events = Events(ticks, np.column_stack([times, 0.8 * ones, 0 * ones]), times.repeat(lost))
    scarcity = scarcity_at(times, 100.0, events)
    assert [each[1000] for each in scarcity] == pytest.approx([price, 0.8, idle / 10], abs=0.01)


def kitchens(day):
    """A courier who is sent at once stands at the door for longer than the trip takes."""
    rng = np.random.default_rng(day)
    places = rng.uniform(0, 200, (60, 2, 2))
    claims = [
        claim(time, *map(tuple, ends), ready=time + rng.uniform(0, 600), cancel_at=time + 800)
        for time, ends in zip(np.sort(rng.uniform(0, 1800, 60)), places, strict=True)
    ]
    return scenario(claims, [courier((100, 100))] * 6, {"dispatch_interval": "1min"})


def test_from_scratch_it_learns_not_to_send_couriers_before_parcels_are_ready():
    options, days = Options(**BY_CLAIM, days=4, minibatch=32), [kitchens(day) for day in range(12)]
    learner = TransformerLearner(lambda day: days[day % 12], options, CPU, 0)
    for iteration in range(6):
        learner.improve(np.random.default_rng(iteration), iteration / 6)
    ours = learner.play(learner.policy(), range(4))
    theirs = [desim.simulate(days[day], "hungarian").metrics for day in range(4)]
    for name, sign in [("completion_rate", 1), ("click_to_delivery_s", -1)]:
        assert sign * np.mean([a[name] - b[name] for a, b in zip(ours, theirs, strict=True)]) > 0


def test_a_training_goes_on_from_earlier_weights(tmp_path, monkeypatch):
    monkeypatch.setattr(loop, "save_training_plot", lambda *arguments: None)
    quick = {"iterations": 1, "days": 1, "validation_days": 1, "test_days": 1, "baselines": []}
    day, start = kitchens(0), {"start": str(tmp_path / "first")}
    (first,) = train(day, "transformer", tmp_path / "first", options=quick | BY_CLAIM)
    (second,) = train(day, "transformer", tmp_path / "second", options=quick | start)
    played = desim.simulate(day, first["dispatcher"]).metrics["click_to_delivery_s"]
    assert second["click_to_delivery_s[untrained]"] == first["click_to_delivery_s"] == played
    assert load_weights(tmp_path / "second", "transformer").origin["credit"] == "claim"


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"credit": "claim", "features": "job"}, "needs a network with the `prospects`"),
        ({"start": "runs/first", "size": "big"}, "`size` is settled by"),
        (BY_CLAIM | {"reward": "sparse"}, "`reward` counts only with credit=gamble"),
        ({"waiting": 1.0}, "`waiting` counts only with credit=claim"),
    ],
)
def test_options_that_would_do_nothing_are_refused(tmp_path, options, message):
    with pytest.raises(desim.InputError, match=message):
        train(kitchens(0), "transformer", tmp_path, options=options)
