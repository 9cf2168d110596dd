"""The result of a run."""

from collections.abc import Callable
from dataclasses import dataclass, field
from functools import cached_property
from typing import TYPE_CHECKING

from ..geography import Projection
from .metrics import Metrics

if TYPE_CHECKING:
    import pandas as pd

    from ..scenario.scenario import Scenario
    from ..scenario.schema import Settings


@dataclass(frozen=True)
class RunInfo:
    """What was run, and what it takes to read the tables."""

    scenario: str
    dispatcher: str
    seed: int
    end: float  # the horizon or, without one, the last time a claim changed
    clock: float  # seconds after midnight at time 0
    started: str | None  # the date and time of time 0, if the log has dates
    projection: Projection | None
    exact: bool  # every stop ended when the dispatcher expected it to
    notes: list[str] = field(default_factory=list)


@dataclass(frozen=True, eq=False, repr=False)
class Result:
    """Metrics and tables. Times are seconds from the start, and distances metres."""

    info: RunInfo
    settings: "Settings"
    metrics: Metrics
    timing: Metrics
    read_table: Callable[[str], "pd.DataFrame"]
    scenario: "Scenario | None" = None  # of a run made in this process

    @cached_property
    def claims(self) -> "pd.DataFrame":
        return self.read_table("claims")

    @cached_property
    def couriers(self) -> "pd.DataFrame":
        return self.read_table("couriers")

    @cached_property
    def legs(self) -> "pd.DataFrame":
        return self.read_table("legs")

    @cached_property
    def ticks(self) -> "pd.DataFrame":
        return self.read_table("ticks")

    def __repr__(self) -> str:
        info = self.info
        return f"<Result of {info.dispatcher!r} on {info.scenario!r}, seed {info.seed}>"
