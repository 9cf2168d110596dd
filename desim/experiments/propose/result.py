"""A proposed scenario as users get it, and its file."""

from dataclasses import dataclass, field
from functools import partial
from pathlib import Path
from typing import Any

from ...display import Displayed, Grid, Sheet
from ...logs.contents import Tables
from ...saving import new_file
from ...scenario.parsing import with_paths
from ...scenario.scenario import Scenario
from .writing import commented_toml, path_from


@dataclass(repr=False)
class Proposal(Displayed):
    """The keys of a scenario file, and what its user should check."""

    keys: dict[str, Any]
    tables: Tables = field(default_factory=Tables)
    notes: list[str] = field(default_factory=list)
    comments: dict[str, str] = field(default_factory=dict)
    unused: dict[str, list[str]] = field(default_factory=dict)  # headers, by table

    def scenario(self) -> Scenario:
        return Scenario(self.keys)

    def save(self, path: str | Path, overwrite: bool = False) -> None:
        keys = with_paths(self.keys, partial(path_from, Path(path).expanduser().parent))
        with new_file(path, overwrite) as staged:
            staged.write_text(commented_toml(keys, self.comments), "utf-8")

    def check(self) -> None:
        """Raise whatever would stop a run."""
        self.scenario().day()

    def summary(self) -> str:
        lines = []
        for section in ("claims", "couriers"):
            if (table := getattr(self.tables, section)) is not None:
                rows, keys = len(next(iter(table.values()))), self.keys[section]
                split = "id" in table and len(set(table["id"])) < rows
                counted = f"shifts of {len(set(table['id'])):,} couriers" if split else section
                lines.append(f"{rows:,} {counted} from {keys['file']}")
                lines += [f"  {ours:16} = {theirs!r}" for ours, theirs in keys["columns"].items()]
                if kept := keys.get("keep"):
                    lines.append(f"  Kept for the results: {', '.join(kept)}")
                if unused := [h for h in self.unused.get(section, ()) if h not in (kept or ())]:
                    lines.append(f"  Not used: {', '.join(unused)}")
        return "\n".join([*lines, "", *(f"Note: {note}" for note in self.notes)]).rstrip()

    def _sheet(self) -> Sheet:
        rows = [
            (section, ours, str(theirs))
            for section in ("claims", "couriers")
            for ours, theirs in self.keys.get(section, {}).get("columns", {}).items()
        ]
        notes = [f"`summary()` has {len(self.notes)} notes to check."] * bool(self.notes)
        return Sheet(
            "Proposed scenario", [Grid([("table", "column", "from"), *rows], left=3)], notes
        )

    def explain(self, key: str, note: str) -> None:
        self.comments[key] = note
        self.notes.append(f"{key}: {note}")
