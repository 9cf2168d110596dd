"""A scenario: checked settings with their tables and ground, from which days are drawn."""

from collections.abc import Callable, Iterable, Mapping
from dataclasses import replace
from datetime import datetime
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np

from ..display import Displayed, Grid, Sheet, cell
from ..errors import InputError
from ..geography import Projection
from ..logs.contents import Tables
from ..model import Columns, Spreads
from ..rows import points_of, take
from ..travel.function import TravelFunction
from ..travel.trips import trip_metres
from ..units import WEEKDAYS
from .checks import LONGEST_RUN, check_offers, check_open_ended, check_settings, check_tables
from .clocks import WallClock, wall_clock
from .column_notes import notes_on_columns
from .day import Day, rules_of
from .demand import allowed_types, complete_claims, generate_claims
from .depots import Depots
from .equipment import build_charging, build_congestion
from .ground import build_ground, build_traffic, fit_to_ground, locate, vehicles_of
from .matrices import typical_speed
from .parsing import apply_overrides, validate, with_local_files
from .preparation import stated_ready
from .prices import prices_of
from .reading import read_tables, reading_keys, with_roster
from .scaling import in_order, rows_kept, with_extras
from .schema import ORIGINS
from .schema.places import Area
from .schema.travel import TRAVEL_TABLES
from .shifts import break_rules, split_shifts
from .sites import check_sites, sites_of
from .supply import as_driven, complete_couriers, courier_types, generate_couriers, states_speed
from .windows import book_windows


class Scenario(Displayed):
    """Built from the keys of a scenario file; DataFrames and a NetworkX graph may replace files.

    `travel` is a function of origins and destinations that gives the seconds between them.
    """

    def __init__(
        self,
        settings: Mapping[str, Any],
        *,
        claims: Any = None,
        couriers: Any = None,
        network: Any = None,
        places: Any = None,
        matrix: Any = None,
        travel: TravelFunction | None = None,
        folder: str | Path = ".",
        _like: "Scenario | None" = None,
    ) -> None:
        given = {"claims": claims, "couriers": couriers, "network": network}
        given |= {"places": places, "matrix": matrix, "travel": travel}
        self.given = {name: value for name, value in given.items() if value is not None}
        self.keys = with_roster({"claims": {}, "couriers": {}, **settings}, Path(folder))
        self.settings = validate(self.keys)
        if travel is not None:
            self._imply("travel.function", True)
        for name in TRAVEL_TABLES:
            if name in self.given and not getattr(self.settings.travel, name):
                self._imply(f"travel.{name}", {})
        self.folder = Path(folder).absolute()
        self.processes: tuple[Any, ...] = _like.processes if _like else ()
        check_settings(self.settings, set(self.given), self.settings.clock or 0.0)

        # Sweeps make many variants, which seldom differ in what is slow to read.
        same_tables = _like is not None and _like._table_keys() == self._table_keys()
        self.as_read: Tables = (
            _like.as_read
            if _like and same_tables
            else read_tables(self.settings, self.given, self.folder)
        )
        if self.as_read.matrix and not states_speed(self.settings.couriers, self.as_read.couriers):
            self._imply("couriers.speed", f"{typical_speed(self.as_read):.4g}m/s")
        self.types = courier_types(self.settings.couriers, self.as_read.couriers)
        if _like and same_tables and _like._ground_keys() == self._ground_keys():
            self.ground: Any = _like.ground
        else:
            source = network if network is not None else self.path_of(self.settings.travel.network)
            vehicles = vehicles_of(as_driven(self.types, self.as_read.couriers))
            self.ground = build_ground(self.settings.travel, source, travel, self.as_read, vehicles)
        tables = fit_to_ground(self.as_read, self.ground, self.settings)
        check_tables(self.settings, tables)
        check_offers(self.settings, [kind.pay for kind in self.types.values()])
        notes = *notes_on_columns(tables, self.settings), *check_sites(tables.sites, tables.claims)
        self.tables = replace(tables, notes=[*tables.notes, *notes])
        self._charging = build_charging(self.settings, self.types, self.ground, self.projection)
        self._depots = Depots(
            self.settings, self.types, tables.couriers, self.ground, self.projection
        )
        self._congestion = build_congestion(self.settings.travel, self.ground)

    @property
    def name(self) -> str:
        return self.settings.name or "scenario"

    @property
    def clock(self) -> float:
        """Seconds after midnight at time 0."""
        return (self.tables.clock or 0.0) if self.settings.clock is None else self.settings.clock

    @cached_property
    def wall_clock(self) -> WallClock:
        settings, tables = self.settings, self.tables
        span = settings.horizon or settings.claims.until or 0.0
        if tables.claims is not None:
            span = min(span or LONGEST_RUN, tables.claims["created"].max(initial=0.0))
        return wall_clock(self.clock, tables.started, tables.time_zone, min(span, LONGEST_RUN))

    def weekday(self, seed: int) -> int:
        """At time 0, from Monday."""
        stated, started = self.settings.weekday, self.tables.started
        if stated is None and started:
            return datetime.fromisoformat(started).weekday()
        return WEEKDAYS.index(stated) if stated in WEEKDAYS else seed % 7

    @property
    def projection(self) -> Projection | None:
        return self.tables.projection

    @property
    def on_streets(self) -> bool:
        return self.settings.travel.on_roads or "network" in self.given

    def with_overrides(self, overrides: Mapping[str, Any]) -> "Scenario":
        """A variant in which dotted keys, such as "couriers.speed", have other values."""
        keys = apply_overrides(self.keys, with_local_files(overrides, self.folder))
        given = {
            name: value
            for name, value in self.given.items()
            if name == "network" or not any(origin in keys.get(name, {}) for origin in ORIGINS)
        }
        return Scenario(keys, folder=self.folder, _like=self, **given)

    def with_tables(self, tables: Tables, overrides: Mapping[str, Any]) -> "Scenario":
        """Likewise, with other rows in place of those that were read, on the same ground."""
        like = self.with_overrides(overrides)
        like.as_read, like.ground = tables, self.ground
        return like.with_overrides({})

    def with_processes(self, processes: Iterable[Any]) -> "Scenario":
        """A variant in whose runs these also take part: generator functions, or "FILE.py:NAME"."""
        if callable(processes) or isinstance(processes, str):
            raise InputError("processes: give a list, as in processes=[kitchen].")
        if not (more := tuple(processes)):
            return self
        variant = self._twin()
        variant.processes = self.processes + more
        return variant

    def with_each_process(self, change: Callable[[Any], Any]) -> "Scenario":
        if not self.processes:
            return self
        return self.without_processes().with_processes(map(change, self.processes))

    def without_processes(self) -> "Scenario":
        variant = self._twin()
        variant.processes = ()
        return variant

    def without_future(self) -> "Scenario":
        """Only the rules, for describing an imagined run. It has no claims or couriers to draw."""
        settings, variant = self.settings, self._twin()
        nobody = dict.fromkeys([*ORIGINS, "until"])
        variant.settings = settings.model_copy(
            update={
                "claims": settings.claims.model_copy(update=nobody),
                "couriers": settings.couriers.model_copy(update=nobody),
                "travel": settings.travel.model_copy(update={"slowdowns": []}),
            }
        )
        variant.tables = variant.as_read = Tables(
            projection=self.projection,
            started=self.tables.started,
            clock=self.tables.clock,
            time_zone=self.tables.time_zone,
            places=self.tables.places,
            matrix=self.tables.matrix,
        )
        vars(variant).update(keys={}, given={}, processes=(), _claims=None)
        return variant

    def _twin(self) -> "Scenario":
        twin = object.__new__(Scenario)
        vars(twin).update(vars(self))
        return twin

    def day(self, seed: int = 0) -> Day:
        """Make every draw of this seed."""
        if not isinstance(seed, int | np.integer) or not 0 <= seed < 2**63:
            raise InputError(f"seed: {seed!r} is not a whole number from 0 to 2**63 - 1.")
        settings, seed = self.settings, int(seed)
        sites, scale = self.tables.sites, 1.0 if self._claims is None else settings.claims.scale
        clock = self.wall_clock._replace(weekday=self.weekday(seed))
        claims = self._claims or generate_claims(settings, self._area, sites, clock, seed)
        couriers = self.tables.couriers or generate_couriers(
            settings, self._area, sites, claims, clock, seed
        )
        couriers = complete_couriers(couriers, settings, self.types, seed)
        locate(self.ground, couriers, "", "couriers' starting places")
        couriers["drag"] = self.ground.drag(couriers["type"], couriers["speed"])
        self.give_depots(couriers, not (self.tables.couriers or settings.couriers.place))
        couriers, later_shifts = split_shifts(couriers)
        claims, expected = self.complete(with_extras(claims, scale, seed), seed)
        if scale != 1:
            rows = rows_kept(claims["created"], scale, seed)
            claims, expected = take(claims, rows), take(expected, rows)
        count = int(np.searchsorted(claims["created"], settings.horizon or np.inf))
        after_horizon = len(claims["created"]) - count
        claims, expected = take(claims, slice(count)), take(expected, slice(count))
        self.locate_claims(claims)
        check_open_ended(settings, claims, couriers, later_shifts)
        interval = settings.dispatch_interval
        return Day(
            scenario_name=self.name,
            seed=seed,
            claims=claims,
            expected=expected,
            couriers=couriers,
            later_shifts=later_shifts,
            breaks=[break_rules(kind.breaks or [], clock) for kind in self.types.values()],
            type_names=np.array(list(self.types), object),
            ground=self.ground,
            traffic=build_traffic(settings.travel, self.wall_clock, self.ground),
            rules=rules_of(settings.rules),
            horizon=settings.horizon,
            interval=None if isinstance(interval, str) else interval,
            clock=self.clock,
            spreads=Spreads(*(float(getattr(settings.uncertainty, k)) for k in Spreads._fields)),
            origin=self.projection,
            prices=prices_of(settings),
            schedule_revealed="schedule" in settings.reveal,
            impatient=settings.claims.patience is not None or "cancel_at" in (self._claims or {}),
            after_horizon=after_horizon,
            charging=self._charging,
            congestion=self._congestion,
        )

    def complete(self, claims: Columns, seed: int) -> tuple[Columns, Columns]:
        """All their columns as they will really be, and those that a dispatcher expects."""
        restaurants = self.tables.sites.get("claims.source")
        claims = stated_ready(claims, self.settings, restaurants, self.wall_clock, seed)
        claims = book_windows(claims, self.settings.claims.booking, self.clock, seed)
        if restaurants and "cooks" in restaurants:
            sites = sites_of(restaurants, claims) + 1  # 0 is none
            cooks = np.nan_to_num(np.r_[0, restaurants["cooks"]])[sites]
            claims = claims | {"site": sites, "cooks": cooks}
        return complete_claims(claims, self.settings, seed)

    def give_depots(self, couriers: Columns, start_there: bool = False) -> None:
        self._depots.add_to(couriers, start_there)

    def __getstate__(self) -> dict[str, Any]:
        """For workers. Checked settings hold generic classes, which cannot be found by name."""
        return {k: v for k, v in vars(self).items() if k not in ("settings", "_claims", "_area")}

    def __setstate__(self, state: dict[str, Any]) -> None:
        vars(self).update(state, settings=validate(state["keys"]))

    def _sheet(self) -> Sheet:
        rows = []
        for name, column in (("claims", "created"), ("couriers", "start")):
            table = getattr(self.tables, name)
            rows.append((name, f"a table of {len(table[column]):,}" if table else "generated"))
        for key in ("dispatch_interval", "horizon"):
            value = getattr(self.settings, key)
            rows.append((key, f"{cell(value)} s" if isinstance(value, float) else value or "none"))
        return Sheet(f"Scenario {self.name}", [Grid(rows, headed=False, left=2)])

    def _imply(self, key: str, value: Any) -> None:
        self.keys = apply_overrides(self.keys, {key: value})
        self.settings = validate(self.keys)

    def locate_claims(self, claims: Columns, what: str = "claims' {}s") -> None:
        """Give them their nodes, trips and allowed types.

        `what` names their ends in errors. On a matrix it also seeds their doors within a zone.
        """
        for end in ("source", "destination"):
            locate(self.ground, claims, f"{end}_", what.format(end))
        claims["trip"] = trip_metres(self.ground, claims)
        claims["allowed_types"] = np.full(len(claims["created"]), -1)
        if "courier_types" in claims:
            claims["allowed_types"] = allowed_types(claims["courier_types"], list(self.types))

    @cached_property
    def _claims(self) -> Columns | None:
        return None if self.tables.claims is None else in_order(self.tables.claims)

    @cached_property
    def _area(self) -> Area | Any:
        area, places = self.settings.area, self.tables.places
        if area is None and self.on_streets:
            return np.column_stack([self.ground.x, self.ground.y])[self.ground.served]
        return points_of(places) if area is None and places else area

    def path_of(self, file: str | None) -> Path | None:
        return None if file is None else self.folder / Path(file).expanduser()

    def _table_keys(self) -> list[Any]:
        return [sorted(self.given), *reading_keys(self.settings)]

    def _ground_keys(self) -> list[Any]:
        vehicles = vehicles_of(self.types)
        return [self.settings.travel.model_dump(exclude={"hourly_speed", "slowdowns"}), vehicles]
