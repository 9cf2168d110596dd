"""Two small networks that add to `lookahead`'s costs.

One gives what a courier's state at the end of a route will be worth, the other how much more it
is worth to assign a claim than to leave it waiting. Inputs have no units, and values are in jobs.
"""

import math
from typing import Any, NamedTuple

import numpy as np

from desim.compiled import inline, inner, kernel
from desim.model import Record
from desim.routing.timing import Cursor

from ...lookahead.coverage import SIDE, SOUTH, WEST, Coverage, demand_at, worth_at
from ...lookahead.hooks import claim_value, courier_value, implements, kitchen_delay

COURIER_FEATURES = (
    *("until_free", "until_free_squared", "travel", "shift_left", "usable"),
    *("need_there", "demand_there", "fullness", "idle", "one"),
)
CLAIM_FEATURES = (
    *("job", "job_squared", "age", "need_at_source", "need_at_destination"),
    *("demand_at_source", "demand_at_destination", "one"),
)
CELLS = 12
_NEED, _DEMAND = range(2)


class Foresight(NamedTuple):
    """A network has a row for each hidden unit: its input weights, then its output weight.

    The last row's input weights go straight to the output.
    """

    courier: np.ndarray
    claim: np.ndarray
    maps: np.ndarray  # of need and demand, each relative to its mean
    frame: np.ndarray  # of the coverage that they were drawn from
    kitchens: np.ndarray  # rows of x, y and the usual delay


@kernel
def draw_maps(coverage: Coverage) -> np.ndarray:
    maps, cell = np.empty((2, CELLS + 1, CELLS + 1)), coverage.frame[SIDE] / CELLS
    for row in range(CELLS + 1):
        for column in range(CELLS + 1):
            x, y = coverage.frame[WEST] + column * cell, coverage.frame[SOUTH] + row * cell
            maps[_NEED, row, column] = worth_at(coverage, x, y, 0.0)
            maps[_DEMAND, row, column] = demand_at(coverage, x, y)
    for layer in range(2):
        # Weighted by itself, the mean is that of the places that matter, whatever else is mapped.
        total = squares = 1e-300
        for value in maps[layer].flat:
            total, squares = total + value, squares + value * value
        for row in range(CELLS + 1):
            for column in range(CELLS + 1):
                relative = maps[layer, row, column] * total / squares
                maps[layer, row, column] = 4 * (relative - 1) / (relative + 1)
    return maps


@inline
def _read_maps(foresight: Foresight, x: float, y: float) -> tuple[float, float]:
    frame, maps = foresight.frame, foresight.maps
    across = min(max((x - frame[WEST]) / frame[SIDE] * CELLS, 0.0), CELLS - 1e-9)
    up = min(max((y - frame[SOUTH]) / frame[SIDE] * CELLS, 0.0), CELLS - 1e-9)
    need = demand = 0.0
    for row in range(int(up), int(up) + 2):
        for column in range(int(across), int(across) + 2):
            weight = (1 - abs(up - row)) * (1 - abs(across - column))
            need += weight * maps[_NEED, row, column]
            demand += weight * maps[_DEMAND, row, column]
    return need, demand


@inline
def _evaluate(network: np.ndarray, features: Any) -> float:
    value = 0.0
    for unit in range(len(network)):
        total = 0.0
        for index in range(len(features)):
            total += network[unit, index] * features[index]
        if unit < len(network) - 1:
            total *= network[unit, len(features)] / math.sqrt(1 + total * total)
        value += total
    return value


@implements(courier_value, Foresight)
def _value_of_courier(
    foresight: Foresight, courier: Record, end: Cursor, claims: int, now: float, job: float
) -> float:
    return _courier_value(foresight, courier, end, claims / max(courier.max_claims, 1), now, job)


@inner
def _courier_value(
    foresight: Foresight, courier: Record, end: Cursor, fullness: float, now: float, job: float
) -> float:
    until_free = min((end.stand.time - now) / job, 4.0) - 1
    shift_left = min(max((courier.end - end.stand.time) / job, -2.0), 2.0)
    usable = min(max(2 * shift_left, 0.0), 1.0)
    need, demand = _read_maps(foresight, end.stand.place.x, end.stand.place.y)
    features = (
        until_free,
        until_free * until_free / 2,
        min(end.travel / job, 4.0) - 1,
        shift_left / 2,
        usable,
        usable * need,
        usable * demand,
        2 * min(fullness, 1.0) - 1,
        1.0 if fullness == 0 else 0.0,
        1.0,
    )
    return _evaluate(foresight.courier, features)


@implements(claim_value, Foresight)
def _value_of_claim(foresight: Foresight, claim: Record, job: float, age: float) -> float:
    source = _read_maps(foresight, claim.source_x, claim.source_y)
    destination = _read_maps(foresight, claim.destination_x, claim.destination_y)
    length = min(3 * (job - 1), 3.0)
    features = (
        length,
        length * length / 2 - 0.5,
        min(4 * age, 3.0) - 0.5,
        source[_NEED],
        destination[_NEED],
        source[_DEMAND],
        destination[_DEMAND],
        1.0,
    )
    return _evaluate(foresight.claim, features)


@implements(kitchen_delay, Foresight)
def _delay_of_nearest_kitchen(foresight: Foresight, claim: Record) -> float:
    kitchens, least, delay = foresight.kitchens, math.inf, 0.0
    for row in range(len(kitchens)):
        away = abs(kitchens[row, 0] - claim.source_x) + abs(kitchens[row, 1] - claim.source_y)
        if away < least:
            least, delay = away, kitchens[row, 2]
    return delay
