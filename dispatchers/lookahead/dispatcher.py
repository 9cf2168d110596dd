"""The look-ahead dispatcher: its setting, what it remembers, and the steps of a tick."""

import math
from pathlib import Path
from typing import Any

import numpy as np

from desim.errors import InputError
from desim.gamble import Assignment, Gamble
from desim.routing.plan import Plan
from desim.routing.readiness import due_claims
from desim.scenario.scenario import Scenario

from .committing import commit
from .coverage import NO_FORECAST, Coverage, blank_coverage, survey, value_standby
from .entries import PASSED_OVER, PUT_OFF, TURNED_DOWN
from .forecast import Forecast
from .patience import gauge_patience
from .planning import plan_routes
from .pricing import Stakes, can_be_weighed, checked_prices, priced, with_eagerness
from .repositioning import choose_repositions
from .tuning import FORGOTTEN_DEMAND, REVIEW_EVERY, SURVEY_EVERY, Tuning
from .valuation import Operation, appraise
from .workload import Gauges, blank_estimates, fit_to_draft, gauge_workload


class Lookahead:
    """Matches claims to insertions, weighing couriers' time against customers' waiting.

    `completion` above 1 delivers more claims, later; below 1, fewer and sooner. The prices
    override those of the scenario's money. `forecast` is a scenario of other days' demand.
    """

    rests_until = 0.0

    def __init__(
        self,
        completion: float = 1.0,
        lost_claim: float | None = None,
        waiting_minute: float | None = None,
        late_minute: float | None = None,
        km: float | None = None,
        overtime_hour: float | None = None,
        forecast: Scenario | str | Path | None = None,
    ) -> None:
        if isinstance(completion, str) or not 0.01 <= completion <= 100:
            raise InputError(f"completion must be a number from 0.01 to 100, not {completion!r}.")
        self.tuning = with_eagerness(Tuning(), completion, completion)
        self._own_prices = checked_prices(
            {"lost_claim": lost_claim, "waiting_minute": waiting_minute, "late_minute": late_minute}
            | {"km": km, "overtime_hour": overtime_hour}
        )
        self.forecast = None if forecast is None else Forecast.of_scenario(forecast)
        self._tick = math.inf

    def _begin_day(self, gamble: Gamble) -> None:
        prices = gamble.prices._replace(**self._own_prices)
        self._prices = prices if can_be_weighed(prices) else None
        if self._own_prices and not self._prices:
            raise InputError(
                "these prices cannot be weighed against customers. Give a `lost_claim` or a "
                "`waiting_minute` above 0 as well."
            )
        if self.forecast:
            self.forecast.move_to(gamble.origin)
        self._estimates, self._coverage = blank_estimates(), blank_coverage()
        self._left, self._last_now = np.empty(0, np.int64), 0.0
        self._next_review = self._next_survey = 0.0

    def __call__(self, gamble: Gamble) -> Assignment:
        plan = gamble.draft(gamble.fleet)
        fleet, waiting = self.line_up(plan, gamble.fleet.number), gamble.claims.number
        if gamble.tick <= self._tick:
            self._begin_day(gamble)
        self._tick, now = gamble.tick, gamble.now
        self._estimates = fit_to_draft(self._estimates, plan)._replace(
            history=gamble.history.number
        )
        self.rests_until = math.inf if not len(gamble.history) else 0.0
        if not len(fleet) or not len(gamble.history):
            return Assignment()

        estimates, coverage = self._estimates, self._coverage
        gauge_workload(plan, estimates, fleet, waiting, now)
        if gamble.impatient:
            gauge_patience(plan, estimates, self._left, waiting, self._last_now, now)
        gauges = Gauges(*estimates.gauges.item())
        job, tuning, stakes = gauges.job, self.tuning, Stakes()
        surveying, reviewing = now >= self._next_survey, now >= self._next_review
        if self._prices:
            tuning, stakes = priced(tuning, self._prices, gauges)
        tuning, stakes = self.correct(tuning, stakes, gamble, gauges, surveying)
        operation = Operation(float(gamble.interval or 0), gamble.uncertainty, stakes)
        if gamble.upcoming:
            coming = gamble.upcoming[gamble.upcoming.start < now + job]
            fleet = np.concatenate([fleet, self.line_up(gamble.draft(coming), coming.number)])
        if surveying:
            self._next_survey = now + SURVEY_EVERY * job
            forecast = self.forecast.ahead(gamble, plan, job) if self.forecast else NO_FORECAST
            survey(plan, estimates, tuning, coverage, fleet, forecast)
            value_standby(plan, estimates, tuning, coverage, fleet)
        valuation = appraise(tuning, operation, estimates, self.foresee(coverage, surveying))
        if reviewing:  # The scarcer couriers are, the more a better route is worth.
            self._next_review = now + REVIEW_EVERY * job * (1 - valuation.selectivity)

        lead = max(tuning.preorder_lead * job, gauges.guard)
        leads = math.inf, lead + valuation.next_look if gamble.has_preorders else math.inf
        due, again_at = due_claims(plan, waiting, fleet, now, leads)
        entries = plan_routes(plan, valuation, due, fleet, reviewing)
        repositions = []
        if surveying and plan.rules.reposition:
            view = (plan, estimates, valuation.tuning, coverage, fleet)
            survey(*view, forecast)  # The new routes have changed who is free.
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
        if self._prices:
            for claim in entries["claim"][entries["state"] == TURNED_DOWN].tolist():
                assignment.reject(claim)
        self.rests_until = self._next_thought(gauges, len(entries) > 0)
        return assignment.ask_again(again_at)

    def _next_thought(self, gauges: Gauges, open_claims: bool) -> float:
        """When there is next something to decide, if no claim waits."""
        if open_claims:
            return min(self._next_review, self._next_survey)
        forgotten = gauges.rate * gauges.job < FORGOTTEN_DEMAND and not self.forecast
        return math.inf if forgotten else self._next_survey

    def line_up(self, plan: Plan, couriers: np.ndarray) -> np.ndarray:
        """A new array of these couriers, in the order in which the searches take them."""
        return couriers.copy()

    def correct(
        self, tuning: Tuning, stakes: Stakes, gamble: Gamble, gauges: Gauges, surveying: bool
    ) -> tuple[Tuning, Stakes]:
        """A subclass may change this tick's constants. A day's first tick is `surveying`."""
        return tuning, stakes

    def foresee(self, coverage: Coverage, surveyed: bool) -> Any:
        """What a subclass gives the `hooks` in this tick."""
        return None


def _assignment(
    plan: Plan, assigned: np.ndarray, moves: list[list[int]], repositions: list[list[float]]
) -> Assignment:
    assignment = Assignment().assign_many(assigned)
    for move in moves:
        assignment.move(*move)
    for courier, x, y in repositions:
        if plan.couriers["claims"][int(courier)] == 0:
            assignment.reposition(int(courier), x, y)
    return assignment
