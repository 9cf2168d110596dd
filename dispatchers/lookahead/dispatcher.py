"""The look-ahead dispatcher: its setting, what it remembers, and the steps of a tick."""

import math

import numpy as np

from desim.errors import InputError
from desim.gamble import Assignment, Gamble
from desim.routing.plan import Plan
from desim.routing.readiness import due_claims

from .committing import commit
from .coverage import Coverage, blank_coverage, survey, value_standby
from .entries import PASSED_OVER, PUT_OFF
from .foresight import NO_FORESIGHT
from .patience import gauge_patience
from .planning import plan_routes
from .repositioning import choose_repositions
from .tuning import REVIEW_EVERY, SURVEY_EVERY, Tuning
from .valuation import Operation, Valuation, appraise
from .workload import Estimates, blank_estimates, fit_to_draft, gauge_workload


class Lookahead:
    """Matches claims to insertions, weighing couriers' time against customers' waiting.

    `completion` above 1 delivers more claims, later; below 1, fewer and sooner.
    """

    def __init__(self, completion: float = 1.0) -> None:
        if isinstance(completion, str) or not 0.01 <= completion <= 100:
            raise InputError(f"completion must be a number from 0.01 to 100, not {completion!r}.")
        usual = Tuning()
        scaled = ("allowance", "few_claims_allowance", "scarce_price")
        self.tuning = usual._replace(**{name: getattr(usual, name) * completion for name in scaled})
        self._tick = math.inf

    def _begin_day(self, gamble: Gamble) -> None:
        self._estimates, self._coverage = blank_estimates(), blank_coverage()
        self._left, self._last_now = np.empty(0, np.int64), 0.0
        self._next_review = self._next_survey = 0.0

    def __call__(self, gamble: Gamble) -> Assignment:
        plan = gamble.draft(gamble.fleet)
        fleet, waiting = self.line_up(plan, gamble.fleet.number), gamble.claims.number
        if gamble.tick <= self._tick:
            self._begin_day(gamble)
        self._tick, now = gamble.tick, gamble.now
        self.operation = Operation(float(gamble.interval or 0), gamble.uncertainty)
        self._estimates = fit_to_draft(self._estimates, plan)._replace(
            history=gamble.history.number
        )
        if not len(fleet) or not len(gamble.history):
            return Assignment()

        estimates, coverage = self._estimates, self._coverage
        gauge_workload(plan, estimates, fleet, waiting, now)
        if gamble.impatient:
            gauge_patience(plan, estimates, self._left, waiting, self._last_now, now)
        job = estimates.gauges["job"][0]
        if gamble.upcoming:
            coming = gamble.upcoming[gamble.upcoming.start < now + job]
            fleet = np.concatenate([fleet, self.line_up(gamble.draft(coming), coming.number)])
        surveying, reviewing = now >= self._next_survey, now >= self._next_review
        if surveying:
            self._next_survey = now + SURVEY_EVERY * job
            survey(plan, estimates, self.tuning, coverage, fleet)
            value_standby(plan, estimates, self.tuning, coverage, fleet)
        valuation = self.appraise(estimates, coverage, surveying)
        if reviewing:  # The scarcer couriers are, the more a better route is worth.
            self._next_review = now + REVIEW_EVERY * job * (1 - valuation.selectivity)

        lead = max(self.tuning.preorder_lead * job, estimates.gauges["guard"][0])
        leads = math.inf, lead + valuation.next_look
        due, again_at = due_claims(plan, waiting, fleet, now, leads)
        entries = plan_routes(plan, valuation, due, fleet, reviewing)
        repositions = []
        if surveying and plan.rules.reposition:
            view = (plan, estimates, valuation.tuning, coverage, fleet)
            survey(*view)  # The new routes have changed who is free.
            repositions = choose_repositions(*view).tolist()
        changes, fresh = commit(plan, valuation, entries)

        estimates.notes["entry"][entries["claim"]] = -1
        left = (entries["state"] == PASSED_OVER) | (entries["state"] == PUT_OFF)
        self._left, self._last_now = entries["claim"][left], now
        if len(self._left):
            again_at = min(again_at, now + valuation.next_look)
        if gamble.impatient and len(due) < len(waiting):
            self._left = np.concatenate([self._left, np.setdiff1d(waiting, due, True)])
        assignment = _assignment(plan, changes[:fresh], changes[fresh:].tolist(), repositions)
        return assignment.ask_again(again_at)

    def line_up(self, plan: Plan, couriers: np.ndarray) -> np.ndarray:
        """A new array of these couriers, in the order in which the searches take them."""
        return couriers.copy()

    def appraise(self, estimates: Estimates, coverage: Coverage, surveyed: bool) -> Valuation:
        """This tick's prices. A subclass may correct them, and add foresight.

        `surveyed` tells whether the coverage is new, as it is at a day's first call.
        """
        return appraise(self.tuning, self.operation, estimates, NO_FORESIGHT)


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
