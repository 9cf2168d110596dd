"""Putting the page together."""

import base64
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
from jinja2 import Environment, PackageLoader, StrictUndefined
from matplotlib.axes import Axes

from ..display import duration
from ..errors import InputError
from ..experiments import account as accounts
from ..experiments.account import read_account
from ..experiments.compare import result as comparisons
from ..experiments.compare.result import Comparison
from ..experiments.result import Presented
from ..plots import plot_map, style
from ..plots.arrays import arrays_of
from ..plots.clock import Moment, Window, describe, unit_for
from ..plots.files import PLOTS, TALL_PLOTS
from ..plots.phases import PHASES, journeys
from ..results import folder as runs
from ..results.loading import load_run
from ..results.result import Result
from ..results.summary import figure_of, is_shown, summary_tables
from ..saving import write_files
from ..version import VERSION
from .coverage import choose_coverage
from .replay import replay_data
from .scenario import facts_of, settings_text

_MOST_EXAMPLES, _MOST_TILES = 8, 6
_TALL_PLOT_HEIGHT = 5.6
_HEADLINE = {
    "completion_rate": "Completion rate",
    "click_to_delivery_s": "Click-to-delivery",
    "lost_share": "Lost demand",
    "margin": "Margin",
    "click_to_delivery_p95_s": "95% delivered within",
    "in_window_share": "Inside the window",
    "late_share": "Later than promised",
    "utilisation": "Utilisation",
    "distance_per_delivery_m": "Distance per delivery",
}


def write_report(
    source: Result | Presented | str | Path,
    path: str | Path,
    *,
    start: Moment = None,
    end: Moment = None,
    overwrite: bool = False,
) -> Path:
    """Write one HTML file that needs nothing else. `start` and `end` limit the replay."""
    path, subject = Path(path).expanduser(), _open(source)
    if path.suffix.lower() not in (".html", ".htm"):
        raise InputError(f"{path}: a report is an HTML file. Give a path that ends in .html.")
    if isinstance(subject, Result):
        template, parts = "run.html", _replayed({subject.info.dispatcher: subject}, start, end)
    elif isinstance(subject, Comparison):
        labels = list(subject.example_seeds)[:_MOST_EXAMPLES]
        parts = _replayed({label: subject.example(label) for label in labels}, start, end)
        template, parts = "comparison.html", parts | _told(subject) | {"found": subject}
    elif start is None and end is None:
        template, parts = "experiment.html", _told(subject)
    else:
        raise InputError("only runs and comparisons have a replay. Leave out --from and --until.")
    pages = Environment(
        loader=PackageLoader(__package__, "assets"),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    pages.filters |= {"duration": duration, "count": "{:,}".format}
    pages.globals["unit_for"] = unit_for
    page = pages.get_template(template).render(**parts, version=VERSION)
    write_files({path: page.encode(errors="replace")}, overwrite)
    return path


def _open(source: Result | Presented | str | Path) -> Result | Presented | Path:
    if isinstance(source, Result | Presented):
        return source
    folder = Path(source).expanduser()
    if (folder / comparisons.MARKER).is_file():
        return comparisons.load_comparison(folder)
    if (folder / runs.MARKER).is_file():
        return load_run(folder)
    if (folder / accounts.FILE).is_file():
        return folder
    if not folder.exists():
        raise InputError(f"{folder} does not exist. `--out` of a run or an experiment writes it.")
    raise InputError(
        f"{folder} is neither a run nor a comparison, and has no {accounts.FILE}. "
        "Write it with `--out` of desim run, or of an experiment such as compare or calibrate."
    )


def _told(found: Presented | Path) -> dict[str, Any]:
    account, pictures = (
        read_account(found) if isinstance(found, Path) else (found.account(), found.pictures())
    )
    return {"account": account, "figures": [_image(*each) for each in pictures]}


def _replayed(examples: dict[str, Result], start: Moment, end: Moment) -> dict[str, Any]:
    results = list(examples.values())
    coverage = choose_coverage(results, start, end)
    rows = coverage.rows(results)
    return {
        "runs": [
            {"label": label, "covered": coverage.statement(result, kept), **_run(result)}
            for (label, result), kept in zip(examples.items(), rows, strict=True)
        ],
        "phases": list(PHASES.values()),
        "replay": replay_data(results, coverage, rows),
        "settings": results[0].settings,
        "facts": facts_of(results[0]),
        "scenario": settings_text(results[0].settings),
    }


def _run(result: Result) -> dict[str, Any]:
    claims, metrics = arrays_of(result).claims, result.metrics
    measured = ~np.isnan(claims["delivered"]) & (claims["created"] >= result.settings.warm_up)
    measured &= ~claims["scheduled"]
    seconds = journeys(result).seconds.values()
    return {
        "info": result.info,
        "metrics": metrics,
        "period": describe(result.info, Window(0, result.info.end)),
        "headline": [
            (label, figure_of(name, metrics[name]))
            for place, (name, label) in enumerate(_HEADLINE.items())
            if place < 2 or is_shown(name, metrics)
        ][:_MOST_TILES],
        "tables": summary_tables(result),
        "seconds": [float(each[measured].mean()) for each in seconds] if measured.any() else [],
        "plots": [_plotted(plot, result, name in TALL_PLOTS) for name, plot in PLOTS.items()],
    }


def _plotted(plot: Callable[..., Axes], result: Result, tall: bool) -> dict[str, str]:
    # The map's thousands of dots and lines are far smaller when stored like a photograph.
    format, media = ("webp", "webp") if plot is plot_map else ("svg", "svg+xml")
    size = {"height": _TALL_PLOT_HEIGHT} if tall else {}
    return _image(*style.picture(partial(plot, result), format, **size), media)


def _image(title: str, content: bytes, media: str = "svg+xml") -> dict[str, str]:
    address = f"data:image/{media};base64,{base64.b64encode(content).decode()}"
    return {"title": title, "address": address}
