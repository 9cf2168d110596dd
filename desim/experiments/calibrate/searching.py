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
from .model import Model
from .scoring import Scorecard
from .solving import Fit, Solver

# Orders that are simulated for each trial: while looking around, and for the last word.
_ROUGH, _FINE, _SMALL_LOG = 3500, 10_000, 1000
_MOST_FOR_KITCHENS = 50_000  # Each restaurant needs orders of its own.
_SMALL_DAY, _FEWEST_DAYS, _MOST_REPEATS = 120, 3, 12
_NOISE = 25.0  # a loss that the true model could have
_OPTION_TRIALS, _FINALISTS = 10, 3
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
        self._load_kitchens()
        self._score_on(_ROUGH, first=0)

    def run(self) -> Found:
        rivals = self._look_around()
        best, *others = self._settle(rivals)
        allowed = tolerance(best.loss)
        alike = [fit for fit in others if fit.loss <= best.loss + allowed]
        alike += self._other_staffing(best, allowed)
        self._report(0.9)
        if self._fit_kitchens(best, hours=True):
            best, *alike = self._refine(self._solver.judge([best, *alike]), 1)
            alike = [fit for fit in alike if fit.loss <= best.loss + allowed]
        # The finished scenario states the preparation that was found, with no factor on it.
        model = self.model
        model.usual_preparation = model.values(best.steps).get(
            "preparation", model.usual_preparation
        )
        spans = {name: self._solver.span(best, at, allowed) for at, name in enumerate(model.knobs)}
        return Found(best, alike, spans, rivals)

    def _look_around(self) -> list[Fit]:
        """Each dispatcher's best, the best first. The slow ones start where the quick ones end."""
        model = self.model
        points = candidates(model)
        quick = [point for point in points if is_quick(point)] or points[:1]
        first = self._solver.with_slopes(Fit(quick[0], np.zeros(len(model.knobs))))
        fits = self._race([first], quick[1:])
        self._report(0.15)
        self._fit_kitchens(fits[0], hours=False)
        fits = self._improve(self._solver.judge(fits), -1)
        fits[0] = self._try_options(fits[0], other_options(model))
        self._report(0.3)
        if slow := [point for point in points if point not in quick]:
            # Where no quick one fits, its knobs are bent to make up for that, and mislead.
            unexplained = fits[0].loss > 2 * _NOISE
            fits = self._race(fits, slow, afresh=unexplained)
            places = [at for at, fit in enumerate(fits) if not is_quick(fit.options)]
            for at in places[: 1 + (fits[0].loss > 4 * _NOISE)]:
                hopeful = at == 0 or (unexplained and fits[at].loss < 2 * fits[0].loss)
                if hopeful and fits[0].loss > _NOISE:
                    (fits[at],) = self._solver.refine([self._solver.with_slopes(fits[at])], 4)
        self._report(0.5)
        fits.sort(key=_loss)
        for at, fit in enumerate(fits[:2]):
            if _is_close(fit, fits[0], 2) and (at == 0 or is_quick(fit.options)):
                fits[at] = self._try_options(fit, options_of(model, fit.options))
        fits = _distinct(sorted(fits, key=_loss))
        self._report(0.65)
        return fits

    def _race(self, fits: list[Fit], points: list[Point], afresh: bool = False) -> list[Fit]:
        """Each point sets out from the best of the fits, or `afresh` if that is more promising."""
        rounds = 4 if fits[0].loss > _NOISE or all(map(is_quick, points)) else 2
        shared = {k: v for k, v in fits[0].options.items() if k in other_options(self.model)}
        entrants = self._solver.judge([replace(fits[0], options=p | shared) for p in points])
        if afresh:
            anew = self._solver.judge([replace(fit, steps=0 * fit.steps) for fit in entrants])
            entrants = [min(pair, key=_loss) for pair in zip(entrants, anew, strict=True)]
        return sorted(
            self._solver.refine([fits[0], *entrants], rounds, hopeless=2) + fits[1:], key=_loss
        )

    def _improve(self, fits: list[Fit], side: int) -> list[Fit]:
        """The two best get slopes of their own, if they are quick to run."""
        fits = sorted(fits, key=_loss)
        own = [
            self._solver.with_slopes(fit, side)
            if is_quick(fit.options) and _is_close(fit, fits[0], 3)
            else fit
            for fit in fits[:2]
        ]
        return sorted(self._refine(own, 4, hopeless=1.5) + fits[2:], key=_loss)

    def _settle(self, rivals: list[Fit]) -> list[Fit]:
        """The best few once more, on more orders and fresh seeds."""
        finalists = [fit for fit in rivals[:_FINALISTS] if _is_close(fit, rivals[0], 2)]
        for side in (1, -1, 1):
            before, finalists = finalists[0].loss, self._improve(finalists, side)
            if not _NOISE < finalists[0].loss < 0.93 * before:
                break
        self._fit_kitchens(finalists[0], hours=False)
        self._report(0.75)
        rough = self._solver.card
        self._score_on(_enough(finalists[0]), first=_MOST_REPEATS)
        finalists = [
            replace(fit, slopes=self._solver.card.slopes_from(rough, fit.slopes))
            for fit in finalists
            if fit.slopes is not None and _is_close(fit, finalists[0], 1.5)
        ]
        return sorted(self._refine(self._solver.judge(finalists), 3, 1.2), key=_loss)

    def _refine(self, fits: list[Fit], rounds: int, hopeless: float = np.inf) -> list[Fit]:
        """Refines the first fit and the quick ones, and gives all back in their order."""
        chosen = [at for at, fit in enumerate(fits) if at == 0 or is_quick(fit.options)]
        refined = self._solver.refine([fits[at] for at in chosen], rounds, hopeless)
        return [dict(zip(chosen, refined, strict=True)).get(at, fit) for at, fit in enumerate(fits)]

    def _score_on(self, wanted: int, first: int) -> None:
        """Choose days and seeds for about so many orders."""
        laid, self._roughly = self._laid_out(self.model.orders, wanted, first), wanted == _ROUGH
        self._start_afresh(Scorecard(laid, self.model.measures.sample))

    def _start_afresh(self, card: Scorecard) -> None:
        def misses(fits: list[Fit]) -> list[np.ndarray]:
            return [card.misses(times) for times in self._play(fits, card.laid)]

        self._solver = Solver(list(self.model.knobs.values()), card, misses)

    def _laid_out(
        self, orders: pd.DataFrame, wanted: int, first: int, most: int = 0
    ) -> pd.DataFrame:
        """Days with `most` orders at most, repeated to make `wanted`."""
        # Evenly from the quietest day to the busiest.
        days = orders.groupby("day").size().sort_values(kind="stable").index.to_numpy()
        most = most or (2 * wanted if wanted > _ROUGH else wanted)
        # The noise of the runs need not be far below that of the log itself.
        wanted = min(wanted, max(len(orders), _SMALL_LOG) * round(wanted / _ROUGH))
        # A quiet day's ticks take as long as a busy one's.
        count = math.ceil(most / max(len(orders) / len(days), _SMALL_DAY))
        count = min(max(count, _FEWEST_DAYS), len(days))
        chosen = np.sort(days[((np.arange(count) + 0.5) * len(days) / count).astype(int)])
        repeats = int(np.clip(round(wanted / len(orders)), 1, _MOST_REPEATS))
        seeds = self._replays.seeds(chosen.tolist(), range(first, first + repeats))
        return self._replays.lay_out(orders, seeds)

    def _play(self, fits: list[Fit], laid: pd.DataFrame) -> list[Columns]:
        # Ticks take most of a run's time.
        interval, coarser = self._base.settings.dispatch_interval, {}
        if self._roughly and not isinstance(interval, str) and interval < self.model.unit / 3:
            coarser["dispatch_interval"] = f"{2 * interval:g}s"
        points = [coarser | self.model.keys(fit.steps, fit.options) for fit in fits]
        return self._replays.play(points, laid)

    def _try_options(self, fit: Fit, space: Space) -> Fit:
        """Each choice is judged by the loss that turning the knobs could bring it to."""
        solver, tried = self._solver, [fit]

        def losses(points: list[Point]) -> list[float]:
            fits = solver.judge([replace(fit, options=fit.options | point) for point in points])
            tried.extend(fits)
            return [solver.foresee(each).loss for each in fits]

        if not space:
            return fit
        if is_quick(fit.options):
            minimise(losses, space, _OPTION_TRIALS)
        else:  # There is time to change only one at a time.
            turned = ({key: values.at(0.0)} for key, values in space.items())
            losses([point for point in turned if point.items() - fit.options.items()])
        tried.sort(key=lambda each: solver.foresee(each).loss)
        hopeful = tried[: 2 if is_quick(fit.options) else 1]
        return min([fit, *solver.refine(hopeful, 2, hopeless=1.1)], key=_loss)

    def _other_staffing(self, best: Fit, allowed: float) -> list[Fit]:
        """The fits with the smallest and largest fleet that the other knobs can make up for."""
        names, solver, found = list(self.model.knobs), self._solver, []
        knob = next((names.index(name) for name in _STAFFING_KNOBS if name in names), None)
        if knob is None:
            return []
        for side in (-1, 1):
            furthest = best
            for turn in (1, 2, 4, 8) if names[knob] == "fleet" else (1, 2):
                moved = solver.pin(furthest, knob, best.steps[knob] + side * turn)
                if abs(moved.steps[knob] - furthest.steps[knob]) < 0.3:
                    break
                (moved,) = solver.judge([moved])
                if moved.loss > best.loss + allowed and is_quick(best.options):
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
        laid = self._laid_out(model.orders, _enough(fit), 2 * _MOST_REPEATS, _MOST_FOR_KITCHENS)
        name = "picked_up" if "picked_up" in laid else "delivered"
        misses = (laid[name] - self._play([fit], laid)[0][name]).groupby(laid["row"]).mean()
        orders, mean = model.orders, value["preparation"]
        # The miss of a queue that got out of hand says nothing about a kitchen.
        shares = orders["row"].map(misses.clip(*misses.quantile([0.01, 0.99]))).to_numpy() / mean
        sites, hour, day = (orders[key].to_numpy() for key in ("site", "hour", "day"))
        by_block = pd.Series(shares).groupby(day * 24 + hour).transform
        local = shares - (by_block("sum") - shares) / (by_block("count") + 4)
        before = np.ones(sites.max() + 1) if model.sites is None else model.sites
        model.sites = np.maximum(
            1 + effects(local.to_numpy() + before[sites], sites, len(before)), 0.2
        )
        if hours:
            rest = shares - (model.sites - before)[sites] + model.hourly[hour]
            model.hourly = 1 + effects(rest, hour, 24, day)
        model.usual_preparation = mean
        self._load_kitchens()
        self._start_afresh(self._solver.card)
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
    """To rank by. Of two that fit about as well, the simpler and quicker comes first."""
    return fit.loss if is_quick(fit.options) else fit.loss + tolerance(fit.loss) / 2


def _enough(fit: Fit) -> int:
    return _FINE if is_quick(fit.options) else _FINE // 2


def _is_close(fit: Fit, best: Fit, tolerances: float) -> bool:
    return fit.loss <= best.loss + tolerances * tolerance(best.loss)


def is_quick(options: Point) -> bool:
    """Whether its dispatcher is one of the simple ones. The others take ten times as long."""
    return options[DISPATCHER].startswith(("hungarian", "greedy", "random", "insertion"))


def _distinct(fits: list[Fit]) -> list[Fit]:
    """The first of those with the same options."""
    kinds = [fit.kind for fit in fits]
    return [fit for at, fit in enumerate(fits) if kinds.index(fit.kind) == at]
