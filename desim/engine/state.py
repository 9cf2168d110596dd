"""What the engine's processes share: the clock, the world, and who is in it."""

import math
from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np

from ..compiled import pinned
from ..references import Held
from ..scenario.day import Day
from .cast import Cast, GrowingCast
from .clock import Clock
from .drafting import Drafter
from .journal import Journal
from .world import (
    LOGGED,
    Handle,
    World,
    most_legs_between_ticks,
    tally_of,
    with_room_for,
)


class State:
    """`journal` is None unless users' processes run. Only they make the world's arrays grow."""

    def __init__(self, day: Day, world: World, drafter: Drafter, is_open: bool) -> None:
        self.day, self.drafter = day, drafter
        self.horizon = math.inf if day.horizon is None else day.horizon
        self.clock = Clock()
        self.handle: Any = Held(Handle(world, drafter.draft))
        self.tally = tally_of(world)
        self.cast = GrowingCast(day, world) if is_open else Cast(day)
        self.journal = Journal(self.clock) if is_open else None
        self.leg_log: list[np.ndarray] = []
        self._adopt(world)

    def bind(self, function: Any, *examples: Any) -> Callable[..., Any]:
        """The kernel on this world, for arguments of just the examples' types, unchecked."""
        return partial(pinned(function, self.handle, *examples), self.handle)

    def make_room(self, claims: int, couriers: int, max_claims: int = 0) -> None:
        world = with_room_for(self.world, self.day, claims, couriers, max_claims)
        if world is not self.world:
            self._adopt(world)
            self.hold()

    def hold(self) -> None:
        """Let kernels see a new world or draft."""
        self.handle.hold(Handle(self.world, self.drafter.draft))

    def empty_log_if_full(self) -> None:
        if self.tally[LOGGED] > self._log_limit:
            self.leg_log.append(self.world.log[: self.tally[LOGGED]].copy())
            self.tally[LOGGED] = 0

    def _adopt(self, world: World) -> None:
        self.world, self.due = world, memoryview(world.due)  # type: ignore[arg-type]
        self.charges = world.legs["charge"]
        self._log_limit = most_legs_between_ticks(world.plan)
