"""The Hungarian dispatcher."""

import math
import warnings

import numpy as np

from desim.compiled import allocating, kernel
from desim.errors import InputError
from desim.gamble import Assignment, Gamble
from desim.routing.grid import courier_grid, points_near, source_grid
from desim.routing.insertion import fits
from desim.routing.matching import Candidates, match_candidates
from desim.routing.plan import Plan, has_room, place_of, source_of
from desim.travel.ground import free_leg
from desim.units import parse_quantity

_FIRST_CANDIDATES = 4
_MOST_PAIRS = 30_000_000
_LEAST_WEIGHT = 1e-300


class Hungarian:
    """The matching of claims and idle couriers with the greatest sum of exp(-distance / scale).

    A claim of higher priority is always preferred.
    """

    def __init__(self, scale: str = "100km") -> None:
        self._scale = parse_quantity(scale, "length")
        if self._scale <= 0:
            raise InputError("scale must be above 0.")

    def __call__(self, gamble: Gamble) -> Assignment:
        claims = gamble.claims.number
        if not len(claims) or not len(couriers := gamble.couriers.number):
            return Assignment()
        pairs, shortfall = _match(gamble.draft(gamble.couriers), claims, couriers, self._scale)
        if shortfall > 0:
            warnings.warn(
                f"hungarian at {gamble.now:g} s: too many pairs to prove the matching best; its "
                f"total weight, over {len(pairs):,} pairs, is at most {shortfall:.3g} short",
                stacklevel=2,
            )
        return Assignment().assign_many(pairs)


@kernel
def _match(
    plan: Plan, claims: np.ndarray, couriers: np.ndarray, scale: float
) -> tuple[np.ndarray, float]:
    """Match the scarcer side to near candidates, looking further until no far one could help."""
    by_claim = len(claims) <= len(couriers)
    grid = courier_grid(plan, couriers) if by_claim else source_grid(plan, claims)
    rows, columns = min(len(claims), len(couriers)), max(len(claims), len(couriers))
    bonus = _priority_bonus(plan, claims, rows)
    near, wanted = np.empty(columns, np.int64), np.empty(rows, np.int64)
    starts, beyond = np.zeros(rows + 1, np.int64), np.empty(rows)
    for row in range(rows):
        wanted[row] = _FIRST_CANDIDATES
    room = 4 * _FIRST_CANDIDATES * rows + columns

    while True:
        partners, weights = np.empty(room, np.int64), np.empty(room)
        size = 0
        for row in range(rows):
            if by_claim:
                centre = source_of(plan.claims[claims[row]])
            else:
                centre = place_of(plan.couriers[couriers[row]])
            count, radius = points_near(grid, centre.x, centre.y, wanted[row], near)
            for slot in range(min(count, room - size)):
                claim = row if by_claim else near[slot]
                courier = plan.couriers[couriers[near[slot] if by_claim else row]]
                if has_room(courier) and fits(plan, courier, claims[claim]):
                    source = source_of(plan.claims[claims[claim]])
                    metres = free_leg(plan.ground, courier, place_of(courier), source)[1]
                    partners[size] = near[slot]
                    weights[size] = max(math.exp(-metres / scale), _LEAST_WEIGHT) + bonus[claim]
                    size += 1
            if count > room - starts[row]:
                size = -1
                break
            starts[row + 1], beyond[row] = size, 0.0
            if radius < math.inf:
                best = max(math.exp(-radius * plan.ground.least_stretch / scale), _LEAST_WEIGHT)
                beyond[row] = best + bonus[row if by_claim else 0]
        if size < 0:
            room *= 2
            continue

        chosen, profit = match_candidates(Candidates(starts, partners, weights), columns)
        shortfall, asked = 0.0, 0
        for row in range(rows):
            if beyond[row] > max(profit[row], 0.0):
                shortfall += beyond[row] - profit[row]
                wanted[row] = 4 * max(wanted[row], starts[row + 1] - starts[row])
            asked += min(wanted[row], columns)
        if shortfall == 0 or asked > _MOST_PAIRS:
            break
        room = max(room, 2 * asked)

    pairs, made = np.empty((rows, 2), np.int64), 0
    for row in range(rows):
        if chosen[row] >= 0:
            pairs[made, 0] = claims[row if by_claim else partners[chosen[row]]]
            pairs[made, 1] = couriers[partners[chosen[row]] if by_claim else row]
            made += 1
    return pairs[:made], shortfall


@allocating
def _priority_bonus(plan: Plan, claims: np.ndarray, most_pairs: int) -> np.ndarray:
    """Each step up in priority outweighs all that distances can add up to."""
    bonus = np.zeros(len(claims))
    for slot in range(len(claims) - 2, -1, -1):
        higher = plan.claims[claims[slot]].priority > plan.claims[claims[slot + 1]].priority
        bonus[slot] = bonus[slot + 1] + higher * most_pairs
    return bonus
