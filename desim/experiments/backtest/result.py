"""A back-test as users get it, and its folder."""

from collections.abc import Iterator
from pathlib import Path
from typing import TYPE_CHECKING, Any

from ...saving import new_folder
from ...statistics.measures import json_text
from ..account import Account, Panel, Presented
from .findings import Findings
from .wording import Verdict, account_of, verdict_of

if TYPE_CHECKING:
    from matplotlib.figure import Figure

MARKER = "backtest.json"


class Backtest(Presented, Findings):
    @property
    def verdict(self) -> Verdict:
        return verdict_of(self)

    def account(self) -> Account:
        return account_of(self)

    def as_data(self) -> dict[str, Any]:
        grade, sentences = self.verdict
        return {"grade": grade, "verdict": " ".join(sentences), **super().as_data()}

    def to_json(self) -> str:
        return json_text({"format": 1, **self.as_data()})

    def plot(self) -> "Figure":
        """The distribution, each stage, and the means by hour, weekday, distance and so on."""
        from .plot import backtest_figure

        return backtest_figure(self)

    def figures(self) -> Iterator[tuple[str, "Figure"]]:
        if self.comparable:
            yield "backtest.png", self.plot()

    def panels(self) -> list[Panel]:
        from .plot import panels_of

        return panels_of(self)

    def save(self, path: str | Path, overwrite: bool = False) -> Path:
        """Write a folder, all of it or nothing."""
        with new_folder(path, MARKER, overwrite, ("report.html", "backtest.png")) as folder:
            self.claims.to_parquet(folder / "claims.parquet", index=False)
            self._save_account(folder)
            (folder / MARKER).write_text(self.to_json() + "\n", "utf-8")
        return Path(path).expanduser()
