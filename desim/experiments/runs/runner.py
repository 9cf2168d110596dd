"""Carrying out many runs: from the cache where possible, and otherwise on every core."""

from collections import deque
from collections.abc import Callable, Iterable, Iterator, Sequence
from concurrent.futures import BrokenExecutor, Future
from itertools import islice
from pathlib import Path
from typing import Any, NamedTuple, Self, TypedDict

import joblib
import numpy as np

from ...errors import InputError
from ...scenario.loading import load_scenario
from ...scenario.scenario import Scenario
from ..days import Days, days_of
from .cache import Cache, CacheChoice
from .cluster import Cluster
from .jobs import Outcome, Setup, carry_out, carry_out_packed, failed
from .pools import Cores, Pool
from .processes import packed

MOST_RUNS = 250_000
MOST_WORKERS = 1024

Progress = Callable[[int, int], None]


class How(TypedDict, total=False):
    """The options that every experiment takes, on how its runs are carried out."""

    processes: Iterable[Any]  # that take part in every run: generator functions, or "FILE.py:NAME"
    workers: int | None  # default: one per core
    scheduler: Any  # a Dask address or client
    cache: CacheChoice
    resume: bool  # also reuse the runs of a user's code
    whole_log: bool  # run a log of several days in one piece, and not day by day
    progress: Progress | None  # called with the runs finished, and those asked for so far


class Run(NamedTuple):
    setup: int  # its position in the list
    seed: int


def seed_list(seeds: int | Sequence[int], runs_per_seed: int) -> list[int]:
    """A count stands for seeds 0, 1, … Refuses a job past the limit before anything is built."""
    given: Any = range(seeds) if isinstance(seeds, int | np.integer) else seeds
    chosen = list(islice(given, MOST_RUNS + 1)) if isinstance(given, Iterable) else []
    if len(chosen) * runs_per_seed > MOST_RUNS:
        raise InputError(
            f"at {runs_per_seed:,} runs a seed, more than {MOST_RUNS // runs_per_seed:,} seeds is "
            f"past the limit of {MOST_RUNS:,} runs. Ask for fewer seeds, values or dispatchers."
        )
    whole = all(hasattr(seed, "__index__") and 0 <= seed < 2**63 for seed in chosen)
    if not whole or not 0 < len(set(chosen)) == len(chosen):
        raise InputError(
            "seeds: give a count from 1 up, or whole numbers from 0 up, each only once."
        )
    return [int(seed) for seed in chosen]


class Runner:
    """Its arguments are those of `How`."""

    def __init__(
        self,
        workers: int | None = None,
        scheduler: Any = None,
        cache: CacheChoice = True,
        progress: Progress | None = None,
        resume: bool = False,
        whole_log: bool = False,
        processes: Iterable[Any] = (),
    ) -> None:
        if workers is not None and scheduler is not None:
            raise InputError("give workers or a scheduler, not both: a cluster has its own.")
        if workers is not None and not (isinstance(workers, int) and 1 <= workers <= MOST_WORKERS):
            raise InputError(f"workers: {workers!r} should be from 1 to {MOST_WORKERS}.")
        self._workers, self._scheduler, self._whole_log = workers, scheduler, whole_log
        self._cache, self._progress = Cache(cache, resume), progress
        self._processes = processes
        self._pool: Pool | None = None
        self.asked = self.finished = self.reused = self._expected = 0

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self._close_pool()

    def load(self, scenario: Scenario | str | Path) -> Scenario:
        """Every experiment gets its scenario here."""
        return packed(load_scenario(scenario).with_processes(self._processes))

    def days_of(self, scenario: Scenario) -> Days | None:
        return None if self._whole_log else days_of(scenario)

    def expect(self, runs: int) -> None:
        """So many more will be asked for, which progress can count from now."""
        self._expected = max(self._expected, self.asked) + runs

    def run(self, setups: Sequence[Setup], seeds: Sequence[int]) -> list[list[Outcome]]:
        """Each setup's outcome on each seed. A failure is an outcome too."""
        daily: list[Setup] = []
        runs = []
        for setup in setups:
            for at, seed in enumerate(seeds):
                if setup.days or not at:
                    daily.append(setup.on(seed))
                runs.append(Run(len(daily) - 1, seed))
        places = [self._cache.place_of(setup) for setup in daily]
        known = {
            run: kept for run in runs if (kept := self._cache.get(places[run.setup], run.seed))
        }
        self.asked += len(runs)
        self.reused += len(known)
        self._count(len(known))
        for run, outcome in self._carry_out(daily, deque(r for r in runs if r not in known)):
            known[run] = outcome
            self._cache.put(places[run.setup], run.seed, outcome)
            self._count(1)
        outcomes = map(known.__getitem__, runs)
        return [list(islice(outcomes, len(seeds))) for _ in setups]

    def _count(self, finished: int) -> None:
        self.finished += finished
        if self._progress:
            self._progress(self.finished, max(self.asked, self._expected))

    def _carry_out(
        self, setups: Sequence[Setup], runs: deque[Run]
    ) -> Iterator[tuple[Run, Outcome]]:
        if self._scheduler is None and (self._workers or joblib.cpu_count()) == 1:
            for run in runs:
                yield run, carry_out(setups[run.setup], run.seed)
            return
        while runs:
            suspects = yield from self._in_pool(setups, runs, ahead=2)
            # A worker that dies takes the pool with it. Alone, a run shows whether it is to blame.
            for run in suspects:
                if (yield from self._in_pool(setups, deque([run]), ahead=1)):
                    yield run, failed("its process died: it crashed, or ran out of memory.")

    def _in_pool(self, setups: Sequence[Setup], runs: deque[Run], ahead: int) -> Any:
        """Yields runs with their outcomes. Returns those that were lost with the pool."""
        cores = min(self._workers or joblib.cpu_count(), len(runs))
        if isinstance(self._pool, Cores) and self._pool.size < cores:
            self._close_pool()
        pool = self._pool = self._pool or self._open_pool(setups, runs, cores)
        under_way: dict[Future[Any], Run] = {}
        lost: list[Run] = []
        shared, parcel = -1, None
        while under_way or (runs and not lost):
            while runs and not lost and len(under_way) < pool.size * ahead:
                run = runs.popleft()
                if run.setup != shared:
                    shared, parcel = run.setup, pool.share(setups[run.setup])
                try:
                    under_way[pool.submit(carry_out_packed, parcel, run.seed)] = run
                except BrokenExecutor:
                    lost.append(run)
            for future, error in pool.finished(under_way).items():
                run = under_way.pop(future)
                if isinstance(error, BrokenExecutor):
                    lost.append(run)
                else:
                    yield run, failed(f"its worker failed: {error}") if error else future.result()
        if lost:
            self._close_pool()
        return lost

    def _open_pool(self, setups: Sequence[Setup], runs: deque[Run], cores: int) -> Pool:
        wanted = [setups[index] for index in sorted({run.setup for run in runs})]
        kinds = {each.contender and each.contender.spec.target: each for each in wanted}
        examples = [each._replace(scenario=wanted[0].scenario) for each in kinds.values()]
        if self._scheduler is not None:
            return Cluster(self._scheduler, examples)
        return Cores(cores, examples)

    def _close_pool(self) -> None:
        if self._pool is not None:
            self._pool.close()
        self._pool = None
