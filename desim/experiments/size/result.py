"""A sizing as users get it, and its folder."""

from collections.abc import Iterator
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING

from ...saving import new_folder
from ...statistics.measures import json_text
from ...units import DAY
from ..account import Account, Panel, Presented
from .findings import Findings
from .wording import account_of, obstacle_of

if TYPE_CHECKING:
    from matplotlib.figure import Figure

MARKER = "sizing.json"


class Sizing(Presented, Findings):
    @property
    def obstacle(self) -> str | None:
        """Why there is no fleet."""
        return None if self.fleet else obstacle_of(self)

    def account(self) -> Account:
        return account_of(self)

    def to_json(self) -> str:
        return json_text(self.to_dict() | {"obstacle": self.obstacle})

    def plot(self) -> "Figure":
        """Service against the size of the fleet, and the plan hour by hour."""
        from .plot import sizing_figure

        return sizing_figure(self)

    def figures(self) -> Iterator[tuple[str, "Figure"]]:
        yield "sizing.png", self.plot()

    def panels(self) -> list[Panel]:
        from .plot import plot_plan, plot_search, plot_week

        plans = [plot_week, plot_plan] if self.plan and self.week else [plot_plan]
        searches = [partial(plot_search, self, metric) for metric in self.shown if self.tried]
        return [*(partial(plot, self) for plot in plans), *searches]

    def save(self, path: str | Path, overwrite: bool = False) -> Path:
        """Write a folder that `desim run` takes as a scenario, all of it or nothing."""
        from ...results.spreadsheets import write_csv
        from ...scenario.freezing import freeze

        ours = ("scenario.toml", "fleet.toml", "shifts.csv", "roster.csv", "inputs")
        with new_folder(path, MARKER, overwrite, ours) as folder:
            if self.fleet:
                freeze(self.fleet.scenario, folder / "fleet.toml", "inputs")
                freeze((self.plan or self.fleet).scenario, folder / "scenario.toml", "inputs")
            if self.plan:
                write_csv(self.plan.shifts, folder / "shifts.csv")
                if all(s.start < DAY for shifts in self.plan.week.values() for s in shifts):
                    write_csv(self.plan.roster, folder / "roster.csv")
            self._save_account(folder)
            (folder / MARKER).write_text(self.to_json() + "\n", "utf-8")
        return Path(path).expanduser()
