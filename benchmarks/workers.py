"""How much sooner 100 runs of `hard` finish with two workers than with one.

The ratio can be no better than that of two independent processes, which is measured beside it.
"""

import argparse
import multiprocessing
import subprocess
import sys
import time
from collections.abc import Callable
from functools import partial

import desim

RUNS = 100


def in_python(dispatcher: str, workers: int) -> None:
    desim.compare("hard", dispatcher, RUNS, workers=workers, cache=False)


def as_command(dispatcher: str, workers: int) -> None:
    words = f"-m desim compare hard -d {dispatcher} --seeds {RUNS} --workers {workers} --no-cache"
    subprocess.run([sys.executable, *words.split()], check=True, capture_output=True)


def bare_processes(dispatcher: str, workers: int) -> None:
    scenario = desim.load_scenario("hard")

    def work(first: int) -> None:
        for seed in range(first, RUNS, workers):
            desim.simulate(scenario, dispatcher, seed)

    fork = multiprocessing.get_context("fork")
    processes = [fork.Process(target=work, args=(first,)) for first in range(workers)]
    for process in processes:
        process.start()
    for process in processes:
        process.join()


def seconds(job: Callable[[], None]) -> float:
    start = time.perf_counter()
    job()
    return time.perf_counter() - start


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("dispatchers", nargs="*", default=["hungarian", "lookahead"])
    parser.add_argument("--repeats", type=int, default=3, help="The quickest of them counts.")
    options = parser.parse_args()
    ways = {"desim.compare": in_python, "whole command": as_command, "bare": bare_processes}
    print(f"{'':28}{'1 worker':>10}{'2 workers':>11}{'ratio':>7}")
    for dispatcher in options.dispatchers:
        desim.compare("hard", dispatcher, 2, workers=1, cache=False)  # Loads the kernels.
        for name, way in ways.items():
            rounds = [
                [seconds(partial(way, dispatcher, workers)) for workers in (1, 2)]
                for _ in range(options.repeats)
            ]
            one, two = map(min, zip(*rounds, strict=True))
            print(
                f"{f'{dispatcher}, {name}':28}{one:8.2f} s{two:9.2f} s{one / two:7.2f}", flush=True
            )


if __name__ == "__main__":
    main()
