"""What the benchmarks measure with."""

import os
import subprocess
import sys
import time
from collections.abc import Callable
from typing import NamedTuple


class Usage(NamedTuple):
    cpu_seconds: float
    seconds: float
    megabytes: float
    output: str


def cpu_seconds(work: Callable[[], object]) -> float:
    began = time.process_time()
    work()
    return time.process_time() - began


def run_process(*words: object) -> Usage:
    began = time.perf_counter()
    process = subprocess.Popen(list(map(str, words)), stdout=subprocess.PIPE, text=True)
    assert process.stdout
    with process.stdout:
        output = process.stdout.read()
    _, process.returncode, usage = os.wait4(process.pid, 0)
    if process.returncode:
        raise SystemExit(f"{words} failed:\n{output}")
    seconds = time.perf_counter() - began
    return Usage(usage.ru_utime + usage.ru_stime, seconds, usage.ru_maxrss / 1024, output)


def run_desim(*words: object) -> Usage:
    return run_process(sys.executable, "-m", "desim", *words)
