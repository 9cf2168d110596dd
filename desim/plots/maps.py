"""The map: where claims start and end, which were not delivered, and where couriers drove."""

from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.colors import to_rgba
from matplotlib.lines import Line2D
from matplotlib.ticker import FuncFormatter

from ..results.result import Result
from . import style
from .arrays import arrays_of
from .clock import Moment, window_of
from .tracks import Bounds, Tracks, bounds_of, streets_within, tracks_of

STREET_COLOUR = "#d5dae0"
# Beyond these, places are gathered into cells, and routes become a shade for metres driven.
_MOST_DOTS, _MOST_LINES = 4_000, 1_500
_DOT_CELLS, _SHADE_CELLS, _SHADE_SAMPLES = 70, 500, 2_000_000


def plot_map(
    result: Result, ax: Axes | None = None, *, start: Moment = None, end: Moment = None
) -> Axes:
    """Sources, destinations and routes. A dot's area grows with the claims that it stands for."""
    window, claims = window_of(result, start, end), arrays_of(result).claims
    ax = style.styled(ax, "Map")
    if not len(result.claims) and not len(result.couriers):
        return style.say_empty(ax, "No claims and no couriers")
    bounds = bounds_of(result)
    draw_ground(ax, result, bounds)
    entries: dict[str, Any] = {}
    shown = window.holds(claims["created"])
    missed = shown & np.isnan(claims["delivered"])
    cancelled = ~np.isnan(claims["cancelled"])
    cell = bounds.side / (_DOT_CELLS if shown.sum() > _MOST_DOTS else 1000)
    layers = {
        "sources": (style.ORANGE, "source", shown),
        "delivered to": (style.BLUE, "destination", shown & ~missed),
        "cancelled at": (style.RED, "source", missed & cancelled),
        "still open at": (style.INK, "source", missed & ~cancelled),
    }
    dots = {
        label: _gathered(claims[f"{stop}_x"][which], claims[f"{stop}_y"][which], cell)
        for label, (_, stop, which) in layers.items()
        if which.any()
    }
    places = max((len(counts) for _, _, counts in dots.values()), default=1)
    most = max((counts.max() for _, _, counts in dots.values()), default=1)
    # In square points: dots shrink as they grow in number, but one claim is always seen.
    each = min(np.clip(8_000 / places, 3, 36), np.clip(150_000 / places, 30, 300) / most)
    for label in sorted(dots, key=lambda label: label != "delivered to"):
        (x, y, counts), colour = dots[label], layers[label][0]
        sizes = np.maximum(each * counts, 16 if colour == style.RED and len(x) < 300 else 2.5)
        ax.scatter(x, y, sizes, colour, alpha=0.8, lw=0, zorder=3, rasterized=len(x) > 300)
        entries[label] = Line2D([], [], ls="", marker="o", ms=5, color=colour)
    if _draw_routes(ax, tracks_of(result, window), bounds):
        entries["routes"] = Line2D([], [], color=style.MUTED)

    unit, unit_name = (1000, "km") if bounds.side >= 3000 else (1, "m")
    for axis in (ax.xaxis, ax.yaxis):
        axis.set_major_formatter(FuncFormatter(lambda metres, _: f"{metres / unit:,.8g}"))
    note = f" The largest dot is {most:,} claims." if most > 1 else ""
    ax.set(xlabel=f"{unit_name} east.{note}", ylabel=f"{unit_name} north")
    style.legend(ax, entries)
    return ax


def draw_ground(ax: Axes, result: Result, bounds: Bounds) -> None:
    ax.set(xlim=bounds[:2], ylim=bounds[2:], aspect="equal")
    if result.streets is not None:
        ax.grid(False)
        ax.plot(*streets_within(result, bounds), c=STREET_COLOUR, lw=0.6, zorder=1, rasterized=True)


def _gathered(x: np.ndarray, y: np.ndarray, cell: float) -> tuple[np.ndarray, ...]:
    """The centre and count of the places in each cell of a grid."""
    east, north = ((values - values.min()) // cell for values in (x, y))
    _, group, counts = np.unique(east * 2048 + north, return_inverse=True, return_counts=True)
    return np.bincount(group, x) / counts, np.bincount(group, y) / counts, counts


def _draw_routes(ax: Axes, tracks: Tracks, bounds: Bounds) -> bool:
    joins = np.diff(tracks.courier) == 0
    metres = np.hypot(np.diff(tracks.x), np.diff(tracks.y)) * joins
    lines = np.count_nonzero(metres)
    if lines > _MOST_LINES:
        _shade(ax, tracks, np.append(0, metres.cumsum()), bounds)
    elif lines:
        x, y = (np.insert(xy, np.flatnonzero(~joins) + 1, np.nan) for xy in (tracks.x, tracks.y))
        ax.plot(x, y, color=style.MUTED, lw=0.7, alpha=np.clip(12 / lines**0.5, 0.3, 0.8), zorder=2)
    return bool(lines)


def _shade(ax: Axes, tracks: Tracks, driven: np.ndarray, bounds: Bounds) -> None:
    """Points evenly spaced along all that was driven, counted in a fine grid."""
    along = np.linspace(0, driven[-1], _SHADE_SAMPLES)
    scale = _SHADE_CELLS / bounds.side
    east = ((np.interp(along, driven, tracks.x) - bounds.west) * scale).astype(int)
    north = ((np.interp(along, driven, tracks.y) - bounds.south) * scale).astype(int)
    counts = np.bincount(north * _SHADE_CELLS + east, minlength=_SHADE_CELLS**2)
    counts = counts.reshape(_SHADE_CELLS, -1)
    image = np.full((*counts.shape, 4), to_rgba(style.MUTED))
    covered = np.count_nonzero(counts) / counts.size
    darkest = 0.9 if covered < 0.2 else 0.45
    image[..., 3] = darkest * np.minimum(counts / np.percentile(counts[counts > 0], 98), 1) ** 0.6
    box = (bounds.west, bounds.west + bounds.side, bounds.south, bounds.south + bounds.side)
    ax.imshow(image, origin="lower", extent=box, zorder=2)
