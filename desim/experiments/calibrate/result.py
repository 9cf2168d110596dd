"""A calibration as users get it, and its folder, which is a scenario too."""

import shutil
from collections.abc import Iterator
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Any

from ...scenario.loading import load_scenario
from ...scenario.scenario import Scenario
from ..account import Account, Cell, Table
from ..backtest.result import Backtest
from ..backtest.wording import basis_of
from ..fit.measured import Setting
from ..phrases import counted, listed
from ..provenance import MARKER, NEW_DAYS, Provenance
from ..result import Panel, Presented

if TYPE_CHECKING:
    from matplotlib.figure import Figure

_SOURCES = {
    "measured": "Read directly from the log. Its range is a 95% interval.",
    "searched": "Found by simulation. Anywhere in its range, the other settings can make up.",
    "assumed": "The log cannot tell. If you know better, pass it with --set and calibrate again.",
}


@dataclass(frozen=True, repr=False)
class Calibration(Presented):
    log: str
    settings: list[Setting]
    provenance: Provenance
    check: Backtest  # on the days that were held out, if any were
    columns: dict[str, str]  # ours, and the log's
    notes: list[str]
    runs: int
    folder: Path  # a temporary one, with the scenarios and their tables

    _marker, _stale = MARKER, ("report.html", "inputs")

    def scenario(self) -> Scenario:
        """It replays the log."""
        return load_scenario(self.folder)

    def new_days(self) -> Scenario:
        """Each seed is a new day like the log's."""
        return load_scenario(self.folder / NEW_DAYS)

    def account(self) -> Account:
        check, fitted = self.check.account(), self.provenance.fitted_days
        rows: list[list[Cell]] = [["Setting", "Source", "Value", "Range"]]
        ranked = sorted(self.settings, key=lambda each: [*_SOURCES, "given"].index(each.source))
        rows += [[each.meaning, each.source, each.value, each.range] for each in ranked]
        lead = list(check.lead)
        if others := [each.label for each in self.provenance.alternatives]:
            lead.append(
                f"Other settings fit as well ({'; '.join(others)}). What-if and staffing "
                "answers from this model try those too, and give a range."
            )
        read = listed([f"{ours} is {theirs}" for ours, theirs in self.columns.items()])
        return Account(
            title=f"Calibrated to {self.log}",
            basis=f"Fitted to {counted(sum(fitted.values()), 'order')} on "
            f"{counted(len(fitted), 'day')}. Checked on {basis_of(self.check)}",
            lead=lead,
            tables=[Table("settings", "The model", rows, labels=2), *check.tables],
            terms=_SOURCES | check.terms,
            notes=[f"In the log, {read}.", *self.notes],
        )

    def to_dict(self) -> dict[str, Any]:
        settings = [each._asdict() for each in self.settings]
        found = {"settings": settings, "check": self.check.to_dict(), "notes": self.notes}
        return asdict(self.provenance) | found

    def plot(self) -> "Figure":
        return self.check.plot()

    def figures(self) -> Iterator[tuple[str, "Figure"]]:
        return self.check.figures()

    def panels(self) -> list[Panel]:
        return self.check.panels()

    def _write_files(self, folder: Path) -> None:
        shutil.copytree(self.folder, folder, dirs_exist_ok=True)
