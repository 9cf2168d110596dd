"""Where runs are carried out: this machine's cores, or a Dask cluster."""

import gc
import multiprocessing
import os
import signal
import sys
import threading
import time
from collections.abc import Callable
from concurrent.futures import Future
from typing import Any, Protocol

import cloudpickle
from joblib.externals.loky import ProcessPoolExecutor

from ..errors import InputError
from .jobs import Setup, rehearse

_THREAD_LIMITS = ("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS")
_CONNECT_SECONDS = 10


class Pool(Protocol):
    @property
    def size(self) -> int:
        """How many runs it carries out at once."""

    def share(self, parcel: bytes) -> Any:
        """What to pass to `submit` in place of a parcel that many tasks need."""

    def submit(self, function: Callable[..., Any], *arguments: Any) -> Future[Any]: ...

    def close(self) -> None: ...


class Cores:
    """Worker processes, started once the kernels are compiled so that none compiles them again."""

    def __init__(self, size: int, setups: list[Setup]) -> None:
        self.size = size
        rehearse(setups)
        # A fork inherits the loaded kernels and so starts at once. But it can hang in a library
        # that has started threads, so it is for desim's own code only.
        own = all(setup.contender is None or setup.contender.built_in for setup in setups)
        quiet = threading.active_count() == 1 and "torch" not in sys.modules
        start: dict[str, Any] = {"env": dict.fromkeys(_THREAD_LIMITS, "1")}
        if sys.platform == "linux" and own and quiet:
            start = {"context": multiprocessing.get_context("fork")}
        self._executor = ProcessPoolExecutor(size, initializer=_start_worker, **start)

    def share(self, parcel: bytes) -> bytes:
        return parcel

    def submit(self, function: Callable[..., Any], *arguments: Any) -> Future[Any]:
        return self._executor.submit(function, *arguments)

    def close(self) -> None:
        self._executor.shutdown(kill_workers=True)


class Cluster:
    """A Dask cluster, by its scheduler's address or by a client."""

    def __init__(self, scheduler: Any, setups: list[Setup]) -> None:
        self._ours = isinstance(scheduler, str)
        self._client = _connect(scheduler) if self._ours else scheduler
        self._executor = self._client.get_executor(pure=False)
        # One worker compiles, and others on its machine then find the kernels.
        self.submit(_rehearse_packed, cloudpickle.dumps(setups)).exception()

    @property
    def size(self) -> int:
        return max(1, len(self._client.nthreads()))

    def share(self, parcel: bytes) -> Any:
        # Scattered data dies with the worker that holds it; a task's result can be made again.
        return self._client.submit(bytes, parcel, pure=False)

    def submit(self, function: Callable[..., Any], *arguments: Any) -> Future[Any]:
        return self._executor.submit(function, *arguments)

    def close(self) -> None:
        self._executor.shutdown(wait=False)
        if self._ours:
            self._client.close()


def _connect(address: str) -> Any:
    try:
        from distributed import Client
    except ImportError:
        raise InputError("a scheduler needs Dask: pip install 'desim-dispatch[cluster]'.") from None
    try:
        client = Client(address, timeout=_CONNECT_SECONDS, set_as_default=False)
    except (OSError, ValueError) as error:
        raise InputError(
            f"scheduler: no Dask scheduler answers at '{address}' ({error}). "
            "Give the address that `dask scheduler` prints."
        ) from None
    return client


def _rehearse_packed(parcel: bytes) -> None:
    rehearse(cloudpickle.loads(parcel))


def _start_worker() -> None:
    def watch(parent: int) -> None:
        """A worker whose experiment was killed would otherwise wait for work for ever."""
        while os.getppid() == parent:
            time.sleep(0.5)
        os._exit(1)

    gc.freeze()  # Collecting inherited objects would copy the parent's memory, page by page.
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # On Ctrl-C the parent ends the pool.
    threading.Thread(target=watch, args=(os.getppid(),), daemon=True).start()
