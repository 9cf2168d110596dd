"""Claims and couriers as read-only columns, computed on first use, and as rows."""

from collections.abc import Iterator
from typing import TYPE_CHECKING, Any, ClassVar, Generic, NamedTuple, Self, TypeVar

import numpy as np

from ..display import MOST_ROWS, Displayed, Grid, Sheet, cell, left_out
from ..errors import DispatcherError, suggestion
from ..model import NO_DEPOT, RETURNS, STOP_KINDS
from .observer import SIGHTING, Observer

if TYPE_CHECKING:
    import pandas as pd


class Row:
    """One claim or courier. It has an attribute for each column of its table."""

    __slots__ = ("_position", "_table")

    def __init__(self, table: "Table[Any]", position: int) -> None:
        self._table = table
        self._position = position

    def __getattr__(self, name: str) -> Any:
        if name.startswith("_"):
            raise AttributeError(name)
        value = getattr(self._table, name)[self._position]
        return tuple(value.tolist()) if isinstance(value, np.ndarray) else _plain(value)

    def __eq__(self, other: object) -> bool:
        return isinstance(other, type(self)) and other.number == self.number

    def __hash__(self) -> int:
        return self.number

    def __repr__(self) -> str:
        return f"{type(self).__name__}({self.id!r})"


def _plain(value: Any) -> Any:
    return value.item() if isinstance(value, np.generic) else value


class Claim(Row):
    __slots__ = ()


class Stop(NamedTuple):
    claim: Claim
    kind: str  # "pickup" or "dropoff"
    x: float
    y: float
    done: float  # when its service is expected to end
    locked: bool  # it must stay first


class Courier(Row):
    __slots__ = ()

    @property
    def route(self) -> tuple[Stop, ...]:
        """The stops that remain."""
        table = self._table
        plan = table._observer.plan(table._tick, table.number[[self._position]])
        courier = plan.couriers[self.number]
        stops = plan.routes[self.number, : courier["stops"]]
        claims = Claims(table._observer, table._tick, table._now, stops["claim"].astype(np.int64))
        return tuple(
            Stop(claims[at], STOP_KINDS[kind], x, y, done, bool(at < courier["locked"]))
            for at, (kind, x, y, done) in enumerate(stops[["kind", "x", "y", "done"]].tolist())
        )


RowType = TypeVar("RowType", bound=Row)


class Table(Displayed, Generic[RowType]):
    """Iterate or index it for rows; a mask, slice or array of positions gives a smaller table."""

    COLUMNS: ClassVar[tuple[str, ...]]
    _SHOWN: ClassVar[tuple[str, ...]]
    _row: type[RowType]

    def __init__(self, observer: Observer, tick: int, now: float, numbers: np.ndarray) -> None:
        self._observer = observer
        self._tick = tick
        self._now = now
        numbers.setflags(False)  # type: ignore[call-arg]  # Read-only; the keyword is slower.
        self.number = numbers

    def __len__(self) -> int:
        return len(self.number)

    def __iter__(self) -> Iterator[RowType]:
        return (self._row(self, position) for position in range(len(self)))

    def __getitem__(self, which: Any) -> Any:
        if isinstance(which, int | np.integer):
            return self._row(self, range(len(self))[which])
        numbers = self.number[which]
        if numbers.ndim != 1:
            raise IndexError("index a table with an integer, a slice, or a flat mask or array")
        return self._part(numbers)

    def _part(self, numbers: np.ndarray) -> Self:
        return type(self)(self._observer, self._tick, self._now, np.ascontiguousarray(numbers))

    def __getattr__(self, name: str) -> np.ndarray:
        if name not in self.COLUMNS:
            advice = suggestion(name, self.COLUMNS)
            raise AttributeError(f"{type(self).__name__} have no '{name}'. {advice}")
        column = self._compute(name)
        column.flags.writeable = False
        setattr(self, name, column)
        return column

    def _compute(self, name: str) -> np.ndarray:
        raise NotImplementedError

    def to_pandas(self) -> "pd.DataFrame":
        """A copy, with places as columns of x and y."""
        import pandas as pd

        return pd.DataFrame(self._flat())

    def _flat(self) -> dict[str, np.ndarray]:
        columns = {name: getattr(self, name) for name in self.COLUMNS}
        return {name: column for name, column in columns.items() if column.ndim == 1}

    def _sheet(self) -> Sheet:
        title = f"{len(self):,} {type(self).__name__.lower()} at {cell(self._now)} s"
        try:
            columns = [getattr(self, name)[:MOST_ROWS].tolist() for name in self._SHOWN]
        except DispatcherError:
            return Sheet(title, notes=["Their tick is over."])
        rows = [list(map(cell, row)) for row in zip(*columns, strict=True)]
        return Sheet(title, [Grid([self._SHOWN, *rows])], left_out(len(self), "`to_pandas()`"))


class Claims(Table[Claim]):
    _row = Claim
    _SHOWN = ("id", "waited", "ready", "source_x", "source_y", "trip", "priority")
    COLUMNS = (
        *("id", "number", "created", "waited", "source", "destination", "trip"),
        *("source_x", "source_y", "destination_x", "destination_y", "weight", "priority"),
        *("ready", "pickup_by", "deliver_by", "promised", "cancel_at"),
        *("deliver_after", "max_aboard", "volume", "pickup_service", "dropoff_service"),
    )

    def _compute(self, name: str) -> np.ndarray:
        if name == "id":
            return self._observer.claim_ids[self.number]
        if name == "waited":
            return self._now - self.created
        if name in ("source", "destination"):
            return np.column_stack([getattr(self, f"{name}_{axis}") for axis in "xy"])
        return self._observer.claims[name][self.number]


class Couriers(Table[Courier]):
    _row = Courier
    _SHOWN = ("id", "type", "x", "y", "claims", "aboard", "free_at", "end")
    _SIGHTED = SIGHTING.names or ()
    COLUMNS = (
        *("id", "number", "type", "start", "end", "speed", "position", *_SIGHTED),
        *("capacity", "max_weight", "range", "max_claims", "claims", "stops"),
        *("accepts", "repositioning", "paused", "battery", "charge", "charger"),
        *("max_volume", "break_at", "returns", "depot_x", "depot_y"),
    )
    _sightings: np.ndarray | None = None

    def _compute(self, name: str) -> np.ndarray:
        if name == "id":
            return self._observer.courier_ids[self.number]
        if name == "position":
            return np.column_stack([self.x, self.y])
        if name in self._SIGHTED:
            if self._sightings is None:
                self._sightings = self._observer.sightings(self._tick, self.number)
            return self._sightings[name].copy()
        column = self._observer.plan(self._tick, self.number).couriers[name][self.number]
        if name == "returns":
            return np.array(RETURNS, object)[column]
        if name.startswith("depot"):
            return np.where(self.returns == RETURNS[NO_DEPOT], np.nan, column)
        return self._observer.type_names[column] if name == "type" else column
