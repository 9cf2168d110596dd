"""A tuning as users get it, and its folder, which is a scenario too."""

from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING

from ..account import Account
from ..result import Panel, Presented, write_tables
from .findings import Findings
from .wording import account_of

if TYPE_CHECKING:
    from matplotlib.figure import Figure

MARKER = "tuning.json"


class Tuning(Findings, Presented):
    _marker, _stale = MARKER, ("inputs", "candidate")

    def account(self) -> Account:
        return account_of(self)

    def plot(self) -> "Figure":
        """The metric in each trial: in the order tried, and against each key."""
        from .plot import tuning_figure

        return tuning_figure(self)

    def panels(self) -> list[Panel]:
        from .plot import MOST_KEYS, plot_trials

        return [partial(plot_trials, self, key) for key in [None, *self.best][: 1 + MOST_KEYS]]

    def _write_files(self, folder: Path) -> None:
        from ...scenario.freezing import freeze

        freeze(self.scenario, folder / "scenario.toml", "inputs")
        if not self.adopted:
            (folder / "candidate").mkdir()
            freeze(self.candidate, folder / "candidate" / "scenario.toml", "inputs")
        write_tables(folder, trials=self.table, differences=self.confirmation.differences)
