"""The outcome of a sweep."""

from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple

from ..results.metrics import Metrics
from ..results.summary import aligned, printable
from .chance import Varies
from .intervals import Estimate, estimate
from .jobs import Outcome
from .measures import column, frame, json_text, label_of, metric_named, names_in, show_estimate
from .wording import counted, level_of, list_failures, list_notes, paragraphs, undefined_note

if TYPE_CHECKING:
    import pandas as pd
    from matplotlib.figure import Figure

_MOST_ROWS_SHOWN = 200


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
class Sweep:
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

    def summary(self) -> str:
        seeds = max(len(cell.outcomes) for cell in self.cells)
        title = f"{self.scenario}: {counted(len(self.cells), 'combination')} on "
        title += counted(seeds, "seed") + level_of(self.confidence, seeds)
        rows = [[*self.keys, "dispatcher", *map(label_of, self.shown)]]
        for cell in self.cells[:_MOST_ROWS_SHOWN]:
            rows.append([*cell.labels, *(show_estimate(self.mean(cell, m), m) for m in self.shown)])
        runs = [values for cell in self.cells for values in cell.values]
        notes = [note for name in self.shown for note in undefined_note(runs, name)]
        if len(self.cells) > _MOST_ROWS_SHOWN:
            notes.append(
                f"Only the first {_MOST_ROWS_SHOWN} rows are shown. Saved tables have all."
            )
        return paragraphs(
            printable(title),
            aligned([list(map(printable, row)) for row in rows], left=len(self.keys) + 1),
            list_failures(self.failed),
            list_notes([*self.notes, *notes]),
        )

    def to_json(self) -> str:
        head = {name: getattr(self, name) for name in ("scenario", "keys", "confidence", "notes")}
        return json_text({**head, "means": self.means.to_dict("records"), "failed": self.failed})

    def plot(self, key: str | None = None) -> "Figure":
        """CR, CTD and the other metrics shown, against `key`. Default: the first key."""
        from ..plots.sweeps import sweep_figure

        return sweep_figure(self, key)

    def save(self, path: str | Path, overwrite: bool = False) -> Path:
        """Write a folder of tables and plots, all of it or nothing."""
        from .folders import save_sweep

        return save_sweep(self, path, overwrite)

    def __repr__(self) -> str:
        return self.summary()

    def _table(self, rows: list[Any], *columns: str) -> "pd.DataFrame":
        """A key with values of several kinds, such as 4 and none, becomes text."""
        table = frame(rows, *self.keys, *columns)
        return table.astype({key: str for key in self.keys if table[key].dtype == object})


def _text(value: Any) -> str:
    return "none" if value is None else str(value)
