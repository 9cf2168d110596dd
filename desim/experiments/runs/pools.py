"""Where runs are carried out: what any pool does, and the pool of this machine's cores."""

import gc
import multiprocessing
import os
import signal
import sys
import threading
import time
from collections.abc import Callable, Collection
from concurrent.futures import FIRST_COMPLETED, Future, wait
from typing import Any, Protocol

import cloudpickle
from joblib.externals.loky import ProcessPoolExecutor

from ...statistics.intervals import special
from .jobs import Setup, rehearse

_THREAD_LIMITS = ("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS")

Ended = dict[Future[Any], BaseException | None]  # tasks, and their errors


class Pool(Protocol):
    @property
    def size(self) -> int:
        """How many runs it carries out at once."""

    def share(self, setup: Setup) -> Any:
        """What to pass to `submit` for the pickled setup, which many tasks need."""

    def submit(self, function: Callable[..., Any], *arguments: Any) -> Future[Any]: ...

    def finished(self, tasks: Collection[Future[Any]]) -> Ended:
        """Waits for some to end. Those that were lost with their worker have `BrokenExecutor`."""

    def close(self) -> None: ...


class Cores:
    """Worker processes, started once the kernels are compiled so that none compiles them again."""

    def __init__(self, size: int, setups: list[Setup]) -> None:
        self.size = size
        rehearse(setups)
        # A fork inherits the loaded kernels and so starts at once. But it can hang in a library
        # that has started threads, so it is for desim's own code only.
        ours = not any(setup.own_code for setup in setups)
        quiet = threading.active_count() == 1 and "torch" not in sys.modules
        start: dict[str, Any] = {"env": dict.fromkeys(_THREAD_LIMITS, "1")}
        if sys.platform == "linux" and ours and quiet:
            start = {"context": multiprocessing.get_context("fork")}
        self._executor = ProcessPoolExecutor(size, initializer=_start_worker, **start)

    def share(self, setup: Setup) -> bytes:
        return cloudpickle.dumps(setup)

    def submit(self, function: Callable[..., Any], *arguments: Any) -> Future[Any]:
        return self._executor.submit(function, *arguments)

    def finished(self, tasks: Collection[Future[Any]]) -> Ended:
        special()  # The findings will need it, and the workers are busy by now.
        return {task: task.exception() for task in wait(tasks, None, FIRST_COMPLETED).done}

    def close(self) -> None:
        self._executor.shutdown(kill_workers=True)


def _start_worker() -> None:
    def watch(parent: int) -> None:
        """A worker whose experiment was killed would otherwise wait for work for ever."""
        while os.getppid() == parent:
            time.sleep(0.5)
        os._exit(1)

    gc.freeze()  # Collecting inherited objects would copy the parent's memory, page by page.
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # On Ctrl-C the parent ends the pool.
    threading.Thread(target=watch, args=(os.getppid(),), daemon=True).start()
