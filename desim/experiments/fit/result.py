"""A fit as users get it: the scenario, and how its days compare with the log's."""

from dataclasses import dataclass
from pathlib import Path

from ...display import Displayed, Grid, Sheet, aligned
from ...scenario.scenario import Scenario
from ..phrases import counted
from ..propose.result import Proposal
from .demand import Demand, differences

_MEANINGS = {
    "volume": "claims too many (+) or too few (-)",
    "hours": "claims in another hour",
    "sources": "sources in another part of town",
    "destinations": "destinations in another part of town",
    "trips": "trip lengths, largest gap in shares",
    "preparation": "preparation times, likewise",
}


@dataclass(frozen=True, repr=False)
class Fit(Displayed):
    """The proposal is fitted to the `whole` log, and its method is checked on held-out days.

    For the check, days are `generated` by a second fit, to the `fitted` days alone. `checks`
    compares those with the held-out days; `baseline`, the fitted with the held-out days.
    """

    proposal: Proposal
    whole: Demand
    fitted: Demand
    held_out: Demand | None
    generated: Demand

    @property
    def real(self) -> Demand:
        return self.held_out or self.fitted

    @property
    def checks(self) -> dict[str, float]:
        return differences(self.real, self.generated)

    @property
    def baseline(self) -> dict[str, float] | None:
        return differences(self.held_out, self.fitted) if self.held_out else None

    def scenario(self) -> Scenario:
        return self.proposal.scenario()

    def save(self, path: str | Path, overwrite: bool = False) -> None:
        self.proposal.save(path, overwrite)

    def summary(self) -> str:
        title, (grid,), notes = self._sheet()
        return "\n".join([title, *notes, "", aligned(grid.rows)])

    def _sheet(self) -> Sheet:
        def extent(demand: Demand) -> str:
            return f"{len(demand.local):,} claims on {counted(demand.days, 'day')}"

        baseline = self.baseline
        checked = "No day could be held out, so the check is on those same claims."
        if self.held_out:
            checked = (
                f"As a check, a fit to {extent(self.fitted)} is compared with "
                f"{extent(self.held_out)}, held out."
            )
        columns = {"generated": self.checks} | ({"fitted days": baseline} if baseline else {})
        rows = [["", *columns]]
        for name in columns["generated"]:
            style = "+.1%" if name == "volume" else ".1%"
            rows.append(
                [_MEANINGS[name], *(format(each[name], style) for each in columns.values())]
            )
        return Sheet(f"Fitted to {extent(self.whole)}.", [Grid(rows)], [checked])
