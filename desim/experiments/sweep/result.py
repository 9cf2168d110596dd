"""A sweep as users get it, and its folder."""

from pathlib import Path
from typing import TYPE_CHECKING

from ...results.spreadsheets import write_csv
from ...saving import new_folder
from .findings import Findings
from .wording import describe

if TYPE_CHECKING:
    from matplotlib.figure import Figure

MARKER = "sweep.json"
_MOST_SWEEP_PLOTS = 4


class Sweep(Findings):
    def summary(self) -> str:
        return describe(self)

    def plot(self, key: str | None = None) -> "Figure":
        """CR, CTD and the other metrics shown, against `key`. Default: the first key."""
        from .plot import sweep_figure

        return sweep_figure(self, key)

    def save(self, path: str | Path, overwrite: bool = False) -> Path:
        """Write a folder of tables and plots, all of it or nothing."""
        from ...plots.style import save_figure

        plots = ["sweep.png", *(f"sweep-{n + 1}.png" for n in range(1, _MOST_SWEEP_PLOTS))]
        with new_folder(path, MARKER, overwrite, plots) as folder:
            for name in ("runs", "means"):
                write_csv(getattr(self, name), folder / f"{name}.csv")
            for key, name in zip(self.keys, plots, strict=False):
                save_figure(self.plot(key), folder / name)
            (folder / MARKER).write_text(self.to_json() + "\n", "utf-8")
        return Path(path).expanduser()

    def __repr__(self) -> str:
        return self.summary()
