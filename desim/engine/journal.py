"""What users' processes hear of a run, and what they do and record in it."""

from collections import defaultdict
from typing import Any, NamedTuple

import simpy

from .clock import Clock

EVENT_KINDS = (
    *("requested", "created", "assigned", "arrived", "picked_up", "delivered", "cancelled"),
    *("shift_started", "shift_ended"),
)


class Event(NamedTuple):
    kind: str
    time: float
    claim: Any  # None for a shift
    courier: Any  # None for a claim that has none
    stop: str | None = None  # "pickup" or "dropoff", for an arrival


class Action(NamedTuple):
    time: float
    process: str
    action: str
    claim: int  # or -1
    courier: int
    seconds: float  # of a pause, or since a claim that is handed back was first assigned


class Journal:
    def __init__(self, clock: Clock) -> None:
        self._clock = clock
        self.watchers: dict[str, list[simpy.Store]] = {kind: [] for kind in EVENT_KINDS}
        self.actions: list[Action] = []
        self.tables: dict[str, list[dict[str, Any]]] = defaultdict(list)
        self.drew = False  # whether any process has asked for random numbers
        self.doubts: dict[str, tuple[float, float]] = {}  # by process: preparation and refusal
        # By number, as processes see them.
        self.claims: Any = None
        self.couriers: Any = None

    def announce(self, kind: str, claim: int, courier: int, stop: str | None = None) -> None:
        if queues := self.watchers[kind]:
            event = Event(kind, self._clock.now, self.claims[claim], self.couriers[courier], stop)
            for queue in queues:
                queue.put(event)
