"""The look-ahead dispatcher: its setting, what it remembers, and the steps of a tick."""

import math

import numpy as np

from desim.errors import InputError
from desim.gamble import Assignment, Gamble
from desim.routing.plan import Plan

from .committing import commit
from .estimates import Estimates, blank_estimates, fit_to_draft, gauge_demand, gauge_patience
from .foresight import NO_FORESIGHT
from .outlook import Outlook, blank_outlook, survey, value_standby
from .planning import plan_routes
from .repositioning import choose_repositions
from .tuning import Tuning
from .valuation import Valuation, appraise

# In jobs: how often earlier choices are looked at again, and demand is surveyed.
_REVIEW, _SURVEY = 0.06, 0.1


class Lookahead:
    """Matches claims to insertions, weighing couriers' time against customers' waiting.

    `completion` above 1 delivers more claims, later; below 1, fewer and sooner.
    """

    def __init__(self, completion: float = 1.0) -> None:
        if isinstance(completion, str) or not 0.01 <= completion <= 100:
            raise InputError(f"completion must be a number from 0.01 to 100, not {completion!r}.")
        usual = Tuning()
        self.tuning = usual._replace(
            allowance=usual.allowance * completion, scarce_price=usual.scarce_price * completion
        )
        self._tick = math.inf

    def _begin_day(self) -> None:
        self._estimates, self._outlook = blank_estimates(), blank_outlook()
        self._left, self._last_now = np.empty(0, np.int64), 0.0
        self._next_review = self._next_survey = 0.0

    def __call__(self, gamble: Gamble) -> Assignment:
        plan = gamble.draft(gamble.fleet)
        fleet, waiting, now = (
            self.line_up(plan, gamble.fleet.number),
            gamble.claims.number,
            gamble.now,
        )
        if gamble.tick <= self._tick:
            self._begin_day()
        self._tick, self._estimates = gamble.tick, fit_to_draft(self._estimates, plan)
        if not len(fleet) or not len(gamble.history):
            return Assignment()

        estimates, outlook = self._estimates, self._outlook
        gauge_demand(plan, estimates, fleet, len(gamble.history), now)
        if gamble.impatient:
            gauge_patience(plan, estimates, self._left, waiting, self._last_now, now)
        job = estimates.gauges["job"][0]
        if gamble.upcoming:
            coming = gamble.upcoming[gamble.upcoming.start < now + job]
            fleet = np.concatenate([fleet, self.line_up(gamble.draft(coming), coming.number)])
        surveying, reviewing = now >= self._next_survey, now >= self._next_review
        if surveying:
            self._next_survey = now + _SURVEY * job
            survey(plan, estimates, self.tuning, outlook, fleet)
            value_standby(plan, estimates, self.tuning, outlook, fleet)
        valuation, interval = self.appraise(estimates, outlook, surveying), gamble.interval or 0.0
        if reviewing:  # The scarcer couriers are, the more a better route is worth.
            self._next_review = now + _REVIEW * job * (1 - valuation.selectivity)

        entries = plan_routes(plan, valuation, waiting, fleet, interval, reviewing)
        repositions = []
        if surveying and plan.rules.reposition:
            view = (plan, estimates, valuation.tuning, outlook, fleet)
            survey(*view)  # The new routes have changed who is free.
            repositions = choose_repositions(*view).tolist()
        changes, fresh = commit(plan, valuation, entries, interval)

        estimates.notes["entry"][entries["claim"]] = -1
        self._left = entries["claim"][(entries["owner"] < 0) & ~entries["told"]]
        self._last_now = now
        return _assignment(plan, changes[:fresh], changes[fresh:].tolist(), repositions)

    def line_up(self, plan: Plan, couriers: np.ndarray) -> np.ndarray:
        """A new array of these couriers, in the order in which the searches take them."""
        return couriers.copy()

    def appraise(self, estimates: Estimates, outlook: Outlook, surveyed: bool) -> Valuation:
        """This tick's prices. A subclass may correct them, and add foresight.

        `surveyed` tells whether the outlook is new, as it is at a day's first call.
        """
        return appraise(self.tuning, estimates, NO_FORESIGHT)


def _assignment(
    plan: Plan, assigned: np.ndarray, moves: list[list[int]], repositions: list[list[int]]
) -> Assignment:
    assignment = Assignment().assign_many(assigned)
    for move in moves:
        assignment.move(*move)
    for courier, claim in repositions:
        if plan.couriers["claims"][courier] == 0:
            source = plan.claims[claim]
            assignment.reposition(courier, source["source_x"], source["source_y"])
    return assignment
