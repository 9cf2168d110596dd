"""The result of a run."""

from collections.abc import Callable
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any

from ..geography import Projection
from .metrics import Metrics
from .summary import summarise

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
    unserved: dict[str, int] = field(default_factory=dict)  # claims not delivered, by reason
    least_stretch: float = 1.0  # no way is shorter than this times the straight line
    time_zone: str | None = None  # the city's, if known
    clock_changes: list[tuple[float, float]] = field(default_factory=list)  # time, seconds ahead


@dataclass(frozen=True, eq=False, repr=False)
class Result:
    """Metrics and tables. Times are seconds from the start, and distances metres."""

    info: RunInfo
    settings: "Settings"
    metrics: Metrics
    timing: Metrics
    read_table: Callable[[str], Any]  # a fresh DataFrame, or None if the run has no such table
    scenario: "Scenario | None" = None  # of a run made in this process
    folder: Path | None = None  # of a run that was loaded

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

    @cached_property
    def skipped(self) -> "pd.DataFrame":
        """Bad rows of the input tables that were left out: table, row, id, reason."""
        return self.read_table("skipped")

    @cached_property
    def streets(self) -> "pd.DataFrame | None":
        """The points of each street in order: street, x, y. None on open ground."""
        return self.read_table("streets")

    @cached_property
    def paths(self) -> "pd.DataFrame | None":
        """The junctions and bends on each leg in order, both ends included. None on open ground.

        `leg` is a row of `legs`, and `share` the part of its travel time that is behind at x, y.
        """
        return self.read_table("paths")

    @property
    def on_streets(self) -> bool:
        """Whether couriers kept to a network, be it from a file, a graph or aisles."""
        graph = self.scenario is not None and "network" in self.scenario.given
        return graph or self.settings.travel.on_roads

    def summary(self) -> str:
        """The main figures, as text for people."""
        return summarise(self)

    def save(self, path: str | Path, overwrite: bool = False) -> Path:
        """Write a run folder, all of it or nothing. `desim.load_run` reads it back."""
        from .storage import save_run

        return save_run(self, path, overwrite)

    def __repr__(self) -> str:
        info = self.info
        return f"<Result of {info.dispatcher!r} on {info.scenario!r}, seed {info.seed}>"
