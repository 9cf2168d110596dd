"""What a sweep found."""

from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING, Any, NamedTuple

from ...results.metrics import Metrics
from ...statistics.intervals import Estimate, estimate
from ...statistics.measures import (
    column,
    frame,
    json_text,
    metric_named,
    names_in,
)
from ..chance import Varies
from ..runs.jobs import Outcome

if TYPE_CHECKING:
    import pandas as pd


class Cell(NamedTuple):
    """One dispatcher at one point of the grid."""

    point: dict[str, Any]
    dispatcher: str
    varies: Varies
    outcomes: dict[int, Outcome]  # by seed

    @property
    def values(self) -> list[Metrics]:
        return [outcome.metrics for outcome in self.outcomes.values()]

    @property
    def labels(self) -> list[Any]:
        """The point's values as cells of a table, and then the dispatcher."""
        values = self.point.values()
        return [
            *(v if isinstance(v, str | int | float) else _text(v) for v in values),
            self.dispatcher,
        ]


@dataclass(frozen=True, repr=False)
class Findings:
    scenario: str
    keys: list[str]
    cells: list[Cell]
    confidence: float
    shown: list[str]
    notes: list[str]

    @cached_property
    def metrics(self) -> list[str]:
        return names_in(values for cell in self.cells for values in cell.values)

    @cached_property
    def failed(self) -> list[str]:
        return [
            f"{', '.join(map(str, cell.labels))}, seed {seed}: {outcome.error}"
            for cell in self.cells
            for seed, outcome in cell.outcomes.items()
            if outcome.error is not None
        ]

    def mean(self, cell: Cell, metric: str) -> Estimate:
        return estimate(column(cell.values, metric_named(metric, self.metrics)), self.confidence)

    @cached_property
    def runs(self) -> "pd.DataFrame":
        """A row for each run: the keys, dispatcher, seed, every metric and any `error`."""
        rows = [
            (*cell.labels, seed, *map(outcome.metrics.get, self.metrics), outcome.error)
            for cell in self.cells
            for seed, outcome in cell.outcomes.items()
        ]
        table = self._table(rows, "dispatcher", "seed", *self.metrics, "error")
        return table.astype(dict.fromkeys(self.metrics, float))

    @cached_property
    def means(self) -> "pd.DataFrame":
        """The keys, dispatcher, metric, mean, low, high, seeds."""
        rows = [(*c.labels, name, *self.mean(c, name)) for c in self.cells for name in self.metrics]
        return self._table(rows, "dispatcher", "metric", *Estimate._fields)

    def to_json(self) -> str:
        head = {name: getattr(self, name) for name in ("scenario", "keys", "confidence", "notes")}
        return json_text({**head, "means": self.means.to_dict("records"), "failed": self.failed})

    def _table(self, rows: list[Any], *columns: str) -> "pd.DataFrame":
        """A key with values of several kinds, such as 4 and none, becomes text."""
        table = frame(rows, *self.keys, *columns)
        return table.astype({key: str for key in self.keys if table[key].dtype == object})


def _text(value: Any) -> str:
    return "none" if value is None else str(value)
