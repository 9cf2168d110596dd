"""Diagnostic plots. Each draws on the `ax` it is given, or on a new figure, and returns it."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
from matplotlib import colormaps
from matplotlib.axes import Axes
from matplotlib.colors import ListedColormap
from matplotlib.ticker import FuncFormatter, MaxNLocator
from numpy.typing import ArrayLike

from ..errors import InputError
from ..plots.style import BLUE, MUTED, ORANGE, PALETTE, legend, plain, second_scale, styled
from .bins import StateSpace
from .exact import Solution, action_values, value_iteration
from .experience import Experience
from .process import MDP, NO_ACTION


def plot_reward_terms(experience: Experience, ax: Axes | None = None) -> Axes:
    """The running total of each term of the reward: one that dwarfs the others rules the policy."""
    ax = styled(ax, "Reward by term", "step", "running total")
    shown = np.unique(np.linspace(0, len(experience), 2000, dtype=int))
    ax.set_prop_cycle(color=PALETTE)
    totals = {name: np.append(0, term.cumsum())[shown] for name, term in experience.terms.items()}
    legend(ax, {name: ax.plot(shown, total)[0] for name, total in totals.items()})
    return ax


def plot_convergence(solution: Solution, ax: Axes | None = None) -> Axes:
    """The largest value change, and the number of states that changed action, in each sweep."""
    ax = styled(ax, "Convergence", "sweep", "largest value change")
    sweeps = np.arange(1, len(solution.value_changes) + 1)
    ax.semilogy(sweeps, np.maximum(solution.value_changes, 1e-16), color=BLUE)
    twin = _second_scale(ax, "states that changed action")
    twin.plot(sweeps, solution.action_changes, color=ORANGE, drawstyle="steps-mid")
    twin.set_yscale("symlog", linthresh=1)
    return ax


def plot_gamma_sensitivity(
    mdp: MDP, gammas: Sequence[float] = (0.5, 0.8, 0.9, 0.95, 0.99), ax: Axes | None = None
) -> Axes:
    """Where each γ's policy falls short of the most far-sighted, and the sweeps it took."""
    gammas = sorted(gammas)
    solutions = [value_iteration(mdp, gamma) for gamma in gammas]
    far = action_values(mdp, solutions[-1].values, gammas[-1])
    worse = far < far.max(axis=1, keepdims=True) - 2 * solutions[-1].error - 1e-9
    differing = [100 * worse[np.arange(mdp.states), found.policy].mean() for found in solutions]
    ax = styled(
        ax, "Sensitivity to γ", "γ", f"states acting worse, judged at γ = {gammas[-1]:g} (%)"
    )
    ax.plot(differing, "o-", color=BLUE)
    ax.set_xticks(range(len(gammas)), [f"{gamma:g}" for gamma in gammas])
    twin = _second_scale(ax, "sweeps")
    twin.plot([len(found.value_changes) for found in solutions], "s--", color=ORANGE)
    return ax


def plot_seed_spread(
    scores: Mapping[str, ArrayLike], label: str = "score", ax: Axes | None = None
) -> Axes:
    """For each method, a dot for the score from each training seed and a bar at their mean."""
    ax = styled(ax, "Spread over training seeds", "", label)
    for position, given in enumerate(scores.values()):
        dots = np.atleast_1d(np.asarray(given, float))
        ax.scatter(position + np.linspace(-0.15, 0.15, len(dots) + 2)[1:-1], dots, zorder=3)
        ax.hlines(dots.mean(), position - 0.3, position + 0.3, color=MUTED)
    ax.set_xticks(range(len(scores)), list(map(plain, scores)))
    return ax


def plot_value_map(
    space: StateSpace,
    values: np.ndarray,
    rows: str,
    columns: str,
    ax: Axes | None = None,
    **fixed: ArrayLike,
) -> Axes:
    """Values over two of the names, averaged over the others unless they are `fixed`."""
    cells = np.ma.masked_invalid(_cells(space, values, rows, columns, fixed)).mean(axis=2)
    ax = _map_axes(ax, "Value", space, rows, columns, fixed)
    ax.figure.colorbar(ax.imshow(cells, aspect="auto", interpolation="nearest"), ax=ax)
    return ax


def plot_policy_map(
    space: StateSpace,
    policy: np.ndarray,
    actions: Sequence[str],
    rows: str,
    columns: str,
    ax: Axes | None = None,
    **fixed: ArrayLike,
) -> Axes:
    """The action over two of the names: the commonest over the others unless they are `fixed`."""
    cells = _cells(space, policy, rows, columns, fixed)
    if cells.max() >= len(actions):
        raise InputError(f"The policy takes action {cells.max()}. Give a name for each action.")
    votes = np.stack([(cells == action).sum(axis=2) for action in range(len(actions))])
    commonest = np.ma.masked_array(votes.argmax(axis=0), (cells == NO_ACTION).all(axis=2))
    ax = _map_axes(ax, "Policy", space, rows, columns, fixed)
    many = colormaps["turbo"].resampled(len(actions))
    colours = ListedColormap(PALETTE[: len(actions)]) if len(actions) <= len(PALETTE) else many
    image = ax.imshow(commonest, colours, aspect="auto", interpolation="nearest")
    image.set_clim(-0.5, len(actions) - 0.5)
    ax.figure.colorbar(image, ax=ax).set_ticks(
        range(len(actions)), labels=list(map(plain, actions))
    )
    return ax


def _second_scale(ax: Axes, label: str) -> Axes:
    ax.yaxis.label.set_color(BLUE)
    return second_scale(ax, label, ORANGE)


def _cells(space: StateSpace, table: np.ndarray, rows: str, columns: str, fixed: Any) -> np.ndarray:
    if np.shape(table) != (len(space),):
        raise InputError(f"A map needs one entry for each of the {len(space)} states.")
    return np.asarray(table)[space.section(rows, columns, **fixed)]


def _map_axes(
    ax: Axes | None, title: str, space: StateSpace, rows: str, columns: str, fixed: Any
) -> Axes:
    title += "".join(f", {name} {value}" for name, value in fixed.items())
    ax = styled(ax, title, columns, rows)
    ax.grid(False)
    for axis, name, most in [(ax.yaxis, rows, 20), (ax.xaxis, columns, 10)]:
        labels = dict(enumerate(map(plain, space.bins[name].labels)))
        axis.set_major_locator(MaxNLocator(most, integer=True, min_n_ticks=1))
        axis.set_major_formatter(FuncFormatter(lambda at, _, names=labels: names.get(at, "")))
    return ax
