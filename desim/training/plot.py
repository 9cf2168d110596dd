"""Plots of a training. Each takes its history, and draws on the `ax` it is given."""

from collections.abc import Mapping, Sequence
from itertools import cycle
from pathlib import Path

from matplotlib.axes import Axes
from matplotlib.lines import Line2D
from matplotlib.ticker import MaxNLocator

from ..plots.style import INK, PALETTE, legend, limit_to_shares, new_figure, save_figure, styled
from ..statistics.measures import CR, CTD, PRICED_COST
from .arrays import part_of
from .checkpoint import Row
from .scores import Scores

History = Sequence[Row]

_TITLES = {
    f"validation/{CR}": "Completion rate on validation days",
    f"validation/{CTD}": "Click-to-delivery on validation days (s)",
    "validation/lost_share": "Lost demand on validation days, counted in CR",
    f"validation/{PRICED_COST}": "Priced cost of a validation day",
    "validation/total_waiting_s": "Total waiting in a validation day (s)",
    "entropy": "Entropy of a choice (nats)",
    "kl": "KL divergence of an update",
    "loss/cloning": "Cloning loss",
    "explained_variance": "Share of the returns' variance that the values explain",
}


def plot_figure(
    history: History,
    name: str,
    baselines: Mapping[str, Scores] | None = None,
    ax: Axes | None = None,
) -> Axes:
    """One logged figure, with a level for each baseline that has it."""
    ax = _axes(ax, _TITLES.get(name, name))
    _draw(ax, history, name, PALETTE[0])
    lines = {}
    for (baseline, scores), dashes in zip((baselines or {}).items(), cycle([":", "--", "-."])):
        if (level := scores.get(name.removeprefix("validation/"))) is not None:
            lines[baseline] = ax.axhline(level, color=INK, linestyle=dashes, linewidth=1)
    if name.endswith(CR):
        limit_to_shares(ax, whole=1)
    legend(ax, lines, columns=4)
    return ax


def plot_reward_terms(history: History, ax: Axes | None = None) -> Axes:
    """A term that dwarfs the others rules the policy."""
    ax = _axes(ax, "Reward in a training day, by term")
    lines = {}
    for term, colour in zip(part_of(_logged(history), "reward/"), cycle(PALETTE)):
        lines[term] = _draw(ax, history, f"reward/{term}", colour)
    legend(ax, lines, columns=4)
    return ax


def save_training_plot(
    history: History, baselines: Mapping[str, Scores], path: Path, step: str
) -> None:
    """A panel for each figure that the learner logged."""
    logged = _logged(history)
    names = [name for name in _TITLES if name in logged]
    panels = len(names) + bool(part_of(logged, "reward/"))
    rows = -(-panels // 2)
    figure = new_figure((12, 3.2 * rows))
    axes = [figure.add_subplot(rows, 2, panel + 1) for panel in range(panels)]
    for name, ax in zip(names, axes, strict=False):
        plot_figure(history, name, baselines, ax)
    if panels > len(names):
        plot_reward_terms(history, axes[-1])
    for ax in axes:
        ax.set_xlabel(step)
    save_figure(figure, path, overwrite=True)


def _axes(ax: Axes | None, title: str) -> Axes:
    ax = styled(ax, title, "iteration")
    ax.xaxis.set_major_locator(MaxNLocator(integer=True, min_n_ticks=1))
    return ax


def _logged(history: History) -> Row:
    return dict.fromkeys(name for row in history for name in row)


def _draw(ax: Axes, history: History, name: str, colour: str) -> Line2D:
    rows = [row for row in history if row.get(name) is not None]
    iterations, values = ([row[column] for row in rows] for column in ("iteration", name))
    return ax.plot(iterations, values, ".-", color=colour, markersize=4, linewidth=1)[0]
