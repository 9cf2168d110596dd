"""The look that all plots share. It is set on each Axes, so users' rcParams are left alone."""

import warnings
from collections.abc import Callable, Iterable, Mapping, Sequence
from io import BytesIO
from pathlib import Path
from typing import Any

import numpy as np
from matplotlib import rc_context
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.lines import Line2D

from ..errors import InputError
from ..saving import write_files

INK, MUTED, FAINT, GRID = "#1f2933", "#616e7c", "#9aa5b1", "#e4e7eb"
BLUE, ORANGE, GREEN, RED = "#2166ac", "#e69f00", "#009e73", "#d1403f"
PURPLE, SKY, PINK, BROWN = "#7b52ab", "#7fbfe8", "#cc79a7", "#8c6d31"
# For series such as dispatchers, in this order.
PALETTE = (BLUE, ORANGE, GREEN, RED, PURPLE, SKY, PINK, MUTED)

FORMATS = ("png", "svg", "pdf")
SIZE = (9.0, 4.5)
DPI = 144


def new_figure(size: tuple[float, float] = SIZE) -> Figure:
    """A figure that needs no display, and that pyplot does not keep alive."""
    return Figure(figsize=size, layout="constrained")


def styled(ax: Axes | None, title: str, xlabel: str = "", ylabel: str = "") -> Axes:
    """Dress `ax` or, without one, a new pyplot figure, which a notebook shows."""
    if ax is None:
        import matplotlib.pyplot as plt

        ax = plt.subplots(figsize=SIZE, layout="constrained")[1]
    ax.set_title(plain(title, 120), loc="left", fontsize=11, fontweight="bold", color=INK)
    ax.set_xlabel(plain(xlabel, 140), fontsize=9, color=MUTED, wrap=True)
    ax.set_ylabel(plain(ylabel, 80), fontsize=9, color=MUTED)
    ax.spines[["top", "right"]].set_visible(False)
    ax.spines[["left", "bottom"]].set_color(FAINT)
    ax.tick_params(labelsize=9, color=FAINT, labelcolor=MUTED, length=3)
    ax.grid(color=GRID, linewidth=0.7)
    ax.set_axisbelow(True)
    return ax


def plain(text: object, longest: int = 40) -> str:
    """Users' text as a label: never typeset as mathematics, and short enough to leave room."""
    shown = "".join(letter if letter.isprintable() else " " for letter in str(text))
    if len(shown) > longest:
        shown = f"{shown[: longest // 2]}…{shown[-((longest - 1) // 2) :]}"
    return shown.replace("$", r"\$")


def legend(ax: Axes, entries: Mapping[str, Any], columns: int = 8) -> None:
    """Labels and their artists, in rows between the title and the plot, hiding no data."""
    if not entries:
        return
    room = 72 * ax.bbox.width / ax.figure.dpi
    widths = [28 + 4.8 * len(plain(label)) for label in entries]  # in points, roughly
    columns = min(columns, len(entries))
    while columns > 1 and sum(max(widths[at::columns]) for at in range(columns)) > 1.1 * room:
        columns -= 1
    rows = -(-len(entries) // columns)
    columns = -(-len(entries) // rows)
    # Matplotlib fills column by column, and people read row by row.
    labels = [label for column in range(columns) for label in list(entries)[column::columns]]
    ax.legend(
        [entries[label] for label in labels],
        map(plain, labels),
        loc="lower left",
        bbox_to_anchor=(0, 1),
        ncols=columns,
        frameon=False,
        fontsize=9,
        labelcolor=INK,
        borderaxespad=0.55,
        borderpad=0,
        handlelength=1.2,
        handletextpad=0.5,
        columnspacing=1.4,
    )
    title = ax.get_title("left")
    ax.set_title(title, loc="left", fontsize=11, fontweight="bold", color=INK, pad=11 + 14 * rows)


def key(marker: Any, colour: Any) -> Line2D:
    """A mark for `legend` that has the same size, however small those in the plot are."""
    return Line2D([], [], linestyle="", marker=marker, markersize=5, color=colour)


def stacked(ax: Axes, edges: np.ndarray, layers: Iterable[Sequence[Any]]) -> dict[str, Any]:
    """Stack layers of (label, colour, height between edges). Returns entries for `legend`."""
    floor, entries = np.zeros(len(edges) - 1), {}
    for label, colour, heights in layers:
        if heights.max() > 1e-6:
            top = floor + heights
            entries[label] = ax.stairs(top, edges, baseline=floor, fill=True, color=colour, lw=0)
            floor = top
    return entries


def limit_to_shares(ax: Axes, whole: float = 100) -> None:
    """Keep the y axis within what a share can be. Call it when all is drawn."""
    low, high = ax.get_ylim()
    ax.set_ylim(max(low, 0), min(high, whole))
    for line in ax.lines:  # A mark at either end stays whole.
        heights = np.asarray(line.get_ydata(), float)
        line.set_clip_on(bool(((heights < 0) | (heights > whole)).any()))


def say_empty(ax: Axes, why: str) -> Axes:
    ax.text(0.5, 0.5, why, transform=ax.transAxes, ha="center", va="center", color=MUTED)
    ax.set(xticks=[], yticks=[])
    return ax


def check_format(name: str) -> str:
    """The format that a suffix or a name such as "SVG" stands for."""
    chosen = name.lower().removeprefix(".")
    if chosen not in FORMATS:
        raise InputError(f"'{name}' is not a format for plots. Choose from: {', '.join(FORMATS)}.")
    return chosen


def rendered(figure: Figure, format: str) -> bytes:
    """The same figure always gives the same bytes. In SVG, text stays text."""
    content = BytesIO()
    undated = {"svg": {"Date": None}, "pdf": {"CreationDate": None}}.get(format)
    with rc_context({"svg.hashsalt": "desim", "svg.fonttype": "none"}), warnings.catch_warnings():
        if format == "svg":  # The viewer's fonts will draw it.
            warnings.filterwarnings("ignore", "Glyph .* missing")
        figure.savefig(content, format=format, dpi=DPI, metadata=undated)
    return content.getvalue()


def picture(
    draw: Callable[[Axes], Axes], format: str = "svg", height: float = 3.8
) -> tuple[str, bytes]:
    """One plot at the size of a page's column, with words for those who cannot see it."""
    ax = draw(new_figure((6.4, height)).subplots())
    words = ". ".join(filter(None, [ax.get_title("left"), ax.get_xlabel()]))
    assert isinstance(ax.figure, Figure)
    return words.replace(r"\$", "$"), rendered(ax.figure, format)


def save_figure(figure: Figure, path: str | Path, overwrite: bool = False) -> None:
    """Write PNG, SVG or PDF, going by the suffix."""
    path = Path(path).expanduser()
    write_files({path: rendered(figure, check_format(path.suffix))}, overwrite)


def second_scale(ax: Axes, label: str, colour: str) -> Axes:
    twin = ax.twinx()
    twin.spines[:].set_visible(False)
    twin.tick_params(labelsize=9, color=FAINT, labelcolor=colour, length=0)
    twin.set_ylabel(label, fontsize=9, color=colour)
    return twin
