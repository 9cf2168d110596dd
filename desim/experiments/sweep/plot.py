"""Plots of a sweep."""

from typing import Any

import numpy as np
from matplotlib import colormaps
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from ...errors import InputError, suggestion
from ...plots.estimates import axis_label, draw_curve, limit_axis, places_of, tick_places
from ...plots.style import INK, PALETTE, legend, new_figure, plain, styled
from ...statistics.measures import CR, metric_named
from ..phrases import level_of
from .findings import Findings

_MOST_LINES = 24


def plot_sweep(
    sweep: Findings, metric: str = CR, key: str | None = None, ax: Axes | None = None
) -> Axes:
    """A metric against one key, with a line for each dispatcher and value of the other keys."""
    metric, key = metric_named(metric, sweep.metrics), _checked(sweep, key)
    at = sweep.keys.index(key)
    places, unit = places_of(list(dict.fromkeys(str(cell.labels[at]) for cell in sweep.cells)))
    ax = styled(ax, axis_label(metric), f"{key} ({unit})" if unit else key)
    lines = list(_lines(sweep, key).items())[:_MOST_LINES]
    many = colormaps["viridis"](np.linspace(0, 0.9, len(lines)))
    colours: Any = PALETTE if len(lines) <= len(PALETTE) else many
    for (label, cells), colour in zip(lines, colours, strict=False):
        curve = {places[str(cell.labels[at])]: sweep.mean(cell, metric) for cell in cells}
        draw_curve(ax, curve, metric, colour).set_label(plain(label, 64))
    limit_axis(ax, metric)
    if unit is None:
        tick_places(ax, places)
    return ax


def sweep_panel(sweep: Findings, metric: str, key: str, ax: Axes) -> Axes:
    plot_sweep(sweep, metric, key, ax)
    if len(lines := dict(zip(_lines(sweep, key), ax.lines, strict=False))) > 1:
        legend(ax, lines)
        assert isinstance(ax.figure, Figure)
        ax.figure.set_figheight(ax.figure.get_figheight() + 0.1 * len(lines))
    return ax


def sweep_figure(sweep: Findings, key: str | None = None) -> Figure:
    key = _checked(sweep, key)
    labels, rows = list(_lines(sweep, key)), -(-len(sweep.shown) // 2)
    columns = 2 if max(map(len, labels)) > 24 else 4
    figure = new_figure((10.0, 3.7 * rows + 0.2 * min(len(labels), _MOST_LINES) / columns + 0.4))
    for index, metric in enumerate(sweep.shown):
        ax = plot_sweep(sweep, metric, key, figure.add_subplot(rows, 2, index + 1))
    caption = sweep.scenario + level_of(sweep.confidence, max(len(c.outcomes) for c in sweep.cells))
    if len(labels) > _MOST_LINES:
        caption += f"; the first {_MOST_LINES} of {len(labels):,} lines"
    figure.suptitle(plain(caption, 110), x=0.01, ha="left", fontsize=9, color=INK)
    shown = [plain(label, 64) for label in labels[:_MOST_LINES]]
    look: Any = {"ncols": columns, "frameon": False, "fontsize": 9}
    figure.legend(ax.lines, shown, loc="outside lower left", **look)
    return figure


def _checked(sweep: Findings, key: str | None) -> str:
    if key is not None and key not in sweep.keys:
        raise InputError(f"'{key}' was not varied. {suggestion(key, sweep.keys)}")
    return key or sweep.keys[0]


def _lines(sweep: Findings, key: str) -> dict[str, list[Any]]:
    lines: dict[str, list[Any]] = {}
    for cell in sweep.cells:
        others = zip(sweep.keys, cell.labels, strict=False)
        parts = [f"{name}={value}" for name, value in others if name != key]
        lines.setdefault(", ".join([cell.dispatcher, *parts]), []).append(cell)
    return lines
