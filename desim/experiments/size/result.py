"""A sizing as users get it, and its folder, which is a scenario too."""

from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Any

from ...units import DAY
from ..account import Account
from ..result import Panel, Presented, write_tables
from .findings import Findings
from .wording import account_of, obstacle_of

if TYPE_CHECKING:
    from matplotlib.figure import Figure

MARKER = "sizing.json"
_IF_FOUND = ("scenario.toml", "fleet.toml", "shifts.csv", "roster.csv", "inputs")


class Sizing(Findings, Presented):
    _marker, _stale = MARKER, _IF_FOUND

    @property
    def obstacle(self) -> str | None:
        """Why there is no fleet."""
        return None if self.fleet else obstacle_of(self)

    def account(self) -> Account:
        return account_of(self)

    def to_dict(self) -> dict[str, Any]:
        return super().to_dict() | {"obstacle": self.obstacle}

    def plot(self) -> "Figure":
        """Service against the size of the fleet, and the plan hour by hour."""
        from .plot import sizing_figure

        return sizing_figure(self)

    def panels(self) -> list[Panel]:
        from .plot import plot_plan, plot_search, plot_week

        plans = [plot_week, plot_plan] if self.plan and self.week else [plot_plan]
        searches = [partial(plot_search, self, metric) for metric in self.shown if self.tried]
        return [*(partial(plot, self) for plot in plans), *searches]

    def _write_files(self, folder: Path) -> None:
        from ...scenario.freezing import freeze

        if self.fleet:
            freeze(self.fleet.scenario, folder / "fleet.toml", "inputs")
            freeze((self.plan or self.fleet).scenario, folder / "scenario.toml", "inputs")
        if self.plan:
            write_tables(folder, shifts=self.plan.shifts)
            if all(shift.start < DAY for shifts in self.plan.week.values() for shift in shifts):
                write_tables(folder, roster=self.plan.roster)
