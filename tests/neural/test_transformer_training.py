import numpy as np
import pandas as pd
import pytest
import torch
from small import claim, courier, scenario
from tensorboard.backend.event_processing.event_accumulator import EventAccumulator

import desim
from desim.dispatchers.neural.transformer import cloning, ppo
from desim.dispatchers.neural.transformer.learner import TransformerLearner
from desim.dispatchers.neural.transformer.options import Options
from desim.dispatchers.neural.transformer.policy import Policy
from desim.dispatchers.neural.transformer.rollout import play_together
from desim.dispatchers.neural.weights import load_weights
from desim.statistics.measures import CR, CTD
from desim.training import loop, train
from desim.training.scores import mean_scores

CPU = torch.device("cpu")
SMALL = desim.Scenario(
    {
        "horizon": "30min",
        "dispatch_interval": "1min",
        "area": {"width": "3km", "height": "3km"},
        "claims": {"rate": "150/h", "patience": "5min"},
        "couriers": {"count": 12, "speed": "10m/s"},
    }
)
QUICK = {"days": 2, "validation_days": 1, "test_days": 2, "baselines": ["hungarian"]}
QUICK |= {"iterations": 4, "cloning": 0.5}


def scores_of(dispatcher, days):
    return mean_scores([desim.simulate(SMALL, dispatcher, day).metrics for day in days])


@pytest.fixture
def no_plot(monkeypatch):
    monkeypatch.setattr(loop, "save_training_plot", lambda *arguments: None)


def learn(day, **options):
    options = Options(**options)
    learner = TransformerLearner(lambda _: day, options, CPU, 0)
    for iteration in range(options.iterations):
        learner.improve(np.random.default_rng(iteration), iteration / options.iterations)
    return mean_scores(learner.play(learner.policy(), range(10)))


def test_gae_is_the_weighted_sum_of_errors():
    rewards, values, discounts, traces = np.random.default_rng(0).random((4, 6))
    values = np.append(values, 3.0)
    errors = rewards + discounts * values[1:] - values[:-1]
    expected = [
        sum(errors[k] * np.prod((discounts * traces)[t:k]) for k in range(t, 6)) for t in range(6)
    ]
    assert ppo.advantages_of(rewards, values, discounts, traces) == pytest.approx(expected)


@pytest.mark.parametrize(("horizon", "returns"), [("100s", [1 + 8 / 2]), (None, [1 + 1 / 2, 1])])
def test_a_horizon_with_parcels_aboard_is_bootstrapped_and_discounts_go_by_time(horizon, returns):
    day = scenario([claim(0, 0, 500), claim(60, 0, 500)], [courier()] * 2, {"horizon": horizon})
    options = Options(terms={"assigned": 1}, half_life="60s", trace_half_life="1000y")
    policy = Policy(options, CPU)
    policy.network.skip[-1].bias.data.fill_(-1e4)
    (play,) = play_together(policy, lambda _: day, [0], options, np.random.default_rng(0), "gamble")
    _, advantages = ppo.appraise(play, ppo.Spread(mean=8, deviation=0), options)
    assert advantages + 8 == pytest.approx(returns)


def test_a_teachers_choice_beyond_the_candidates_is_no_lesson_in_skipping():
    day = scenario([claim(0, 0, 5)] * 3, [courier(0), courier(1), courier(900)], {"horizon": "5s"})
    options = Options(candidates=2, teacher="greedy")
    ((_, turns),) = cloning.watch(day, 0, options)
    assert turns.choices[:2].tolist() == [0, 1]
    assert turns.legal[:, :-1].any(1).tolist() == [True, True, False]


def test_insertions_into_open_orders_are_lessons_too():
    day = scenario([claim(0, 0, 100), claim(10, 40, 60)], [courier()], {"couriers.max_claims": 2})
    for teacher, choice in [("insertion", 0), ("hungarian", -1)]:
        assert cloning.watch(day, 0, Options(teacher=teacher))[1].turns.choices == [choice]


def test_a_clone_matches_its_teacher():
    ours = learn(SMALL, cloning=1, iterations=3, minibatch=24)
    theirs = scores_of("hungarian", range(10))
    assert ours[CR] == pytest.approx(theirs[CR], abs=0.025)
    assert ours[CTD] == pytest.approx(theirs[CTD], rel=0.07)


def test_ppo_learns_from_scratch_what_the_reward_asks_for():
    near, none = (
        learn(SMALL, cloning=0, iterations=6, minibatch=32, terms=terms, half_life="30s")
        for terms in ({"assigned": 1, "delay": -0.4}, {"assigned": -1})
    )
    assert near[CR] > scores_of("random", range(10))[CR] + 0.05
    assert none[CR] == 0


def test_a_training_leaves_usable_weights_logs_and_a_plot(tmp_path):
    (summary,) = train(SMALL, "transformer", tmp_path, options=QUICK)
    for name, dispatcher in [(CR, summary["dispatcher"]), (f"{CR}[hungarian]", "hungarian")]:
        assert summary[name] == pytest.approx(scores_of(dispatcher, [0, 1])[CR])
    history = pd.read_csv(tmp_path / "history.csv")
    assert history["loss/cloning"].notna().tolist() == [True, True, False, False]
    logged = EventAccumulator(str(tmp_path)).Reload()
    for name in ("kl", "entropy", "reward/assigned", f"validation/{CR}"):
        values = [event.value for event in logged.Scalars(name)]
        assert values == pytest.approx(history[name].dropna().tolist(), rel=1e-5)
    assert (tmp_path / "training.png").read_bytes().startswith(b"\x89PNG")


def test_a_resumed_training_equals_an_unbroken_one(tmp_path, monkeypatch, no_plot):
    def interrupt(line):
        if "iteration 3" in line:
            raise KeyboardInterrupt

    monkeypatch.setattr(loop, "_SECONDS_BETWEEN_CHECKPOINTS", 0)
    train(SMALL, "transformer", tmp_path / "whole", options=QUICK)
    with pytest.raises(KeyboardInterrupt):
        train(SMALL, "transformer", tmp_path / "broken", options=QUICK, report=interrupt)
    with pytest.raises(desim.InputError, match="size"):
        train(
            SMALL, "transformer", tmp_path / "broken", options=QUICK | {"size": "big"}, resume=True
        )
    train(SMALL, "transformer", tmp_path / "broken", options=QUICK, resume=True)
    for file in ("weights.safetensors", "final.safetensors"):
        whole, broken = (
            load_weights(tmp_path / at / file, "transformer") for at in ("whole", "broken")
        )
        np.testing.assert_equal(whole.arrays, broken.arrays)


@pytest.mark.parametrize(
    ("given", "message"),
    [
        ({"options": {"sise": "big"}}, "Did you mean 'size'"),
        ({"options": {"features": "distanse"}}, "Did you mean 'distance'"),
        ({"options": QUICK | {"teacher": "hungarain"}}, "Did you mean 'hungarian'"),
        ({"device": "tpu"}, "no device 'tpu'"),
        ({"scenario": scenario([claim(0, 0, 1)], []), "options": QUICK}, "nothing to learn"),
    ],
)
def test_bad_input_is_named_and_leaves_the_folder_free(tmp_path, given, message):
    with pytest.raises(desim.DesimError, match=message):
        train(**{"scenario": SMALL, "policy": "transformer", "out": tmp_path} | given)
    assert not list(tmp_path.iterdir())


def test_training_asks_nothing_that_apples_mps_lacks(monkeypatch):
    """It has no doubles, and no kernels for lists of tensors."""

    class NoDoubles(torch.overrides.TorchFunctionMode):
        def __torch_function__(self, function, types, arguments=(), options=None):
            result = function(*arguments, **options or {})
            assert getattr(result, "dtype", None) != torch.float64, function
            return result

    for name in ("_has_foreach_support", "_device_has_foreach_support"):
        monkeypatch.setattr(torch.nn.utils.clip_grad, name, lambda *_: False)
    learner = TransformerLearner(lambda _: SMALL, Options(**QUICK), CPU, 0)
    before = {name: array.copy() for name, array in learner.weights().arrays.items()}
    with NoDoubles():
        for share in (0.0, 0.75):  # cloning, then PPO
            learner.improve(np.random.default_rng(0), share)
    assert any((array != before[name]).any() for name, array in learner.weights().arrays.items())
