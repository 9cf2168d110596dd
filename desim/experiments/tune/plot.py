"""Plots of a tuning."""

from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from ...plots.estimates import axis_label, places_of, scale_of, tick_places
from ...plots.style import BLUE, FAINT, ORANGE, legend, new_figure, styled
from ...statistics.measures import mean_of
from ..variants import value_text
from .findings import Findings

MOST_KEYS = 8
_COLUMNS = 3


def plot_trials(tuning: Findings, key: str | None = None, ax: Axes | None = None) -> Axes:
    """The metric in each trial, against a key's value or, without one, in the order tried."""
    aim, trials = tuning.aim, [trial for trial in tuning.trials if trial.runs]
    x, label = np.arange(1.0, len(trials) + 1), "Trial"
    if key is not None:
        texts = [value_text(trial.point[key]) for trial in trials]
        places, unit = places_of(list(dict.fromkeys(texts)))
        x, label = np.array([places[text] for text in texts]), f"{key} ({unit})" if unit else key
    ax = styled(ax, axis_label(aim.metric), label)
    y = np.array([mean_of(trial.runs, aim.metric) for trial in trials]) * scale_of(aim.metric)
    met = np.array([not aim.shortfall(trial.runs) for trial in trials])
    best = np.array([trial.point == tuning.best for trial in trials])
    groups: dict[str, tuple[np.ndarray, dict[str, Any]]] = {
        "Misses the target": (~met, {"facecolors": "none", "edgecolors": FAINT, "s": 22}),
        "Meets it" if aim.targets else "Trial": (met, {"color": BLUE, "alpha": 0.6, "s": 22}),
        "Best": (best, {"color": ORANGE, "marker": "*", "s": 170}),
    }
    entries = {
        name: ax.scatter(x[rows], y[rows], **look)
        for name, (rows, look) in groups.items()
        if rows.any()
    }
    ax.ticklabel_format(axis="y", useOffset=False)
    if key is None:
        legend(ax, entries)
    elif unit is None:
        tick_places(ax, places)
    return ax


def tuning_figure(tuning: Findings) -> Figure:
    keys = list(tuning.best)[:MOST_KEYS]
    columns = min(len(keys), _COLUMNS)
    rows = 1 + -(-len(keys) // columns)
    figure = new_figure((10.0, 3.0 * rows))
    grid = figure.add_gridspec(rows, columns)
    top = plot_trials(tuning, None, figure.add_subplot(grid[0, :]))
    for at, key in enumerate(keys):
        ax = figure.add_subplot(grid[columns + at], sharey=top)
        plot_trials(tuning, key, ax).set_title("", loc="left")
    return figure
