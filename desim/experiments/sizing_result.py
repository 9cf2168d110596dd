"""The outcome of sizing a fleet."""

from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np

from ..results.metrics import Metrics
from ..results.summary import aligned, printable
from ..scenario.scenario import Scenario
from ..units import DAY, HOUR, format_clock
from .chance import repeats
from .intervals import Estimate, estimate
from .measures import CR, HEADLINE, column, frame, json_text, label_of, show_estimate
from .rostering import Shift, on_duty
from .targets import Target
from .wording import counted, list_notes, paragraphs

if TYPE_CHECKING:
    import pandas as pd
    from matplotlib.figure import Figure

_MOST_SHIFTS_SHOWN = 60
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
class Sizing:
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
        met = [target.slack(column(staffing.values, target.metric)) >= 0 for target in self.targets]
        return int(np.all(met, axis=0).sum())

    def summary(self) -> str:
        wanted = " and ".join(map(str, self.targets))
        title = printable(
            f"{self.scenario} with {self.dispatcher}, for {wanted} on the average day"
        )
        parts = [self.obstacle or aligned(self._table()), self._shift_table()]
        return paragraphs(title, *parts, list_notes([*self._cautions(), *self.notes]))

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

    def plot(self) -> "Figure":
        """Service against the size of the fleet, and the plan hour by hour."""
        from ..plots.sizings import sizing_figure

        return sizing_figure(self)

    def save(self, path: str | Path, overwrite: bool = False) -> Path:
        """Write a folder that `desim run` takes as a scenario, all of it or nothing."""
        from .folders import save_sizing

        return save_sizing(self, path, overwrite)

    def __repr__(self) -> str:
        return self.summary()

    def _means(self, runs: list[Metrics]) -> dict[str, Any]:
        return {name: self.mean(runs, name)._asdict() for name in self.shown}

    def _table(self) -> list[tuple[str, ...]]:
        labels = ["", "Couriers", "Most on duty", "Courier hours", *map(label_of, self.shown)]
        columns = [[*labels, "Days that met it", f"Confirmed at {self.confidence * 100:g}%"]]
        for name, each in self.answers.items():
            amounts = each.couriers, each.on_duty(self.edges).max(), each.courier_hours
            columns.append(
                [
                    "Smallest fleet" if name == "fleet" else "Shift plan",
                    *(f"{amount:,.0f}" for amount in amounts),
                    *(show_estimate(self.mean(each.values, m), m) for m in self.shown),
                    f"{self.days_met(each)} of {len(each.seeds)}",
                    f"{'yes' if each.confirmed else 'NO'}, seeds {each.seeds[0]}-{each.seeds[-1]}",
                ]
            )
        return list(zip(*columns, strict=True))

    def _shift_table(self) -> str:
        if self.plan is None:
            return ""
        shifts: dict[tuple[float, float], list[tuple[int, str | None]]] = {}
        for start, length, count, kind in self.plan.rows:
            shifts.setdefault((start, length), []).append((count, kind))
        rows = [("Shift", "Hours", "Couriers")]
        for (start, length), groups in list(shifts.items())[:_MOST_SHIFTS_SHOWN]:
            begins = self.clock + start
            day = f"day {int(begins // DAY) + 1}, " if self.edges[-1] > DAY else ""
            span = f"{day}{format_clock(begins)}-{format_clock(begins + length)}"
            who = ", ".join(printable(f"{count:,} {kind or ''}".strip()) for count, kind in groups)
            rows.append((span, f"{length / HOUR:.3g}", who))
        hidden = len(shifts) - _MOST_SHIFTS_SHOWN
        return aligned(rows, 3) + (f"\n  and {counted(hidden, 'more shift')}" if hidden > 0 else "")

    def _cautions(self) -> list[str]:
        cautions = []
        for name, each in self.answers.items():
            if not each.confirmed:
                cautions.append(
                    f"The {name} is not confirmed: it fell short on fresh seeds {each.attempts} "
                    "times, even with more couriers. The target is at the edge of what can be done."
                )
            elif each.attempts > 1:
                cautions.append(f"The search's {name} was enlarged until fresh seeds confirmed it.")
        only_completion = all(target.metric == CR for target in self.targets)
        if only_completion and self.fleet and not column(self.fleet.values, "cancelled").any():
            cautions.append(
                "No claim cancelled, so CR alone allows any delay. Add a target for time, such as "
                '"90% within 45min".'
            )
        return cautions
