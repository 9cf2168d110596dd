"""The look-ahead dispatcher: its setting, what it remembers, and the steps of a tick."""

import math

import numpy as np

from desim.errors import InputError
from desim.gamble import Assignment, Gamble
from desim.routing.plan import Plan

from .committing import commit
from .estimates import Estimates, blank_estimates, gauge_demand, gauge_patience
from .foresight import NO_FORESIGHT
from .outlook import Outlook, blank_outlook, choose_repositions, survey
from .planning import plan_routes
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

    def _begin_day(self, plan: Plan) -> None:
        self._estimates, self._outlook = blank_estimates(plan), blank_outlook()
        self._left, self._last_now = np.empty(0, np.int64), 0.0
        self._reviewed = self._surveyed = -math.inf

    def __call__(self, gamble: Gamble) -> Assignment:
        fleet, waiting, now = gamble.fleet.number, gamble.claims.number, gamble.now
        plan = gamble.draft(gamble.fleet)
        if gamble.tick <= self._tick:
            self._begin_day(plan)
        self._tick, assignment = gamble.tick, Assignment()
        if not len(fleet) or not len(gamble.history):
            return assignment

        estimates = self._estimates
        gauge_demand(plan, estimates, fleet, len(gamble.history), now)
        if gamble.impatient:
            gauge_patience(plan, estimates, self._left, waiting, self._last_now, now)
        valuation = self.appraise(estimates, self._outlook, self._surveyed == self._last_now)
        review = now - self._reviewed >= _REVIEW * valuation.job
        if review:
            self._reviewed = now
        interval = gamble.interval or 0.0
        entries = plan_routes(plan, valuation, waiting, fleet, interval, review)
        repositions = self._look_around(plan, valuation, fleet)
        changes, fresh = commit(plan, valuation, entries, interval)
        estimates.notes["entry"][entries["claim"]] = -1

        assignment.assign_many(changes[:fresh])
        for move in changes[fresh:].tolist():
            assignment.move(*move)
        for courier, claim in repositions:
            source = plan.claims[claim]
            assignment.reposition(courier, source["source_x"], source["source_y"])
        self._last_now = now
        self._left = entries["claim"][(entries["owner"] < 0) & ~entries["told"]]
        return assignment

    def appraise(self, estimates: Estimates, outlook: Outlook, surveyed: bool) -> Valuation:
        """This tick's prices. A subclass may correct them, and add foresight.

        `surveyed` tells whether the outlook has changed since the last call.
        """
        return appraise(self.tuning, estimates, NO_FORESIGHT)

    def _look_around(self, plan: Plan, valuation: Valuation, fleet: np.ndarray) -> list[list[int]]:
        if valuation.now - self._surveyed < _SURVEY * valuation.job:
            return []
        self._surveyed = valuation.now
        view = (plan, self._estimates, valuation.tuning, self._outlook, fleet)
        survey(*view)
        return choose_repositions(*view).tolist() if plan.rules.reposition else []
