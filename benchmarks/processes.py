"""What processes and forks cost.

processes.py             beside dvrpsim (the extra `benchmarks`), and forks of `city`
processes.py PYTHON      runs without processes, beside the desim that another Python has
"""

import json
import statistics
import subprocess
import sys
from collections.abc import Iterator
from functools import partial
from typing import Any

import numpy as np
import pandas as pd
import simpy
from measuring import cpu_seconds

import desim

CLAIMS, COURIERS, STOVES, REPEATS = 2000, 150, 36, 15
PLAIN_RUNS = [
    *(("easy", "greedy"), ("hard", "hungarian"), ("hard-pooled", "insertion")),
    *(("city", "greedy"), ("city", "hungarian"), ("warehouse", "greedy")),
]


def tables(claims: int, couriers: int) -> tuple[pd.DataFrame, pd.DataFrame]:
    """Five hours in a square of 6 km, with couriers at 18 km/h."""
    rng, ends = np.random.default_rng(0), ("source_x", "source_y", "destination_x", "destination_y")
    demand = pd.DataFrame({name: rng.uniform(0, 6000, claims) for name in ends}).assign(
        created=np.sort(rng.uniform(0, 5 * 3600, claims)),
        cooking=rng.uniform(120, 480, claims),
        pickup_service=60.0,
        dropoff_service=60.0,
    )
    fleet = pd.DataFrame({axis: rng.uniform(0, 6000, couriers) for axis in "xy"})
    return demand, fleet.assign(start=0.0, end=1e6, speed=5.0)


def kitchen(model: Any, stoves: int, seconds: list[float]) -> Iterator[simpy.Event]:
    stove, orders = simpy.Resource(model.env, stoves), model.watch("created")

    def cook(claim: Any) -> Iterator[simpy.Event]:
        with stove.request() as turn:
            yield turn
            yield model.env.timeout(seconds[claim.number])
        model.release(claim)

    while True:
        event = yield orders.get()
        model.hold(event.claim)
        model.env.process(cook(event.claim))


def ours(scenario: desim.Scenario, processes: list[Any]) -> tuple[float, float]:
    metrics = desim.simulate(scenario, "greedy", processes=processes).metrics
    return metrics["completion_rate"], metrics["click_to_delivery_s"]


def beside_dvrpsim() -> None:
    import dvrpsim_peer

    claims, couriers = tables(CLAIMS, COURIERS)
    for interval in (30.0, None):
        keys = {"dispatch_interval": f"{interval}s" if interval else "on_arrival"}
        keys["couriers"] = {"speed": "5m/s"}
        given = {
            "claims": claims.drop(columns="cooking"),
            "couriers": couriers.drop(columns="speed"),
        }
        scenario = desim.Scenario(keys, **given)
        for stoves in (None, STOVES):
            cooking = partial(kitchen, stoves=stoves, seconds=claims["cooking"].tolist())
            both = (
                partial(ours, scenario, [cooking] if stoves else []),
                partial(dvrpsim_peer.run, claims, couriers, interval, stoves),
            )
            found = [work() for work in both]
            seconds = np.median([list(map(cpu_seconds, both)) for _ in range(REPEATS)], axis=0)
            print(f"{keys['dispatch_interval']}, {'a' if stoves else 'no'} kitchen")
            for name, (rate, time), took in zip(("desim", "dvrpsim"), found, seconds, strict=True):
                print(f"  {name:8} CR {rate:.3f}  CTD {time:.3f} s  {took:.3f} CPU s")
            print(f"  {seconds[1] / seconds[0]:.2f} times as fast")


def forks() -> None:
    ticks = desim.simulate("city", "hungarian").ticks
    peak = int((ticks["waiting"] + ticks["under_way"]).idxmax())
    simulation, dispatch = desim.Simulation("city"), desim.load_dispatcher("hungarian")
    for _ in range(peak):
        simulation.step(dispatch(simulation.gamble))
    print(f"city at its peak, {simulation.gamble.now:,.0f} s")
    for work in (simulation.fork, simulation.gamble.imagine):
        took = statistics.median(cpu_seconds(work) for _ in range(50))
        print(f"  {work.__name__}: {1000 * took:.1f} ms")


def serve() -> None:
    """Times a run for each line, so that two versions can take turns."""
    for line in sys.stdin:
        name, dispatcher = json.loads(line)
        work = partial(desim.simulate, desim.load_scenario(name), dispatcher)
        print(cpu_seconds(work), flush=True)


def beside_release(python: str) -> None:
    pipes: Any = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True}
    versions = [
        subprocess.Popen([p, __file__, "--serve"], **pipes) for p in (sys.executable, python)
    ]

    def timed(version: Any, job: tuple[str, str]) -> float:
        print(json.dumps(job), file=version.stdin, flush=True)
        return float(version.stdout.readline())

    for job in PLAIN_RUNS:
        seconds = np.array([[timed(each, job) for each in versions] for _ in range(4 * REPEATS)])
        (new, old), ratio = np.median(seconds, axis=0), np.median(seconds[:, 0] / seconds[:, 1])
        print(f"{' '.join(job):24} {1000 * new:7.1f} ms, was {1000 * old:7.1f}: {ratio - 1:+.1%}")
    for version in versions:
        version.communicate()


if __name__ == "__main__":
    if sys.argv[1:] == ["--serve"]:
        serve()
    elif sys.argv[1:]:
        beside_release(sys.argv[1])
    else:
        beside_dvrpsim()
        forks()
