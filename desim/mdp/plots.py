"""Diagnostic plots. Each draws on the `ax` it is given, or on a new figure, and returns it."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
from matplotlib import colormaps
from matplotlib.axes import Axes
from matplotlib.colors import ListedColormap
from matplotlib.figure import Figure
from matplotlib.ticker import FuncFormatter, MaxNLocator
from numpy.typing import ArrayLike

from ..errors import InputError
from .bins import StateSpace
from .exact import Solution, action_values, value_iteration
from .experience import Experience
from .process import MDP, NO_ACTION


def plot_reward_terms(experience: Experience, ax: Axes | None = None) -> Axes:
    """The running total of each term of the reward: one that dwarfs the others rules the policy."""
    ax = _axes(ax, "Reward by term", "step", "running total")
    shown = np.unique(np.linspace(0, len(experience), 2000, dtype=int))
    totals = [np.append(0, term.cumsum())[shown] for term in experience.terms.values()]
    lines = [ax.plot(shown, total)[0] for total in totals]
    ax.legend(lines, map(_plain, experience.terms))
    return ax


def plot_convergence(solution: Solution, ax: Axes | None = None) -> Axes:
    """The largest value change, and the number of states that changed action, in each sweep."""
    ax = _axes(ax, "Convergence", "sweep", "largest value change")
    sweeps = np.arange(1, len(solution.value_changes) + 1)
    ax.semilogy(sweeps, np.maximum(solution.value_changes, 1e-16), color="C0")
    twin = _second_scale(ax, "states that changed action")
    twin.plot(sweeps, solution.action_changes, color="C1", drawstyle="steps-mid")
    twin.set_yscale("symlog", linthresh=1)
    return ax


def plot_gamma_sensitivity(
    mdp: MDP, gammas: Sequence[float] = (0.5, 0.8, 0.9, 0.95, 0.99), ax: Axes | None = None
) -> Axes:
    """For each γ, where its policy falls short of the most far-sighted, and the sweeps it took."""
    gammas = sorted(gammas)
    solutions = [value_iteration(mdp, gamma) for gamma in gammas]
    far = action_values(mdp, solutions[-1].values, gammas[-1])
    worse = far < far.max(axis=1, keepdims=True) - 2 * solutions[-1].error - 1e-9
    differing = [100 * worse[np.arange(mdp.states), found.policy].mean() for found in solutions]
    ax = _axes(
        ax, "Sensitivity to γ", "γ", f"states acting worse, judged at γ = {gammas[-1]:g} (%)"
    )
    ax.plot(differing, "o-", color="C0")
    ax.set_xticks(range(len(gammas)), [f"{gamma:g}" for gamma in gammas])
    twin = _second_scale(ax, "sweeps")
    twin.plot([len(found.value_changes) for found in solutions], "s--", color="C1")
    return ax


def plot_seed_spread(
    scores: Mapping[str, ArrayLike], label: str = "score", ax: Axes | None = None
) -> Axes:
    """For each method, a dot for the score from each training seed and a bar at their mean."""
    ax = _axes(ax, "Spread over training seeds", "", label)
    for position, given in enumerate(scores.values()):
        dots = np.atleast_1d(np.asarray(given, float))
        ax.scatter(position + np.linspace(-0.15, 0.15, len(dots) + 2)[1:-1], dots, zorder=3)
        ax.hlines(dots.mean(), position - 0.3, position + 0.3, color="0.3")
    ax.set_xticks(range(len(scores)), list(map(_plain, scores)))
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
    palette = colormaps["tab10" if len(actions) <= 10 else "tab20"]
    colours = ListedColormap(palette(np.arange(len(actions)) % palette.N))
    image = ax.imshow(commonest, colours, aspect="auto", interpolation="nearest")
    image.set_clim(-0.5, len(actions) - 0.5)
    ax.figure.colorbar(image, ax=ax).set_ticks(
        range(len(actions)), labels=list(map(_plain, actions))
    )
    return ax


def _plain(text: str) -> str:
    """The text as it is, where Matplotlib would read a formula."""
    return text.replace("$", r"\$")


def _axes(ax: Axes | None, title: str, x: str, y: str) -> Axes:
    ax = ax or Figure(layout="constrained").add_subplot()
    ax.set(title=_plain(title), xlabel=_plain(x), ylabel=_plain(y))
    return ax


def _second_scale(ax: Axes, label: str) -> Any:
    twin = ax.twinx()
    twin.set_ylabel(label, color="C1")
    ax.yaxis.label.set_color("C0")
    return twin


def _cells(space: StateSpace, table: np.ndarray, rows: str, columns: str, fixed: Any) -> np.ndarray:
    if np.shape(table) != (len(space),):
        raise InputError(f"A map needs one entry for each of the {len(space)} states.")
    return np.asarray(table)[space.section(rows, columns, **fixed)]


def _map_axes(
    ax: Axes | None, title: str, space: StateSpace, rows: str, columns: str, fixed: Any
) -> Axes:
    title += "".join(f", {name} {value}" for name, value in fixed.items())
    ax = _axes(ax, title, columns, rows)
    for axis, name, most in [(ax.yaxis, rows, 20), (ax.xaxis, columns, 10)]:
        labels = dict(enumerate(map(_plain, space.bins[name].labels)))
        axis.set_major_locator(MaxNLocator(most, integer=True, min_n_ticks=1))
        axis.set_major_formatter(FuncFormatter(lambda at, _, names=labels: names.get(at, "")))
    return ax
