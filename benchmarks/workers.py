"""How much sooner 100 runs of `hard` finish with two workers than with one.

The ratio can be no better than that of two independent processes, which is measured beside it.
What holds a whole command below that is its start-up, which is also given in CPU time.
"""

import argparse
import multiprocessing
import os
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


def cpu_split(dispatcher: str) -> str:
    """Start-up is the CPU time until the first worker is forked. A busy machine gives it too."""
    program = (
        "import atexit, os, time; from desim.cli import main; forks = []\n"
        "os.register_at_fork(before=lambda: forks.append(time.process_time()))\n"
        "atexit.register(lambda: print(forks[0], sum(os.times()[:4]))); main()"
    )
    words = f"compare hard -d {dispatcher} --seeds {RUNS} --workers 2 --no-cache".split()
    printed = subprocess.check_output([sys.executable, "-c", program, *words], text=True)
    start, whole = map(float, printed.splitlines()[-1].split())
    return (
        f"{dispatcher}: start-up is {start:.2f} of {whole:.2f} CPU seconds, which allows "
        f"{whole / (start + (whole - start) / 2):.2f} on two idle cores"
    )


def seconds(job: Callable[[], None]) -> float:
    start = time.perf_counter()
    job()
    return time.perf_counter() - start


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("dispatchers", nargs="*", default=["hungarian", "lookahead"])
    parser.add_argument("--repeats", type=int, default=3, help="The quickest of them counts.")
    parser.add_argument("--cpu-only", action="store_true", help="For a busy machine.")
    options = parser.parse_args()
    os.environ.pop("PYTHONDONTWRITEBYTECODE", None)  # An installed package has its bytecode.
    for dispatcher in options.dispatchers:
        cpu_split(dispatcher)  # Fills the caches.
        print(cpu_split(dispatcher))
    if options.cpu_only:
        return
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
