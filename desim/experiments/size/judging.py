"""Whether some couriers meet the targets. Doubt is settled with more days, not more couriers."""

import math
from collections.abc import Callable, Iterator, Sequence
from typing import NamedTuple

from ...errors import DispatcherError
from ...results.metrics import Metrics
from ...scenario.scenario import Scenario
from ...statistics.targets import Target, check_defined, requirements
from ..days import Days
from ..runs.jobs import Setup
from ..runs.runner import Runner
from .day_kinds import Kind

FEWEST_DAYS = 10  # on which a spread is believed
_ATTEMPTS = 7
_LOOKS = 4  # at the fresh days, each at twice as many
# The most fresh days: so many for each seed, and enough that a share of days allows so many misses.
_FRESH_PER_SEED, _FRESH_MISSES = 16, 32
_CLEARLY = 0.05  # the risk with which the search takes an early answer
_LIKELY = 0.2  # and that with which couriers are added before all the fresh days are run


class Confirmation(NamedTuple):
    scenario: Scenario
    seeds: list[int]
    values: list[Metrics]
    confirmed: bool
    attempts: int  # above 1, the search's answer fell short and couriers were added


class Judge:
    """On a log's days there are no others to draw, so it asks only that they meet the targets."""

    def __init__(
        self,
        runner: Runner,
        setup: Setup,
        days: Days | None,
        targets: list[Target],
        seeds: int,
        risk: float,
    ) -> None:
        self._runner, self._setup, self._days, self._risk = runner, setup, days, risk
        self.targets, self._seeds = targets, seeds
        rarity = max((1 / (1 - each.days) for each in targets if each.days), default=0)
        self._fresh = max(_FRESH_PER_SEED * max(seeds, FEWEST_DAYS), round(_FRESH_MISSES * rarity))
        self._known: dict[str, dict[int, Metrics]] = {}
        self._unspent = 0  # the first seed that is still fresh

    def run(self, scenario: Scenario, seeds: Sequence[int]) -> list[Metrics]:
        known = self._known.setdefault(repr(scenario.keys["couriers"]), {})
        if new := [seed for seed in seeds if seed not in known]:
            days = self._days and self._days.of(scenario)
            (outcomes,) = self._runner.run(
                [self._setup._replace(scenario=scenario, days=days)], new
            )
            for seed, (metrics, error) in zip(new, outcomes, strict=True):
                if error is not None:
                    raise DispatcherError(f"sizing stopped, as seed {seed} failed: {error}")
                known[seed] = metrics
            self._unspent = max(self._unspent, max(new) + 1)
        check_defined(self.targets, runs := [known[seed] for seed in seeds])
        return runs

    def glance(self, scenario: Scenario, kind: Kind) -> list[Metrics]:
        """Runs on the first few days of this kind."""
        return self.run(scenario, kind.seeds(len(kind.turns) if self._days else self._seeds))

    def study(self, scenario: Scenario, kind: Kind) -> list[Metrics]:
        """Runs on more and more days, until it is plain whether the targets are met."""
        if self._days:
            return self.glance(scenario, kind)
        most = self._fresh // (4 if kind.weekdays else 2)  # A week's errors partly cancel.
        for count in _doublings(most, max(self._seeds, FEWEST_DAYS)):
            runs = self.run(scenario, kind.seeds(count))
            if self._assured(runs, _CLEARLY) or self._refuted(runs, _CLEARLY):
                break
        return runs

    def promising(self, runs: list[Metrics], part: float = 0.35) -> bool:
        """Whether such results would be confirmed on this share of the most fresh days allowed."""
        if self._days:
            return all(each.met(runs) for each in requirements(self.targets))
        return self._assured(runs, self._risk / 2, round(self._fresh * part))

    def confirm(
        self, enlarged: Callable[[list[Kind], int], Scenario], kinds: list[Kind]
    ) -> Confirmation:
        """`enlarged` adds couriers to some kinds of day: more at each attempt, and none at 0.

        All the days together must bear the targets out, and no kind alone may refute them. The
        risks of all looks at all attempts sum to the one that was asked for.
        """
        weak: list[Kind] = []
        period, most = kinds[0].period, self._fresh
        for attempt in range(_ATTEMPTS):
            scenario, risk = enlarged(weak, attempt), self._risk / 2 ** (attempt + 1) / _LOOKS
            first = math.ceil(self._unspent / period) * period
            for count in [1] if self._days else _doublings(most, most // 2 ** (_LOOKS - 1)):
                seeds = list(range(first, first + math.ceil(count / period) * period))
                runs = self.run(scenario, seeds)
                own = {kind: kind.among(seeds, runs) for kind in kinds}
                weak = [kind for kind in kinds if not self.promising(own[kind], 0.5)]
                refuted = any(self._refuted(each, _CLEARLY / len(kinds)) for each in own.values())
                if not weak if self._days else self._assured(runs, risk) and not refuted:
                    return Confirmation(scenario, seeds, runs, True, attempt + 1)
                if refuted or self._refuted(runs, _LIKELY):
                    break
            weak = weak or kinds
        return Confirmation(scenario, seeds, runs, False, _ATTEMPTS)

    def _assured(self, runs: list[Metrics], risk: float, seeds: int | None = None) -> bool:
        return all(each.assured(runs, risk, seeds) for each in requirements(self.targets))

    def _refuted(self, runs: list[Metrics], risk: float) -> bool:
        return any(each.refuted(runs, risk) for each in requirements(self.targets))


def _doublings(last: int, first: int) -> Iterator[int]:
    """Up to `last`, from no less than `first`."""
    return (last >> halvings for halvings in range(int(math.log2(last / first)), -1, -1))
