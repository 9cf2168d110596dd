"""The search: for the knobs, the dispatcher, the kitchens, and the settings that fit as well."""

import math
from collections.abc import Callable
from dataclasses import replace
from typing import NamedTuple

import numpy as np
import pandas as pd

from ...model import Columns
from ...statistics.effects import effects
from ..backtest.replaying import Replays
from ..runs.runner import Runner
from ..search.evolution import minimise
from ..search.space import Space
from ..variants import DISPATCHER, Point
from .dispatching import candidates, options_of, other_options
from .knobs import Model
from .scoring import Scorecard
from .solving import Fit, Solver

# Orders that are simulated for each trial: while looking around, and for the last word.
_ROUGH, _FINE, _MOST = 3500, 12_000, 40_000
_FEWEST_DAYS, _MOST_REPEATS = 3, 12
_OPTION_TRIALS, _FINALISTS = 8, 3
_STAFFING_KNOBS = ("fleet", "pause", "door")  # the first that there is sets the fleet's capacity


class Found(NamedTuple):
    best: Fit
    others: list[Fit]  # that fit as well
    spans: dict[str, tuple[float, float]]  # of each knob, in steps
    rivals: list[Fit]  # the best that was found for each dispatcher, in the rough search


def tolerance(loss: float) -> float:
    """By how much a loss may be greater and still be as good: more, the worse the best fit is."""
    return max(8.0, 0.25 * loss)


class Search:
    def __init__(self, model: Model, runner: Runner, report: Callable[[float], None]) -> None:
        self.model, self._runner, self._report = model, runner, report
        self._base = model.scenario.with_overrides(model.fixed_keys())
        self._solver = Solver(list(model.knobs.values()), self._misses)
        self._load_kitchens()

    def run(self) -> Found:
        solver, model = self._solver, self.model
        self._score_on(_ROUGH, first=0)
        first, *others = candidates(model)
        fit = solver.with_slopes(Fit(first, np.zeros(len(model.knobs))))
        (fit,) = solver.refine([fit], 3)
        self._report(0.1)
        self._fit_kitchens(fit, hours=False)
        (fit,) = solver.refine([solver.with_slopes(fit, -1)], 2)
        fit = self._try_options(fit, other_options(model))
        self._report(0.25)

        shared = {k: v for k, v in fit.options.items() if k not in first}
        fits = solver.judge([replace(fit, options=point | shared) for point in others])
        fits = sorted(solver.refine([fit, *fits], 4, hopeless=1.5), key=_loss)
        self._report(0.45)
        for at, fit in enumerate(fits[:2]):
            if fit.loss < 2 * fits[0].loss + 10:
                fits[at] = self._try_options(fit, options_of(model, fit.options))
        fits = _distinct(sorted(fits, key=_loss))
        self._report(0.6)
        close = [fit for fit in fits if fit.loss < fits[0].loss + 2 * tolerance(fits[0].loss)]
        finalists = [solver.with_slopes(fit) if _is_quick(fit) else fit for fit in close[:_FINALISTS]]
        finalists = solver.refine(finalists, 2)
        self._report(0.7)

        self._fit_kitchens(min(finalists, key=_loss), hours=False)
        rough = self._score_on(_FINE, first=_MOST_REPEATS)
        finalists = solver.judge([self._rescaled(fit, rough) for fit in finalists])
        best, *runners_up = sorted(solver.refine(finalists, 2, hopeless=1.2), key=_loss)
        self._report(0.8)
        allowed = tolerance(best.loss)
        alike = [fit for fit in runners_up if fit.loss <= best.loss + allowed]
        alike += self._other_staffing(best, allowed)
        self._report(0.9)
        if self._fit_kitchens(best, hours=True):
            best, *alike = solver.refine(solver.judge([best, *alike]), 1)
        spans = {name: solver.span(best, at, allowed) for at, name in enumerate(model.knobs)}
        return Found(best, alike, spans, fits)

    def _score_on(self, wanted: int, first: int) -> Scorecard | None:
        """Choose days and seeds for about so many orders. Gives the scorecard used until now."""
        orders, before = self.model.orders, getattr(self, "_card", None)
        self._card = Scorecard(self._laid_out(orders, wanted, first), self.model.measures.sample)
        return before

    def _laid_out(self, orders: pd.DataFrame, wanted: int, first: int) -> pd.DataFrame:
        # Evenly from the quietest day to the busiest.
        days = orders.groupby("day").size().sort_values(kind="stable").index.to_numpy()
        most = _MOST if wanted > _ROUGH else wanted
        count = min(max(math.ceil(len(days) * most / len(orders)), _FEWEST_DAYS), len(days))
        chosen = np.sort(days[((np.arange(count) + 0.5) * len(days) / count).astype(int)])
        repeats = int(np.clip(round(wanted / len(orders)), 1, _MOST_REPEATS))
        seeds = self._replays.seeds(chosen, range(first, first + repeats))
        return self._replays.lay_out(orders, seeds)

    def _rescaled(self, fit: Fit, before: Scorecard | None) -> Fit:
        assert before
        return replace(fit, slopes=self._card.slopes_from(before, fit.slopes))

    def _play(self, fits: list[Fit], laid: pd.DataFrame) -> list[Columns]:
        return self._replays.play([self.model.keys(fit.steps, fit.options) for fit in fits], laid)

    def _misses(self, fits: list[Fit]) -> list[np.ndarray]:
        return [self._card.misses(times) for times in self._play(fits, self._card.laid)]

    def _try_options(self, fit: Fit, space: Space) -> Fit:
        """Each choice is judged by the loss that turning the knobs could bring it to."""
        solver, tried = self._solver, [fit]

        def losses(points: list[Point]) -> list[float]:
            fits = solver.judge([replace(fit, options=fit.options | point) for point in points])
            tried.extend(fits)
            return [solver.foresee(each).loss for each in fits]

        if not space:
            return fit
        minimise(losses, space, _OPTION_TRIALS + _is_quick(fit) * 2)
        hopeful = sorted(tried, key=lambda each: solver.foresee(each).loss)[:2]
        return min([fit, *solver.refine(hopeful, 2, hopeless=1.1)], key=_loss)

    def _other_staffing(self, best: Fit, allowed: float) -> list[Fit]:
        """Give the fleet more and more capacity, and less and less, while the rest can make up."""
        names, solver, found = list(self.model.knobs), self._solver, []
        knob = next((names.index(name) for name in _STAFFING_KNOBS if name in names), None)
        for side in (-1, 1) if knob is not None else ():
            assert knob is not None
            furthest = best
            for turn in (1, 2, 4, 8) if names[knob] == "fleet" else (1, 2):
                moved = solver.pin(furthest, knob, best.steps[knob] + side * turn)
                if abs(moved.steps[knob] - furthest.steps[knob]) < 0.3:
                    break
                (moved,) = solver.judge([moved])
                if moved.loss > best.loss + allowed and _is_quick(best):
                    (moved,) = solver.refine([moved], 3)
                if moved.loss > best.loss + allowed:
                    break
                furthest = moved
            found += [furthest] * (furthest is not best)
        return found

    def _fit_kitchens(self, fit: Fit, hours: bool) -> bool:
        """What the simulation misses by restaurant, and by hour, is put down to preparation."""
        model, value = self.model, self.model.values(fit.steps)
        if value.get("preparation", 0.0) < 1.5 * model.unit:
            return False
        laid = self._laid_out(model.orders, _FINE if _is_quick(fit) else _ROUGH + 1, 2 * _MOST_REPEATS)
        name = "picked_up" if "picked_up" in laid else "delivered"
        misses = (laid[name] - self._play([fit], laid)[0][name]).groupby(laid["row"]).mean()
        orders, mean = model.orders, value["preparation"]
        # The miss of a queue that got out of hand says nothing about a kitchen.
        shares = orders["row"].map(misses.clip(*misses.quantile([0.01, 0.99]))).to_numpy() / mean
        sites, hour, day = (orders[key].to_numpy() for key in ("site", "hour", "day"))
        by_block = pd.Series(shares).groupby(day * 24 + hour).transform
        local = shares - (by_block("sum") - shares) / (by_block("count") + 4)
        before = np.ones(sites.max() + 1) if model.sites is None else model.sites
        model.sites = np.maximum(1 + effects(local.to_numpy() + before[sites], sites, len(before)), 0.2)
        if hours:
            rest = shares - (model.sites - before)[sites] + model.hourly[hour]
            model.hourly = 1 + effects(rest, hour, 24, day)
        model.usual_preparation = mean
        self._load_kitchens()
        return True

    def _load_kitchens(self) -> None:
        scenario, sites = self._base, self.model.restaurants()
        if "preparation" in sites:
            tables = scenario.as_read
            first = self.model.keys(np.zeros(len(self.model.knobs)), {})
            tables = replace(tables, sites=tables.sites | {"claims.source": sites})
            scenario = scenario.with_tables(tables, first)
        self._replays = Replays(self._runner, scenario)


def _loss(fit: Fit) -> float:
    return fit.loss


def _is_quick(fit: Fit) -> bool:
    """The others take ten times as long, so they go by the slopes that they inherit."""
    return str(fit.options.get(DISPATCHER, "lookahead")).startswith(
        ("hungarian", "greedy", "random", "insertion")
    )


def _distinct(fits: list[Fit]) -> list[Fit]:
    return list({repr(sorted(fit.options.items())): fit for fit in reversed(fits)}.values())[::-1]
