"""Travel times from a user's Python function, asked for when a run first needs them."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, NamedTuple

import numba
import numpy as np
from numba.core import cgutils
from numba.extending import intrinsic

from ..compiled import borrowing, inline, inner
from ..errors import InputError
from ..geography import Projection
from ..model import Place, Record, as_int, record
from ..references import by_reference
from .ground import Tables, tables_of
from .stated import StatedTimes

ENDS = ("from_x", "from_y", "to_x", "to_y")
_LEG = record(**dict.fromkeys((*ENDS, "seconds", "metres"), "f8"))
_POINT = record(x="f8", y="f8", misses=("i8", 2))  # as an origin, and as a target
_POINTS_PER_COURIER, _FEWEST_POINTS = 16, 512
_LEGS_PER_POINT, _MOST_LEGS = 256, 2**22
# A search asks about one point again and again. At its third miss, and at every 64th after that,
# all its legs with recent points are asked for at once.
_BATCH_AT, _BATCH_EVERY = 3, 64
_LONGEST = 1e9  # seconds or metres


@dataclass(frozen=True)
class Points:
    """The origins or destinations that a travel function is given, as arrays."""

    x: np.ndarray
    y: np.ndarray
    _projection: Projection | None

    def __len__(self) -> int:
        return len(self.x)

    @property
    def lon(self) -> np.ndarray:
        return self._degrees()[0]

    @property
    def lat(self) -> np.ndarray:
        return self._degrees()[1]

    def _degrees(self) -> tuple[np.ndarray, np.ndarray]:
        if self._projection is None:
            raise InputError(
                "travel: this scenario is not on the globe. Use x and y, or set origin."
            )
        return self._projection.to_degrees(self.x, self.y)


TravelFunction = Callable[[Points, Points], Any]


@by_reference
class Answers(NamedTuple):
    """Legs and points have one slot each, found by a hash. A newcomer takes it over."""

    asker: int  # the address of the Python object that answers `asked`
    asked: np.ndarray
    known: np.ndarray
    recent: np.ndarray


class _Asker(np.ndarray):
    """It owns the legs that are asked for, so it lives as long as compiled code holds them."""

    ground: "Function"

    def __call__(self, count: int) -> None:
        legs = self.view(np.ndarray)[:count]
        legs["seconds"], legs["metres"] = self.ground.measure(*(legs[end] for end in ENDS))


class Function(StatedTimes):
    def __init__(self, function: TravelFunction, projection: Projection | None, speed: float):
        if not callable(function):
            raise InputError("travel= takes a function of origins and destinations.")
        self._function, self._projection, self.speed = function, projection, speed

    def tables(self, couriers: int) -> Tables:
        points = max(_FEWEST_POINTS, _POINTS_PER_COURIER * couriers)
        asker = _Asker(points + 1, _LEG)
        asker.ground = self
        known = np.zeros(min(_LEGS_PER_POINT * points, _MOST_LEGS), _LEG)
        answers = Answers(id(asker), asker.view(np.ndarray), known, np.zeros(points, _POINT))
        return tables_of(1.0, answers, _stated_leg)

    def locate(self, x: np.ndarray, y: np.ndarray, what: str) -> tuple[np.ndarray, ...]:
        return x, y, np.full(len(x), -1)

    def measure(self, *ends: np.ndarray) -> np.ndarray:
        """A row of seconds and one of metres, for legs with these `ENDS`."""
        points = np.array(ends, float)
        moves = (points[:2] != points[2:]).any(0)
        legs = np.zeros((2, len(moves)))
        if moves.any():
            legs[:, moves] = self._ask(points[:, moves])
        return legs

    def _ask(self, points: np.ndarray) -> np.ndarray:
        origins, targets = (
            Points(x, y, self._projection) for x, y in points.copy().reshape(2, 2, -1)
        )
        answer, count = self._function(origins, targets), len(origins)
        name = f"travel function '{getattr(self._function, '__name__', type(self._function))}'"
        try:
            legs = np.array(answer if isinstance(answer, tuple) else [answer], float)
        except (TypeError, ValueError):
            legs = np.empty(0)
        if legs.shape not in ((1, count), (2, count)):
            raise InputError(
                f"{name}: asked about {count:,} legs, it must return an array of as many seconds, "
                "or a tuple of such seconds and metres."
            )
        for part, leg in np.argwhere(~((legs >= 0) & (legs <= _LONGEST)))[:1]:
            raise InputError(
                "{}: it gives {:g} {} from ({:g}, {:g}) to ({:g}, {:g}). ".format(
                    name, legs[part, leg], ("seconds", "metres")[part], *points[:, leg]
                )
                + f"Return numbers from 0 to {_LONGEST:g}."
            )
        return legs if len(legs) == 2 else legs * [[1], [self.speed]]


def _call(_: Any, address: Any, count: Any) -> Any:
    def call(context: Any, builder: Any, _: Any, arguments: Any) -> Any:
        python = context.get_python_api(builder)
        number = python.long_from_longlong(arguments[1])
        done = python.call_function_objargs(builder.inttoptr(arguments[0], python.pyobj), [number])
        python.decref(number)
        with cgutils.if_unlikely(builder, cgutils.is_null(builder, done)):
            context.call_conv.return_exc(builder)  # The user's exception reaches them whole.
        python.decref(done)
        return context.get_dummy_value()

    return numba.void(numba.int64, numba.int64), call


_call_python: Any = intrinsic(_call)


@borrowing
def _stated_leg(ground: Answers, _: int, origin: Place, target: Place) -> tuple[float, float]:
    ends = origin.x, origin.y, target.x, target.y
    if ends[:2] == ends[2:]:
        return 0.0, 0.0
    leg = ground.known[_slot(ends, len(ground.known))]
    if _ends_of(leg) != ends:
        _learn(ground, ends)
    return leg.seconds, leg.metres


Ends = tuple[float, float, float, float]


@inline
def _ends_of(leg: Record) -> Ends:
    return leg.from_x, leg.from_y, leg.to_x, leg.to_y


@inline
def _slot(numbers: tuple[float, ...], slots: int) -> int:
    mixed = np.uint64(0)
    for number in numbers:
        mixed = (mixed ^ np.float64(number).view(np.uint64)) * np.uint64(0x9E3779B97F4A7C15)
        mixed ^= mixed >> np.uint64(32)
    return as_int(((mixed * np.uint64(0xBF58476D1CE4E5B9)) >> np.uint64(32)) % np.uint64(slots))


@inner
def _learn(ground: Answers, ends: Ends) -> None:
    """Ask for the leg, and for others that are likely to be wanted next."""
    asked, known, recent, count = ground.asked, ground.known, ground.recent, 0
    from_origin = _missed_often(recent, ends[0], ends[1], 0)
    to_target = _missed_often(recent, ends[2], ends[3], 1)
    for slot in range(len(recent) if from_origin or to_target else 0):
        other, leg = recent[slot], asked[count]
        leg.from_x, leg.from_y = (other.x, other.y) if to_target else ends[:2]
        leg.to_x, leg.to_y = ends[2:] if to_target else (other.x, other.y)
        if other.misses[0] or other.misses[1]:
            count += _ends_of(known[_slot(_ends_of(leg), len(known))]) != _ends_of(leg)
    leg = asked[count]  # The last, so that no other takes its slot.
    leg.from_x, leg.from_y, leg.to_x, leg.to_y = ends
    _call_python(ground.asker, count + 1)
    for slot in range(count + 1):
        known[_slot(_ends_of(asked[slot]), len(known))] = asked[slot]


@inline
def _missed_often(recent: np.ndarray, x: float, y: float, role: int) -> bool:
    point = recent[_slot((x, y), len(recent))]
    if point.x != x or point.y != y:
        point.x, point.y, point.misses[0], point.misses[1] = x, y, 0, 0
    point.misses[role] += 1
    return point.misses[role] % _BATCH_EVERY == _BATCH_AT
