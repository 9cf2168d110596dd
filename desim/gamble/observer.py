"""What a gamble asks of the engine."""

from typing import Any, Literal, Protocol

import numpy as np

from ..geography import Projection
from ..model import Rules, Spreads, record
from ..prices import Prices
from ..routing.plan import Plan

Group = Literal["waiting", "history", "idle", "busy", "fleet", "upcoming", "charging"]

SIGHTING = record(
    x="f8", y="f8", load="f8", volume="f8", aboard="i8", free_at="f8", free_x="f8", free_y="f8"
)
CHARGER_VIEW = record(x="f8", y="f8", places="i8", visitors="i8")


class Observer(Protocol):
    """Claims and couriers are named by their numbers. Nothing here reveals a hidden draw."""

    interval: float | None
    horizon: float | None
    clock: float
    rules: Rules
    spreads: Spreads
    prices: Prices
    origin: Projection | None
    scenario_name: str
    type_names: np.ndarray
    imagine: Any  # a function of a seed and the seconds ahead, which gives a Simulation

    @property
    def claims(self) -> np.ndarray:
        """Of CLAIM. Only copies of the rows that have appeared may be handed on."""

    @property
    def impatient(self) -> bool: ...

    @property
    def has_preorders(self) -> bool: ...

    @property
    def rng(self) -> np.random.Generator: ...

    @property
    def claim_ids(self) -> np.ndarray: ...

    @property
    def courier_ids(self) -> np.ndarray: ...

    def chargers(self, tick: int) -> np.ndarray: ...

    def congestion(self, tick: int) -> float: ...

    def members(self, tick: int, group: Group) -> np.ndarray: ...

    def plan(self, tick: int, couriers: np.ndarray) -> Plan:
        """The engine's plan, up to date for these couriers. It must not be changed."""

    def draft(self, tick: int, couriers: np.ndarray) -> Plan: ...

    def contenders(self, tick: int, couriers: np.ndarray, claim: int) -> np.ndarray: ...

    def sightings(self, tick: int, couriers: np.ndarray) -> np.ndarray: ...
