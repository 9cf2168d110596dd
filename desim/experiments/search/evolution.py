"""Where to look next: first all over the space, and then by CMA-ES from the best so far.

Only the order of losses counts. The same losses always lead to the same points, whatever the number
of workers, so a search that is repeated finds its runs in the cache.
"""

import math
from collections.abc import Callable
from itertools import product
from typing import Any

import numpy as np

from ..variants import Point
from .space import Choice, Space

Loss = Any  # a number, or a tuple of numbers of which the earlier count first

_EXPLORING = 0.3  # the share of the trials that is spread over the whole space
_FIRST_SPREAD = 0.17  # of each range
_LEANING = 0.6  # the first chance of the best point's choice, on top of an even share of the rest
_STALE_GENERATIONS = 3


def minimise(
    losses_of: Callable[[list[Point]], list[Loss]], space: Space, trials: int, seed: int = 0
) -> None:
    """Calls `losses_of` with batches of points, each point once and at most `trials` in all."""
    keys, rng = list(space), np.random.default_rng(seed)
    known: dict[str, tuple[Loss, np.ndarray]] = {}

    def judge(places: np.ndarray) -> list[Loss | None]:
        """A place has a share from 0 to 1 for each key. Those past the last trial get None."""
        points = [
            {k: space[k].at(float(s)) for k, s in zip(keys, at, strict=True)} for at in places
        ]
        new = {repr(p): (p, at) for p, at in zip(points, places, strict=True)}
        batch = [name for name in new if name not in known][: trials - len(known)]
        losses = losses_of([new[name][0] for name in batch]) if batch else []
        known.update({name: (loss, new[name][1]) for name, loss in zip(batch, losses, strict=True)})
        return [known.get(repr(point), [None])[0] for point in points]

    counts = [space[key].count for key in keys]
    if math.prod(counts) <= trials:
        judge(np.array(list(product(*((np.arange(n) + 0.5) / n for n in counts)))))
    # A Latin hypercube: each key's range is covered evenly.
    count = math.ceil(_EXPLORING * trials)
    judge(np.column_stack([(rng.permutation(count) + rng.random(count)) / count for _ in keys]))
    for restart in range(1, trials):
        if len(known) >= min(trials, math.prod(counts)):
            return
        best = min(known.values(), key=lambda entry: entry[0])[1]
        strategy = _Strategy(space, best, min(_FIRST_SPREAD * restart, 0.5), rng)
        stale = 0
        while stale < _STALE_GENERATIONS:
            before, losses = len(known), judge(strategy.ask())
            if len(known) >= trials:
                return
            strategy.tell(losses)
            stale = stale + 1 if len(known) == before else 0


class _Strategy:
    """CMA-ES over the ordered keys, beside a chance for each choice of the others."""

    def __init__(
        self, space: Space, centre: np.ndarray, spread: float, rng: np.random.Generator
    ) -> None:
        from cmaes import CatCMAwM  # It loads scipy.stats, which takes half a second.

        self._listed = np.array([isinstance(v, Choice) and not v.ordered for v in space.values()])
        self._counts = np.array([v.count for v in space.values()])[self._listed].astype(int)
        ordered, settings = centre[~self._listed], dict[str, Any]()
        if len(ordered):
            bounds, unit = [[0.0, 1.0]] * len(ordered), np.eye(len(ordered))
            settings |= {"x_space": bounds, "mean": ordered, "sigma": spread, "cov": unit}
        if len(self._counts):
            columns, counts = np.arange(self._counts.max()), self._counts[:, None]
            chosen = columns == (centre[self._listed, None] * counts).astype(int)
            chances = (columns < counts) * (1 - _LEANING) / counts + chosen * _LEANING
            settings |= {"c_space": self._counts, "cat_param": chances}
        population = max(6, 4 + int(3 * math.log(len(space))))
        self._cma = CatCMAwM(**settings, population_size=population, seed=rng.integers(2**31))

    def ask(self) -> np.ndarray:
        self._asked = [self._cma.ask() for _ in range(self._cma.population_size)]
        places = np.empty((len(self._asked), len(self._listed)))
        for place, solution in zip(places, self._asked, strict=True):
            if solution.x is not None:
                place[~self._listed] = solution.x
            if solution.c is not None:
                place[self._listed] = (solution.c.argmax(axis=1) + 0.5) / self._counts
        return places

    def tell(self, losses: list[Loss]) -> None:
        ranks = np.argsort(sorted(range(len(losses)), key=losses.__getitem__))
        self._cma.tell(list(zip(self._asked, ranks.astype(float), strict=True)))
