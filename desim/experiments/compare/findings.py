"""What a comparison found: every run's metrics, and what follows from them."""

import math
from collections.abc import Callable
from dataclasses import dataclass, field
from functools import cached_property
from itertools import combinations
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from ...errors import InputError, suggestion
from ...results.metrics import Metrics
from ...results.result import Result
from ...statistics.intervals import Estimate, estimate, joint_level
from ...statistics.measures import HEADLINE, column, frame, json_text, metric_named, names_in
from ..chance import Varies, repeats

if TYPE_CHECKING:
    import pandas as pd


class Failure(NamedTuple):
    dispatcher: str
    seed: int
    error: str


@dataclass(frozen=True, repr=False)
class Findings:
    """Dispatchers on the same days. A difference is the later dispatcher less the earlier."""

    scenario: str
    seeds: list[int]
    values: dict[str, list[Metrics]]  # by dispatcher, then by seed; empty for a failed run
    ceiling_values: list[Metrics]
    confidence: float
    varies: Varies  # from seed to seed
    pilot: int | None = None  # the seeds that were run before more were added
    shown: list[str] = field(default_factory=lambda: list(HEADLINE))
    failed: list[Failure] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)
    replay: Callable[[str, int], Result] | None = field(default=None, compare=False)

    @property
    def dispatchers(self) -> list[str]:
        return list(self.values)

    @cached_property
    def metrics(self) -> list[str]:
        return names_in(metrics for runs in self.values.values() for metrics in runs)

    @property
    def pairs(self) -> list[tuple[str, str]]:
        """Each dispatcher with each baseline that was named before it."""
        return [(later, earlier) for earlier, later in combinations(self.values, 2)]

    @property
    def pair_confidence(self) -> float:
        """Of one difference, so that those of a metric all hold together at `confidence`."""
        return joint_level(self.confidence, math.comb(len(self.values), 2))

    @property
    def ceiling(self) -> dict[str, Estimate]:
        """CR with a courier at every source, and the CTD that goes with it."""
        runs = self.ceiling_values
        return {
            name: self._estimate(column(runs, name), self.confidence, runs) for name in HEADLINE
        }

    def series(self, dispatcher: str, metric: str) -> np.ndarray:
        """By seed; NaN where the run failed or the metric is undefined."""
        return column(self._runs_of(dispatcher), metric_named(metric, self.metrics))

    def gaps(self, dispatcher: str, baseline: str, metric: str) -> np.ndarray:
        return self.series(dispatcher, metric) - self.series(baseline, metric)

    def mean(self, dispatcher: str, metric: str) -> Estimate:
        values = self.series(dispatcher, metric)
        return self._estimate(values, self.confidence, self.values[dispatcher])

    def difference(self, dispatcher: str, baseline: str, metric: str) -> Estimate:
        gaps = self.gaps(dispatcher, baseline, metric)
        both = self.values[dispatcher], self.values[baseline]
        return self._estimate(gaps, self.pair_confidence, *both)

    def verdict(self, dispatcher: str, baseline: str, metric: str) -> str:
        """higher, lower, identical, not established, this day only, or undefined."""
        found = self.difference(dispatcher, baseline, metric)
        if not found.seeds:
            return "undefined"
        if not np.nan_to_num(self.gaps(dispatcher, baseline, metric)).any():
            return "identical"
        if math.isnan(found.low) and self.varies == "nothing":
            return "this day only"
        return "higher" if found.low > 0 else "lower" if found.high < 0 else "not established"

    @cached_property
    def runs(self) -> "pd.DataFrame":
        """A row for each dispatcher and seed, with every metric and any `error`."""
        errors = {(each.dispatcher, each.seed): each.error for each in self.failed}
        rows = [
            (label, seed, *map(metrics.get, self.metrics), errors.get((label, seed)))
            for label, runs in self.values.items()
            for seed, metrics in zip(self.seeds, runs, strict=True)
        ]
        table = frame(rows, "dispatcher", "seed", *self.metrics, "error")
        return table.astype(dict.fromkeys(self.metrics, float))

    @cached_property
    def means(self) -> "pd.DataFrame":
        """dispatcher, metric, mean, low, high, seeds."""
        rows = [(d, name, *self.mean(d, name)) for d in self.values for name in self.metrics]
        return frame(rows, "dispatcher", "metric", *Estimate._fields)

    @cached_property
    def differences(self) -> "pd.DataFrame":
        """dispatcher, baseline, metric, difference, low, high, seeds, verdict."""
        cases = [(*pair, name) for pair in self.pairs for name in self.metrics]
        rows = [(*case, *self.difference(*case), self.verdict(*case)) for case in cases]
        columns = ("dispatcher", "baseline", "metric", "difference", *Estimate._fields[1:])
        return frame(rows, *columns, "verdict")

    @cached_property
    def example_seeds(self) -> dict[str, int]:
        """For each dispatcher, the first seed on which it did not fail."""
        return {
            label: next(seed for seed, metrics in zip(self.seeds, runs, strict=True) if metrics)
            for label, runs in self.values.items()
            if any(runs)
        }

    def example(self, dispatcher: str) -> Result:
        """One whole run of this dispatcher, with its tables."""
        if not any(self._runs_of(dispatcher)) or self.replay is None:
            raise InputError(f"there is no finished run of '{dispatcher}' to show.")
        return self.replay(dispatcher, self.example_seeds[dispatcher])

    def to_json(self) -> str:
        """The findings, for scripts. What is undefined is null."""
        ceiling = {name: found._asdict() for name, found in self.ceiling.items()}
        tables = {name: getattr(self, name).to_dict("records") for name in ("means", "differences")}
        head = {name: getattr(self, name) for name in ("scenario", "seeds", "confidence", "notes")}
        failures = [failure._asdict() for failure in self.failed]
        return json_text({**head, "ceiling": ceiling, **tables, "failed": failures})

    def _runs_of(self, dispatcher: str) -> list[Metrics]:
        if dispatcher not in self.values:
            advice = suggestion(dispatcher, self.values)
            raise InputError(f"'{dispatcher}' is not in this comparison. {advice}")
        return self.values[dispatcher]

    def _estimate(self, values: np.ndarray, level: float, *sources: list[Metrics]) -> Estimate:
        # One day run many times is one observation, not a certainty.
        if self.varies == "nothing" and all(repeats([*filter(None, runs)]) for runs in sources):
            values = values[~np.isnan(values)][:1]
        return estimate(values, level, self.pilot)
