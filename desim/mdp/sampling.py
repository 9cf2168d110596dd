"""Learning values from experience, without a model: Monte Carlo, TD(λ) and Q-learning."""

from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from ..compiled import inline, kernel
from ..errors import InputError
from .experience import END, Experience, Sampler
from .process import epsilon_greedy

# The default step size is visits ** -0.8: it forgets early guesses and still averages out noise.
_STEP_DECAY = 0.8
_FAINTEST_TRACE = 1e-4


class _Steps(NamedTuple):
    state: np.ndarray
    action: np.ndarray
    reward: np.ndarray
    next_state: np.ndarray
    discount: np.ndarray
    last: np.ndarray


def monte_carlo(
    experience: Experience, states: int, gamma: float, *, negligible: float = 1e-3
) -> np.ndarray:
    """Each state's mean return over every visit; NaN for a state with no usable visit.

    The returns of an episode that was cut off lack their tail, so a visit in it counts only if
    that tail is discounted to `negligible`. Let episodes run long enough for few to be cut off.
    """
    steps = _steps(experience, gamma, states)
    returns, tails = _returns(steps)
    usable = tails <= negligible
    visits = np.bincount(steps.state[usable], minlength=states)
    totals = np.bincount(steps.state[usable], returns[usable], minlength=states)
    return totals / np.where(visits, visits, np.nan)


def temporal_difference(
    experience: Experience,
    states: int,
    gamma: float,
    *,
    trace_decay: float = 0.0,
    step_size: float | None = None,
    passes: int = 1,
    start: ArrayLike = 0.0,
) -> np.ndarray:
    """The values of the policy behind the experience, by TD(λ) with λ = `trace_decay`.

    Traces are replacing, and λ = 0 is TD(0). States never left keep their `start` value.
    """
    _check_share("trace_decay", trace_decay)
    steps = _steps(experience, gamma, states)
    values, visits = np.full(states, start, float), np.zeros(states)
    for _ in range(passes):
        _trace(steps, values, visits, float(trace_decay), _rate(step_size))
    return values


def q_learning(
    experience: Experience,
    legal: np.ndarray,
    gamma: float,
    *,
    step_size: float | None = None,
    passes: int = 1,
) -> np.ndarray:
    """The optimal value of each (state, action), from any policy's experience.

    A pair that is illegal, or that was never tried, is worth minus infinity.
    """
    steps = legal_steps(experience, gamma, legal)
    values, visits = np.full(legal.shape, -np.inf), np.zeros(legal.shape)
    values[steps.state, steps.action] = 0.0
    for _ in range(passes):
        _back_up(steps, values, visits, _rate(step_size))
    return values


def explore(
    sampler: Sampler,
    legal: np.ndarray,
    gamma: float,
    *,
    rounds: int = 100,
    epsilon: float = 0.2,
    step_size: float | None = None,
    seed: int = 0,
) -> np.ndarray:
    """`q_learning` that gathers its own experience, each round by the ε-greedy policy so far."""
    _check_share("epsilon", epsilon)
    values, visits = np.where(legal, 0.0, -np.inf), np.zeros(legal.shape)
    for round_seed in np.random.SeedSequence(seed).generate_state(rounds):
        experience = sampler(epsilon_greedy(values, epsilon), int(round_seed))
        _back_up(legal_steps(experience, gamma, legal), values, visits, _rate(step_size))
    return np.where(visits > 0, values, -np.inf)


def _check_share(name: str, value: float) -> None:
    if not 0 <= value <= 1:
        raise InputError(f"{name} is {value}. It must lie between 0 and 1.")


def _rate(step_size: float | None) -> float:
    if step_size is None:
        return np.nan
    _check_share("step_size", step_size)
    return float(step_size)


def _steps(log: Experience, gamma: float, states: int) -> _Steps:
    _check_share("gamma", gamma)
    log.check_fits(states)
    return _Steps(log.state, log.action, log.reward, log.next_state, gamma**log.duration, log.last)


def legal_steps(log: Experience, gamma: float, legal: np.ndarray) -> _Steps:
    log.check_fits(*legal.shape)
    allowed = legal[log.state, log.action]
    if not allowed.all():
        step = allowed.argmin()
        raise InputError(
            f"Step {step} takes action {log.action[step]} in state {log.state[step]}, "
            "where it is not legal. Correct the step or the mask."
        )
    return _steps(log, gamma, len(legal))


@inline
def _step_size(rate: float, visits: float) -> float:
    return visits**-_STEP_DECAY if np.isnan(rate) else rate


@kernel
def _returns(steps: _Steps) -> tuple[np.ndarray, np.ndarray]:
    """Each step's return, and the discount on whatever its episode's log leaves out."""
    returns, tails = steps.reward.copy(), steps.discount.copy()
    for step in range(len(returns) - 1, -1, -1):
        if steps.next_state[step] == END:
            tails[step] = 0.0
        elif not steps.last[step]:
            returns[step] += steps.discount[step] * returns[step + 1]
            tails[step] *= tails[step + 1]
    return returns, tails


@kernel
def _trace(
    steps: _Steps, values: np.ndarray, visits: np.ndarray, trace_decay: float, rate: float
) -> None:
    traces = np.zeros(len(values))  # each times its state's step size
    floors = np.zeros(len(values))
    traced, count = np.empty(len(values), np.int64), 0
    for step in range(len(steps.state)):
        state, following = steps.state[step], steps.next_state[step]
        onward = 0.0 if following == END else values[following]
        surprise = steps.reward[step] + steps.discount[step] * onward - values[state]
        visits[state] += 1
        if traces[state] == 0:
            traced[count] = state
            count += 1
        traces[state] = _step_size(rate, visits[state])
        floors[state] = traces[state] * _FAINTEST_TRACE
        fading = 0.0 if steps.last[step] else steps.discount[step] * trace_decay
        for slot in range(count - 1, -1, -1):
            earlier = traced[slot]
            values[earlier] += traces[earlier] * surprise
            traces[earlier] *= fading
            if traces[earlier] <= floors[earlier]:
                count -= 1
                traces[earlier], traced[slot] = 0.0, traced[count]


@kernel
def _back_up(steps: _Steps, values: np.ndarray, visits: np.ndarray, rate: float) -> None:
    for step in range(len(steps.state)):
        pair, following = (steps.state[step], steps.action[step]), steps.next_state[step]
        onward = -np.inf
        for action in range(0 if following == END else values.shape[1]):
            onward = max(onward, values[following, action])
        target = steps.reward[step] + (steps.discount[step] * onward if onward > -np.inf else 0.0)
        visits[pair] += 1
        values[pair] += _step_size(rate, visits[pair]) * (target - values[pair])
