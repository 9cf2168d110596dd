"""A Dask cluster as a pool. Only workers with our own versions are given runs."""

import logging
from collections.abc import Callable, Collection
from concurrent.futures import FIRST_COMPLETED, BrokenExecutor, Future, wait
from typing import Any

import cloudpickle

from ...errors import InputError
from .jobs import Setup, rehearse
from .packing import Packed
from .pools import Ended
from .versions import versions

_CONNECT_SECONDS = 10
_SECONDS_BETWEEN_ROLL_CALLS = 1.0
_GONE = "the cluster has gone. Run this again with --resume to go on from here."


class Cluster:
    """`scheduler` is an address or a client."""

    def __init__(self, scheduler: Any, setups: list[Setup]) -> None:
        self._ours = isinstance(scheduler, str)
        self._client = _connect(scheduler) if self._ours else scheduler
        self._differences: dict[str, str] = {}  # by address; empty for a worker like us
        self._executors: dict[frozenset[str], Any] = {}  # by the workers that each may use
        self._allowed: dict[Future[Any], frozenset[str]] = {}
        self._packed: dict[str, Packed] = {}
        self.size = 1
        try:
            # One worker compiles, and others on its machine then find the kernels.
            self.finished([self.submit(_rehearse_packed, cloudpickle.dumps(setups))])
        except BaseException:
            self.close()
            raise

    def share(self, setup: Setup) -> Any:
        setup = setup.with_code(self._with_its_files)
        # Scattered data dies with the worker that holds it; a task's result can be made again.
        return self._client.submit(bytes, cloudpickle.dumps(setup), pure=False)

    def submit(self, function: Callable[..., Any], *arguments: Any) -> Future[Any]:
        while not (workers := self._fit_workers()):
            # A task for anyone, as some clusters start workers only when there is work.
            wait([self._executor(workers).submit(int)])
        task = self._executor(workers).submit(function, *arguments)
        self._allowed[task] = workers
        return task

    def finished(self, tasks: Collection[Future[Any]]) -> Ended:
        ended: Ended = {}
        while not ended:
            done = wait(tasks, _SECONDS_BETWEEN_ROLL_CALLS, FIRST_COMPLETED).done
            if any(task.cancelled() for task in done):
                raise InputError(_GONE)
            ended = {task: task.exception() for task in done}
            if not done:
                present = self._present()
                stranded = (task for task in tasks if self._allowed[task].isdisjoint(present))
                ended = dict.fromkeys(stranded, BrokenExecutor())
        for task in ended:
            del self._allowed[task]
        return ended

    def close(self) -> None:
        for executor in self._executors.values():
            executor.shutdown(wait=False)
        if self._ours:
            self._client.close()

    def _with_its_files(self, code: Packed) -> Packed:
        if code.homes and code.digest not in self._packed:
            self._packed[code.digest] = code.for_another_disk()
        return self._packed[code.digest] if code.homes else code

    def _executor(self, workers: frozenset[str]) -> Any:
        if workers not in self._executors:
            only = sorted(workers) or None
            self._executors[workers] = self._client.get_executor(pure=False, workers=only)
        return self._executors[workers]

    def _present(self) -> set[str]:
        try:
            if self._client.status == "running":
                return set(self._client.nthreads())
        except OSError:
            pass
        raise InputError(_GONE)

    def _fit_workers(self) -> frozenset[str]:
        """Workers come and go, so each is asked for its versions when it is first seen."""
        present, known = self._present(), self._differences
        if new := sorted(present - known.keys()):
            answers = self._client.run(versions, workers=new, on_error="return")
            for address, answer in answers.items():
                if not isinstance(answer, OSError):  # Such a one has left, or is asked again.
                    known[address] = _difference(answer)
        fit = frozenset(address for address in present if known.get(address) == "")
        if present and all(known.get(address) for address in present):
            raise InputError(
                f"no worker of the cluster has this machine's versions: {min(present)} has "
                f"{known[min(present)]}. Install the same on all, and start the workers again."
            )
        for address in filter(known.get, new):
            logging.getLogger("desim").warning(
                f"The Dask worker {address} is given no runs: it has {known[address]}."
            )
        self.size = max(1, len(fit))
        return fit


def _difference(theirs: Any) -> str:
    if not isinstance(theirs, dict):
        return f"another desim, or none ({theirs!r})"
    return ", ".join(
        f"{name} {theirs.get(name)} instead of {ours}"
        for name, ours in versions().items()
        if theirs.get(name) != ours
    )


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
