"""Interruptions and failures while writing, and files that must open in every later version."""

import errno
import os
import signal
import subprocess
import sys
from pathlib import Path

import pandas as pd
import pytest
from small import claim, courier, scenario

import desim
from desim import saving

FORMAT_1 = Path(__file__).parent / "format-1"
# A dispatcher file that has the process signal itself: while simulating, or on writing a file.
SABOTEUR = """
import os
import pandas as pd
import desim

write = pd.DataFrame.to_parquet

def dispatch(gamble, number, during):
    def write_and_signal(frame, path, **options):
        write(frame, path, **options)
        if path.name == during:
            os.kill(os.getpid(), number)

    pd.DataFrame.to_parquet = write_and_signal
    if during == "run":
        os.kill(os.getpid(), number)
    return desim.Assignment()
"""


@pytest.fixture(scope="module")
def result():
    return desim.simulate(scenario([claim(0, 10, 30)], [courier()]), "greedy")


@pytest.fixture
def earlier(result, tmp_path):
    folder = result.save(tmp_path / "runs" / "a")
    (folder / "notes.txt").write_text("mine")
    return folder


def contents(folder):
    return {path: path.read_bytes() for path in folder.rglob("*") if path.is_file()}


def overwrite_with(dispatcher, earlier, prepare):
    words = [
        "run",
        "easy",
        "--set",
        "horizon=1h",
        "-d",
        dispatcher,
        "--out",
        earlier,
        "--overwrite",
    ]
    launch = f"import resource, signal; from desim.cli import main; {prepare}; main()"
    return subprocess.run([sys.executable, "-c", launch, *words], capture_output=True, text=True)


@pytest.mark.parametrize(
    ("number", "during", "status"),
    [
        (signal.SIGINT, "run", 130),
        (signal.SIGTERM, "legs.parquet", 143),
        (signal.SIGKILL, "ticks.parquet", -9),
    ],
)
def test_a_signal_leaves_no_finished_run_and_harms_none(earlier, tmp_path, number, during, status):
    (tmp_path / "saboteur.py").write_text(SABOTEUR)
    before = contents(earlier)
    dispatcher = f"{tmp_path}/saboteur.py:dispatch:number={number:d},during={during}"
    done = overwrite_with(dispatcher, earlier, "signal.signal(2, signal.default_int_handler)")
    assert (done.returncode, done.stdout, done.stderr.strip()) == (status, "", "")
    assert contents(earlier) == before
    assert list(earlier.parent.rglob("run.json")) == [earlier / "run.json"]
    assert number == signal.SIGKILL or list(earlier.parent.iterdir()) == [earlier]


def test_running_out_of_room_names_the_path_and_harms_nothing(earlier):
    before = contents(earlier.parent)
    done = overwrite_with(
        "greedy", earlier, "resource.setrlimit(resource.RLIMIT_FSIZE, (9000,) * 2)"
    )
    assert done.returncode == 2
    assert done.stderr == f"Error: {earlier}: {os.strerror(errno.EFBIG)}.\n"
    assert contents(earlier.parent) == before


@pytest.mark.parametrize("failing", [1, 2])
def test_an_interruption_of_the_swap_puts_the_earlier_run_back(
    result, earlier, failing, monkeypatch
):
    before, rename, calls = contents(earlier.parent), Path.rename, []

    def interrupted(path, target):
        calls.append(path)
        if len(calls) == failing:
            raise KeyboardInterrupt
        return rename(path, target)

    monkeypatch.setattr(Path, "rename", interrupted)
    with pytest.raises(KeyboardInterrupt):
        result.save(earlier, overwrite=True)
    assert contents(earlier.parent) == before


def test_output_that_appears_meanwhile_is_not_overwritten(result, tmp_path):
    with (
        pytest.raises(desim.InputError, match="already exists"),
        saving.new_folder(tmp_path / "a", "run.json"),
    ):
        result.save(tmp_path / "a")
    assert desim.audit(tmp_path / "a") == []


def test_a_scenario_of_format_1_still_gives_its_run():
    stored = desim.load_run(FORMAT_1 / "run")
    for source in (FORMAT_1, FORMAT_1 / "run"):
        again = desim.simulate(source, "insertion")
        columns = ["id", "status", "courier", "assigned", "picked_up", "delivered"]
        pd.testing.assert_frame_equal(
            again.claims[columns], stored.claims[columns], check_dtype=False
        )


def test_a_run_of_format_1_still_opens(tmp_path):
    stored = desim.load_run(FORMAT_1 / "run")
    assert stored.claims["delivered"].tolist()[:2] == [320, 550]
    assert "66.7%" in stored.summary()
    assert desim.audit(stored) == []
    assert (desim.export(stored, tmp_path) / "claims.csv").is_file()
