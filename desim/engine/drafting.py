"""The draft: a plan of the dispatcher's own, which shares no array with the world.

Its sizes follow from what has appeared so far, so that they tell nothing of what is to come.
"""

import math

from ..routing.plan import enlarged, route_room
from ..scenario.day import Day
from .world import CREATED, HIGHEST_COURIER, MOST_CLAIMS, World, tally_of

_FEWEST_ROWS = 64


class Drafter:
    """`draft` is replaced whenever it needs more room, or a slowdown begins."""

    def __init__(self, day: Day, world: World) -> None:
        self._day, plan = day, world.plan
        self.draft = plan._replace(
            claims=plan.claims[:0].copy(),
            couriers=plan.couriers[:0].copy(),
            routes=plan.routes[:0, :0].copy(),
            spare=plan.spare[:0].copy(),
            floors=plan.floors[:0].copy(),
            chargers=plan.chargers.copy(),
        )
        self._renew(tally_of(world), 0.0)

    def keep_up(self, tally: memoryview, now: float) -> bool:
        """Whether there is a new draft, for the claims and couriers that have appeared."""
        fits = tally[CREATED] <= self._claims and tally[HIGHEST_COURIER] < self._couriers
        if fits and tally[MOST_CLAIMS] <= self._most_claims and now < self._next_slowdown:
            return False
        self._renew(tally, now)
        return True

    def _renew(self, tally: memoryview, now: float) -> None:
        draft, traffic = self.draft, self._day.traffic
        claims, couriers = _rows_for(tally[CREATED]), _rows_for(tally[HIGHEST_COURIER] + 1)
        stops = route_room(claims, tally[MOST_CLAIMS])
        begun = traffic.slowdowns["start"] <= now
        steady = not ((traffic.hourly != 1).any() or begun.any() or len(traffic.by_pair.periods))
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
            floors=enlarged(draft.floors, 1 + stops),
        )
        self._next_slowdown = float(traffic.slowdowns["start"][~begun].min(initial=math.inf))
        self._claims, self._couriers, self._most_claims = claims, couriers, tally[MOST_CLAIMS]


def _rows_for(count: int) -> int:
    """A power of two, so that growing costs no more than the final size."""
    return max(_FEWEST_ROWS, 1 << (count - 1).bit_length())
