"""What a sizing found."""

from dataclasses import dataclass, field
from functools import cached_property
from typing import TYPE_CHECKING, Any

import numpy as np

from ...results.metrics import Metrics
from ...scenario.scenario import Scenario
from ...statistics.intervals import Estimate, estimate
from ...statistics.measures import CR, HEADLINE, column, frame, json_text
from ...statistics.targets import Target, days_met
from ..chance import repeats
from .rostering import Shift, on_duty

if TYPE_CHECKING:
    import pandas as pd

_SHIFT_COLUMNS = ("start", "length", "count", "type")


@dataclass(frozen=True)
class Staffing:
    """Couriers as a scenario that runs, and how they did on seeds that the search never saw."""

    scenario: Scenario
    seeds: list[int]
    values: list[Metrics] = field(repr=False)
    confirmed: bool
    attempts: int  # above 1, the search's answer fell short and couriers were added

    @property
    def couriers(self) -> int:
        spec = self.scenario.settings.couriers
        return spec.count or sum(shift.count for shift in spec.shifts or [])

    @property
    def courier_hours(self) -> float:
        return float(column(self.values, "courier_hours").mean())

    @property
    def rows(self) -> list[tuple[Any, ...]]:
        shifts = self.scenario.settings.couriers.shifts or []
        return [tuple(getattr(shift, name) for name in _SHIFT_COLUMNS) for shift in shifts]

    @cached_property
    def shifts(self) -> "pd.DataFrame":
        """start, length, count, type. Empty if all are on duty throughout."""
        return frame(self.rows, *_SHIFT_COLUMNS)

    def on_duty(self, edges: np.ndarray) -> np.ndarray:
        shifts = [Shift(*row[:3]) for row in self.rows] or [Shift(0, np.inf, self.couriers)]
        return on_duty(shifts, edges)


@dataclass(frozen=True, repr=False)
class Findings:
    scenario: str
    dispatcher: str
    targets: list[Target]
    confidence: float
    ceiling: list[Metrics]
    edges: np.ndarray  # of the hours, in seconds from the start
    load: np.ndarray  # in each hour: the couriers that would be at work if no claim waited
    clock: float
    fleet: Staffing | None = None  # the same couriers all day
    plan: Staffing | None = None  # shifts
    obstacle: str | None = None  # why there is no fleet
    tried: dict[int, list[Metrics]] = field(default_factory=dict)  # constant fleets, by size
    notes: list[str] = field(default_factory=list)

    @property
    def feasible(self) -> bool:
        """Whether a fleet or a plan was found and confirmed."""
        return any(staffing.confirmed for staffing in self.answers.values())

    @property
    def answers(self) -> dict[str, Staffing]:
        return {name: each for name in ("fleet", "plan") if (each := getattr(self, name))}

    @property
    def shown(self) -> list[str]:
        return list(dict.fromkeys([*HEADLINE, *(target.metric for target in self.targets)]))

    def mean(self, runs: list[Metrics], metric: str) -> Estimate:
        return estimate(column(runs[:1] if repeats(runs) else runs, metric), self.confidence)

    def best_possible(self, metric: str = CR) -> float:
        return self.mean(self.ceiling, metric).mean

    def days_met(self, staffing: Staffing) -> int:
        """On how many of the fresh days every target was met."""
        return int(days_met(self.targets, staffing.values).sum())

    def to_json(self) -> str:
        head = {name: getattr(self, name) for name in ("scenario", "dispatcher", "confidence")}
        head |= {name: getattr(self, name) for name in ("feasible", "obstacle", "notes")}
        head |= {"targets": [target._asdict() for target in self.targets]}
        head |= {"ceiling": self._means(self.ceiling), "fleet": None, "plan": None}
        for name, each in self.answers.items():
            facts = ("couriers", "courier_hours", "confirmed", "seeds")
            head[name] = {fact: getattr(each, fact) for fact in facts} | {
                "days_met": self.days_met(each),
                "means": self._means(each.values),
                "shifts": [dict(zip(_SHIFT_COLUMNS, row, strict=True)) for row in each.rows],
            }
        return json_text(head)

    def _means(self, runs: list[Metrics]) -> dict[str, Any]:
        return {name: self.mean(runs, name)._asdict() for name in self.shown}
