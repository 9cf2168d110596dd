"""An MDP estimated from simulated or logged steps and a prior, with what is unsure about it."""

from dataclasses import dataclass
from typing import TYPE_CHECKING

import numpy as np
from scipy import sparse

from ..errors import InputError
from .experience import END, Experience
from .process import MDP

if TYPE_CHECKING:
    import pandas as pd


@dataclass(frozen=True)
class Counts:
    """Totals over steps. They add up, and scale: `simulated * 0.1 + logged` trusts the log more."""

    outcomes: sparse.csr_array  # row: state * actions + action; column: next state, then `END`
    rewards: np.ndarray  # summed, by (state, action)
    durations: np.ndarray

    @classmethod
    def of(
        cls, steps: Experience, states: int, actions: int, times: np.ndarray | None = None
    ) -> "Counts":
        """Count the steps. For a table that is counted already, `times` says how often each was."""
        steps.check_fits(states, actions)
        times = np.ones(len(steps)) if times is None else np.asarray(times, float)
        if times.shape != steps.state.shape or not (np.isfinite(times) & (times >= 0)).all():
            raise InputError(f"'times' needs a count, 0 or more, for each of {len(steps)} steps.")
        pairs = steps.state * actions + steps.action
        outcome = np.where(steps.next_state == END, states, steps.next_state)
        rewards, durations = (
            np.bincount(pairs, times * column, states * actions).reshape(states, actions)
            for column in (steps.reward, steps.duration)
        )
        outcomes = sparse.csr_array((times, (pairs, outcome)), (states * actions, states + 1))
        return cls(outcomes, rewards, durations)

    @classmethod
    def expected(cls, mdp: MDP) -> "Counts":
        """What one visit to each legal pair of the MDP gives on average."""
        outcomes = sparse.hstack([mdp.transitions, sparse.csr_array(mdp.ending.reshape(-1, 1))])
        return cls(
            sparse.csr_array(sparse.diags_array(mdp.legal.ravel().astype(float)) @ outcomes),
            np.where(mdp.legal, mdp.rewards, 0),
            np.where(mdp.legal, mdp.durations, 0),
        )

    @property
    def visits(self) -> np.ndarray:
        return self.outcomes.sum(axis=1).reshape(self.rewards.shape)

    def __add__(self, other: "Counts") -> "Counts":
        if self.rewards.shape != other.rewards.shape:
            raise InputError(
                f"Counts over {self.rewards.shape} and {other.rewards.shape} (states, actions) "
                "cannot be blended. Use one state space for all."
            )
        totals = self.rewards + other.rewards, self.durations + other.durations
        return Counts(self.outcomes + other.outcomes, *totals)

    def __mul__(self, weight: float) -> "Counts":
        if not 0 <= weight < np.inf:
            raise InputError(f"A weight of {weight} visits makes no sense. Give 0 or more.")
        return Counts(self.outcomes * weight, self.rewards * weight, self.durations * weight)


@dataclass(frozen=True)
class Estimate:
    mdp: MDP
    counts: Counts  # with the prior's
    visits: np.ndarray  # by (state, action), without the prior's
    legal: np.ndarray  # the pairs that could have been tried

    def intervals(self, level: float = 0.95) -> "pd.DataFrame":
        """Each transition's probability, with its exact (Clopper–Pearson) confidence interval."""
        import pandas as pd
        from scipy.special import betaincinv

        if not 0 < level < 1:
            raise InputError(f"level is {level}. It must lie between 0 and 1, such as 0.95.")
        seen = self.counts.outcomes.tocoo()
        seen.eliminate_zeros()
        total = self.counts.visits.ravel()[seen.row]
        others, tail = np.maximum(total - seen.data, 0), (1 - level) / 2
        state, action = np.divmod(seen.row, self.mdp.actions)
        table = {
            "state": state,
            "action": action,
            "next_state": np.where(seen.col == self.mdp.states, END, seen.col),
            "visits": self.visits[state, action],
            "probability": seen.data / total,
            "low": betaincinv(seen.data, others + 1, tail),
            "high": np.where(others > 0, betaincinv(seen.data + 1, others, 1 - tail), 1.0),
        }
        return pd.DataFrame(table).sort_values(["state", "action", "next_state"], ignore_index=True)

    def rare(self, fewer_than: float = 10) -> "pd.DataFrame":
        """The legal pairs seen fewer than so many times, the rarest first."""
        import pandas as pd

        state, action = np.nonzero(self.legal & (self.visits < fewer_than))
        table = {"state": state, "action": action, "visits": self.visits[state, action]}
        return pd.DataFrame(table).sort_values("visits", kind="stable", ignore_index=True)


def estimate(
    counts: Counts | None = None,
    *,
    prior: MDP | None = None,
    prior_visits: float = 5.0,
    legal: np.ndarray | None = None,
) -> Estimate:
    """The MDP of the observed frequencies, to which a prior adds `prior_visits` of each pair.

    A pair that nothing is known about is left illegal, so no policy rests on it. A state that has
    only such pairs is not terminal unless `legal` or the prior says so: it stays as it is and
    earns the average reward, so that the unknown looks neither free nor ruinous.
    """
    if prior is not None:
        believed = Counts.expected(prior)
        counts = believed * 0 if counts is None else counts
        blend = counts + believed * prior_visits
    elif counts is not None:
        blend = counts
    else:
        raise InputError("There is nothing to estimate from. Give counts, a prior or both.")
    if legal is None:
        legal = np.ones(blend.rewards.shape, bool) if prior is None else blend.visits > 0
    elif np.shape(legal) != blend.rewards.shape:
        raise InputError(f"'legal' must have the shape (states, actions), {blend.rewards.shape}.")
    legal = np.asarray(legal, bool)
    known = blend + _standstill(blend, legal)
    visits = known.visits
    share = 1 / np.where(visits > 0, visits, 1)
    chances = sparse.diags_array(share.ravel()) @ known.outcomes
    mdp = MDP(
        chances[:, :-1],
        known.rewards * share,
        legal & (visits > 0),
        ending=chances[:, [-1]].toarray().reshape(legal.shape),
        durations=known.durations * share,
    )
    return Estimate(mdp, blend, counts.visits, legal)


def _standstill(counts: Counts, legal: np.ndarray) -> Counts:
    """One average step, back to itself, for each state that no legal step is known to leave."""
    visits = counts.visits
    if not visits.any():
        raise InputError("There is nothing to estimate from: the counts hold no step.")
    state = np.flatnonzero(legal.any(axis=1) & ~(legal & (visits > 0)).any(axis=1))
    reward, duration = counts.rewards.sum() / visits.sum(), counts.durations.sum() / visits.sum()
    steps = Experience(state, legal[state].argmax(axis=1), reward, state, duration)
    return Counts.of(steps, *legal.shape)
