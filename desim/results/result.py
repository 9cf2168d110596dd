"""The result of a run."""

from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING

from ..display import Displayed, Grid, Sheet
from .columns import OWN_TABLES, TABLES
from .contents import Contents
from .summary import headline, summarise, title_of

if TYPE_CHECKING:
    import pandas as pd


class Result(Displayed, Contents):
    """Metrics and tables. Times are seconds from the start, and distances metres."""

    @cached_property
    def claims(self) -> "pd.DataFrame":
        return self.read_table("claims")

    @cached_property
    def couriers(self) -> "pd.DataFrame":
        return self.read_table("couriers")

    @cached_property
    def shifts(self) -> "pd.DataFrame":
        """Each courier's shifts in order: courier, start, end, x, y, no_show."""
        shifts, names = self.read_table("shifts"), list(TABLES["shifts"])
        return self.couriers.rename(columns={"id": "courier"})[names] if shifts is None else shifts

    @cached_property
    def breaks(self) -> "pd.DataFrame | None":
        """When breaks fell due: courier, due, seconds. `legs` has them as they were taken."""
        return self.read_table("breaks")

    @cached_property
    def legs(self) -> "pd.DataFrame":
        return self.read_table("legs")

    @cached_property
    def ticks(self) -> "pd.DataFrame":
        return self.read_table("ticks")

    @cached_property
    def skipped(self) -> "pd.DataFrame":
        """Bad rows of the input tables that were left out: table, row, id, reason."""
        return self.read_table("skipped")

    @cached_property
    def actions(self) -> "pd.DataFrame | None":
        """What processes did: time, process, action, claim, courier, seconds. None without any."""
        return self.read_table("actions")

    @cached_property
    def tables(self) -> "dict[str, pd.DataFrame]":
        """What processes recorded, by name."""
        return {name: self.read_table(OWN_TABLES + name) for name in self.info.tables}

    @cached_property
    def streets(self) -> "pd.DataFrame | None":
        """The points of each street in order: street, x, y. None on open ground."""
        return self.read_table("streets")

    @cached_property
    def paths(self) -> "pd.DataFrame | None":
        """The junctions and bends on each leg in order, both ends included. None on open ground.

        `leg` is a row of `legs`, and `share` the part of its travel time that is behind at x, y.
        """
        return self.read_table("paths")

    @property
    def on_streets(self) -> bool:
        """Whether couriers kept to a network, be it from a file, a graph or aisles."""
        return self.scenario.on_streets if self.scenario else self.settings.travel.on_roads

    def summary(self) -> str:
        """The main figures, as text for people."""
        return summarise(self)

    def save(self, path: str | Path, overwrite: bool = False) -> Path:
        """Write a run folder, all of it or nothing. `desim.load_run` reads it back."""
        from .folder import save_run

        return save_run(self, path, overwrite)

    def _sheet(self) -> Sheet:
        notes = [f"`summary()` has more figures{', and notes to read' * bool(self.info.notes)}."]
        return Sheet(title_of(self), [Grid(headline(self.metrics), headed=False)], notes)
