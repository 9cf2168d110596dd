"""Who is in a run: the ids of its claims and couriers, by number."""

from dataclasses import replace
from functools import cached_property
from typing import Any

import numpy as np

from ..model import Columns
from ..routing.plan import enlarged
from ..scenario.day import Day
from .world import World


class Cast:
    """Those of the day."""

    def __init__(self, day: Day) -> None:
        self.day, self.impatient = day, day.impatient
        self.shifts = len(day.shift_starts)  # that have begun or will
        self.unseen: list[int] = []  # claims that ended as requests, of which no dispatcher hears

    @cached_property
    def claim_ids(self) -> np.ndarray:
        return self.day.claim_ids

    @cached_property
    def courier_ids(self) -> np.ndarray:
        return self.day.courier_ids

    @cached_property
    def claim_numbers(self) -> dict[str, int]:
        return {name: number for number, name in enumerate(self.claim_ids)}

    @cached_property
    def courier_numbers(self) -> dict[str, int]:
        return {name: number for number, name in enumerate(self.courier_ids)}

    def as_played(self, world: World) -> Day:
        return self.day


class GrowingCast(Cast):
    """With those that processes add. Claims are numbered as they appear, whoever brings them."""

    def __init__(self, day: Day, world: World) -> None:
        super().__init__(day)
        self.claim_ids, self.claim_numbers = np.empty(len(world.fates), object), {}
        self.scheduled = world.plan.claims.copy(), world.fates.copy()
        self.added_claims: list[tuple[Columns, Columns]] = []  # real, and expected
        self.added_couriers: list[Columns] = []
        self.early_ends: list[tuple[int, float]] = []  # a courier, and when they were sent home
        self.origins: list[int] = []  # by number: a row of the day's claims or, past those, added

    @cached_property
    def scheduled_ids(self) -> set[str]:
        return set(self.day.claim_ids)

    def enter_claim(self, origin: int, name: str) -> int:
        number = self.claim_numbers[name] = len(self.origins)
        if number == len(self.claim_ids):
            self.claim_ids = enlarged(self.claim_ids, 2 * number + 1)
        self.claim_ids[number] = name
        self.origins.append(origin)
        return number

    def enter_courier(self, courier: Columns) -> int:
        number = self.courier_numbers[courier["id"][0]] = len(self.courier_ids)
        self.courier_ids = np.append(self.courier_ids, courier["id"])
        self.added_couriers.append(courier)
        self.shifts += 1
        return number

    def claim_column(self, number: int, name: str, expected: bool = False) -> Any:
        """As it was drawn. Raises KeyError if no claim has such a column."""
        table = self.day.expected if expected else self.day.claims
        added = self.origins[number] - len(self.day.claims["created"])
        if added < 0:
            return table[name][self.origins[number]]
        own = self.added_claims[added][expected]
        return own[name][0] if name in own else _blanks(table[name], 1)[0]

    def as_played(self, world: World) -> Day:
        """The day with everybody who has appeared, and with what processes have changed."""
        day, count = self.day, len(self.origins)
        if day.horizon is not None:
            count = int(np.searchsorted(world.plan.claims["created"][:count], day.horizon))
        rows = np.array(self.origins[:count], np.int64)
        claims, expected = (
            {name: column[rows] for name, column in _joined(tables).items()}
            for tables in zip((day.claims, day.expected), *self.added_claims, strict=True)
        )
        claims |= {"id": self.claim_ids[:count], "ready": world.fates["ready"][:count].copy()}
        usual = {"volume": 0.0, "max_aboard": day.rules.max_aboard, "max_volume": np.inf}
        claims["promised"] = world.plan.claims["promised"][:count].copy()
        couriers = _joined([day.couriers, *self.added_couriers]) | {"id": self.courier_ids}
        for table in (claims, couriers):
            for name in usual.keys() & table.keys():
                table[name] = np.where(np.isnan(table[name]), usual[name], table[name])
        later, couriers["planned_end"] = day.later_shifts.copy(), couriers["end"].copy()
        for courier, time in self.early_ends:
            begun = np.flatnonzero((later["courier"] == courier) & (later["start"] <= time))
            shifts, row = (later, begun[-1]) if len(begun) else (couriers, courier)
            shifts["end"][row] = time
        return replace(
            day,
            claims=claims,
            expected=expected,
            couriers=couriers,
            later_shifts=later,
            impatient=self.impatient,
        )


def _joined(tables: Any) -> Columns:
    examples = {name: column for table in reversed(tables) for name, column in table.items()}
    return {
        name: np.concatenate(
            [
                table[name] if name in table else _blanks(like, len(next(iter(table.values()))))
                for table in tables
            ]
        )
        for name, like in examples.items()
    }


def _blanks(like: np.ndarray, count: int) -> np.ndarray:
    blank = {"f": np.nan, "O": None, "i": -1, "M": np.datetime64("NaT")}.get(like.dtype.kind, 0)
    return np.full(count, blank, like.dtype)
