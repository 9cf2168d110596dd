"""What the result of every experiment can do, and the folder that it is saved in."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import TYPE_CHECKING, Any, ClassVar

from ..saving import new_folder
from ..statistics.measures import json_text
from .account import Account, write_account

if TYPE_CHECKING:
    import pandas as pd
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure

Panel = Callable[["Axes"], "Axes"]  # draws one plot of a report


class Presented(ABC):
    _marker: ClassVar[str]  # the JSON file by which its folder is known
    # What an earlier result may have left in the folder. Any other file is the user's, and stays.
    _stale: ClassVar[tuple[str, ...]] = ()

    @abstractmethod
    def account(self) -> Account: ...

    @abstractmethod
    def to_dict(self) -> dict[str, Any]: ...

    @abstractmethod
    def plot(self) -> "Figure": ...

    @abstractmethod
    def panels(self) -> list[Panel]:
        """The plots one by one, which a page can arrange for any screen."""

    @abstractmethod
    def _write_files(self, folder: Path) -> None:
        """Its own tables and scenarios."""

    def summary(self) -> str:
        return self.account().text()

    def __repr__(self) -> str:
        return self.summary()

    def to_json(self) -> str:
        """The findings, for scripts. What is undefined is null."""
        return json_text(self.to_dict())

    def figures(self) -> Iterator[tuple[str, "Figure"]]:
        """Each with the name of its file."""
        yield self._marker.replace(".json", ".png"), self.plot()

    def pictures(self) -> list[tuple[str, bytes]]:
        """Each panel's caption and SVG."""
        from ..plots.style import picture

        return [picture(panel) for panel in self.panels()]

    def save(self, path: str | Path, overwrite: bool = False) -> Path:
        """Write a folder of tables and plots, all of it or nothing."""
        from ..plots.style import save_figure

        with new_folder(path, self._marker, overwrite, self._stale) as folder:
            self._write_files(folder)
            for name, figure in self.figures():
                save_figure(figure, folder / name)
            self._write_findings(folder)
        return Path(path).expanduser()

    def _write_findings(self, folder: Path) -> None:
        """All that `desim report` needs, and last the marker."""
        write_account(folder, self.account(), self.pictures())
        (folder / self._marker).write_text(self.to_json() + "\n", "utf-8")


def write_tables(folder: Path, **tables: "pd.DataFrame") -> None:
    from ..results.spreadsheets import write_csv

    for name, table in tables.items():
        write_csv(table, folder / f"{name}.csv")
