"""What a result is made of."""

from collections.abc import Callable
from dataclasses import dataclass, field
from pathlib import Path
from typing import TYPE_CHECKING, Any

from ..geography import Projection
from .metrics import Metrics

if TYPE_CHECKING:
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
    processes: list[str] = field(default_factory=list)  # the names of those that took part
    tables: list[str] = field(default_factory=list)  # and of the tables that they recorded
    stated_speed: float = 0.0  # that a travel matrix or function holds for
    rota_tables: list[str] = field(default_factory=list)  # which of those the run has


@dataclass(frozen=True, eq=False, repr=False)
class Contents:
    info: RunInfo
    settings: "Settings"
    metrics: Metrics
    timing: Metrics
    read_table: Callable[[str], Any]  # a fresh DataFrame, or None if the run has no such table
    scenario: "Scenario | None" = None  # of a run made in this process
    folder: Path | None = None  # of a run that was loaded
