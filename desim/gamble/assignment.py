"""A dispatcher's answer: the changes it wants made to routes."""

import math
from collections.abc import Iterable, Iterator, Mapping
from typing import Any, NamedTuple, Self

import numpy as np

from ..display import MOST_ROWS, Displayed, Grid, Sheet, cell, left_out
from .forms import actions_of, plain, read_changes
from .views import Claim, Courier, Stop

# A row of the gamble, an id, or a `number`.
ClaimRef = Claim | str | int
CourierRef = Courier | str | int

ASSIGN, MOVE, ROUTE, ROUTE_STOP, SEND, PLUG_IN, REJECT = range(7)
BEST = -1


class Edit(NamedTuple):
    action: int
    claim: ClaimRef | None
    courier: CourierRef | None
    first: Any = BEST  # pickup position; or number of stops, kind of stop, or x
    second: Any = BEST  # drop-off position; or y


class Assignment(Displayed):
    """Changes are made in the order given, after moved claims have left their couriers.

    Each method returns the assignment, so that calls can be chained.
    """

    __slots__ = ("again_at", "charges", "edits")

    def __init__(
        self, pairs: Iterable[tuple[ClaimRef, CourierRef]] | dict[Any, CourierRef] = ()
    ) -> None:
        self.edits: list[Any] = []  # each an `Edit`, or the rows of `assign_many`
        self.charges: tuple[Edit, ...] = ()
        self.again_at = math.inf
        for claim, courier in pairs.items() if isinstance(pairs, dict) else pairs:
            self.assign(claim, courier)

    def assign(
        self,
        claim: ClaimRef,
        courier: CourierRef,
        pickup_at: int | None = None,
        dropoff_at: int | None = None,
    ) -> Self:
        """Give a waiting claim to a courier, by default where it adds least travel time.

        A position is the number of the route's existing stops that come before the new one.
        With `pickup_at` alone, the drop-off follows the pickup at once.
        """
        self.edits.append(Edit(ASSIGN, claim, courier, *_positions(pickup_at, dropoff_at)))
        return self

    def assign_many(self, rows: np.ndarray | Iterable[Iterable[int]]) -> Self:
        """`assign` for integer rows: claim number, courier number and, if wanted, two positions."""
        table: Any = rows if hasattr(rows, "shape") else list(rows)
        if len(table):
            self.edits.append(table)
        return self

    def move(
        self,
        claim: ClaimRef,
        courier: CourierRef,
        pickup_at: int | None = None,
        dropoff_at: int | None = None,
    ) -> Self:
        """Like `assign`, for a claim that another courier has not begun to pick up."""
        self.edits.append(Edit(MOVE, claim, courier, *_positions(pickup_at, dropoff_at)))
        return self

    def replace_route(
        self, courier: CourierRef, stops: Iterable[Stop | tuple[ClaimRef, str]]
    ) -> Self:
        """Set a whole route, from stops or from pairs of a claim and "pickup" or "dropoff".

        It may bring in claims that wait or that another courier holds. It may leave out only
        claims that this assignment gives to another courier.
        """
        route = [Edit(ROUTE_STOP, stop[0], courier, stop[1]) for stop in stops]
        self.edits += [Edit(ROUTE, None, courier, len(route)), *route]
        return self

    def reject(self, claim: ClaimRef) -> Self:
        """Turn a waiting claim down for good. It is cancelled, with the reason "rejected"."""
        self.edits.append(Edit(REJECT, claim, None))
        return self

    def reposition(self, courier: CourierRef, x: float, y: float) -> Self:
        """Send an idle courier to a place. They can be given claims on the way."""
        self.edits.append(Edit(SEND, None, courier, x, y))
        return self

    def charge(self, courier: CourierRef, charger: int | None = None, up_to: float = 1.0) -> Self:
        """Send an idle courier to charge to that share of their battery, after the other changes.

        `charger` is a position in `gamble.chargers`; by default, where they can begin soonest.
        """
        self.charges += (Edit(PLUG_IN, None, courier, charger, up_to),)
        return self

    def ask_again(self, time: float) -> Self:
        """With ticks on arrival, have the next one come no later than this."""
        self.again_at = float(time)
        return self

    def by_number(self) -> "Assignment":
        """A copy that refers to no gamble, and so can be kept."""
        kept = Assignment().ask_again(self.again_at)
        kept.edits = [_by_number(edit) for edit in self.edits]
        kept.charges = tuple(map(_by_number, self.charges))
        return kept

    @classmethod
    def from_dict(cls, form: Mapping[str, Any]) -> "Assignment":
        """From {"changes": […]}. Each has a method's name as "action", and its arguments."""
        read_changes(assignment := cls(), form)
        return assignment

    def to_dict(self, gamble: Any = None) -> dict[str, Any]:
        """The form that `from_dict` reads. Given the gamble, it has ids in place of numbers."""

        def named(kind: str, who: Any) -> Any:
            if gamble is not None and isinstance(who, int | np.integer):
                return getattr(gamble._observer, f"{kind}_ids")[who]
            return getattr(who, "id", who)

        changes: list[dict[str, Any]] = []
        for action, claim, courier, *details in self._each_edit():
            if action == ROUTE_STOP:
                changes[-1]["stops"].append({"claim": named("claim", claim), "kind": details[0]})
                continue
            change: dict[str, Any] = {"action": _METHODS[action]}
            for key in actions_of(Assignment)[_METHODS[action]]:
                if key in ("claim", "courier"):
                    change[key] = named(key, claim if key == "claim" else courier)
                elif key == "stops":
                    change[key] = []
                elif (value := details.pop(0)) is not None and (value != BEST or action == SEND):
                    change[key] = value
            changes.append(change)
        if self.again_at < math.inf:
            changes.append({"action": "ask_again", "time": self.again_at})
        return {"changes": plain(changes)}

    def _each_edit(self) -> Iterator[Edit]:
        for edit in (*self.edits, *self.charges):
            yield from [edit] if isinstance(edit, Edit) else (Edit(ASSIGN, *row) for row in edit)

    def __bool__(self) -> bool:
        return bool(self.edits or self.charges)

    def _sheet(self) -> Sheet:
        changes = self.to_dict()["changes"]
        keys = list(dict.fromkeys(key for change in changes[:MOST_ROWS] for key in change))
        rows = [[cell(change.get(key, "")) for key in keys] for change in changes[:MOST_ROWS]]
        title = f"Assignment of {len(changes):,} change{'s' * (len(changes) != 1)}"
        return Sheet(title, [Grid([keys, *rows], left=3)], left_out(len(changes), "`to_dict()`"))


_METHODS = ("assign", "move", "replace_route", "", "reposition", "charge", "reject")  # by action


def _by_number(edit: Any) -> Any:
    if not isinstance(edit, Edit):
        return np.array(edit)
    parties: Any = [getattr(who, "number", who) for who in (edit.claim, edit.courier)]
    return edit._replace(claim=parties[0], courier=parties[1])


def _positions(pickup_at: int | None, dropoff_at: int | None) -> tuple[int, int]:
    if pickup_at is None:
        if dropoff_at is not None:
            raise ValueError("dropoff_at needs pickup_at too")
        return BEST, BEST
    if pickup_at < 0:
        raise ValueError(f"pickup_at counts stops from the start, so it cannot be {pickup_at}")
    return pickup_at, pickup_at if dropoff_at is None else dropoff_at
