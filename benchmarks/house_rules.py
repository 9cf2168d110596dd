"""Dispatchers of the kinds that operations write for themselves. None is built in."""

import numpy as np

import desim


def _in_turn(gamble, choose, claims=None):
    """Each claim, oldest first, takes the idle courier that `choose(row, metres)` names."""
    assignment = desim.Assignment()
    if len(gamble.claims) and len(gamble.couriers):
        metres = np.where(gamble.feasible(), gamble.distances(), np.inf)
        for row in range(len(metres)) if claims is None else claims:
            if np.isfinite(metres[row]).any() and (column := choose(row, metres[row])) is not None:
                assignment.assign(gamble.claims[row], gamble.couriers[int(column)])
                metres[:, column] = np.inf
    return assignment


def one_of_the_nearest(gamble):
    """An offer goes to three couriers, and any of them may be the quickest to tap."""

    def choose(_, metres):
        nearest = np.argsort(metres)[:3]
        return gamble.rng.choice(nearest[np.isfinite(metres[nearest])])

    return _in_turn(gamble, choose)


class LongestIdle:
    """A taxi rank: of those within 2 km, whoever has had no claim for longest."""

    def __init__(self):
        self.last = {}

    def __call__(self, gamble):
        def choose(_, metres):
            near = np.flatnonzero(metres <= max(2000, metres.min()))
            column = min(near, key=lambda at: self.last.get(gamble.couriers.number[at], -1))
            self.last[gamble.couriers.number[column]] = gamble.now
            return column

        return _in_turn(gamble, choose)


def widening_radius(gamble):
    """A claim looks 1 km around at first, and 400 m further with each minute."""
    reach = 1000 + gamble.claims.waited * 400 / 60
    return _in_turn(gamble, lambda row, m: m.argmin() if m.min() <= reach[row] else None)


def fixed_notice(gamble):
    """The nearest courier is called eight minutes before the food is due."""
    due = np.flatnonzero(gamble.claims.ready <= gamble.now + 480).tolist()
    return _in_turn(gamble, lambda _, metres: metres.argmin(), due)


def _by_insertion(gamble, cost_of):
    assignment = desim.Assignment()
    if len(gamble.claims) and len(gamble.fleet):
        found = gamble.insertions(costs=desim.Costs(travel=1, waiting=1))
        costs = np.where(found.feasible, cost_of(found), np.inf)
        for row in range(len(costs)):
            if np.isfinite(costs[row, column := int(costs[row].argmin())]):
                at = int(found.pickup_at[row, column]), int(found.dropoff_at[row, column])
                assignment.assign(gamble.claims[row], gamble.fleet[column], *at)
                costs[:, column] = np.inf
    return assignment


def soonest_delivery(gamble):
    """Whoever delivers it first, busy or not, counting what that costs their other customers."""
    return _by_insertion(gamble, lambda found: found.delivered + found.delay)


def doubles_if_on_the_way(gamble):
    """An idle courier, unless a busy one needs under six minutes more for it."""
    busy = gamble.fleet.claims > 0

    def cost_of(found):
        cheap = (found.added_travel < 360) & (found.delay < 420)
        return np.where(busy, np.where(cheap, found.added_travel, np.inf), found.added_travel)

    return _by_insertion(gamble, cost_of)
