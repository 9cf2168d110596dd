"""The gamble: what a dispatcher knows at one tick."""

from collections.abc import Iterable
from typing import Any, Protocol

import numpy as np

from ..display import Displayed, Grid, Sheet, cell
from ..errors import DispatcherError
from ..geography import Projection
from ..model import Rules, Spreads
from ..prices import Prices
from ..routing.matching import match_scores
from ..routing.pairs import PAIR, all_approaches, all_feasible, all_insertions
from ..routing.plan import Plan
from ..routing.timing import Costs
from .assignment import Assignment
from .forms import plain, records
from .observer import Group, Observer
from .views import Claims, Couriers

# Beyond this, a double cannot tell ordinary scores apart.
_LARGEST_SCORE = 1e14


class _Members:
    """A table of the gamble, fetched on first use. Quicker than `cached_property`, which locks."""

    def __init__(self, table: type[Claims] | type[Couriers], group: Group, doc: str) -> None:
        self._table, self._group, self.__doc__ = table, group, doc

    def __set_name__(self, owner: type, name: str) -> None:
        self._name = name

    def __get__(self, gamble: "Gamble | None", owner: type) -> Any:
        if gamble is None:
            return self
        numbers = gamble._observer.members(gamble.tick, self._group)
        if gamble._hidden and self._group != "history":
            numbers = numbers[~np.isin(numbers, gamble._hidden[self._table])]
        table = self._table(gamble._observer, gamble.tick, gamble.now, numbers)
        gamble.__dict__[self._name] = table
        return table


class Gamble(Displayed):
    """A read-only snapshot. Its parts are computed on first use, which must be within the tick.

    Tables for pairs have a row for each of `claims` and a column for each of the couriers.
    """

    claims = _Members(Claims, "waiting", "Waiting claims: highest priority, then oldest, first.")
    couriers = _Members(Couriers, "idle", "Couriers on shift who hold no claim.")
    orders = _Members(Couriers, "busy", "Couriers who hold claims; each row has a `route`.")
    fleet = _Members(Couriers, "fleet", "Idle and busy couriers together.")
    upcoming = _Members(Couriers, "upcoming", "Couriers yet to start, if the schedule is revealed.")
    charging = _Members(Couriers, "charging", "Couriers at or bound for a charger, set apart.")
    history = _Members(Claims, "history", "Every order placed so far, oldest first.")

    _hidden: dict[type, np.ndarray] | None = None  # numbers, by kind of table

    def __init__(self, observer: Observer, tick: int, now: float) -> None:
        self._observer = observer
        self.tick = tick
        self.now = now

    @property
    def interval(self) -> float | None:
        """Seconds until the next tick; None when ticks come on arrival."""
        return self._observer.interval

    @property
    def horizon(self) -> float | None:
        return self._observer.horizon

    @property
    def clock(self) -> float:
        """Seconds since the midnight before the run began."""
        return self._observer.clock + self.now

    @property
    def scenario_name(self) -> str:
        return self._observer.scenario_name

    @property
    def rules(self) -> Rules:
        return self._observer.rules

    @property
    def uncertainty(self) -> Spreads:
        """The scenario's spread of `travel` and `preparation`, and chance of `refusal`."""
        return self._observer.spreads

    @property
    def prices(self) -> Prices:
        """What the scenario's money and pay come to; None where it states nothing."""
        return self._observer.prices

    @property
    def origin(self) -> Projection | None:
        """The `lat` and `lon` at which x and y are 0, if the scenario lies on the globe."""
        return self._observer.origin

    @property
    def impatient(self) -> bool:
        """Whether waiting claims can cancel in this scenario at all."""
        return self._observer.impatient

    @property
    def has_preorders(self) -> bool:
        """Whether any pre-order or scheduled claim has appeared so far."""
        return self._observer.has_preorders

    @property
    def rng(self) -> np.random.Generator:
        """The dispatcher's own random numbers, seeded by the run."""
        return self._observer.rng

    @property
    def chargers(self) -> np.recarray:
        """Each charger's `x`, `y`, `places` and `visitors`: those at it or bound for it."""
        return self._observer.chargers(self.tick).view(np.recarray)

    @property
    def congestion(self) -> float:
        """The share of travelling couriers whom others are slowing or blocking."""
        return self._observer.congestion(self.tick)

    def distances(self, couriers: Couriers | None = None) -> np.ndarray:
        """Metres from each courier, by default the idle ones, to each source."""
        return all_approaches(*self._pairs(couriers), 1)

    def travel_times(self, couriers: Couriers | None = None) -> np.ndarray:
        """Like `distances`, in seconds without traffic."""
        return all_approaches(*self._pairs(couriers), 0)

    def feasible(self, couriers: Couriers | None = None) -> np.ndarray:
        """Whether each courier, by default the idle ones, may be given each claim."""
        return all_feasible(*self._pairs(couriers))

    def insertions(
        self, couriers: Couriers | None = None, costs: Costs | None = None
    ) -> np.recarray:
        """The cheapest insertion of each claim into each route, by default of the whole fleet."""
        plan, claims, numbers = self._pairs(self.fleet if couriers is None else couriers)
        costs = Costs(*map(float, costs or Costs()))
        if not all(0 <= price < np.inf for price in costs):
            raise DispatcherError(f"costs must be finite and not negative, unlike {costs}")
        pairs = np.empty((len(claims), len(numbers)), PAIR)
        all_insertions(plan, claims, numbers, costs, pairs)
        return pairs.view(np.recarray)

    def contenders(self) -> Couriers:
        """Few of the fleet, among them all who could take the first claim with least added travel.

        It is far quicker than asking for the whole fleet's routes at every tick.
        """
        fleet, claims = self.fleet, self.claims.number
        if not len(claims):
            return fleet[:0]
        return fleet._part(self._observer.contenders(self.tick, fleet.number, claims.item(0)))

    def match(
        self, scores: Any, couriers: Couriers | None = None, minimum: float | None = None
    ) -> Assignment:
        """The feasible one-to-one assignment of highest total score; `-inf` forbids a pair.

        It makes as many pairs as it can or, given a `minimum`, only those worth more than that.
        """
        couriers = self._table(couriers)
        scores = np.asarray(scores, float)
        if scores.shape != (len(self.claims), len(couriers)):
            raise DispatcherError(
                f"scores have shape {scores.shape}, but there are {len(self.claims)} claims "
                f"(rows) and {len(couriers)} couriers (columns)"
            )
        scores = np.where(self.feasible(couriers), scores, -np.inf)
        unusable = np.argwhere(~(np.abs(scores) < _LARGEST_SCORE) & (scores != -np.inf))
        if len(unusable):
            row, column = unusable[0]
            raise DispatcherError(
                f"the score of claim '{self.claims.id[row]}' with courier '{couriers.id[column]}' "
                f"is {scores[row, column]}. Use a number within ±{_LARGEST_SCORE:g}, "
                "or -inf to forbid the pair"
            )
        rows, columns = match_scores(scores, minimum)
        pairs = np.column_stack([self.claims.number[rows], couriers.number[columns]])
        return Assignment().assign_many(pairs)

    def draft(self, couriers: Couriers) -> Plan:
        """A copy of these couriers' routes for compiled code to search, and to change.

        There is one draft: each call undoes what `desim.routing.editing` did to these couriers.
        It is replaced by a larger one as claims and couriers appear, so ask for it at each tick.
        """
        return self._observer.draft(self.tick, self._table(couriers).number)

    def imagine(self, seed: int = 0, ahead: float = 3600.0) -> Any:
        """A `Simulation` at this tick, built from what is known here, with an invented future.

        For `ahead` seconds, claims like those of the last hour come at that hour's rate.
        """
        self._observer.members(self.tick, "idle")  # It refuses once the tick is over.
        return self._observer.imagine(seed, ahead)

    def without(self, claims: Iterable[Any] = (), couriers: Iterable[Any] = ()) -> "Gamble":
        """The same tick with some waiting claims and couriers hidden, to give to a dispatcher.

        Each is a table, or a list of rows or ids.
        """
        hidden = {
            Claims: _numbers(claims, self.claims, "waiting claim"),
            Couriers: _numbers(couriers, self.fleet, "courier of the fleet"),
        }
        part, before = Gamble(self._observer, self.tick, self.now), self._hidden or hidden
        part._hidden = {kind: np.union1d(hidden[kind], before[kind]) for kind in hidden}
        return part

    def to_dict(self) -> dict[str, Any]:
        """What strict JSON can hold: tables as lists of rows, and None for infinite times."""
        form = {
            name: getattr(self, name) for name in ("now", "tick", "clock", "interval", "horizon")
        }
        form = plain(form | {"rules": self.rules._asdict()})
        for name in ("claims", "couriers", "orders", "upcoming", "charging"):
            form[name] = records(getattr(self, name)._flat())
        carried: set[int] = set()
        for row, courier in zip(form["orders"], self.orders, strict=True):
            route = courier.route
            row["route"] = [plain(stop._asdict() | {"claim": stop.claim.id}) for stop in route]
            carried.update(stop.claim.number for stop in route)
        form["under_way"] = records(self.history._part(np.array(sorted(carried), np.int64))._flat())
        chargers = self.chargers
        form["chargers"] = records({name: chargers[name] for name in chargers.dtype.names or ()})
        return form

    def _table(self, couriers: Couriers | None) -> Couriers:
        """Compiled code takes the numbers on trust."""
        if couriers is None:
            return self.couriers
        if type(couriers) is Couriers and couriers._observer is self._observer:
            return couriers
        given = "another run's" if type(couriers) is Couriers else type(couriers).__name__
        raise DispatcherError(
            f"`couriers` must be a couriers table of this run, not {given}. "
            "Give one such as `gamble.fleet` or `gamble.couriers[mask]`"
        )

    def _pairs(self, couriers: Couriers | None) -> tuple[Plan, np.ndarray, np.ndarray]:
        numbers = self._table(couriers).number
        return self._observer.plan(self.tick, numbers), self.claims.number, numbers

    def _sheet(self) -> Sheet:
        title = f"Gamble at {cell(self.now)} s, tick {self.tick:,}"
        meanings = {
            "claims": "waiting claims",
            "couriers": "idle couriers",
            "orders": "busy couriers",
        }
        try:
            rows = [
                (name, what, f"{len(getattr(self, name)):,}") for name, what in meanings.items()
            ]
        except DispatcherError:
            return Sheet(title, notes=["Its tick is over."])
        return Sheet(title, [Grid([("table", "holds", "rows"), *rows], left=2)])


def _numbers(given: Iterable[Any], among: Claims | Couriers, what: str) -> np.ndarray:
    if type(given) is type(among):
        return given.number
    ids = [getattr(each, "id", each) for each in ([given] if isinstance(given, str) else given)]
    known = dict(zip(among.id, among.number, strict=True)) if ids else {}
    for unknown in set(ids) - known.keys():
        raise DispatcherError(f"{unknown!r} is no {what}, so it cannot be hidden")
    return np.array([known[name] for name in ids], np.int64)


class Dispatcher(Protocol):
    def __call__(self, gamble: Gamble, /) -> Assignment: ...
