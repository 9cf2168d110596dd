"""The same results from one process, several, and a cluster; also when they are killed."""

import os
import shutil
import signal
import subprocess
import sys
import time
from contextlib import closing
from pathlib import Path

import pandas as pd
import pytest

import desim
from desim.dispatchers.greedy import Greedy
from desim.experiments.runs.cluster import Cluster
from desim.experiments.runs.jobs import Setup, carry_out_packed
from desim.experiments.runs.packing import pack

TICKS_SEEN = []
TIRING = """
import json, desim, memory
from desim.dispatchers.greedy import Greedy

class Tiring:
    def __init__(self, weights):
        self.ticks = json.load(open(weights))

    def __call__(self, gamble):
        memory.seen.append(gamble.tick)
        return Greedy()(gamble) if len(memory.seen) < self.ticks else desim.Assignment()
"""
OWN = "own/tiring.py:Tiring:weights=own/ticks.json"


class Tiring:
    """Stops work after 60 ticks, which it counts both in itself and in its module."""

    def __init__(self):
        self.ticks = 0

    def __call__(self, gamble):
        self.ticks += 1
        TICKS_SEEN.append(gamble.tick)
        return Greedy()(gamble) if max(self.ticks, len(TICKS_SEEN)) < 60 else desim.Assignment()


@pytest.fixture
def own(write):
    write("own/tiring.py", TIRING)
    write("own/memory.py", "seen = []")
    write("own/ticks.json", "60")


@pytest.fixture(scope="module")
def cluster():
    distributed = pytest.importorskip("distributed")
    quiet = {"dashboard_address": "127.0.0.1:0", "scheduler_kwargs": {"dashboard": False}}
    quiet |= {"host": "127.0.0.1", "scheduler_port": 0, "silence_logs": 50}
    with distributed.LocalCluster(n_workers=2, threads_per_worker=1, **quiet) as cluster:
        yield cluster


def test_one_worker_two_and_a_cluster_agree_and_no_state_carries_over(town, own, cluster):
    def compare(**how):
        return desim.compare(town, ["random", OWN, Tiring()], 4, cache=False, **how)

    alone = compare(workers=1)
    assert not alone.failed
    assert Tiring.__call__.__globals__["TICKS_SEEN"] == []
    assert alone.values[OWN] == alone.values["Tiring"]
    assert alone.series(OWN, "delivered").min() > 10
    assert compare(workers=2) == alone
    assert compare(scheduler=cluster.scheduler_address) == alone


def test_workers_need_none_of_the_files(town, own, write, cluster):
    desim.simulate(town, "greedy").claims[["created", "source_x", "source_y"]].assign(
        destination_x=0, destination_y=0
    ).to_csv("own/log.csv", index=False)
    logged = town.with_overrides({"claims.file": "own/log.csv"})
    expected = desim.compare(logged, OWN, 3, workers=1, cache=False)
    found = desim.compare(
        logged,
        OWN,
        3,
        scheduler=cluster.scheduler_address,
        progress=lambda done, asked: done or shutil.rmtree("own"),
    )
    assert not Path("own").exists()
    assert found == expected


def test_code_and_data_beside_a_dispatcher_reach_workers_and_hidden_files_do_not(
    town, write, cluster
):
    beside = """
    import importlib, pathlib, desim

    def dispatch(gamble):
        home = pathlib.Path(__file__).parent
        assert not (home / ".secret.json").exists()
        sign = importlib.import_module("rules.v1").SIGN * int((home / "data/sign.txt").read_text())
        return gamble.match(sign * gamble.distances())
    """
    write("own/beside.py", beside)
    write("own/rules/v1.py", "SIGN = 1")
    write("own/data/sign.txt", "-1")
    write("own/.secret.json", "")
    contender = pack("own/beside.py:dispatch").for_another_disk()
    shutil.rmtree("own")
    with closing(Cluster(cluster.scheduler_address, [Setup(town, None)])) as pool:
        outcome = pool.submit(carry_out_packed, pool.share(Setup(town, contender)), 0).result()
    nearest = desim.simulate(town, lambda gamble: gamble.match(-gamble.distances()))
    assert outcome == (nearest.metrics, None)


@pytest.mark.parametrize("told", ["NumPy 1.0 instead of", "another desim"])
def test_a_worker_of_another_version_is_named_and_avoided(town, cluster, caplog, told):
    def age():
        from desim.experiments.runs import jobs, versions

        jobs.as_it_was = jobs.carry_out, versions.versions
        jobs.carry_out, theirs = None, versions.versions() | {"NumPy": "1.0"}
        versions.versions = lambda: theirs
        if told == "another desim":
            del versions.versions

    def renew():
        from desim.experiments.runs import jobs, versions

        jobs.carry_out, versions.versions = jobs.as_it_was

    with cluster.get_client() as client:
        old, other = sorted(client.nthreads())
        client.run(age, workers=[old])
        found = desim.compare(town, "greedy", 30, scheduler=client, cache=False)
        client.run(age, workers=[other])
        with pytest.raises(desim.InputError, match=f"no worker .* {old} has {told}"):
            desim.compare(town, "greedy", 2, scheduler=client, cache=False)
        client.run(renew)
    assert found == desim.compare(town, "greedy", 30, workers=1)
    (warning,) = (record.message for record in caplog.records if record.name == "desim")
    assert old in warning and told in warning


def test_runs_go_on_when_every_dask_worker_is_replaced(town, cluster):
    def strike(done, asked):
        for worker in cluster.workers.values() if done == 5 else ():
            os.kill(worker.pid, signal.SIGKILL)

    found = desim.compare(town, "greedy", 9, scheduler=cluster.scheduler_address, progress=strike)
    assert found == desim.compare(town, "greedy", 9, workers=1, cache=False)


def test_losing_a_dask_worker_loses_no_result(town, cluster):
    victim = next(iter(cluster.workers.values())).pid

    def strike(done, asked):
        if done == 5:
            os.kill(victim, signal.SIGKILL)

    found = desim.compare(town, "greedy", 30, scheduler=cluster.scheduler_address, progress=strike)
    assert found == desim.compare(town, "greedy", 30, workers=1, cache=False)


def test_a_run_that_kills_its_process_is_the_only_loss(town):
    unlucky = town.day(2).claims["created"][0]

    def crashing(gamble):
        if len(gamble.claims) and gamble.claims.created[0] == unlucky:
            os._exit(1)
        return desim.Assignment()

    found = desim.compare(town, crashing, 3, workers=2)
    assert [(each.seed, "died" in each.error) for each in found.failed] == [(2, True)]
    assert found.mean("crashing", "CR").seeds == 2


def test_a_killed_sweep_resumes_without_repeating_a_run(town):
    words = [sys.executable, "-m", "desim", "sweep", "town.toml", "-d", "greedy", "--out", "out"]
    words += ["--vary", "couriers.count=1..10", "--seeds", "15", "--workers", "2"]

    def finished():
        return {path: path.stat().st_mtime_ns for path in Path("cache").glob("*/*.json")}

    with subprocess.Popen(words, stdout=subprocess.PIPE) as sweep:
        while len(finished()) < 40 and sweep.poll() is None:
            time.sleep(0.01)
        sweep.kill()
        sweep.communicate(timeout=30)  # The pipe closes once the workers have gone too.
    kept = finished()
    assert 40 <= len(kept) < 150
    assert not Path("out").exists()

    counts, grid = [], {"couriers.count": range(1, 11)}
    resumed = desim.sweep(town, grid, "greedy", 15, progress=lambda done, _: counts.append(done))
    assert counts[0] == len(kept)
    assert kept.items() <= finished().items()
    afresh = desim.sweep(town, grid, "greedy", 15, workers=1, cache=False)
    pd.testing.assert_frame_equal(resumed.runs, afresh.runs, check_exact=True)
