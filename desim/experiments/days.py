"""A log of several days as so many scenarios, which are then the observations."""

from collections.abc import Sequence
from copy import copy
from dataclasses import replace
from datetime import datetime, timedelta
from typing import Any, NamedTuple
from zoneinfo import ZoneInfo

import numpy as np

from ..errors import InputError
from ..logs.contents import Tables
from ..logs.fields import CLAIMS, COURIERS
from ..logs.settings import parse_moment
from ..model import Columns
from ..scenario.clocks import as_passed, hour_of_day
from ..scenario.scenario import Scenario
from ..units import DAY, HOUR, format_clock

# A first or last day with fewer claims than this share of the usual is only partly in the log.
_PART_OF_A_DAY = 0.25


class Window(NamedTuple):
    """One day, in the whole log's seconds."""

    label: str
    number: int  # the log begins on day 0
    begins: float
    ends: float
    started: datetime | None


class Days:
    """Called with a seed, it gives that seed's day: seed 0 plays the first, seed 1 the next."""

    def __init__(self, scenario: Scenario, replay: bool = False) -> None:
        """A `replay` leaves no day out, and spares its runs the empty hours of the morning."""
        self.scenario, self.notes = scenario, []
        created = _measured(scenario)
        self.boundary = _boundary(scenario, created)  # the time of day at which days part
        if replay and not scenario.settings.log.day_starts:
            self.boundary += _idle_hours(scenario, created, self.boundary) * HOUR
        windows = self._windows(created)
        counts = [np.diff(np.searchsorted(created, [w.begins, w.ends]))[0] for w in windows]
        usual = np.quantile([count for count in counts if count], 0.5, method="higher")
        self.windows = []
        for window, count in zip(windows, counts, strict=True):
            at_an_end = window in (windows[0], windows[-1]) and not replay
            if at_an_end and 0 < count < _PART_OF_A_DAY * usual:
                self.notes.append(
                    f"{window.label} is left out: with {count:,} claims, where {usual:,} are "
                    "usual, only a part of it seems to be in the log."
                )
            elif count:
                self.windows.append(window)
        self.notes.insert(
            0,
            f"The log's {len(self)} days, parted at {format_clock(self.boundary)}, are run one by "
            "one. Each is one observation, so more seeds add nothing.",
        )
        self._tables: dict[int, Tables] = {}
        self._made: dict[int, Scenario] = {}

    @property
    def labels(self) -> list[str]:
        return [window.label for window in self.windows]

    def label(self, seed: int) -> str:
        return self.windows[seed % len(self)].label

    def seeds(self, first: int) -> list[int]:
        """One for each day, in order."""
        first = -(-first // len(self)) * len(self)
        return list(range(first, first + len(self)))

    def __len__(self) -> int:
        return len(self.windows)

    def __call__(self, seed: int) -> Scenario:
        at = seed % len(self)
        if at not in self._made:
            window = self.windows[at]
            if at not in self._tables:
                self._tables[at] = self._tables_of(window)
            keys = _keys_of(self.scenario, window) | {"clock": format_clock(self.boundary)}
            self._made[at] = self.scenario.with_tables(self._tables[at], keys)
        return self._made[at]

    def of(self, variant: Scenario) -> "Days":
        """The same days of a variant."""
        found = copy(self)
        found.scenario, found._made = variant, {}
        if variant.as_read is not self.scenario.as_read or _span(variant) != _span(self.scenario):
            own = days_of(variant)
            if own is None or own.labels != self.labels:
                raise InputError("it changes which days the log has, so they cannot be paired.")
            return own
        return self if variant is self.scenario else found

    def _windows(self, created: np.ndarray) -> list[Window]:
        scenario, tables = self.scenario, self.scenario.as_read
        changes, first = scenario.wall_clock.changes(), -((scenario.clock - self.boundary) % DAY)
        windows = []
        for number in range(int((created[-1] + HOUR - first) // DAY) + 1):
            shown, started = first + number * DAY, None
            label = f"day {(tables.day_number or 1) + number - (scenario.clock < self.boundary)}"
            if tables.started:
                started = datetime.fromisoformat(tables.started) + timedelta(seconds=shown)
                if started.tzinfo and tables.time_zone:
                    started = started.replace(tzinfo=ZoneInfo(tables.time_zone))
                label = started.date().isoformat()
            span = as_passed(shown, changes), as_passed(shown + DAY, changes)
            windows.append(Window(label, number, *span, started))
        return [w for w in windows if w.ends > created[0] and w.begins <= created[-1]]

    def _tables_of(self, window: Window) -> Tables:
        tables, (_, _, begins, ends, started) = self.scenario.as_read, window
        assert tables.claims is not None
        kept = {"claims": (begins <= tables.claims["created"]) & (tables.claims["created"] < ends)}
        claims = _moved(tables.claims, kept["claims"], CLAIMS.times, begins)
        couriers = tables.couriers
        if couriers is not None:
            end = couriers.get("end", np.full(len(couriers["start"]), np.inf))
            # As with `log.day`: if no shift ends, those who came on earlier days have gone home.
            daily = "end" not in couriers or np.isinf(end).all()
            came = (couriers["start"] >= begins) & (couriers["start"] < ends)
            closes = begins + _closing(claims, window)
            on = (couriers["start"] < closes) & (end > begins)
            kept["couriers"] = came if daily and came.any() else on
            couriers = couriers | {"end": np.where(np.isinf(end), end, np.minimum(end, closes))}
            couriers = _moved(couriers, kept["couriers"], COURIERS.times, begins)
            couriers["start"] = np.maximum(couriers["start"], 0.0)
        rows = np.unique(tables.rows["claims"][kept["claims"]])
        return replace(
            tables,
            record=tables.record and tables.record_of(rows) | {"row": rows},
            claims=claims,
            couriers=couriers,
            rows={name: tables.rows[name][rows] for name, rows in kept.items()},
            clock=self.boundary,
            started=started.isoformat() if started else None,
            notes=[],
            doubts=[],
        )


def days_of(scenario: Scenario) -> Days | None:
    """None unless the claims come from a table that has several days."""
    if scenario.as_read.claims is None or not len(created := _measured(scenario)):
        return None
    hours = (created + scenario.clock) // HOUR
    over_a_night = np.diff(hours, prepend=hours[0]).max() > 8 and len(np.unique(hours // 24)) > 1
    if np.ptp(created) <= DAY and not (over_a_night and scenario.as_read.started):
        return None
    days = Days(scenario)
    return days if len(days) > 1 else None


def table_notes(scenario: Scenario, by_day: bool) -> list[str]:
    """Whoever runs a long log day by day needs no advice to choose one of its days."""
    return [note for note in scenario.tables.notes if not (by_day and "log.day chooses" in note)]


def _span(scenario: Scenario) -> tuple[float, float]:
    return scenario.settings.warm_up, scenario.settings.horizon or np.inf


def _measured(scenario: Scenario) -> np.ndarray:
    assert scenario.as_read.claims is not None
    created, (start, end) = np.sort(scenario.as_read.claims["created"]), _span(scenario)
    return created[(start <= created) & (created < end)]


def _boundary(scenario: Scenario, created: np.ndarray) -> float:
    """`log.day_starts`, or else the first hour from midnight with the fewest claims around it."""
    if stated := scenario.settings.log.day_starts:
        begins = parse_moment(stated)
        return begins.hour * HOUR + begins.minute * 60 + begins.second
    hourly = np.bincount(hour_of_day(created + scenario.clock), minlength=24)
    return float(np.argmin(hourly + np.roll(hourly, 1)) * HOUR)


def _idle_hours(scenario: Scenario, created: np.ndarray, boundary: float) -> int:
    """The hours after the boundary that no day has claims in, less four for generated couriers."""
    first = ((created + scenario.clock - boundary) % DAY).min() // HOUR
    return int(np.clip(first - 4 * scenario.settings.couriers.generated, 0, 23 - boundary // HOUR))


def _closing(claims: Columns, window: Window) -> float:
    """When shifts are cut: at the day's end, or an hour after its last claim if that is later."""
    return max(
        window.ends - window.begins,
        np.fmax(claims["created"], claims.get("deliver_after", 0)).max() + HOUR,
    )


def _moved(table: Columns, rows: np.ndarray, times: Sequence[str], zero: float) -> Columns:
    return {
        name: (column[rows] - zero).round(6) if name in times else column[rows]
        for name, column in table.items()
    }


def _keys_of(scenario: Scenario, window: Window) -> dict[str, Any]:
    """The settings that count from the start of the run, counted from the day's."""
    settings, begins, length = scenario.settings, window.begins, window.ends - window.begins

    def cut(start: float, end: float) -> tuple[float, float]:
        return max(start - begins, 0.0), min(end - begins, length + HOUR)

    horizon = (settings.horizon or np.inf) - begins
    keys: dict[str, Any] = {
        "horizon": f"{horizon}s" if horizon < 2 * length else None,
        "warm_up": f"{settings.warm_up - begins}s" if settings.warm_up > max(begins, 0) else None,
        "travel.slowdowns": [
            each.model_dump(mode="json", exclude_none=True) | {"start": f"{a}s", "end": f"{b}s"}
            for each in settings.travel.slowdowns
            for a, b in [cut(each.start, each.end)]
            if a < b
        ],
    }
    if settings.couriers.shifts is not None:
        keys["couriers.shifts"] = [
            each.model_dump(exclude_none=True) | {"start": f"{a}s", "length": f"{b - a}s"}
            for each in settings.couriers.shifts
            if each.start is not None
            for a, b in [cut(each.start, each.start + each.length)]
            if a < b
        ]
        keys["couriers.shifts"] += [
            each.model_dump(exclude_none=True)
            for each in settings.couriers.shifts
            if each.start is None
        ]
    if settings.couriers.generated:
        until = settings.arrivals_end(settings.couriers) - begins
        keys["couriers.until"] = f"{min(max(until, 0.0), length)}s"
    return keys
