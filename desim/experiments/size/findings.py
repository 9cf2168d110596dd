"""What a sizing found."""

from dataclasses import dataclass, field
from functools import cached_property
from typing import TYPE_CHECKING, Any

import numpy as np

from ...results.metrics import Metrics
from ...scenario.scenario import Scenario
from ...statistics.intervals import Estimate, estimate
from ...statistics.measures import CR, HEADLINE, column, frame, headline_of
from ...statistics.targets import Target, days_met, requirements
from ...units import DAY, WEEKDAYS, format_clock
from ..chance import Varies, repeats
from .day_kinds import Kind
from .fleets import Week
from .rostering import on_duty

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
    week: Week = field(repr=False)

    @property
    def couriers(self) -> int:
        """On the day that has most."""
        return max(sum(shift.couriers for shift in shifts) for shifts in self.week.values())

    @property
    def courier_hours(self) -> float:
        """In a day, on average."""
        return float(column(self.values, "courier_hours").mean())

    @cached_property
    def rows(self) -> list[dict[str, Any]]:
        """`start` is in seconds from that of the run or, if the shift recurs, from midnight."""
        return [
            dict(zip(_SHIFT_COLUMNS, (start, shift.length, shift.count, shift.type), strict=True))
            | ({"weekday": weekday} if shift.weekdays else {})
            for shift in self.scenario.settings.couriers.shifts or []
            for start in [shift.start if shift.at is None else shift.at]
            for weekday in shift.weekdays or WEEKDAYS[:1]
        ]

    @cached_property
    def shifts(self) -> "pd.DataFrame":
        """start, length, count, type, and perhaps weekday. Empty if all are on duty throughout."""
        return frame(self.rows, *(self.rows[0] if self.rows else _SHIFT_COLUMNS))

    @cached_property
    def roster(self) -> "pd.DataFrame":
        """The same by the clock, as `couriers.shifts` reads it from a file."""
        recurs = any(s.at is not None for s in self.scenario.settings.couriers.shifts or [])
        rows = []
        for row in self.rows:
            start = (row["start"] + (0 if recurs else self.scenario.clock)) % DAY
            span = format_clock(start), format_clock(start + row["length"])
            rows.append((row.get("weekday"), *span, row["count"], row["type"]))
        rows.sort(key=lambda row: ((row[0] and WEEKDAYS.index(row[0])) or 0, row[1]))
        table = frame(rows, "weekday", "start", "end", "count", "type")
        return table.dropna(axis=1, how="all") if rows else table

    def on_duty(self, edges: np.ndarray, kind: Kind | None = None) -> np.ndarray:
        """In each hour of a kind of day; by default, of the busiest."""
        return on_duty(self.week[kind or next(iter(self.week))], edges)

    def values_of(self, kind: Kind) -> list[Metrics]:
        return kind.among(self.seeds, self.values)


@dataclass(frozen=True, repr=False)
class Findings:
    scenario: str
    dispatcher: str
    targets: list[Target]
    confidence: float
    kinds: list[Kind]  # the busiest first
    edges: np.ndarray  # of the hours, in seconds from the start
    clock: float
    days: list[str]  # of a log, if it is run day by day
    varies: Varies = "claims"  # from seed to seed
    asked: list[str] = field(default_factory=lambda: list(HEADLINE))  # metrics to show
    fleet: Staffing | None = None  # the same couriers all day
    plan: Staffing | None = None  # shifts
    today: list[Metrics] = field(default_factory=list)  # with the scenario's own couriers
    out_of_reach: Kind | None = None  # one whose ceiling misses the target
    tried: dict[int, list[Metrics]] = field(default_factory=dict)  # constant fleets, by size
    # The smallest fleets of the other settings that fit a calibration's log; None if none will do.
    fleets_alike: dict[str, int | None] = field(default_factory=dict)
    runs: int = 0
    notes: list[str] = field(default_factory=list)

    @property
    def feasible(self) -> bool:
        """Whether a fleet or a plan was confirmed, within every limit."""
        return any(each.confirmed and not self.missed(each) for each in self.answers.values())

    @property
    def answers(self) -> dict[str, Staffing]:
        return {name: each for name in ("fleet", "plan") if (each := getattr(self, name))}

    @property
    def load(self) -> np.ndarray:
        return self.kinds[0].load

    @property
    def ceiling(self) -> list[Metrics]:
        return [day for kind in self.kinds for day in kind.ceiling]

    @property
    def week(self) -> list[Kind]:
        """The kinds of day from Monday; none if all days are one kind."""
        return sorted((kind for kind in self.kinds if kind.weekdays), key=lambda k: k.weekdays)

    @property
    def shown(self) -> list[str]:
        headline = headline_of([run for each in self.answers.values() for run in each.values])
        return list(dict.fromkeys([*headline, *(t.metric for t in self.targets), *self.asked]))

    def mean(self, runs: list[Metrics], metric: str) -> Estimate:
        return estimate(column(runs[:1] if repeats(runs) else runs, metric), self.confidence)

    def total(self, staffing: Staffing, metric: str) -> float:
        """In a week or, without one, in a run."""
        days = ((max(len(k.weekdays), 1), staffing.values_of(k)) for k in self.kinds)
        return sum(count * self.mean(runs, metric).mean for count, runs in days)

    def best_possible(self, metric: str = CR) -> float:
        return self.mean(self.ceiling, metric).mean

    def days_met(self, staffing: Staffing) -> int:
        """On how many of the fresh days every target was met."""
        return int(days_met(self.targets, staffing.values).sum())

    def missed(self, staffing: Staffing) -> list[Target]:
        """On the fresh days."""
        failed = [each for each in requirements(self.targets) if not each.met(staffing.values)]
        return [target for each in failed for target in each.targets]

    def to_dict(self) -> dict[str, Any]:
        head = {name: getattr(self, name) for name in ("scenario", "dispatcher", "confidence")}
        head |= {
            name: getattr(self, name) for name in ("feasible", "days", "notes", "fleets_alike")
        }
        head |= {"targets": [target._asdict() for target in self.targets]}
        head |= {"ceiling": self._means(self.ceiling), "fleet": None, "plan": None}
        head |= {"today": self._means(self.today) if self.today else None}
        for name, each in self.answers.items():
            facts = ("couriers", "courier_hours", "confirmed", "seeds")
            head[name] = {fact: getattr(each, fact) for fact in facts} | {
                "days_met": self.days_met(each),
                "means": self._means(each.values),
                "shifts": each.rows,
                "weekdays": {
                    WEEKDAYS[day]: self._means(each.values_of(kind))
                    for kind in self.week
                    for day in kind.weekdays
                },
            }
        return head

    def _means(self, runs: list[Metrics]) -> dict[str, Any]:
        names = dict.fromkeys([*self.shown, "courier_hours", "cost"])
        return {name: self.mean(runs, name)._asdict() for name in names}
