"""A sizing as users get it, and its folder."""

from pathlib import Path
from typing import TYPE_CHECKING

from ...results.spreadsheets import write_csv
from ...saving import new_folder
from ...scenario.freezing import freeze
from .findings import Findings
from .wording import describe

if TYPE_CHECKING:
    from matplotlib.figure import Figure

MARKER = "sizing.json"


class Sizing(Findings):
    def summary(self) -> str:
        return describe(self)

    def plot(self) -> "Figure":
        """Service against the size of the fleet, and the plan hour by hour."""
        from .plot import sizing_figure

        return sizing_figure(self)

    def save(self, path: str | Path, overwrite: bool = False) -> Path:
        """Write a folder that `desim run` takes as a scenario, all of it or nothing."""
        from ...plots.style import save_figure

        ours = ("scenario.toml", "fleet.toml", "shifts.csv", "inputs")
        with new_folder(path, MARKER, overwrite, ours) as folder:
            if self.fleet:
                freeze(self.fleet.scenario, folder / "fleet.toml", "inputs")
                freeze((self.plan or self.fleet).scenario, folder / "scenario.toml", "inputs")
            if self.plan:
                write_csv(self.plan.shifts, folder / "shifts.csv")
            save_figure(self.plot(), folder / "sizing.png")
            (folder / MARKER).write_text(self.to_json() + "\n", "utf-8")
        return Path(path).expanduser()

    def __repr__(self) -> str:
        return self.summary()
