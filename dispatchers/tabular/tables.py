"""Learned tables as JSON files, and the zones that they are about."""

from importlib.resources import files
from pathlib import Path
from typing import Annotated, Any, Literal, Self

import numpy as np
from pydantic import Field

from desim.errors import InputError
from desim.formats import Format, Stated
from desim.saving import new_file
from desim.scenario.scenario import Scenario
from desim.settings import Positive, Section

TABLE_FILE = "table.json"
MOST_ZONES_ACROSS = 64
_MOST_PERIODS = 1000
_LARGEST_FILE = 200_000_000

Across = Annotated[int, Field(ge=1, le=MOST_ZONES_ACROSS)]


class Zones(Section):
    """A square number of zones over a rectangle, row by row from the south-west."""

    west: float
    south: float
    width: Positive
    height: Positive
    across: Across

    @classmethod
    def covering(cls, scenario: Scenario, seed: int, across: int) -> Self:
        """All but the farthest-flung of the places of that day's claims."""
        claims = scenario.day(seed).claims
        if not len(claims["created"]):
            raise InputError("The scenario has no claims to learn from.")
        places = [np.append(claims[f"source_{a}"], claims[f"destination_{a}"]) for a in "xy"]
        corner, opposite = np.quantile(places, [0.002, 0.998], axis=1).round()
        (west, south), (width, height) = corner.tolist(), np.maximum(opposite - corner, 1).tolist()
        return cls(west=west, south=south, width=width, height=height, across=across)

    def __len__(self) -> int:
        return self.across**2

    def of(self, x: np.ndarray, y: np.ndarray) -> np.ndarray:
        """A place outside belongs to the nearest zone."""
        column = ((x - self.west) * (self.across / self.width)).astype(int)
        row = ((y - self.south) * (self.across / self.height)).astype(int)
        row, column = (np.minimum(np.maximum(part, 0), self.across - 1) for part in (row, column))
        return row * self.across + column


def period_count(scenario: Scenario, period: float) -> tuple[float, int]:
    """The periods that cover a day's claims: their length, longer if need be, and their number."""
    span = scenario.settings.horizon or float(scenario.day(0).claims["created"][-1])
    period = max(period, span / _MOST_PERIODS)
    return period, int(span // period) + 1


class Table(Section):
    format: Literal[1, 2] = 2  # The second added keys whose defaults are what the first did.
    policy: str
    scenario: str  # the name of the one it was learned on
    zones: Zones

    @classmethod
    def load(cls, source: Any) -> Self:
        """From a file, or from the folder that `desim train` wrote. A table is used as it is."""
        if isinstance(source, cls):
            return source
        path = Path(str(source)).expanduser()
        path = path / TABLE_FILE if path.is_dir() else path
        policy = cls.model_fields["policy"].default
        advice = f"Make one with `desim train SCENARIO --policy {policy} --out DIR`."
        if not path.is_file():
            seeds = " Of several seeds, name one, such as seed-0." * (path.name == TABLE_FILE)
            raise InputError(f"there is no table {path}. {advice}{seeds}")
        form = Format(cls.model_fields["format"].default, advice, _LARGEST_FILE)

        def build(stated: Stated) -> Any:
            if stated["policy"] != policy:
                raise form.refusal(path, f"is for the policy {stated['policy']!r}")
            return cls.model_validate(stated)

        return form.read(path, build)

    @classmethod
    def bundled(cls, suffix: str = "") -> Self:
        return cls.load(files(__package__) / f"{cls.model_fields['policy'].default}{suffix}.json")

    def changed(self, **changes: Any) -> Self:
        return self.model_validate(self.model_dump(exclude={"format"}) | changes)

    def save(self, path: Path) -> None:
        with new_file(path, overwrite=True) as staged:
            staged.write_text(self.model_dump_json() + "\n", encoding="utf-8")
