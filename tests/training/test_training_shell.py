import json
import sys
from types import SimpleNamespace

import pytest

from desim import InputError, training


@pytest.fixture(autouse=True)
def counting_policy(monkeypatch):
    def train(job, *, step=1):
        if step < 0:
            raise InputError("step is negative")
        total = step + (int((job.out / "total").read_text()) if job.resume else job.seed)
        (job.out / "total").write_text(str(total))
        return {"total": total}

    monkeypatch.setitem(sys.modules, "desim.dispatchers.counting", SimpleNamespace(train=train))
    monkeypatch.setitem(training.TRAINERS, "count", training.Trainer("counting:train", "total"))


def test_each_seed_has_a_folder_and_resumes_from_it(tmp_path):
    training.train("easy", "count", tmp_path, seed=3, seeds=2)
    resumed = training.train("easy", "count", tmp_path, seed=3, seeds=2, resume=True)
    assert resumed == [{"seed": 3, "total": 5}, {"seed": 4, "total": 6}]
    assert json.loads((tmp_path / "training.json").read_text())["summaries"] == resumed
    assert (tmp_path / "seed-4" / "total").read_text() == "6"
    assert (tmp_path / "seeds.png").exists()


def test_earlier_work_is_not_overwritten(tmp_path):
    training.train("easy", "count", tmp_path / "a")
    with pytest.raises(InputError, match="holds a training already"):
        training.train("easy", "count", tmp_path / "a")
    with pytest.raises(InputError, match="different 'scenario'"):
        training.train("hard", "count", tmp_path / "a", resume=True)
    with pytest.raises(InputError, match="not output of this kind"):
        training.train("easy", "count", tmp_path)
    assert (tmp_path / "a" / "total").read_text() == "1"


@pytest.mark.parametrize(
    ("policy", "keys", "message"),
    [
        ("cuont", {}, "Did you mean 'count'"),
        ("count", {"options": {"stpe": 2}}, "Did you mean 'step'"),
        ("count", {"options": {"step": -1}, "seeds": 2}, "step is negative"),
        ("count", {"resume": True}, "no training to resume"),
        ("count", {"seconds": 0}, "must be above zero"),
    ],
)
def test_a_refused_command_leaves_the_folder_free(tmp_path, policy, keys, message):
    with pytest.raises(InputError, match=message):
        training.train("easy", policy, tmp_path, **keys)
    assert not any(tmp_path.iterdir())
