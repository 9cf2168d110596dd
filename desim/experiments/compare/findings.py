"""What a comparison found: every run's metrics, and what follows from them."""

from collections.abc import Callable
from dataclasses import dataclass, field
from functools import cached_property
from itertools import combinations
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np

from ...errors import InputError, suggestion
from ...results.metrics import Metrics
from ...results.result import Result
from ...statistics.intervals import Estimate, estimate, joint_level
from ...statistics.measures import HEADLINE, column, frame, metric_named, names_in, with_price
from ..chance import Varies, repeats
from ..differences import Difference, difference

if TYPE_CHECKING:
    import pandas as pd

UNCHANGED = "unchanged"


class Entry(NamedTuple):
    variant: str
    dispatcher: str


class Failure(NamedTuple):
    dispatcher: str  # the label
    seed: int
    error: str


@dataclass(frozen=True, repr=False)
class Findings:
    """A label stands for a dispatcher or, if there are variants, for an entry."""

    scenario: str
    seeds: list[int]
    values: dict[str, list[Metrics]]  # by label, then by seed; empty for a failed run
    ceiling_values: list[Metrics]
    confidence: float
    varies: Varies  # from seed to seed
    pilot: int | None = None  # the seeds that were run before more were added
    shown: list[str] = field(default_factory=lambda: list(HEADLINE))
    failed: list[Failure] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)
    replay: Callable[[str, int], Result] | None = field(default=None, compare=False)
    entries: dict[str, Entry] = field(default_factory=dict)  # by label, if there are variants
    variant_ceilings: dict[str, list[Metrics]] = field(default_factory=dict)
    days: list[str] = field(default_factory=list)  # of a log: the one that each seed played
    about: dict[str, str] = field(default_factory=dict)  # what each dispatcher and variant is
    doubts: list[str] = field(default_factory=list)  # of a calibrated scenario

    @property
    def dispatchers(self) -> list[str]:
        """The labels."""
        return list(self.values)

    def entry(self, label: str) -> Entry:
        return self.entries.get(label, Entry(UNCHANGED, label))

    @cached_property
    def metrics(self) -> list[str]:
        return names_in(metrics for runs in self.values.values() for metrics in runs)

    @cached_property
    def compared(self) -> list[str]:
        """The metrics that were asked for, and the price."""
        return with_price(self.shown, (run for runs in self.values.values() for run in runs))

    @cached_property
    def pairs(self) -> list[tuple[str, str]]:
        """Each dispatcher with those named before it, and each variant with the unchanged."""
        pairs = []
        for earlier, later in combinations(self.values, 2):
            first, second = self.entry(earlier), self.entry(later)
            if first.variant == second.variant or first == (UNCHANGED, second.dispatcher):
                pairs.append((later, earlier))
        return pairs

    @property
    def pair_confidence(self) -> float:
        """Of one difference, so that those of a metric all hold together at `confidence`."""
        return joint_level(self.confidence, len(self.pairs))

    @property
    def ceiling(self) -> dict[str, Estimate]:
        """CR with a courier at every source, and the CTD that goes with it."""
        return self.ceiling_of(UNCHANGED)

    def ceiling_of(self, variant: str) -> dict[str, Estimate]:
        runs = self.variant_ceilings.get(variant, self.ceiling_values)
        return {name: self._mean_of(runs, name) for name in HEADLINE}

    def series(self, dispatcher: str, metric: str) -> np.ndarray:
        """By seed; NaN where the run failed or the metric is undefined."""
        return column(self._runs_of(dispatcher), metric_named(metric, self.metrics))

    def gaps(self, dispatcher: str, baseline: str, metric: str) -> np.ndarray:
        return self.series(dispatcher, metric) - self.series(baseline, metric)

    def mean(self, dispatcher: str, metric: str) -> Estimate:
        return self._mean_of(self._runs_of(dispatcher), metric_named(metric, self.metrics))

    def change(self, dispatcher: str, baseline: str, metric: str) -> Difference:
        after, before = self._runs_of(dispatcher), self._runs_of(baseline)
        one_day = self._one_day(after) and self._one_day(before)
        metric = metric_named(metric, self.metrics)
        return difference(after, before, metric, self.pair_confidence, one_day, self.pilot)

    def changes(self, dispatcher: str, baseline: str) -> list[Difference]:
        return [self.change(dispatcher, baseline, metric) for metric in self.compared]

    def difference(self, dispatcher: str, baseline: str, metric: str) -> Estimate:
        return self.change(dispatcher, baseline, metric).estimate

    def verdict(self, dispatcher: str, baseline: str, metric: str) -> str:
        """higher, lower, identical, not established, this day only, or undefined."""
        return self.change(dispatcher, baseline, metric).verdict

    @cached_property
    def runs(self) -> "pd.DataFrame":
        """A row for each label and seed, with every metric and any `error`."""
        errors = {(each.dispatcher, each.seed): each.error for each in self.failed}
        rows = [
            self._named(label)
            | {"seed": seed}
            | ({"day": self.days[at]} if self.days else {})
            | {name: runs[at].get(name) for name in self.metrics}
            | {"error": errors.get((label, seed))}
            for label, runs in self.values.items()
            for at, seed in enumerate(self.seeds)
        ]
        return frame(rows, *rows[0]).astype(dict.fromkeys(self.metrics, float))

    @cached_property
    def means(self) -> "pd.DataFrame":
        """dispatcher, metric, mean, low, high, seeds; and first `variant`, if there are any."""
        rows = [
            (*self._named(label).values(), name, *self.mean(label, name))
            for label in self.values
            for name in self.metrics
        ]
        return frame(rows, *self._named(""), "metric", *Estimate._fields)

    @cached_property
    def differences(self) -> "pd.DataFrame":
        """Likewise, with baseline, metric, difference, low, high, seeds, verdict."""
        rows = [
            (*self._named(later).values(), earlier, name, *found.estimate, found.verdict)
            for later, earlier in self.pairs
            for name in self.metrics
            for found in [self.change(later, earlier, name)]
        ]
        columns = ("baseline", "metric", "difference", *Estimate._fields[1:], "verdict")
        return frame(rows, *self._named(""), *columns)

    @cached_property
    def example_seeds(self) -> dict[str, int]:
        """For each label, the first seed on which it did not fail."""
        return {
            label: next(seed for seed, metrics in zip(self.seeds, runs, strict=True) if metrics)
            for label, runs in self.values.items()
            if any(runs)
        }

    def example(self, dispatcher: str) -> Result:
        """One whole run of this label, with its tables."""
        if not any(self._runs_of(dispatcher)) or self.replay is None:
            raise InputError(f"there is no finished run of '{dispatcher}' to show.")
        return self.replay(dispatcher, self.example_seeds[dispatcher])

    def to_dict(self) -> dict[str, Any]:
        ceiling = {name: found._asdict() for name, found in self.ceiling.items()}
        tables = {name: getattr(self, name).to_dict("records") for name in ("means", "differences")}
        facts = ("scenario", "seeds", "days", "confidence", "notes", "doubts")
        head = {name: getattr(self, name) for name in facts}
        failures = [failure._asdict() for failure in self.failed]
        return {**head, "ceiling": ceiling, **tables, "failed": failures}

    def _named(self, label: str) -> dict[str, str]:
        return self.entry(label)._asdict() if self.entries else {"dispatcher": label}

    def _runs_of(self, label: str) -> list[Metrics]:
        if label not in self.values:
            raise InputError(
                f"'{label}' is not in this comparison. {suggestion(label, self.values)}"
            )
        return self.values[label]

    def _one_day(self, runs: list[Metrics]) -> bool:
        return self.varies == "nothing" and repeats([*filter(None, runs)])

    def _mean_of(self, runs: list[Metrics], metric: str) -> Estimate:
        values = column(runs, metric)
        values = values[~np.isnan(values)][:1] if self._one_day(runs) else values
        return estimate(values, self.confidence, self.pilot)
