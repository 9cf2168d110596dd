"""An assignment as the table of numbers that compiled code carries out."""

import operator
from typing import Any

import numpy as np

from ..errors import InputError
from ..gamble import Assignment, Claim, Courier
from ..gamble.assignment import ASSIGN, BEST, REJECT, ROUTE, ROUTE_STOP, SEND, Edit
from ..model import DROPOFF, NO_CHARGER, PICKUP
from ..scenario.day import Day
from . import faults
from .cast import Cast

NO_EDITS = np.empty((0, 5), np.int64)
NO_PLACES = np.empty((0, 3))
_NUMBER = int | float | np.integer | np.floating
_LARGEST = np.iinfo(np.int64).max


class Unreadable(Exception):
    """Part of an assignment that means nothing: the rule, and the claim and courier as given."""


class Encoder:
    def __init__(self, day: Day, cast: Cast) -> None:
        self._day, self._cast = day, cast

    def encode(self, assignment: Assignment) -> tuple[np.ndarray, np.ndarray]:
        """The edits, and the places that couriers are sent to."""
        parts = assignment.edits
        if not parts:
            return NO_EDITS, NO_PLACES
        if len(parts) == 1 and not isinstance(parts[0], Edit):
            return _widen(parts[0]), NO_PLACES
        rows: list[Any] = []
        places: list[tuple[float, float]] = []
        for part in parts:
            if isinstance(part, Edit):
                rows.append(self._row(part, places))
            else:
                rows += _widen(part).tolist()
        return np.array(rows, np.int64), self._located(places)

    def charging_order(self, edit: Edit) -> tuple[int, int, float]:
        """The courier, the charger or `NO_CHARGER`, and the share to charge up to."""
        _, _, courier, charger, up_to = edit
        number, charging = self._number(edit, courier, Courier), self._day.charging
        if not 0 <= number < len(self._cast.courier_ids):
            raise Unreadable(faults.EXPLANATIONS[faults.UNKNOWN_COURIER], None, courier)
        if not charging:
            raise Unreadable(faults.EXPLANATIONS[faults.NO_BATTERY], None, courier)
        chargers = range(len(charging.chargers))
        if charger is not None and not (isinstance(charger, _NUMBER) and charger in chargers):
            raise Unreadable(f"{charger!r} is not a position in `gamble.chargers`", None, courier)
        if not (isinstance(up_to, _NUMBER) and 0 < up_to <= 1):
            raise Unreadable(f"`up_to` is {up_to!r}, not a share above 0, up to 1", None, courier)
        return number, NO_CHARGER if charger is None else int(charger), float(up_to)

    def _row(self, edit: Edit, places: list[tuple[float, float]]) -> tuple[int, ...]:
        action, claim, courier, first, second = edit
        claim_number = -1 if action in (ROUTE, SEND) else self._number(edit, claim, Claim)
        courier_number = -1 if action == REJECT else self._number(edit, courier, Courier)
        try:
            if action == SEND:
                places.append(tuple(np.asarray_chkfinite([first, second], float).reshape(2)))
                first, second = len(places) - 1, BEST
            elif action == ROUTE_STOP:
                first = {"pickup": PICKUP, "dropoff": DROPOFF}[first]
            return action, claim_number, courier_number, _whole(first), _whole(second)
        except (KeyError, TypeError, ValueError, OverflowError):
            wanted = {SEND: "a finite x and y", ROUTE_STOP: '"pickup" or "dropoff"'}
            given = first if action == ROUTE_STOP else (first, second)
            rule = f"{given!r} is not {wanted.get(action, 'a pair of whole positions in a route')}"
            raise Unreadable(rule, claim, courier) from None

    def _number(self, edit: Edit, given: Any, kind: type[Claim] | type[Courier]) -> int:
        if isinstance(given, kind):
            return given.number
        if isinstance(given, int | np.integer) and -_LARGEST <= given <= _LARGEST:
            return int(given)
        numbers = self._cast.claim_numbers if kind is Claim else self._cast.courier_numbers
        if isinstance(given, str) and given in numbers:
            return numbers[given]
        fault = faults.UNKNOWN_CLAIM if kind is Claim else faults.UNKNOWN_COURIER
        raise Unreadable(faults.EXPLANATIONS[fault], edit.claim, edit.courier)

    def _located(self, places: list[tuple[float, float]]) -> np.ndarray:
        if not places:
            return NO_PLACES
        x, y = np.array(places).T
        try:
            located = self._day.ground.locate(x, y, "the places of repositionings")
        except InputError as error:
            raise Unreadable(str(error).removesuffix("."), None, None) from None
        return np.column_stack(located).astype(float, order="C")


def _whole(number: Any) -> int:
    if abs(whole := operator.index(number)) > _LARGEST:
        raise OverflowError
    return whole


def _widen(given: Any) -> np.ndarray:
    try:
        rows = np.asarray(given)
    except (TypeError, ValueError):  # Such as rows of unequal lengths.
        rows = np.empty(0)
    whole = rows.dtype.kind == "i" or (rows.dtype.kind == "u" and (rows <= _LARGEST).all())
    if rows.ndim != 2 or rows.shape[1] not in (2, 4) or not whole:
        rule = "`assign_many` takes integer rows of two or four columns: numbers, then positions"
        raise Unreadable(rule, None, None)
    edits = _BLANK_EDIT.repeat(len(rows), 0)
    edits[:, 1 : 1 + rows.shape[1]] = rows
    return edits


_BLANK_EDIT = np.array([[ASSIGN, -1, -1, BEST, BEST]], np.int64)
