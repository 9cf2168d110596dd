"""The draft: a plan of the dispatcher's own, which shares no array with the world.

Its sizes follow from what has appeared so far, so that they tell nothing of what is to come.
"""

import math

import numpy as np

from ..routing.plan import Plan, enlarged, route_room
from ..scenario.day import Day

_FEWEST_ROWS = 64


class Drafter:
    """`draft` is replaced whenever it needs more room, or a slowdown begins."""

    def __init__(self, day: Day, plan: Plan, starters: np.ndarray) -> None:
        """`starters` are the couriers' numbers in the order in which their shifts start."""
        self._day = day
        # The highest number and `max_claims` among the couriers known after each start.
        couriers = np.column_stack([plan.couriers["number"], plan.couriers["max_claims"]])
        known = couriers.max(0, initial=0) * day.schedule_revealed
        self._highest = np.maximum.accumulate(np.vstack([known, couriers[starters]]))
        self._next_slowdown = -math.inf
        self.draft = plan._replace(
            claims=plan.claims[:0].copy(),
            couriers=plan.couriers[:0].copy(),
            routes=plan.routes[:0, :0].copy(),
            spare=plan.spare[:0].copy(),
            chargers=None if plan.chargers is None else plan.chargers.copy(),
        )
        self._renew(0, 0, 0.0)

    def keep_up(self, created: int, started: int, now: float) -> bool:
        """Whether there is a new draft, given the counts of claims and shifts so far."""
        if created <= self._claims and started <= self._starts and now < self._next_slowdown:
            return False
        self._renew(created, started, now)
        return True

    def _renew(self, created: int, started: int, now: float) -> None:
        draft, traffic = self.draft, self._day.traffic
        number, max_claims = self._highest[started].tolist()
        claims, couriers = _rows_for(created), _rows_for(number + 1)
        stops = route_room(claims, max_claims)
        begun = traffic.slowdowns["start"] <= now
        steady = bool((traffic.hourly == 1).all() and not begun.any())
        more_couriers = couriers > len(draft.couriers)
        self.draft = draft._replace(
            ground=self._day.ground.tables(couriers) if more_couriers else draft.ground,
            traffic=traffic._replace(
                steady=steady, hourly=traffic.hourly.copy(), slowdowns=traffic.slowdowns[begun]
            ),
            claims=enlarged(draft.claims, claims),
            couriers=enlarged(draft.couriers, couriers),
            routes=enlarged(draft.routes, couriers, stops),
            spare=enlarged(draft.spare, 2 + stops),
        )
        self._next_slowdown = float(traffic.slowdowns["start"][~begun].min(initial=math.inf))
        self._claims = claims
        self._starts = int((self._highest <= (couriers - 1, max_claims)).all(1).sum()) - 1


def _rows_for(count: int) -> int:
    """A power of two, so that growing costs no more than the final size."""
    return max(_FEWEST_ROWS, 1 << (count - 1).bit_length())
