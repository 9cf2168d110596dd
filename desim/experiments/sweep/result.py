"""A sweep as users get it, and its folder."""

from collections.abc import Iterator
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING

from ..account import Account
from ..result import Panel, Presented, write_tables
from .findings import Findings
from .wording import account_of

if TYPE_CHECKING:
    from matplotlib.figure import Figure

MARKER = "sweep.json"
PLOTS = ("sweep.png", "sweep-2.png", "sweep-3.png", "sweep-4.png")


class Sweep(Findings, Presented):
    _marker, _stale = MARKER, PLOTS

    def account(self) -> Account:
        return account_of(self)

    def plot(self, key: str | None = None) -> "Figure":
        """CR, CTD and the other metrics shown, against `key`. Default: the first key."""
        from .plot import sweep_figure

        return sweep_figure(self, key)

    def figures(self) -> Iterator[tuple[str, "Figure"]]:
        return zip(PLOTS, map(self.plot, self.keys), strict=False)

    def panels(self) -> list[Panel]:
        from .plot import sweep_panel

        keys = self.keys[: len(PLOTS)]
        metrics = self.compared if len(keys) == 1 else self.shown
        return [partial(sweep_panel, self, metric, key) for key in keys for metric in metrics]

    def _write_files(self, folder: Path) -> None:
        write_tables(folder, runs=self.runs, means=self.means, differences=self.differences)
