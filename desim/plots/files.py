"""A run's plots by name, and writing them out."""

from collections.abc import Callable, Iterable
from pathlib import Path

from matplotlib.axes import Axes
from matplotlib.figure import Figure

from ..errors import InputError, suggestion
from ..results.loading import load_run
from ..results.result import Result
from ..saving import write_files
from . import style
from .clock import Moment
from .maps import plot_map
from .timelines import plot_claim_timeline, plot_courier_timeline
from .trends import plot_delivery_times, plot_fleet_state, plot_service

PLOTS: dict[str, Callable[..., Axes]] = {
    "service": plot_service,
    "fleet-state": plot_fleet_state,
    "claim-timeline": plot_claim_timeline,
    "delivery-times": plot_delivery_times,
    "courier-timeline": plot_courier_timeline,
    "map": plot_map,
}
TALL_PLOTS = {"courier-timeline", "map"}
_TALL = 6.5


def save_plots(
    run: Result | str | Path,
    path: str | Path,
    *,
    only: Iterable[str] = (),
    format: str | None = None,
    start: Moment = None,
    end: Moment = None,
    overwrite: bool = False,
) -> list[Path]:
    """Write a file for each plot into the folder `path`. A path like "day.pdf" gets one sheet."""
    result, path = load_run(run), Path(path).expanduser()
    names = list(dict.fromkeys([only] if isinstance(only, str) else only)) or list(PLOTS)
    for name in names:
        if name not in PLOTS:
            raise InputError(f"there is no plot named '{name}'. {suggestion(name, PLOTS)}")
    one_sheet = path.suffix[1:].isalpha() and not path.is_dir()
    chosen = style.check_format(path.suffix if one_sheet else format or "png")
    if format and style.check_format(format) != chosen:
        raise InputError(f"{path} is not a {format} file. Change its suffix or the format.")
    sheets = {path: names} if one_sheet else {path / f"{name}.{chosen}": [name] for name in names}
    contents = {
        file: style.rendered(sheet(result, shown, start, end), chosen)
        for file, shown in sheets.items()
    }
    write_files(contents, overwrite)
    return list(contents)


def sheet(result: Result, names: list[str], start: Moment = None, end: Moment = None) -> Figure:
    """These plots in two columns, under the name of the run."""
    columns = min(2, len(names))
    rows = [names[first : first + columns] for first in range(0, len(names), columns)]
    heights = [_TALL if TALL_PLOTS & {*row} else style.SIZE[1] for row in rows]
    figure, info = style.new_figure((style.SIZE[0] * columns, sum(heights))), result.info
    grid = figure.add_gridspec(len(rows), columns, height_ratios=heights)
    for place, name in enumerate(names):
        PLOTS[name](result, figure.add_subplot(grid[place]), start=start, end=end)
    title = style.plain(f"{info.scenario} with {info.dispatcher}, seed {info.seed}", 90)
    figure.supxlabel(title, x=0.995, ha="right", fontsize=8, color=style.FAINT)
    return figure
