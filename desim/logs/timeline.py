"""The tables' times on one axis: time zones, midnight, the chosen window and time 0."""

from datetime import UTC, datetime, timedelta, timezone, tzinfo
from zoneinfo import ZoneInfo

import numpy as np

from ..errors import InputError
from ..units import DAY, HOUR
from .contents import NeedsOneDay, Zero
from .midnight import after, fit_shifts, unwrap
from .quantities import read_durations
from .settings import LogSettings, parse_moment
from .stamps import Stamps, read_stamps
from .table import Table
from .time_zones import as_written_in, instant_of, offsets_in, utc_offsets, wall_seconds
from .values import end_shifts

_USUAL_SHIFT = 8 * HOUR  # only to tell which night a shift without an end belongs to
_UNDATED = np.array([7 * DAY])  # The day given to clock times; a shift may begin the day before.


class Timeline:
    """Fills in each table's time columns. Until `start_at_zero`, times are seconds from 1970."""

    def __init__(self, tables: list[Table], log: LogSettings, shift: float | None) -> None:
        self._log, self._shift = log, shift
        self._stamps = {table: as_written_in(table, read_stamps(table, log)) for table in tables}
        firsts = {table: stamps[table.fields.times[0]] for table, stamps in self._stamps.items()}
        self._firsts = {t: first for t, first in firsts.items() if np.isfinite(first.values).any()}
        self._timed = [table for table, first in self._firsts.items() if first.kind != "seconds"]
        self._numbered = self._days_are_numbered()
        self._day_starts = wall_seconds(log.day_starts or "00:00")
        self._chosen = self._chosen_day()
        self._zone, self._zone_known = self._find_zone()
        dated = [self._wall(s) for s in self._firsts.values() if s.kind in ("dated", "epoch")]
        self._dated = bool(dated) or self._chosen is not None
        known = dated[0][np.isfinite(dated[0])] if dated else _UNDATED
        first_day = (known.min() - self._day_starts) // DAY * DAY
        self._day = first_day if self._chosen is None else self._chosen
        self._several_days = self._chosen is None and np.ptp(known) > DAY
        for table in tables:
            self._place(table)
            if table.section == "couriers":
                end_shifts(table, shift)
        self._window = self._find_window()
        self._apply_window()

    def _days_are_numbered(self) -> bool:
        days = {t: s.numbered for t, s in self._firsts.items() if s.kind in ("dated", "epoch")}
        numbered = [table.name for table in days if days[table]]
        if numbered and not all(days.values()):
            raise InputError(
                f"{numbered[0]} numbers its days, but the other table has dates. Write both alike."
            )
        if self._log.day is not None and isinstance(self._log.day, int) != bool(numbered):
            wanted = "a day's number, such as 4" if numbered else 'a date, such as "2024-03-05"'
            raise InputError(f"log.day: for these tables, give {wanted}.")
        return bool(numbered)

    def _chosen_day(self) -> float | None:
        if isinstance(self._log.day, int):
            return self._log.day * DAY
        if self._log.day:
            return wall_seconds(self._log.day)
        for text in filter(None, (self._log.start, self._log.end)):
            if isinstance(parse_moment(text), datetime):
                return (wall_seconds(text) - self._day_starts) // DAY * DAY
        return None

    def _find_zone(self) -> tuple[tzinfo, bool]:
        if self._log.time_zone and not self._numbered:
            return ZoneInfo(self._log.time_zone), True
        for table in self._timed:
            if table.cells.zone:
                return table.cells.zone, True
        for kind, values, offsets, _ in self._firsts.values():
            if kind == "dated" and (stated := np.isfinite(offsets + values)).any():
                nearest = np.argmin(
                    np.abs((values - offsets)[stated] - (self._chosen or 0) - DAY / 2)
                )
                return timezone(timedelta(seconds=np.asarray(offsets)[stated][nearest])), False
        return UTC, False

    def _wall(self, stamps: Stamps) -> np.ndarray:
        if np.isnan(stamps.offsets).all():
            return stamps.values
        instants = stamps.values - stamps.offsets
        local = instants + utc_offsets(instants, self._zone)
        return np.where(np.isnan(stamps.offsets), stamps.values, local)

    def _place(self, table: Table) -> None:
        stamps, first_name = self._stamps[table], table.fields.times[0]
        first = stamps[first_name]
        if first.kind == "clock":
            first = self._date_clock_times(table, first)
        for name, column in {**stamps, first_name: first}.items():
            if table in self._firsts and np.isfinite(column.values).any():
                if (column.kind == "seconds") != (first.kind == "seconds") or (
                    name != first_name and stamps[first_name].kind == "clock" != column.kind
                ):
                    raise _mixed_kinds(table, name, column)
                if column.kind == "clock":
                    column = Stamps("dated", after(self._wall(first), column.values, name))
                if column.kind != "seconds":
                    column = column._replace(values=self._instants(table, name, column))
            table.columns[name] = column.values
        for name in table.settings.after_created or ():
            if name in table.fields.times:
                table.columns[name] = table.columns[first_name] + read_durations(table, name)

    def _date_clock_times(self, table: Table, first: Stamps) -> Stamps:
        values = first.values
        if self._log.day_starts:
            values = values + DAY * (values < self._day_starts)
        elif table.section == "claims":
            values = unwrap(table, values)
        if table.section == "couriers":
            if self._several_days:
                raise NeedsOneDay(
                    f"{table.name} gives shifts as clock times, but the claims span several days. "
                    "Choose one with log.day, or add dates to the shifts."
                )
            usual_ends = Stamps("clock", (values + (self._shift or _USUAL_SHIFT)) % DAY)
            claims, ends = self._timed[0], self._stamps[table].get("end", usual_ends)
            if claims is not table and ends.kind == "clock" and not self._log.day_starts:
                created = self._wall(Stamps("epoch", claims.columns["created"], 0.0)) - self._day
                if self._firsts[claims].kind == "clock" or self._chosen is None:
                    values = fit_shifts(values, after(values, ends.values), created)
        return Stamps("dated", values + self._day)

    def _instants(self, table: Table, name: str, column: Stamps) -> np.ndarray:
        naive = np.isnan(column.offsets) & np.isfinite(column.values)
        if not naive.any():
            return column.values - np.nan_to_num(column.offsets)
        if not self._zone_known and self._has_offsets():
            problem = "has no offset from UTC, though other times do. Set log.time_zone."
            raise table.error(int(np.argmax(naive)), name, problem)
        return column.values - offsets_in(table, name, column.values, column.offsets, self._zone)

    def _has_offsets(self) -> bool:
        """Whether times with offsets stand beside others whose zone cannot be told from them.

        Clock times can take an offset that is stated, unless it is that of UTC.
        """
        columns = [column for stamps in self._stamps.values() for column in stamps.values()]
        stated = any(np.isfinite(c.offsets + c.values).any() for c in columns)
        naive_dates = any(
            c.kind == "dated" and (np.isnan(c.offsets) & np.isfinite(c.values)).any()
            for c in columns
        )
        return stated and (naive_dates or not self._zone.utcoffset(None))

    def _find_window(self) -> tuple[float, float]:
        log = self._log
        if (log.day is not None or log.start or log.end) and self._firsts and not self._timed:
            raise InputError(
                f"log.day, log.start and log.end need dates or clock times, but "
                f"{next(iter(self._firsts)).name} counts seconds. Use `horizon` instead."
            )
        start, end = -np.inf, np.inf
        if log.day is not None and not all(
            self._firsts[table].kind == "clock" for table in self._timed
        ):
            midnight = self._day + self._day_starts
            start, end = self._instant(midnight), self._instant(midnight + DAY)
        if log.start:
            start = self._bound(log.start, self._day + self._day_starts)
        if log.end:
            begun = self._local(start) if log.start else self._day + self._day_starts
            end = self._bound(log.end, begun + 1e-3)
        if start >= end:
            raise InputError("log.end is not after log.start. Correct one of them.")
        return start, end

    def _bound(self, text: str, not_before: float) -> float:
        moment, wall = parse_moment(text), wall_seconds(text)
        if isinstance(moment, datetime):
            return moment.timestamp() if moment.tzinfo else self._instant(wall)
        if self._several_days:
            raise InputError(
                f"log: '{text}' is a time of day, but the log spans several days. "
                "Choose one with log.day, or add the date."
            )
        bound = self._instant(not_before + (wall - not_before) % DAY)
        if self._timed and self._chosen is None:
            # In a log of one night, 01:00 means the small hours at its end.
            times = self._timed[0].columns[self._timed[0].fields.times[0]]
            first, last = np.nanmin(times), np.nanmax(times)
            past_midnight = self._local(last) >= self._day + self._day_starts + DAY
            bound += DAY * (past_midnight and first - bound > max(bound + DAY - last, 0))
        return bound

    def _instant(self, wall: float) -> float:
        return instant_of(wall, self._zone)

    def _local(self, instant: float) -> float:
        return instant + utc_offsets(np.array([instant]), self._zone)[0]

    def _written(self, instant: float) -> str:
        moment = datetime.fromtimestamp(instant, self._zone)
        if self._numbered:
            return f"day {instant // DAY:.0f} {moment:%H:%M}"
        return moment.strftime("%Y-%m-%d %H:%M" if self._dated else "%H:%M")

    def _apply_window(self) -> None:
        start, end = self._window
        for table in self._timed:
            times = table.columns[table.fields.times[0]]
            early = table.columns["end"] <= start if "end" in table.columns else True
            outside = (early & (times < start)) | (times >= end)
            if table.section == "couriers" and "end" not in table.found and np.isfinite(start):
                # Those who came on earlier days have gone home, though the table does not say when.
                outside |= np.isinf(table.columns["end"]) & (times < self._instant(self._day))
            table.leave_out(outside & np.isfinite(times), "lie outside the chosen time")
            known = times[np.isfinite(times)]
            if len(known) and not (table.wanted & np.isfinite(times)).any():
                raise InputError(
                    f"No row of {table.name} lies in the chosen time: it runs from "
                    f"{self._written(known.min())} to {self._written(known.max())}. "
                    "Correct log.day, log.start or log.end."
                )

    def start_at_zero(self) -> Zero:
        """Shift the times, and say what their 0 stands for."""
        if not self._timed:
            return Zero()
        firsts = [table.columns[table.fields.times[0]][table.kept] for table in self._timed]
        origin = self._window[0]
        if np.isinf(origin):
            origin = min(times.min() for times in firsts) // 60 * 60
            self._refuse_open_zero()
        for table in self._timed:
            for name in table.columns.keys() & table.fields.times:
                table.columns[name] = np.round(table.columns[name] - origin, 6)
            if "start" in table.columns:
                table.columns["start"] = np.maximum(table.columns["start"], 0)
        table = self._timed[0]
        if (span := firsts[0].max() - origin) > 7 * DAY:
            table.note(f"it spans {span / DAY:,.0f} days; log.day chooses one.")
        absolute = np.isfinite(self._firsts[table].offsets).any()
        if absolute and not self._zone_known:
            offsets = np.broadcast_to(self._firsts[table].offsets, table.kept.shape)[table.kept]
            if np.nanmin(offsets, initial=np.inf) < np.nanmax(offsets, initial=-np.inf):
                table.note("its offsets from UTC differ; log.time_zone lets hours follow them.")
            elif not self._zone.utcoffset(None):
                table.note("times are in UTC; log.time_zone makes them local.")
        moment = datetime.fromtimestamp(origin, self._zone)
        started = moment if self._zone_known or absolute else moment.replace(tzinfo=None)
        clock = moment.hour * HOUR + moment.minute * 60 + moment.second
        if self._numbered:
            return Zero(clock, day_number=int(origin // DAY))
        if not self._dated:
            return Zero(clock)
        # The names that zoneinfo and pytz give their zones.
        zone = getattr(self._zone, "key", None) or getattr(self._zone, "zone", None)
        return Zero(clock, started.isoformat(), zone)

    def _refuse_open_zero(self) -> None:
        for table, first in self._firsts.items():
            if first.kind == "seconds" and (table.section == "claims" or np.any(first.values > 0)):
                raise InputError(
                    f"{table.name} counts seconds from 0, but {self._timed[0].name} has times of "
                    "day. Set log.start to the time that 0 stands for."
                )


def _mixed_kinds(table: Table, name: str, column: Stamps) -> InputError:
    first = table.fields.times[0]
    index = int(np.argmax(np.isfinite(column.values)))
    advice = "Write both in the same way"
    if table.section == "claims":
        advice += f', or, if it counts from creation, set claims.after_created = ["{name}"]'
    problem = f"is another kind of time than {first} {table.quote(index, first)}. {advice}."
    return table.error(index, name, problem)
