"""What has happened to the claims of a run since the last look: the stuff of rewards."""

import math

import numpy as np

from ..compiled import kernel
from ..model import CANCELLED, DELIVERED
from ..routing.plan import enlarged, waits_from
from ..simulation import Simulation

# In the order in which `_take_stock` fills them.
COUNTED = (
    *("created", "assigned", "delivered", "cancelled", "arrival_km", "delivery_hours"),
    *("late", "late_hours", "late_priority", "cancelled_priority"),
)
_COUNT = len(COUNTED)


class Ledger:
    """Like the metrics, it leaves out the claims of the warm-up."""

    def __init__(self, simulation: Simulation) -> None:
        self._simulation, self._warm_up = simulation, simulation.scenario.settings.warm_up
        self._open, self._counted_as_assigned = np.empty(0, np.int64), np.zeros(0, np.bool_)
        self._next = self._open_count = 0

    def take_stock(self) -> dict[str, float]:
        """Sums since the last call. `arrival_km` is a mean over the claims assigned."""
        world = self._simulation.world
        created, claims = world.tally["created"].item(), world.plan.claims
        self._open = enlarged(self._open, len(claims))
        self._counted_as_assigned = enlarged(self._counted_as_assigned, len(claims))
        while (
            self._warm_up and self._next < created and claims["created"][self._next] < self._warm_up
        ):
            self._next += 1
        sums, self._open_count = _take_stock(
            (claims, world.fates, self._counted_as_assigned),
            self._open,
            self._open_count,
            self._next,
            created,
        )
        self._next = max(self._next, created)
        return dict(zip(COUNTED, sums.tolist(), strict=True))


@kernel
def _take_stock(
    tables: tuple[np.ndarray, ...], still_open: np.ndarray, count: int, first_new: int, end: int
) -> tuple[np.ndarray, int]:
    claims, fates, counted_as_assigned = tables
    sums, kept = np.zeros(_COUNT), 0
    for number in range(first_new, end):
        still_open[count] = number
        count += 1
        sums[0] += 1
    for slot in range(count):
        number = still_open[slot]
        claim, fate = claims[number], fates[number]
        if not counted_as_assigned[number] and not math.isnan(fate.assigned):
            counted_as_assigned[number] = True
            sums[1] += 1
            sums[4] += fate.arrival_distance / 1000
        if fate.status == DELIVERED:
            late = fate.delivered > claim.promised
            sums[2] += 1
            sums[5] += max(0.0, fate.delivered - waits_from(claim)) / 3600
            sums[6] += late
            sums[7] += max(0.0, fate.delivered - claim.promised) / 3600
            sums[8] += late and claim.priority > 0
        elif fate.status == CANCELLED:
            sums[3] += 1
            sums[9] += claim.priority > 0
        else:
            still_open[kept] = number
            kept += 1
    sums[4] /= max(1.0, sums[1])
    return sums, kept
