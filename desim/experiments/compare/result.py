"""A comparison as users get it, and its folder."""

import json
from dataclasses import fields, replace
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Any

from pydantic import TypeAdapter

from ...errors import InputError
from ...formats import Format
from ...results.loading import load_run
from ...statistics.intervals import check_confidence
from ...version import VERSION
from ..account import Account
from ..result import Panel, Presented, write_tables
from .findings import Findings
from .wording import account_of

if TYPE_CHECKING:
    from matplotlib.figure import Figure

FORMAT = Format(1, "Copy it again, or compare again.")
MARKER, EXAMPLES = "comparison.json", "examples"


class Comparison(Findings, Presented):
    """Dispatchers and variants on the same days. A difference is the later less the earlier."""

    _marker = MARKER

    def account(self) -> Account:
        return account_of(self)

    def plot(self) -> "Figure":
        """CR against CTD, and the paired differences."""
        from .plot import comparison_figure

        return comparison_figure(self)

    def panels(self) -> list[Panel]:
        from .plot import plot_both_differences, plot_trade_off

        plots = (plot_trade_off, plot_both_differences)[: 1 + bool(self.pairs)]
        return [partial(plot, self) for plot in plots]

    def _write_files(self, folder: Path) -> None:
        for label in self.example_seeds:
            self.example(label).save(_example_folder(folder, self, label))
        write_tables(folder, runs=self.runs, means=self.means, differences=self.differences)

    def _write_findings(self, folder: Path) -> None:
        """Every run's metrics, from which `load_comparison` works the intervals out again."""
        stored = {each.name: getattr(self, each.name) for each in fields(self) if each.compare}
        text = json.dumps({"format": FORMAT.version, "desim": VERSION, **stored}, indent=1)
        (folder / MARKER).write_text(text + "\n", "utf-8")


def load_comparison(path: str | Path | Comparison) -> Comparison:
    """The comparison in a folder. Its example runs are read when they are asked for."""
    if isinstance(path, Comparison):
        return path
    folder = Path(path).expanduser()
    if not (folder / MARKER).is_file():
        raise InputError(
            f"{folder} is not a comparison folder: there is no {MARKER}. "
            "`desim compare --out` writes one."
        )
    found = FORMAT.read(folder / MARKER, _read)
    home = folder.absolute()
    return replace(found, replay=lambda label, _: load_run(_example_folder(home, found, label)))


def _read(stored: dict[str, Any]) -> Comparison:
    found = TypeAdapter(Comparison).validate_python(stored | {"replay": None})
    check_confidence(found.confidence)
    rows: list[Any] = [found.ceiling_values, found.days or found.seeds, *found.values.values()]
    rows += found.variant_ceilings.values()
    if {len(runs) for runs in rows} != {len(found.seeds)} or set(found.shown) - {*found.metrics}:
        raise ValueError("some runs or metrics are missing")
    return found


def _example_folder(folder: Path, found: Comparison, label: str) -> Path:
    """Numbered, since a label may be any text."""
    return folder / EXAMPLES / str(found.dispatchers.index(label) + 1)
