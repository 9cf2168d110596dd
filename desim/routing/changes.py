"""From a draft that has been edited in any order to the changes that rebuild it."""

import numpy as np

from ..compiled import inner
from ..model import PICKUP
from .plan import Plan


@inner
def note_positions(plan: Plan, changes: np.ndarray, count: int) -> None:
    """Fill in the two positions of rows that name a claim and its courier in the draft.

    The rows are then those of `Assignment.assign_many`, to be carried out in their order.
    """
    for listing in range(2):  # Stops that are yet to be listed hold their claim's complement.
        for row in range(count):
            courier, before = plan.couriers[changes[row, 1]], 0
            for position in range(courier.stops):
                stop = plan.routes[courier.number, position]
                if stop.claim == (~changes[row, 0] if listing else changes[row, 0]):
                    stop.claim = ~stop.claim
                    changes[row, 2 if stop.kind == PICKUP else 3] = before
                else:
                    before += stop.claim >= 0
