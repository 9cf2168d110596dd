"""What a sweep found."""

from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING, Any, NamedTuple

from ...results.metrics import Metrics
from ...statistics.intervals import Estimate, estimate, joint_level
from ...statistics.measures import column, frame, metric_named, names_in, with_price
from ..differences import Difference, difference
from ..runs.jobs import Outcome
from ..variants import Point, point_cells

if TYPE_CHECKING:
    import pandas as pd


class Combination(NamedTuple):
    """One dispatcher at one point of the grid."""

    point: Point
    dispatcher: str
    outcomes: dict[int, Outcome]  # by seed
    one_day: bool = False  # every seed would give the same, so only the first is kept

    @property
    def values(self) -> list[Metrics]:
        return [outcome.metrics for outcome in self.outcomes.values()]

    @property
    def labels(self) -> list[Any]:
        """The point's values as cells of a table, and then the dispatcher."""
        return [*point_cells(self.point), self.dispatcher]


@dataclass(frozen=True, repr=False)
class Findings:
    scenario: str
    keys: list[str]
    cells: list[Combination]
    confidence: float
    shown: list[str]
    notes: list[str]
    base: Point  # what the other points are compared with, each with its own dispatcher
    days: dict[int, str]  # of a log: the one that each seed played
    about: dict[str, str]  # what each dispatcher is

    @cached_property
    def metrics(self) -> list[str]:
        return names_in(values for cell in self.cells for values in cell.values)

    @cached_property
    def compared(self) -> list[str]:
        """The metrics that were asked for, and the price."""
        return with_price(self.shown, (values for cell in self.cells for values in cell.values))

    @cached_property
    def bases(self) -> dict[str, Combination]:
        return {cell.dispatcher: cell for cell in self.cells if cell.point is self.base}

    @cached_property
    def others(self) -> list[Combination]:
        return [cell for cell in self.cells if cell.point is not self.base]

    @cached_property
    def failed(self) -> list[str]:
        return [
            f"{', '.join(map(str, cell.labels))}, {self.days.get(seed, f'seed {seed}')}: {error}"
            for cell in self.cells
            for seed, (_, error) in cell.outcomes.items()
            if error is not None
        ]

    def mean(self, cell: Combination, metric: str) -> Estimate:
        return estimate(column(cell.values, metric_named(metric, self.metrics)), self.confidence)

    def change(self, cell: Combination, metric: str) -> Difference:
        """From the base. The intervals of one metric all hold together at `confidence`."""
        both = cell, self.bases[cell.dispatcher]
        count = max(len(each.outcomes) for each in both)
        after, before = (each.values * (count if each.one_day else 1) for each in both)
        level = joint_level(self.confidence, len(self.others))
        one_day = all(each.one_day for each in both)
        return difference(after, before, metric_named(metric, self.metrics), level, one_day)

    @cached_property
    def runs(self) -> "pd.DataFrame":
        """A row for each run: the keys, dispatcher, seed, every metric and any `error`."""
        rows = [
            (*cell.labels, seed, *map(outcome.metrics.get, self.metrics), outcome.error)
            for cell in self.cells
            for seed, outcome in cell.outcomes.items()
        ]
        table = self._table(rows, "dispatcher", "seed", *self.metrics, "error")
        if self.days:
            table.insert(len(self.keys) + 2, "day", table["seed"].map(self.days))
        return table.astype(dict.fromkeys(self.metrics, float))

    @cached_property
    def means(self) -> "pd.DataFrame":
        """The keys, dispatcher, metric, mean, low, high, seeds."""
        rows = [(*c.labels, name, *self.mean(c, name)) for c in self.cells for name in self.metrics]
        return self._table(rows, "dispatcher", "metric", *Estimate._fields)

    @cached_property
    def differences(self) -> "pd.DataFrame":
        """From the base: the keys, dispatcher, metric, difference, low, high, seeds, verdict."""
        rows = [
            (*cell.labels, name, *found.estimate, found.verdict)
            for cell in self.others
            for name in self.metrics
            for found in [self.change(cell, name)]
        ]
        columns = ("dispatcher", "metric", "difference", *Estimate._fields[1:], "verdict")
        return self._table(rows, *columns)

    def to_dict(self) -> dict[str, Any]:
        facts = ("scenario", "keys", "base", "confidence", "notes")
        head = {name: getattr(self, name) for name in facts}
        tables = {name: getattr(self, name).to_dict("records") for name in ("means", "differences")}
        return {**head, **tables, "failed": self.failed}

    def _table(self, rows: list[Any], *columns: str) -> "pd.DataFrame":
        """A key with values of several kinds, such as 4 and none, becomes text."""
        table = frame(rows, *self.keys, *columns)
        return table.astype({key: str for key in self.keys if table[key].dtype == object})
