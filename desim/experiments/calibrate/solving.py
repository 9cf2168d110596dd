"""Turning the knobs until the simulated figures match the real ones.

The figures change smoothly with the knobs, so a few runs give their slopes, and least squares then
says where to go. That takes a tenth of the runs that a search by the loss alone does.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace

import numpy as np
from scipy.optimize import least_squares

from ..variants import Point
from .knobs import Knob

_ROBUST = 2.0  # standard errors, past which a miss counts in proportion and not by its square
_REACH = 4.0  # steps that a knob may turn at once
_WORTH_A_RUN = 0.02  # of the loss


@dataclass(frozen=True)
class Fit:
    options: Point
    steps: np.ndarray
    slopes: np.ndarray = field(default_factory=lambda: np.empty(0))  # of each miss, by knob
    misses: np.ndarray = field(default_factory=lambda: np.empty(0))
    loss: float = np.inf
    pinned: int | None = None  # a knob that stays where it is


class Solver:
    def __init__(
        self, knobs: Sequence[Knob], misses_of: Callable[[list[Fit]], list[np.ndarray]]
    ) -> None:
        self._misses_of = misses_of
        self._priors = np.array([knob.step / knob.doubt for knob in knobs])
        self.low, self.high = np.reshape([knob.bounds for knob in knobs], (-1, 2)).T

    def loss(self, misses: np.ndarray, steps: np.ndarray) -> float:
        squares = (np.r_[misses, steps * self._priors] / _ROBUST) ** 2
        return float(2 * _ROBUST**2 * (np.sqrt(1 + squares) - 1).sum())

    def judge(self, fits: list[Fit]) -> list[Fit]:
        return [
            replace(fit, misses=misses, loss=self.loss(misses, fit.steps))
            for fit, misses in zip(fits, self._misses_of(fits) if fits else [], strict=True)
        ]

    def with_slopes(self, fit: Fit, side: int = 1) -> Fit:
        """Turn each knob by one step, to that side if there is room."""
        room = (self.high - fit.steps if side > 0 else fit.steps - self.low) >= 0.7
        targets = np.clip(fit.steps + np.where(room, side, -side), self.low, self.high)
        turns = np.diag(targets - fit.steps)
        fit, *turned = self.judge([fit, *(replace(fit, steps=fit.steps + t) for t in turns)])
        changes = np.reshape([each.misses - fit.misses for each in turned], (-1, len(fit.misses)))
        return replace(fit, slopes=changes.T / np.diag(turns))

    def foresee(self, fit: Fit, reach: float = _REACH) -> Fit:
        """Where the slopes say that the loss is least, and what it would be."""
        free = np.flatnonzero(np.arange(len(fit.steps)) != fit.pinned)
        if not len(free):
            return fit
        start, slopes, priors = fit.steps[free], fit.slopes[:, free], self._priors[free]
        bounds = np.maximum(self.low[free] - start, -reach), np.minimum(self.high[free] - start, reach)
        turn = least_squares(
            lambda turn: np.r_[fit.misses + slopes @ turn, (start + turn) * priors],
            np.clip(0.0, bounds[0] + 1e-3, bounds[1] - 1e-3),
            lambda _: np.r_[slopes, np.diag(priors)],
            (bounds[0] - 1e-6, bounds[1] + 1e-6),
            loss="soft_l1",
            f_scale=_ROBUST,
            ftol=1e-4,
        ).x
        steps, misses = fit.steps.copy(), fit.misses + slopes @ turn
        steps[free] = np.clip(start + turn, self.low[free], self.high[free])
        return replace(fit, steps=steps, misses=misses, loss=self.loss(misses, steps))

    def refine(self, fits: list[Fit], rounds: int, hopeless: float = np.inf) -> list[Fit]:
        """All at once, so that every core has work. One is given up if, even by its own slopes,
        it would stay `hopeless` times as far off as the best.
        """
        fits, reaches = list(fits), [_REACH] * len(fits)
        for done in range(rounds):
            best = min(fit.loss for fit in fits)
            hopes = {at: self.foresee(fit, reaches[at]) for at, fit in enumerate(fits)}
            hopes = {
                at: hope
                for at, hope in hopes.items()
                if hope.loss < (1 - _WORTH_A_RUN) * fits[at].loss - 0.5
                if not done or hope.loss < hopeless * best + 10
            }
            for (at, hope), tried in zip(hopes.items(), self.judge([*hopes.values()]), strict=True):
                turn = tried.steps - fits[at].steps
                # Broyden's update, damped where the turn is too small to stand out from the noise.
                slopes = hope.slopes + np.outer(tried.misses - hope.misses, turn) / (turn @ turn + 1)
                if tried.loss >= fits[at].loss:
                    reaches[at] = np.abs(turn).max() / 2
                fits[at] = replace(min(fits[at], tried, key=lambda fit: fit.loss), slopes=slopes)
        return fits

    def span(self, fit: Fit, knob: int, allowed: float) -> tuple[float, float]:
        """The steps of a knob at which, by the slopes, the others keep the loss within `allowed`."""
        weights = (1 + (fit.misses / _ROBUST) ** 2) ** -0.5
        curvature = fit.slopes.T @ (fit.slopes * weights[:, None]) + np.diag(self._priors**2)
        half = np.sqrt(allowed * np.linalg.inv(curvature)[knob, knob])
        low, high = np.clip(fit.steps[knob] + [-half, half], self.low[knob], self.high[knob])
        return float(low), float(high)

    def pin(self, fit: Fit, knob: int, steps: float) -> Fit:
        """A first guess at the best fit that has one knob elsewhere."""
        moved = fit.steps.copy()
        moved[knob] = np.clip(steps, self.low[knob], self.high[knob])
        misses = fit.misses + fit.slopes @ (moved - fit.steps)
        return self.foresee(replace(fit, steps=moved, misses=misses, pinned=knob))
