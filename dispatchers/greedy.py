"""The greedy dispatcher."""

import math

import numpy as np

from desim.compiled import kernel
from desim.gamble import Assignment, Gamble
from desim.routing.grid import courier_grid, points_near
from desim.routing.insertion import fits
from desim.routing.plan import Plan, has_room, place_of, source_of
from desim.travel.ground import free_leg


class Greedy:
    """Each claim, oldest first, takes the nearest idle courier who may carry it."""

    def __call__(self, gamble: Gamble) -> Assignment:
        claims, couriers = gamble.claims, gamble.couriers
        if not claims or not couriers:
            return Assignment()
        pairs = _take_nearest(gamble.draft(couriers), claims.number, couriers.number)
        return Assignment().assign_many(pairs)


@kernel
def _take_nearest(plan: Plan, claims: np.ndarray, couriers: np.ndarray) -> np.ndarray:
    grid, near = courier_grid(plan, couriers), np.empty(len(couriers), np.int64)
    pairs = np.empty((len(couriers), 2), np.int64)
    made = 0
    for claim in claims:
        source = source_of(plan.claims[claim])
        nearest, least, wanted, radius = -1, math.inf, 2, 0.0
        while radius < math.inf and least >= radius * plan.ground.least_stretch:
            count, radius = points_near(grid, source.x, source.y, wanted, near)
            wanted = 4 * count
            for slot in range(count):
                courier = plan.couriers[couriers[near[slot]]]
                if has_room(courier):
                    metres = free_leg(plan.ground, courier, place_of(courier), source)[1]
                    closer = metres < least or (metres == least and courier.number < nearest)
                    if closer and fits(plan, courier, claim):
                        nearest, least = courier.number, metres
        if nearest >= 0:
            pairs[made, 0], pairs[made, 1] = claim, nearest
            plan.couriers[nearest].accepts = False
            made += 1
            if made == len(couriers):
                break
    return pairs[:made]
