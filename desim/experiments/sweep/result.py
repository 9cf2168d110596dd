"""A sweep as users get it, and its folder."""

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

MARKER = "sweep.json"
PLOTS = ("sweep.png", "sweep-2.png", "sweep-3.png", "sweep-4.png")


class Sweep(Presented, Findings):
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

    def save(self, path: str | Path, overwrite: bool = False) -> Path:
        """Write a folder of tables and plots, all of it or nothing."""
        from ...results.spreadsheets import write_csv

        with new_folder(path, MARKER, overwrite, PLOTS) as folder:
            for name in ("runs", "means", "differences"):
                write_csv(getattr(self, name), folder / f"{name}.csv")
            self._save_account(folder)
            (folder / MARKER).write_text(self.to_json() + "\n", "utf-8")
        return Path(path).expanduser()
