"""Sampled or logged steps: the one form in which every learner takes its data."""

from collections.abc import Callable, Iterable, Mapping

import numpy as np
from numpy.typing import ArrayLike

from ..errors import InputError

END = -1  # The next state of a step that ends its episode for good.


class Experience:
    """Steps as columns, each episode's steps together and in order.

    A step whose `next_state` is `END` terminates its episode. Any other step marked `last` was cut
    off, so learners add the value of its next state. A step is also `last` wherever the following
    row does not start from its next state. What follows a step is discounted by γ ** `duration`.

    `reward` is one column, or named terms that add up to it. A log in a data frame with these
    column names is read by `Experience(**frame)`.
    """

    def __init__(
        self,
        state: ArrayLike,
        action: ArrayLike,
        reward: ArrayLike | Mapping[str, ArrayLike],
        next_state: ArrayLike,
        duration: ArrayLike = 1.0,
        last: ArrayLike = False,
    ) -> None:
        steps = np.size(state)
        self.state = _whole("state", state, steps, least=0)
        self.action = _whole("action", action, steps, least=0)
        self.next_state = _whole("next_state", next_state, steps, least=END)
        terms = reward if isinstance(reward, Mapping) else {"reward": reward}
        self.terms = {name: _column(name, term, steps) for name, term in terms.items()}
        self.reward = sum(self.terms.values(), np.zeros(steps))
        self.duration = _column("duration", duration, steps)
        _refuse("duration", self.duration, self.duration < 0, "zero or more")
        self.last = _column("last", last, steps) != 0
        self.last[:-1] |= self.next_state[:-1] != self.state[1:]
        self.last[-1:] = True

    def __len__(self) -> int:
        return len(self.state)

    @classmethod
    def join(cls, parts: Iterable["Experience"]) -> "Experience":
        """The episodes of all the parts. A term that a part lacks is zero there."""
        logs = list(parts) or [cls([], [], [], [])]
        names = dict.fromkeys(name for log in logs for name in log.terms)
        terms = {
            name: np.concatenate([log.terms.get(name, np.zeros(len(log))) for log in logs])
            for name in names
        }
        columns = {
            name: np.concatenate([getattr(log, name) for log in logs])
            for name in ("state", "action", "next_state", "duration", "last")
        }
        return cls(reward=terms, **columns)

    def check_fits(self, states: int, actions: int | None = None) -> None:
        """Refuse steps that name a state or an action beyond these numbers."""
        for name, limit in [("state", states), ("next_state", states), ("action", actions)]:
            if limit is not None:
                column = getattr(self, name)
                _refuse(name, column, column >= limit, f"below {limit}")


# Plays a policy, given as each action's probability in each state, on the seed it is handed.
Sampler = Callable[[np.ndarray, int], Experience]


def _column(name: str, given: ArrayLike, steps: int) -> np.ndarray:
    try:
        column = np.broadcast_to(np.asarray(given, float), steps).copy()
    except (TypeError, ValueError):
        raise InputError(f"'{name}' must hold one number for each of the {steps} steps.") from None
    _refuse(name, column, ~np.isfinite(column), "a finite number")
    return column


def _whole(name: str, given: ArrayLike, steps: int, least: int) -> np.ndarray:
    column = _column(name, given, steps)
    wrong = (column < least) | (column > 2**53) | (column != np.floor(column))
    _refuse(name, column, wrong, f"a whole number from {least} up")
    return column.astype(np.int64)


def _refuse(name: str, column: np.ndarray, wrong: np.ndarray, expected: str) -> None:
    if wrong.any():
        step = wrong.argmax()
        raise InputError(f"Step {step}: '{name}' is {column[step]:g}. It must be {expected}.")
