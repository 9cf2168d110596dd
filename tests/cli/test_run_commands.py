import json
import os
import pty
import subprocess
import sys
from contextlib import suppress

import pytest
from small import claim, command, courier, invoke, scenario

import desim
from desim.registry import BUILT_IN

SHORT = ("easy", "--set", "horizon=1h")
NOISY = """
import os
import desim

print("loading")

def dispatch(gamble):
    print("thinking")
    os.write(1, b"from below")
    return desim.Assignment()
"""


def printed(*arguments):
    return invoke(*arguments).stdout


def test_json_is_alone_on_stdout_and_nothing_heavy_is_imported(tmp_path):
    heavy = ("pandas", "scipy.stats", "duckdb", "pyproj", "networkx", "matplotlib", "torch", "rich")
    check = f"    assert not set({heavy}) & set(__import__('sys').modules)\n    return"
    (tmp_path / "noisy.py").write_text(NOISY.replace("    return", check))
    done = command("run", *SHORT, "-d", "noisy.py:dispatch", "--json", cwd=tmp_path)
    assert json.loads(done.stdout)["click_to_delivery_s"] is None
    assert "loading" in done.stderr and "from below" in done.stderr and "\x1b" not in done.stderr


def test_a_terminal_gets_a_progress_bar():
    ours, theirs = pty.openpty()
    words = [sys.executable, "-m", "desim", "run", *SHORT, "-d", "greedy", "--json"]
    with subprocess.Popen(
        words, stdout=subprocess.PIPE, stderr=theirs, env=os.environ | {"TERM": "xterm"}
    ) as process:
        os.close(theirs)
        shown = b""
        with suppress(OSError):  # The terminal closes with the process.
            while chunk := os.read(ours, 10_000):
                shown += chunk
        assert json.load(process.stdout)["claims"] == 600
    os.close(ours)
    assert b"Simulating" in shown


def test_a_run_folder_repeats_with_its_dispatcher_and_seed(tmp_path):
    first = printed("run", *SHORT, "-d", "greedy", "--seed", 7, "--out", tmp_path / "a", "--json")
    assert printed("run", tmp_path / "a", "--json") == first
    assert printed("run", tmp_path / "a", "--json", "--seed", 0) != first
    assert json.loads(first) == desim.load_run(tmp_path / "a").metrics


def test_a_run_folder_never_chooses_code_to_run(tmp_path):
    (tmp_path / "noisy.py").write_text(NOISY)
    printed("run", *SHORT, "-d", f"{tmp_path}/noisy.py:dispatch", "--out", tmp_path / "a")
    with pytest.raises(desim.InputError, match="Name the dispatcher with -d"):
        printed("run", tmp_path / "a")


def test_the_target_is_checked_before_the_run(tmp_path):
    (tmp_path / "file").write_text("mine")
    for out in (tmp_path, tmp_path / "file" / "below"):
        with pytest.raises(desim.InputError, match="Choose another path"):
            printed("run", "no-such-scenario", "--out", out, "--overwrite")


def test_the_summary_splits_and_explains_and_keeps_text_as_text():
    claims = [claim(0, 10, 30, priority=1), claim(0, 0, 5, priority=0, weight=9, cancel_at=50)]
    couriers = [courier(type="[red]van"), courier(900, type="bike")]
    day = scenario(claims, couriers, {"name": "[/b]\x1b[2J", "couriers.capacity": 2})
    lines = [line.split() for line in desim.simulate(day, "greedy").summary().splitlines()]
    assert lines[0][0] == r"[/b]\x1b[2J"
    assert lines[2][-1] == "50.0%" and lines[3][-2:] == ["30", "s"]
    assert ["0", "1", "0.0%", "-", "-"] in lines
    assert ["[red]van", "1", "1", "30", "s", "0.0%"] in lines
    assert ["no", "courier", "may", "take", "it", "1"] in lines


def test_validate_says_what_the_day_holds():
    text = printed("validate", *SHORT, "--set", "couriers.capacity=0")
    assert "600, from 05:00 to 05:59" in text
    assert "No courier may take 600 of the claims" in text


def test_validate_finds_faults_that_only_a_drawn_day_shows():
    with pytest.raises(desim.InputError, match="years long"):
        printed("validate", "city", "--set", "claims.preparation=100y")


def test_validate_checks_every_dispatcher_that_is_named():
    with pytest.raises(desim.DispatcherError, match="no such dispatcher"):
        invoke("validate", *SHORT, "-d", "gredy", "-d", "greedy")


def test_list_shows_scenarios_dispatchers_and_plug_ins(tmp_path, monkeypatch):
    (info := tmp_path / "theirs-1.dist-info").mkdir()
    (info / "METADATA").write_text("Name: theirs\nVersion: 1\n")
    (info / "entry_points.txt").write_text("[desim.dispatchers]\nclever = theirs:Clever\n")
    monkeypatch.syspath_prepend(tmp_path)
    text = printed("list")
    assert all(word in text for word in (*BUILT_IN, "hard-pooled", "scale=100km", "theirs:Clever"))
    assert "weights, completion=1.0, lost_claim" in text


def test_help_cuts_no_command_s_summary_short():
    assert "..." not in command("--help").stdout.partition("Commands:")[2]


@pytest.mark.parametrize("code", ["exit()", "def dispatch(gamble): exit()"])
def test_a_dispatcher_that_exits_has_crashed(tmp_path, code):
    (tmp_path / "quits.py").write_text(f"from sys import exit\n{code}\n")
    with pytest.raises(desim.DispatcherError, match=r"called exit\(\) .*quits.py, line 2"):
        printed("run", *SHORT, "-d", f"{tmp_path}/quits.py:dispatch")


def test_being_terminated_within_a_dispatcher_ends_a_comparison(tmp_path):
    code = "import signal\ndef dispatch(gamble): signal.raise_signal(signal.SIGTERM)\n"
    (tmp_path / "ended.py").write_text(code)
    done = command("compare", *SHORT, "-d", "ended.py:dispatch", "-j1", "--no-cache", cwd=tmp_path)
    assert (done.returncode, done.stdout, done.stderr) == (143, "", "")


@pytest.mark.parametrize(
    ("words", "message"),
    [
        ("run easy -d greedy -d random", "takes one dispatcher"),
        ("size easy --target CR>=0.5 -d greedy -d random", "takes one dispatcher"),
        ("run easy -d my.own:Best", "For a file, write my/own.py:Best"),
        ("run easy --set speed=5km/h", "Did you mean 'couriers.speed'"),
        ("run easy --set couriers.speed=12,5km/h", "decimal point"),
        ("run delft", "Did you mean 'scenarios/delft.toml'"),
        ("run scenarios/delf.toml", "Did you mean 'scenarios/delft.toml'"),
        ("run scenarios", "such as scenarios/delft.toml"),
        ("run mine.py", "goes after -d"),
        ("init --from scenarios", "scenarios: it is a folder"),
        ("init --from orders.csv", r"orders.csv: no such file.$"),
        ("init --from latin.csv", "Add it as --set claims.encoding=VALUE"),
    ],
)
def test_everyday_slips_are_named(tmp_path, monkeypatch, words, message):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "scenarios").mkdir()
    (tmp_path / "scenarios" / "delft.toml").touch()
    (tmp_path / "mine.py").touch()
    (tmp_path / "latin.csv").write_text("Länge;Breite\n1;2\n", "cp1252")
    with pytest.raises(desim.DesimError, match=message):
        printed(*words.split())
