"""A replay on the map, as a GIF."""

from collections.abc import Iterator
from io import BytesIO
from pathlib import Path

import numpy as np
from matplotlib.backends.backend_agg import FigureCanvasAgg
from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from PIL import Image

from ..errors import InputError
from ..results.loading import load_run
from ..results.result import Result
from ..saving import write_files
from . import style
from .activity import IDLE_COLOUR, activities, queue_of
from .arrays import arrays_of
from .clock import Moment, Window, busiest, moment_name, round_step, window_of
from .maps import draw_ground
from .spans import Spans
from .tracks import bounds_of, crossing_seconds, tracks_of

_FRAME_MILLISECONDS, _MOST_FRAMES = 80, 1_000
_WIDTH, _HEADING, _CAPTION, _DPI = 6.4, 0.8, 0.3, 100  # inches, and pixels in each
_TAIL_FRAMES, _MOST_TAILS = 4, 1_000


def save_animation(
    run: Result | str | Path,
    path: str | Path,
    *,
    start: Moment = None,
    end: Moment = None,
    frames: int = 120,
    overwrite: bool = False,
) -> Path:
    """Write a GIF from `start` until `end`.

    Without both, it is short enough to follow couriers by eye: about an hour in a city. Without
    either, it shows the busiest such period.
    """
    result, path = load_run(run), Path(path).expanduser()
    if path.suffix.lower() != ".gif":
        raise InputError(f"{path}: an animation is a GIF. Give a path that ends in .gif.")
    if not 2 <= frames <= _MOST_FRAMES:
        raise InputError(f"frames: {frames} is out of range. Choose from 2 to {_MOST_FRAMES:,}.")
    both = start is not None and end is not None
    length = round_step(1.5 * crossing_seconds(result, bounds_of(result)))
    window = window_of(result, start, end) if both else busiest(result, length, start, end)
    pictures, content = _frames(result, window, frames), BytesIO()
    first = next(pictures).quantize(64, Image.Quantize.FASTOCTREE)
    # With one palette for all frames, a GIF stores only the pixels that change.
    rest = (picture.quantize(palette=first, dither=Image.Dither.NONE) for picture in pictures)
    first.save(
        content, "GIF", save_all=True, append_images=rest, duration=_FRAME_MILLISECONDS, loop=0
    )
    write_files({path: content.getvalue()}, overwrite)
    return path


def _frames(result: Result, window: Window, count: int) -> Iterator[Image.Image]:
    times, step = np.linspace(*window, count, retstep=True)
    behind = np.linspace(0, _TAIL_FRAMES * step, 16)
    claims, bounds = arrays_of(result).claims, bounds_of(result)
    tracks = tracks_of(result, Window(window.start - behind[-1], window.end))
    ground = _WIDTH * min(1.0, (bounds.north - bounds.south) / (bounds.east - bounds.west))
    height = ground + _HEADING + _CAPTION
    figure = Figure((_WIDTH, height), _DPI)
    canvas = FigureCanvasAgg(figure)
    ax = figure.add_axes((0.02, _CAPTION / height, 0.96, ground / height))
    style.styled(ax, f"{result.info.scenario} with {result.info.dispatcher}")
    ax.set_axis_off()
    if result.streets is None:
        ax.plot(claims["destination_x"], claims["destination_y"], ".", ms=2, color="#edf0f3")

    doing = [one._replace(spans=one.spans.within(*window)) for one in activities(result)]
    fleet = sum(len(_open(one.spans, sum(window) / 2)) for one in doing)
    size = float(np.clip(70 / max(fleet, 1) ** 0.5, 2, 8))

    def marks(marker: str, colour: str, scale: float = 1) -> Line2D:
        return ax.plot([], [], marker, c=colour, ms=size * scale, mew=0, animated=True)[0]

    tails = [
        ax.plot([], [], c=one.colour, lw=size / 4, alpha=0.4, animated=True)[0] for one in doing
    ]
    dots = [marks("o", style.FAINT if one.colour == IDLE_COLOUR else one.colour) for one in doing]
    waiting, queue = marks("^", style.RED, 1.1), queue_of(result).within(*window)
    keys = {one.name: dot for one, dot in zip(doing, dots, strict=True)} | {"queue": waiting}
    entries = {name: style.key(dot.get_marker(), dot.get_color()) for name, dot in keys.items()}
    style.legend(ax, entries, columns=6)
    caption = figure.text(
        0.5, 0.1 / height, "", ha="center", size=10, color=style.INK, animated=True
    )
    draw_ground(ax, result, bounds)
    canvas.draw()
    background = canvas.copy_from_bbox(figure.bbox)

    for now in times:
        latest = min(now, np.nextafter(window.end, 0))  # Spans are cut at the end.
        for activity, dot, tail in zip(doing, dots, tails, strict=True):
            who = _open(activity.spans, latest)[:, None]
            past = np.maximum(now - behind[: 1 if fleet > _MOST_TAILS else None], 0)
            x, y = tracks.positions(who, past)
            dot.set_data(x[:, 0], y[:, 0])
            tail.set_data(*(np.hstack([xy, who * np.nan]).ravel() for xy in (x, y)))
        unassigned = _open(queue, latest)
        waiting.set_data(claims["source_x"][unassigned], claims["source_y"][unassigned])
        caption.set_text(
            f"{moment_name(result.info, now, bool(step < 10))}     "
            f"{np.sum(claims['delivered'] <= now):,} delivered     "
            f"{np.sum(claims['cancelled'] <= now):,} cancelled     {len(unassigned):,} in the queue"
        )
        canvas.restore_region(background)
        for artist in (*tails, *reversed(dots), waiting, caption):
            figure.draw_artist(artist)
        yield Image.fromarray(np.asarray(canvas.buffer_rgba())).convert("RGB")


def _open(spans: Spans, now: float) -> np.ndarray:
    return spans.who[(spans.start <= now) & (now < spans.end)]
