"""The warehouse policy: every free robot looks up what to do in one shared table."""

from functools import cached_property
from typing import Any, Literal, Self

import numpy as np
from pydantic import model_validator

from desim.compiled import kernel
from desim.errors import InputError
from desim.gamble import Assignment, Couriers, Gamble
from desim.mdp.bins import Bins, StateSpace
from desim.routing.battery import can_visit
from desim.routing.plan import Plan, place_of, source_of
from desim.settings import Positive, Share
from desim.units import HOUR

from .matching import match_due
from .tables import Table, Zones

CARRY, CHARGE, WAIT, FIRST_MOVE = range(4)
CRITICAL, LOW, MEDIUM, HIGH = range(4)
BATTERY = Bins(["critical", "low", "medium", "high"], edges=[0.1, 0.4, 0.7])
CONGESTION = Bins(["clear", "busy", "jammed"], edges=[0.01, 0.25])
QUEUE = Bins(["0", "1–2", "3–7", "8–19", "20+"], edges=[1, 3, 8, 20])
WAITING = Bins(["<5 min", "5–10 min", "10–15 min", "15+ min"], edges=[300, 600, 900])
# Shares of a battery: what one decision to charge adds, and what is not worth a visit.
_ONE_LEVEL, _FULL = 0.3, 0.9
# A move goes to the latest source in its zone, among so many claims.
_RECENT = 200


def state_space(zones: Zones) -> StateSpace:
    return StateSpace(
        zone=Bins([str(zone) for zone in range(len(zones))]),
        battery=BATTERY,
        congestion=CONGESTION,
        waiting=WAITING,  # of the oldest claim
        queue=QUEUE,  # the claims that robots before this one in the tick have left
        charger=Bins(["taken", "free"]),
    )


def action_names(zones: Zones) -> list[str]:
    return ["carry", "charge", "wait", *(f"move to zone {zone}" for zone in range(len(zones)))]


def legal_actions(zones: Zones) -> np.ndarray:
    level = state_space(zones).levels()
    work, fit = level["queue"] > 0, level["battery"] != CRITICAL
    moves = [fit & ~work & (level["zone"] != zone) for zone in range(len(zones))]
    return np.column_stack([fit & work, ~fit | (level["charger"] == 1), fit & ~work, *moves])


def rule_of_thumb(zones: Zones) -> np.ndarray:
    """Carry if that is legal; otherwise charge; otherwise wait."""
    return legal_actions(zones).argmax(axis=1)


class PolicyTable(Table):
    policy: Literal["warehouse-policy"] = "warehouse-policy"
    actions: list[int]  # for each state of `state_space(zones)`
    # For each period, the share of a battery below which a robot takes a free charger, whatever
    # its state's action is. The battery's bins are too coarse for that, and know no time of day.
    charge_below: list[Share] = []  # noqa: RUF012
    start: float = 0.0  # seconds after midnight at which the first period begins
    period: Positive = HOUR

    @model_validator(mode="after")
    def _check(self) -> Self:
        legal = legal_actions(self.zones)
        known = len(self.actions) == len(legal) and set(self.actions) <= set(range(legal.shape[1]))
        if not (known and legal[np.arange(len(legal)), self.actions].all()):
            raise InputError(f"`actions` needs a legal action for each of {len(legal)} states")
        return self

    @cached_property
    def space(self) -> StateSpace:
        return state_space(self.zones)

    def threshold(self, clock: float) -> float:
        """The first period's holds before it, and the last one's after."""
        shares = self.charge_below or [0.0]
        return shares[min(max(int((clock - self.start) // self.period), 0), len(shares) - 1)]


class WarehousePolicy:
    """Robots decide in turn whether to carry, charge, wait or move; carriers are then matched.

    `table` is a folder written by `desim train`. Claims go to the carriers nearest to them.
    """

    own_charging = True

    def __init__(self, table: Any = "bundled") -> None:
        self._bundled = table == "bundled"
        self.table = PolicyTable.bundled() if self._bundled else PolicyTable.load(table)
        self._lull: tuple[list[int], int] | None = None

    def choose(self, robot: int, state: int, now: float, needs_charge: bool) -> int:
        return CHARGE if needs_charge else self.table.actions[state]

    def __call__(self, gamble: Gamble) -> Assignment:
        if gamble.tick == 0 and not len(gamble.chargers):
            raise InputError("it needs a scenario with batteries and chargers, such as warehouse.")
        robots, claims, before = gamble.couriers, len(gamble.claims), self._lull
        self._lull = None if claims else (robots.number.tolist(), len(gamble.charging))
        # Without work, robots decide anew only when one comes free, goes, or leaves a charger.
        if not robots or (self._lull and self._lull == before and gamble.tick > 0):
            return Assignment()
        if not (claims and gamble.rules.divert):  # Only work turns a robot that is on the move.
            robots = robots[~robots.repositioning]
        seconds, full = gamble.travel_times(robots), robots.battery
        share = np.divide(robots.charge, full, np.ones(len(robots)), where=full < np.inf)
        states = self.table.space.index(
            zone=self.table.zones.of(robots.x, robots.y),
            battery=share,
            congestion=gamble.congestion,
            waiting=gamble.claims.waited.max(initial=0),
            queue=0,
            charger=0,
        )
        places = sum(max(0, room - visitors) for _, _, room, visitors in gamble.chargers.tolist())

        # The bundled table's thresholds are for the hours and batteries of its own scenario.
        at_home = not self._bundled or gamble.scenario_name == self.table.scenario
        low = share < (self.table.threshold(gamble.clock) if at_home else 0.0)

        actions = np.empty(len(robots), int)
        for turn in np.argsort(seconds.min(axis=0) if claims else share, kind="stable"):
            # The last two names of the state change from turn to turn.
            queue = int(QUEUE.edges.searchsorted(claims, "right"))
            free = places > 0 and share[turn] < _FULL
            state = int(states[turn]) + 2 * queue + free
            actions[turn] = self.choose(robots.number[turn], state, gamble.now, free and low[turn])
            claims -= actions[turn] == CARRY
            places -= actions[turn] == CHARGE
        return self._orders(gamble, robots, actions, seconds, share)

    def _orders(
        self,
        gamble: Gamble,
        robots: Couriers,
        actions: np.ndarray,
        seconds: np.ndarray,
        share: np.ndarray,
    ) -> Assignment:
        carriers, assignment = actions == CARRY, Assignment()
        if carriers.any():
            assignment = match_due(gamble, -seconds[:, carriers], robots[carriers])
        for turn in np.flatnonzero(actions == CHARGE):
            if _in_range(gamble.draft(robots), robots.number[turn], -1):
                assignment.charge(robots.number[turn], up_to=min(1.0, share[turn] + _ONE_LEVEL))
        for turn in np.flatnonzero((actions >= FIRST_MOVE) & gamble.rules.reposition):
            recent, robot = gamble.history[-_RECENT:], robots.number[turn]
            zones = self.table.zones.of(recent.source_x, recent.source_y)
            for claim in recent[zones == actions[turn] - FIRST_MOVE][-1:]:
                if _in_range(gamble.draft(robots), robot, claim.number):
                    assignment.reposition(robot, claim.source_x, claim.source_y)
        return assignment


@kernel
def _in_range(plan: Plan, robot: int, claim: int) -> bool:
    """Whether a charger can be reached, by way of the claim's source unless that is -1."""
    courier = plan.couriers[robot]
    place = place_of(courier) if claim < 0 else source_of(plan.claims[claim])
    return can_visit(plan, courier, place)
