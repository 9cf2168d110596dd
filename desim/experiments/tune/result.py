"""A tuning as users get it, and its folder."""

from collections.abc import Iterator
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING

from ...saving import new_folder
from ..account import Account, Panel, Presented
from .findings import Findings
from .wording import account_of

if TYPE_CHECKING:
    from matplotlib.figure import Figure

MARKER = "tuning.json"
PLOTS = ("tuning.png",)


class Tuning(Presented, Findings):
    def account(self) -> Account:
        return account_of(self)

    def plot(self) -> "Figure":
        """The metric in each trial: in the order tried, and against each key."""
        from .plot import tuning_figure

        return tuning_figure(self)

    def figures(self) -> Iterator[tuple[str, "Figure"]]:
        yield PLOTS[0], self.plot()

    def panels(self) -> list[Panel]:
        from .plot import MOST_KEYS, plot_trials

        return [partial(plot_trials, self, key) for key in [None, *self.best][: 1 + MOST_KEYS]]

    def save(self, path: str | Path, overwrite: bool = False) -> Path:
        """Write a folder that is a scenario, all of it or nothing."""
        from ...results.spreadsheets import write_csv
        from ...scenario.freezing import freeze

        with new_folder(path, MARKER, overwrite, ("inputs", "candidate")) as folder:
            freeze(self.scenario, folder / "scenario.toml", "inputs")
            if not self.adopted:
                (folder / "candidate").mkdir()
                freeze(self.candidate, folder / "candidate" / "scenario.toml", "inputs")
            write_csv(self.table, folder / "trials.csv")
            write_csv(self.confirmation.differences, folder / "differences.csv")
            self._save_account(folder)
            (folder / MARKER).write_text(self.to_json() + "\n", "utf-8")
        return Path(path).expanduser()
