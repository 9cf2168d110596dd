"""Writing an experiment's folder: its findings, tables and plots."""

from pathlib import Path
from typing import TYPE_CHECKING

from ..plots.style import save_figure
from ..results.spreadsheets import write_csv
from ..saving import new_folder
from ..scenario.freezing import freeze
from .comparison import Comparison
from .storage import MARKER, SIZING_MARKER, SWEEP_MARKER, example_folder, stored_text

if TYPE_CHECKING:
    from .sizing_result import Sizing
    from .sweep_result import Sweep

_MOST_SWEEP_PLOTS = 4


def save_comparison(found: Comparison, path: str | Path, overwrite: bool) -> Path:
    with new_folder(path, MARKER, overwrite) as folder:
        for label in found.example_seeds:
            found.example(label).save(example_folder(folder, found, label))
        for name in ("runs", "means", "differences"):
            write_csv(getattr(found, name), folder / f"{name}.csv")
        save_figure(found.plot(), folder / "comparison.png")
        (folder / MARKER).write_text(stored_text(found), "utf-8")
    return Path(path).expanduser()


def save_sweep(found: "Sweep", path: str | Path, overwrite: bool) -> Path:
    plots = ["sweep.png", *(f"sweep-{n + 1}.png" for n in range(1, _MOST_SWEEP_PLOTS))]
    with new_folder(path, SWEEP_MARKER, overwrite, plots) as folder:
        for name in ("runs", "means"):
            write_csv(getattr(found, name), folder / f"{name}.csv")
        for key, name in zip(found.keys, plots, strict=False):
            save_figure(found.plot(key), folder / name)
        (folder / SWEEP_MARKER).write_text(found.to_json() + "\n", "utf-8")
    return Path(path).expanduser()


def save_sizing(found: "Sizing", path: str | Path, overwrite: bool) -> Path:
    ours = ("scenario.toml", "fleet.toml", "shifts.csv", "inputs")
    with new_folder(path, SIZING_MARKER, overwrite, ours) as folder:
        if found.fleet:
            freeze(found.fleet.scenario, folder / "fleet.toml", "inputs")
            freeze((found.plan or found.fleet).scenario, folder / "scenario.toml", "inputs")
        if found.plan:
            write_csv(found.plan.shifts, folder / "shifts.csv")
        save_figure(found.plot(), folder / "sizing.png")
        (folder / SIZING_MARKER).write_text(found.to_json() + "\n", "utf-8")
    return Path(path).expanduser()
