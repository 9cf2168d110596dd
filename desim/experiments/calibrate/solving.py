"""Turning the knobs until the simulated figures match the real ones.

The figures change smoothly with the knobs, but for noise. So a plane through the runs made nearby
gives their slopes, and least squares then says where to go.
"""

from collections import defaultdict
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace

import numpy as np
from scipy.optimize import lsq_linear

from ..variants import Point
from .knobs import Knob
from .scoring import Scorecard

_REACH = 4.0  # steps that a knob may turn at once
_NEAR = 2.0  # steps, at which a run counts a quarter in the plane
_INHERITED = 0.15  # the weight of earlier slopes, beside that of a run one step away
_WORTH_A_RUN = 0.02  # of the loss


@dataclass(frozen=True)
class Fit:
    """One setting of a dispatcher's options and of the knobs, and how well it matches the log."""

    options: Point
    steps: np.ndarray
    slopes: np.ndarray | None = None  # of each miss, by knob
    misses: np.ndarray = field(default_factory=lambda: np.empty(0))
    loss: float = np.inf
    pinned: int | None = None  # a knob that stays where it is

    @property
    def kind(self) -> str:
        return repr(sorted(self.options.items()))


class Solver:
    """For one scorecard. `misses_of` makes the runs."""

    def __init__(
        self,
        knobs: Sequence[Knob],
        card: Scorecard,
        misses_of: Callable[[list[Fit]], list[np.ndarray]],
    ) -> None:
        self.card, self._misses_of = card, misses_of
        self._priors = np.array([knob.step / knob.doubt for knob in knobs])
        self._low, self._high = np.reshape([knob.bounds for knob in knobs], (-1, 2)).T
        self._runs: dict[str, dict[tuple[float, ...], np.ndarray]] = defaultdict(dict)

    def judge(self, fits: list[Fit]) -> list[Fit]:
        new = [fit for fit in fits if tuple(fit.steps) not in self._runs[fit.kind]]
        for fit, misses in zip(new, self._misses_of(new) if new else [], strict=True):
            self._runs[fit.kind][tuple(fit.steps)] = misses
        return [self._smoothed(fit) for fit in fits]

    def _smoothed(self, fit: Fit) -> Fit:
        """With the misses and slopes of a plane through the runs near it."""
        runs = self._runs[fit.kind]
        turns, misses = np.array(list(runs)) - fit.steps, np.array(list(runs.values()))
        inherited = (
            np.zeros((misses.shape[1], len(fit.steps))) if fit.slopes is None else fit.slopes
        )
        design = np.column_stack([np.ones(len(runs)), turns])
        weighted = design.T / (1 + (turns**2).sum(axis=1) / _NEAR**2) ** 2
        ridge = np.diag(
            np.r_[0, np.full(len(fit.steps), 1e-6 if fit.slopes is None else _INHERITED)]
        )
        plane = np.linalg.solve(
            weighted @ design + ridge, weighted @ (misses - turns @ inherited.T)
        )
        return self._scored(replace(fit, slopes=inherited + plane[1:].T), plane[0])

    def _scored(self, fit: Fit, misses: np.ndarray) -> Fit:
        doubt = float(((fit.steps * self._priors) ** 2).sum())
        return replace(fit, misses=misses, loss=self.card.loss(misses) + doubt)

    def with_slopes(self, fit: Fit, side: int = 1) -> Fit:
        """Turn each knob by one step, to that side if there is room."""
        room = (self._high - fit.steps if side > 0 else fit.steps - self._low) >= 0.7
        targets = np.clip(fit.steps + np.where(room, side, -side), self._low, self._high)
        turned = (replace(fit, steps=fit.steps + turn) for turn in np.diag(targets - fit.steps))
        return self.judge([fit, *turned])[0]

    def foresee(self, fit: Fit, reach: float = _REACH) -> Fit:
        """Where the slopes say that the loss is least, and what it would be."""
        free = np.flatnonzero(np.arange(len(fit.steps)) != fit.pinned)
        if not len(free) or fit.slopes is None:
            return fit
        start, slopes, priors = fit.steps[free], fit.slopes[:, free], self._priors[free]
        low, high = self._low[free] - start, self._high[free] - start
        bounds, misses = (np.maximum(low, -reach), np.minimum(high, reach) + 1e-9), fit.misses
        for _ in range(5):
            roots = np.sqrt(self.card.weights(misses))
            design = np.r_[slopes * roots[:, None], np.diag(priors)]
            turn = lsq_linear(design, -np.r_[fit.misses * roots, start * priors], bounds, "bvls").x
            misses = fit.misses + slopes @ turn
        steps = fit.steps.copy()
        steps[free] = np.clip((start + turn).round(2), self._low[free], self._high[free])
        return self._scored(replace(fit, steps=steps), misses)

    def refine(self, fits: list[Fit], rounds: int, hopeless: float = np.inf) -> list[Fit]:
        """All at once, so that every core has work.

        One is given up if even its slopes leave it `hopeless` times as far off as the best.
        """
        fits, reaches = list(fits), [_REACH] * len(fits)
        for done in range(rounds):
            best = min(fit.loss for fit in fits)
            hopes = {
                at: hope
                for at, fit in enumerate(fits)
                if (hope := self.foresee(fit, reaches[at])).loss
                < (1 - _WORTH_A_RUN) * fit.loss - 0.5
                if not done or hope.loss < hopeless * best + 10
            }
            for at, tried in zip(hopes, self.judge(list(hopes.values())), strict=True):
                fits[at] = before = self._smoothed(fits[at])
                if tried.loss < before.loss:
                    fits[at] = tried
                else:
                    reaches[at] = max(np.abs(tried.steps - before.steps).max() / 2, 0.3)
        return fits

    def span(self, fit: Fit, knob: int, allowed: float) -> tuple[float, float]:
        """The steps of a knob at which, by the slopes, the others keep the loss `allowed`."""
        assert fit.slopes is not None
        weighted = fit.slopes * self.card.weights(fit.misses)[:, None]
        curvature = fit.slopes.T @ weighted + np.diag(self._priors**2)
        half = np.sqrt(allowed * np.linalg.inv(curvature)[knob, knob])
        ends = np.clip(fit.steps[knob] + np.array([-half, half]), self._low[knob], self._high[knob])
        return float(ends[0]), float(ends[1])

    def pin(self, fit: Fit, knob: int, steps: float) -> Fit:
        """A first guess at the best fit that has one knob elsewhere."""
        assert fit.slopes is not None
        moved = fit.steps.copy()
        moved[knob] = np.clip(steps, self._low[knob], self._high[knob])
        misses = fit.misses + fit.slopes @ (moved - fit.steps)
        return self.foresee(replace(fit, steps=moved, misses=misses, pinned=knob))
