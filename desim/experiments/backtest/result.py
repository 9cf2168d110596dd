"""A back-test as users get it, and its folder."""

from collections.abc import Iterator
from pathlib import Path
from typing import TYPE_CHECKING, Any

from ...statistics.measures import json_text
from ..account import Account
from ..result import Panel, Presented
from .findings import Findings
from .wording import Verdict, account_of, verdict_of

if TYPE_CHECKING:
    from matplotlib.figure import Figure

MARKER = "backtest.json"


class Backtest(Findings, Presented):
    _marker, _stale = MARKER, ("report.html", "backtest.png")

    @property
    def verdict(self) -> Verdict:
        return verdict_of(self)

    def account(self) -> Account:
        return account_of(self)

    def to_dict(self) -> dict[str, Any]:
        grade, sentences = self.verdict
        return {"grade": grade, "verdict": " ".join(sentences), **super().to_dict()}

    def to_json(self) -> str:
        return json_text({"format": 1, **self.to_dict()})

    def plot(self) -> "Figure":
        """The distribution, each stage, and the means by hour, weekday, distance and so on."""
        from .plot import backtest_figure

        return backtest_figure(self)

    def figures(self) -> Iterator[tuple[str, "Figure"]]:
        if self.comparable:
            yield from super().figures()

    def panels(self) -> list[Panel]:
        from .plot import panels_of

        return panels_of(self)

    def _write_files(self, folder: Path) -> None:
        self.claims.to_parquet(folder / "claims.parquet", index=False)
