"""A calibration as users get it, and its folder."""

import shutil
from collections.abc import Iterator
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import TYPE_CHECKING

from ...saving import new_folder
from ...scenario.loading import load_scenario
from ...scenario.scenario import Scenario
from ...statistics.measures import json_text
from ..account import Account, Cell, Panel, Presented, Table
from ..backtest.result import Backtest
from ..backtest.wording import basis_of
from ..fit.measured import Setting
from ..phrases import counted, listed
from ..provenance import MARKER, NEW_DAYS, Provenance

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

    def to_json(self) -> str:
        settings = [each._asdict() for each in self.settings]
        found = {"settings": settings, "check": self.check.as_data(), "notes": self.notes}
        return json_text(asdict(self.provenance) | found)

    def figures(self) -> Iterator[tuple[str, "Figure"]]:
        return self.check.figures()

    def panels(self) -> list[Panel]:
        return self.check.panels()

    def save(self, path: str | Path, overwrite: bool = False) -> Path:
        """Write a folder that is a scenario, all of it or nothing."""
        with new_folder(path, MARKER, overwrite, ("report.html", "inputs")) as folder:
            shutil.copytree(self.folder, folder, dirs_exist_ok=True)
            self._save_account(folder)
            (folder / MARKER).write_text(self.to_json() + "\n", "utf-8")
        return Path(path).expanduser()
