"""The map: where claims start and end, which were not delivered, and where couriers drove."""

from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.colors import to_rgba
from matplotlib.lines import Line2D
from matplotlib.ticker import FuncFormatter

from ..model import Columns
from ..results.result import Result
from . import style
from .arrays import arrays_of
from .clock import Moment, window_of
from .tracks import Bounds, Tracks, bounds_of, streets_within, tracks_of

STREET_COLOUR = "#cdd3da"
# Beyond these, places are gathered into cells, and routes become a shade for metres driven.
_MOST_DOTS, _MOST_LINES = 5_000, 1_500
_DOT_CELLS, _SHADE_CELLS, _SHADE_SAMPLES = 40, 500, 2_000_000
_RATE_CLASSES = (
    ("95–100% delivered", 0.95, style.BLUE),
    ("80–95%", 0.8, style.SKY),
    ("50–80%", 0.5, style.ORANGE),
    ("under 50%", 0.0, style.RED),
)
_Drawn = tuple[dict[str, Any], str]  # entries for the legend, and a note


def plot_map(
    result: Result, ax: Axes | None = None, *, start: Moment = None, end: Moment = None
) -> Axes:
    """Sources, destinations and routes. A dot's area grows with the claims that it stands for."""
    window, claims = window_of(result, start, end), arrays_of(result).claims
    ax = style.styled(ax, "Map")
    if not len(result.claims) and not len(result.couriers):
        return style.say_empty(ax, "No claims and no couriers")
    bounds = bounds_of(result)
    shown = window.holds(claims["created"])
    draw = _draw_cells if shown.sum() > _MOST_DOTS else _draw_places
    entries, note = draw(ax, claims, shown, bounds)
    if _draw_routes(ax, tracks_of(result, window), bounds):
        entries["routes"] = Line2D([], [], color=style.MUTED)
    draw_ground(ax, result, bounds)

    unit, unit_name = (1000, "km") if bounds.side >= 3000 else (1, "m")
    for axis in (ax.xaxis, ax.yaxis):
        axis.set_major_formatter(FuncFormatter(lambda metres, _: f"{metres / unit:,.8g}"))
    ax.set(xlabel=f"{unit_name} east. {note}", ylabel=f"{unit_name} north")
    style.legend(ax, entries)
    return ax


def draw_ground(ax: Axes, result: Result, bounds: Bounds) -> None:
    """Streets, and a view of `bounds` that widens to fill the axes. Call it after all else."""
    if result.streets is not None:
        ax.grid(False)
        around = Bounds(*np.add(bounds, np.array([-1, 1, -1, 1]) * bounds.side / 2))
        ax.plot(*streets_within(result, around), c=STREET_COLOUR, lw=0.6, zorder=1, rasterized=True)
    ax.dataLim.set_points(np.reshape(bounds, (2, 2)).T.copy())
    ax.use_sticky_edges = False
    ax.margins(0)
    ax.set_aspect("equal", adjustable="datalim")
    ax.autoscale_view()


def _draw_places(ax: Axes, claims: Columns, shown: np.ndarray, bounds: Bounds) -> _Drawn:
    done, cancelled = (shown & ~np.isnan(claims[name]) for name in ("delivered", "cancelled"))
    layers = {
        "delivered to": (style.BLUE, "o", "destination", done),
        "delivered from": (style.ORANGE, "o", "source", done),
        "still open at": (style.INK, "s", "source", shown & ~done & ~cancelled),
        "cancelled at": (style.RED, "^", "source", cancelled),
    }
    dots = {
        label: _gathered(bounds, 1000, claims[f"{stop}_x"][which], claims[f"{stop}_y"][which])
        for label, (*_, stop, which) in layers.items()
        if which.any()
    }
    places = max((len(counts) for counts, *_ in dots.values()), default=1)
    most = max((counts.max() for counts, *_ in dots.values()), default=1)
    # In square points: dots shrink as they grow in number, but one claim is always seen.
    each = min(np.clip(8_000 / places, 3, 36), np.clip(150_000 / places, 30, 300) / most)
    entries = {}
    for label, (counts, x, y) in dots.items():
        colour, marker = layers[label][:2]
        sizes = np.maximum(each * counts, np.clip(1_500 / len(x), 2.5, 14))
        ax.scatter(x, y, sizes, colour, marker=marker, lw=0, zorder=3, rasterized=len(x) > 300)
        entries[label] = style.key(marker, colour)
    return entries, f"The largest dot is {most:,} claims." if most > 1 else ""


def _draw_cells(ax: Axes, claims: Columns, shown: np.ndarray, bounds: Bounds) -> _Drawn:
    """A dot for the claims that start in each cell, coloured by their completion rate."""
    columns = claims["source_x"], claims["source_y"], ~np.isnan(claims["delivered"])
    counts, x, y, rate = _gathered(bounds, _DOT_CELLS, *(column[shown] for column in columns))
    sizes = np.maximum(np.clip(30_000 / len(x), 30, 150) * counts / counts.max(), 2)
    entries, ceiling = {}, np.inf
    for label, floor, colour in _RATE_CLASSES:
        which = (floor <= rate) & (rate < ceiling)
        ax.scatter(x[which], y[which], sizes[which], colour, lw=0, zorder=3, rasterized=True)
        entries[label], ceiling = style.key("o", colour), floor
    return entries, f"Claims by source; the largest dot is {counts.max():,}."


def _gathered(bounds: Bounds, cells: int, *columns: np.ndarray) -> list[np.ndarray]:
    """For each cell of a grid, the count and each column's mean. The first two are x and y."""
    cell = bounds.side / cells
    east, north = (columns[0] - bounds.west) // cell, (columns[1] - bounds.south) // cell
    _, group, counts = np.unique(east * cells + north, return_inverse=True, return_counts=True)
    return [counts, *(np.bincount(group, column) / counts for column in columns)]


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
