"""A comparison as users get it, and its folder."""

import json
from collections.abc import Iterator
from dataclasses import fields, replace
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Any

from pydantic import TypeAdapter

from ...errors import InputError
from ...formats import Format
from ...results.loading import load_run
from ...saving import new_folder
from ...statistics.intervals import check_confidence
from ...version import VERSION
from ..account import Account, Panel, Presented
from .findings import Findings
from .wording import account_of

if TYPE_CHECKING:
    from matplotlib.figure import Figure

FORMAT = Format(1, "Copy it again, or compare again.")
MARKER, EXAMPLES = "comparison.json", "examples"


class Comparison(Presented, Findings):
    """Dispatchers and variants on the same days. A difference is the later less the earlier."""

    def account(self) -> Account:
        return account_of(self)

    def plot(self) -> "Figure":
        """CR against CTD, and the paired differences."""
        from .plot import comparison_figure

        return comparison_figure(self)

    def figures(self) -> Iterator[tuple[str, "Figure"]]:
        yield "comparison.png", self.plot()

    def panels(self) -> list[Panel]:
        from .plot import plot_both_differences, plot_trade_off

        plots = (plot_trade_off, plot_both_differences)[: 1 + bool(self.pairs)]
        return [partial(plot, self) for plot in plots]

    def save(self, path: str | Path, overwrite: bool = False) -> Path:
        """Write a comparison folder, all of it or nothing. `desim.load_comparison` reads it."""
        from ...results.spreadsheets import write_csv

        with new_folder(path, MARKER, overwrite) as folder:
            for label in self.example_seeds:
                self.example(label).save(_example_folder(folder, self, label))
            for name in ("runs", "means", "differences"):
                write_csv(getattr(self, name), folder / f"{name}.csv")
            self._save_figures(folder)
            (folder / MARKER).write_text(_stored_text(self), "utf-8")
        return Path(path).expanduser()


def _stored_text(found: Comparison) -> str:
    """What was measured. The intervals are worked out from it again on loading."""
    stored = {each.name: getattr(found, each.name) for each in fields(found) if each.compare}
    return json.dumps({"format": FORMAT.version, "desim": VERSION, **stored}, indent=1) + "\n"


def load_comparison(path: str | Path | Comparison) -> Comparison:
    """The comparison in a folder. Its example runs are read when they are asked for."""
    if isinstance(path, Comparison):
        return path
    folder = Path(path).expanduser()
    if not (folder / MARKER).is_file():
        raise InputError(
            f"{folder} is not a comparison folder: there is no {MARKER}. "
            "`desim compare --out` writes one."
        )
    found = FORMAT.read(folder / MARKER, _read)
    home = folder.absolute()
    return replace(found, replay=lambda label, _: load_run(_example_folder(home, found, label)))


def _read(stored: dict[str, Any]) -> Comparison:
    found = TypeAdapter(Comparison).validate_python(stored | {"replay": None})
    check_confidence(found.confidence)
    rows: list[Any] = [found.ceiling_values, found.days or found.seeds, *found.values.values()]
    rows += found.variant_ceilings.values()
    if {len(runs) for runs in rows} != {len(found.seeds)} or set(found.shown) - {*found.metrics}:
        raise ValueError("some runs or metrics are missing")
    return found


def _example_folder(folder: Path, found: Comparison, label: str) -> Path:
    """Numbered, since a label may be any text."""
    return folder / EXAMPLES / str(found.dispatchers.index(label) + 1)
