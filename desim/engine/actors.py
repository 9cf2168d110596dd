"""Claims and couriers as processes see them. Their attributes follow the run as it goes."""

from typing import Any, ClassVar, Generic, TypeVar

import numpy as np

from ..errors import suggestion
from ..model import DROPOFF, PREORDER_NOTICE, STATUSES
from .cast import GrowingCast
from .observing import locate_courier
from .state import State


class Actor:
    __slots__ = ("_state", "id", "number")
    id: str
    NAMES: ClassVar[tuple[str, ...]]

    def __init__(self, state: State, number: int) -> None:
        self._state, self.number = state, number

    def _no(self, name: str) -> AttributeError:
        kind = type(self).__name__.removeprefix("Live").lower()
        return AttributeError(f"a {kind} has no '{name}'. {suggestion(name, self.NAMES)}")

    def __repr__(self) -> str:
        return f"{type(self).__name__.removeprefix('Live')}({self.id!r})"


class LiveClaim(Actor):
    __slots__ = ()
    STATED = (
        *("created", "source_x", "source_y", "destination_x", "destination_y", "trip"),
        *("weight", "priority", "ready", "pickup_by", "deliver_by", "promised"),
        *("deliver_after", "max_aboard", "volume"),
    )
    OUTCOMES = (
        *("assigned", "last_assigned", "arrival_distance", "picked_up", "delivered", "cancelled"),
    )
    DERIVED = ("source", "destination", "preparation", "expected_service", "scheduled")
    NAMES = ("id", "number", "status", "courier", *DERIVED, *STATED, *OUTCOMES)

    def __init__(self, state: State, number: int) -> None:
        super().__init__(state, number)
        self.id = state.cast.claim_ids[number]

    def __getattr__(self, name: str) -> Any:
        if name.startswith("_"):
            raise AttributeError(name)
        state, number = self._state, self.number
        if name in self.STATED:
            return state.world.plan.claims[name].item(number)
        if name in self.OUTCOMES:
            time = state.world.fates[name].item(number)
            return None if np.isnan(time) else time
        if name in ("source", "destination"):
            return getattr(self, f"{name}_x"), getattr(self, f"{name}_y")
        try:
            value = self._drawn(name, False)
        except KeyError:
            if name in ("source_id", "site", "cooks"):
                return None
            raise self._no(name) from None
        return value.item() if isinstance(value, np.generic) else value

    @property
    def status(self) -> str:
        return STATUSES[self._state.world.fates["status"].item(self.number)]

    @property
    def preparation(self) -> float:
        """The seconds that it really takes, as the scenario drew them. No dispatcher knows this."""
        return float(self._drawn("ready", False) - self.created)

    @property
    def expected_service(self) -> float:
        """Seconds at its two stops together."""
        claim = self._state.world.plan.claims[self.number]
        return float(claim["pickup_service"] + claim["dropoff_service"])

    @property
    def scheduled(self) -> bool:
        """Whether it is wanted for later, and not as soon as may be."""
        notice = self._drawn("ready", True) - self.created
        return bool(notice >= PREORDER_NOTICE or self.deliver_after > -np.inf)

    def _drawn(self, name: str, expected: bool) -> Any:
        assert isinstance(self._state.cast, GrowingCast)
        return self._state.cast.claim_column(self.number, name, expected)

    @property
    def courier(self) -> "LiveCourier | None":
        assert self._state.journal
        return self._state.journal.couriers[self._state.world.fates["courier"].item(self.number)]


class LiveCourier(Actor):
    __slots__ = ()
    FACTS = ("start", "end", "speed", "max_claims", "capacity", "max_volume", "claims", "paused")
    NAMES = ("id", "number", "type", "position", "holds", *FACTS)

    def __init__(self, state: State, number: int) -> None:
        super().__init__(state, number)
        self.id = state.cast.courier_ids[number]

    def __getattr__(self, name: str) -> Any:
        if name not in self.FACTS:
            raise self._no(name)
        return self._state.world.plan.couriers[name].item(self.number)

    @property
    def type(self) -> str:
        state = self._state
        return state.day.type_names[state.world.plan.couriers["type"].item(self.number)]

    @property
    def position(self) -> tuple[float, float]:
        return locate_courier(self._state.handle, self.number, float(self._state.clock.now))

    @property
    def holds(self) -> list[LiveClaim]:
        """Their open claims, in the order of delivery."""
        plan, journal = self._state.world.plan, self._state.journal
        assert journal
        stops = plan.routes[self.number, : plan.couriers["stops"].item(self.number)]
        return [
            journal.claims[claim] for claim in stops["claim"][stops["kind"] == DROPOFF].tolist()
        ]


Kind = TypeVar("Kind", bound=Actor)


class Actors(dict[int, Any], Generic[Kind]):
    """By number, each made once, so that they can be compared and used as keys. -1 is None."""

    def __init__(self, state: State, kind: type[Kind]) -> None:
        super().__init__({-1: None})
        self._state, self._kind = state, kind

    def __missing__(self, number: int) -> Kind:
        actor = self[number] = self._kind(self._state, number)
        return actor
