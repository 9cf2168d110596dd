"""Real against generated demand."""

from typing import Any, Protocol

import numpy as np
from matplotlib.axes import Axes
from matplotlib.colors import PowerNorm
from matplotlib.figure import Figure

from .style import BLUE, FAINT, ORANGE, legend, new_figure, say_empty, styled

_MAP_CELLS = 45


class Fit(Protocol):
    """What `desim.fit_log` gives. Its samples have claims, hourly, trips, preparation, places."""

    @property
    def held_out(self) -> Any: ...
    @property
    def real(self) -> Any: ...
    @property
    def fitted(self) -> Any: ...
    @property
    def generated(self) -> Any: ...


def _real_label(fit: Fit) -> str:
    return "real, held out" if fit.held_out else "real"


def plot_fit_hours(fit: Fit, ax: Axes | None = None) -> Axes:
    ax = styled(ax, "Claims by hour", "hour of the day", "claims an hour")
    edges = np.arange(25)
    entries = {
        _real_label(fit): ax.stairs(fit.real.hourly, edges, fill=True, color=BLUE, alpha=0.35)
    }
    entries["generated"] = ax.stairs(fit.generated.hourly, edges, color=ORANGE, linewidth=2)
    ax.set(xlim=(0, 24), xticks=range(0, 25, 3))
    legend(ax, entries)
    return ax


def plot_fit_trips(fit: Fit, ax: Axes | None = None) -> Axes:
    ax = styled(ax, "Trip lengths", "kilometres in a straight line", "share of claims")
    return _histograms(ax, fit, fit.real.trips / 1000, fit.generated.trips / 1000)


def plot_fit_preparation(fit: Fit, ax: Axes | None = None) -> Axes:
    ax = styled(ax, "Preparation times", "minutes", "share of claims")
    if "ready" not in fit.real.claims:
        return say_empty(ax, "The log has no ready times")
    return _histograms(ax, fit, fit.real.preparation / 60, fit.generated.preparation / 60)


def _histograms(ax: Axes, fit: Fit, real: np.ndarray, generated: np.ndarray) -> Axes:
    edges = np.linspace(0, 1.1 * np.quantile(real, 0.99) or 1.0, 31)
    shares = [np.histogram(values, edges)[0] / len(values) for values in (real, generated)]
    entries = {
        _real_label(fit): ax.stairs(shares[0], edges, fill=True, color=BLUE, alpha=0.35),
        "generated": ax.stairs(shares[1], edges, color=ORANGE, linewidth=2),
    }
    legend(ax, entries)
    return ax


def plot_fit_places(
    fit: Fit, end: str = "source", generated: bool = False, ax: Axes | None = None
) -> Axes:
    """The real and the generated map of one end share their extent and their colour scale."""
    label = "generated" if generated else _real_label(fit)
    ax = styled(ax, f"{end.capitalize()}s, {label}", "km east", "km north")
    real, drawn = fit.real.places(end) / 1000, fit.generated.places(end) / 1000
    low, high = np.quantile(fit.fitted.places("destination") / 1000, [0.01, 0.99], axis=0)
    half = max(0.55 * (high - low).max(), 0.1)
    edges = [np.linspace(at - half, at + half, _MAP_CELLS + 1) for at in (low + high) / 2]
    shares = [np.histogramdd(points, edges)[0].T / len(points) for points in (real, drawn)]
    scale = PowerNorm(0.5, vmin=0, vmax=max(shares[0].max(), 1e-9))
    ax.pcolormesh(*edges, shares[generated], cmap="Blues", norm=scale, rasterized=True)
    ax.set_aspect("equal")
    ax.grid(False)
    ax.spines[["top", "right"]].set(visible=True, color=FAINT)
    return ax


def fit_figure(fit: Fit) -> Figure:
    figure = new_figure((13.0, 7.5))
    top, bottom = figure.subfigures(2, 1, squeeze=False)[:, 0]
    plots = [plot_fit_hours, plot_fit_trips] + [plot_fit_preparation] * ("ready" in fit.real.claims)
    for plot, ax in zip(plots, top.subplots(1, len(plots)), strict=True):
        plot(fit, ax)
    maps = [(end, generated) for end in ("source", "destination") for generated in (False, True)]
    for (end, generated), ax in zip(maps, bottom.subplots(1, len(maps)), strict=True):
        plot_fit_places(fit, end, generated, ax)
    return figure
