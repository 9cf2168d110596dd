"""Carrying out a dispatcher's answer: all of it or, if any part breaks a rule, none."""

from collections.abc import Callable
from typing import Any

import numpy as np

from ..errors import DispatcherError, IllegalAssignment
from ..gamble import Assignment
from ..gamble.assignment import REJECT, SEND
from . import faults
from .applying import apply_edits, undo_edits
from .charging import Chargers
from .encoding import NO_EDITS, NO_PLACES, Encoder, Unreadable
from .state import State
from .world import WAITING_COUNT


class Assigner:
    def __init__(
        self, state: State, name: str, notify: Callable[[int], None], chargers: Chargers | None
    ) -> None:
        self._state, self._name, self._notify, self._chargers = state, name, notify, chargers
        self._encoder = Encoder(state.day, state.cast)
        self._apply = state.bind(apply_edits, NO_EDITS, NO_PLACES, 0.0, False)

    def carry_out(self, assignment: Assignment, now: float, next_tick: float) -> None:
        if not isinstance(assignment, Assignment):
            raise DispatcherError(
                f"dispatcher '{self._name}' at {now:g} s returned {type(assignment).__name__}, not "
                "an Assignment. Return desim.Assignment(pairs) for pairs of a claim and a courier, "
                "or desim.Assignment() to assign nothing."
            )
        if not assignment.again_at > now:
            raise self._illegal(now, "`ask_again` needs a time after the present one", None, None)
        if not (assignment.edits or assignment.charges or self._state.tally[WAITING_COUNT]):
            return
        try:
            edits, places = self._encoder.encode(assignment)
            charges: Any = assignment.charges
            charges = charges and [*map(self._encoder.charging_order, charges)]
        except Unreadable as unreadable:
            raise self._illegal(now, *unreadable.args) from None
        if charges:
            self._check_charges(edits, places, charges, now)
        changed, rule, claim, courier = self._apply(edits, places, next_tick, False)
        if rule:
            raise self._broken(now, rule, claim, courier)
        if changed:
            for number in self._state.world.touched[:changed].tolist():
                self._notify(number)
                if self._chargers:
                    self._chargers.end_visit(number, now)
        if self._chargers:
            for courier, charger, up_to in charges:
                self._chargers.send(courier, charger, up_to, now)
        if self._state.journal and self._state.journal.watchers["assigned"]:
            self._announce(edits)

    def _check_charges(
        self, edits: np.ndarray, places: np.ndarray, charges: Any, now: float
    ) -> None:
        """Against the routes as the other changes would leave them."""
        assert self._chargers
        touched, rule, claim, courier = self._apply(edits, places, 0.0, True)
        if rule:
            raise self._broken(now, rule, claim, courier)
        committed = () if self._state.day.rules.divert else edits[edits[:, 0] == SEND, 2]
        rules = [
            faults.NO_DIVERTING
            if courier in committed
            else self._chargers.check(courier, charger, now)
            for courier, charger, _ in charges
        ]
        undo_edits(self._state.handle, edits, touched)
        for rule, (courier, _, _) in zip(rules, charges, strict=True):
            if rule:
                raise self._broken(now, rule, -1, courier)

    def _announce(self, edits: np.ndarray) -> None:
        world, journal = self._state.world, self._state.journal
        assert journal
        for claim in edits[edits[:, 0] == REJECT, 1].tolist():
            journal.announce("cancelled", claim, -1)
        tick, given = world.tally["tick"].item(), world.fates["given"]
        for claim in dict.fromkeys(edits[:, 1].tolist()):
            if claim >= 0 and given.item(claim) == tick:
                journal.announce("assigned", claim, world.fates["courier"].item(claim))

    def _broken(self, now: float, rule: int, claim: int, courier: int) -> IllegalAssignment:
        cast = self._state.cast
        parties = _named(cast.claim_ids, claim), _named(cast.courier_ids, courier)
        return self._illegal(now, faults.EXPLANATIONS[rule], *parties)

    def _illegal(self, now: float, rule: str, claim: Any, courier: Any) -> IllegalAssignment:
        named = {"claim": claim, "courier": courier}
        parties = ", ".join(
            f"{role} {getattr(who, 'id', who)!r}" for role, who in named.items() if who is not None
        )
        return IllegalAssignment(
            f"dispatcher '{self._name}' made an illegal assignment at {now:g} s"
            + (f" ({parties})" if parties else "")
            + f": {rule}."
        )


def _named(ids: np.ndarray, number: int) -> str | int | None:
    if number == -1:
        return None
    return (ids[number] or number) if 0 <= number < len(ids) else number
