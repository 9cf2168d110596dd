import subprocess
import sys
import time

import numpy as np
import pytest
from small import claim, courier, scenario

import desim
from desim.statistics.measures import CR, CTD
from desim.training import Job, loop
from desim.training.learner import Learner, TrainingSettings

DAY = desim.load_scenario("easy", {"horizon": "10min"})
SETTINGS = TrainingSettings(validation_days=1, test_days=1, baselines=[])


class Peaking(Learner):
    """Its CR is best after its second iteration, each of which takes 10 s."""

    files = ("best", "last")

    def __init__(self, more=lambda done: {}):
        self.done, self.days, self.more = 0, [], more

    def improve(self, rng, progress):
        self.done += 1
        return {}

    def policy(self):
        return {"done": np.array(self.done)}

    state = policy

    def restore(self, state):
        self.done = int(state["done"])

    def play(self, policy, days):
        self.days += days
        done = int(policy["done"])
        return [{CR: 1 - abs(done - 2) / 10, CTD: 60.0, "lost_share": 0.0} | self.more(done)]

    def save(self, policy, path, origin):
        path.write_text(str(policy["done"]))
        return path.name


@pytest.fixture
def run(tmp_path, monkeypatch):
    def run(learner, seconds=45.0, resume=False, report=lambda line: None, day=DAY):
        monkeypatch.setattr(time, "monotonic", lambda: 10.0 * learner.done)
        job = Job(lambda seed: day, tmp_path, 0, seconds, "cpu", resume, report)
        return loop.run_training(job, learner, SETTINGS)

    monkeypatch.setattr(loop, "save_training_plot", lambda *arguments: None)
    return run


def test_the_best_checkpoint_is_selected_and_the_last_reported_beside_it(run, tmp_path):
    summary = run(learner := Peaking())
    assert (summary["iterations"], summary["selected_iteration"]) == (5, 2)
    assert (summary[CR], summary[f"{CR}[final]"]) == (1, 0.7)
    assert [(tmp_path / name).read_text() for name in learner.files] == ["2", "5"]
    assert learner.days == [1_000_000] * 5 + [0, 0]
    assert not {"lost_share", "priced_cost", "note"} & summary.keys()


def test_with_prices_the_cheapest_is_selected_and_lost_demand_is_shown(run):
    lines = []
    learner = Peaking(lambda done: {"priced_cost": 7.0 + abs(done - 4), "lost_share": 0.25})
    summary = run(learner, report=lines.append)
    assert (summary["selected_iteration"], summary["lost_share"]) == (4, 0.25)
    assert (summary["priced_cost"], summary["priced_cost[final]"]) == (7, 8)
    assert "CR 90.00%, CTD 1.00 min, Lost demand 25.00%" in lines[0]


def test_resuming_adds_time_and_keeps_an_earlier_best(run):
    run(Peaking(), seconds=25.0)
    summary = run(Peaking(), seconds=15.0, resume=True)
    assert (summary["iterations"], summary["selected_iteration"]) == (5, 2)


def test_a_policy_that_gained_nothing_says_so(run):
    learner = Peaking()
    learner.untrained = {"done": np.array(2)}
    assert "no better than its untrained start" in run(learner)["note"]


def test_a_replayed_log_is_not_passed_off_as_unseen_days(run):
    day = scenario([claim(0, 10, 20), claim(20, 30, 40)], [courier()])
    assert "test days were trained on" in run(Peaking(), day=day)["note"]


def test_a_damaged_checkpoint_is_named(run, tmp_path):
    (tmp_path / "checkpoint.safetensors").write_bytes(b"cut short")
    with pytest.raises(desim.InputError, match=r"checkpoint.safetensors is damaged.*Remove it"):
        run(Peaking(), resume=True)


def test_tables_train_without_the_learn_extra():
    program = (
        "import sys; sys.modules.update(torch=None, tensorboard=None, gymnasium=None)\n"
        "from desim.dispatchers.tabular import warehouse_learning, zone_learning"
    )
    assert subprocess.run([sys.executable, "-c", program], check=False).returncode == 0
